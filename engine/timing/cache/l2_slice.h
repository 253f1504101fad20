#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "engine/base/pool.h"
#include "engine/base/port.h"
#include "engine/base/ring.h"
#include "engine/timing/buffer_map.h"
#include "engine/timing/cache/tag_array.h"
#include "engine/timing/cache_contents.h"
#include "engine/timing/dram/channel.h"
#include "engine/timing/host/slice_ports.h"
#include "engine/timing/ideal_plan.h"
#include "engine/timing/network/merger.h"
#include "engine/timing/network/request.h"
#include "engine/timing/network/topology.h"

namespace warpsight::timing {

struct L2Metrics : MetricGroup {
  L2Metrics(MetricRegistry& all) : MetricGroup(all, domains::l2_slice, "l2") {}
  Counter read_sectors{*this,
                       "read_sectors",
                       "sectors",
                       "Data that SMs read, after merging; counted at the slice that the SM talks to",
                       {by_both, "lts__t_sectors_srcunit_tex_op_read"}};
  Counter read_hits{*this,
                    "read_hits",
                    "sectors",
                    "Read sectors that the slice held or was already fetching",
                    {by_both, "lts__t_sectors_srcunit_tex_op_read_lookup_hit"}};
  Counter read_misses{*this, "read_misses", "sectors",
                      "Read sectors that the slice had to get from DRAM or from the other partition"};
  Counter merged_sectors{*this,
                         "merged_sectors",
                         "sectors",
                         "Reads that joined an equal one from their GPC and shared its reply; not in l2.read_sectors",
                         {by_both}};
  Counter write_sectors{
      *this, "write_sectors", "sectors", "Data that SMs stored", {by_both, "lts__t_sectors_srcunit_tex_op_write"}};
  Counter write_hits{*this, "write_hits", "sectors", "Stored sectors whose line the slice held"};
  Counter partial_writes{
      *this, "partial_writes", "sectors",
      "Stores that left a sector incomplete, which costs a read from DRAM unless others complete it"};
  Counter atomic_sectors{*this, "atomic_sectors", "sectors", "Sectors of atomics and reductions", {by_both}};
  Counter atomic_cycles{
      *this, "atomic_cycles", "cycles", "Time for which atomics kept their home slice busy", {by_instruction}};
  Counter fetch_sectors{
      *this, "fetch_sectors", "sectors", "Reads of instructions and constants, and prefetches", {by_instruction}};
  Counter hub_sectors{
      *this, "hub_sectors", "sectors", "That copy engines and page walkers read or wrote", {by_instruction}};
  Counter far_sectors{*this, "far_sectors", "sectors", "Sectors passed on to their home in the other partition"};
  Counter bypassed_sectors{*this, "bypassed_sectors", "sectors", "Misses that the bypass policy gave no line"};
  Counter evict_first_sectors{
      *this, "evict_first_sectors", "sectors", "Accessed sectors that the program wants evicted first", {by_both}};
  Counter evict_last_sectors{
      *this, "evict_last_sectors", "sectors", "Accessed sectors that the program wants to persist", {by_both}};
  Counter persisting_hits{
      *this, "persisting_hits", "sectors", "Read sectors that hit in a line that persists", {by_both}};
  Counter widened_sectors{*this,
                          "widened_sectors",
                          "sectors",
                          "Sectors that a prefetch size such as L2::256B added to reads from DRAM",
                          {by_both}};
  Counter discarded_sectors{*this, "discarded_sectors", "sectors",
                            "Dirty sectors that the program spared their write-back"};
  Counter evictions{*this, "evictions", "lines", "Lines that gave way to another"};
  Counter writeback_sectors{*this, "writeback_sectors", "sectors", "Dirty sectors sent to DRAM"};
  Counter queue_cycles{*this, "queue_cycles", "cycles",
                       "Time that SMs' requests waited for the slice, counted as they leave"};
  Counter reservation_stalls{*this,
                             "reservation_stalls",
                             "cycles",
                             "Time for which a request held up its queue, by what it lacked",
                             {.categories = {"mshr", "way", "dram_queue"}}};
  PrefetchMetrics prefetch{registry, domain, prefix};
  Ratio hit_rate{*this,      "hit_rate", "share", "Read sectors that hit", {"l2.read_hits"}, {"l2.read_sectors"},
                 {.peak = 1}};
  Ratio traffic{*this,
                "traffic",
                "sectors/cycle",
                "Sectors that SMs read, store or update in a cycle",
                {"l2.read_sectors", "l2.write_sectors", "l2.atomic_sectors"},
                {}};
  Ratio total_traffic{*this,
                      "total_traffic",
                      "sectors/cycle",
                      "Sectors that the slices handle in a cycle: also for code, copies, walks and the other partition",
                      {"l2.read_sectors", "l2.write_sectors", "l2.atomic_sectors", "l2.fetch_sectors", "l2.hub_sectors",
                       "l2.far_sectors"},
                      {}};
  Ratio merge_rate{*this,
                   "merge_rate",
                   "share",
                   "Of the sectors that SMs asked of L2, those that shared another's reply",
                   {"l2.merged_sectors"},
                   {"l2.merged_sectors", "l2.read_sectors"},
                   {.peak = 1}};
  Ratio queue_depth{
      *this, "queue_depth",     "requests", "Mean number of requests that wait for a slice", {"l2.queue_cycles"},
      {},    {.per_unit = true}};
};

/// One slice of L2. It is the home of some of its channel's lines, and keeps copies of its twin's lines for the SMs of
/// its own partition. Stores write back from the home, where atomics are done too.
class L2Slice {
 public:
  struct Wiring {
    const config::GpuConfig& config;
    const Topology& topology;
    const BufferMap& buffers;
    const IdealPlans& ideals;
    const L2Metrics& metrics;
    PolicyMaker& policies;
    std::atomic<bool>& any_hints;  ///< Set when any slice has some.
    Cycles time_in_outbox, window;
  };

