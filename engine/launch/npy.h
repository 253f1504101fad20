#pragma once

#include <fstream>
#include <string>
#include <vector>

#include "engine/launch/element.h"
#include "support/output.h"

// NumPy's file format, for arrays of plain numbers in row-major order.

namespace warpsight::launch {

struct ArrayType {
  Element element;
  std::vector<std::uint64_t> shape;

  /// These stop at the largest number in place of overflowing.
  std::uint64_t count() const;
  std::uint64_t bytes() const;
};

class NpyReader {
 public:
  /// Throws InputError if the file is not an array that we can read, or is cut short.
  explicit NpyReader(std::string path);

  const ArrayType& type() const { return type_; }
  /// Throws InputError for a value that `element` cannot hold.
  void read(Element element, std::byte* destination);

 private:
  std::string read_header();

  std::string path_;
  std::ifstream file_;
  ArrayType type_;
};

FileKind npy_kind();

/// Replaces `path` only once the whole file is written. NumPy has no bf16, so that is widened to f32.
void write_npy(const std::string& path, const ArrayType& type, const std::byte* data);

}  // namespace warpsight::launch
