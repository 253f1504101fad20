#pragma once

#include "engine/exec/vector/survey.h"

namespace warpsight::exec::avx2 {

inline constexpr hn::Full128<u16> eight_halves;
using Line = hn::Vec128<u16>;

/// 8 x 8 elements of 16 bits.
struct Tile {
  Line line[8];  // NOLINT(modernize-avoid-c-arrays): std::array is not compiled for AVX2
};

#define WARPSIGHT_EACH_OF_8(i) _Pragma("GCC unroll 8") for (unsigned i = 0; i < 8; ++i)

HWY_INLINE Line line_at(const void* data) { return hn::LoadU(eight_halves, static_cast<const u16*>(data)); }

/// Three perfect shuffles.
HWY_INLINE void transpose(Tile& tile) {
#pragma GCC unroll 3
  for (unsigned round = 0; round < 3; ++round) {
    const Tile before = tile;
    WARPSIGHT_EACH_OF_8(i) {
      const Line first = before.line[i / 2], second = before.line[i / 2 + 4];
      tile.line[i] = i % 2 == 0 ? hn::InterleaveLower(eight_halves, first, second)
                                : hn::InterleaveUpper(eight_halves, first, second);
    }
  }
}

inline void load_matrices_quickly(const Op& op, Context& context, LaneMask lanes) {
  const auto& move = op.details<MatrixMove>();
  const auto addressing = static_cast<LaneMask>(low_bits(8 * move.matrices.size()));
  Survey survey;
  if (lanes != all_lanes || !take_survey<16>(op, context, addressing, move.pointer, move.window, survey) ||
      survey.space != isa::Space::Shared) {
    return load_matrices(op, context, lanes);
  }
  begin_access(op, context, survey, addressing, Verb::Load, 16);
  const u32* offsets = survey.offsets.lane.data();
  for (const Ref matrix : move.matrices) {
    Tile tile;
    WARPSIGHT_EACH_OF_8(i) tile.line[i] = line_at(survey.data + *offsets++);
    if (move.transposes) transpose(tile);
    auto* target = reinterpret_cast<u16*>(context.row(matrix));
    WARPSIGHT_EACH_OF_8(i) hn::Store(tile.line[i], eight_halves, target + 8 * i);
  }
}

HWY_FLATTEN inline void fetch_tiles_quickly(const Op& op, Context& context, LaneMask lanes) {
  const auto fetch = op.options.as<TileFetch>();
  const MatrixDescriptor descriptor{context.pair(op.operands[1], first_lane(lanes))};
  const std::byte* const shared = context.block->shared;
  const u32 shared_bytes = context.block->shared_bytes, warp = context.warp->index;
  auto* target = reinterpret_cast<u16*>(context.row(op.operands[0]));
  for (u32 number = 0; number < fetch.count; ++number, target += 64) {
    alignas(32) std::array<u32, 8> addresses;
    for (u32 i = 0; i < addresses.size(); ++i) addresses[i] = fetch.address(descriptor, warp, number, i);
    if (!hn::AllTrue(words, vector_at(addresses.data(), 0) < hn::Set(words, shared_bytes / 16 * 16)))
      return fetch_tiles(op, context, lanes);
    Tile tile;
    WARPSIGHT_EACH_OF_8(i) tile.line[i] = line_at(shared + addresses[i]);
    if (fetch.transposed) transpose(tile);
    // Two lines at a time: the host is slow to load what it has just stored in smaller pieces.
    const hn::Full256<u16> two_lines;
    WARPSIGHT_EACH_OF_8(i) {
      if (i % 2 == 0) hn::Store(hn::Combine(two_lines, tile.line[i + 1], tile.line[i]), two_lines, target + 8 * i);
    }
  }
}

inline void add_matrix_loads(Replacements& table) {
  table[load_matrices] = load_matrices_quickly;
  table[fetch_tiles] = fetch_tiles_quickly;
}

}  // namespace warpsight::exec::avx2
