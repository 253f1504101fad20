#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/base/units.h"
#include "support/descriptor.h"

namespace warpsight::trace {

/// Numbers that are written once and then read in any order. Past a small size they go to a nameless file in the
/// temporary folder. Throws std::system_error if that fails.
class Spool {
 public:
  Bytes size() const { return spilled_ + tail_.size(); }

  /// Seven bits to a byte, so that small numbers are short.
  void put(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) tail_.push_back(static_cast<std::uint8_t>(number | 0x80));
    tail_.push_back(static_cast<std::uint8_t>(number));
    if (tail_.size() >= kept_bytes) spill();
  }

  /// For a number in two's complement that may be small either way.
  void put_signed(std::uint64_t number) { put(number << 1 ^ (0 - (number >> 63))); }

  /// For `read`, which can then find a record by its number.
  void append(std::span<const std::byte> bytes);

  /// Several threads may read at once, while none writes.
  void read(Bytes offset, std::span<std::byte> into) const;

 private:
  static constexpr Bytes kept_bytes = 512_KiB;

  void spill();

  Descriptor file_;
  Bytes spilled_ = 0;
  std::vector<std::uint8_t> tail_;
};

struct Extent {
  Bytes begin = 0, end = 0;
};

/// Reads what Spool::put wrote, through a small buffer.
class SpoolReader {
 public:
  SpoolReader(const Spool& spool, Extent extent);

  bool at_end() const { return next_ == filled_ && unread_.begin == unread_.end; }

  std::uint64_t get() {
    std::uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
      if (next_ == filled_) refill();
      const auto byte = static_cast<std::uint64_t>(buffer_[next_++]);
      number |= (byte & 0x7f) << shift;
      if (byte < 0x80) return number;
    }
  }

  std::uint64_t get_signed() {
    const std::uint64_t folded = get();
    return folded >> 1 ^ (0 - (folded & 1));
  }

 private:
  void refill();

  const Spool* spool_;
  Extent unread_;
  std::vector<std::byte> buffer_;
  std::uint32_t next_ = 0, filled_ = 0;
};

}  // namespace warpsight::trace
