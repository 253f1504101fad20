// Dynamic parallelism: work that kernels queue themselves. It is counted under the stream of their first ancestor.

#include "engine/device/operation.h"
#include "engine/exec/address_space.h"

namespace warpsight::device {

using CallKind = exec::DeviceCall::Kind;

void Device::accept(exec::DeviceCall call) {
  const OperationId parent = started_kernels_.at(call.parent);
  if (operations_.at(parent)->abandoned) return;
  std::unique_ptr<Kernel::Family>& family = operations_.at(parent)->kernel->family;
  if (!family) family = std::make_unique<Kernel::Family>();
  const KernelId id = call.kind == CallKind::Launch ? next_kernel_++ : 0;

  if (call.stream == exec::DeviceCall::tail_stream) {
    family->tails.push_back({std::move(call), id});
  } else if (call.stream == exec::DeviceCall::fire_and_forget_stream) {
    add_child(parent, call, id, {});
  } else {
    OperationId& last = family->streams[{call.stream, call.stream == exec::DeviceCall::block_stream ? call.block : 0}];
    if (call.kind == CallKind::RecordEvent) {
      family->events[call.event] = last;
    } else {
      last = add_child(parent, call, id, {last, call.kind == CallKind::WaitForEvent ? family->events[call.event] : 0});
    }
  }
}

OperationId Device::add_child(OperationId parent, exec::DeviceCall& call, KernelId id, std::vector<OperationId> after) {
  const Operation& caller = *operations_.at(parent);
  ++caller.kernel->family->unfinished;
  const Placement placement{caller.stream, false, std::move(after)};
  const int process = caller.kernel->launch->request().process;
  if (call.kind == CallKind::Launch) {
    const LoadedKernel& loaded = library_.kernel(*call.launch.kernel);
    call.launch.id = id;
    call.launch.process = process;
    call.launch.shape.registers = loaded.traits.registers;
    Kernel child = make_kernel(loaded, std::move(call.launch), caller.kernel->timed);
    child.timed |= caller.kernel->timed;  // A parent's time includes its children's.
    return add_kernel(std::move(child), placement, parent);
  }

  Operation operation{.parent = parent};
  if (call.kind == CallKind::Copy || call.kind == CallKind::Fill) {
    using Direction = timing::Copy::Direction;
    const bool fills = call.kind == CallKind::Fill;
    const exec::AddressSpace memory{machine_.memory(), process};
    operation.transfer = {fills ? Direction::Fill : Direction::WithinDevice, memory.physical(call.destination),
                          call.bytes};
    operation.action = [memory, call, fills](OperationId) {
      if (fills) {
        memory.fill(call.destination, call.bytes, call.fill, 1);
      } else {
        memory.move(call.destination, call.source, call.bytes);
      }
      return Effect::Done;
    };
  }
  return add(std::move(operation), placement);
}

void Device::end_if_childless(OperationId id) {
  Kernel& kernel = *operations_.at(id)->kernel;
  Kernel::Family* family = kernel.family.get();
  if (!kernel.end || (family != nullptr && family->unfinished > 0)) return;
  if (family != nullptr && !family->tails.empty()) {
    add_child(id, family->tails.front().call, family->tails.front().id, {});
    family->tails.pop_front();
    return;
  }
  const timing::KernelEnd& end = *kernel.end;
  const bool whole = !operations_.at(id)->abandoned;
  if (writer() != nullptr) {
    writer()->end_kernel({kernel.id, end.first_block_cycle, now(), end.active_cycles, end.shared_carveout_bytes,
                          whole ? log::KernelEnd::Ending::Whole : log::KernelEnd::Ending::CutShort});
  }
  if (recorder_.observer != nullptr && kernel.timed && whole) {
    const Operation& operation = *operations_.at(id);
    gpu_.flush_sample();
    recorder_.observer->kernel_ended(kernel.id, operation.stream, *kernel.code, operation.start, now());
  }
  started_kernels_.erase(kernel.id);
  complete(id);
}

}  // namespace warpsight::device
