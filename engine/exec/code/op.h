#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "engine/base/units.h"

// The decoded form of a program: micro-operations on rows of 32 lanes.

namespace warpsight::exec {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;

/// 32 bits for each lane. A wider value takes consecutive rows, low word first, so that lanes on different paths can
/// use the same rows at different widths.
struct alignas(64) Row {
  std::array<u32, warp_size> lane;
};

/// Where an operand is. For a row: its byte offset in a bank, plus the bank. For a predicate: twice its index, plus 1
/// if it is negated.
using Ref = u32;

enum class Bank : u8 {
  Registers,   ///< The warp's.
  Literals,    ///< The kernel's, already spread over the lanes, so that no handler has a form for them.
  Parameters,  ///< The launch's, likewise.
  Scratch,     ///< The SM's; they last for one PTX operation.
};
inline constexpr unsigned bank_count = 4;
inline constexpr unsigned scratch_rows = 32;

constexpr Ref row_ref(Bank bank, u32 row) { return row * u32{sizeof(Row)} + static_cast<u32>(bank); }
constexpr Ref next_row(Ref ref, u32 rows = 1) { return ref + rows * u32{sizeof(Row)}; }

/// The executor's own predicates come before the program's.
inline constexpr Ref always = 0;
inline constexpr Ref discarded_predicate = 2;
inline constexpr Ref carry_flag = 4;
inline constexpr std::array<Ref, 4> scratch_predicates{6, 8, 10, 12};
inline constexpr u32 reserved_predicates = 7;
constexpr Ref negation(Ref predicate) { return predicate ^ 1; }

/// An instruction family's own small structure of modifiers, stored without its type.
class Options {
 public:
  Options() = default;
  template <class T>
  Options(const T& value) {  // NOLINT(google-explicit-constructor): any such structure is one
    static_assert(sizeof(T) <= sizeof bits_ && std::is_trivially_copyable_v<T>);
    std::memcpy(&bits_, &value, sizeof value);
  }

  template <class T>
  T as() const {
    T value;
    std::memcpy(static_cast<void*>(&value), &bits_, sizeof value);
    return value;
  }

 private:
  u64 bits_ = 0;
};

class Context;
struct Op;

/// Carries out `op` for `lanes`, which are never none: those of the path whose guard holds.
using Handler = void (*)(const Op& op, Context& context, LaneMask lanes);

struct alignas(64) Op {
  Handler run = nullptr;
  Ref guard = always;
  u32 instruction = 0;
  std::array<Ref, 8> operands{};
  Options options;
  s64 offset = 0;  ///< Added to the address.

  /// What Decoder::emit_detailed kept for an instruction whose operands do not fit here.
  template <class T>
  const T& details() const {
    return *static_cast<const T*>(options.as<const void*>());
  }
};
static_assert(sizeof(Op) == 64);

constexpr unsigned first_lane(LaneMask lanes) { return static_cast<unsigned>(std::countr_zero(lanes)); }
constexpr LaneMask lane_bit(unsigned lane) { return LaneMask{1} << lane; }
constexpr bool has_lane(LaneMask lanes, unsigned lane) { return (lanes >> lane & 1) != 0; }

/// For loops that are to become vector code, which has no cheap shift by the lane.
alignas(Row) inline constexpr std::array<LaneMask, warp_size> lane_bits = [] {
  std::array<LaneMask, warp_size> each{};
  for (unsigned lane = 0; lane < warp_size; ++lane) each[lane] = lane_bit(lane);
  return each;
}();

/// The set bits of a mask, for range-for.
class EachBit {
 public:
  explicit constexpr EachBit(u32 mask) : mask_(mask) {}
  constexpr EachBit begin() const { return *this; }
  static constexpr EachBit end() { return EachBit{0}; }
  constexpr unsigned operator*() const { return first_lane(mask_); }
  constexpr void operator++() { mask_ &= mask_ - 1; }
  constexpr bool operator==(const EachBit&) const = default;

 private:
  u32 mask_;
};

}  // namespace warpsight::exec
