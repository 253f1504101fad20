#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "engine/api/cache.h"
#include "engine/isa/grid.h"

namespace warpsight::timing {

/// What one instruction wants of one line.
struct LineAccess {
  LineNumber line = 0;
  Sectors sectors = 0;
  std::uint8_t repeats = 0;  ///< Atomics: further passes over its sectors, for lanes on one word.
  bool overtakes = false;    ///< A load that finds a part of the line in the middle of being written.
  LineAdvice advice;
  Footprint footprint;

  /// The bytes lie within one sector.
  void add(Address address, unsigned count, LaneMask lanes) {
    add_to_sector(sector_of(address),
                  static_cast<std::uint32_t>(((1ULL << count) - 1) << address % config::sector_bytes), lanes);
  }
  void add_to_sector(unsigned sector, std::uint32_t bytes, LaneMask lanes) {
    sectors |= 1U << sector;
    footprint.bytes[sector] |= bytes;
    footprint.lanes[sector] |= lanes;
  }

  /// The part of a run of bytes that lies in its first line. Moves `address` past that part.
  /// `lanes_of(from, to)` says who wants some of them.
  template <class Lanes>
  static LineAccess take_line(Address& address, Address end, Lanes&& lanes_of) {
    LineAccess access{.line = line_of(address)};
    do {
      const Address next = std::min(end, (address / config::sector_bytes + 1) * config::sector_bytes);
      access.add(address, static_cast<unsigned>(next - address), lanes_of(address, next));
      address = next;
    } while (address < end && line_of(address) == access.line);
    return access;
  }
};

/// Turns a warp's addresses into lines and sectors, in the order of the first lane that touches each line.
class Coalescer {
 public:
  /// Each result is valid until the next call.
  std::span<const LineAccess> plain(const isa::Access& access);
  std::span<const LineAccess> atomic(const isa::Access& access);

  /// Local memory is interleaved: a line holds the same word of all 32 lanes. `base` is the warp's first line.
  std::span<const LineAccess> local(const isa::Access& access, LineNumber base);

 private:
  std::span<const LineAccess> contiguous(const isa::Access& access);
  LineAccess& entry_for(LineNumber line);

  static constexpr unsigned most_words_in_lane = 4;
  std::array<LineAccess, std::size_t{warp_size} * most_words_in_lane> lines_;
  unsigned count_ = 0;
  std::array<std::uint64_t, 4> seen_{};  ///< A bit for a hash of each line, which spares most searches.
};

/// The groups of lanes, each wanting a line's worth of bytes, in which any lane takes part.
unsigned width_passes(const isa::Access& access);

struct BankUse {
  unsigned passes = 0;
  unsigned conflicts = 0;  ///< The passes beyond those that the access's width needs.
};

/// How long an access holds the banks of shared memory. Lanes that want the same word share a pass if `broadcast`.
BankUse bank_use(const isa::Access& access, unsigned banks, bool broadcast);

}  // namespace warpsight::timing
