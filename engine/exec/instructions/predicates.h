#pragma once

#include "engine/exec/code/decoder.h"

namespace warpsight::exec {

/// In the order of PTX's .and, .or and .xor.
enum class Logic : u8 { And, Or, Xor };

/// Writes `a LOGIC c` and `b LOGIC c` at one moment, so either target may be a source or the guard.
void write_predicates(Decoder& decoder, Logic logic, std::array<Ref, 2> targets, std::array<Ref, 2> a_and_b, Ref c);

inline void write_predicate(Decoder& decoder, Logic logic, Ref target, Ref a, Ref c) {
  write_predicates(decoder, logic, {target, discarded_predicate}, {a, a}, c);
}

}  // namespace warpsight::exec
