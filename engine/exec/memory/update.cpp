#include "engine/exec/memory/update.h"

#include "engine/exec/numeric/primitives.h"

namespace warpsight::exec {
namespace {

[[gnu::always_inline]] inline u64 updated_float(Update update, u64 old, u64 operand, bool global) {
  if (update.type == Type::F32) {
    // L2's adder flushes denormals; shared memory is served by a loop of ordinary additions.
    const auto flushed = [&](u64 bits) {
      return global ? primitive::flush(static_cast<u32>(bits)) : static_cast<u32>(bits);
    };
    const float sum = primitive::float_add(std::bit_cast<float>(flushed(old)), std::bit_cast<float>(flushed(operand)));
    return flushed(std::bit_cast<u32>(sum));
  }
  const double a = widen(update.type, old), b = widen(update.type, operand);
  if (update.action == Update::Action::Minimum)
    return narrow(update.type, primitive::float_extreme<double, false>(a, b));
  if (update.action == Update::Action::Maximum)
    return narrow(update.type, primitive::float_extreme<double, true>(a, b));
  return narrow(update.type, a + b);
}

template <class T>
[[gnu::always_inline]] inline T updated(Update update, T old, T operand, bool global) {
  using Signed = std::make_signed_t<T>;
  if (is_float(update.type)) return static_cast<T>(updated_float(update, old, operand, global));
  const auto is_less = [&] { return is_signed(update.type) ? Signed(operand) < Signed(old) : operand < old; };
  switch (update.action) {
    case Update::Action::Add: return old + operand;
    case Update::Action::Minimum: return is_less() ? operand : old;
    case Update::Action::Maximum: return is_less() ? old : operand;
    case Update::Action::Increment: return old >= operand ? 0 : old + 1;
    case Update::Action::Decrement: return old == 0 || old > operand ? operand : old - 1;
    case Update::Action::And: return old & operand;
    case Update::Action::Or: return old | operand;
    default: return old ^ operand;
  }
}

/// Returns whether memory changed.
template <class T>
[[gnu::always_inline]] inline bool update_elements(std::byte* data, Update update, const std::byte* operand,
                                                   unsigned bytes, bool global) {
  bool changed = false;
  for (unsigned at = 0; at < bytes; at += sizeof(T)) {
    T old, value;
    std::memcpy(&old, data + at, sizeof old);
    std::memcpy(&value, operand + at, sizeof value);
    value = updated(update, old, value, global);
    std::memcpy(data + at, &value, sizeof value);
    changed |= value != old;
  }
  return changed;
}

template <Update::Action action, Type type, bool global = false>
bool update_words(std::byte* base, const Row& offsets, LaneMask lanes, const u32* operands, u32* results) {
  u32 differences = 0;
  for (const unsigned lane : EachBit{lanes}) {
    u32 old = 0;
    std::memcpy(&old, base + offsets.lane[lane], sizeof old);
    const u32 value =
        action == Update::Action::Exchange ? operands[lane] : updated({action, type}, old, operands[lane], global);
    std::memcpy(base + offsets.lane[lane], &value, sizeof value);
    differences |= value ^ old;
    if (results) results[lane] = old;
  }
  return differences != 0;
}

}  // namespace

bool update_bytes(std::byte* data, Update update, const std::byte* operand, unsigned bytes, bool global) {
  if (update.action == Update::Action::CompareAndSwap) {
    if (std::memcmp(data, operand, bytes) != 0) return false;
    operand += bytes;
  } else if (update.action != Update::Action::Exchange) {
    return bits_of(update.type) == 32   ? update_elements<u32>(data, update, operand, bytes, global)
           : bits_of(update.type) == 64 ? update_elements<u64>(data, update, operand, bytes, global)
                                        : update_elements<u16>(data, update, operand, bytes, global);
  }
  const bool changed = std::memcmp(data, operand, bytes) != 0;
  std::memcpy(data, operand, bytes);
  return changed;
}

std::array<WordLoop, 2> word_loops(Update update) {
  using enum Update::Action;
  if (update.type == Type::F32) return {update_words<Add, Type::F32>, update_words<Add, Type::F32, true>};
  if (is_float(update.type)) return {};
  const bool with_sign = is_signed(update.type);
  const WordLoop loop =
      std::array<WordLoop, 10>{update_words<Add, Type::U32>,
                               with_sign ? update_words<Minimum, Type::S32> : update_words<Minimum, Type::U32>,
                               with_sign ? update_words<Maximum, Type::S32> : update_words<Maximum, Type::U32>,
                               update_words<Increment, Type::U32>,
                               update_words<Decrement, Type::U32>,
                               update_words<And, Type::U32>,
                               update_words<Or, Type::U32>,
                               update_words<Xor, Type::U32>,
                               update_words<Exchange, Type::U32>}[static_cast<unsigned>(update.action)];
  return {loop, loop};
}

}  // namespace warpsight::exec