  /// A line that the slice's prefetcher or a prefetch size wants, which may be at home anywhere.
  struct Hint {
    LineNumber line;
    Origin origin;
    Eviction eviction = Eviction::Unchanged;
    bool advised = false;  ///< By the program.
  };

  L2Slice(const Wiring& wiring, unsigned channel_index, unsigned index, Channel& channel, Port& link, Ledger& ledger);
  /// `wake` is lowered to the arrival of whatever is sent to the twin.
  void set_twin(L2Slice& twin, Cycle& wake) {
    twin_ = &twin;
    twin_wake_ = &wake;
  }

  /// The SMs run at this share of their full clock from `now` on.
  void set_pace(const Wiring& wiring, double share, Cycle now);

  /// Takes note of what has come since it last ran.
  void begin_stretch(Cycle until, Ledger& ledger);
  /// Rounds of asking the host for what is due in the stretch, as in sm/host_cache.cpp. The first two come before it.
  void warm_itself() const { prefetch_bytes(this, sizeof *this - sizeof merger_ + 64); }
  void warm_parts() const;
  void warm_requests();
  void warm_sets();
  void warm_waiters();
  void warm_replies();
  /// The last three for data from DRAM.
  void warm_line(const DramAccess& access) {
    if (access.way != 0) prefetch_all(tags_[access.way - 1]);
  }
  void warm_waiter(const DramAccess& access) {
    if (access.way != 0) warm_waiter(tags_[access.way - 1]);
  }
  void warm_reply(const DramAccess& access) {
    if (access.way != 0) warm_reply(tags_[access.way - 1]);
  }

  /// Only within a stretch.
  Cycle next_event() const { return next_; }
  void step(Cycle now);
  /// Data has come from DRAM.
  void fill(const DramAccess& access, Cycle now);
  void dram_has_room(Cycle now) {
    retry(now);
    find_next_event();
  }

  /// Fetches a line that is at home here, if there is room to.
  void prefetch(const Hint& hint, Cycle now);
  /// Holds the line from now on, clean, at no cost: for data that came by another way than an SM.
  /// The twin loses its copy.
  void warm(LineNumber line, const Place& place, Cycle now);
  /// Leave the tags of this slice and its twin as an SM's access would, at no cost: see warming.cpp.
  void warm_read(CacheAccess access, const Place& place, Cycle now);
  void warm_write(CacheAccess access, const Place& place, bool is_atomic, Cycle now);
  void fetch_host_set(const Place& place);
  void clear(Cycle now) {
    tags_.policies().set_time(now);
    tags_.clear();
  }
  /// The card keeps one way for lines that persist even if none is set aside.
  void set_aside(std::uint32_t ways) { tags_.set_aside(std::min(std::max(ways, 1U), config_.persisting_ways)); }
  void end_persisting() { tags_.end_persisting(); }

