#include "engine/exec/instructions/families.h"

namespace warpsight::exec {

const InstructionSet& instruction_set() {
  static const InstructionSet all = [] {
    InstructionSet set;
    for (const auto add : {add_async_copies,
                           add_atomics,
                           add_bit_instructions,
                           add_cache_advice,
                           add_collectives,
                           add_comparisons,
                           add_control,
                           add_conversions,
                           add_float_instructions,
                           add_integer_instructions,
                           add_loads_and_stores,
                           add_matrix_moves,
                           add_matrix_products,
                           add_mbarriers,
                           add_moves,
                           add_surfaces,
                           add_synchronization,
                           add_tensor_maps,
                           add_textures,
                           add_video_instructions}) {
      add(set);
    }
    return set;
  }();
  return all;
}

}  // namespace warpsight::exec
