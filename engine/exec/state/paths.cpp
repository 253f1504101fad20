#include "engine/exec/state/paths.h"

#include <algorithm>
#include <utility>

#include "engine/exec/state/barriers.h"
#include "engine/exec/state/context.h"

namespace warpsight::exec {
namespace {

using State = Path::State;

// A loop that polls the same addresses again gives way after a few trips. One that reads new ones is more likely to be
// doing work, and giving way would cost the warp its convergence.
constexpr u32 patience = 256;
constexpr u32 weight_of_repeated_poll = 64;

Join* innermost_join(Warp& warp, LaneMask lanes) {
  for (auto join = warp.joins.rbegin(); join != warp.joins.rend(); ++join) {
    if ((join->members & lanes) != 0) return &*join;
  }
  return nullptr;
}

void erase_join(Warp& warp, const Join& join) { warp.joins.erase(warp.joins.begin() + (&join - warp.joins.data())); }

void run_path(Warp& warp, u32 pc, LaneMask lanes, u32 depth) {
  warp.pc = pc;
  warp.lanes = lanes;
  warp.depth = depth;
  // Not for the same lanes, whose loop may hold calls and branches.
  if ((lanes & ~warp.impatient_lanes) != 0 && !warp.always_polls) warp.impatience = 0;
  find_next_join(warp);
}

/// The lanes that have arrived go on, whether or not all have.
void leave_join(Warp& warp, Join& join) {
  const Join left = join;
  join.members &= ~join.arrived;
  join.arrived = 0;
  if (join.members == 0) erase_join(warp, join);
  run_path(warp, left.pc, left.arrived, left.depth);
}

void arrive_at_join(Warp& warp) {
  Join& join = *innermost_join(warp, warp.lanes);
  join.arrived |= warp.lanes;
  warp.lanes = 0;
  if (join.arrived == join.members) leave_join(warp, join);
}

bool leave_innermost_join(Warp& warp, bool only_if_complete) {
  for (auto join = warp.joins.rbegin(); join != warp.joins.rend(); ++join) {
    if (join->arrived == 0 || (only_if_complete && join->arrived != join->members)) continue;
    leave_join(warp, *join);
    return true;
  }
  return false;
}

/// Runs parked[index], together with any other lanes that are ready at the same place.
void resume(Warp& warp, std::size_t index) {
  const Path chosen = warp.parked[index];
  const Join* join = innermost_join(warp, chosen.lanes);
  LaneMask lanes = 0;
  std::erase_if(warp.parked, [&](const Path& path) {
    const bool same = path.state <= State::Spinning && path.pc == chosen.pc && path.depth == chosen.depth &&
                      innermost_join(warp, path.lanes) == join;
    if (same) lanes |= path.lanes;
    return same;
  });
  run_path(warp, chosen.pc, lanes, chosen.depth);
}

/// The newest, which finishes an inner branch before an outer one.
bool resume_ready_path(Warp& warp) {
  for (std::size_t i = warp.parked.size(); i-- > 0;) {
    if (warp.parked[i].state != State::Ready) continue;
    resume(warp, i);
    return true;
  }
  return false;
}

/// The oldest, so that they take turns.
bool resume_spinning_path(Warp& warp) {
  const auto found = std::ranges::find(warp.parked, State::Spinning, &Path::state);
  if (found == warp.parked.end()) return false;
  resume(warp, static_cast<std::size_t>(found - warp.parked.begin()));
  return true;
}

/// `seed`'s lanes and those of every waiting path that they name, directly or not; and all the lanes so named.
std::pair<LaneMask, LaneMask> collective_group(const Warp& warp, const Path& seed) {
  LaneMask present = seed.lanes, named = seed.members;
  for (LaneMask before = 0; before != present;) {
    before = present;
    for (const Path& path : warp.parked) {
      // A path that does not name us waits at another collective, which it has to pass first.
      if (path.state != State::Collective || (path.lanes & named) == 0 || (path.members & present) == 0) continue;
      present |= path.lanes;
      named |= path.members;
    }
  }
  return {present, named & warp.live};
}

bool finish_collective(Context& context, Warp& warp, bool only_if_complete) {
  for (const Path& seed : warp.parked) {
    if (seed.state != State::Collective) continue;
    const auto [present, named] = collective_group(warp, seed);
    if ((named & ~present) != 0) {
      if (only_if_complete) continue;
      context.warn(*seed.op, seed.enabled, "the member mask names threads that wait elsewhere; going on without them");
    }
    finish_collectives(context, warp, present);
    return true;
  }
  return false;
}

}  // namespace

void find_next_join(Warp& warp) {
  const Join* join = innermost_join(warp, warp.lanes);
  warp.join_at = join && join->depth == warp.depth ? join->pc : nowhere;
}

void open_join(Warp& warp, u32 pc) {
  if (pc == nowhere || pc == warp.join_at) return;
  warp.joins.push_back({pc, warp.depth, warp.lanes, 0});
  warp.join_at = pc;
}

void split_off(Warp& warp, LaneMask lanes, u32 pc, u32 depth) {
  warp.lanes &= ~lanes;
  if (pc == warp.join_at && depth == warp.depth && warp.lanes != 0) {
    innermost_join(warp, lanes)->arrived |= lanes;
  } else {
    warp.parked.push_back({.pc = pc, .lanes = lanes, .depth = depth});
  }
}

void park(Warp& warp, Path::State state, const Op& op, LaneMask enabled, LaneMask members) {
  warp.parked.push_back({warp.pc, warp.lanes, warp.depth, state, &op, enabled, members});
  warp.lanes = 0;
}

void end_lanes(Warp& warp, LaneMask lanes) {
  warp.lanes &= ~lanes;
  warp.live &= ~lanes;
  for (Join& join : warp.joins) join.members &= ~lanes;
  std::erase_if(warp.joins, [](const Join& join) { return join.members == 0; });
}

void leave_function(Warp& warp, LaneMask lanes) {
  for (Join& join : warp.joins) {
    if (join.depth == warp.depth) join.members &= ~lanes;
  }
  std::erase_if(warp.joins, [](const Join& join) { return join.members == 0; });
}

void note_polling_loop(Context& context, Warp& warp) {
  const bool repeated = warp.poll_signature == warp.last_poll_signature;
  warp.last_poll_signature = warp.poll_signature;
  warp.always_polls &= warp.diverged();
  warp.poll_signature = warp.always_polls ? 1 : 0;
  warp.polls_in_vain = repeated;
  if (repeated) context.spinning = true;
  if (!warp.diverged()) return;
  // A lane that has left the loop shows progress.
  if (std::exchange(warp.impatient_lanes, warp.lanes) != warp.lanes && !warp.always_polls) warp.impatience = 0;
  warp.impatience += repeated ? weight_of_repeated_poll : 1;
  if (warp.impatience < patience) return;
  warp.impatience = 0;
  warp.parked.push_back({warp.pc, warp.lanes, warp.depth, State::Spinning});
  warp.lanes = 0;
}

void reschedule(Context& context, Warp& warp) {
  while (needs_rescheduling(warp)) {
    if (warp.lanes != 0) {
      arrive_at_join(warp);
    } else if (warp.live == 0) {
      exit_warp(context, warp);
      return;
    } else if (!(finish_collective(context, warp, true) || resume_ready_path(warp) ||
                 leave_innermost_join(warp, true) || leave_innermost_join(warp, false) || resume_spinning_path(warp) ||
                 finish_collective(context, warp, false))) {
      // Every live lane is at a barrier.
      arrive_with_parked_paths(context, warp);
      if (warp.state != Warp::State::Running) return;
    }
  }
}

}  // namespace warpsight::exec
