#include "engine/cuda/client/context.h"

namespace warpsight::cuda::client {

Kernel& Context::kernel(const void* function) {
  Kernel* found = modules.find_kernel(function);
  require(found != nullptr, in_driver_call() ? Status::InvalidHandle : Status::InvalidDeviceFunction);
  return resolve(*this, *found);
}

void Context::locate(Variable& variable) {
  if (variable.address != 0) return;
  const protocol::FindVariable request{resolve(*this, *variable.module)};
  const auto [reply, payload] = connection.ask(connection.new_ticket(), request, text_payload(variable.name));
  require(reply.status != Status::NotFound || variable.module->image == nullptr, Status::InvalidSymbol);
  require(reply.status == Status::Success, reply.status);
  variable.address = reply.first;
  variable.bytes = reply.second;
  variable.managed = payload.at(0) != std::byte{};
  memory.add_variable(variable.address, variable.bytes, variable.managed);
}

void Context::unload_removed_modules() {
  for (const Address variable : modules.unload_removed(connection)) memory.remove_variable(variable);
}

int Context::attribute(Attribute which) {
  if (which != Attribute::Major && which != Attribute::Minor) return connection.device().attributes[which];
  const auto capability = static_cast<int>(modules.capability.tell(connection));
  return which == Attribute::Major ? capability / 10 : capability % 10;
}

const Variable& Context::variable(const void* symbol) {
  Variable* found = modules.find_variable(symbol);
  require(found != nullptr, Status::InvalidSymbol);
  locate(*found);
  return *found;
}

Graph& Context::graph(const Graph* handle) {
  if (Graph* made = streams.graphs.find(handle)) return *made;
  const auto child = child_graphs.find(handle);
  require(child != child_graphs.end() && !child->second.expired());
  return *child->second.lock();
}

Address Context::allocate(Bytes bytes, Allocation::Kind kind, unsigned flags) {
  streams.refuse_during_capture();
  try {
    return memory.allocate(bytes, kind, flags);
  } catch (const Error&) {
    streams.synchronize_all();
    return memory.allocate(bytes, kind, flags);
  }
}

void Context::free(Address address, bool on_host) {
  if (address == 0) return;
  streams.refuse_during_capture();
  const bool is_released = memory.remove(address, on_host);
  streams.synchronize_all();
  if (is_released) streams.release(address);
}

void Context::reset() {
  streams.synchronize_all();
  for (const Address address : memory.remove_all()) streams.release(address);
  arrays = {};
  textures.clear();
  mipmaps = {};
  physical_memory = {};
  mappings.clear();
  limits = first_limits;
  cache_preference = 0;
  connection.ask(protocol::Reset{});
}

void Context::warn_once(const std::string& text) {
  if (warnings.insert(text).second) connection.report(text);
}

void Context::refuse(std::string_view feature) {
  warn_once(std::string{feature} + " is not supported; the program is told so");
  fail(Status::NotSupported);
}

}  // namespace warpsight::cuda::client
