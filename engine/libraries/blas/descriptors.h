#pragma once

#include "engine/libraries/blas/abi.h"

// cuBLASLt's descriptors. A program may keep one in its own memory, so each is plain and no larger than NVIDIA's.

namespace warpsight::libraries::blas {

struct MatrixLayout {
  enum Order : int { ByColumns, ByRows };

  DataType type;
  std::uint64_t rows, columns;
  std::int64_t leading;
  Order order = ByColumns;
  std::int32_t batches = 1;
  std::int64_t batch_stride = 0, plane_offset = 0;
  std::uint32_t is_list = 0;
};

enum class PointerMode : int { Host, Device, DeviceVectors, AlphaVectorBetaZero, AlphaVectorBetaHost };
enum EpilogueFlag : std::uint32_t { Unchanged = 1, WithRelu = 2, WithBias = 4, WithGelu = 32, WithAuxiliary = 128 };

struct MatmulDescription {
  enum ScaleMode : int { OneScale = 0, OuterVector = 3 };
  static constexpr DataType like_result{-1};
  static constexpr int whole_matrix = 2;

  ComputeType mode;
  DataType factor_type;
  PointerMode pointer_mode = PointerMode::Host;
  Operation of_a{}, of_b{}, of_c{};
  int fill = whole_matrix;
  std::uint32_t epilogue = Unchanged;
  Address bias = 0, auxiliary = 0, largest = 0, auxiliary_scale = 0, auxiliary_largest = 0, output_scales = 0;
  std::int64_t bias_stride = 0, auxiliary_leading = 0, auxiliary_stride = 0, alpha_stride = 0;
  std::array<Address, 4> scales{};  ///< Of A, B, C and D.
  std::array<ScaleMode, 6> scale_modes{};
  DataType bias_type = like_result, auxiliary_type = like_result;
  std::int32_t sm_target = 0;
  std::int8_t allows_short_sums = 0;
};

struct MatmulPreference {
  std::uint32_t search_mode = 0, reduction_schemes = 7;
  std::uint64_t workspace_bytes = 0;
  std::array<std::uint32_t, 4> alignments{256, 256, 256, 256};  ///< Of A, B, C and D.
  float most_waves = 0;
  std::uint64_t implementations = ~std::uint64_t{0};
};

struct MatmulAlgorithm {
  std::int32_t id = 0, splits = 0;
  /// NVIDIA's tiles, stages and so on. They are kept for the program to read back; our `id` settles all of them.
  std::uint32_t tile = 0, reduction = 0, swizzle = 0, option = 0, stages = 0;
  std::uint16_t inner_shape = 0, cluster_shape = 0;
  std::array<std::uint64_t, 4> unused{};
};

struct TransformDescription {
  DataType factor_type;
  PointerMode pointer_mode = PointerMode::Host;
  Operation of_a{}, of_b{};
};

static_assert(sizeof(MatrixLayout) <= 64 && sizeof(MatmulDescription) <= 256 && sizeof(MatmulPreference) <= 64 &&
              sizeof(MatmulAlgorithm) == 64);

}  // namespace warpsight::libraries::blas
