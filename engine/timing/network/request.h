#pragma once

#include <algorithm>
#include <cstdint>

#include "engine/api/cache.h"
#include "engine/api/dram_policies.h"

namespace warpsight::timing {

/// The sectors of one line that an SM asks of L2. The same object comes back as the reply or the acknowledgement. It
/// fills one line of the host's cache, which is all that passes from one host thread to another for a read.
struct alignas(64) Request {
  using Kind = AccessKind;

  LineNumber line : line_number_bits = 0;
  bool multicast : 1 = false;  ///< A read for several SMs, which the card merges with no other.
  bool real : 1 = false;       ///< An atomic on floating-point numbers.
  bool child : 1 = false;      ///< Made by a slice, to fetch its copy of a line from the other partition.
  bool crossed : 1 = false;    ///< Is at its home slice, and must go back over the link.
  std::uint16_t home_channel : 10 = 0;
  std::uint8_t repeats : 5 = 0;  ///< Atomics: further passes over its sectors, for lanes on one word.
  bool from_hub : 1 = false;     ///< A page walker's or a copy engine's, and so answered to no SM.

  LineNumber home_index : line_number_bits = 0;
  Kind kind : 4 = Kind::Load;
  Sectors sectors : 4 = 0;
  Sectors missing : 4 = 0;  ///< At a slice: those that it still waits for.
  Eviction eviction : 3 = Eviction::Unchanged;
  std::uint8_t fetch_sectors : 4 = 0;
  bool on_host : 1 = false;  ///< Its line is in the host's memory.

  Origin origin;
  const Footprint* footprint = &no_footprint;
  Request* next = nullptr;  ///< Among those that wait for one line in a slice, or that share a reply.

  Cycles issued = 0;  ///< The low half of the warp's cycle. The stages' times count from it, and are 0 if not reached.
  Cycles at_l2 = 0, at_dram = 0;
  union {
    Cycles left_l2 = 0;
    std::uint32_t followers;    ///< Until then: the Merger's list of the reads that have joined it, or 0.
    std::uint32_t way_of_copy;  ///< Of a child, which never leaves L2.
  };

  bool writes() const { return kind == Kind::Store || kind == Kind::Atomic || kind == Kind::Reduction; }
  bool returns_data() const { return kind != Kind::Store && kind != Kind::Reduction && kind != Kind::Prefetch; }
  /// `applypriority` and `discard`, which fetch nothing.
  bool only_advises() const { return eviction >= Eviction::Demote; }
  bool only_reads() const { return returns_data() && !writes(); }
  std::uint16_t bytes_back() const { return static_cast<std::uint16_t>(sectors_back() * config::sector_bytes); }
  unsigned sectors_out() const { return writes() ? count_sectors(sectors) : 0; }
  unsigned sectors_back() const { return returns_data() ? count_sectors(sectors) : 0; }

  LineAdvice advice() const { return {eviction, fetch_sectors}; }
  void set_advice(LineAdvice wanted) {
    eviction = wanted.eviction;
    fetch_sectors = wanted.fetch_sectors;
  }

  Cycles age(Cycle now) const { return static_cast<Cycles>(now) - issued; }
  Cycle issue_cycle(Cycle now) const { return now - age(now); }
  /// It has waited for the data that `other` fetched, and so for DRAM if that did.
  void waited_for(const Request& other, Cycle now) {
    if (other.at_dram != 0) at_dram = age(now) - std::min(other.age(now) - other.at_dram, age(now) - at_l2);
  }
};

static_assert(sizeof(Request) == 64, "each further line of the host's cache slows every run");

/// A request with what its SM keeps until the reply comes.
struct SentRequest : Request {
  std::uint32_t operation = 0;  ///< The one that waits for the reply, or 0.
  std::uint32_t way = 0;        ///< In L1.
  std::uint32_t joiners = 0;    ///< The write buffer's list of the warps whose stores have joined it.
  Cycles at_l1 = 0;
  std::uint16_t slice = 0;  ///< That the SM talks to.
  bool cached = false;      ///< The reply fills `way`.
  Footprint wanted;         ///< What `footprint` points at.
};

/// A request on its way, with what the crossbar needs to route it without looking inside.
struct Packet {
  enum class Sharing : std::uint8_t {
    None,
    Leads,    ///< A reply that is for the list from `request->next` too.
    Follows,  ///< A reply whose data cross the GPC's link in an earlier one.
  };

  /// Only a slice's children are not an SM's, and they never reach one.
  SentRequest& reply() const { return static_cast<SentRequest&>(*request); }

  Cycle cycle = 0;  ///< When it leaves the queue that it is in.
  Request* request = nullptr;
  std::uint16_t destination = 0;  ///< A slice or an SM.
  std::uint16_t source = 0;       ///< Of a request: its SM.
  std::uint16_t bytes = 0;        ///< That it takes of a link, besides a turn. A read has none.
  std::uint8_t credits = 1;       ///< The room that a request takes in queues.
  Sharing sharing = Sharing::None;
};

/// The credits that are taken, of the queues before a slice or behind an SM. Reads have room of their own, so writes
/// that pile up before a slice do not keep other SMs' reads from it.
struct Backlog {
  std::uint32_t& of(const Packet& packet) { return packet.bytes != 0 ? writes : reads; }

  std::uint32_t reads = 0, writes = 0;
};

}  // namespace warpsight::timing
