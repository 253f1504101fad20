#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "engine/base/units.h"

// How a program tells L2 what to keep.

namespace warpsight {

/// The first four are numbered as in a policy's handle.
enum class Eviction : std::uint8_t {
  Unchanged,  ///< An ordinary access: a line that persists goes on doing so.
  First,
  Last,     ///< The line persists, as far as the room that is set aside allows.
  Normal,   ///< The line no longer persists.
  Demote,   ///< The same with no access to the data, as by `applypriority`.
  Discard,  ///< It goes at once, and is not written back.
};

/// From 0 to below 1, the same for all of a line.
constexpr double lot_of(Address address) {
  std::uint64_t mixed = address / 128 * 0x9e3779b97f4a7c15ULL;
  mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93ULL;
  return static_cast<double>(mixed >> 40) / (1 << 24);
}

/// What `createpolicy` makes. Its bits are the card's, because libraries such as CUTLASS spell them out as constants.
class EvictionPolicy {
 public:
  constexpr explicit EvictionPolicy(std::uint64_t handle) : handle_(handle) {}

  /// `primary` holds for that share of the lines, rounded up to sixteenths.
  static constexpr EvictionPolicy fractional(Eviction primary, Eviction secondary, float share) {
    unsigned sixteenths = 1;
    while (sixteenths < 16 && static_cast<float>(sixteenths) < 16 * share) ++sixteenths;
    return EvictionPolicy{common_bits(by_share, primary, secondary) | std::uint64_t{sixteenths - 1} << size_at};
  }

  /// `primary` holds for `primary_bytes` from `start`, in whole blocks, of which 128 cover `total_bytes`.
  static constexpr EvictionPolicy ranged(Eviction primary, Eviction secondary, Address start,
                                         std::uint32_t primary_bytes, std::uint32_t total_bytes) {
    const auto total_bits = static_cast<unsigned>(std::bit_width(std::max(total_bytes, 1U) - 1));
    const unsigned block_bits = std::max(total_bits, least_block_bits + 7) - 7;
    const std::uint64_t first = start >> block_bits, end = ceil_div(start + primary_bytes, Address{1} << block_bits);
    return EvictionPolicy{common_bits(by_range, primary, secondary) |
                          std::uint64_t{block_bits - least_block_bits} << size_at | (first & 127) << start_at |
                          std::clamp<std::uint64_t>(end - first, 1, 127) << count_at};
  }

  constexpr std::uint64_t handle() const { return handle_; }

  constexpr Eviction at(Address address) const {
    const std::uint64_t mode = field(mode_at, 2), size = field(size_at, 4);
    if (mode != by_share && mode != by_range) return Eviction::Unchanged;
    const bool is_primary =
        mode == by_share ? 16 * lot_of(address) < static_cast<double>(size + 1)
                         : (((address >> (least_block_bits + size)) - field(start_at, 7)) & 127) < field(count_at, 7);
    return static_cast<Eviction>(is_primary ? field(primary_at, 2) : field(secondary_at, 1));
  }

 private:
  static constexpr unsigned count_at = 37, start_at = 44, size_at = 52, secondary_at = 56, primary_at = 57,
                            mode_at = 59;
  static constexpr std::uint64_t by_share = 2, by_range = 3;
  static constexpr unsigned least_block_bits = 12;

  static constexpr std::uint64_t common_bits(std::uint64_t mode, Eviction primary, Eviction secondary) {
    return mode << mode_at | static_cast<std::uint64_t>(primary) << primary_at |
           std::uint64_t{secondary == Eviction::First} << secondary_at;
  }
  constexpr std::uint64_t field(unsigned first, unsigned bits) const { return handle_ >> first & ((1U << bits) - 1); }

  std::uint64_t handle_;
};

/// CUDA's access policy window: a launch's priority for the accesses that name none.
struct AccessWindow {
  Address start = 0;
  Bytes bytes = 0;
  float share = 0;  ///< Of its lines, which get `primary`.
  Eviction primary = Eviction::Unchanged, secondary = Eviction::Unchanged;

  constexpr Eviction at(Address address) const {
    if (address - start >= bytes) return Eviction::Unchanged;
    return lot_of(address) < share ? primary : secondary;
  }
};

/// What a process has asked of L2 by the time of a launch.
struct Persistence {
  Bytes set_aside = 0;       ///< The room for lines that persist.
  std::uint32_t resets = 0;  ///< How often it has had all such lines made ordinary.

  bool operator==(const Persistence&) const = default;
};

}  // namespace warpsight
