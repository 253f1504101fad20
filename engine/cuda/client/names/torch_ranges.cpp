#include "engine/cuda/client/names/torch_ranges.h"

#include <algorithm>
#include <atomic>
#include <charconv>

#include "engine/cuda/client/entry.h"
#include "engine/cuda/client/names/python_frames.h"

namespace warpsight::cuda::client {
namespace {

constexpr std::string_view backward_step_prefix = "autograd::engine::evaluate_function: ";
/// The `detail` of such a step.
constexpr std::string_view backward_step = "a step of the backward pass";

struct TorchLabel {
  std::string_view name, sizes;
  /// A step of the backward pass has that of the last forward operator which had this number.
  std::optional<std::uint64_t> sequence;
};

struct ForwardCall {
  std::uint64_t sequence = 0;
  RangePath layers;
  CallingLine caller;
};

/// Under `lock_ranges`.
struct BackwardPasses {
  static constexpr std::size_t remembered_calls = 1 << 16;

  std::map<std::uint64_t, ForwardCall> forward_calls;  ///< By their sequence number, modulo `remembered_calls`.
  std::vector<RangePath> running;                      ///< Where each was started. PyTorch's own threads run it.
};

BackwardPasses& backward_passes() {
  static auto* const passes = new BackwardPasses;
  return *passes;
}

/// PyTorch cannot give the shape of a nested tensor: it prints a trace, and pops a range that it has not pushed. So the
/// hook turns shapes off as soon as one is made, and a label may then be a name alone.
std::atomic<bool> has_nested_tensors = false;
int (*call_in_python_soon)(int (*)(void*), void*) = nullptr;
int (*stop_reporting_shapes)(void*) = nullptr;

void watch_for_nested_tensors(std::string_view name) {
  if (name.starts_with("aten::_nested_") && stop_reporting_shapes != nullptr && !has_nested_tensors.exchange(true))
    call_in_python_soon(stop_reporting_shapes, nullptr);
}

std::optional<TorchLabel> read_torch_label(std::string_view label) {
  const auto cut_field = [&label](std::string_view key) -> std::optional<std::string_view> {
    const std::size_t at = label.rfind(key);
    if (at == std::string_view::npos) return std::nullopt;
    const std::string_view value = label.substr(at + key.size());
    label = label.substr(0, at);
    return value;
  };
  cut_field(", input_op_ids = ");
  TorchLabel read{.sizes = cut_field(", sizes = ").value_or("")};
  if (!cut_field(", op_id = ") && !has_nested_tensors) return std::nullopt;
  if (const auto digits = cut_field(", seq = "))
    std::from_chars(digits->data(), digits->data() + digits->size(), read.sequence.emplace());
  read.name = label;
  return read;
}

/// "[8, 4], [4, 2]" for "[[8, 4], [4, 2], []]". An empty shape is a number, or an argument that is no tensor.
std::string shapes_of_tensors(std::string_view sizes) {
  std::string shapes;
  for (std::size_t close = 0; (close = sizes.find(']')) != std::string_view::npos; sizes.remove_prefix(close + 1)) {
    const std::size_t open = sizes.rfind('[', close);
    if (open == std::string_view::npos || open + 1 == close) continue;
    shapes.append(shapes.empty() ? "" : ", ").append(sizes.substr(open, close + 1 - open));
  }
  return shapes;
}

void remember_forward_call(std::uint64_t sequence, const RangePath& path) {
  ForwardCall call{sequence};
  for (const std::shared_ptr<NamedRange>& range : path) {
    if (range->detail == backward_step) return;  // Its thread counts for itself.
    if (range->kind == RangeKind::Layer) call.layers.push_back(range);
    if (range->caller.line != 0) call.caller = range->caller;
  }
  const auto lock = lock_ranges();
  backward_passes().forward_calls[sequence % BackwardPasses::remembered_calls] = std::move(call);
}

int push_backward_step(ThreadRanges& thread, std::string_view name) {
  const auto lock = lock_ranges();
  const std::vector<RangePath>& running = backward_passes().running;
  RangePath ranges = thread.entries.empty() && !running.empty() ? running.back() : RangePath{};
  ranges.push_back(
      std::make_shared<NamedRange>(NamedRange{.name = std::string{name}, .detail = std::string{backward_step}}));
  return thread.push(nullptr, std::move(ranges));
}

/// Moves the step, which ends `ranges`, into the twins of the layers whose operator it reverses.
void place_backward_step(RangePath& ranges, std::uint64_t sequence) {
  const auto lock = lock_ranges();
  const auto& calls = backward_passes().forward_calls;
  const auto forward = calls.find(sequence % BackwardPasses::remembered_calls);
  if (forward == calls.end() || forward->second.sequence != sequence) return;
  ranges.back()->caller = forward->second.caller;
  for (const std::shared_ptr<NamedRange>& layer : forward->second.layers) {
    if (layer->backward == nullptr) {
      layer->backward = std::make_shared<NamedRange>(
          NamedRange{RangeKind::Layer, layer->name + " (backward)", layer->detail, layer->caller});
    }
    ranges.insert(ranges.end() - 1, layer->backward);
  }
}

/// A step is reported twice: with the sums that follow it, and then by itself, with its sequence number.
bool repeats_backward_step(const ThreadRanges& thread, std::string_view name) {
  if (thread.entries.empty() || thread.entries.back().ranges.empty()) return false;
  const NamedRange& open = *thread.entries.back().ranges.back();
  return open.detail == backward_step && open.name == name;
}

}  // namespace

std::optional<int> push_torch_label(std::string_view text) {
  const std::optional<TorchLabel> label = read_torch_label(text);
  if (!label) return std::nullopt;
  ThreadRanges& thread = ThreadRanges::own();
  if (label->name.starts_with(backward_step_prefix))
    return push_backward_step(thread, label->name.substr(backward_step_prefix.size()));
  if (repeats_backward_step(thread, label->name)) {
    if (label->sequence) place_backward_step(thread.entries.back().ranges, *label->sequence);
    return thread.push(nullptr, {});
  }
  // The user called the outermost operator, and knows it by name.
  const bool is_operator = label->name.find("::") != std::string_view::npos;
  const int depth = thread.is_in_operator()
                        ? thread.push(nullptr, {})
                        : push_from_here(nullptr, {is_operator ? RangeKind::Operator : RangeKind::Marked,
                                                   std::string{label->name}, shapes_of_tensors(label->sizes)});
  if (label->sequence) remember_forward_call(*label->sequence, thread.path());
  watch_for_nested_tensors(label->name);
  return depth;
}

CUDA_API void warpsight_on_nested_tensors(decltype(call_in_python_soon) add_pending_call, int (*function)(void*)) {
  call_in_python_soon = add_pending_call;
  stop_reporting_shapes = function;
}

CUDA_API void warpsight_begin_backward() {
  push_from_here(&backward_passes(), {.name = "backward"});
  const RangePath path = ThreadRanges::own().path();
  const auto lock = lock_ranges();
  backward_passes().running.push_back(path);
}

CUDA_API void warpsight_end_backward() {
  const RangePath path = ThreadRanges::own().path();
  ThreadRanges::own().pop(&backward_passes());
  const auto lock = lock_ranges();
  std::erase_if(backward_passes().running,
                [&](const RangePath& other) { return !path.empty() && other.back() == path.back(); });
}

}  // namespace warpsight::cuda::client
