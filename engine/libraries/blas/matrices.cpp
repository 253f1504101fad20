// cuBLAS's functions on matrices. Each also has a form with 64-bit sizes.

#include "engine/libraries/blas/handle.h"
#include "engine/libraries/blas/operands.h"

namespace warpsight::libraries::blas {
namespace {

struct Shape {
  Operation of_a, of_b;
  std::int64_t m, n, k, batches = 1;
};

struct Factors {
  const void *alpha, *beta;
};

void run_scaled(Handle& handle, Problem& problem, ComputeType mode, Factors factors) {
  // Programs from before CUDA 11 pass a type of data as the mode.
  if (mode < ComputeType::F16) mode = compute_type_for(static_cast<DataType>(mode));
  const Element factor_type = problem.compute_in(mode);
  if (mode == ComputeType::F32 && handle.allows_tf32()) problem.allows_tf32 = true;
  require(problem.batches >= 0);
  if (problem.is_empty()) return;
  handle.set_factor(problem, Alpha, factors.alpha, factor_type);
  if (factors.beta != nullptr || problem.has(C)) handle.set_factor(problem, Beta, factors.beta, factor_type);
  handle.run(problem);
}

Status gemm(Handle* handle, const Shape& shape, Factors factors, const Matrix& a, const Matrix& b, const Matrix& c,
            ComputeType mode) {
  return with_handle(handle, [&](Handle& self) {
    const Array result = c.as(Operation::Plain, shape.m, shape.n);
    Problem problem{
        shape.m,
        shape.n,
        shape.k,
        shape.batches,
        {a.as(shape.of_a, shape.m, shape.k), b.as(shape.of_b, shape.k, shape.n).transposed(), result, result}};
    run_scaled(self, problem, mode, factors);
  });
}

Status gemv(Handle* handle, Operation operation, std::int64_t m, std::int64_t n, Factors factors, const Matrix& a,
            const Vector& x, const Vector& y, std::int64_t batches, ComputeType mode) {
  return with_handle(handle, [&](Handle& self) {
    if (is_transposed(operation)) std::swap(m, n);
    require(x.step != 0 && y.step != 0);
    // Unlike gemm, it leaves y alone if there is nothing to add.
    Problem problem{
        n == 0 ? 0 : m, 1, n, batches, {a.as(operation, m, n), x.as_row(n), y.as_column(m), y.as_column(m)}};
    run_scaled(self, problem, mode, factors);
  });
}

Status ger(Handle* handle, std::int64_t m, std::int64_t n, const void* alpha, const Vector& x, const Vector& y,
           const Matrix& a) {
  return with_handle(handle, [&](Handle& self) {
    require(x.step != 0 && y.step != 0);
    const Array result = a.as(Operation::Plain, m, n);
    Problem problem{m, n, 1, 1, {x.as_column(m), y.as_column(n), result, result}, 1, 1};
    self.set_factor(problem, Alpha, alpha, problem.compute_in(compute_type_for(a.type)));
    self.run(problem);
  });
}

Status geam(Handle* handle, const Shape& shape, Factors factors, const Matrix& a, const Matrix& b, const Matrix& c) {
  return with_handle(handle, [&](Handle& self) {
    for (const auto& [term, operation] : {std::pair{a, shape.of_a}, {b, shape.of_b}})
      require(term.start != c.start || (term.leading == c.leading && !is_transposed(operation)));
    const auto whole = [&](const Matrix& matrix, Operation operation) {
      return matrix.as(operation, shape.m, shape.n);
    };
    Problem problem{
        shape.m, shape.n, 0, 1, {whole(a, shape.of_a), {}, whole(c, Operation::Plain), whole(b, shape.of_b)}};
    run_scaled(self, problem, compute_type_for(c.type), factors);
  });
}

Status dgmm(Handle* handle, unsigned side, std::int64_t m, std::int64_t n, const Matrix& a, const Vector& x,
            const Matrix& c) {
  return with_handle(handle, [&](Handle& self) {
    constexpr unsigned right = 1;
    require(side <= right);
    Problem problem{m, n, 0, 1, {a.as(Operation::Plain, m, n), {}, c.as(Operation::Plain, m, n)}};
    problem.compute_in(compute_type_for(c.type));
    problem.arrays[ScaleA] = side == right ? x.as_row(n) : x.as_column(m);
    self.run(problem);
  });
}

}  // namespace

using In = const void*;
using Step = long long;

#define GEMM_FUNCTIONS(plain, letter, type, suffix, Size)                                                             \
  STAND_IN_API Status plain##suffix(Handle* handle, Operation of_a, Operation of_b, Size m, Size n, Size k, In alpha, \
                                    In a, Size lda, In b, Size ldb, In beta, void* c, Size ldc) {                     \
    return gemm(handle, {of_a, of_b, m, n, k}, {alpha, beta}, {a, type, lda}, {b, type, ldb}, {c, type, ldc},         \
                compute_type_for(type));                                                                              \
  }                                                                                                                   \
  STAND_IN_API Status cublas##letter##gemmBatched##suffix(Handle* handle, Operation of_a, Operation of_b, Size m,     \
                                                          Size n, Size k, In alpha, In a, Size lda, In b, Size ldb,   \
                                                          In beta, In c, Size ldc, Size batches) {                    \
    return gemm(handle, {of_a, of_b, m, n, k, batches}, {alpha, beta}, {a, type, lda, by_list},                       \
                {b, type, ldb, by_list}, {c, type, ldc, by_list}, compute_type_for(type));                            \
  }                                                                                                                   \
  STAND_IN_API Status cublas##letter##gemmStridedBatched##suffix(                                                     \
      Handle* handle, Operation of_a, Operation of_b, Size m, Size n, Size k, In alpha, In a, Size lda, Step a_step,  \
      In b, Size ldb, Step b_step, In beta, void* c, Size ldc, Step c_step, Size batches) {                           \
    return gemm(handle, {of_a, of_b, m, n, k, batches}, {alpha, beta}, {a, type, lda, {a_step}},                      \
                {b, type, ldb, {b_step}}, {c, type, ldc, {c_step}}, compute_type_for(type));                          \
  }

