#pragma once

#include <algorithm>

#include "engine/libraries/blas/problem.h"

// BLAS's ways to pass matrices and vectors.

namespace warpsight::libraries::blas {

/// How the matrices or vectors of a batch are found.
struct Batching {
  std::int64_t stride = 0;
  bool is_list = false;
};
constexpr Batching by_list{0, true};

/// A matrix that is stored by columns.
struct Matrix {
  const void* start;
  DataType type;
  std::int64_t leading;
  Batching batching = {};

  /// What `operation` makes of it, which has this shape.
  Array as(Operation operation, std::int64_t rows, std::int64_t columns) const {
    const bool turned = is_transposed(operation);
    require(rows >= 0 && columns >= 0 && leading >= std::max<std::int64_t>(1, turned ? columns : rows));
    return Array{element_of(type), address_of(start), 1, leading, batching.stride, batching.is_list}.transposed(turned);
  }
};

struct Vector {
  const void* start;
  DataType type;
  std::int64_t step;
  Batching batching = {};

  /// With a negative step, the first element lies last.
  Array as_row(std::int64_t count) const {
    const Element element = element_of(type);
    if (step < 0 && batching.is_list) refuse("a negative increment in a list of vectors");
    const std::int64_t first = step < 0 && count > 0 ? (1 - count) * step : 0;
    return {element, address_of(start) + first * bytes_of(element), 0, step, batching.stride, batching.is_list};
  }
  Array as_column(std::int64_t count) const { return as_row(count).transposed(); }
};

/// For the functions that have one type in their names.
inline ComputeType compute_type_for(DataType type) {
  return type == DataType::F64   ? ComputeType::F64
         : type == DataType::F16 ? ComputeType::F16
         : type == DataType::S32 ? ComputeType::S32
                                 : ComputeType::F32;
}

}  // namespace warpsight::libraries::blas
