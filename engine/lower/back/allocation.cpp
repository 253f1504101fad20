// Linear scan (Poletto and Sarkar). Rows are not scarce, but the fewer a warp has, the more of them the host's cache
// holds. Each width has rows of its own, so a wide register's rows are never used apart.

#include <array>
#include <queue>

#include "engine/lower/analysis/liveness.h"
#include "engine/lower/back/back.h"

namespace warpsight::lower {
namespace {

struct Interval {
  std::uint32_t from = absent, to = 0;
  Reg reg = 0;
};

std::vector<Interval> live_intervals(const Routine& routine, const Liveness& liveness) {
  std::vector<Interval> intervals(routine.registers.size());
  const auto cover = [&](Reg reg, std::uint32_t time) {
    intervals[reg] = {std::min(intervals[reg].from, time), std::max(intervals[reg].to, time), reg};
  };
  std::uint32_t clock = 0;
  for (BlockId id = 0; id < routine.blocks.size(); ++id, clock += 2) {
    for (const Reg reg : liveness.in[id]) cover(reg, clock);
    for (const Node& node : routine.blocks[id].nodes) {
      clock += 2;
      // A lone result may take the place of a source that is read for the last time.
      const bool lone = std::ranges::count_if(node.args, &Arg::is_written) == 1;
      node.each_arg([&](const Arg& arg) {
        if (arg.is_register()) cover(arg.index, clock + (arg.written && lone ? 1 : 0));
      });
    }
    for (const Reg reg : liveness.out[id]) cover(reg, clock + 1);
  }
  std::erase_if(intervals, [](const Interval& interval) { return interval.from == absent; });
  std::ranges::stable_sort(intervals, {}, &Interval::from);
  return intervals;
}

}  // namespace

RegisterCounts allocate_registers(Routine& routine) {
  const Liveness liveness{routine, Graph{routine}};
  RegisterCounts counts{.pressure = peak_pressure(routine, liveness)};
  std::array<std::vector<std::uint32_t>, 5> free;  // By size in rows, predicates being 0.
  const auto pool = [&](const RegisterInfo& info) -> auto& { return free.at(info.width == 1 ? 0 : info.rows()); };
  using Ending = std::pair<std::uint32_t, Reg>;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> active;
  for (const Interval& interval : live_intervals(routine, liveness)) {
    for (; !active.empty() && active.top().first < interval.from; active.pop()) {
      const RegisterInfo& ended = routine.registers[active.top().second];
      pool(ended).push_back(ended.row);
    }
    RegisterInfo& info = routine.registers[interval.reg];
    if (pool(info).empty()) {
      std::uint32_t& used = info.width == 1 ? counts.predicates : counts.rows;
      info.row = used;
      used += info.rows();
    } else {
      info.row = pool(info).back();
      pool(info).pop_back();
    }
    active.emplace(interval.to, interval.reg);
  }
  return counts;
}

unsigned register_limit(const ptx::Function& kernel) {
  // Each of an SM's four schedulers has a register file of its own, and a warp cannot span two.
  constexpr std::uint64_t most = 255, schedulers = 4, warps_per_sm = 64, registers_per_lane = 512, granule = 8,
                          least = 24;
  std::uint64_t limit = kernel.max_registers.value_or(most);
  if (const auto block = kernel.required_block ? kernel.required_block : kernel.max_block) {
    const std::uint64_t warps = ceil_div(std::clamp<std::uint64_t>(block->volume(), 1, 1024), warp_size);
    // The assembler passes over a number of blocks that no SM could hold.
    const std::uint64_t wanted = warps * kernel.min_blocks_per_sm.value_or(1);
    const std::uint64_t sharing = ceil_div(wanted == 0 || wanted > warps_per_sm ? warps : wanted, schedulers);
    limit = std::min(limit, registers_per_lane / sharing / granule * granule);
  }
  return static_cast<unsigned>(std::clamp(limit, least, most));
}

}  // namespace warpsight::lower
