#pragma once

#include <cstdint>
#include <string_view>

#include "engine/ptx/body.h"

// Literals and constant expressions, which PTX evaluates as 64-bit integers or as doubles.

namespace warpsight::ptx {

/// What a token or an expression stands for. It is plain data, so that the parser's stack is cheap.
struct Token : Term {
  bool is_unsigned = false;
  bool generic = false;  ///< `generic(name)` in an initializer.
};

enum class Operator : std::uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  ShiftLeft,
  ShiftRight,
  BitAnd,
  BitOr,
  BitXor,
  And,
  Or,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  Equal,
  NotEqual,
  Negate,
  Not,
  Complement,
};

Token integer_token(std::uint64_t bits, bool is_unsigned = false);

// These throw std::domain_error, to which the parser adds the place.
Token integer_literal(std::string_view text);
Token float_literal(std::string_view text);
Token apply(Operator unary, const Token& operand);
Token apply(Operator binary, const Token& left, const Token& right);
Token cast(std::string_view type, const Token& operand);
std::uint64_t whole_number(const Token& token);

/// A literal as an operand or an initializer of `type`: 1.5 as "f32" gives f32's bits.
std::uint64_t literal_bits(const Term& literal, std::string_view type);

}  // namespace warpsight::ptx
