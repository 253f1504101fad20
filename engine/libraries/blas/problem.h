#pragma once

#include "engine/libraries/blas/abi.h"

namespace warpsight::libraries::blas {

/// An array in the GPU's memory. Strides are in elements.
struct Array {
  Element type = Element::None;
  Address address = 0;
  std::int64_t row = 0, column = 0, batch = 0;
  bool indirect = false;  ///< The address is that of a list of pointers, one for each batch.

  Array transposed(bool indeed = true) const {
    return indeed ? Array{type, address, column, row, batch, indirect} : *this;
  }
};

/// What any of cuBLAS's calls comes down to. `Role` says what is computed.
struct Problem {
  std::int64_t rows = 1, columns = 1, depth = 0, batches = 1;
  std::array<Array, roles> arrays{};
  double alpha = 1, beta = 0;  ///< Unless the arrays of those names are present.
  Element sum = Element::F32;
  Activation activation = Activation::None;
  bool allows_tf32 = false, allows_short_sums = false;

  /// Sets `sum`, and what the mode allows. Gives the type of alpha and beta.
  Element compute_in(ComputeType mode);
  /// Sets alpha or beta, from the host's memory or the GPU's.
  void set_factor(Role role, const void* factor, Element type, bool on_device);

  bool has(Role role) const { return arrays[role].type != Element::None; }
  bool is_product() const { return has(B); }
  bool is_empty() const { return rows == 0 || columns == 0 || batches == 0; }

  /// Refuses a mix of types that has no kernel on a GPU of this architecture.
  void check_types(unsigned architecture) const;
  /// The same problem as the kernels want it: without the arrays that a factor of 0 hides, and turned so that D lies
  /// by rows or has only one.
  Problem normalized() const;
  /// The part of a Form that follows from the problem alone.
  Form form(unsigned architecture) const;
};

}  // namespace warpsight::libraries::blas
