// The card has no scoreboard of registers. A load raises one of a warp's six counters and its result lowers it, so
// whoever waits for one load waits for all that were given the same counter.

#include <algorithm>

#include "engine/lower/back/back.h"

namespace warpsight::lower {
namespace {

/// The assembler keeps the other two for short waits.
constexpr std::size_t counters_for_loads = 4;
/// Bounds the cost in a long block; a use beyond it counts as no use.
constexpr std::size_t longest_search = 640;

bool is_long_load(const isa::Instruction& instruction) {
  return instruction.kind == isa::Kind::Load && !instruction.writes.empty() &&
         (instruction.space == isa::Space::Global || instruction.space == isa::Space::Generic);
}

bool names_any(const isa::Instruction& instruction, const std::vector<isa::Register>& names) {
  return std::ranges::find_first_of(instruction.reads, names) != instruction.reads.end() ||
         std::ranges::find_first_of(instruction.writes, names) != instruction.writes.end();
}

/// Loads in flight on one counter.
struct Counter {
  std::size_t first_use = 0;
  std::vector<isa::Register> results;
};

}  // namespace

void share_counters(std::span<isa::Instruction> block) {
  std::vector<Counter> busy;
  for (std::size_t at = 0; at < block.size(); ++at) {
    isa::Instruction& instruction = block[at];
    std::erase_if(busy, [&](const Counter& counter) {
      if (counter.first_use != at) return false;
      for (const isa::Register name : counter.results) {
        if (std::ranges::count(instruction.reads, name) == 0) instruction.reads.push_back(name);
      }
      return true;
    });
    if (!is_long_load(instruction)) continue;

    const auto later = block.subspan(at + 1, std::min(longest_search, block.size() - at - 1));
    const auto user =
        std::ranges::find_if(later, [&](const auto& other) { return names_any(other, instruction.writes); });
    const std::size_t use =
        user == later.end() ? block.size() : at + 1 + static_cast<std::size_t>(user - later.begin());
    auto counter = std::ranges::find(busy, use, &Counter::first_use);
    if (counter == busy.end() && busy.size() < counters_for_loads) counter = busy.insert(busy.end(), {use});
    if (counter == busy.end()) counter = std::ranges::max_element(busy, {}, &Counter::first_use);
    counter->first_use = std::min(counter->first_use, use);
    counter->results.insert(counter->results.end(), instruction.writes.begin(), instruction.writes.end());
  }
}

}  // namespace warpsight::lower
