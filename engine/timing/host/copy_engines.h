#pragma once

#include <array>
#include <deque>
#include <functional>
#include <vector>

#include "engine/api/paging.h"
#include "engine/base/pool.h"
#include "engine/timing/gpu.h"
#include "engine/timing/host/link.h"

namespace warpsight::timing {

struct CopyMetrics : MetricGroup {
  CopyMetrics(MetricRegistry& all) : MetricGroup(all, domains::chip, "copy") {}
  Counter bytes{*this, "bytes", "bytes", "Moved by the program's copies and fills"};
  Counter to_device{*this, "to_device_bytes", "bytes", "The part of copy.bytes that came from the host"};
  Counter to_host{*this, "to_host_bytes", "bytes", "The part of copy.bytes that went to the host"};
  Counter pageable{*this, "pageable_bytes", "bytes", "The part of copy.bytes that went through the staging buffer"};
  Counter bulk{*this, "bulk_bytes", "bytes",
               "Copied or migrated with no kernel to contend with, and so in none of L2's or DRAM's counters"};
};

/// Five engines, each of which works through its jobs in order: for copies to the device, to the host and within the
/// device, and for migrations each way.
///
/// Beside a kernel an engine moves its data *by line*, each through the link and through L2. With nothing to contend
/// with it moves them *in bulk*, at the rate of their narrowest way, which costs the simulator nothing. A job changes
/// from one to the other as kernels come and go.
class CopyEngines {
 public:
  struct Job {
    Copy copy;              ///< Not a prefetch.
    bool migrates = false;  ///< If so, its id is the driver's.
    KernelSlot slot = 0;    ///< That it counts for.
    Steady earliest = 0;
    AddressRange in_bulk{};  ///< Once it has ended: from the first to the last such byte, as offsets.
  };

  /// `collect(stream)` moves what has been counted for no kernel into the sample.
  CopyEngines(const HubWiring& hub, HostLink& link, std::function<void(StreamId)> collect);

  void start(const Job& job, Cycle now);
  void set_by_line(bool copies, bool migrations, Cycle now);

  /// When `take_ended` must next be called.
  Steady next_event() const { return next_; }
  /// Those that have ended by `now`, in the order in which they were started.
  std::vector<Job> take_ended(Cycle now);
  /// Counts what has moved by `now`.
  void settle(Cycle now);

  // At an edge, for what moves by line.
  void issue(Cycle edge, Cycles window);
  /// A line has come from L2, or over the link.
  void receive(Request& line, Cycle now);
  void end_edge(Cycle edge);

  bool moves_lines() const { return moves_lines_; }
  bool at_rest() const { return jobs_ == 0; }
  bool works_for(KernelSlot slot) const;
  void serialize(Archive& archive);

 private:
  struct Transfer : Job {
    std::uint64_t order = 0;
    double most_rate = 0;  ///< In bytes for each steady cycle.
    Bytes sent = 0;        ///< By line, or in bulk up to the engine's `since`.
    Bytes moved_by_line = 0, moved_in_bulk = 0, counted_by_line = 0, counted_in_bulk = 0;
    std::uint32_t lines = 0;  ///< Under way.

    Bytes left() const { return copy.bytes - sent; }
  };
  struct Engine {
    std::deque<Transfer> transfers;
    double rate = 0;  ///< Not 0 while its first job moves in bulk.
    Steady since = 0;
    Port pace;  ///< Of its lines.
  };
  enum class Leg : std::uint8_t { Read, Link, Write };
  struct Piece : Request {
    Engine* engine = nullptr;
    Bytes offset = 0, bytes = 0;
    Leg leg = Leg::Read;
    Footprint written;
  };

  Engine& engine_of(const Job& job);
  bool goes_by_line(const Transfer& transfer) const { return by_line_[transfer.migrates]; }
  bool has_begun(const Engine& engine, Cycle now) const;
  Bytes bulk_since_plan(const Engine& engine, Cycle now) const;
  Steady end_of_bulk(const Engine& engine) const {
    return engine.since + static_cast<double>(engine.transfers.front().left()) / engine.rate;
  }
  void keep_bulk(Engine& engine, Bytes bytes);
  void plan(Cycle now);
  void count(Transfer& transfer, Bytes further_in_bulk);
  void begin_leg(Piece& piece, Leg leg, Cycle now);

  const HubWiring hub_;
  const config::CopyConfig& config_;
  const CopyMetrics metrics_;
  HostLink& link_;
  std::function<void(StreamId)> collect_;
  std::array<Engine, 5> engines_;
  std::array<bool, 2> by_line_;  ///< For copies, and for migrations.
  std::size_t jobs_ = 0;
  std::uint64_t started_ = 0;
  Steady next_ = no_time;
  bool moves_lines_ = false;
  Pool<Piece> pieces_;
};

}  // namespace warpsight::timing
