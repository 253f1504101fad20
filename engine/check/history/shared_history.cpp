#include "engine/check/history/shared_history.h"

namespace warpsight::check {
namespace {

constexpr std::size_t longest_log = 4096, longest_exact_log = 1 << 16;

/// All warps are kept, and two lanes of each: a race with any lane is then one with one of those.
struct SharedJudge : Present {
  static constexpr unsigned kept_alike = 2;

  static bool are_atomic(const Actor& /*earlier*/) { return true; }
  bool may_forget(const Actor& earlier) const {
    return earlier.member == actor.member && earlier.strand == actor.strand;
  }
};

/// For an access from the log, which is known to conflict with none before it.
struct LoggedJudge {
  static constexpr unsigned kept_alike = 2;
  const Actor& actor;

  Relation relation(const Actor& earlier) const {
    if (earlier.member != actor.member) return Relation::Unordered;
    return actor.verb == Verb::Store ? Relation::Ordered : Relation::ByLane;
  }
  static LaneMask known_lanes(unsigned lane, const Actor& /*earlier*/) { return lane_bit(lane); }
  static bool are_atomic(const Actor& /*earlier*/) { return true; }
  static bool is_repeat(unsigned /*lane*/) { return false; }
  bool may_forget(const Actor& earlier) const { return earlier.member == actor.member; }
};

bool may_conflict(const Actor& one, const Actor& other) {
  return (one.verb != Verb::Load || other.verb != Verb::Load) &&
         (one.reach == Reach::None || other.reach == Reach::None);
}

bool is_range(const Present& present) { return present.engine == Engine::Bulk || present.engine == Engine::Products; }

Span extent_of(const WarpAccess& access) { return {access.begin, access.end}; }

}  // namespace

std::optional<Address> SharedHistory::Range::first_in(Span other) const {
  if (!overlap(span, other)) return {};
  if (!tiles) return std::max(span.begin, other.begin);
  std::optional<Address> first;
  tiles->each_piece([&](Address at) {
    if (overlap({at, at + exec::TileOperand::piece_bytes}, other))
      first = std::min(first.value_or(other.end), std::max(at, other.begin));
  });
  return first;
}

ByteMask SharedHistory::Range::bytes_in_line(u32 line) const {
  const Span all = span_of_line(line);
  if (!tiles) {
    const Address begin = std::max(all.begin, span.begin);
    return bytes_at(begin % line_bytes, static_cast<u32>(std::min(all.end, span.end) - begin));
  }
  ByteMask bytes = 0;
  tiles->each_piece([&](u32 at) {
    bytes |= at / line_bytes == line ? bytes_at(at % line_bytes, exec::TileOperand::piece_bytes) : 0;
  });
  return bytes;
}

Conflict SharedHistory::Range::conflict_at(Address address, unsigned present_lane) const {
  return {{.actor = actor, .run = {lane_bit(lane)}}, address, present_lane};
}

void SharedHistory::start(const Settings& settings) {
  if (settings_.bytes != 0) {
    claimed_.each(whole(), [&](u32 line) { owners_.clear_line(line); });
    with_entries_.each(whole(), [&](u32 line) { lines_[line] = {}; });
  }
  settings_ = settings;
  for (LineSet& lines : touched_) lines.reset(settings.bytes);
  for (LineSet* lines : {&claimed_, &with_entries_, &unfenced_, &cleared_}) lines->reset(settings.bytes);
  owners_.reset(settings.bytes, settings.cell_bytes);
  log_.clear();
  offsets_.clear();
  first_unclaimed_ = 0;
  ranges_.clear();
  entries_.clear();
  has_entries_ = false;
}

void SharedHistory::add(const Present& present, bool is_foreign, std::vector<Conflict>& conflicts) {
  if (settings_.has_proxy && present.actor.verb != Verb::Load) note_for_proxy(present);
  if (is_range(present)) return add_range(present, conflicts);
  if (!ranges_.empty()) compare_with_ranges(present, conflicts);
  add_lanes(present, is_foreign, conflicts);
}

void SharedHistory::add_lanes(const Present& present, bool is_foreign, std::vector<Conflict>& conflicts) {
  const WarpAccess& access = present.access;
  const Span extent = extent_of(access);
  const Verb verb = present.actor.verb;
  const Owners::Claim own{verb, is_foreign || present.engine != Engine::Thread, access.site.warp,
                          static_cast<u8>(present.order.meetings(present.warp()))};
  bool meets_others = false;
  for (const Verb other : {Verb::Load, Verb::Store, Verb::Atomic})
    meets_others |= other != verb && touched_[static_cast<unsigned>(other)].meets(extent);
  touched_[static_cast<unsigned>(verb)].add(extent);
  if (!meets_others && verb != Verb::Store && !own.contends) return log(present, own);

  const bool all_have_claimed = meets_others || first_unclaimed_ == log_.size();
  if (meets_others) claim_logged();
  if (!claim(access, own) && !is_foreign) {
    log(present, own);
    if (all_have_claimed) first_unclaimed_ = log_.size();
    return;
  }
  move_log_to_lines();
  Actor actor = present.actor;
  compare_own_lanes(access, actor, conflicts);
  add_to_lines(access, actor, SharedJudge{present}, conflicts);
}

template <class Judge>
void SharedHistory::add_to_lines(const WarpAccess& access, Actor actor, const Judge& judge,
                                 std::vector<Conflict>& conflicts) {
  if (!std::exchange(has_entries_, true))
    lines_.resize(std::max<std::size_t>(lines_.size(), ceil_div(settings_.bytes, line_bytes)));
  with_entries_.add(extent_of(access));
  cut_into_pieces(access, pieces_);
  for (const Piece& piece : pieces_) entries_.compare(lines_[piece.line], piece, actor, judge, conflicts);
  for (const Piece& piece : pieces_) entries_.add(lines_[piece.line], piece, actor);
}

void SharedHistory::log(const Present& present, Owners::Claim claim) {
  const WarpAccess& access = present.access;
  if (log_.size() >= (settings_.is_exact ? longest_exact_log : longest_log) ||
      offsets_.size() >= longest_exact_log * warp_size) {
    if (!settings_.is_exact) keep_logged([](const Logged& logged) { return logged.actor.verb == Verb::Store; });
    if (log_.size() >= longest_log / 2) move_log_to_lines();
  }
  log_.push_back({present.actor, access.lanes, static_cast<u32>(access.begin), static_cast<u32>(access.end),
                  static_cast<u32>(offsets_.size()), access.pattern, claim});
  // The size of a lane's access follows from the extent of a uniform one, and from Actor::lane_bytes otherwise.
  if (access.pattern == WarpAccess::Pattern::Scattered) {
    offsets_.insert(offsets_.end(), access.offsets, access.offsets + warp_size);
  }
}

WarpAccess SharedHistory::access_of(const Logged& logged, std::array<u32, warp_size>& offsets) const {
  WarpAccess access{.pattern = logged.pattern,
                    .lanes = logged.lanes,
                    .bytes = logged.actor.lane_bytes,
                    .begin = logged.begin,
                    .end = logged.end,
                    .offsets = offsets.data()};
  if (logged.pattern == WarpAccess::Pattern::Scattered) {
    access.offsets = &offsets_[logged.offsets];
  } else {
    const u32 stride = logged.pattern == WarpAccess::Pattern::Uniform ? 0 : access.bytes,
              first = first_lane(logged.lanes);
    for (u32 lane = 0; lane < warp_size; ++lane) offsets[lane] = (lane - first) * stride;
  }
  if (access.bytes != 0) return access;
  u32 last = 0;
  for (const unsigned lane : EachBit{logged.lanes}) last = std::max(last, access.offsets[lane]);
  access.bytes = logged.end - logged.begin - last;
  return access;
}

bool SharedHistory::claim(const WarpAccess& access, Owners::Claim claim) {
  claimed_.add(extent_of(access));
  return owners_.claim(access, claim);
}

void SharedHistory::claim_logged() {
  std::array<u32, warp_size> offsets;
  for (; first_unclaimed_ < log_.size(); ++first_unclaimed_) {
    const Logged& logged = log_[first_unclaimed_];
    if (logged.claim.verb != Verb::Store && !logged.claim.contends) claim(access_of(logged, offsets), logged.claim);
  }
}

void SharedHistory::move_log_to_lines() {
  claim_logged();
  std::array<u32, warp_size> offsets;
  std::vector<Conflict> none;
  for (const Logged& logged : log_)
    add_to_lines(access_of(logged, offsets), logged.actor, LoggedJudge{logged.actor}, none);
  log_.clear();
  offsets_.clear();
  first_unclaimed_ = 0;
}

template <class Test>
void SharedHistory::keep_logged(Test is_kept) {
  std::size_t kept = 0, claimed = 0;
  u32 offsets = 0;
  for (std::size_t index = 0; index < log_.size(); ++index) {
    if (!is_kept(log_[index])) continue;
    Logged& logged = log_[kept++] = log_[index];
    claimed += index < first_unclaimed_ ? 1 : 0;
    if (logged.pattern != WarpAccess::Pattern::Scattered) continue;
    std::memmove(&offsets_[offsets], &offsets_[logged.offsets], warp_size * sizeof(u32));
    logged.offsets = std::exchange(offsets, offsets + warp_size);
  }
  log_.erase(log_.begin() + static_cast<std::ptrdiff_t>(kept), log_.end());
  offsets_.resize(offsets);
  first_unclaimed_ = claimed;
}

void SharedHistory::compare_with_ranges(const Present& present, std::vector<Conflict>& conflicts) const {
  const WarpAccess& access = present.access;
  for (const Range& range : ranges_) {
    if (!overlap(range.span, extent_of(access)) || !may_conflict(range.actor, present.actor) ||
        present.relation(range.actor) == Relation::Ordered)
      continue;
    for (const unsigned lane : EachBit{access.lanes}) {
      const auto address = range.first_in({access.address(lane), access.address(lane) + access.bytes});
      const bool both_store = range.actor.verb == Verb::Store && present.actor.verb == Verb::Store;
      if (!address || (both_store && present.is_repeat(lane))) continue;
      conflicts.push_back(range.conflict_at(*address, lane));
      break;
    }
  }
}

void SharedHistory::add_range(const Present& present, std::vector<Conflict>& conflicts) {
  const WarpAccess& access = present.access;
  Range range{present.actor, extent_of(access), first_lane(access.lanes)};
  if (access.tiles != nullptr) range.tiles = *access.tiles;
  const bool stores = range.actor.verb == Verb::Store;
  bool is_there = false;
  std::erase_if(ranges_, [&](const Range& old) {
    if (!overlap(old.span, range.span)) return false;
    if (!may_conflict(old.actor, range.actor)) {
      // A strand's later time stands for its earlier ones.
      const bool is_same = old.actor.strand == range.actor.strand && old.actor.verb == range.actor.verb &&
                           old.tiles == range.tiles && holds(range.span, old.span);
      is_there |= is_same && old.actor.time >= range.actor.time;
      return is_same && old.actor.time < range.actor.time;
    }
    if (present.relation(old.actor) != Relation::Ordered &&
        !(stores && old.actor.verb == Verb::Store && present.is_repeat(range.lane))) {
      if (const auto address = range.tiles ? range.first_in(old.span) : old.first_in(range.span))
        conflicts.push_back(old.conflict_at(*address, range.lane));
    }
    return stores && holds(range.span, old.span);
  });
  if (!is_there) ranges_.push_back(range);
  const auto meets = [&](Verb verb) { return touched_[static_cast<unsigned>(verb)].meets(range.span); };
  if (meets(Verb::Store) || meets(Verb::Atomic) || (range.actor.verb != Verb::Load && meets(Verb::Load)))
    compare_with_lines(present, range, conflicts);
}

void SharedHistory::compare_with_lines(const Present& present, const Range& range, std::vector<Conflict>& conflicts) {
  const bool stores = range.actor.verb == Verb::Store;
  bool log_matters = false;
  keep_logged([&](const Logged& logged) {
    if (!overlap(range.span, {logged.begin, logged.end}) || !may_conflict(logged.actor, range.actor)) return true;
    const bool is_ordered = present.relation(logged.actor) == Relation::Ordered;
    log_matters |= !is_ordered;
    return !is_ordered || !stores || !holds(range.span, {logged.begin, logged.end});
  });
  if (log_matters) move_log_to_lines();
  if (!has_entries_) return;
  with_entries_.each(range.span, [&](u32 line) {
    entries_.each(lines_[line], [&](Entry& entry) {
      // One lane issues a bulk copy for its warp, and the lanes are taken to be together then.
      const bool races = may_conflict(entry.actor, range.actor) && present.relation(entry.actor) == Relation::Unordered;
      if (!races && !stores) return;
      const ByteMask both = entry.bytes & range.bytes_in_line(line);
      if (races && both != 0 && !(stores && entry.actor.verb == Verb::Store && present.is_repeat(range.lane)))
        conflicts.push_back({entry, line * line_bytes + first_byte(both), range.lane});
      if (stores) entry.bytes &= ~both;
    });
  });
}

void SharedHistory::note_for_proxy(const Present& present) {
  const Span extent = extent_of(present.access);
  // Tuned kernels give what `cp.async` wrote to `wgmma` with no fence, and cards let them.
  if (present.engine != Engine::Thread) return unfenced_.remove(extent);
  last_stores_.resize(std::max<std::size_t>(last_stores_.size(), ceil_div(settings_.bytes, line_bytes)));
  cut_into_pieces(present.access, pieces_);
  for (const Piece& piece : pieces_) {
    unfenced_.add(span_of_line(piece.line));
    last_stores_[piece.line] = {piece.bytes, present.actor, piece.run};
  }
}

std::optional<Conflict> SharedHistory::find_unfenced(const Present& present) {
  Range range{present.actor, extent_of(present.access), first_lane(present.access.lanes)};
  if (!unfenced_.meets(range.span)) return {};
  if (present.access.tiles != nullptr) range.tiles = *present.access.tiles;
  const Times& proxied = present.order.clock(present.warp()).proxied;
  std::optional<Conflict> found;
  unfenced_.each(range.span, [&](u32 line) {
    const Entry& store = last_stores_[line];
    if (store.actor.time <= proxied[store.actor.strand]) return unfenced_.remove(span_of_line(line));
    if (found || present.relation(store.actor) == Relation::Unordered) return;
    if (const ByteMask both = store.bytes & range.bytes_in_line(line); both != 0)
      found = {store, line * line_bytes + first_byte(both), range.lane};
  });
  return found;
}

void SharedHistory::retire(const Times& known) {
  const auto is_open = [&](const Actor& actor) { return actor.time > known[actor.strand]; };
  std::erase_if(ranges_, [&](const Range& range) { return !is_open(range.actor); });
  for (LineSet& lines : touched_) lines.clear();
  // Cells stay only in lines where copies that are still under way have them to themselves.
  cleared_ = claimed_;
  for (const Logged& logged : log_) {
    if (logged.claim.contends && is_open(logged.actor)) cleared_.remove({logged.begin, logged.end});
  }
  keep_logged([&](const Logged& logged) {
    if (is_open(logged.actor)) return true;
    if (logged.claim.verb == Verb::Store && claimed_.meets({logged.begin, logged.end}))
      cleared_.add({logged.begin, logged.end});
    return false;
  });
  cleared_.each(whole(), [&](u32 line) { owners_.clear_line(line); });
  claimed_.clear();
  std::array<u32, warp_size> offsets;
  const auto restore = [&](const WarpAccess& access, Verb verb, bool has_cells) {
    touched_[static_cast<unsigned>(verb)].add(extent_of(access));
    claimed_.add(extent_of(access));
    if (!has_cells) owners_.claim(access, {.verb = verb, .contends = true});
  };
  for (Logged& logged : log_) {
    const bool has_cells = std::exchange(logged.claim.contends, true) && !cleared_.meets({logged.begin, logged.end});
    restore(has_cells ? WarpAccess{.begin = logged.begin, .end = logged.end} : access_of(logged, offsets),
            logged.actor.verb, has_cells);
  }
  first_unclaimed_ = log_.size();
  if (!std::exchange(has_entries_, false)) return;
  offsets.fill(0);
  with_entries_.each(whole(), [&](u32 line) {
    entries_.each(lines_[line], [&](Entry& entry) {
      if (!is_open(entry.actor)) entry.bytes = 0;
      if (entry.bytes == 0) return;
      const Span all = span_of_line(line);
      restore({.lanes = 1, .bytes = line_bytes, .begin = all.begin, .end = all.end, .offsets = offsets.data()},
              entry.actor.verb, false);
    });
    has_entries_ |= lines_[line].head != 0;
    if (lines_[line].head != 0) return;
    lines_[line] = {};
    with_entries_.remove(span_of_line(line));
  });
}

std::optional<Conflict> SharedHistory::find_unfinished_read(const BlockOrder& order, u32 warps) const {
  for (const Range& range : ranges_) {
    const u32 warp = range.actor.member - order.member(0);
    if (warp < warps && range.actor.strand == order.stamp(warp, BlockOrder::BulkReads).strand &&
        !order.knows(warp, range.actor.stamp()))
      return range.conflict_at(range.span.begin, range.lane);
  }
  return {};
}

}  // namespace warpsight::check
