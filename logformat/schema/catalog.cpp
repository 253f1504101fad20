#include "logformat/schema/catalog.h"

#include <algorithm>
#include <charconv>
#include <functional>
#include <numeric>

namespace warpsight::log {
namespace {

constexpr std::string_view stand_in_prefix = "stand_in::";

bool names_stand_in(std::string_view name) {
  return name.substr(name.starts_with("void ") ? name.find(' ') + 1 : 0).starts_with(stand_in_prefix);
}

/// The C++ library refuses to demangle a name as long as CUTLASS's, but its first parts are plain: each is a length and
/// a word. Empty unless it is a template's.
std::string template_of_mangled(std::string_view name) {
  if (!name.starts_with("_Z")) return {};
  name.remove_prefix(name.starts_with("_ZN") ? 3 : 2);
  std::string_view word;
  for (std::size_t length = 0; !name.empty() && name.front() != 'I'; name.remove_prefix(length)) {
    const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), length);
    name.remove_prefix(static_cast<std::size_t>(end - name.data()));
    if (error != std::errc{} || length >= name.size()) return {};
    word = name.substr(0, length);
  }
  return word.empty() ? "" : std::string{word} + "<...>";
}

std::uint64_t volume(const std::vector<std::uint32_t>& extents) {
  return std::accumulate(extents.begin(), extents.end(), std::uint64_t{1}, std::multiplies<>{});
}

template <class T>
const T* find_by_id(const std::vector<T>& sorted, std::uint32_t id) {
  const auto found = std::partition_point(sorted.begin(), sorted.end(), [id](const T& item) { return item.id < id; });
  return found != sorted.end() && found->id == id ? &*found : nullptr;
}

}  // namespace

std::string_view status_name(Status status) {
  switch (status) {
    case Status::Running: return "running";
    case Status::Paused: return "paused";
    case Status::Finished: return "finished";
    case Status::Limited: return "limited";
    case Status::Interrupted: return "interrupted";
    case Status::Failed: return "failed";
  }
  return "unknown";
}

std::string_view timing_name(Timing timing) {
  return timing == Timing::Timed ? "timed" : timing == Timing::Estimated ? "estimated" : "untimed";
}

std::string_view range_kind_name(RangeKind kind) {
  return kind == RangeKind::Layer ? "layer" : kind == RangeKind::Operator ? "operator" : "range";
}

std::string_view message_kind_name(Message::Kind kind) {
  return kind == Message::Kind::Note ? "note" : kind == Message::Kind::Fault ? "fault" : "warning";
}

std::uint64_t LaunchRecord::blocks() const { return volume(grid); }
std::uint64_t LaunchRecord::block_threads() const { return volume(block); }

std::string short_kernel_name(const std::string& name) {
  if (std::string function = template_of_mangled(name); !function.empty()) return function;
  constexpr std::string_view anonymous = "(anonymous namespace)";
  std::size_t begin = 0;
  std::size_t stop = 0;
  for (int depth = 0; stop < name.size(); ++stop) {
    const char letter = name[stop];
    depth += (letter == '<') - (letter == '>');
    if (depth != 0) continue;
    if (name.compare(stop, anonymous.size(), anonymous) == 0) {
      stop += anonymous.size() - 1;
    } else if (letter == '(') {
      break;
    } else if (letter == ' ' || letter == ':') {
      begin = stop + 1;
    }
  }
  std::string result = name.substr(begin, stop - begin);
  constexpr std::size_t longest_with_arguments = 40;
  if (const auto bracket = result.find('<'); bracket != std::string::npos && result.size() > longest_with_arguments) {
    result.replace(bracket, std::string::npos, "<...>");
  }
  return result.empty() ? name : names_stand_in(name) ? std::string{stand_in_prefix} + result : result;
}

bool KernelInfo::is_stand_in() const { return names_stand_in(name); }

std::string LaunchRecord::short_name() const {
  const std::string own = short_kernel_name(name);
  return is_named_by_operator() ? operator_name + " (" + own.substr(0, own.find('<')) + ')' : own;
}

bool Catalog::cut_short(const LaunchRecord& launch) const {
  if (!launch.ended) return true;
  if (launch.end.ending != KernelEnd::Ending::Unrecorded) return launch.end.ending == KernelEnd::Ending::CutShort;
  // The first release gave such a launch an ordinary end at the last cycle, and a record for each block that ended.
  if (status == Status::Finished || live() || launch.end.end_cycle < cycles) return false;
  std::uint64_t launched = 0;
  for (const LaunchRecord& other : kernels) launched += other.timed ? other.blocks() : 0;
  return blocks < launched;
}

bool Catalog::has_estimates() const {
  return std::ranges::any_of(kernels, [](const LaunchRecord& launch) { return launch.timing() == Timing::Estimated; });
}

std::string_view Catalog::mark_of(const LaunchRecord& launch) const {
  if (launch.timing() == Timing::Untimed) return "untimed";
  if (launch.timing() == Timing::Estimated)
    return !cut_short(launch) ? "estimated" : live() ? "estimated, running" : "estimated, cut short";
  if (!cut_short(launch)) return launch.counted_with == none ? "" : "pooled";
  return live() && !launch.ended ? "running" : "cut short";
}

const LaunchRecord* Catalog::kernel(std::uint32_t id) const { return find_by_id(kernels, id); }
const BufferInfo* Catalog::buffer(std::uint32_t id) const { return find_by_id(buffers, id); }

const RangeInfo* Catalog::range_around(const KernelInfo& launch, RangeKind kind) const {
  const RangeInfo* found = range(launch.range);
  while (found != nullptr && found->kind != kind) found = range(found->parent);
  return found;
}

const RangeInfo* Catalog::caller_of(const KernelInfo& launch) const {
  const RangeInfo* found = range(launch.range);
  while (found != nullptr && found->line == 0) found = range(found->parent);
  return found;
}

const ProgramInfo* Catalog::program_of(std::uint32_t kernel_id) const {
  const LaunchRecord* launch = kernel(kernel_id);
  return launch != nullptr && launch->program < programs.size() ? &programs[launch->program] : nullptr;
}

}  // namespace warpsight::log
