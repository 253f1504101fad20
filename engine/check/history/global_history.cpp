#include "engine/check/history/global_history.h"

namespace warpsight::check {
namespace {

constexpr u64 first_global_line = exec::device_base / line_bytes;

struct GlobalJudge {
  static constexpr unsigned kept_alike = 4;
  const Present& present;
  const LaunchCheck& launch;
  const GlobalHistory& history;

  Relation relation(const Actor& earlier) const {
    const Clock& clock = present.order.clock(present.warp());
    Relation found = Relation::Unordered;
    if (earlier.cluster == present.actor.cluster) {
      found = present.relation(earlier);
    } else if (const LaunchCheck* other = history.cluster(earlier.cluster).launch; other != &launch) {
      if (launch.follows(*other, clock.follows_prerequisites)) return Relation::Ordered;
    }
    if (found == Relation::Ordered) return found;
    const bool may_be_stale =
        present.actor.verb == Verb::Load && !launch.facts().uses[present.actor.instruction].bypasses_l1;
    const bool is_known = earlier.time <= clock.acquired.time(earlier.cluster, earlier.strand) ||
                          (!may_be_stale && earlier.time <= clock.seen.time(earlier.cluster, earlier.strand));
    return is_known ? Relation::Ordered : found;
  }
  LaneMask known_lanes(unsigned lane, const Actor& earlier) const { return present.known_lanes(lane, earlier); }
  bool is_repeat(unsigned lane) const { return present.is_repeat(lane); }
  bool may_forget(const Actor& earlier) const { return history.cluster(earlier.cluster).launch == &launch; }

  bool are_atomic(const Actor& earlier) const {
    const u32 warps = launch.shape().warps_per_block();
    const Reach needed = earlier.cluster != present.actor.cluster                 ? Reach::Device
                         : earlier.member / warps != present.actor.member / warps ? Reach::Cluster
                                                                                  : Reach::Block;
    return std::min(earlier.reach, present.actor.reach) >= needed;
  }
};

}  // namespace

u32 GlobalHistory::add_cluster(LaunchCheck& launch, u64 index) {
  if (launches_.empty() || launches_.back().get() != &launch) launches_.push_back(launch.shared_from_this());
  clusters_.push_back({&launch, index});
  return first_cluster_ + static_cast<u32>(clusters_.size() - 1);
}

Line& GlobalHistory::line_at(u64 line) {
  const u64 number = (line - first_global_line) / page_lines;
  if (number >= table_.size()) table_.resize(number + 1);
  if (table_[number] == nullptr) {
    if (used_.size() == pages_.size()) {
      pages_.push_back(std::make_unique<Page>());
    } else {
      pages_[used_.size()]->fill({});
    }
    table_[number] = pages_[used_.size()].get();
    used_.push_back(number);
  }
  return (*table_[number])[line % page_lines];
}

void GlobalHistory::add(const Present& present, const LaunchCheck& launch, std::vector<Conflict>& conflicts) {
  const WarpAccess& access = present.access;
  Actor actor = present.actor;
  compare_own_lanes(access, actor, conflicts);
  cut_into_pieces(access, pieces_);
  const GlobalJudge judge{present, launch, *this};
  for (Piece& piece : pieces_) {
    Line& line = line_at(piece.line);
    if (std::exchange(line.launch, launch.id()) != launch.id()) line.much_read = 0;
    const bool adds_nothing = actor.verb == Verb::Load && (piece.bytes & ~line.much_read) == 0;
    if (!adds_nothing || (piece.bytes & line.written) != 0) entries_.compare(line, piece, actor, judge, conflicts);
    if (adds_nothing) piece.bytes = 0;
  }
  for (const Piece& piece : pieces_) {
    if (piece.bytes != 0) entries_.add(line_at(piece.line), piece, actor);
  }
}

template <class Visit>
void GlobalHistory::each_entry(Span span, Visit visit) {
  for (Address at = span.begin; at < span.end;) {
    const u64 line = at / line_bytes, number = (line - first_global_line) / page_lines;
    if (number >= table_.size()) return;
    if (table_[number] == nullptr) {
      at = round_up(at + 1, page_lines * line_bytes);
      continue;
    }
    const Address end = std::min(span.end, span_of_line(line).end);
    const ByteMask bytes = bytes_at(at % line_bytes, static_cast<u32>(end - at));
    entries_.each((*table_[number])[line % page_lines], [&](Entry& entry) { visit(entry, line, bytes); });
    at = end;
  }
}

void GlobalHistory::compare(Span span, Verb verb, const Work& work, std::vector<Conflict>& conflicts) {
  each_entry(span, [&](const Entry& entry, u64 line, ByteMask bytes) {
    const LaunchCheck* launch = cluster(entry.actor.cluster).launch;
    if ((entry.bytes & bytes) == 0 || (verb == Verb::Load && entry.actor.verb == Verb::Load) || launch->precedes(work))
      return;
    if (std::ranges::none_of(conflicts, [&](const Conflict& known) {
          return known.earlier.actor.instruction == entry.actor.instruction &&
                 cluster(known.earlier.actor.cluster).launch == launch;
        }))
      conflicts.push_back({entry, line * line_bytes + first_byte(entry.bytes & bytes)});
  });
}

void GlobalHistory::forget(Span span) {
  each_entry(span, [](Entry& entry, u64 /*line*/, ByteMask bytes) { entry.bytes &= ~bytes; });
}

void GlobalHistory::clear() {
  for (const std::size_t number : used_) table_[number] = nullptr;
  used_.clear();
  entries_.clear();
  first_cluster_ += static_cast<u32>(clusters_.size());
  clusters_.clear();
  launches_.clear();
  if (!flags_.empty()) flags_ = {};
}

const Knowledge* GlobalHistory::find_flag(Address address) const {
  const auto found = flags_.find(address);
  return found == flags_.end() ? nullptr : &found->second;
}

}  // namespace warpsight::check
