#pragma once

#include "engine/lower/front/translator.h"

namespace warpsight::lower {

/// Since sm_100, one instruction can do the work of two or three older ones: an access of 256 bits, arithmetic on a
/// pair of floats or on mixed precisions, and the extreme of three floats. A compiler for an earlier GPU would write
/// those older ones, and so does this. Returns false, with nothing emitted, for any other instruction.
bool split_newer_instruction(Translator& out, const Node& node);

}  // namespace warpsight::lower
