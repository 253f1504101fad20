// cuBLAS's functions on vectors. Each also has a form with 64-bit sizes.

#include <cstring>
#include <functional>

#include "engine/libraries/blas/handle.h"
#include "engine/libraries/blas/operands.h"

namespace warpsight::libraries::blas {
namespace {

/// Lets `produce` write one number to where the pointer mode says. For the host, it waits until that is there.
void deliver(Handle& handle, void* result, Element type,
             const std::function<void(const Array&, const Queue&)>& produce) {
  require(result != nullptr);
  Queue queue = handle.queue();
  if (handle.pointers_on_device) return produce({type, address_of(result)}, queue);
  constexpr std::size_t slot_bytes = 256;
  const Address slot = queue.workspace.address;
  require(queue.workspace.bytes >= slot_bytes, Status::AllocationFailed);
  queue.workspace = queue.workspace.without_first(slot_bytes);
  const std::lock_guard lock{handle.mutex};  // Another thread would use the same slot.
  produce({type, slot}, queue);
  check(cuMemcpyAsync(address_of(result), slot, bytes_of(type), queue.stream));
  check(cuStreamSynchronize(queue.stream));
}

Element sum_for(DataType type) { return type == DataType::F64 ? Element::F64 : Element::F32; }

Status dot(Handle* handle, std::int64_t count, const Vector& x, const Vector& y, void* result, DataType type) {
  return with_handle(handle, [&](Handle& self) {
    deliver(self, result, element_of(type), [&](const Array& target, const Queue& queue) {
      compute({.depth = std::max<std::int64_t>(count, 0),
               .arrays = {x.as_row(count), y.as_row(count), target},
               .sum = sum_for(x.type)},
              queue);
    });
  });
}

Status measure_vector(Handle* handle, Method method, std::int64_t count, const Vector& x, void* result, Element type) {
  return with_handle(handle, [&](Handle& self) {
    const Array elements = x.as_row(count);
    Problem{.arrays = {elements}, .sum = sum_for(x.type)}.check_types(self.gpu.architecture);
    deliver(self, result, type, [&](const Array& target, const Queue& queue) {
      if (count > 0 && x.step > 0) return measure(method, elements, count, target, queue);
      compute({.arrays = {Array{}, {}, target}, .sum = bytes_of(type) < 4 ? Element::F32 : type}, queue);
    });
  });
}

Status norm(Handle* handle, std::int64_t count, const Vector& x, void* result, DataType type) {
  Element element{};
  const Status status = guarded([&] {
    element = element_of(type);
    if (type != x.type) refuse("a norm of another type than its vector's");
  });
  return status != Status::Success ? status : measure_vector(handle, Method::Norm, count, x, result, element);
}

/// y = alpha * x, plus the old y if `adds`. With no alpha it is a copy.
Status update(Handle* handle, std::int64_t count, std::optional<Vector> alpha, const Vector& x, const Vector& y,
              bool adds) {
  return with_handle(handle, [&](Handle& self) {
    if (count <= 0) return;
    Problem problem{.columns = count,
                    .arrays = {x.as_row(count), {}, y.as_row(count), y.as_row(count)},
                    .beta = adds ? 1.0 : 0.0,
                    .sum = sum_for(y.type)};
    if (alpha && alpha->type != DataType::F16 && element_of(alpha->type) != problem.sum)
      refuse("a factor in " + name_of(element_of(alpha->type)) + " for a vector in " + name_of(element_of(y.type)));
    if (alpha) self.set_factor(problem, Alpha, alpha->start, element_of(alpha->type));
    self.run(problem);
  });
}

Status scale(Handle* handle, std::int64_t count, const Vector& alpha, const Vector& x) {
  return update(handle, x.step > 0 ? count : 0, alpha, x, x, false);
}

}  // namespace

#define FLOAT_VECTOR_FUNCTIONS(letter, type, suffix, Size)                                                             \
  STAND_IN_API Status cublas##letter##dot_v2##suffix(Handle* handle, Size n, const void* x, Size incx, const void* y,  \
                                                     Size incy, void* result) {                                        \
    return dot(handle, n, {x, type, incx}, {y, type, incy}, result, type);                                             \
  }                                                                                                                    \
  STAND_IN_API Status cublas##letter##nrm2_v2##suffix(Handle* handle, Size n, const void* x, Size incx,                \
                                                      void* result) {                                                  \
    return norm(handle, n, {x, type, incx}, result, type);                                                             \
  }                                                                                                                    \
  STAND_IN_API Status cublas##letter##asum_v2##suffix(Handle* handle, Size n, const void* x, Size incx,                \
                                                      void* result) {                                                  \
    return measure_vector(handle, Method::AbsoluteSum, n, {x, type, incx}, result, sum_for(type));                     \
  }                                                                                                                    \
  STAND_IN_API Status cublas##letter##axpy_v2##suffix(Handle* handle, Size n, const void* alpha, const void* x,        \
                                                      Size incx, void* y, Size incy) {                                 \
    return update(handle, n, Vector{alpha, type}, {x, type, incx}, {y, type, incy}, true);                             \
  }                                                                                                                    \
  STAND_IN_API Status cublas##letter##scal_v2##suffix(Handle* handle, Size n, const void* alpha, void* x, Size incx) { \
    return scale(handle, n, {alpha, type}, {x, type, incx});                                                           \
  }                                                                                                                    \
  STAND_IN_API Status cublas##letter##copy_v2##suffix(Handle* handle, Size n, const void* x, Size incx, void* y,       \
                                                      Size incy) {                                                     \
    return update(handle, n, std::nullopt, {x, type, incx}, {y, type, incy}, false);                                   \
  }

