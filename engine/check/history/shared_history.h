#pragma once

#include "engine/check/history/owners.h"

namespace warpsight::check {

/// An access, with what its warp knows.
struct Present {
  const WarpAccess& access;
  Actor actor;
  const BlockOrder& order;  ///< That of its own block.
  Engine engine = Engine::Thread;
  /// The warps of the cluster whose accesses it is compared with.
  u32 first_member = 0, end_member = absent;

  unsigned warp() const { return access.site.warp; }
  Relation relation(const Actor& earlier) const {
    if (order.knows(warp(), earlier.stamp()) || earlier.member < first_member || earlier.member >= end_member)
      return Relation::Ordered;
    return order.lanes_know(warp(), earlier.stamp()) ? Relation::ByLane : Relation::Unordered;
  }
  LaneMask known_lanes(unsigned lane, const Actor& earlier) const {
    return order.known_lanes(warp(), lane, earlier.stamp());
  }
  bool is_repeat(unsigned lane) const { return access.values->is_repeat(lane); }
};

/// The accesses to one block's shared memory that a later one may yet race with.
///
/// Most wait in a log, after a look at which lines were touched and perhaps at who owns their cells, and the next
/// barrier throws them away. Only when those see a possible conflict does the log go into the entries of lines.
class SharedHistory {
 public:
  struct Settings {
    Bytes bytes = 0;
    u32 cell_bytes = 4;
    bool has_proxy = false;  ///< The kernel reads shared memory by `wgmma` or a bulk copy.
    bool is_exact = false;   ///< If not, a very long log loses its loads.
  };

  void start(const Settings& settings);
  /// Adds to `conflicts`. `is_foreign` if another block makes it.
  void add(const Present& present, bool is_foreign, std::vector<Conflict>& conflicts);
  /// For a read through the asynchronous proxy: an ordered store to its bytes that no proxy fence has followed.
  std::optional<Conflict> find_unfenced(const Present& present);
  /// Forgets what all who may come know.
  void retire(const Times& known);
  bool empty() const { return log_.empty() && ranges_.empty() && !has_entries_; }
  /// A bulk copy's read that none of the block's warps knows the end of.
  std::optional<Conflict> find_unfinished_read(const BlockOrder& order, u32 warps) const;

 private:
  struct Logged {
    Actor actor;
    LaneMask lanes;
    u32 begin, end;
    u32 offsets;  ///< In `offsets_`, if they are scattered.
    WarpAccess::Pattern pattern;
    Owners::Claim claim;
  };
  /// A bulk copy or a `wgmma`'s operand, which would take hundreds of entries.
  struct Range {
    Actor actor;
    Span span;
    unsigned lane = 0;
    std::optional<exec::TileOperand> tiles;

    /// Its first byte in `other`.
    std::optional<Address> first_in(Span other) const;
    ByteMask bytes_in_line(u32 line) const;
    Conflict conflict_at(Address address, unsigned present_lane) const;
  };

  void add_lanes(const Present& present, bool is_foreign, std::vector<Conflict>& conflicts);
  void add_range(const Present& present, std::vector<Conflict>& conflicts);
  void compare_with_ranges(const Present& present, std::vector<Conflict>& conflicts) const;
  void compare_with_lines(const Present& present, const Range& range, std::vector<Conflict>& conflicts);
  void note_for_proxy(const Present& present);
  void log(const Present& present, Owners::Claim claim);
  /// `offsets` is room for those that the log does not keep.
  WarpAccess access_of(const Logged& logged, std::array<u32, warp_size>& offsets) const;
  bool claim(const WarpAccess& access, Owners::Claim claim);
  void claim_logged();
  void move_log_to_lines();
  template <class Judge>
  void add_to_lines(const WarpAccess& access, Actor actor, const Judge& judge, std::vector<Conflict>& conflicts);
  template <class Test>
  void keep_logged(Test is_kept);
  Span whole() const { return {0, settings_.bytes}; }

  Settings settings_;
  std::array<LineSet, 3> touched_;  ///< By Verb.
  LineSet claimed_, with_entries_, unfenced_, cleared_;
  Owners owners_;
  std::vector<Logged> log_;
  std::vector<u32> offsets_;
  std::size_t first_unclaimed_ = 0;  ///< In the log. Loads and atomics claim cells only once their lines are written.
  std::vector<Range> ranges_;
  bool has_entries_ = false;
  std::vector<Line> lines_;
  Entries entries_;
  std::vector<Entry> last_stores_;  ///< By line, for those of `unfenced_`.
  std::vector<Piece> pieces_;
};

}  // namespace warpsight::check
