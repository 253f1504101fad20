#pragma once

#include <vector>

#include "engine/exec/code/op.h"
#include "engine/exec/observer.h"

namespace warpsight::exec {

class Block;
struct Warp;

/// Passes one SM's events to the ExecObserver. Handlers reach memory a lane at a time, and may give up to try again at
/// the window's edge, so what a handler does is gathered here and passed on when it returns.
class Reporter {
 public:
  /// What a lane touches, without the address.
  struct Touch {
    isa::Space space = isa::Space::None;
    Verb verb = Verb::Load;
    u32 bytes = 0;
    u32 owner_rank = 0;
  };

  Reporter(const Context& context, ExecObserver& observer) : context_(context), observer_(observer) {}

  /// Runs `handler`, and then passes on what it has noted.
  void run(Handler handler, const Op& op, Context& context, LaneMask lanes);

  /// A piece that `may_join` lengthens the lane's last access if it follows on from that.
  void note_lane(const Touch& touch, unsigned lane, Address address, bool may_join);
  /// Each lane's address is `base` plus its offset.
  void note_warp(const Touch& touch, LaneMask lanes, Address base, const Row& offsets);
  /// The accesses of `lanes` are made again at the edge, and reported there.
  void forget(LaneMask lanes);

  /// An event of the warp's `instruction`, or of a whole block. These fill in SyncEvent::site.
  void note_sync(const Warp& warp, u32 instruction, SyncEvent event);
  void note_sync(const Block& block, SyncEvent event);
  /// One event for each member mask that `lanes` gave.
  void note_meeting(const Op& op, LaneMask lanes, const u32* member_masks, LaneMask present);

 private:
  EventSite site_of(const Block& block) const;
  EventSite site_of(const Warp& warp, u32 instruction) const;
  WarpAccess& add(const Touch& touch);
  void pass_or_hold(const SyncEvent& event);

  const Context& context_;
  ExecObserver& observer_;
  bool in_handler_ = false;
  std::vector<WarpAccess> accesses_;
  std::array<u32, warp_size> first_open_{};  ///< For each lane, the first of `accesses_` that is after all of its own.
  std::vector<SyncEvent> syncs_;
};

/// With an observer, the decoder puts this in place of each handler that may access memory or synchronize.
void run_observed(const Op& op, Context& context, LaneMask lanes);

}  // namespace warpsight::exec
