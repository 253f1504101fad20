#pragma once

#include "engine/exec/memory/access.h"

namespace warpsight::exec {

/// How an atomic or a reduction changes memory.
struct Update {
  enum class Action : u8 { Add, Minimum, Maximum, Increment, Decrement, And, Or, Xor, Exchange, CompareAndSwap };
  Action action = Action::Add;
  Type type = Type::U32;  ///< Scalar.
};

/// Takes the operation and the type. Sets `bytes` to the size of the type as written, which may be a packed one.
Update take_update(Decoder& decoder, unsigned& bytes);

/// Applies `update` to each element in `bytes` at `place`, which must not need the edge, and be global only if the
/// context is direct. A compare-and-swap's new value follows the one to compare in `operand`.
void update_place(Context& context, const Place& place, Update update, const std::byte* operand, unsigned bytes);

/// Carries out an entry of WindowLog::Kind::Atomic, and gives its warp the results.
void finish_atomic(Context& context, const WindowLog::Entry& entry);

}  // namespace warpsight::exec
