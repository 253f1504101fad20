#pragma once

#include <optional>
#include <vector>

#include "engine/api/observers.h"
#include "engine/base/pool.h"
#include "engine/timing/cache/tag_array.h"
#include "engine/timing/cache/write_buffer.h"
#include "engine/timing/network/sm_link.h"
#include "engine/timing/sm/coalescer.h"
#include "engine/timing/sm/metrics.h"
#include "engine/timing/sm/operation.h"

namespace warpsight::timing {

/// An SM's data cache: sectored, with a line reserved at the miss, and writing through.
class L1Cache {
 public:
  enum class Lack : std::uint8_t { Mshr, Way, WriteCredit, Nothing };

  /// With a std::optional in it, the compiler would copy it through memory, which costs a whole run 2%.
  struct Result {
    Lack lack = Lack::Nothing;  ///< If anything, then nothing has happened, and a reply from L2 will make room.
    bool sent = false;          ///< It has used the way out, which takes one line in a cycle.
    bool acknowledged = false;  ///< An acknowledgement will name its warp.
    bool requested = false;     ///< It has a request of its own.
    bool awaited = false;       ///< The operation will be named by a reply.
    Sectors hits = 0;
  };

  L1Cache(const config::GpuConfig& config, PolicyMaker& policies, const L1Metrics& metrics, unsigned sm, Tally& tally,
          SmLink& link);

  /// Gives the cache what shared memory leaves of the array, and empties it.
  void start_kernel(Bytes carveout, Cycle now);
  void invalidate(Cycle now) {
    tags_.policies().set_time(now);
    tags_.clear();
  }
  CachePolicies& policies() { return tags_.policies(); }

  Result read(const LineAccess& access, const Operation& operation, OperationIndex id, Cycle now);
  /// From L2, whatever the cache holds.
  Result read_through(const LineAccess& access, const Operation& operation, OperationIndex id, Cycle now);
  Result write(const LineAccess& access, const Operation& operation, OperationIndex id, Cycle now);
  Result prefetch(LineNumber line, Sectors sectors, const Origin& origin, Cycle now);
  Result prefetch_into_l2(const LineAccess& access, const Operation& operation, Cycle now);
  WriteBuffer& write_buffer() { return write_buffer_; }
  const WriteBuffer& write_buffer() const { return write_buffer_; }

  /// Calls `served(id)` once for each lookup that the reply completes.
  template <class Served>
  void receive(const SentRequest& reply, Cycle now, Served&& served);

  void warm_host_cache() const {
    tags_.policies().warm_host_cache();
    write_buffer_.warm_entries();
    waiters_.warm_host_cache();
  }
  /// For a reply that is cached: first its line, then who waits for that.
  void warm_line(const SentRequest& reply) { prefetch_all(tags_[reply.way]); }
  void warm_waiter(const SentRequest& reply) { prefetch_all(waiters_[tags_[reply.way].waiters]); }
  void warm_set(LineNumber line) { prefetch_bytes(tags_.set_of(line).data(), config_.ways * sizeof(Line)); }

  std::uint32_t mshrs_in_use() const { return mshrs_; }
  void serialize(Archive& archive);

 private:
  struct Waiter {
    OperationIndex operation = 0;
    std::uint32_t next = 0;
    Sectors missing = 0;
  };

  bool may_fetch(Sectors sectors) const {
    return mshrs_ < config_.mshrs && fetching_ + count_sectors(sectors) <= config_.read_credits;
  }
  SentRequest& start_read(Request::Kind kind, const CacheAccess& access, Sectors sectors, LineAdvice advice,
                          Cycle issued, Cycle now);
  void update_copy(const CacheAccess& access, const Operation& operation);
  void fetch(Line& line, Sectors sectors, const CacheAccess& access, LineAdvice advice, OperationIndex id, Cycle issued,
             Cycle now);

  const config::L1Config& config_;
  const L1Metrics& metrics_;
  Tally& tally_;
  SmLink& link_;
  TagArray tags_;
  WriteBuffer write_buffer_;
  Table<Waiter> waiters_;
  std::uint32_t mshrs_ = 0, fetching_ = 0;
  std::vector<Instance<L1Observer>> observers_;
};

template <class Served>
[[gnu::always_inline]] inline void L1Cache::receive(const SentRequest& reply, Cycle now, Served&& served) {
  if (!reply.writes()) {
    --mshrs_;
    fetching_ -= count_sectors(reply.sectors);
    tally_.add(metrics_.mshr_cycles, reply.origin.kernel, reply.age(now) - reply.at_l1);
  }
  if (reply.operation != 0) served(reply.operation);
  if (!reply.cached) return;
  Line& line = tags_[reply.way];
  if (line.number != reply.line || line.pending == 0) return;  // A prefetch that outlived a change of the carve-out.
  tags_.policies().set_time(now);
  tags_.fill(line, reply.sectors);
  for (std::uint32_t* link = &line.waiters; *link != 0;) {
    Waiter& waiter = waiters_[*link];
    waiter.missing &= ~reply.sectors;
    if (waiter.missing != 0) {
      link = &waiter.next;
      continue;
    }
    waiters_.remove(*link);
    *link = waiter.next;
    served(waiter.operation);
  }
}

}  // namespace warpsight::timing