  Tally& tally() { return tally_; }
  std::span<const Cycle>& links_free() { return merger_.links_free; }
  std::uint32_t waiting_requests() const { return waiting_[0] + waiting_[1]; }

  // state.cpp and contents.cpp
  bool at_rest() const;
  void serialize(Archive& archive);
  std::vector<CacheContents::InL2> list_contents() const;
  void fill(const CacheContents::InL2& held, const Place& place, Cycle now);
  /// The twin holds a copy of this line.
  void note_copy(LineNumber line, const Place& place);

  // The crossbar's, each in order of cycle. Different host threads serve its two directions.
  alignas(64) Ring<Packet> inbox;
  Backlog backlog;             ///< Requests that are on their way here, or wait.
  std::uint32_t unsorted = 0;  ///< At the end of `inbox`. The slice sorts them itself, which spares the edge the time.
  alignas(64) Ring<Packet> outbox;
  std::vector<Hint> hints;
  HubOutbox to_hub;

 private:
  enum class Lack : std::uint8_t { Mshr, Way, DramQueue };

  /// A queue whose head may have to wait.
  struct Entrance {
    std::optional<Lack> lack;
    Cycle lacking_since = 0;
    Cycle retry = 0;  ///< `never` until something is freed.
  };

  /// From the twin: a request that it has served, or else news of a store to a line that we may have copied.
  struct Answer {
    Cycle cycle = 0;
    Request* request = nullptr;
    LineNumber line = 0;
    Sectors sectors = 0;
  };

  using Stored = std::pair<LineNumber, ByteMasks>;

  /// A request at the tags.
  struct Lookup {
    Request& request;
    CacheAccess access;
    const Place& place;
    std::span<Line> set;
    Line* line;
    bool at_home;
    unsigned bytes;  ///< Of its packet from the SM.
  };

  static constexpr std::uint32_t lookahead = 5, request_lookahead = 12;

  /// The sectors of a line that a read of aligned runs of `bytes` brings in, to get these.
  static Sectors widened(Sectors sectors, Bytes bytes) {
    if (bytes >= config::line_bytes) return all_sectors;
    if (bytes == config::sector_bytes) return sectors;
    return static_cast<Sectors>(sectors | (sectors & 0b0101) << 1 | (sectors & 0b1010) >> 1);
  }

  PolicySite site(const CacheView* cache = nullptr) {
    return {domains::l2_slice, channel_index_ * config_.slices_per_channel + index_, tally_, cache};
  }
  void warm_set(const Request& request);
  void warm_waiter(const Line& line) {
    if (line.waiters != 0) prefetch_all(*wait_lists_[line.waiters]);
  }
  void warm_reply(const Line& line) {
    if (line.waiters != 0 && !wait_lists_[line.waiters]->crossed) merger_.warm_host_cache(*wait_lists_[line.waiters]);
  }
  template <class Visit>
  void each_due_child(Visit&& visit);
  Cycle turn_of(const Ring<Packet>& queue, const Entrance& entrance) const;
  Cycle sms_turn() const;
  void find_next_event();
  void retry(Cycle now);
  void take_arrivals(Cycle now);
  void take_outsider(const Packet& packet, Cycle now);
  void admit(Ring<Packet>& queue, Entrance& entrance, Cycle now);
  std::optional<Lack> read(Lookup& lookup, Cycle now);
  std::optional<Lack> store(Lookup& lookup, Cycle now);
  std::optional<Lack> atomic(Lookup& lookup, Cycle now);
  std::optional<Lack> bypass(Lookup& lookup, Cycle now);
  std::optional<Lack> serve_as_hit(Lookup& lookup, Cycle now);
  std::optional<Lack> reserve(Lookup& lookup, Cycle now);
  std::optional<Lack> advise(Lookup& lookup, Cycle now);
  void follow_priority(const Lookup& lookup);
  Sectors widen_as_advised(const Lookup& lookup, Sectors sectors);
  void want(const Hint& hint);
  bool rewrites(const Request& store);
  Ticks atomic_ticks(const Request& atomic);
  void count_read(const Lookup& lookup, Sectors misses);

