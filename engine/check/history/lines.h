#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "engine/check/order/block_order.h"

// Who has touched each byte of memory, kept by lines of 128 bytes. A warp's access mostly takes one entry in each line
// that it touches, whatever the number of its lanes.

namespace warpsight::check {

inline constexpr u32 line_bytes = 128;
using ByteMask = __uint128_t;

/// `bytes` is at least 1.
constexpr ByteMask bytes_at(u32 offset, u32 bytes) { return ~ByteMask{0} >> (line_bytes - bytes) << offset; }
constexpr u32 first_byte(ByteMask mask) {
  const auto low = static_cast<u64>(mask);
  return low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(static_cast<u64>(mask >> 64));
}

/// Who made an access, how and when.
struct Actor {
  u32 cluster = 0;  ///< In global memory: a number that no other has in the run.
  u32 time = 0;
  u32 instruction = 0;
  u16 strand = 0;
  u16 member = 0;  ///< The warp, in its cluster.
  Verb verb = Verb::Load;
  Reach reach = Reach::None;
  u8 lane_bytes = 0;          ///< 0 for a range of another size.
  bool is_twin : 1 = false;   ///< A store of the value that another stored there with no order between them.
  bool is_lossy : 1 = false;  ///< Some of its twins are no longer kept.

  Stamp stamp() const { return {strand, time}; }
};

/// Lanes whose addresses lie evenly spaced in one line.
struct Run {
  LaneMask lanes = 0;
  std::int16_t origin = 0;  ///< Where in the line lane 0 would be.
  std::int16_t stride = 0;

  LaneMask lanes_at(u32 byte, u32 lane_bytes) const {
    return stride == 0
               ? lanes
               : lane_bit(static_cast<unsigned>((static_cast<int>(byte & ~(lane_bytes - 1)) - origin) / stride));
  }
};

/// The part of an access that is one Run.
struct Piece {
  ByteMask bytes = 0;
  u64 line = 0;
  Run run;
};

/// What Actor::lane_bytes is for it.
constexpr u8 lane_bytes_of(const WarpAccess& access) {
  return access.bytes <= 16 && std::has_single_bit(access.bytes) && access.begin % access.bytes == 0 ? access.bytes : 0;
}
/// Replaces the contents of `pieces`. Not for tiles.
void cut_into_pieces(const WarpAccess& access, std::vector<Piece>& pieces);

struct Entry {
  ByteMask bytes = 0;
  Actor actor;
  Run run;
  u32 next = 0;

  unsigned lane_at(u32 byte) const { return first_lane(run.lanes_at(byte, actor.lane_bytes)); }
};

struct Line {
  ByteMask touched = 0, written = 0;  ///< No entry has other bytes.
  ByteMask much_read = 0;             ///< By two clusters of `launch` since they were written.
  u32 launch = 0;
  u32 head = 0;  ///< The latest entry; 0 if there is none.
};

/// An earlier access, and a byte at which it conflicts with the present one.
struct Conflict {
  Entry earlier;
  Address address = 0;
  unsigned lane = 0;  ///< Of the present one.

  unsigned earlier_lane() const { return earlier.lane_at(address % line_bytes); }
};

/// For a plain store in which two lanes write one address: marks it as a twin, and adds a conflict if the values
/// differ.
void compare_own_lanes(const WarpAccess& store, Actor& actor, std::vector<Conflict>& conflicts);

/// What the present access knows of an earlier one.
enum class Relation : u8 {
  Ordered,
  ByLane,  ///< It is the same warp's, and its lanes have not all met since.
  Unordered,
};

/// The entries of any number of lines.
///
/// A Judge speaks for the present access. It has `Relation relation(const Actor&)`, `LaneMask known_lanes(lane, const
/// Actor&)`, `bool are_atomic(const Actor&)` for two with a Reach, `bool is_repeat(lane)`, `bool may_forget(const
/// Actor&)` and `kept_alike`, the number of such entries that are kept for one byte.
class Entries {
 public:
  /// Adds conflicts, and takes from earlier entries the bytes for which the present access stands from now on.
  template <class Judge>
  void compare(Line& line, const Piece& piece, Actor& actor, const Judge& judge, std::vector<Conflict>& conflicts);
  void add(Line& line, const Piece& piece, const Actor& actor);

  /// `visit` may take bytes from an entry. One with none left goes.
  template <class Visit>
  void each(Line& line, Visit visit) {
    for (u32* link = &line.head; *link != 0;) {
      Entry& entry = at(*link);
      visit(entry);
      link = entry.bytes == 0 ? remove(link) : &entry.next;
    }
  }
  /// The lines must be emptied too.
  void clear() {
    used_ = 1;
    free_ = 0;
  }

 private:
  /// One vector would take twice the memory as it grew, and fresh pages are most of the cost of a scattered access.
  static constexpr u32 chunk_entries = 512;
  using Chunk = std::array<Entry, chunk_entries>;

  Entry& at(u32 index) { return (*chunks_[index / chunk_entries])[index % chunk_entries]; }
  u32* remove(u32* link) {
    const u32 index = std::exchange(*link, at(*link).next);
    at(index).next = std::exchange(free_, index);
    return link;
  }
  template <class Judge>
  static ByteMask unordered_by_lane(const Entry& earlier, const Piece& piece, const Actor& actor, const Judge& judge);
  template <class Judge>
  static ByteMask changed_bytes(const Piece& piece, ByteMask among, const Actor& actor, const Judge& judge);

