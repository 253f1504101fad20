#pragma once

#include <cstdint>

#include "engine/api/cache.h"
#include "engine/api/dram_policies.h"

namespace warpsight::timing {

/// The sectors of one line that an SM asks of L2. The same object comes back as the reply or the acknowledgement.
struct alignas(64) Request {
  using Kind = AccessKind;

  LineNumber line = 0;
  Origin origin;
  Kind kind = Kind::Load;
  Sectors sectors = 0;
  Sectors missing = 0;       ///< At a slice: those that it still waits for.
  std::uint8_t repeats = 0;  ///< Atomics: further passes over its sectors, for lanes on one word.
  LineAdvice advice;
  bool multicast : 1 = false;   ///< A read for several SMs, which the card merges with no other.
  bool real : 1 = false;        ///< An atomic on floating-point numbers.
  bool cached = false;          ///< The reply fills `way`.
  bool child = false;           ///< Made by a slice, to fetch its copy of a line from the other partition.
  bool crossed = false;         ///< Is at its home slice, and must go back over the link.
  std::uint32_t operation = 0;  ///< The one that waits for the reply, or 0.
  std::uint32_t way = 0;        ///< In the cache that sent it.
  std::uint32_t joiners = 0;    ///< The write buffer's or the Merger's list of those that have joined it.
  Place home;
  Request* next = nullptr;  ///< Among those that wait for one line in a slice, or that share a reply.

  Cycle issued = 0;  ///< By the warp. The stages' times count from here, and are 0 if it did not get there.
  Cycles at_l1 = 0, at_l2 = 0, at_dram = 0, left_l2 = 0;

  Footprint footprint;

  bool writes() const { return kind == Kind::Store || kind == Kind::Atomic || kind == Kind::Reduction; }
  bool returns_data() const { return kind != Kind::Store && kind != Kind::Reduction && kind != Kind::Prefetch; }
  /// `applypriority` and `discard`, which fetch nothing.
  bool only_advises() const { return advice.eviction >= Eviction::Demote; }
  bool only_reads() const { return returns_data() && !writes(); }
  std::uint16_t bytes_back() const { return static_cast<std::uint16_t>(sectors_back() * config::sector_bytes); }
  unsigned sectors_out() const { return writes() ? count_sectors(sectors) : 0; }
  unsigned sectors_back() const { return returns_data() ? count_sectors(sectors) : 0; }
  Cycles age(Cycle now) const { return static_cast<Cycles>(now - issued); }
};

static_assert(sizeof(Request) == 128, "each further line of the host's cache slows every run");

/// A request on its way, with what the crossbar needs to route it without looking inside.
struct Packet {
  enum class Sharing : std::uint8_t {
    None,
    Leads,    ///< A reply that is for the list from `request->next` too.
    Follows,  ///< A reply whose data cross the GPC's link in an earlier one.
  };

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
