#pragma once

#include "engine/exec/memory/access.h"

namespace warpsight::exec {

/// How an atomic or a reduction changes memory.
struct Update {
  enum class Action : u8 { Add, Minimum, Maximum, Increment, Decrement, And, Or, Xor, Exchange, CompareAndSwap };
  Action action = Action::Add;
  Type type = Type::U32;  ///< Scalar.
};

/// Updates a word for each lane, at its offset from `base`. `results` may be null. Returns whether memory changed.
using WordLoop = bool (*)(std::byte* base, const Row& offsets, LaneMask lanes, const u32* operands, u32* results);

/// The details of `atom` and `red`.
struct Atomic {
  Update update;
  Request request;
  Pointer pointer;
  unsigned part_bytes = 4;
  std::vector<Ref> sources, results;  ///< A row for each part.
  /// For an operand of one word: in shared memory, and in global.
  std::array<WordLoop, 2> loops{};

  unsigned operand_bytes() const { return static_cast<unsigned>(sources.size()) * part_bytes; }
};

/// The handler for an atomic that has Atomic::loops.
void run_word_atomic(const Op& op, Context& context, LaneMask lanes);

/// Leaves the update to the edge. Returns where the operands go, lane after lane. Bounds of 0 are worked out.
std::byte* log_atomic(const Op& op, Context& context, LaneMask lanes, const LaneAddresses& addresses,
                      Bounds bounds = {});

/// Takes the operation and the type. Sets `bytes` to the size of the type as written, which may be a packed one.
Update take_update(Decoder& decoder, unsigned& bytes);

/// Applies `update` to each element in `bytes` at `place`, which must not need the edge, and be global only if the
/// context is direct. A compare-and-swap's new value follows the one to compare in `operand`.
void update_place(Context& context, const Place& place, Update update, const std::byte* operand, unsigned bytes);

/// Carries out an entry of WindowLog::Kind::Atomic, and gives its warp the results.
void finish_atomic(Context& context, const WindowLog::Entry& entry);

}  // namespace warpsight::exec
