#pragma once

#include <new>
#include <string>

#include "engine/libraries/host/driver.h"
#include "engine/libraries/host/export.h"
#include "engine/libraries/host/messages.h"
#include "engine/libraries/kernels/form.h"

// The numbers in cuBLAS's documented interface, and how a call ends in an error.

namespace warpsight::libraries::blas {

enum class Status : int {
  Success = 0,
  NotInitialized = 1,
  AllocationFailed = 3,
  InvalidValue = 7,
  ArchitectureMismatch = 8,
  MappingError = 11,
  ExecutionFailed = 13,
  InternalError = 14,
  NotSupported = 15,
};

enum class DataType : int { F32 = 0, F64 = 1, F16 = 2, S8 = 3, S32 = 10, BF16 = 14, E4M3 = 28, E5M2 = 29 };

enum class ComputeType : int {
  F16 = 64,
  F16Pedantic = 65,
  F32 = 68,
  F32Pedantic = 69,
  F64 = 70,
  F64Pedantic = 71,
  S32 = 72,
  S32Pedantic = 73,
  F32FastF16 = 74,
  F32FastBF16 = 75,
  F32FastTF32 = 77,
  F32Emulated = 78,
  F64Emulated = 79,
};

/// The types are real, so the conjugate transpose is the transpose.
enum class Operation : int { Plain, Transposed, ConjugateTransposed };

/// It never leaves the library: `guarded` returns the status.
struct Error {
  Status status;
};

inline void require(bool condition, Status otherwise = Status::InvalidValue) {
  if (!condition) throw Error{otherwise};
}

/// For a call of the driver.
inline void check(int status, Status otherwise = Status::ExecutionFailed) { require(status == 0, otherwise); }

[[noreturn]] inline void refuse(const std::string& what) {
  report_refusal("cuBLAS", what);
  throw Error{Status::NotSupported};
}

template <class T>
T& need(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

template <class Body>
Status guarded(const Body& body) {
  try {
    body();
    return Status::Success;
  } catch (const Error& error) {
    return error.status;
  } catch (const std::bad_alloc&) {
    return Status::AllocationFailed;
  }
}

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

inline bool is_transposed(Operation operation) {
  require(operation >= Operation::Plain && operation <= Operation::ConjugateTransposed);
  return operation != Operation::Plain;
}

inline Element element_of(DataType type) {
  switch (type) {
    case DataType::F32: return Element::F32;
    case DataType::F64: return Element::F64;
    case DataType::F16: return Element::F16;
    case DataType::S8: return Element::S8;
    case DataType::S32: return Element::S32;
    case DataType::BF16: return Element::BF16;
    case DataType::E4M3: return Element::E4M3;
    case DataType::E5M2: return Element::E5M2;
  }
  refuse("cudaDataType " + std::to_string(static_cast<int>(type)) + " (complex, unsigned or narrower than 8 bits)");
}

}  // namespace warpsight::libraries::blas