// The last argument picks one of NVIDIA's algorithms.
#define MIXED_GEMM_FUNCTIONS(suffix, Size)                                                                             \
  STAND_IN_API Status cublasSgemmEx##suffix(Handle* handle, Operation of_a, Operation of_b, Size m, Size n, Size k,    \
                                            In alpha, In a, DataType a_type, Size lda, In b, DataType b_type,          \
                                            Size ldb, In beta, void* c, DataType c_type, Size ldc) {                   \
    return gemm(handle, {of_a, of_b, m, n, k}, {alpha, beta}, {a, a_type, lda}, {b, b_type, ldb}, {c, c_type, ldc},    \
                ComputeType::F32);                                                                                     \
  }                                                                                                                    \
  STAND_IN_API Status cublasGemmEx##suffix(Handle* handle, Operation of_a, Operation of_b, Size m, Size n, Size k,     \
                                           In alpha, In a, DataType a_type, Size lda, In b, DataType b_type, Size ldb, \
                                           In beta, void* c, DataType c_type, Size ldc, ComputeType mode, int) {       \
    return gemm(handle, {of_a, of_b, m, n, k}, {alpha, beta}, {a, a_type, lda}, {b, b_type, ldb}, {c, c_type, ldc},    \
                mode);                                                                                                 \
  }                                                                                                                    \
  STAND_IN_API Status cublasGemmBatchedEx##suffix(Handle* handle, Operation of_a, Operation of_b, Size m, Size n,      \
                                                  Size k, In alpha, In a, DataType a_type, Size lda, In b,             \
                                                  DataType b_type, Size ldb, In beta, In c, DataType c_type, Size ldc, \
                                                  Size batches, ComputeType mode, int) {                               \
    return gemm(handle, {of_a, of_b, m, n, k, batches}, {alpha, beta}, {a, a_type, lda, by_list},                      \
                {b, b_type, ldb, by_list}, {c, c_type, ldc, by_list}, mode);                                           \
  }                                                                                                                    \
  STAND_IN_API Status cublasGemmStridedBatchedEx##suffix(                                                              \
      Handle* handle, Operation of_a, Operation of_b, Size m, Size n, Size k, In alpha, In a, DataType a_type,         \
      Size lda, Step a_step, In b, DataType b_type, Size ldb, Step b_step, In beta, void* c, DataType c_type,          \
      Size ldc, Step c_step, Size batches, ComputeType mode, int) {                                                    \
    return gemm(handle, {of_a, of_b, m, n, k, batches}, {alpha, beta}, {a, a_type, lda, {a_step}},                     \
                {b, b_type, ldb, {b_step}}, {c, c_type, ldc, {c_step}}, mode);                                         \
  }

