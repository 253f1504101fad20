// Dynamic parallelism: work that kernels queue themselves. It is counted under the stream of their first ancestor.

#include "engine/device/operation.h"
#include "engine/exec/address_space.h"

namespace warpsight::device {

using CallKind = exec::DeviceCall::Kind;

void Device::accept(exec::DeviceCall call) {
  const OperationId parent = started_.at(call.parent);
  if (operation_at(parent).abandoned) return;
  QueuedLaunch& caller = *operation_at(parent).launch;
  if (!caller.children) caller.children = std::make_unique<QueuedLaunch::ChildWork>();
  QueuedLaunch::ChildWork& children = *caller.children;
  const KernelId id = call.kind == CallKind::Launch ? next_kernel_id() : KernelId{};
  if (call.kind == CallKind::Launch) ++child_launches_;

  if (call.stream == exec::DeviceCall::tail_stream) {
    children.tails.push_back({std::move(call), id});
  } else if (call.stream == exec::DeviceCall::fire_and_forget_stream) {
    add_child(parent, call, id, {});
  } else {
    OperationId& last = children.streams[{call.stream, call.stream == exec::DeviceCall::block_stream ? call.block : 0}];
    if (call.kind == CallKind::RecordEvent) {
      children.events[call.event] = last;
    } else {
      const OperationId awaited = call.kind == CallKind::WaitForEvent ? children.events[call.event] : no_operation;
      last = add_child(parent, call, id, {last, awaited});
    }
  }
}

OperationId Device::add_child(OperationId parent, exec::DeviceCall& call, KernelId id, std::vector<OperationId> after) {
  const Operation& caller = operation_at(parent);
  ++caller.launch->children->unfinished;
  const Ordering ordering{caller.stream, false, std::move(after)};
  const int process = caller.launch->executable->request().process;
  Operation operation{.parent = parent, .provenance = {caller.provenance.range}};
  if (call.kind == CallKind::Launch) {
    const sys::LoadedKernel& loaded = system_.modules().kernel(*call.launch.kernel);
    call.launch.id = id;
    call.launch.process = process;
    call.launch.shape.registers = loaded.traits.registers;
    operation.launch = make_launch(loaded, std::move(call.launch));
  } else if (call.kind == CallKind::Copy || call.kind == CallKind::Fill) {
    using Direction = timing::Copy::Direction;
    const bool fills = call.kind == CallKind::Fill;
    const exec::AddressSpace memory{system_.memory(), process};
    operation.transfer = {fills ? Direction::Fill : Direction::WithinDevice,
                          DeviceAddress{memory.physical(call.destination)}, ByteCount{call.bytes}};
    if (!fills) operation.transfer->source = DeviceAddress{memory.physical(call.source)};
    operation.action = [this, memory, call, fills](OperationId) {
      for (const Address address : {call.destination, fills ? call.destination : call.source}) {
        for (const exec::Span& span : memory.spans_of({.address = address, .width = call.bytes}))
          system_.memory().touch(span.begin);
      }
      system_.checker().transferred(no_operation, "",
                                    memory.spans_of({.address = call.destination, .width = call.bytes}),
                                    memory.spans_of({.address = call.source, .width = fills ? 0 : call.bytes}));
      if (fills) {
        memory.fill(call.destination, call.bytes, call.fill, 1);
      } else {
        memory.move(call.destination, call.source, call.bytes);
      }
      return Effect::Done;
    };
  }
  return add(std::move(operation), ordering);
}

/// A launch ends once its grid, its prerequisites and all that it queued have ended, its tail calls last and one by
/// one.
void Device::end_if_due(OperationId id) {
  const Operation& operation = operation_at(id);
  const QueuedLaunch& launch = *operation.launch;
  QueuedLaunch::ChildWork* children = launch.children.get();
  if (!launch.grid_end || schedule_.has_prerequisites(id) || (children != nullptr && children->unfinished > 0)) return;
  if (children != nullptr && !children->tails.empty()) {
    add_child(id, children->tails.front().call, children->tails.front().id, {});
    children->tails.pop_front();
    return;
  }
  using Ending = log::KernelEnd::Ending;
  system_.recorder().end_kernel(as_started(operation), *launch.grid_end,
                                operation.abandoned ? Ending::CutShort : Ending::Whole);
  if (launch.mode == LaunchMode::Timed && launch.likeness.group != log::none && !operation.abandoned)
    options_.policy->at_end(launch.likeness.group, system_.now() - operation.start,
                            system_.gpu().steady_now() - operation.steady_start);
  started_.erase(launch.id);
  take_check_reports();
  if (launch.executable != nullptr) system_.checker().launch_ends();
  complete(id);
}

}  // namespace warpsight::device
