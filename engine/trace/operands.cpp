#include "engine/trace/operands.h"

#include <bit>
#include <charconv>

#include "engine/base/units.h"

namespace warpsight::trace {
namespace {

constexpr unsigned register_bytes = 4, widest_access = 16, longest_side = 256;

/// Takes a side of a matrix, and any `x` after it, off the front of `text`.
unsigned take_side(std::string_view& text, std::size_t digits) {
  unsigned side = 0;
  const char* const end = std::from_chars(text.data(), text.data() + std::min(digits, text.size()), side).ptr;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  if (text.starts_with('x') || text.starts_with('X')) text.remove_prefix(1);
  return std::min(side, longest_side);
}

void widen_product(const Opcode& opcode, const MatrixShape& shape, OperandWidths& widths) {
  const unsigned input_bits = opcode.stem == "DMMA"      ? 64
                              : opcode.stem == "BMMA"    ? 1
                              : opcode.stem == "HMMA"    ? (opcode.has({"TF32"}) ? 32 : 16)
                              : opcode.has({"S4", "U4"}) ? 4
                                                         : 8;
  const unsigned sum_bits = opcode.stem == "DMMA" ? 64 : opcode.has({"F16"}) && !opcode.has({"F32"}) ? 16 : 32;
  // Volta's steps work on pairs throughout.
  const bool step = opcode.stem == "HMMA" && shape.m == 8;
  const auto registers = [&](unsigned bits) { return step ? 2 : std::clamp(bits / (32 * warp_size), 1U, 16U); };
  widths.result = registers(shape.m * shape.n * sum_bits);
  const unsigned inputs[] = {registers(shape.m * shape.k * input_bits / (opcode.has({"SP"}) ? 2 : 1)),
                             registers(shape.k * shape.n * input_bits), widths.result};
  std::copy_n(inputs, std::min(widths.sources.size(), std::size(inputs)), widths.sources.begin());
}

/// A conversion names its result's type and then its source's, but leaves out those of 32 bits where it can.
void widen_conversion(const Opcode& opcode, OperandWidths& widths) {
  const bool wide_real = opcode.has({"F64"}), wide_integer = opcode.has({"S64", "U64"});
  bool result = wide_real, source = wide_real;
  if (opcode.stem == "I2F") {
    source = wide_integer;
  } else if (opcode.stem == "F2I") {
    result = wide_integer;
  } else if (opcode.stem == "F2F") {
    std::vector<std::string_view> types = opcode.modifiers;
    std::erase_if(types,
                  [](std::string_view name) { return name != "F64" && name != "F32" && !name.ends_with("F16"); });
    result = !types.empty() && types.front() == "F64";
    source = !types.empty() && types.back() == "F64";
  }
  widths.result = result ? 2 : 1;
  std::ranges::fill(widths.sources, source ? 2 : 1);
}

void widen_access(const Opcode& opcode, unsigned bytes, OperandWidths& widths) {
  const unsigned data = opcode.is({"LDSM", "STSM"}) ? matrices_moved(opcode) : ceil_div(bytes, register_bytes);
  widths.result = data;
  if (widths.sources.empty()) return;
  if (opcode.stem == "LDGSTS") {  // The shared address, then the global one.
    widths.sources.back() = 2;
    return;
  }
  if (!opcode.stem.starts_with("LD")) std::ranges::fill(widths.sources, data);
  widths.sources.front() = opcode.has({"E"}) ? 2 : 1;
}

}  // namespace

MatrixShape matrix_shape(const Opcode& opcode) {
  if (!opcode.stem.ends_with("MMA")) return {};
  for (std::string_view text : opcode.modifiers) {
    if (text.size() < 3 || text[0] < '1' || text[0] > '9') continue;
    const bool run_together = text.find_first_of("xX") == std::string_view::npos;  // "16816", unlike "64x128x16"
    const unsigned m = take_side(text, !run_together ? text.size() : text.starts_with("16") ? 2 : 1);
    const unsigned n = take_side(text, run_together ? 1 : text.size());
    return {m, n, take_side(text, text.size())};
  }
  return {};
}

unsigned matrices_moved(const Opcode& opcode) { return opcode.has({"4"}) ? 4 : opcode.has({"2"}) ? 2 : 1; }

unsigned access_bytes(const Opcode& opcode, unsigned traced) {
  if (opcode.has({"128"}) || opcode.is({"LDSM", "STSM"})) return widest_access;
  if (opcode.has({"64", "U64", "S64", "F64"})) return 8;
  if (opcode.has({"U16", "S16"})) return 2;
  if (opcode.has({"U8", "S8"})) return 1;
  return std::min(std::bit_ceil(traced), widest_access);
}

OperandWidths operand_widths(const Opcode& opcode, std::size_t sources, unsigned bytes) {
  OperandWidths widths{1, std::vector<unsigned>(sources, 1)};
  const MatrixShape shape = matrix_shape(opcode);
  if (bytes != 0) {
    widen_access(opcode, bytes, widths);
  } else if (shape.m != 0 && !opcode.stem.ends_with("GMMA")) {
    widen_product(opcode, shape, widths);
  } else if (opcode.is({"F2F", "F2I", "I2F", "FRND"})) {
    widen_conversion(opcode, widths);
  } else if (opcode.is({"LDC", "ULDC"})) {
    widths.result = ceil_div(access_bytes(opcode, register_bytes), register_bytes);
  } else if (opcode.is({"IMAD", "UIMAD"}) && opcode.has({"WIDE", "HI"})) {
    widths.result = opcode.has({"WIDE"}) ? 2 : 1;
    if (sources == 3) widths.sources.back() = 2;  // With fewer, the addend may be a constant.
  } else if (opcode.is({"CS2R", "LEPC"})) {
    widths.result = opcode.has({"32"}) ? 1 : 2;
  } else if (opcode.is({"DADD", "DMUL", "DFMA", "DSETP", "DMNMX"}) || opcode.has({"64"})) {
    widths = {2, std::vector<unsigned>(sources, 2)};
  }
  return widths;
}

}  // namespace warpsight::trace
