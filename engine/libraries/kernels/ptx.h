#pragma once

#include <array>
#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

// A small language for writing PTX. C++'s own loops and conditions run while the kernel is written, so they unroll and
// specialize it. `repeat` and `when` are the kernel's.

namespace warpsight::libraries::ptx {

/// A register, a constant or any other operand.
struct Value {
  std::string text;
  int bits = 32;  ///< 1 for a predicate.

  Value() = default;
  Value(int constant) : text(std::to_string(constant)) {}
  explicit Value(std::string spelling, int size = 32) : text(std::move(spelling)), bits(size) {}

  bool empty() const { return text.empty(); }
};
using Values = std::vector<Value>;

/// While one exists, the functions below add to its kernel.
class Writer {
 public:
  Writer();
  ~Writer();
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  /// The declarations and instructions, in braces.
  std::string body() const;

  Value new_register(int bits);
  std::string new_label() { return "$L" + std::to_string(labels_++); }
  void add(const std::string& line) { text_ += line; }

 private:
  std::string text_;
  std::array<int, 4> registers_{};
  int labels_ = 0;
};

Value fresh(int bits = 32);
/// An instruction, for the lanes where `guard` holds. An empty guard always does.
void emit_if(const Value& guard, const std::string& opcode, const Values& operands);
inline void emit(const std::string& opcode, const Values& operands = {}) { emit_if({}, opcode, operands); }
/// An instruction whose first operand is a new register, which it gives.
Value compute(const std::string& opcode, Values sources, int bits = 32);

void assign(const Value& target, const Value& source);
/// A register that starts as `initial`, for `assign` to change.
Value variable(const Value& initial);
Value special(const std::string& name);
Value real(float constant);
Value real(double constant);
Value zero(int bits);

Value at(const Value& address, int offset = 0);
/// "{a, b}", even of one.
Value braced(const Values& values);

// Signed integers. Division and remainder are of numbers that are not negative, by powers of two.
Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
Value operator/(const Value& a, int power_of_two);
Value operator%(const Value& a, int power_of_two);
Value operator<(const Value& a, const Value& b);
Value equal(const Value& a, const Value& b);
Value both(const Value& a, const Value& b);
Value minimum(const Value& a, const Value& b);
Value select(const Value& condition, const Value& yes, const Value& no);
/// A 64-bit address, plus index * stride.
Value advanced(const Value& address, const Value& index, const Value& stride);
/// The value of the lane whose number differs by the bits of `mask`.
Value exchanged(const Value& value, int mask);

void when(const Value& condition, const std::function<void()>& body);
/// Runs `body` once, and again while the predicate that it gives holds.
void repeat(const std::function<Value()>& body);

}  // namespace warpsight::libraries::ptx
