#pragma once

#include "engine/exec/memory/access.h"

namespace warpsight::exec {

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

/// Logs a global atomic, to be carried out at the window's edge. Returns where the caller puts the operands, lane after
/// lane. Without `bounds`, it works them out from the addresses.
std::byte* log_atomic(const Op& op, Context& context, LaneMask lanes, const LaneAddresses& addresses,
                      Bounds bounds = {});

/// Takes the operation and the type. Sets `bytes` to the size of the type as written, which may be a packed one.
Update take_update(Decoder& decoder, unsigned& bytes);

/// Carries out an entry of WindowLog::Kind::Atomic, and gives its warp the results.
void finish_atomic(Context& context, const WindowLog::Entry& entry);

}  // namespace warpsight::exec
