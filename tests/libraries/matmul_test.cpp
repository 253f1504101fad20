// cuBLASLt, through which a test can also ask for each kernel by its number.

#include <cmath>
#include <cstring>
#include <random>
#include <set>

#include "tests/libraries/rig.h"

namespace {

struct Types {
  Type a, b, result;
  Compute mode = InF32;
};

constexpr Types all_types[] = {{F32, F32, F32},    {F32, F32, F32, InTF32}, {F16, F16, F16},
                               {BF16, BF16, BF16}, {BF16, BF16, F32},       {F64, F64, F64, InF64},
                               {E4M3, E5M2, F16},  {E4M3, E4M3, F32},       {S8, S8, S32, InS32}};

/// The bits of alpha or beta.
std::uint64_t factor_in(Compute mode, int value) {
  return mode == InF64   ? std::bit_cast<std::uint64_t>(static_cast<double>(value))
         : mode == InS32 ? static_cast<std::uint32_t>(value)
                         : std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

class Matmul : public BlasTest {
 protected:
  struct Case {
    Types types;
    int m, n, k;
    Storage a, b, result;
    int algorithm = 0, splits = 0, beta = 0;
  };

  void SetUp() override {
    BlasTest::SetUp();
    describe(InF32);
    cuMemAlloc_v2(&workspace, workspace_bytes);
  }

  void TearDown() override {
    cuMemFree_v2(workspace);
    cublasLtMatmulDescDestroy(description);
    BlasTest::TearDown();
  }

  void describe(Compute mode) {
    cublasLtMatmulDescDestroy(description);
    cublasLtMatmulDescCreate(&description, mode, mode == InF64 ? F64 : mode == InS32 ? S32 : F32);
  }

  template <class T>
  void set(OfMatmul attribute, T value) {
    ASSERT_EQ(cublasLtMatmulDescSetAttribute(description, attribute, &value, sizeof value), Success);
  }

  Result multiply(const Matrix& a, const Matrix& b, const Matrix& c, const Matrix& d, const void* alpha = &one,
                  const void* beta = &zero, const Algorithm* algorithm = nullptr) {
    return cublasLtMatmul(handle, description, alpha, a.address, a.layout, b.address, b.layout, beta, c.address,
                          c.layout, d.address, d.layout, algorithm, workspace, workspace_bytes, nullptr);
  }

  /// Whether the algorithm suits the case.
  bool check(Case what) {
    what.a.type = what.types.a;
    what.b.type = what.types.b;
    what.result.type = what.types.result;
    const Elements left = small_numbers(1), right = small_numbers(2), old = small_numbers(3);
    const Matrix a{what.m, what.k, what.a, left}, b{what.k, what.n, what.b, right};
    const Matrix c{what.m, what.n, what.result, what.beta == 0 ? constant(NAN) : old};
    Algorithm algorithm{};
    cublasLtMatmulAlgoInit(handle, 0, 0, 0, 0, 0, 0, what.algorithm, &algorithm);
    cublasLtMatmulAlgoConfigSetAttribute(&algorithm, 2, &what.splits, sizeof what.splits);
    describe(what.types.mode);
    const std::uint64_t alpha = factor_in(what.types.mode, 2), beta = factor_in(what.types.mode, what.beta);
    const Result status = multiply(a, b, c, c, &alpha, &beta, &algorithm);
    if (status == NotSupported) return false;
    EXPECT_EQ(status, Success);
    const Elements product = product_of(left, right, what.k);
    EXPECT_TRUE(c.holds([&](int row, int column, int batch) {
      return 2 * product(row, column, batch) + what.beta * old(row, column, batch);
    })) << what.m
        << 'x' << what.n << 'x' << what.k << " by " << testing::PrintToString(launched_kernels());
    launched_kernels();
    return true;
  }

  std::vector<int> algorithms() {
    std::vector<int> ids(100);
    int count = 0;
    EXPECT_EQ(cublasLtMatmulAlgoGetIds(handle, 0, 0, 0, 0, 0, 0, 100, ids.data(), &count), Success);
    ids.resize(count);
    return ids;
  }

  static constexpr float one = 1, zero = 0;
  static constexpr std::size_t workspace_bytes = 4 << 20;
  Opaque description = nullptr;
  Address workspace = 0;
};

// Two SMs for several tiles, so that a block which stays goes on to another. k wraps round the ring of stages.
TEST_F(Matmul, EveryAlgorithmIsRightOnTilesThatOverhang) {
  cublasSetSmCountTarget(handle, 2);
  for (const int id : algorithms()) {
    const Storage a{.by_rows = id % 2 == 1}, b{.by_rows = id % 4 == 2};
    const bool suits = check({{F16, F16, F16}, 264, 136, 328, a, b, {}, id}) ||
                       check({{F16, F16, F16}, 264, 1, 2120, {.by_rows = true}, {}, {}, id});
    EXPECT_TRUE(suits || architecture() != 90) << id;
  }
}

TEST_F(Matmul, EveryTypeIsRightWhicheverWayItsMatricesLie) {
  for (const Types& types : all_types) {
    for (int ways = 0; ways < 4; ++ways) {
      EXPECT_EQ(check({types, 80, 48, 176, {.by_rows = ways % 2 == 1}, {.by_rows = ways / 2 == 1}, {}}),
                gpu_has(types.a));
    }
  }
}

/// WARPSIGHT_RANDOM_PRODUCTS asks for more.
TEST_F(Matmul, RandomProductsAreRight) {
  const char* wanted = std::getenv("WARPSIGHT_RANDOM_PRODUCTS");
  std::mt19937 random{17};
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const std::vector<int> ids = algorithms();
  cublasSetSmCountTarget(handle, 3);
  for (int left = wanted != nullptr ? std::atoi(wanted) : 30; left > 0;) {
    const int unit = std::array{1, 2, 16, 16}[below(4)], batches = below(3) == 0 ? 3 : 1;
    const auto size = [&](int limit) { return below(8) == 0 ? 1 : (1 + below(limit / unit)) * unit; };
    const auto storage = [&] { return Storage{F32, below(2) == 0, below(2) * unit, below(2) * unit, batches}; };
    const Case what{all_types[below(std::size(all_types))],
                    size(300),
                    size(150),
                    size(300),
                    storage(),
                    storage(),
                    storage(),
                    below(4) == 0 ? 0 : ids[below(static_cast<int>(ids.size()))],
                    below(4),
                    below(2) * 3};
    if (gpu_has(what.types.a) && check(what)) --left;
  }
}

TEST_F(Matmul, TheKernelSuitsTheGpuTheShapeAndTheAlignment) {
  const auto kernels_for = [&](int m, int n, int k, int offset) {
    const Matrix a{m, k, {F16, true, 0, offset}, constant(1)}, b{k, n, {F16}, constant(1)}, d{m, n, {F32}, constant(0)};
    EXPECT_EQ(multiply(a, b, d, d), Success);
    EXPECT_TRUE(d.holds(constant(k)));
    return testing::PrintToString(launched_kernels());
  };
  const auto has = [](const std::string& names, const std::string& part) { return names.find(part) != names.npos; };
  const std::string without_tma = architecture() >= 75 ? "gemm_mma_f16" : "gemm_fma_f16";
  EXPECT_PRED2(has, kernels_for(1024, 1024, 256, 0), architecture() == 90 ? "gemm_wgmma_f16" : without_tma);
  EXPECT_PRED2(has, kernels_for(64, 64, 64, 1), without_tma);
  EXPECT_PRED2(has, kernels_for(64, 1, 64, 0), "gemv_f16");
  EXPECT_PRED2(has, kernels_for(16, 16, 16384, 0), "_split");
  EXPECT_PRED2(has, kernels_for(16, 16, 16, 0), "_ZN8stand_in");
}

TEST_F(Matmul, OneMatrixMayServeEveryBatch) {
  const Elements weights = small_numbers(1), inputs = small_numbers(2);
  const Matrix a{64, 64, {F16}, weights}, b{64, 72, {.type = F16, .batches = 3}, inputs};
  const Matrix d{64, 72, {.type = F16, .batches = 3}, constant(0)};
  ASSERT_EQ(multiply(a, b, d, d), Success);
  EXPECT_TRUE(d.holds(product_of([&](int row, int k, int) { return weights(row, k, 0); }, inputs, 64)));
}

// Each lane loads the bias of two columns for its whole warp, before the products.
TEST_F(Matmul, WideTilesOfBatchesGetTheirBias) {
  const Elements left = small_numbers(1), right = small_numbers(2), shifts = small_numbers(3),
                 product = product_of(left, right, 64);
  for (const auto& [id, type] : {std::pair{1, F16}, {3, F32}, {8, F16}}) {
    const Matrix a{296, 64, {.type = F16, .batches = 2}, left}, b{64, 20, {.type = F16, .batches = 2}, right},
        bias{296, 1, {type}, shifts};
    const Matrix d{296, 20, {.type = type, .padding = 8, .batches = 2}, constant(NAN)};
    Algorithm algorithm{};
    cublasLtMatmulAlgoInit(handle, 0, 0, 0, 0, 0, 0, architecture() == 90 ? id : 0, &algorithm);
    set(OfMatmul::Epilogue, Bias);
    set(OfMatmul::Bias, bias.address);
    ASSERT_EQ(multiply(a, b, d, d, &one, &zero, &algorithm), Success);
    EXPECT_TRUE(d.holds([&](int row, int column, int batch) {
      return product(row, column, batch) + shifts(row, 0, 0);
    })) << id;
  }
}

TEST_F(Matmul, TheBiasGoesWithTheRowsAndComesBeforeTheActivation) {
  const Elements left = small_numbers(1), right = small_numbers(2), shifts = small_numbers(3);
  for (const auto& [n, k, by_rows] : {std::tuple{40, 64, false}, {40, 64, true}, {1, 64, false}, {8, 8192, false}}) {
    const Matrix a{k, 72, {F16}, transposed(left)}, b{k, n, {F16}, right}, bias{72, 1, {F16}, shifts};
    const Matrix d{72, n, {F16, by_rows}, constant(NAN)};
    set(OfMatmul::TransposeA, 1);
    set(OfMatmul::Epilogue, Relu | Bias);
    set(OfMatmul::Bias, bias.address);
    ASSERT_EQ(multiply(a, b, d, d), Success);
    const Elements product = product_of(left, right, k);
    EXPECT_TRUE(d.holds([&](int row, int column, int) {
      return std::max(0.0, product(row, column, 0) + shifts(row, 0, 0));
    })) << n;
  }
}

TEST_F(Matmul, GeluKeepsItsInputIfAsked) {
  const Elements left = small_numbers(1), right = small_numbers(2), product = product_of(left, right, 20);
  const Matrix a{33, 20, {}, left}, b{20, 9, {}, right}, d{33, 9, {}, constant(0)},
      kept{33, 9, {.padding = 7}, constant(0)};
  set(OfMatmul::Epilogue, GeluAuxiliary);
  set(OfMatmul::Auxiliary, kept.address);
  set(OfMatmul::AuxiliaryLeading, std::int64_t{kept.leading});
  const float alpha = 0.25;
  ASSERT_EQ(multiply(a, b, d, d, &alpha), Success);
  EXPECT_TRUE(kept.holds([&](int row, int column, int) { return product(row, column, 0) / 4; }));
  const auto gelu = [&](int row, int column, int) {
    const double x = product(row, column, 0) / 4;
    return x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
  };
  EXPECT_TRUE(d.holds(gelu, 1e-5));
}

TEST_F(Matmul, Fp8IsScaledAndItsLargestResultFound) {
  const Elements left = small_numbers(1), right = small_numbers(2), product = product_of(left, right, 160);
  const Matrix a{64, 160, {E4M3, true}, left}, b{160, 80, {E4M3}, right}, c{64, 80, {F16}, constant(0)};
  const Matrix d{64, 80, {E4M3}, constant(0)}, largest{1, 1, {}, constant(1e9)};
  const Elements row_scales = [](int row, int, int) { return 1 << row % 3; };
  const Matrix of_rows{64, 1, {}, row_scales}, half{1, 1, {}, constant(0.5)}, four{1, 1, {}, constant(4)};
  set(OfMatmul::ScaleA, of_rows.address);
  set(OfMatmul::ScaleModeA, 3);
  set(OfMatmul::ScaleB, half.address);
  set(OfMatmul::ScaleD, four.address);
  set(OfMatmul::Largest, largest.address);
  for (const std::int8_t fast : {0, 1}) {
    set(OfMatmul::FastSums, fast);
    ASSERT_EQ(multiply(a, b, c, d), gpu_has(E4M3) ? Success : NotSupported);
    if (!gpu_has(E4M3)) continue;
    double most = 0;
    EXPECT_TRUE(d.holds([&](int row, int column, int) {
      const double value = product(row, column, 0) * row_scales(row, 0, 0) / 2;
      most = std::max(most, std::abs(value));
      return 4 * value;
    }));
    EXPECT_TRUE(largest.holds(constant(most)));
  }
}

TEST_F(Matmul, Fp8MayHaveAScaleForEachRowAndColumn) {
  if (!gpu_has(E4M3)) return;
  const Elements left = small_numbers(1), right = small_numbers(2), product = product_of(left, right, 256),
                 scales = small_numbers(3);
  const Matrix a{208, 256, {E4M3, true}, left}, b{256, 80, {E4M3}, right}, d{208, 80, {BF16}, constant(0)};
  const Matrix of_a{208, 1, {}, scales}, of_b{1, 80, {}, scales};
  set(OfMatmul::ScaleA, of_a.address);
  set(OfMatmul::ScaleB, of_b.address);
  for (const OfMatmul mode : {OfMatmul::ScaleModeA, OfMatmul::ScaleModeB}) set(mode, 3);
  Algorithm algorithm{};
  cublasLtMatmulAlgoInit(handle, 0, 0, 0, 0, 0, 0, architecture() == 90 ? 3 : 0, &algorithm);
  ASSERT_EQ(multiply(a, b, d, d, &one, &zero, &algorithm), Success);
  EXPECT_TRUE(d.holds(
      [&](int row, int column, int) { return product(row, column, 0) * scales(row, 0, 0) * scales(0, column, 0); }));
}

TEST_F(Matmul, AlphaMayBeAVectorOnTheGpu) {
  const Elements left = small_numbers(1), right = small_numbers(2), factors = small_numbers(3);
  const Matrix a{20, 12, {}, left}, b{12, 10, {}, right}, alpha{20, 1, {}, factors};
  const Matrix c{20, 10, {.by_rows = true}, constant(5)}, d{20, 10, {}, constant(0)};
  set(OfMatmul::PointerMode, 4);
  ASSERT_EQ(multiply(a, b, c, d, alpha.pointer(), &one), Success);
  const Elements product = product_of(left, right, 12);
  EXPECT_TRUE(d.holds([&](int row, int column, int) { return factors(row, 0, 0) * product(row, column, 0) + 5; }));
}

TEST_F(Matmul, TheHeuristicStaysWithinTheWorkspaceThatItIsOffered) {
  const Matrix a{16, 16384, {F16}, constant(1)}, b{16384, 16, {F16}, constant(1)}, d{16, 16, {F32}, constant(0)};
  Opaque preference = nullptr;
  cublasLtMatmulPreferenceCreate(&preference);
  for (const std::size_t offered : {0, 4096, 1 << 20}) {
    cublasLtMatmulPreferenceSetAttribute(preference, 1, &offered, sizeof offered);
    Heuristic results[3]{};
    int count = 0;
    ASSERT_EQ(cublasLtMatmulAlgoGetHeuristic(handle, description, a.layout, b.layout, d.layout, d.layout, preference, 3,
                                             results, &count),
              Success);
    EXPECT_EQ(count, 1);
    EXPECT_LE(results[0].workspace_bytes, offered);
    EXPECT_EQ(results[0].workspace_bytes > 0, offered > 0);
    const Matrix exact{static_cast<int>(results[0].workspace_bytes), 1, {S8}, constant(0)};
    ASSERT_EQ(
        cublasLtMatmul(handle, description, &one, a.address, a.layout, b.address, b.layout, &zero, 0, d.layout,
                       d.address, d.layout, &results[0].algorithm, exact.address, results[0].workspace_bytes, nullptr),
        Success);
    EXPECT_TRUE(d.holds(constant(16384)));
  }
  cublasLtMatmulPreferenceDestroy(preference);
}

TEST_F(Matmul, AttributesReadBackAndMustHaveTheirSize) {
  set(OfMatmul::Epilogue, Gelu);
  unsigned epilogue = 0;
  std::size_t size = 0;
  EXPECT_EQ(cublasLtMatmulDescGetAttribute(description, OfMatmul::Epilogue, nullptr, 0, &size), Success);
  EXPECT_EQ(cublasLtMatmulDescGetAttribute(description, OfMatmul::Epilogue, &epilogue, size, nullptr), Success);
  EXPECT_EQ(epilogue, Gelu);
  EXPECT_EQ(cublasLtMatmulDescSetAttribute(description, OfMatmul::Bias, &epilogue, sizeof epilogue), InvalidValue);
  EXPECT_EQ(cublasLtMatmulDescSetAttribute(description, OfMatmul{999}, &epilogue, sizeof epilogue), NotSupported);
}

TEST_F(Matmul, WhatCannotBeDoneLaunchesNothing) {
  const Matrix square{8, 8, {}, constant(1)}, wide{8, 9, {}, constant(1)}, halves{8, 8, {F16}, constant(1)};
  EXPECT_EQ(multiply(wide, square, square, square), InvalidValue);
  EXPECT_EQ(multiply(square, square, wide, square), InvalidValue);
  EXPECT_EQ(multiply(square, square, square, square, nullptr), InvalidValue);
  EXPECT_EQ(multiply(halves, square, square, square), NotSupported);
  set(OfMatmul::Epilogue, Bias);
  EXPECT_EQ(multiply(square, square, square, square), InvalidValue) << "there is no bias";
  set(OfMatmul::Epilogue, BiasGradient);
  EXPECT_EQ(multiply(square, square, square, square), NotSupported);
  EXPECT_TRUE(launched_kernels().empty());
}

TEST_F(Matmul, ATransformChangesTheOrderAndTheType) {
  const Matrix from{37, 21, {F16, true}, small_numbers(1)}, to{37, 21, {F32, false, 3}, constant(0)};
  Opaque transform = nullptr;
  cublasLtMatrixTransformDescCreate(&transform, F32);
  EXPECT_EQ(cublasLtMatrixTransform(handle, transform, &one, from.address, from.layout, &zero, 0, nullptr, to.address,
                                    to.layout, nullptr),
            Success);
  EXPECT_TRUE(to.holds(small_numbers(1)));
  cublasLtMatrixTransformDescDestroy(transform);
}

}  // namespace