  void evict(Line& way, const CacheAccess& access, Cycle now);
  void write_back(Line& line, const Origin& cause, Cycle now);
  bool too_dirty(const Lookup& lookup) const;
  bool too_partial(const Lookup& lookup, Sectors whole) const;
  /// Any access takes a whole clock of the tags.
  Ticks access_ticks(unsigned sectors) const { return std::max(sectors * sector_ticks_, clock_ticks_); }
  void use_array(Cycle now, Ticks duration);
  void hold_tags_and_array(Cycle now, Ticks duration);
  void fetch(Lookup& lookup, Sectors sectors, Cycle now);
  void fetch_from_dram(Line& line, const Place& place, Sectors sectors, const Origin& origin, Cycle now);
  void wait_or_reply(Lookup& lookup, Sectors needed, Cycle now);
  void arrived(Line& line, Sectors sectors, Cycle now, const Request* child);
  void mark_written(Lookup& lookup, Cycle now);
  Cycle leaving(Cycle now) const { return std::max(now + time_in_outbox_, first_leaving_); }
  Cycle cross_link(unsigned bytes, Cycle now);
  void pass_on(Request& request, unsigned bytes, Cycle now);
  void reply(Request& request, Cycle now);
  Line* warm_way(std::span<Line> set, const CacheAccess& access);
  void forget(LineNumber line, const Place& place, Sectors sectors);
  void take_answer(const Answer& answer, Cycle now);

  const Topology& topology_;
  const BufferMap& buffers_;
  const IdealPlans& ideals_;
  const L2Metrics& metrics_;
  const config::L2Config& config_;
  std::atomic<bool>& any_hints_;
  unsigned channel_index_, index_;
  Channel& channel_;
  Port& link_;
  L2Slice* twin_ = nullptr;
  Cycle* twin_wake_ = nullptr;
  Tally tally_;
  TagArray tags_;
  Ticks clock_ticks_ = 0, sector_ticks_ = 0, link_ticks_ = 0, atomic_ticks_ = 0, atomic_conflict_ticks_ = 0,
        atomic_real_ticks_ = 0, atomic_miss_ticks_ = 0, rewrite_ticks_ = 0, input_ticks_ = 0, fill_ticks_ = 0,
        turnaround_ticks_ = 0;
  Cycles time_in_outbox_ = 0, partition_latency_ = 0;
  Cycle first_leaving_ = 0, first_crossing_ = 0;  ///< So that nothing overtakes when those two shrink.
  Cycle until_ = 0;                               ///< What comes later is not worth warming yet.
  Cycle next_ = never;
  Port port_, input_;
  Port data_;           ///< The array behind the tags, which `port_` leads to.
  Ring<Packet> queue_;  ///< From SMs, behind the merger.
  Ring<Packet> asks_;   ///< From the twin.
  Ring<Answer> answers_;
  Entrance from_sms_, from_twin_;
  /// Requests that wait for data: from SMs, and from the twin. With one budget for both, twins could deadlock.
  std::array<std::uint32_t, 2> waiting_{};
  std::uint32_t passed_on_ = 0;  ///< SMs' own requests that are with the twin.
  Table<Request*> wait_lists_;   ///< The newest request for a line; the list runs round from the oldest to it.
  Pool<Request> children_;
  std::array<Stored, 2> last_stores_{};
  bool follows_read_ = false;  ///< Whether the array has been read since it was last stored to.
  LineNumber last_atomic_line_ = 0;
  Sectors last_atomic_sectors_ = 0;
  std::vector<Instance<L2Observer>> observers_;
  Merger merger_;  ///< Last, as it is large.
};

inline Cycle L2Slice::turn_of(const Ring<Packet>& queue, const Entrance& entrance) const {
  return queue.empty() ? never : std::max({queue.front().cycle, entrance.retry, port_.free_cycle()});
}

inline Cycle L2Slice::sms_turn() const { return std::max(turn_of(queue_, from_sms_), input_.free_cycle()); }

inline void L2Slice::find_next_event() {
  next_ = std::min({inbox.empty() ? never : inbox.front().cycle, sms_turn(), turn_of(asks_, from_twin_),
                    answers_.empty() ? never : answers_.front().cycle});
}

inline void L2Slice::retry(Cycle now) {
  if (from_sms_.retry == never) from_sms_.retry = now;
  if (from_twin_.retry == never) from_twin_.retry = now;
}

}  // namespace warpsight::timing
