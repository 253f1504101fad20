#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "tests/libraries/interface.h"

/// Such as 90.
int architecture();
bool gpu_has(Type type);
int size_of(Type type);

/// The names of the kernels that have been launched since the last call.
std::vector<std::string> launched_kernels();

using Elements = std::function<double(int row, int column, int batch)>;

/// Whole numbers from -3 to 3, which every type holds, and whose sums are exact in any order.
Elements small_numbers(unsigned seed);

struct Storage {
  Type type = F32;
  bool by_rows = false;
  int padding = 0;  ///< Elements between lines.
  int offset = 0;   ///< Elements before the first, which spoil its alignment.
  int batches = 1;
};

/// A matrix on the GPU. What lies between its elements is NaN, so reading it spoils a result.
class Matrix {
 public:
  Matrix(int row_count, int column_count, const Storage& how, const Elements& elements);
  ~Matrix();
  Matrix(const Matrix&) = delete;
  Matrix& operator=(const Matrix&) = delete;

  /// It must hold these, rounded to its type, and be unchanged in between.
  testing::AssertionResult holds(const Elements& expected, double tolerance = 0) const;
  const void* pointer() const;

  int rows, columns;
  Storage storage;
  int leading;
  long long batch_stride;
  Address address = 0;
  Opaque layout = nullptr;

 private:
  std::vector<std::uint8_t> image_of(const Elements& elements) const;

  Address allocation_ = 0;
};

/// The product of `a` and `b`, computed on the host.
Elements product_of(const Elements& a, const Elements& b, int depth);
Elements transposed(const Elements& elements, bool indeed = true);
Elements constant(double value);

class BlasTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  Opaque handle = nullptr;
};
