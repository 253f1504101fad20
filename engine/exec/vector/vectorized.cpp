// Highway compiles this file once for the baseline, where every handler stays as it is, and once for AVX2, and chooses
// when the program runs. Wider vectors would gain little on rows of 128 bytes, but for matrix products
// (products.cpp), and narrower ones have no fused multiply-add.

#include "engine/exec/vector/vectorized.h"

#include <unordered_map>

#include "engine/exec/code/lanewise.h"
#include "engine/exec/instructions/async_copy.h"
#include "engine/exec/instructions/atomic.h"
#include "engine/exec/instructions/collective.h"
#include "engine/exec/instructions/load_store.h"
#include "engine/exec/instructions/matrix_move.h"
#include "engine/exec/instructions/texture_read.h"
#include "engine/exec/instructions/warpgroup_product.h"
#include "engine/exec/memory/sampler.h"
#include "engine/exec/numeric/primitives.h"
#include "engine/exec/state/device_state.h"
#include "engine/exec/state/draft.h"
#include "engine/exec/state/launch.h"
#include "engine/exec/state/trail.h"

#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3 | HWY_AVX3_DL)
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/exec/vector/vectorized.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
#if HWY_TARGET == HWY_AVX2
#include "engine/exec/vector/arithmetic.h"
#include "engine/exec/vector/matrix.h"
#include "engine/exec/vector/memory.h"
#include "engine/exec/vector/shuffle.h"
#include "engine/exec/vector/texture.h"
#endif

namespace warpsight::exec::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX2
avx2::Replacements all_replacements() {
  avx2::Replacements replacements;
  avx2::add_arithmetic(replacements);
  avx2::add_memory(replacements);
  avx2::add_matrix_loads(replacements);
  avx2::add_shuffles(replacements);
  avx2::add_textures(replacements);
  return replacements;
}

Handler replacement_for(Handler handler) {
  static const avx2::Replacements replacements = all_replacements();
  const auto found = replacements.find(handler);
  return found == replacements.end() ? handler : found->second;
}
#else
Handler replacement_for(Handler handler) { return handler; }
#endif

}  // namespace warpsight::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpsight::exec {

// Not HWY_DYNAMIC_DISPATCH: that needs Highway's shared library, which spends 6 ms on a timer whenever it is loaded.
Handler vectorized(Handler handler) {
  const bool supported =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  return supported ? vectorized_product(N_AVX2::replacement_for(handler)) : handler;
}

}  // namespace warpsight::exec
#endif
