#include "engine/exec/state/warpgroup.h"

#include <algorithm>

#include "engine/exec/state/block.h"

namespace warpsight::exec {
namespace {

std::span<Warp> warps_beside(const Warp& warp) {
  const std::span<Warp> rest = warp.block->warps().subspan(warp.index / warps_in_warpgroup * warps_in_warpgroup);
  return rest.first(std::min<std::size_t>(rest.size(), warps_in_warpgroup));
}

bool has_reached(u32 count, u32 wanted) { return static_cast<s32>(count - wanted) >= 0; }

}  // namespace

void Warpgroup::arrive(Warp& warp) {
  Member& own = member(warp);
  own.awaited.fences = ++own.made.fences;
  release(warp);
  hold_unless_done(warp);
}

void Warpgroup::multiply(Warp& warp) {
  ++member(warp).made.products;
  release(warp);
}

void Warpgroup::commit(const Warp& warp) {
  Member& own = member(warp);
  own.products_at_commit[++own.commits % own.products_at_commit.size()] = own.made.products;
}

void Warpgroup::await(Warp& warp, u64 pending) {
  Member& own = member(warp);
  const std::size_t ring = own.products_at_commit.size();
  own.awaited.products = own.products_at_commit[(own.commits - std::min(pending, ring - 1)) % ring];
  hold_unless_done(warp);
}

bool Warpgroup::may_go_on(const Warp& warp) {
  const Progress awaited = member(warp).awaited;
  return std::ranges::all_of(warps_beside(warp), [&](const Warp& other) {
    const Progress made = member(other).made;
    return other.state == Warp::State::Exited ||
           (has_reached(made.fences, awaited.fences) && has_reached(made.products, awaited.products));
  });
}

void Warpgroup::hold_unless_done(Warp& warp) {
  if (!may_go_on(warp)) warp.state = Warp::State::AtWarpgroup;
}

void Warpgroup::release(const Warp& warp) {
  for (Warp& other : warps_beside(warp)) {
    if (other.state == Warp::State::AtWarpgroup && may_go_on(other)) warp.block->wake(other);
  }
}

}  // namespace warpsight::exec
