#include "engine/ptx/constant.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <stdexcept>
#include <string>

#include "support/short_float.h"

namespace warpsight::ptx {
namespace {

bool is_float(const Term& term) { return term.kind == Term::Kind::Float32 || term.kind == Term::Kind::Float64; }

double real_value(const Term& term) {
  if (term.kind == Term::Kind::Float32) return std::bit_cast<float>(static_cast<std::uint32_t>(term.bits));
  if (term.kind == Term::Kind::Float64) return std::bit_cast<double>(term.bits);
  return static_cast<double>(static_cast<std::int64_t>(term.bits));
}

Token real_token(double value) {
  Token token;
  token.kind = Term::Kind::Float64;
  token.bits = std::bit_cast<std::uint64_t>(value);
  return token;
}

std::uint64_t digits_value(std::string_view digits, int base, std::string_view whole) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error == std::errc::result_out_of_range) throw std::domain_error(std::string{whole} + " does not fit in 64 bits");
  if (error != std::errc{} || end != digits.end()) throw std::domain_error(std::string{whole} + " is not a number");
  return value;
}

template <class T>
bool compare(Operator relation, T left, T right) {
  switch (relation) {
    case Operator::Less: return left < right;
    case Operator::LessEqual: return left <= right;
    case Operator::Greater: return left > right;
    case Operator::GreaterEqual: return left >= right;
    case Operator::Equal: return left == right;
    case Operator::NotEqual: return left != right;
    default: throw std::domain_error("this operator needs integers");
  }
}

Token apply_to_reals(Operator binary, double left, double right) {
  switch (binary) {
    case Operator::Add: return real_token(left + right);
    case Operator::Subtract: return real_token(left - right);
    case Operator::Multiply: return real_token(left * right);
    case Operator::Divide: return real_token(left / right);
    default: return integer_token(compare(binary, left, right));
  }
}

}  // namespace

Token integer_token(std::uint64_t bits, bool is_unsigned) {
  Token token;
  token.kind = Term::Kind::Integer;
  token.bits = bits;
  token.is_unsigned = is_unsigned;
  return token;
}

Token integer_literal(std::string_view text) {
  std::string_view digits = text;
  const bool suffixed = digits.ends_with('U');
  if (suffixed) digits.remove_suffix(1);
  int base = 10;
  if (digits.size() > 1 && digits[0] == '0') {
    const char marker = static_cast<char>(digits[1] | 0x20);
    base = marker == 'x' ? 16 : marker == 'b' ? 2 : 8;
    digits.remove_prefix(base == 8 ? 1 : 2);
  }
  const std::uint64_t value = digits_value(digits, base, text);
  return integer_token(value, suffixed || value >> 63 != 0);
}

Token float_literal(std::string_view text) {
  const char marker = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : ' ';
  if (marker != 'f' && marker != 'd') {
    double value = 0;
    if (std::from_chars(text.begin(), text.end(), value).ec != std::errc{}) {
      throw std::domain_error(std::string{text} + " is out of range");
    }
    return real_token(value);
  }
  Token token;
  token.kind = marker == 'f' ? Term::Kind::Float32 : Term::Kind::Float64;
  token.bits = digits_value(text.substr(2), 16, text);
  return token;
}

std::uint64_t whole_number(const Token& token) {
  if (token.kind != Term::Kind::Integer) throw std::domain_error("an integer is needed here");
  return token.bits;
}

Token apply(Operator unary, const Token& operand) {
  if (unary == Operator::Not) return integer_token(whole_number(operand) == 0);
  if (unary == Operator::Complement) return integer_token(~whole_number(operand), true);
  Token result = operand;
  if (is_float(operand)) {
    result.bits ^= std::uint64_t{1} << (operand.kind == Term::Kind::Float32 ? 31 : 63);
  } else {
    result.bits = -operand.bits;
  }
  return result;
}

Token apply(Operator binary, const Token& left, const Token& right) {
  if (is_float(left) || is_float(right)) return apply_to_reals(binary, real_value(left), real_value(right));
  const std::uint64_t a = left.bits, b = right.bits;
  const auto signed_a = static_cast<std::int64_t>(a), signed_b = static_cast<std::int64_t>(b);
  const bool is_unsigned = left.is_unsigned || right.is_unsigned;
  if (b == 0 && (binary == Operator::Divide || binary == Operator::Remainder)) {
    throw std::domain_error("division by zero in a constant expression");
  }
  switch (binary) {
    case Operator::Add: return integer_token(a + b, is_unsigned);
    case Operator::Subtract: return integer_token(a - b, is_unsigned);
    case Operator::Multiply: return integer_token(a * b, is_unsigned);
    case Operator::Divide:
      if (is_unsigned) return integer_token(a / b, true);
      return integer_token(signed_b == -1 ? -a : static_cast<std::uint64_t>(signed_a / signed_b));
    case Operator::Remainder: return integer_token(a % b);
    case Operator::ShiftLeft: return integer_token(b < 64 ? a << b : 0, left.is_unsigned);
    case Operator::ShiftRight:
      if (left.is_unsigned) return integer_token(b < 64 ? a >> b : 0, true);
      return integer_token(static_cast<std::uint64_t>(signed_a >> std::min<std::uint64_t>(b, 63)));
    case Operator::BitAnd: return integer_token(a & b, true);
    case Operator::BitOr: return integer_token(a | b, true);
    case Operator::BitXor: return integer_token(a ^ b, true);
    case Operator::And: return integer_token(a != 0 && b != 0);
    case Operator::Or: return integer_token(a != 0 || b != 0);
    default: return integer_token(is_unsigned ? compare(binary, a, b) : compare(binary, signed_a, signed_b));
  }
}

Token cast(std::string_view type, const Token& operand) {
  if (type != "s64" && type != "u64") throw std::domain_error("a constant can only be cast to .s64 or .u64");
  return integer_token(whole_number(operand), type == "u64");
}

std::uint64_t literal_bits(const Term& literal, std::string_view type) {
  const unsigned bits = type_bits(type);
  if (type == "pred") return literal.bits != 0;
  const bool wants_float = type == "f32" || type == "f64" || type == "tf32";
  if (!is_float(literal) && !wants_float) {
    return bits == 0 || bits >= 64 ? literal.bits : literal.bits & ((std::uint64_t{1} << bits) - 1);
  }
  if (bits == 16) return (type == "bf16" ? bfloat_format : half_format).encode(real_value(literal));
  if (bits == 64) {
    return literal.kind == Term::Kind::Float64 ? literal.bits : std::bit_cast<std::uint64_t>(real_value(literal));
  }
  if (literal.kind == Term::Kind::Float32) return literal.bits;
  return std::bit_cast<std::uint32_t>(static_cast<float>(real_value(literal)));
}

}  // namespace warpsight::ptx
