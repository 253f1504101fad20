#pragma once

#include "engine/exec/code/decoder.h"

// Each file of this folder decodes and carries out one family of instructions, and adds their names to the set.

namespace warpsight::exec {

const InstructionSet& instruction_set();

void add_async_copies(InstructionSet& set);
void add_atomics(InstructionSet& set);
void add_bit_instructions(InstructionSet& set);
void add_collectives(InstructionSet& set);
void add_comparisons(InstructionSet& set);
void add_control(InstructionSet& set);
void add_conversions(InstructionSet& set);
void add_float_instructions(InstructionSet& set);
void add_integer_instructions(InstructionSet& set);
void add_loads_and_stores(InstructionSet& set);
void add_cache_advice(InstructionSet& set);
void add_matrix_moves(InstructionSet& set);
void add_matrix_products(InstructionSet& set);
void add_mbarriers(InstructionSet& set);
void add_moves(InstructionSet& set);
void add_surfaces(InstructionSet& set);
void add_synchronization(InstructionSet& set);
void add_tensor_maps(InstructionSet& set);
void add_textures(InstructionSet& set);
void add_video_instructions(InstructionSet& set);

/// These get the instructions, such as `add`, whose name the integer family shares.
void decode_float_arithmetic(Decoder& decoder, Type type);
void decode_half_arithmetic(Decoder& decoder, Type type);

// What the decoder itself needs to emit.

void copy_value(Decoder& decoder, Ref target, Ref source, Shape shape);
/// Returns the scratch that holds the result.
Ref with_sign_changed(Decoder& decoder, Ref source, Shape shape, bool absolute, bool negated);
void read_special_register(Decoder& decoder, std::string_view name, Ref target, Shape shape);
void run_off_the_end(const Op& op, Context& context, LaneMask lanes);

/// A source of an 8- or 16-bit integer type extended to a word; one of any other type as it is.
Ref extended_source(Decoder& decoder, std::size_t index, Type type);

}  // namespace warpsight::exec
