#pragma once

#include <bit>
#include <vector>

#include "engine/base/pool.h"
#include "engine/base/port.h"
#include "engine/base/ring.h"
#include "engine/timing/network/request.h"
#include "engine/timing/network/topology.h"
#include "engine/timing/translation/translator.h"

namespace warpsight::timing {

struct LinkMetrics : MetricGroup {
  LinkMetrics(MetricRegistry& all) : MetricGroup(all, domains::sm, "xbar") {}
  Counter requests{
      *this, "requests", "requests", "Requests that the SM sent to L2, instruction fetches included", {by_instruction}};
  Counter request_bytes{*this, "request_bytes", "bytes", "Data that the SM sent to L2"};
  Counter reply_bytes{*this, "reply_bytes", "bytes", "Data that the SM received from L2"};
  Counter translation_cycles{*this, "translation_cycles", "cycles",
                             "Time for which the SM's link stood idle because a request waited for translation"};
  TlbMetrics tlb{registry};
};

/// An SM's end of the crossbar. It owns the SM's requests; the senders hold the credits that bound their number.
class SmLink {
 public:
  /// What a kernel still has in the memory system.
  struct InFlight {
    std::uint32_t requests = 0, writes = 0;
    Cycle last_write = 0;  ///< When the latest acknowledgement came.
  };

  /// `wake` is lowered to the translator's next event, at which `step` must be called.
  SmLink(unsigned sm, const config::GpuConfig& config, const Topology& topology, PolicyMaker& policies,
         const LinkMetrics& metrics, Tally& tally, Cycle& wake)
      : translator(config, policies, metrics.tlb, sm, tally, wake),
        topology_(topology),
        partition_(topology.partition_of(sm)),
        sm_(static_cast<std::uint16_t>(sm)),
        mask_bytes_(static_cast<unsigned>(config.xbar.byte_mask_bytes)),
        byte_ticks_(ticks_of(1 / config.xbar.sm_write_bytes)),
        metrics_(metrics),
        tally_(tally) {}

  /// The caller fills in what else it needs, and sends it.
  SentRequest& make(Request::Kind kind, LineNumber line, Sectors sectors, const Origin& origin, Cycle issued) {
    requests_.prefetch_next();
    SentRequest& request = *new (requests_.take()) SentRequest{
        {.line = line, .kind = kind, .sectors = sectors, .origin = origin, .issued = static_cast<Cycles>(issued)}};
    request.footprint = &request.wanted;
    return request;
  }

  void send(SentRequest& request, Cycle now) {
    open(request);
    transmit(request, now);
  }

  /// The two halves of `send`. From the first on, the request's kernel cannot end.
  void open(const SentRequest& request) {
    InFlight& kernel = in_flight[request.origin.kernel];
    ++kernel.requests;
    kernel.writes += request.writes();
  }

  void transmit(SentRequest& request, Cycle now) {
    request.at_l1 = request.age(now);
    if (translator.passes(request, now)) [[likely]] {
      return put_on_link(request, now);
    }
    translator.admit(request, now);
    send_translated();
  }

  void step(Cycle now) {
    translator.step(now);
    send_translated();
  }

  /// The reply has been dealt with.
  void retire(SentRequest& request, Cycle now) {
    InFlight& kernel = in_flight[request.origin.kernel];
    --kernel.requests;
    if (request.writes()) {
      --kernel.writes;
      kernel.last_write = now;
    }
    tally_.add(metrics_.reply_bytes, request.origin.kernel, request.sectors_back() * config::sector_bytes);
    requests_.give_back(&request);
  }

  void warm_host_cache() const {
    inbox.warm_head();
    outbox.warm_tail();
    requests_.warm_host_cache();
    prefetch(in_flight.data());
  }

  /// When everything sent so far will have left.
  Cycle drained() const { return port_.free_cycle(); }

  void serialize(Archive& archive);

  // Each in order of cycle. Different host threads serve the crossbar's two directions.
  alignas(64) Ring<Packet> outbox;
  Backlog backlog;  ///< What it has sent, and the crossbar has not yet taken out of its GPC.
  alignas(64) Ring<Packet> inbox;
  std::vector<InFlight> in_flight;  ///< By kernel slot.
  Translator translator;

 private:
  void put_on_link(SentRequest& request, Cycle now) {
    const auto sectors = static_cast<std::uint16_t>(request.sectors_out());
    const Place home = topology_.mapping().place(request.line);
    request.home_channel = static_cast<std::uint16_t>(home.channel);
    request.home_index = home.index;
    request.slice = static_cast<std::uint16_t>(topology_.near_slice(home, partition_));
    const unsigned bytes = sectors * config::sector_bytes + (has_mask(request) ? mask_bytes_ : 0);
    const Ticks duration = std::max(ticks_at(1), bytes * byte_ticks_);
    const Packet& packet = outbox.push(
        {port_.take(now, duration), &request, request.slice, sm_, static_cast<std::uint16_t>(bytes),
         static_cast<std::uint8_t>(std::max(1U, ceil_div(bytes, unsigned{config::sector_bytes})) + request.repeats)});
    backlog.of(packet) += packet.credits;
    tally_.add(metrics_.requests, request.origin);
    tally_.add(metrics_.request_bytes, request.origin.kernel, sectors * config::sector_bytes);
  }

  [[gnu::noinline]] void send_translated() {
    for (const auto& [request, since, ready] : translator.released) {
      const Cycle free = std::max(since, port_.free_cycle());
      if (ready > free) tally_.add(metrics_.translation_cycles, request->origin.kernel, ready - free);
      put_on_link(*request, ready);
    }
    translator.released.clear();
  }

  /// A write says which bytes it changes, unless it stores a whole line, is a bulk copy's whole sectors, or is one
  /// lane's atomic and fits in a header.
  static bool has_mask(const SentRequest& request) {
    if (!request.writes()) return false;
    const auto& by_sector = request.wanted.lanes;
    const LaneMask lanes = by_sector[0] | by_sector[1] | by_sector[2] | by_sector[3];
    if (request.kind != Request::Kind::Store) return !std::has_single_bit(lanes);
    return whole_sectors(request.wanted.bytes) != (lanes == 0 ? request.sectors : all_sectors);
  }

  const Topology& topology_;
  unsigned partition_;
  std::uint16_t sm_;
  unsigned mask_bytes_;
  Ticks byte_ticks_;
  Port port_;
  Pool<SentRequest> requests_;
  const LinkMetrics& metrics_;
  Tally& tally_;
};

}  // namespace warpsight::timing
