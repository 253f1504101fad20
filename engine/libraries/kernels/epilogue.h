#pragma once

#include "engine/libraries/kernels/arrays.h"

namespace warpsight::libraries::ptx {

/// Turns sums into elements of D, for every kind of kernel. It leaves out what lies outside D.
class Epilogue {
 public:
  /// A thread's `count` neighbouring columns in some rows, with what they need from memory.
  struct Strip {
    Values rows;
    Value column;
    std::vector<std::array<Fetched, roles>> inputs;
  };

  Epilogue(const Form& form, const Value& batch);

  /// The most columns that a strip may have. Its first column must be a multiple of their number.
  int width() const { return form_.layouts[D].width; }
  Strip fetch(const Values& rows, const Value& column, int count) const;
  void finish(const Strip& strip, std::size_t row, const Values& sums) const;
  /// The elements of D, for a kernel that stores them itself. There must be no Auxiliary and no Largest.
  Values results(const Strip& strip, std::size_t row, const Values& sums) const;
  /// The strip with the columns of another lane. No input may depend on both the row and the column.
  Strip from_lane(Strip strip, const Value& lane) const;
  /// After the last strip.
  void close() const;

 private:
  /// Before the activation.
  Values combined(const Strip& strip, std::size_t row, const Values& sums) const;
  Values scaled(Values values, const Strip& strip, std::size_t row, Role scale) const;
  Value activated(const Value& value) const;

  const Form& form_;
  Arithmetic math_;
  std::array<GlobalArray, roles> arrays_;
  Value rows_, columns_, alpha_, beta_, largest_;
};

/// The shared memory with which one warp rearranges its sums.
constexpr int staging_bytes = 16 * 40 * 4;

/// Stores 16 rows of a warp's sums, which are in the order of the tensor cores: four for each 8 columns.
void store_tensor_sums(const Epilogue& epilogue, const Values& sums, const Value& row, const Value& column,
                       const Value& staging);

}  // namespace warpsight::libraries::ptx
