#include "engine/cuda/client/context.h"

namespace warpsight::cuda::client {

KernelFunction& Context::kernel(const void* function) {
  KernelFunction* found = modules.find_kernel(function);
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
  for (const Address variable : modules.unload_removed(connection)) memory.forget(variable);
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
  return allocate({.bytes = bytes, .kind = kind, .flags = flags, .context = &contexts.current()});
}

Address Context::allocate(const Allocation& wanted) {
  try {
    return memory.allocate(wanted);
  } catch (const Error&) {
    streams.synchronize_all();
    return memory.allocate(wanted);
  }
}

void Context::free(Address address, bool on_host) {
  if (address == 0) return;
  streams.refuse_during_capture();
  const bool is_a_graphs = !on_host && graph_allocations.holds(address);
  if (!is_a_graphs) memory.remove(address, on_host);
  streams.synchronize_all();
  if (is_a_graphs) {
    graph_allocations.free(address, 0);
  } else {
    streams.release(address);
  }
}

/// A sticky error outlasts it: only a new process gets a working device again.
void Context::destroy(DriverContext& doomed) {
  doomed.settings = {};
  if (!std::exchange(doomed.active, false) || connection.sticky_error() != Status::Success) return;
  streams.synchronize_all();
  streams.remove_those_of(doomed);
  for (const Address address : memory.remove_those_of(doomed)) streams.release(address);
  const auto is_freed = [&](const Array& array) { return memory.find(array.image.address) == nullptr; };
  mipmaps.remove_if([&](const Mipmap& mipmap) { return is_freed(*mipmap.levels.front()); });
  arrays.remove_if(is_freed);

  std::vector<std::uint32_t> others_modules;
  std::vector<Module*> owned = modules.of_contexts();
  std::ranges::sort(owned, {}, &Module::id);
  for (const Module* module : owned) {
    if (module->context == &doomed) {
      modules.remove(module);
    } else {
      others_modules.push_back(*module->id);
    }
  }
  unload_removed_modules();
  const bool was_last = !contexts.any_active();
  if (was_last) textures.clear();
  if (!was_last && &doomed != &contexts.primary()) return;
  sent_limits.reset();
  connection.ask(protocol::Reset{was_last}, std::as_bytes(std::span{others_modules}));
}

void Context::send_limits() {
  const DriverContext::Settings& settings = contexts.current_or_primary().settings;
  const protocol::SetLimits limits{
      settings.limits[static_cast<std::size_t>(abi::Limit::Stack)],
      settings.limits[static_cast<std::size_t>(abi::Limit::Heap)],
      {settings.l2_set_aside.value_or(connection.device().l2_set_aside), persisting_resets}};
  if (std::exchange(sent_limits, limits) != limits) connection.post(limits);
}

void Context::warn_once(const std::string& text) {
  if (warnings.insert(text).second) connection.report(text);
}

void Context::refuse(std::string_view feature) {
  warn_once(std::string{feature} + " is not supported; the program is told so");
  fail(Status::NotSupported);
}

}  // namespace warpsight::cuda::client
