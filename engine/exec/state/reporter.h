#pragma once

#include <span>
#include <vector>

#include "engine/exec/code/op.h"
#include "engine/exec/observer.h"

namespace warpsight::exec {

class Block;
struct Warp;

/// Passes one SM's events to the observers of its blocks. General handlers reach memory a lane at a time, and may give
/// up to try again at the window's edge, so what they do is gathered here. It is passed on before the next event, and
/// when the warp stops running.
class Reporter final : private StoredValues {
 public:
  /// What a lane touches, without the address.
  struct Touch {
    isa::Space space = isa::Space::None;
    Verb verb = Verb::Load;
    u32 bytes = 0;
    u32 owner_rank = 0;

    bool operator==(const Touch&) const = default;
  };

  using Signalled = std::optional<WarpAccess::Mbarrier>;

  explicit Reporter(Context& context) : context_(context) {}

  /// What is noted from now on is this operation's.
  void enter(const Op& op) {
    if (&op != op_) flush();
    op_ = &op;
  }
  /// A piece that `may_join` lengthens the lane's last access if it follows on from that.
  void note_lane(const Touch& touch, unsigned lane, Address address, bool may_join);
  /// The lane is about to write `data` over `present`, which is null if it is not known.
  void note_value(unsigned lane, std::span<const std::byte> data, const std::byte* present);
  /// The accesses that `op` has made for `lanes` come to nothing, or are made again at the edge and reported there.
  void forget(const Op& op, LaneMask lanes);
  /// Passes on what was gathered, as a copy whose end will signal `mbarrier`.
  void flush(Signalled mbarrier = {}) {
    if (!gathered_.empty()) pass_on(mbarrier);
  }
  void discard();

  // These are for a block that has an observer, and fill in the site.
  void note_access(const Op& op, WarpAccess& access);
  void note_sync(Warp& warp, u32 instruction, SyncEvent event);
  void note_sync(const Block& block, const SyncEvent& event);
  /// One event for each member mask that `lanes` gave.
  void note_meeting(const Op& op, LaneMask lanes, const u32* member_masks, LaneMask present);
  void note_shuffle(const Op& op, Shuffle shuffle);

  /// Whether global memory holds `data` once the stores of this window have taken effect.
  bool will_hold(Address address, std::span<const std::byte> data) const;

 private:
  struct Gathered {
    Touch touch;
    LaneMask lanes = 0;
    std::array<Address, warp_size> addresses{};
  };

  bool is_repeat(unsigned lane) const override { return !has_lane(changing_, lane); }
  bool are_equal(unsigned lane, unsigned other) const override { return values_[lane] == values_[other]; }
  void pass_on(Signalled mbarrier);
  void pass_on(const Gathered& gathered, LaneMask lanes, Signalled mbarrier);

  Context& context_;
  const Op* op_ = nullptr;
  Warp* warp_ = nullptr;
  bool had_met_ = false;
  std::vector<Gathered> gathered_;
  std::array<u32, warp_size> first_open_{};  ///< For each lane, the first of `gathered_` that is after all of its own.
  LaneMask changing_ = 0;
  std::array<std::array<std::byte, 16>, warp_size> values_{};
};

}  // namespace warpsight::exec
