#include "engine/cuda/client/names/python_frames.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "engine/cuda/client/entry.h"

namespace warpsight::cuda::client {
namespace {

std::atomic<void (*)()> describe_python_stack = nullptr;
void* (*python_state_of_thread)() = nullptr;
/// While the hook describes the stack: the layers that it found the time before.
thread_local const RangePath* layers_before = nullptr;

/// "blocks.0.attn: aten::linear"
std::string name_after_maker(const RangePath& path) {
  const auto innermost = [&](RangeKind kind) {
    const auto found = std::find_if(path.rbegin(), path.rend(), [&](auto& range) { return range->kind == kind; });
    return found == path.rend() ? std::string{} : (*found)->name;
  };
  const std::string layer = innermost(RangeKind::Layer), maker = innermost(RangeKind::Operator);
  const std::string place = layer.empty() ? innermost(RangeKind::Marked) : layer;
  return (place.empty() ? "" : place + ": ") + (maker.empty() ? "tensor" : maker);
}

}  // namespace

void look_at_python() {
  const auto describe = describe_python_stack.load();
  if (describe == nullptr || layers_before != nullptr) return;
  ThreadRanges& thread = ThreadRanges::own();
  // A thread that Python does not know may be one that the holder of Python's lock is waiting for.
  if (thread.is_in_operator() || python_state_of_thread() == nullptr) return;
  const RangePath before = std::exchange(thread.layers, {});
  thread.caller = {};
  layers_before = &before;
  keeping_entry_mode(describe);
  layers_before = nullptr;
}

int push_from_here(const void* domain, NamedRange range) {
  look_at_python();
  ThreadRanges& thread = ThreadRanges::own();
  RangePath ranges = thread.new_layers();
  range.caller = thread.caller;
  // The backward pass runs with no Python on its stack.
  if (const RangePath path = thread.path(); range.caller.line == 0 && !path.empty()) range.caller = path.back()->caller;
  range.opened = next_opening();
  ranges.push_back(std::make_shared<NamedRange>(std::move(range)));
  return thread.push(domain, std::move(ranges));
}

// The hook's side is python/hook/warpsight_hook/torch_names.py.

/// `describe` answers with the two functions below. Null ends that.
CUDA_API void warpsight_follow_python(void (*describe)(), void* (*state_of_thread)()) {
  if (describe != nullptr) python_state_of_thread = state_of_thread;
  describe_python_stack = describe;
}

/// For each layer, from the outermost on. `call` differs between any two calls of any layers.
CUDA_API void warpsight_see_layer(std::uint64_t call, const char* name, const char* type, const char* file,
                                  std::uint32_t line) {
  const auto known = std::ranges::find_if(*layers_before, [&](auto& layer) { return layer->python_call == call; });
  ThreadRanges::own().layers.push_back(
      known != layers_before->end()
          ? *known
          : std::make_shared<NamedRange>(NamedRange{RangeKind::Layer, name, type, {file, line}, next_opening(), call}));
}

CUDA_API void warpsight_see_line(const char* file, std::uint32_t line) { ThreadRanges::own().caller = {file, line}; }

CUDA_API void warpsight_name_memory(Address address, Bytes bytes, const char* name) {
  std::vector<MemoryName>& names = ThreadRanges::own().names;
  std::erase_if(names, [&](const MemoryName& earlier) { return earlier.address == address; });
  names.push_back({address, bytes, name});
}

void name_new_tensor(Address address, Bytes bytes) {
  warpsight_name_memory(address, bytes, name_after_maker(ThreadRanges::own().path()).c_str());
}

}  // namespace warpsight::cuda::client
