#pragma once

#include <array>
#include <cstdint>

#include "engine/api/tally.h"
#include "engine/base/bits.h"
#include "engine/base/eviction.h"
#include "engine/config/gpu_config.h"

namespace warpsight::timing {

// A cache holds *lines* of 128 bytes, each of four *sectors* that come and go apart. A line's address picks a *set*,
// and the line may lie in any of that set's *ways*.

/// An address divided by the line size.
using LineNumber = std::uint64_t;
inline constexpr unsigned line_number_bits = 44;

constexpr LineNumber line_of(Address address) {
  return address / config::line_bytes & ((LineNumber{1} << line_number_bits) - 1);
}

/// Local memory is timed above every address that a program can have.
inline constexpr LineNumber first_local_line = line_of(Address{1} << 49);

/// A bit for each sector of a line.
using Sectors = std::uint8_t;
inline constexpr Sectors all_sectors = 0xf;

constexpr unsigned sector_of(Address address) { return address / config::sector_bytes % config::sectors_per_line; }
constexpr unsigned count_sectors(unsigned sectors) { return 0x4332322132212110ULL >> (4 * sectors) & 0xf; }

/// A bit for each byte of each sector.
using ByteMasks = std::array<std::uint32_t, config::sectors_per_line>;

constexpr Sectors whole_sectors(const ByteMasks& bytes) {
  unsigned whole = 0;
  for (unsigned sector = 0; sector < bytes.size(); ++sector) whole |= unsigned{bytes[sector] == ~0U} << sector;
  return static_cast<Sectors>(whole);
}

/// What an access wants of each sector of its line.
struct Footprint {
  ByteMasks bytes{};
  std::array<LaneMask, config::sectors_per_line> lanes{};

  Footprint& operator|=(const Footprint& other) {
    for (unsigned sector = 0; sector < config::sectors_per_line; ++sector) {
      bytes[sector] |= other.bytes[sector];
      lanes[sector] |= other.lanes[sector];
    }
    return *this;
  }
};

/// That of an access which no lane has made: a prefetch, or a fetch of code.
inline constexpr Footprint no_footprint;

/// One way of one set. All zeros is an empty way.
struct Line {
  std::uint64_t number : line_number_bits;
  std::uint64_t valid : 4;
  std::uint64_t pending : 4;     ///< Being fetched. Such a line cannot be evicted.
  std::uint64_t dirty : 4;       ///< Written. If not valid too, only the written bytes are here.
  std::uint64_t copied : 1;      ///< The other L2 partition may hold a copy.
  std::uint64_t prefetched : 1;  ///< Brought by a prefetch, and not asked for since.
  std::uint64_t reused : 1;      ///< Hit since it was inserted.
  std::uint64_t persists : 1;    ///< It is not offered as a victim while any other line can go.
  std::uint64_t goes_first : 1;  ///< As soon as it has been written back.
  std::uint32_t rank;            ///< The replacement policy's own.
  std::uint32_t waiters;         ///< The first in the cache's list of those that wait for `pending`; 0 if none.

  bool empty() const { return (valid | pending | dirty) == 0; }
};

struct Shortfall {
  Sectors absent = 0;  ///< Not there yet.
  Sectors misses = 0;  ///< Of those, the ones that are not being fetched either.
};

/// `line` is nullptr if the cache has no such line.
inline Shortfall shortfall(const Line* line, Sectors wanted) {
  if (line == nullptr) return {wanted, wanted};
  const auto absent = static_cast<Sectors>(wanted & ~line->valid);
  return {absent, static_cast<Sectors>(absent & ~line->pending)};
}

struct CacheAccess;

/// The part of an access that lies in one sector. A cache keeps its state by sector, and an access ends when the last
/// of its sectors is there.
struct SectorRequest {
  const CacheAccess& parent;  ///< With the line, the warp, the SM and the cluster.
  Sectors sector;             ///< One bit.
  std::uint32_t bytes;
  LaneMask lanes;
};

enum class AccessKind : std::uint8_t {
  Load,
  Store,
  Atomic,
  Reduction,    ///< An atomic whose result nobody reads.
  Instruction,  ///< This and the next reach only L2.
  Constant,
  Prefetch,
  Copy,       ///< A copy engine's read, or data that a copy has left in L2. It has no origin.
  PageTable,  ///< A walker's read from L2.
};

/// What a request asks of L2 for its line, besides the data.
struct LineAdvice {
  Eviction eviction = Eviction::Unchanged;
  std::uint8_t fetch_sectors = 0;  ///< If not 0, a miss brings in so many aligned sectors.

  bool operator==(const LineAdvice&) const = default;
};

/// What a cache's policies are told of a lookup. CacheView says when and where it is.
struct CacheAccess {
  LineNumber line = 0;
  Sectors sectors = 0;
  AccessKind kind = AccessKind::Load;
  bool streaming = false;  ///< The program asked that it be evicted first.
  bool forwarded = false;  ///< In L2: it was looked up in the SM's own partition first, and is now at its home.
  Origin origin;           ///< The SM, the warp and the instruction. Launches gives the code address.
  const Footprint* footprint = &no_footprint;

  /// Calls `visit` with a SectorRequest for each of `among`.
  template <class Visit>
  void split(Sectors among, Visit&& visit) const {
    for_each_bit(unsigned{among}, [&](unsigned index) {
      visit(SectorRequest{*this, static_cast<Sectors>(1U << index), footprint->bytes[index], footprint->lanes[index]});
    });
  }
};

/// A cache at the moment when it calls one of its policies or watchers.
class CacheView {
 public:
  Cycle now() const { return now_; }
  std::uint32_t sets() const { return sets_; }  ///< L1's change with the carve-out, which also empties it.
  std::uint32_t ways() const { return ways_; }
  std::uint32_t most_lines() const { return most_lines_; }

  /// The set and the way that the call is about. A call about a whole set, or a line that has none, has way 0.
  std::uint32_t set() const { return index() / ways_; }
  std::uint32_t way() const { return index() % ways_; }
  /// `set() * ways() + way()`, below `most_lines()`: an index into a policy's own table of lines.
  std::uint32_t index() const { return static_cast<std::uint32_t>(current_ - first_); }

 protected:
  Cycle now_ = 0;
  const Line *first_ = nullptr, *current_ = nullptr;
  std::uint32_t sets_ = 1, ways_ = 1, most_lines_ = 1;
};

/// Hears of all that happens in a cache. A replacement policy may derive from it too, and so may a warp scheduler,
/// which then hears of its SM's L1.
class CacheWatcher {
 public:
  /// After each lookup. It hits if all the sectors that it reads are there or on their way; a store, if its line is.
  virtual void accessed(const CacheAccess& /*access*/, bool /*hit*/) {}
  /// A line is about to give way to another.
  virtual void evicted(const Line& /*line*/) {}
  /// The access has been given a line.
  virtual void inserted(const CacheAccess& /*access*/) {}
  /// Data has arrived.
  virtual void filled(const Line& /*line*/, Sectors /*sectors*/) {}
  /// The cache has lost all its data, with no call of `evicted`: at a new kernel, a fence or a change of its size.
  virtual void flushed() {}

 protected:
  ~CacheWatcher() = default;
};

}  // namespace warpsight::timing
