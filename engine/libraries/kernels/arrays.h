#pragma once

#include <cstddef>

#include "engine/libraries/kernels/form.h"
#include "engine/libraries/kernels/ptx.h"

// How kernels reach their arguments and arrays, and compute with any type of element.

/// A field of the launch's Arguments.
#define KERNEL_ARGUMENT(field) argument_at(offsetof(Arguments, field), sizeof(Arguments::field))

namespace warpsight::libraries::ptx {

Value argument_at(std::size_t offset, std::size_t bytes);
/// The address at which the block's shared memory starts.
Value shared_start();

/// Arithmetic in the type of a kernel's sums.
struct Arithmetic {
  Element type;

  int bits() const { return 8 * bytes_of(type); }
  Values zeros(int count) const;
  Value add(const Value& a, const Value& b) const;
  Value multiply(const Value& a, const Value& b) const;
  void accumulate(const Value& sum, const Value& a, const Value& b) const;
  Value is_zero(const Value& a) const;
};

/// Neighbouring elements as they were loaded. They are converted apart, so that other work can hide the load.
struct Packed {
  Element type = Element::None;
  int count = 0;
  Values words;

  Values as(Element sum) const;
};

/// At most 16 bytes, from "global", "global.nc" or "shared". Lanes whose guard fails get zeros.
Packed load(const std::string& space, const Value& place, Element type, int count, const Value& guard = {});
void store(const std::string& space, const Value& place, const Packed& elements, const Value& guard = {});
Packed packed(const Values& sums, Element type, unsigned architecture);

/// Part of a row, in as few loads as its layout allows.
struct Fetched {
  std::vector<Packed> pieces;
  int count = 0;

  Values as(Element sum) const;
};

/// One batch of an array in global memory.
class GlobalArray {
 public:
  GlobalArray() = default;
  GlobalArray(const Form& form, Role role, const Value& batch);

  Value address(const Value& row, const Value& column) const;
  Fetched fetch(const Value& row, const Value& column, int count, const Value& guard = {}) const;
  void put(const Value& row, const Value& column, const Values& sums, const Value& guard) const;

  Layout layout;
  Value start, row_stride, column_stride;

 private:
  int piece_of(int count) const;

  std::string space_;
  unsigned architecture_ = 0;
};

/// One of the launch's pieces of work: a tile of one batch, and a stretch of k.
struct Work {
  Work(const Form& form, const Value& index);

  Value row, column, batch = 0, first_k = 0, end_k;
  Value output_batch = 0;
};

}  // namespace warpsight::libraries::ptx
