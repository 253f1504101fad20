#include "engine/check/history/owners.h"

namespace warpsight::check {
namespace {

// A cell has, from its low bits on: a lane, a warp, the low bits of that warp's count of meetings, and a state.
constexpr unsigned warp_shift = 5, meetings_shift = 10, state_shift = 13;
constexpr u32 thread_bits = (1 << meetings_shift) - 1, warp_bits = 31 << warp_shift, meeting_bits = 7 << meetings_shift;

namespace cell {
enum State : u32 {
  Empty = 0 << state_shift,
  Read = 1 << state_shift,         ///< By one thread.
  ReadByLanes = 2 << state_shift,  ///< Of one warp.
  ReadByMany = 3 << state_shift,
  Written = 4 << state_shift,     ///< By one warp, and since its last meeting only that thread has used it.
  ReadBack = 5 << state_shift,    ///< The same, but since then any of its lanes have read it.
  OnlyAtomic = 6 << state_shift,  ///< By any threads.
  Contended = 7 << state_shift,
};
}

/// `user` has the bits of a cell but its state. The result is Contended, with no other bit, if there may be a conflict.
template <Verb verb>
u32 after_use(u32 held, u32 user) {
  using namespace cell;
  const u32 state = held & Contended, differing = held ^ user;
  if (verb == Verb::Atomic) return state == Empty || state == OnlyAtomic ? OnlyAtomic : Contended;
  if (state == Empty) return (verb == Verb::Load ? Read : Written) | user;
  if (state >= OnlyAtomic) return Contended;
  const bool same_warp = (differing & warp_bits) == 0, has_met = (differing & meeting_bits) != 0;
  const bool is_own = (differing & thread_bits) == 0 && (state == Read || state == Written);
  if (verb == Verb::Store) return state != ReadByMany && same_warp && (is_own || has_met) ? Written | user : Contended;
  if (state < Written) return state == ReadByMany || !same_warp ? ReadByMany : (is_own ? Read : ReadByLanes) | user;
  if (!same_warp) return Contended;
  return has_met || state == ReadBack ? ReadBack | user : is_own ? held : Contended;
}

}  // namespace

void Owners::reset(Bytes bytes, u32 cell_bytes) {
  bytes_ = round_up(bytes, line_bytes);
  shift_ = std::countr_zero(cell_bytes);
}

/// Each lane takes `count` whole cells or, if that is 0, any part of any number.
template <unsigned count, Verb verb>
bool Owners::claim_lanes(const WarpAccess& access, Claim claim) {
  const u32 warp = claim.warp << warp_shift | (claim.meetings << meetings_shift & meeting_bits);
  bool conflicts = false;
  const auto next = [&](u32 held, unsigned lane) {
    const u32 user = warp | lane, first = (verb == Verb::Load ? cell::Read : cell::Written) | user;
    const bool is_usual = verb != Verb::Atomic && (held == cell::Empty || held == (cell::Read | user));
    const u32 after = is_usual ? first : after_use<verb>(held, user);
    conflicts |= after == cell::Contended;
    return static_cast<u16>(claim.contends ? cell::Contended : after);
  };
  u16* const all = cells_.data();
  const unsigned shift = shift_;
  for (const unsigned lane : EachBit{access.lanes}) {
    const Address address = access.address(lane);
    u16* cells = all + (address >> shift);
    if (count == 1) {
      *cells = next(*cells, lane);
      continue;
    }
    std::array<u16, std::max(count, 1U)> alike;
    alike.fill(cells[0]);
    if (count != 0 && std::memcmp(cells, alike.data(), sizeof alike) == 0) {
      alike.fill(next(cells[0], lane));
      std::memcpy(cells, alike.data(), sizeof alike);
    } else {
      for (; cells <= all + ((address + access.bytes - 1) >> shift); ++cells) *cells = next(*cells, lane);
    }
  }
  return conflicts;
}

bool Owners::claim(const WarpAccess& access, Claim claim) {
  if (cells_.size() < bytes_ >> shift_) cells_.resize(bytes_ >> shift_);
  const auto with_verb = [&]<Verb verb>() {
    switch (lane_bytes_of(access) >> shift_) {
      case 1: return claim_lanes<1, verb>(access, claim);
      case 2: return claim_lanes<2, verb>(access, claim);
      case 4: return claim_lanes<4, verb>(access, claim);
      case 8: return claim_lanes<8, verb>(access, claim);
      case 16: return claim_lanes<16, verb>(access, claim);
      default: return claim_lanes<0, verb>(access, claim);
    }
  };
  return claim.verb == Verb::Load    ? with_verb.template operator()<Verb::Load>()
         : claim.verb == Verb::Store ? with_verb.template operator()<Verb::Store>()
                                     : with_verb.template operator()<Verb::Atomic>();
}

}  // namespace warpsight::check
