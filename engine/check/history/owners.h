#pragma once

#include "engine/check/history/lines.h"

// Two quick tests that spare most accesses to shared memory a place in the history. Both may see a conflict where there
// is none, and never miss one.

namespace warpsight::check {

class LineSet {
 public:
  void reset(Bytes bytes) { words_.assign(ceil_div(bytes, 64 * line_bytes) + 1, 0); }
  void clear() { std::ranges::fill(words_, 0); }

  /// Each takes all the lines that the span touches.
  void add(Span span) {
    each_word(span, [&](std::size_t word, u64 mask) { words_[word] |= mask; });
  }
  void remove(Span span) {
    each_word(span, [&](std::size_t word, u64 mask) { words_[word] &= ~mask; });
  }
  bool meets(Span span) const {
    u64 common = 0;
    each_word(span, [&](std::size_t word, u64 mask) { common |= words_[word] & mask; });
    return common != 0;
  }

  /// Calls `visit` with the number of each line that the set has in `span`.
  template <class Visit>
  void each(Span span, Visit visit) const {
    each_word(span, [&](std::size_t word, u64 mask) {
      for (u64 left = words_[word] & mask; left != 0; left &= left - 1)
        visit(static_cast<u32>(64 * word + std::countr_zero(left)));
    });
  }

 private:
  template <class Visit>
  static void each_word(Span span, Visit visit) {
    const u64 first = span.begin / line_bytes, last = (span.end - 1) / line_bytes;
    u64 mask = ~u64{0} << first % 64;
    for (u64 word = first / 64; word < last / 64; ++word) visit(word, std::exchange(mask, ~u64{0}));
    visit(last / 64, mask & ~u64{0} >> (63 - last % 64));
  }

  std::vector<u64> words_;
};

constexpr Span span_of_line(u64 line) { return {line * line_bytes, (line + 1) * line_bytes}; }

/// For each *cell* of a block's shared memory, the one thread that has used it since the last barrier, if that is so.
class Owners {
 public:
  struct Claim {
    Verb verb = Verb::Load;
    bool contends = false;  ///< Nothing may touch its cells without a look at the history.
    u8 warp = 0;
    u8 meetings = 0;  ///< See BlockOrder::meetings.
  };

  /// A cell has `cell_bytes`: 1, 2 or 4. No cell must be in use.
  void reset(Bytes bytes, u32 cell_bytes);
  /// Returns whether the access may conflict with one before it.
  bool claim(const WarpAccess& access, Claim claim);
  void clear_line(u32 line) { std::fill_n(&cells_[line * line_bytes >> shift_], line_bytes >> shift_, 0); }

 private:
  template <unsigned count, Verb verb>
  bool claim_lanes(const WarpAccess& access, Claim claim);

  Bytes bytes_ = 0;
  unsigned shift_ = 2;
  std::vector<u16> cells_;
};

}  // namespace warpsight::check
