#pragma once

#include "engine/exec/state/warp.h"

// Divergence and reconvergence. Lanes that part meet again at a Join, but never wait there at the cost of progress:
// when every other lane of the warp is blocked or spinning, they go on without it.

namespace warpsight::exec {

/// The running path's lanes will meet again at `pc` in the current function.
void open_join(Warp& warp, u32 pc);

/// Some of the running path's lanes leave it, to go on later at `pc`.
void split_off(Warp& warp, LaneMask lanes, u32 pc, u32 depth);

/// The running path stops at `op`, in a state that waits.
void park(Warp& warp, Path::State state, const Op& op, LaneMask enabled, LaneMask members = 0);

void end_lanes(Warp& warp, LaneMask lanes);

/// `lanes` are about to return, so nothing in the current function waits for them any more.
void leave_function(Warp& warp, LaneMask lanes);

/// To be called after the running path's depth has changed.
void find_next_join(Warp& warp);

/// To be called at a backward branch, if the warp has polled since the last one.
void note_polling_loop(Context& context, Warp& warp);

/// Finds the path that runs next, or makes the warp wait or exit. To be called whenever `needs_rescheduling`.
void reschedule(Context& context, Warp& warp);

inline bool needs_rescheduling(const Warp& warp) { return warp.pc == warp.join_at || warp.lanes == 0; }

}  // namespace warpsight::exec
