// cuBLAS's own functions: what their arguments mean, and the handle's modes.

#include <cmath>
#include <thread>

#include "tests/libraries/rig.h"

namespace {

class Blas : public BlasTest {
 protected:
  Result sgemm(const Matrix& a, const Matrix& b, const Matrix& c, const void* alpha, const void* beta) {
    return cublasSgemm_v2(handle, 0, 0, c.rows, c.columns, a.columns, alpha, a.address, a.leading, b.address, b.leading,
                          beta, c.address, c.leading);
  }

  static constexpr float zero = 0, one = 1, two = 2, three = 3;
  const Elements left = small_numbers(1), right = small_numbers(2), old = small_numbers(3);
};

/// A vector whose elements are `step` apart, with the last first if that is negative.
Matrix vector_of(int count, int step, const Elements& elements, Type type = F32) {
  return {1, count, {.type = type, .padding = std::abs(step) - 1}, [=](int, int index, int) {
            return elements(0, step < 0 ? count - 1 - index : index, 0);
          }};
}

TEST_F(Blas, GemmTransposesAndStridesThroughBatches) {
  constexpr int m = 19, n = 23, k = 29;
  for (const int of_a : {0, 1}) {
    for (const int of_b : {0, 2}) {
      const Storage storage{.padding = 2, .batches = 2};
      const Matrix a{of_a ? k : m, of_a ? m : k, storage, transposed(left, of_a)};
      const Matrix b{of_b ? n : k, of_b ? k : n, storage, transposed(right, of_b)}, c{m, n, storage, old};
      ASSERT_EQ(cublasGemmStridedBatchedEx(handle, of_a, of_b, m, n, k, &two, a.address, F32, a.leading, a.batch_stride,
                                           b.address, F32, b.leading, b.batch_stride, &three, c.address, F32, c.leading,
                                           c.batch_stride, 2, InF32, -1),
                Success);
      const Elements product = product_of(left, right, k);
      EXPECT_TRUE(c.holds([&](int row, int column, int batch) {
        return 2 * product(row, column, batch) + 3 * old(row, column, batch);
      }));
    }
  }
}

TEST_F(Blas, BatchesMayBeListsOfPointers) {
  const Storage storage{.offset = 1, .batches = 3};
  const Matrix a{12, 8, storage, left}, b{8, 4, storage, right}, c{12, 4, storage, constant(NAN)};
  std::vector<Address> pointers;
  for (const Matrix* matrix : {&a, &b, &c}) {
    for (const int batch : {2, 0, 1}) pointers.push_back(matrix->address + 4 * batch * matrix->batch_stride);
  }
  const Matrix lists{9, 1, {F64}, constant(0)};
  cuMemcpyHtoD_v2(lists.address, pointers.data(), 72);
  ASSERT_EQ(cublasSgemmBatched(handle, 0, 0, 12, 4, 8, &one, lists.address, 12, lists.address + 24, 8, &zero,
                               lists.address + 48, 12, 3),
            Success);
  EXPECT_TRUE(c.holds(product_of(left, right, 8)));
}

TEST_F(Blas, HgemmTakesItsFactorsAsHalves) {
  const Matrix a{16, 16, {F16}, left}, b{16, 16, {F16}, right}, c{16, 16, {F16}, old};
  const std::uint16_t minus_one_and_a_half = 0xbe00, quarter = 0x3400;
  ASSERT_EQ(cublasHgemm(handle, 0, 0, 16, 16, 16, &minus_one_and_a_half, a.address, 16, b.address, 16, &quarter,
                        c.address, 16),
            Success);
  const Elements product = product_of(left, right, 16);
  EXPECT_TRUE(
      c.holds([&](int row, int column, int) { return -1.5 * product(row, column, 0) + old(row, column, 0) / 4; }));
}

TEST_F(Blas, AFactorOfZeroHidesNaNsWhereverItLies) {
  const Matrix nans{5, 5, {}, constant(NAN)}, ones{5, 5, {}, constant(1)};
  const Matrix zero_there{1, 1, {}, constant(0)}, two_there{1, 1, {}, constant(2)};
  for (const int on_device : {0, 1}) {
    cublasSetPointerMode_v2(handle, on_device);
    const void *nothing = on_device ? zero_there.pointer() : &zero, *twice = on_device ? two_there.pointer() : &two;
    const Matrix c{5, 5, {}, constant(NAN)};
    ASSERT_EQ(sgemm(ones, ones, c, twice, nothing), Success);
    EXPECT_TRUE(c.holds(constant(10)));
    ASSERT_EQ(sgemm(nans, nans, c, nothing, twice), Success);
    EXPECT_TRUE(c.holds(constant(20)));
  }
}

TEST_F(Blas, AProductOfNoDepthOnlyScales) {
  const Matrix c{5, 7, {}, constant(4)};
  ASSERT_EQ(cublasSgemm_v2(handle, 0, 0, 5, 7, 0, &one, 0, 5, 0, 1, &two, c.address, 5), Success);
  EXPECT_TRUE(c.holds(constant(8)));
}

// 1 + 3/4096 lies between tf32's 1 and 1 + 4/4096, and nearer the second.
TEST_F(Blas, Fp32IsRoundedToTf32OnlyIfTheMathModeAllows) {
  for (const bool turned : {false, true}) {
    const Matrix a{128, 128, {}, constant(1 + 3.0 / 4096)}, b{128, 128, {}, constant(1)}, c{128, 128, {}, constant(0)};
    for (const int mode : {0, 3}) {
      cublasSetMathMode(handle, mode);
      ASSERT_EQ(
          cublasSgemm_v2(handle, turned, 0, 128, 128, 128, &one, a.address, 128, b.address, 128, &zero, c.address, 128),
          Success);
      EXPECT_TRUE(c.holds(constant(128 + (mode == 3 && architecture() >= 80 ? 4.0 : 3.0) / 32))) << mode;
    }
  }
}

TEST_F(Blas, BadArgumentsLaunchNothing) {
  const Matrix x{4, 4, {}, constant(1)};
  const auto call = [&](Opaque with, int operation, int m, int lda, Address a) {
    return cublasSgemm_v2(with, operation, 0, m, 4, 4, &one, a, lda, x.address, 4, &zero, x.address, 4);
  };
  EXPECT_EQ(call(nullptr, 0, 4, 4, x.address), NotInitialized);
  EXPECT_EQ(call(handle, 5, 4, 4, x.address), InvalidValue);
  EXPECT_EQ(call(handle, 0, -1, 4, x.address), InvalidValue);
  EXPECT_EQ(call(handle, 0, 4, 3, x.address), InvalidValue);
  EXPECT_EQ(call(handle, 0, 4, 4, 0), InvalidValue);
  EXPECT_EQ(call(handle, 0, 4, 4, x.address + 1), InvalidValue);
  EXPECT_EQ(call(handle, 0, 4, 1 << 30, x.address), NotSupported);
  EXPECT_EQ(call(handle, 0, 0, 4, 0), Success);
  EXPECT_EQ(cublasSgemv_v2(handle, 0, 4, 4, &one, x.address, 4, x.address, 0, &zero, x.address, 1), InvalidValue);
  EXPECT_EQ(cublasDotEx(handle, 4, x.address, C32, 1, x.address, C32, 1, x.address, C32, C32), NotSupported);
  EXPECT_EQ(cublasSetPointerMode_v2(handle, 2), InvalidValue);
  EXPECT_EQ(cublasSetWorkspace_v2(handle, x.address + 4, 16), InvalidValue);
  EXPECT_TRUE(launched_kernels().empty());
}

TEST_F(Blas, AGraphCapturesAProductWithAndWithoutAWorkspace) {
  const Matrix a{8, 8192, {}, left}, b{8192, 8, {}, right}, workspace{1 << 16, 1, {}, constant(0)};
  Opaque stream = nullptr;
  cuStreamCreate(&stream, 1);
  cublasSetStream_v2(handle, stream);
  for (const bool has_workspace : {false, true}) {
    const Matrix c{8, 8, {}, constant(0)};
    if (has_workspace) cublasSetWorkspace_v2(handle, workspace.address, 4 << 16);
    Opaque graph = nullptr, executable = nullptr;
    ASSERT_EQ(cuStreamBeginCapture_v2(stream, 0), 0);
    EXPECT_EQ(sgemm(a, b, c, &one, &one), Success);
    ASSERT_EQ(cuStreamEndCapture(stream, &graph), 0);
    EXPECT_EQ(launched_kernels().size(), has_workspace ? 2 : 1);
    EXPECT_TRUE(c.holds(constant(0)));
    ASSERT_EQ(cuGraphInstantiateWithFlags(&executable, graph, 0), 0);
    for (int time = 0; time < 2; ++time) cuGraphLaunch(executable, stream);
    const Elements product = product_of(left, right, 8192);
    EXPECT_TRUE(c.holds([&](int row, int column, int) { return 2 * product(row, column, 0); }));
  }
}

TEST_F(Blas, AThreadThatHasMadeNoCudaCallMayUseTheHandle) {
  const Matrix ones{5, 5, {}, constant(1)}, c{5, 5, {}, constant(0)};
  std::thread{[&] { EXPECT_EQ(sgemm(ones, ones, c, &one, &zero), Success); }}.join();
  EXPECT_TRUE(c.holds(constant(5)));
}

TEST_F(Blas, GemvFollowsItsIncrements) {
  for (const auto& [turned, x_step, y_step] : {std::tuple{0, 1, 1}, {1, 1, 1}, {0, 3, -2}, {1, -2, 3}}) {
    constexpr int m = 52, k = 300;
    const Matrix a{turned ? k : m, turned ? m : k, {}, transposed(left, turned)};
    const Matrix x = vector_of(k, x_step, right), y = vector_of(m, y_step, old);
    ASSERT_EQ(cublasSgemv_v2(handle, turned, a.rows, a.columns, &two, a.address, a.leading, x.address, x_step, &three,
                             y.address, y_step),
              Success);
    const Elements product = product_of(left, transposed(right), k);
    const bool backwards = y_step < 0;
    EXPECT_TRUE(y.holds([&](int, int place, int) {
      const int index = backwards ? m - 1 - place : place;
      return 2 * product(index, 0, 0) + 3 * old(0, index, 0);
    })) << turned
        << ' ' << x_step;
  }
}

TEST_F(Blas, GerAddsAnOuterProduct) {
  const Matrix x = vector_of(35, 2, left), y = vector_of(20, 1, right), a{35, 20, {.padding = 1}, old};
  ASSERT_EQ(cublasSger_v2(handle, 35, 20, &two, x.address, 2, y.address, 1, a.address, a.leading), Success);
  EXPECT_TRUE(a.holds(
      [&](int row, int column, int) { return old(row, column, 0) + 2 * left(0, row, 0) * right(0, column, 0); }));
}

TEST_F(Blas, GeamAddsAndDgmmScales) {
  const Matrix a{21, 40, {}, transposed(left)}, b{40, 21, {}, right}, c{40, 21, {.padding = 4}, constant(0)};
  ASSERT_EQ(cublasSgeam(handle, 1, 0, 40, 21, &two, a.address, 21, &three, b.address, 40, c.address, 44), Success);
  EXPECT_TRUE(c.holds([&](int row, int column, int) { return 2 * left(row, column, 0) + 3 * right(row, column, 0); }));
  EXPECT_EQ(cublasSgeam(handle, 1, 0, 21, 21, &two, c.address, 44, &zero, 0, 21, c.address, 44), InvalidValue);
  const Matrix x = vector_of(40, 1, old);
  for (const int side : {0, 1}) {
    ASSERT_EQ(cublasSdgmm(handle, side, 40, 21, b.address, 40, x.address, 1, c.address, 44), Success);
    EXPECT_TRUE(
        c.holds([&](int row, int column, int) { return right(row, column, 0) * old(0, side == 0 ? row : column, 0); }));
  }
}

TEST_F(Blas, DotGivesItsResultToTheHostOrTheGpu) {
  for (const int count : {0, 1, 1001, 200000}) {
    const Matrix x = vector_of(count, 1, left), y = vector_of(count, -2, right);
    float result = NAN;
    ASSERT_EQ(cublasSdot_v2(handle, count, x.address, 1, y.address, -2, &result), Success);
    EXPECT_EQ(result, product_of(left, transposed(right), count)(0, 0, 0)) << count;
  }
  cublasSetPointerMode_v2(handle, 1);
  const Matrix x = vector_of(512, 1, left, F16), result{1, 1, {F16}, constant(0)};
  ASSERT_EQ(cublasDotEx(handle, 512, x.address, F16, 1, x.address, F16, 1, result.address, F16, F32), Success);
  EXPECT_TRUE(result.holds(product_of(left, transposed(left), 512)));
}

TEST_F(Blas, ANormNeitherOverflowsNorVanishes) {
  for (const auto& [root, size] : {std::pair{3, 1.0}, {3, 1e300}, {3, 1e-300}, {100, 2.0}}) {
    const Matrix x = vector_of(root * root, 2, constant(-size), F64);
    double norm = 0;
    ASSERT_EQ(cublasDnrm2_v2(handle, root * root, x.address, 2, &norm), Success);
    EXPECT_DOUBLE_EQ(norm, root * size);
  }
}

TEST_F(Blas, TheFirstOfEqualExtremesIsFoundCountingFromOne) {
  for (const int count : {100, 20000}) {
    const Matrix x = vector_of(count, 1, [&](int, int index, int) {
      return index == count - 40 ? -9 : index == count - 1 ? 9 : index == 70 || index == 90 ? 1 : -2;
    });
    int index = 0;
    float sum = 0;
    EXPECT_EQ(cublasIsamax_v2(handle, count, x.address, 1, &index), Success);
    EXPECT_EQ(index, count - 39);
    EXPECT_EQ(cublasIsamin_v2(handle, count, x.address, 1, &index), Success);
    EXPECT_EQ(index, 71);
    EXPECT_EQ(cublasSasum_v2(handle, count, x.address, 1, &sum), Success);
    EXPECT_EQ(sum, 2 * (count - 4) + 20);
    EXPECT_EQ(cublasIsamax_v2(handle, 0, x.address, 1, &index), Success);
    EXPECT_EQ(index, 0);
  }
}

TEST_F(Blas, VectorsAreAddedScaledAndCopied) {
  const Matrix x = vector_of(1100, 1, left), y = vector_of(1100, 3, right), doubles = vector_of(1100, 1, left, F64);
  ASSERT_EQ(cublasSaxpy_v2(handle, 1100, &two, x.address, 1, y.address, 3), Success);
  EXPECT_TRUE(y.holds([&](int, int index, int) { return 2 * left(0, index, 0) + right(0, index, 0); }));
  ASSERT_EQ(cublasScopy_v2(handle, 1100, x.address, -1, y.address, 3), Success);
  EXPECT_TRUE(y.holds([&](int, int index, int) { return left(0, 1099 - index, 0); }));
  const double tenth = 0.1;
  ASSERT_EQ(cublasDscal_v2_64(handle, 1100, &tenth, doubles.address, 1), Success);
  EXPECT_TRUE(doubles.holds([&](int, int index, int) { return tenth * left(0, index, 0); }));
}

TEST_F(Blas, CopiesSkipWhatLiesBetween) {
  const Matrix there = vector_of(3, 2, constant(0));
  const float here[] = {1, 9, 9, 2, 9, 9, 3};
  ASSERT_EQ(cublasSetVector(3, 4, here, 3, there.address, 2), Success);
  EXPECT_TRUE(there.holds([](int, int index, int) { return index + 1; }));
  std::array<float, 3> back{};
  ASSERT_EQ(cublasGetMatrix(1, 3, 4, there.address, 2, back.data(), 1), Success);
  EXPECT_EQ(back, (std::array<float, 3>{1, 2, 3}));
}

}  // namespace
