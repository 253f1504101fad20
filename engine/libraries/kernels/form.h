#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>

// What the host and a kernel agree on: the Form that its PTX is written for, and the Arguments of one launch.
// A product is D(row, column) = the sum over k of A(row, k) * B(column, k), followed by an epilogue.

namespace warpsight::libraries {

enum class Element : std::uint8_t { None, F64, F32, F16, BF16, E4M3, E5M2, S8, S32 };

constexpr int bytes_of(Element type) { return std::array{0, 8, 4, 2, 2, 1, 1, 1, 4}[static_cast<int>(type)]; }
constexpr bool is_fp8(Element type) { return type == Element::E4M3 || type == Element::E5M2; }
/// As PTX spells it.
inline std::string name_of(Element type) {
  return std::array{"", "f64", "f32", "f16", "bf16", "e4m3", "e5m2", "s8", "s32"}[static_cast<int>(type)];
}

/// The arrays that a kernel may touch. All after B are indexed as D is, so a vector or a scalar has strides of 0.
///   x = activation(alpha * ScaleA * ScaleB * sum + beta * ScaleC * C + Bias),  D = ScaleD * x,  Largest = max |x|
/// Auxiliary gets x before its activation.
enum Role : std::uint8_t { A, B, D, C, Bias, Alpha, Beta, ScaleA, ScaleB, ScaleC, ScaleD, Auxiliary, Largest, roles };

enum class Stride : std::uint8_t { Zero, One, Any };

/// What a kernel may assume of an array.
struct Layout {
  Element type = Element::None;  ///< None if the array is absent.
  Stride row = Stride::Zero, column = Stride::Zero;
  int width = 1;          ///< So many neighbours are aligned, and all inside the array or all outside.
  bool indirect = false;  ///< The address is that of a list of pointers, one for each batch.

  bool present() const { return type != Element::None; }
  /// Whether its neighbours in memory are in one row. For A and B, that is along k.
  bool by_rows() const { return column == Stride::One || row != Stride::One; }
  auto operator<=>(const Layout&) const = default;
};

/// A block's share of D, and how much of k it takes in a step.
struct Tile {
  int rows = 1, columns = 1, depth = 1;
  int warps_down = 1, warps_across = 8, stages = 1, blocks_per_sm = 1;

  int threads() const { return 32 * warps_down * warps_across; }
  auto operator<=>(const Tile&) const = default;
};

enum class Method : std::uint8_t {
  Warpgroup,  ///< wgmma, fed by TMA.
  Mma,        ///< mma.sync.
  Scalar,     ///< Fused multiply-adds on a tile of registers.
  Vector,     ///< D has one row.
  Combine,    ///< No product: the sum is that of A's parts, each indexed as D is.
  AbsoluteSum,
  Norm,
  IndexOfLargest,
  IndexOfSmallest,
};

enum class Activation : std::uint8_t { None, Relu, Gelu };

struct Form {
  Method method = Method::Combine;
  unsigned architecture = 0;
  Tile tile;
  std::array<Layout, roles> layouts{};
  Element sum = Element::F32;
  Activation activation = Activation::None;
  bool promotes = false;  ///< Each step's sums, which fp8 tensor cores keep short, are added up in fp32.
  bool stores_by_tma = false;
  bool batched = false;
  bool splits = false;  ///< Several blocks share k, and D gets their bare sums, as if each were a batch.
  bool merges = false;  ///< For a measure: A holds the results of a launch that split.

  auto operator<=>(const Form&) const = default;
};

/// Divides a number below 2^31 as (n + the high word of n * multiplier) >> shift.
struct Divider {
  std::uint32_t divisor = 1, multiplier = 0, shift = 0;

  static Divider by(std::uint32_t divisor) {
    std::uint32_t shift = 0;
    while ((std::uint64_t{1} << shift) < divisor) ++shift;
    const std::uint64_t excess = (std::uint64_t{1} << shift) - divisor;
    return {divisor, static_cast<std::uint32_t>((excess << 32) / divisor + 1), shift};
  }
};

struct Arguments {
  /// Strides are in bytes.
  struct Array {
    std::uint64_t address;
    std::int64_t batch;
    std::int32_t row, column;
  };

  std::int32_t rows, columns, depth;
  std::int32_t split_depth;  ///< A whole number of steps.
  std::int32_t works;        ///< Tiles, times splits, times batches.
  std::int32_t rows_first;   ///< Whether neighbouring blocks go down D, and not across.
  Divider line, tiles, splits;
  std::int32_t parts;
  std::uint64_t alpha, beta;  ///< The bits of a sum's type, unless the arrays of those names are present.
  std::int64_t part_stride;
  std::array<Array, roles> arrays;
};

struct KernelText {
  std::string name, ptx;
  int threads = 0, shared_bytes = 0;
};

/// Its parameters are Arguments and, for Method::Warpgroup, the tensor maps of A, B and D.
KernelText write_kernel(const Form& form);

/// The shared memory that a tiled kernel needs.
int shared_bytes_of(const Form& form);

/// A tensor map's box has rows of this size, which is its swizzle's too.
constexpr int box_row_bytes = 128;
/// What each block of a measure leaves for the next launch.
constexpr int measure_state_bytes = 24;

}  // namespace warpsight::libraries
