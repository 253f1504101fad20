#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "engine/base/archive.h"
#include "engine/base/units.h"

namespace warpsight::exec {

/// When each line of global memory was last used in each way. The result does not depend on the order of the notes.
class Footprint {
 public:
  static constexpr Bytes line_bytes = 128, sector_bytes = 32;
  static constexpr unsigned region_lines = 512;
  static constexpr Bytes region_bytes = region_lines * line_bytes;
  /// Memory is dealt out by regions, and different threads may take notes for different shards at once.
  static constexpr unsigned shards = 32;

  static constexpr unsigned shard_of(Address address) {
    const Address region = address / region_bytes;
    return (region + region / shards + region / shards / shards) % shards;
  }

  enum class Way : std::uint8_t { Read, Write, Atomic, Constant, Copy };

  /// One use of a line, in two words.
  struct Touch {
    static constexpr unsigned manner_bits = 4, flag_bits = 5;
    static constexpr std::uint64_t sector_flags = 0xf, streaming_flag = 0x10;

    static constexpr std::uint64_t manner_of(Way way, unsigned partition) {
      return static_cast<unsigned>(way) << 1 | partition;
    }

    std::uint64_t place;  ///< The line's number, then the way and the L2 partition that it was used from.
    std::uint64_t use;    ///< The time, then whether the line is to be evicted first, and a bit for each sector.

    Address address() const { return (place >> manner_bits) * line_bytes; }
    Way way() const { return static_cast<Way>(place >> 1 & 7); }
    unsigned partition() const { return place & 1; }
  };

  /// Returns whether the line had not been used in that way from that partition.
  bool note(const Touch& touch) {
    const std::uint64_t line = touch.place >> Touch::manner_bits, manner = touch.place % (1 << Touch::manner_bits);
    const std::uint64_t key = line / region_lines << Touch::manner_bits | manner;
    Shard& shard = shards_[shard_of(touch.address())];
    Recent& recent = shard.recent[(line / region_lines / shards + 5 * manner) % shard.recent.size()];
    if (recent.key != key) recent = {key, &shard.region(key)};
    Region& region = *recent.region;
    std::uint64_t& use = region.uses[line % region_lines];
    const bool is_first = use == 0;
    use = joined(use, touch.use);
    region.lines += is_first;
    region.earliest = std::min(region.earliest, touch.use & ~Touch::sector_flags);
    region.latest = std::max(region.latest, use);
    return is_first;
  }

  /// Takes over all of another's notes.
  void absorb(Footprint&& other);
  /// Forgets regions that can have no part in `latest(count)`.
  void keep_latest(std::uint64_t count);
  /// The last `count` uses, oldest first. One that writes counts as half.
  std::vector<Touch> latest(std::uint64_t count) const;

  /// A region counts once for each way and partition, and so do its lines.
  std::size_t regions() const;
  /// Calls `visit(address, lines)` for each region, in no order.
  template <class Visit>
  void each_region(Visit visit) const {
    for (const Shard& shard : shards_) {
      for (const auto& [key, region] : shard.regions) visit((key >> Touch::manner_bits) * region_bytes, region->lines);
    }
  }

  /// It loads only into an empty one.
  void serialize(Archive& archive);

 private:
  struct Region {
    std::uint64_t earliest = ~std::uint64_t{0}, latest = 0;  ///< Bounds on `uses`.
    std::uint32_t lines = 0;
    std::array<std::uint64_t, region_lines> uses{};  ///< 0 for a line that was not used.
  };
  struct Recent {
    std::uint64_t key = ~std::uint64_t{0};
    Region* region = nullptr;
  };
  struct alignas(64) Shard {
    Region& region(std::uint64_t key);

    std::array<Recent, 16> recent;
    std::unordered_map<std::uint64_t, std::unique_ptr<Region>> regions;
  };

  static std::uint64_t joined(std::uint64_t one, std::uint64_t other) {
    return std::max(one, other) | ((one | other) & Touch::sector_flags);
  }
  /// No use before this is among the last `count`.
  std::uint64_t horizon(std::uint64_t count) const;

  std::array<Shard, shards> shards_;
};

}  // namespace warpsight::exec
