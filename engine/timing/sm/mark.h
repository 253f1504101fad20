#pragma once

#include <algorithm>
#include <cstdint>

#include "engine/base/units.h"

namespace warpsight::timing {

/// A register's entry in the scoreboard: whether its latency is variable, when its value is ready, how it is waited
/// for, and who writes it. Packed in that order, so that the greatest of several is the one that an instruction waits
/// for: as unsigned numbers among the variable ones, and as signed numbers among the fixed.
class Mark {
 public:
  enum class Wait : std::uint8_t { Fixed, Short, Long };

  static constexpr unsigned writer_bits = 22, ready_shift = writer_bits + 1;
  static constexpr Cycle unknown = never >> (ready_shift + 1);

  /// Long past.
  Mark() = default;
  Mark(Cycle ready, Wait wait, std::uint32_t writer)
      : bits_(std::uint64_t{wait != Wait::Fixed} << 63 | ready << ready_shift |
              std::uint64_t{wait == Wait::Long} << writer_bits | (writer & ((1U << writer_bits) - 1))) {}

  Cycle ready() const { return bits_ << 1 >> (ready_shift + 1); }
  bool is_long() const { return (bits_ >> writer_bits & 1) != 0; }
  std::uint32_t writer() const { return bits_ & ((1U << writer_bits) - 1); }
  Mark delayed_by(Cycle cycles) const { return Mark(bits_ + (cycles << ready_shift)); }

  /// This one must be fixed. Returns the later of the two, if the other is too.
  Mark or_later_fixed(Mark other) const {
    return Mark(
        static_cast<std::uint64_t>(std::max(static_cast<std::int64_t>(bits_), static_cast<std::int64_t>(other.bits_))));
  }
  /// The later of those that are variable, if any is.
  Mark or_later_variable(Mark other) const { return Mark(std::max(bits_, other.bits_)); }
  /// Itself if it is variable, else a mark that is long past.
  Mark if_variable() const { return Mark(bits_ & (0 - (bits_ >> 63))); }

 private:
  explicit Mark(std::uint64_t bits) : bits_(bits) {}

  std::uint64_t bits_ = 0;
};

}  // namespace warpsight::timing
