// cuBLAS's handle and its settings, the names of its statuses, and its copies.

#include "engine/libraries/blas/handle.h"

namespace warpsight::libraries::blas {
namespace {

constexpr std::size_t own_workspace_bytes = std::size_t{16} << 20;
constexpr int reduction_flag = 16;

Status copy_rows(std::int64_t row_elements, std::int64_t rows, std::int64_t bytes, const void* from,
                 std::int64_t from_pitch, void* to, std::int64_t to_pitch, std::optional<Stream> stream) {
  return guarded([&] {
    require(row_elements >= 0 && rows >= 0 && bytes > 0 && from_pitch > 0 && to_pitch > 0);
    if (row_elements == 0 || rows == 0) return;
    check(enter_context(), Status::NotInitialized);
    const auto size = [&](std::int64_t elements) { return static_cast<std::size_t>(elements * bytes); };
    if (rows == 1 || (from_pitch == row_elements && to_pitch == row_elements)) {
      check(cuMemcpyAsync(address_of(to), address_of(from), size(rows * row_elements), stream.value_or(nullptr)),
            Status::MappingError);
    } else {
      const CopyOfRows copy{{.address = from, .pitch = size(from_pitch)},
                            {.address = to, .pitch = size(to_pitch)},
                            size(row_elements),
                            static_cast<std::size_t>(rows)};
      check(cuMemcpy2DAsync_v2(&copy, stream.value_or(nullptr)), Status::MappingError);
    }
    if (!stream) check(cuStreamSynchronize(nullptr), Status::MappingError);
  });
}

std::pair<const char*, const char*> words_for(Status status) {
  switch (status) {
    case Status::Success: return {"CUBLAS_STATUS_SUCCESS", "success"};
    case Status::NotInitialized: return {"CUBLAS_STATUS_NOT_INITIALIZED", "there is no handle, or no GPU"};
    case Status::AllocationFailed: return {"CUBLAS_STATUS_ALLOC_FAILED", "memory ran out"};
    case Status::InvalidValue: return {"CUBLAS_STATUS_INVALID_VALUE", "an argument is invalid"};
    case Status::ArchitectureMismatch: return {"CUBLAS_STATUS_ARCH_MISMATCH", "the GPU lacks a feature"};
    case Status::MappingError: return {"CUBLAS_STATUS_MAPPING_ERROR", "a copy failed"};
    case Status::ExecutionFailed: return {"CUBLAS_STATUS_EXECUTION_FAILED", "a kernel failed"};
    case Status::InternalError: return {"CUBLAS_STATUS_INTERNAL_ERROR", "a kernel could not be loaded"};
    case Status::NotSupported: return {"CUBLAS_STATUS_NOT_SUPPORTED", "Warpsight's stand-in does not support this"};
  }
  return {"CUBLAS_STATUS_UNKNOWN", "an unknown status"};
}

}  // namespace

bool Handle::allows_tf32() const {
  constexpr int any_tensor_cores = 1, tf32 = 3;
  const int mode = math_mode & ~reduction_flag;
  return mode == any_tensor_cores || mode == tf32;
}

Queue Handle::queue() {
  if (given_workspace) return {gpu, stream, *given_workspace};
  check(enter_context(), Status::NotInitialized);
  // A graph may run on any stream, and outlive the handle.
  int capture = 0;
  if (cuStreamIsCapturing(stream, &capture) != 0 || capture != 0) return {gpu, stream};
  const std::lock_guard lock{mutex};
  unsigned long long number = 0;
  check(cuStreamGetId(stream, &number));
  Address& own = own_workspaces[number];
  if (own == 0) {
    int mode = 2;  // Relaxed, so that the allocation does not spoil another stream's capture.
    cuThreadExchangeStreamCaptureMode(&mode);
    if (cuMemAlloc_v2(&own, own_workspace_bytes) != 0) own = 0;
    cuThreadExchangeStreamCaptureMode(&mode);
  }
  return {gpu, stream, {own, own == 0 ? 0 : own_workspace_bytes}};
}

void Handle::run(const Problem& problem) {
  const auto would_split = [&] {
    problem.check_types(gpu.architecture);
    const Problem normal = problem.normalized();
    if (normal.is_empty() || !normal.is_product()) return false;
    const std::optional<Plan> plan = plan_product(normal, gpu, own_workspace_bytes);
    return plan && plan->splits > 1;
  };
  compute(problem, given_workspace || would_split() ? queue() : Queue{gpu, stream});
}

STAND_IN_API Status cublasCreate_v2(Handle** handle) {
  return guarded([&] {
    Handle*& result = need(handle);
    result = new Handle{current_gpu()};
  });
}

STAND_IN_API Status cublasDestroy_v2(Handle* handle) {
  if (handle == nullptr) return Status::NotInitialized;
  for (const auto& [number, address] : handle->own_workspaces) {
    if (address != 0) cuMemFree_v2(address);
  }
  delete handle;
  return Status::Success;
}

/// As documented, this also forgets the caller's workspace.
STAND_IN_API Status cublasSetStream_v2(Handle* handle, Stream stream) {
  return with_handle(handle, [&](Handle& self) {
    self.stream = stream;
    self.given_workspace.reset();
  });
}

STAND_IN_API Status cublasSetWorkspace_v2(Handle* handle, void* workspace, std::size_t bytes) {
  return with_handle(handle, [&](Handle& self) {
    require(address_of(workspace) % 256 == 0);
    self.given_workspace = {address_of(workspace), workspace == nullptr ? 0 : bytes};
  });
}

STAND_IN_API Status cublasSetPointerMode_v2(Handle* handle, unsigned mode) {
  return with_handle(handle, [&](Handle& self) {
    require(mode <= 1);
    self.pointers_on_device = mode == 1;
  });
}

STAND_IN_API Status cublasSetMathMode(Handle* handle, int mode) {
  return with_handle(handle, [&](Handle& self) {
    require(mode >= 0 && mode < 2 * reduction_flag);
    self.math_mode = mode;
  });
}

/// It changes nothing: no sum here depends on the order of atomics.
STAND_IN_API Status cublasSetAtomicsMode(Handle* handle, int mode) {
  return with_handle(handle, [&](Handle& self) {
    require(mode == 0 || mode == 1);
    self.atomics_mode = mode;
  });
}

STAND_IN_API Status cublasSetSmCountTarget(Handle* handle, int sms) {
  return with_handle(handle, [&](Handle& self) {
    require(sms >= 0);
    self.sm_target = sms;
    self.gpu = current_gpu();
    if (sms > 0) self.gpu.sms = std::min(self.gpu.sms, sms);
  });
}

#define HANDLE_GETTER(name, Type, field)                                         \
  STAND_IN_API Status name(Handle* handle, Type* value) {                        \
    return with_handle(handle, [&](Handle& self) { need(value) = self.field; }); \
  }
HANDLE_GETTER(cublasGetStream_v2, Stream, stream)
HANDLE_GETTER(cublasGetPointerMode_v2, int, pointers_on_device)
HANDLE_GETTER(cublasGetMathMode, int, math_mode)
HANDLE_GETTER(cublasGetAtomicsMode, int, atomics_mode)
HANDLE_GETTER(cublasGetSmCountTarget, int, sm_target)

STAND_IN_API const char* cublasGetStatusName(Status status) { return words_for(status).first; }
STAND_IN_API const char* cublasGetStatusString(Status status) { return words_for(status).second; }
STAND_IN_API const char* cublasLtGetStatusName(Status status) { return words_for(status).first; }
STAND_IN_API const char* cublasLtGetStatusString(Status status) { return words_for(status).second; }

// The addresses say which way a copy goes.
#define COPY_FUNCTIONS(way, suffix, Size)                                                                              \
  STAND_IN_API Status cublas##way##Vector##suffix(Size count, Size bytes, const void* from, Size from_step, void* to,  \
                                                  Size to_step) {                                                      \
    return copy_rows(1, count, bytes, from, from_step, to, to_step, std::nullopt);                                     \
  }                                                                                                                    \
  STAND_IN_API Status cublas##way##VectorAsync##suffix(Size count, Size bytes, const void* from, Size from_step,       \
                                                       void* to, Size to_step, Stream stream) {                        \
    return copy_rows(1, count, bytes, from, from_step, to, to_step, stream);                                           \
  }                                                                                                                    \
  STAND_IN_API Status cublas##way##Matrix##suffix(Size rows, Size columns, Size bytes, const void* from, Size from_ld, \
                                                  void* to, Size to_ld) {                                              \
    return copy_rows(rows, columns, bytes, from, from_ld, to, to_ld, std::nullopt);                                    \
  }                                                                                                                    \
  STAND_IN_API Status cublas##way##MatrixAsync##suffix(Size rows, Size columns, Size bytes, const void* from,          \
                                                       Size from_ld, void* to, Size to_ld, Stream stream) {            \
    return copy_rows(rows, columns, bytes, from, from_ld, to, to_ld, stream);                                          \
  }
COPY_FUNCTIONS(Set, , int)
COPY_FUNCTIONS(Get, , int)
COPY_FUNCTIONS(Set, _64, std::int64_t)
COPY_FUNCTIONS(Get, _64, std::int64_t)

}  // namespace warpsight::libraries::blas