#define BATCHED_GEMV_FUNCTIONS(letters, type, y_type, mode, suffix, Size)                                             \
  STAND_IN_API Status cublas##letters##gemvBatched##suffix(Handle* handle, Operation of_a, Size m, Size n, In alpha,  \
                                                           In a, Size lda, In x, Size incx, In beta, In y, Size incy, \
                                                           Size batches) {                                            \
    return gemv(handle, of_a, m, n, {alpha, beta}, {a, type, lda, by_list}, {x, type, incx, by_list},                 \
                {y, y_type, incy, by_list}, batches, mode);                                                           \
  }                                                                                                                   \
  STAND_IN_API Status cublas##letters##gemvStridedBatched##suffix(                                                    \
      Handle* handle, Operation of_a, Size m, Size n, In alpha, In a, Size lda, Step a_step, In x, Size incx,         \
      Step x_step, In beta, void* y, Size incy, Step y_step, Size batches) {                                          \
    return gemv(handle, of_a, m, n, {alpha, beta}, {a, type, lda, {a_step}}, {x, type, incx, {x_step}},               \
                {y, y_type, incy, {y_step}}, batches, mode);                                                          \
  }

#define FLOAT_MATRIX_FUNCTIONS(letter, type, suffix, Size)                                                            \
  GEMM_FUNCTIONS(cublas##letter##gemm_v2, letter, type, suffix, Size)                                                 \
  BATCHED_GEMV_FUNCTIONS(letter, type, type, compute_type_for(type), suffix, Size)                                    \
  STAND_IN_API Status cublas##letter##gemv_v2##suffix(Handle* handle, Operation of_a, Size m, Size n, In alpha, In a, \
                                                      Size lda, In x, Size incx, In beta, void* y, Size incy) {       \
    return gemv(handle, of_a, m, n, {alpha, beta}, {a, type, lda}, {x, type, incx}, {y, type, incy}, 1,               \
                compute_type_for(type));                                                                              \
  }                                                                                                                   \
  STAND_IN_API Status cublas##letter##ger_v2##suffix(Handle* handle, Size m, Size n, In alpha, In x, Size incx, In y, \
                                                     Size incy, void* a, Size lda) {                                  \
    return ger(handle, m, n, alpha, {x, type, incx}, {y, type, incy}, {a, type, lda});                                \
  }                                                                                                                   \
  STAND_IN_API Status cublas##letter##geam##suffix(Handle* handle, Operation of_a, Operation of_b, Size m, Size n,    \
                                                   In alpha, In a, Size lda, In beta, In b, Size ldb, void* c,        \
                                                   Size ldc) {                                                        \
    return geam(handle, {of_a, of_b, m, n}, {alpha, beta}, {a, type, lda}, {b, type, ldb}, {c, type, ldc});           \
  }                                                                                                                   \
  STAND_IN_API Status cublas##letter##dgmm##suffix(Handle* handle, unsigned side, Size m, Size n, In a, Size lda,     \
                                                   In x, Size incx, void* c, Size ldc) {                              \
    return dgmm(handle, side, m, n, {a, type, lda}, {x, type, incx}, {c, type, ldc});                                 \
  }

#define MATRIX_FUNCTIONS(suffix, Size)                                                        \
  FLOAT_MATRIX_FUNCTIONS(S, DataType::F32, suffix, Size)                                      \
  FLOAT_MATRIX_FUNCTIONS(D, DataType::F64, suffix, Size)                                      \
  GEMM_FUNCTIONS(cublasHgemm, H, DataType::F16, suffix, Size)                                 \
  MIXED_GEMM_FUNCTIONS(suffix, Size)                                                          \
  BATCHED_GEMV_FUNCTIONS(HSH, DataType::F16, DataType::F16, ComputeType::F32, suffix, Size)   \
  BATCHED_GEMV_FUNCTIONS(HSS, DataType::F16, DataType::F32, ComputeType::F32, suffix, Size)   \
  BATCHED_GEMV_FUNCTIONS(TST, DataType::BF16, DataType::BF16, ComputeType::F32, suffix, Size) \
  BATCHED_GEMV_FUNCTIONS(TSS, DataType::BF16, DataType::F32, ComputeType::F32, suffix, Size)

MATRIX_FUNCTIONS(, int)
MATRIX_FUNCTIONS(_64, std::int64_t)

}  // namespace warpsight::libraries::blas
