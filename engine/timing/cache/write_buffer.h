#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "engine/base/pool.h"
#include "engine/timing/network/sm_link.h"

namespace warpsight::timing {

/// Holds the last few lines that an SM has stored to, so that stores which follow each other leave as one request.
/// It also holds the credits for all writes. While there are none, its lines stay open.
class WriteBuffer {
 public:
  WriteBuffer(const config::GpuConfig& config, SmLink& link)
      : config_(config.l1), link_credits_(config.xbar.sm_credits), link_(link) {}

  /// The waiting store that one of this kernel to `line` would join, or nullptr.
  SentRequest* find(LineNumber line, KernelSlot kernel) const {
    if (holding_[bucket_of(line)] == 0) return nullptr;
    for (const Entry& entry : entries_) {
      if (entry.line == line && entry.store->origin.kernel == kernel) return entry.store;
    }
    return nullptr;
  }

  bool may_send(Sectors sectors) const {
    return unacknowledged_ + count_sectors(sectors) <= config_.write_credits && link_.backlog.writes < link_credits_;
  }
  bool may_add(Sectors sectors) const;
  std::uint32_t unacknowledged_sectors() const { return unacknowledged_; }

  /// For a write that waits for no others.
  void send(SentRequest& write, Cycle now) {
    flush(write.line, now);
    link_.open(write);
    transmit(write, now);
  }
  void add(SentRequest& store, Cycle now);
  /// Returns whether the acknowledgement will name `warp` once more than it would have.
  bool join(SentRequest& store, const Footprint& more, Sectors sectors, std::uint16_t warp, Cycle now);

  /// Sends what a read or an atomic of `line` must not overtake.
  void flush(LineNumber line, Cycle now) {
    if (holding_[bucket_of(line)] != 0) send_if([&](const Entry& entry) { return entry.line == line; }, now);
  }

  void warm_entries() const { prefetch_bytes(entries_.data(), entries_.size() * sizeof(Entry)); }
  void warm_stores(Cycle until) const {
    if (next_ >= until) return;
    for (const Entry& entry : entries_) prefetch_all(*entry.store);
  }

  Cycle next_event() const { return next_; }
  void step(Cycle now);

  /// Calls `visit` for each warp that waits for the write.
  template <class Visit>
  void acknowledge(const SentRequest& write, Cycle now, Visit&& visit) {
    unacknowledged_ -= credits_of(write);
    if (lacks_credit_) next_ = now;
    visit(write.origin.warp);
    for (std::uint32_t at = write.joiners; at != 0; at = joiners_[at].next) {
      joiners_.remove(at);
      visit(joiners_[at].warp);
    }
  }

  void serialize(Archive& archive);

 private:
  struct Entry {
    LineNumber line;
    SentRequest* store;
    Cycle quiet;      ///< When no store has joined for a while.
    Cycle latest;     ///< When it leaves although stores still join it.
    Sectors sectors;  ///< The store's, close at hand.
  };

  struct Joiner {
    std::uint32_t next = 0;
    std::uint16_t warp = 0;
  };

  static constexpr unsigned buckets = 128;
  static unsigned bucket_of(LineNumber line) { return line * 0x9e3779b97f4a7c15ULL >> 57; }

  /// The card sends a sector again for each further lane on one of its words.
  static unsigned credits_of(const SentRequest& write) { return count_sectors(write.sectors) + write.repeats; }

  void transmit(SentRequest& write, Cycle now) {
    unacknowledged_ += credits_of(write);
    link_.transmit(write, now);
  }

  template <class Leaves>
  void send_if(Leaves&& leaves, Cycle now) {
    std::erase_if(entries_, [&](const Entry& entry) {
      if (!leaves(entry)) return false;
      --holding_[bucket_of(entry.line)];
      transmit(*entry.store, now);
      return true;
    });
    if (entries_.empty()) next_ = never;
  }

  const config::L1Config& config_;
  std::uint32_t link_credits_;
  SmLink& link_;
  std::vector<Entry> entries_;  ///< Oldest first.
  Cycle next_ = never;          ///< None leaves by itself before this.
  std::uint32_t unacknowledged_ = 0;
  bool lacks_credit_ = false;                     ///< For a line that is due.
  std::array<std::uint16_t, buckets> holding_{};  ///< Entries by a hash of their lines, which spares most searches.
  Table<Joiner> joiners_;
};

}  // namespace warpsight::timing
