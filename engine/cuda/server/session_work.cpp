// The work that a session queues on the device.

#include <cmath>

#include "engine/cuda/server/session.h"

namespace warpsight::cuda {
namespace {

using device::Effect;
using device::OperationId;
using Direction = timing::Copy::Direction;

/// Stops when `visit` returns false.
template <class Visit>
bool for_each_row(const protocol::Extent& extent, const Visit& visit) {
  for (Bytes z = 0; z < extent.depth; ++z) {
    for (Bytes y = 0; y < extent.height; ++y) {
      if (!visit(y, z)) return false;
    }
  }
  return true;
}

/// `to` is the destination's physical address.
device::Transfer transfer_of(const protocol::Copy& copy, DeviceAddress to) {
  const ByteCount bytes{copy.extent.volume()};
  switch (copy.direction) {
    case protocol::Copy::Direction::ToDevice: return {Direction::ToDevice, to, bytes};
    case protocol::Copy::Direction::ToHost: return {Direction::ToHost, {}, bytes};
    case protocol::Copy::Direction::WithinDevice: return {Direction::WithinDevice, to, bytes};
    default: return {};  // The GPU has no part in it.
  }
}

}  // namespace

void Session::handle(const protocol::Enqueue& request, const Message& message) {
  protocol::Payload data = message.payload;
  device::Ordering ordering{streams_.at(request.stream), request.in_stream_order};
  for (std::uint32_t index = 0; index < request.dependencies; ++index) {
    const bool overlaps = request.dependencies - index <= request.overlaps;
    (overlaps ? ordering.overlaps : ordering.after).push_back(operation(protocol::take<protocol::Sequence>(data)));
  }
  if (const auto* launch = std::get_if<protocol::Launch>(&request.work))
    ordering.overlaps_in_stream = launch->programmatic;
  if (has_failed() || device_.stopped()) {
    const auto* callback = std::get_if<protocol::Callback>(&request.work);
    if (has_failed() && callback != nullptr && callback->takes_stream) call_back_with_failure(*callback);
    work_.push_back(device::no_operation);  // After a fault nothing runs, and the next wait says why.
    return;
  }
  work_.push_back(std::visit([&](const auto& work) { return enqueue(work, data, ordering); }, request.work));
  if (system_.checker().options().streams) checked_work_.push_back(work_.back());
  if (protocol::takes_time(request.work)) give_provenance(work_.back(), request.work);
}

OperationId Session::enqueue(const protocol::Marker& work, protocol::Payload, const device::Ordering& ordering) {
  const auto reach = [this, work, stream = ordering.stream](OperationId id) {
    if (work.event != 0 && events_[work.event].marker == id)
      events_[work.event].reached = std::llround(system_.gpu().steady_now());
    if (allocations_.erase(work.release) == 0) return Effect::Done;
    system_.checker().freed(id, stream, work.release);
    system_.buffers().free(DeviceAddress{work.release});
    return Effect::Done;
  };
  const OperationId marker = device_.mark(reach, ordering);
  if (work.event != 0) events_[work.event].marker = marker;
  return marker;
}

OperationId Session::enqueue(const protocol::Launch& work, protocol::Payload data, const device::Ordering& ordering) {
  if (kernels_.at(work.kernel) == nullptr) throw InputError("a graph launches a kernel whose module was unloaded");
  device::PtxLaunch launch{.kernel = kernels_.at(work.kernel),
                           .geometry = work.geometry,
                           .parameters = {data.begin(), data.end()},
                           .cooperative = work.cooperative,
                           .profiled = profiled_,
                           .process = process_,
                           .priority = work.priority,
                           .follows_in_graph = work.follows_in_graph};
  if (work.carveout_percent >= 0) launch.carveout_percent = work.carveout_percent;
  launch.persistence = persistence_;
  if (work.window && work.window->bytes != 0) {
    launch.window = *work.window;
    launch.window.start = address_space().physical(launch.window.start);
  }
  launched_ = true;
  return device_.launch(std::move(launch), ordering);
}

OperationId Session::enqueue(const protocol::Copy& work, protocol::Payload data, const device::Ordering& ordering) {
  auto move = [this, work, staged = std::vector<std::byte>(data.begin(), data.end())](OperationId id) {
    if (work.route == protocol::Copy::Route::ByUpcall) return call_up(id, work.ticket, work);
    const exec::AddressSpace memory = address_space();
    return end_transfer(for_each_row(work.extent, [&](Bytes y, Bytes z) {
      const Address to = work.to.row(y, z), from = work.from.row(y, z);
      return work.route == protocol::Copy::Route::FromData ? memory.write(to, {&staged[from], work.extent.width})
                                                           : memory.move(to, from, work.extent.width);
    }));
  };
  const DeviceAddress destination{address_space().physical(work.to.address)};
  device::Transfer transfer = transfer_of(work, destination);
  transfer.to = rows_of(work.to, work.extent);
  transfer.from = rows_of(work.from, work.extent);
  if (transfer.direction != Direction::ToDevice)
    transfer.source = DeviceAddress{address_space().physical(work.from.address)};
  transfer.host = static_cast<timing::Copy::HostMemory>(work.host);
  return device_.copy(transfer, std::move(move), ordering);
}

OperationId Session::enqueue(const protocol::Fill& work, protocol::Payload, const device::Ordering& ordering) {
  const auto fill = [this, work](OperationId) {
    return end_transfer(for_each_row(work.extent, [&](Bytes y, Bytes z) {
      return address_space().fill(work.to.row(y, z), work.extent.width, work.value, work.value_bytes);
    }));
  };
  const DeviceAddress destination{address_space().physical(work.to.address)};
  return device_.copy({Direction::Fill, destination, ByteCount{work.extent.volume()}, rows_of(work.to, work.extent)},
                      fill, ordering);
}

OperationId Session::enqueue(const protocol::Prefetch& work, protocol::Payload, const device::Ordering& ordering) {
  const Direction direction = work.to_device ? Direction::PrefetchToDevice : Direction::PrefetchToHost;
  return device_.copy({direction, DeviceAddress{work.address}, ByteCount{work.bytes}}, {}, ordering);
}

exec::Rows Session::rows_of(const protocol::Region& region, const protocol::Extent& extent) const {
  return {process_, region.address, extent.width, extent.height, extent.depth, region.pitch, region.slice_pitch};
}

Effect Session::end_transfer(bool was_mapped) {
  if (!was_mapped && !std::exchange(missed_mapping_, true))
    device_.report(log::Message::Kind::Warning, "a copy or fill could not reach its memory, and was left unfinished");
  return Effect::Done;
}

OperationId Session::enqueue(const protocol::Callback& work, protocol::Payload, const device::Ordering& ordering) {
  const auto call = [this, work](OperationId id) {
    owed_callbacks_.erase(id);
    device_.note_wait({&id, 1}, device::no_operation, true);  // It may tell the program's other threads.
    return call_up(id, protocol::service_ticket, work);
  };
  const OperationId id = device_.mark(call, ordering);
  if (work.takes_stream) owed_callbacks_[id] = work;
  return id;
}

void Session::call_back_with_failure(protocol::Callback callback) {
  constexpr OperationId holds_nothing{never};
  callback.status = failure_;
  channel_.send(protocol::service_ticket, protocol::Upcall{holds_nothing, callback});
}

Effect Session::call_up(OperationId id, protocol::Ticket ticket, const protocol::Work& work) {
  if (!channel_.open()) {
    if (device_.stopping()) device_.stop(log::Status::Interrupted);  // A checkpoint would lack its effect.
    return Effect::Done;
  }
  upcalls_[id] = std::holds_alternative<protocol::Callback>(work);
  device_.supervisor().make_way();
  channel_.send(ticket, protocol::Upcall{id, work}, protocol::text_payload(device_.take_output()));
  return Effect::Held;
}

void Session::handle(const protocol::UpcallDone& request, const Message&) {
  if (request.token == 0) batch_asked_for_ = false;
  const OperationId held{request.token};
  if (upcalls_.erase(held) != 0) device_.release(held);
}

}  // namespace warpsight::cuda
