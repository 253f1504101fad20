#include "engine/libraries/kernels/ptx.h"

#include <bit>
#include <cinttypes>
#include <cstdio>

namespace warpsight::libraries::ptx {
namespace {

thread_local Writer* writer = nullptr;

struct RegisterKind {
  int bits;
  const char *type, *prefix;
};
constexpr RegisterKind register_kinds[] = {{1, "pred", "%p"}, {16, "b16", "%h"}, {32, "b32", "%r"}, {64, "b64", "%rd"}};

std::string joined(const Values& values) {
  std::string text;
  for (const Value& value : values) text += (text.empty() ? "" : ", ") + value.text;
  return text;
}

/// Constants that are floats need an instruction for floats.
std::string type_for(const Value& value) {
  if (value.bits == 1) return ".pred";
  return (value.text.starts_with("0f") || value.text.starts_with("0d") ? ".f" : ".b") + std::to_string(value.bits);
}

}  // namespace

Writer::Writer() { writer = this; }
Writer::~Writer() { writer = nullptr; }

std::string Writer::body() const {
  std::string declarations;
  for (std::size_t kind = 0; kind < registers_.size(); ++kind) {
    if (registers_[kind] == 0) continue;
    declarations += std::string{"  .reg ."} + register_kinds[kind].type + ' ' + register_kinds[kind].prefix + '<' +
                    std::to_string(registers_[kind]) + ">;\n";
  }
  return "{\n" + declarations + text_ + "  ret;\n}\n";
}

Value Writer::new_register(int bits) {
  std::size_t kind = 0;
  while (register_kinds[kind].bits != bits) ++kind;
  return Value{register_kinds[kind].prefix + std::to_string(registers_[kind]++), bits};
}

Value fresh(int bits) { return writer->new_register(bits); }

void emit_if(const Value& guard, const std::string& opcode, const Values& operands) {
  writer->add((guard.empty() ? "  " : "  @" + guard.text + ' ') + opcode + (operands.empty() ? "" : " ") +
              joined(operands) + ";\n");
}

Value compute(const std::string& opcode, Values sources, int bits) {
  sources.insert(sources.begin(), fresh(bits));
  emit(opcode, sources);
  return sources.front();
}

void assign(const Value& target, const Value& source) { emit("mov" + type_for(source), {target, source}); }
Value variable(const Value& initial) { return compute("mov" + type_for(initial), {initial}, initial.bits); }
Value special(const std::string& name) { return compute("mov.u32", {Value{name}}); }
Value zero(int bits) { return Value{"0", bits}; }

Value real(float constant) {
  char text[16];
  std::snprintf(text, sizeof text, "0f%08" PRIX32, std::bit_cast<std::uint32_t>(constant));
  return Value{text};
}

Value real(double constant) {
  char text[24];
  std::snprintf(text, sizeof text, "0d%016" PRIX64, std::bit_cast<std::uint64_t>(constant));
  return Value{text, 64};
}

Value at(const Value& address, int offset) {
  return Value{'[' + address.text + (offset == 0 ? "" : '+' + std::to_string(offset)) + ']'};
}

Value braced(const Values& values) { return Value{'{' + joined(values) + '}'}; }

Value operator+(const Value& a, const Value& b) {
  return b.text == "0" ? a : compute("add.s" + std::to_string(a.bits), {a, b}, a.bits);
}
Value operator-(const Value& a, const Value& b) { return compute("sub.s32", {a, b}); }
Value operator*(const Value& a, const Value& b) { return b.text == "1" ? a : compute("mul.lo.s32", {a, b}); }
Value operator/(const Value& a, int power_of_two) {
  return power_of_two == 1 ? a : compute("shr.u32", {a, std::countr_zero(static_cast<unsigned>(power_of_two))});
}
Value operator%(const Value& a, int power_of_two) { return compute("and.b32", {a, power_of_two - 1}); }
Value operator<(const Value& a, const Value& b) { return compute("setp.lt.s32", {a, b}, 1); }
Value equal(const Value& a, const Value& b) { return compute("setp.eq.s32", {a, b}, 1); }
Value both(const Value& a, const Value& b) { return a.empty() ? b : b.empty() ? a : compute("and.pred", {a, b}, 1); }
Value minimum(const Value& a, const Value& b) { return compute("min.s32", {a, b}); }

Value select(const Value& condition, const Value& yes, const Value& no) {
  return compute("selp.b" + std::to_string(yes.bits), {yes, no, condition}, yes.bits);
}

Value advanced(const Value& address, const Value& index, const Value& stride) {
  return index.text == "0" || stride.text == "0" ? address : compute("mad.wide.s32", {index, stride, address}, 64);
}

Value exchanged(const Value& value, int mask) {
  if (value.bits == 32) return compute("shfl.sync.bfly.b32", {value, mask, 31, -1});
  const Value low = fresh(), high = fresh();
  emit("mov.b64", {braced({low, high}), value});
  return compute("mov.b64", {braced({exchanged(low, mask), exchanged(high, mask)})}, 64);
}

void when(const Value& condition, const std::function<void()>& body) {
  const std::string end = writer->new_label();
  emit_if(Value{'!' + condition.text}, "bra", {Value{end}});
  body();
  writer->add(end + ":\n");
}

void repeat(const std::function<Value()>& body) {
  const std::string start = writer->new_label();
  writer->add(start + ":\n  .pragma \"nounroll\";\n");
  emit_if(body(), "bra", {Value{start}});
}

}  // namespace warpsight::libraries::ptx
