#include "gui/model/warp_states.h"

#include "gui/model/format.h"

namespace warpsight::gui {
namespace {

struct StateWords {
  std::string_view state, group, words;
};

constexpr StateWords state_words[] = {
    {"selected", "issued", "issuing"},
    {"not_selected", "ready", "ready, but another warp was picked"},
    {"wait", "math", "waiting for an arithmetic result"},
    {"math_pipe_throttle", "math", "execution unit busy"},
    {"gmma", "math", "waiting to start a warpgroup's product"},
    {"dispatch_stall", "math", "waiting for a register port that the tensor core uses"},
    {"short_scoreboard", "shared", "waiting for shared memory or a slow unit"},
    {"mio_throttle", "shared", "shared-memory queue full"},
    {"long_scoreboard", "memory", "waiting for global memory"},
    {"constant_miss", "memory", "waiting for constant memory"},
    {"drain", "memory", "exited, with stores in flight"},
    {"lg_throttle", "LSU full", "load and store queue full"},
    {"tex_throttle", "LSU full", "texture queue full"},
    {"barrier", "barrier", "waiting at a barrier, or for a wgmma to end"},
    {"membar", "barrier", "waiting at a memory fence"},
    {"no_instruction", "other", "waiting for its next instruction"},
    {"branch_resolving", "other", "resolving a branch"},
    {"sleeping", "other", "sleeping"},
};

const StateWords* words_of(std::string_view state) {
  for (const StateWords& entry : state_words) {
    if (entry.state == state) return &entry;
  }
  return nullptr;
}

}  // namespace

std::string state_name(const Contents& contents, std::uint32_t category) {
  const log::MetricInfo* states = contents.counter(warp_states_metric);
  return states != nullptr && category < states->categories.size() ? states->categories[category] : "";
}

std::size_t group_of_state(std::string_view state) {
  const StateWords* entry = words_of(state);
  std::size_t group = 0;
  while (group + 1 < state_groups.size() && (entry == nullptr || entry->group != state_groups[group])) ++group;
  return group;
}

QString state_in_words(std::string_view state) {
  const StateWords* entry = words_of(state);
  return text_of(entry != nullptr ? entry->words : state);
}

GroupTimes group_times(const log::Layout& layout, log::CountsView counts) {
  GroupTimes times{};
  const std::uint32_t metric = layout.find_metric(warp_states_metric);
  if (metric == log::none) return times;
  std::size_t column = layout.place(metric).first_column;
  for (const std::string& state : layout.schema().metrics[metric].categories) {
    times[group_of_state(state)] += double(counts[column++]);
  }
  return times;
}

}  // namespace warpsight::gui
