#pragma once

#include <cstddef>

#include "engine/exec/code/types.h"

// The arithmetic of atomics and reductions. Instructions use it through Place::update.

namespace warpsight::exec {

/// How an atomic or a reduction changes memory.
struct Update {
  enum class Action : u8 { Add, Minimum, Maximum, Increment, Decrement, And, Or, Xor, Exchange, CompareAndSwap };
  Action action = Action::Add;
  Type type = Type::U32;  ///< Scalar.
};

/// Updates a word for each lane, at its offset from `base`. `results` may be null. Returns whether memory changed.
using WordLoop = bool (*)(std::byte* base, const Row& offsets, LaneMask lanes, const u32* operands, u32* results);

/// The loop for 32-bit words in shared memory, and the one for global memory. Null if `update` has none.
std::array<WordLoop, 2> word_loops(Update update);

/// Applies `update` to each element in `bytes`, and returns whether memory changed. A compare-and-swap's new value
/// follows the one to compare in `operand`.
bool update_bytes(std::byte* data, Update update, const std::byte* operand, unsigned bytes, bool global);

}  // namespace warpsight::exec
