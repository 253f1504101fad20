#include "logformat/schema/catalog.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace warpsight::log {
namespace {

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

std::string_view timing_name(Timing timing) { return timing == Timing::Timed ? "timed" : "untimed"; }

std::string_view message_kind_name(Message::Kind kind) {
  return kind == Message::Kind::Note ? "note" : kind == Message::Kind::Fault ? "fault" : "warning";
}

std::uint64_t LaunchRecord::blocks() const { return volume(grid); }
std::uint64_t LaunchRecord::block_threads() const { return volume(block); }

std::string LaunchRecord::short_name() const {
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
  return result.empty() ? name : result;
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

std::string_view Catalog::mark_of(const LaunchRecord& launch) const {
  if (launch.timing() == Timing::Untimed) return "untimed";
  if (!cut_short(launch)) return launch.counted_with == none ? "" : "pooled";
  return live() && !launch.ended ? "running" : "cut short";
}

const LaunchRecord* Catalog::kernel(std::uint32_t id) const { return find_by_id(kernels, id); }
const BufferInfo* Catalog::buffer(std::uint32_t id) const { return find_by_id(buffers, id); }

const ProgramInfo* Catalog::program_of(std::uint32_t kernel_id) const {
  const LaunchRecord* launch = kernel(kernel_id);
  return launch != nullptr && launch->program < programs.size() ? &programs[launch->program] : nullptr;
}

}  // namespace warpsight::log