  std::vector<std::unique_ptr<Chunk>> chunks_;
  u32 used_ = 1;  ///< The first stands for none.
  u32 free_ = 0;
};

template <class Judge>
ByteMask Entries::unordered_by_lane(const Entry& earlier, const Piece& piece, const Actor& actor, const Judge& judge) {
  const Run &old = earlier.run, &run = piece.run;
  if (run.stride != 0 && run.stride == old.stride && run.origin == old.origin &&
      actor.lane_bytes == earlier.actor.lane_bytes)
    return 0;
  const u32 step = std::min(run.stride != 0 ? actor.lane_bytes : line_bytes,
                            old.stride != 0 ? earlier.actor.lane_bytes : line_bytes);
  const bool reads_store = actor.verb == Verb::Load && earlier.actor.verb == Verb::Store;
  const bool both_read = actor.verb == Verb::Load && earlier.actor.verb == Verb::Load;
  ByteMask unordered = 0;
  for (ByteMask left = earlier.bytes & piece.bytes; left != 0;) {
    const u32 byte = first_byte(left);
    const ByteMask part = left & bytes_at(byte / step * step, step);
    const LaneMask then = old.lanes_at(byte, earlier.actor.lane_bytes), now = run.lanes_at(byte, actor.lane_bytes);
    bool is_ordered = true;
    LaneMask known_to_any = now;
    // Lanes that stored together stored one value, so a load need follow only one of them.
    for (const unsigned lane : EachBit{reads_store || both_read ? now & ~then : now}) {
      const LaneMask known = judge.known_lanes(lane, earlier.actor);
      known_to_any |= known;
      is_ordered &= both_read || (reads_store ? (then & known) != 0 : (then & ~known) == 0);
    }
    if (!is_ordered || (both_read && (then & ~known_to_any) != 0)) unordered |= part;
    left &= ~part;
  }
  return unordered;
}

template <class Judge>
ByteMask Entries::changed_bytes(const Piece& piece, ByteMask among, const Actor& actor, const Judge& judge) {
  const u32 step = piece.run.stride != 0 ? actor.lane_bytes : line_bytes;
  ByteMask changed = 0;
  while (among != 0) {
    const u32 byte = first_byte(among);
    const ByteMask part = among & bytes_at(byte / step * step, step);
    if (!judge.is_repeat(first_lane(piece.run.lanes_at(byte, actor.lane_bytes)))) changed |= part;
    among &= ~part;
  }
  return changed;
}

template <class Judge>
void Entries::compare(Line& line, const Piece& piece, Actor& actor, const Judge& judge,
                      std::vector<Conflict>& conflicts) {
  if ((line.touched & piece.bytes) == 0) return;
  const bool replaces_all = actor.verb == Verb::Store && actor.reach == Reach::None;
  const std::size_t first_conflict = conflicts.size();
  ByteMask excused = 0;  // Where twins make the order of a load and a store no matter.
  Entry* spare = nullptr;
  unsigned alike = 0;
  each(line, [&](Entry& entry) {
    const ByteMask both = entry.bytes & piece.bytes;
    if (both == 0) return;
    Actor& old = entry.actor;
    const bool is_alike = old.verb == actor.verb && old.reach == actor.reach;
    const bool may_conflict = (old.verb != Verb::Load || actor.verb != Verb::Load) &&
                              (old.reach == Reach::None || actor.reach == Reach::None || !judge.are_atomic(old));
    if (!may_conflict && !is_alike) return;
    const Relation relation = judge.relation(old);
    const ByteMask unordered = relation == Relation::Ordered  ? 0
                               : relation == Relation::ByLane ? unordered_by_lane(entry, piece, actor, judge)
                                                              : both;
    ByteMask racing = may_conflict ? unordered : 0;
    if (racing != 0 && old.verb == Verb::Store && actor.verb == Verb::Store) {
      racing = changed_bytes(piece, unordered, actor, judge);
      excused |= unordered & ~racing;
      if (racing != unordered) old.is_twin = actor.is_twin = true;
    }
    if (actor.verb == Verb::Load && old.is_twin) excused |= old.is_lossy ? both : both & ~unordered;
    if (racing != 0) conflicts.push_back({{racing, old, entry.run}});
    if (replaces_all || is_alike) entry.bytes &= ~both | unordered;
    if (!is_alike || unordered != piece.bytes || !judge.may_forget(old)) return;
    if (++alike == 1 || (old.cluster == actor.cluster && spare->actor.cluster != actor.cluster)) spare = &entry;
    if (actor.verb == Verb::Load && actor.reach == Reach::None && old.cluster != actor.cluster)
      line.much_read |= piece.bytes;
  });
  if (alike >= judge.kept_alike) {
    spare->bytes &= ~piece.bytes;
    actor.is_lossy = actor.is_twin;
  }
  std::size_t kept = first_conflict;
  for (std::size_t index = first_conflict; index < conflicts.size(); ++index) {
    const Entry& earlier = conflicts[index].earlier;
    const bool has_load = earlier.actor.verb == Verb::Load || actor.verb == Verb::Load;
    const ByteMask racing = earlier.bytes & ~(has_load ? excused : 0);
    if (racing == 0) continue;
    const u32 byte = first_byte(racing);
    const LaneMask lanes = piece.run.lanes_at(byte, actor.lane_bytes);
    const bool same_warp = earlier.actor.cluster == actor.cluster && earlier.actor.member == actor.member;
    const LaneMask others = same_warp ? lanes & ~lane_bit(earlier.lane_at(byte)) : lanes;
    Conflict conflict{earlier, piece.line * line_bytes + byte, first_lane(others != 0 ? others : lanes)};
    // Of several lanes at one address, the report names two that differ.
    if (const LaneMask rest = earlier.run.lanes & ~lane_bit(conflict.lane);
        same_warp && earlier.run.stride == 0 && rest != 0)
      conflict.earlier.run.lanes = rest;
    conflicts[kept++] = conflict;
  }
  conflicts.resize(kept);
}

}  // namespace warpsight::check
