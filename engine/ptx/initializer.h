#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "engine/ptx/constant.h"
#include "engine/ptx/module.h"

namespace warpsight::ptx {

/// Flattens nested braces into a variable's bytes and relocations. Throws std::domain_error for what does not fit.
class Initializer {
 public:
  /// `dimensions` has the vector's length last; the first may be 0, for as many as are given.
  Initializer(Variable& variable, std::string_view type, std::vector<std::uint64_t> dimensions);

  void open();
  void close();
  void add(const Token& value);
  /// `0xff00(value)`: one byte of it.
  void add_masked(std::uint64_t mask, Token value);

 private:
  /// How many elements a list at `depth` has room for; 0 if there is no limit.
  std::uint64_t capacity(std::size_t depth) const;
  void place(const Token& value, unsigned first_byte, unsigned bytes);

  Variable& variable_;
  std::string_view type_;
  unsigned element_bytes_;
  std::vector<std::uint64_t> dimensions_;
  std::vector<std::uint64_t> starts_;  ///< The first element of each open list.
  std::uint64_t next_ = 0;
};

}  // namespace warpsight::ptx
