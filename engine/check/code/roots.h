#pragma once

#include <span>
#include <string>

#include "engine/check/code/flow.h"

namespace warpsight::check {

/// What an address is made from. An access must stay within it, even where a neighbour would take the blow.
struct Root {
  enum class Kind : u8 { SharedArray, Variable, Parameter };

  Kind kind = Kind::SharedArray;
  u32 index = 0;     ///< In lower::Program::shared_arrays, or a parameter's offset.
  std::string name;  ///< A variable's.

  bool operator==(const Root&) const = default;
};

struct Roots {
  /// A bit for each of `all` that an instruction's address in that memory may be made from; none if it is not known.
  struct Choice {
    u64 shared = 0, global = 0;
  };

  std::vector<Root> all;
  std::vector<Choice> by_instruction;
};

/// Follows addresses through the registers. `pointers` are the offsets of the parameters that point into buffers.
Roots find_roots(const lower::Program& program, const Flow& flow, std::span<const u32> pointers);

}  // namespace warpsight::check
