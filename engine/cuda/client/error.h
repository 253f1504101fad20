#pragma once

#include "engine/cuda/status.h"

namespace warpsight::cuda::client {

/// Ends a CUDA call. It never leaves the library: the entry point returns the status.
struct Error {
  Status status;
};

[[noreturn]] inline void fail(Status status) { throw Error{status}; }

inline void require(bool condition, Status otherwise = Status::InvalidValue) {
  if (!condition) fail(otherwise);
}

/// What an argument points to, which may not be null.
template <class T>
T& need(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

/// Stores an optional result.
template <class T, class U>
void give(T* pointer, const U& value) {
  if (pointer != nullptr) *pointer = static_cast<T>(value);
}

}  // namespace warpsight::cuda::client