// The last argument is the type to compute in, which the vectors' type leaves no choice of.
#define VECTOR_FUNCTIONS(suffix, Size)                                                                              \
  FLOAT_VECTOR_FUNCTIONS(S, DataType::F32, suffix, Size)                                                            \
  FLOAT_VECTOR_FUNCTIONS(D, DataType::F64, suffix, Size)                                                            \
  STAND_IN_API Status cublasDotEx##suffix(Handle* handle, Size n, const void* x, DataType x_type, Size incx,        \
                                          const void* y, DataType y_type, Size incy, void* result, DataType type,   \
                                          DataType) {                                                               \
    return dot(handle, n, {x, x_type, incx}, {y, y_type, incy}, result, type);                                      \
  }                                                                                                                 \
  STAND_IN_API Status cublasNrm2Ex##suffix(Handle* handle, Size n, const void* x, DataType x_type, Size incx,       \
                                           void* result, DataType type, DataType) {                                 \
    return norm(handle, n, {x, x_type, incx}, result, type);                                                        \
  }                                                                                                                 \
  STAND_IN_API Status cublasAxpyEx##suffix(Handle* handle, Size n, const void* alpha, DataType type, const void* x, \
                                           DataType x_type, Size incx, void* y, DataType y_type, Size incy,         \
                                           DataType) {                                                              \
    return update(handle, n, Vector{alpha, type}, {x, x_type, incx}, {y, y_type, incy}, true);                      \
  }                                                                                                                 \
  STAND_IN_API Status cublasScalEx##suffix(Handle* handle, Size n, const void* alpha, DataType type, void* x,       \
                                           DataType x_type, Size incx, DataType) {                                  \
    return scale(handle, n, {alpha, type}, {x, x_type, incx});                                                      \
  }

VECTOR_FUNCTIONS(, int)
VECTOR_FUNCTIONS(_64, std::int64_t)

#define INDEX_FUNCTION(name, method, type)                                                             \
  STAND_IN_API Status name(Handle* handle, int n, const void* x, int incx, int* result) {              \
    return measure_vector(handle, Method::method, n, {x, DataType::type, incx}, result, Element::S32); \
  }
INDEX_FUNCTION(cublasIsamax_v2, IndexOfLargest, F32)
INDEX_FUNCTION(cublasIdamax_v2, IndexOfLargest, F64)
INDEX_FUNCTION(cublasIsamin_v2, IndexOfSmallest, F32)
INDEX_FUNCTION(cublasIdamin_v2, IndexOfSmallest, F64)

}  // namespace warpsight::libraries::blas
