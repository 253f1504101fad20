// The work that a session queues on the device.

#include "engine/cuda/server/session.h"

namespace warpsight::cuda {
namespace {

using device::Effect;
using device::OperationId;
using Direction = timing::Copy::Direction;

template <class Visit>
void for_each_row(const protocol::Extent& extent, const Visit& visit) {
  for (Bytes z = 0; z < extent.depth; ++z) {
    for (Bytes y = 0; y < extent.height; ++y) visit(y, z);
  }
}

void fill_row(exec::DeviceMemory& memory, Address address, const protocol::Fill& fill) {
  // Pages that are given back cost more to use again, so only a large buffer is kept sparse.
  if (fill.value == 0 && fill.extent.width >= 256_MiB) return memory.clear(address, address + fill.extent.width);
  std::byte* row = memory.host(address);
  if (fill.value_bytes == 1) {
    std::memset(row, static_cast<int>(fill.value), fill.extent.width);
    return;
  }
  for (Bytes x = 0; x < fill.extent.width; x += fill.value_bytes) std::memcpy(row + x, &fill.value, fill.value_bytes);
}

device::Transfer transfer_of(const protocol::Copy& copy) {
  switch (copy.direction) {
    case protocol::Copy::Direction::ToDevice: return {Direction::ToDevice, copy.to.address, copy.extent.volume()};
    case protocol::Copy::Direction::ToHost: return {Direction::ToHost, 0, copy.extent.volume()};
    case protocol::Copy::Direction::WithinDevice:
      return {Direction::WithinDevice, copy.to.address, copy.extent.volume()};
    default: return {};  // The GPU has no part in it.
  }
}

}  // namespace

void Session::handle(const protocol::Enqueue& request, const Message& message) {
  protocol::Payload data = message.payload;
  device::Placement placement{streams_.at(request.stream), request.in_stream_order};
  for (std::uint32_t index = 0; index < request.dependencies; ++index) {
    placement.after.push_back(operation(protocol::take<protocol::Sequence>(data)));
  }
  if (has_failed() || device_.stopped()) {
    work_.push_back(0);  // After a fault nothing runs, and the next wait says why.
    return;
  }
  work_.push_back(std::visit([&](const auto& work) { return enqueue(work, data, placement); }, request.work));
}

OperationId Session::enqueue(const protocol::Marker& work, protocol::Payload, const device::Placement& place) {
  const auto reach = [this, work](OperationId id) {
    if (work.event != 0 && events_[work.event].marker == id) events_[work.event].cycle = device_.now();
    if (allocations_.erase(work.release) != 0) device_.buffers().free(work.release);
    return Effect::Done;
  };
  const OperationId marker = device_.mark(reach, place);
  if (work.event != 0) events_[work.event].marker = marker;
  return marker;
}

OperationId Session::enqueue(const protocol::Launch& work, protocol::Payload data, const device::Placement& place) {
  if (kernels_.at(work.kernel) == nullptr) throw InputError("a graph launches a kernel whose module was unloaded");
  device::PtxLaunch launch{.kernel = kernels_.at(work.kernel),
                           .geometry = work.geometry,
                           .parameters = {data.begin(), data.end()},
                           .cooperative = work.cooperative,
                           .profiled = profiled_};
  if (work.carveout_percent >= 0) launch.carveout_percent = work.carveout_percent;
  skipped_launches_ |= !profiled_;
  return device_.launch(std::move(launch), place);
}

OperationId Session::enqueue(const protocol::Copy& work, protocol::Payload data, const device::Placement& place) {
  auto move = [this, work, staged = std::vector<std::byte>(data.begin(), data.end())](OperationId id) {
    if (work.route == protocol::Copy::Route::ByUpcall) return call_up(id, work.ticket, work);
    const exec::DeviceMemory& memory = device_.machine().memory();
    for_each_row(work.extent, [&](Bytes y, Bytes z) {
      const Address from = work.from.row(y, z);
      const bool is_staged = work.route == protocol::Copy::Route::FromData;
      std::memmove(memory.host(work.to.row(y, z)), is_staged ? &staged[from] : memory.host(from), work.extent.width);
    });
    return Effect::Done;
  };
  return device_.copy(transfer_of(work), std::move(move), place);
}

OperationId Session::enqueue(const protocol::Fill& work, protocol::Payload, const device::Placement& place) {
  const auto fill = [this, work](OperationId) {
    exec::DeviceMemory& memory = device_.machine().memory();
    for_each_row(work.extent, [&](Bytes y, Bytes z) { fill_row(memory, work.to.row(y, z), work); });
    return Effect::Done;
  };
  return device_.copy({Direction::Fill, work.to.address, work.extent.volume()}, fill, place);
}

OperationId Session::enqueue(const protocol::Callback& work, protocol::Payload, const device::Placement& place) {
  return device_.mark([this, work](OperationId id) { return call_up(id, protocol::service_ticket, work); }, place);
}

Effect Session::call_up(OperationId id, protocol::Ticket ticket, const protocol::Work& work) {
  if (!channel_.open()) return Effect::Done;
  upcalls_[id] = std::holds_alternative<protocol::Callback>(work);
  device_.supervisor().make_way();
  channel_.send(ticket, protocol::Upcall{id, work}, protocol::text_payload(device_.machine().take_output()));
  return Effect::Held;
}

void Session::handle(const protocol::UpcallDone& request, const Message&) {
  if (request.token == 0) batch_asked_for_ = false;
  if (upcalls_.erase(request.token) != 0) device_.release(request.token);
}

}  // namespace warpsight::cuda
