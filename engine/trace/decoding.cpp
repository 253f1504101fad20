#include "engine/trace/decoding.h"

#include <cctype>

#include "engine/config/units.h"
#include "engine/trace/operands.h"
#include "support/text.h"

namespace warpsight::trace {
namespace {

using isa::Kind;
using isa::Space;
using Role = DecodedLine::Role;

constexpr unsigned most_operands = 16, longest_opcode = 200, widest_traced = 256;

struct TracedRegister {
  std::string text;
  unsigned first = 0;  ///< Below register_names.
  unsigned room = 0;   ///< From it to its file's zero register, which carries no dependence.
};

std::string uppercase(std::string_view text) {
  std::string upper{text};
  for (char& letter : upper) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return upper;
}

TracedRegister read_register(Fields& fields) {
  constexpr const char* wanted = "a register such as R4";
  constexpr std::pair<std::string_view, unsigned> files[] = {{"R", 255}, {"UR", 63}, {"P", 7}, {"UP", 7}};
  const std::string text = uppercase(fields.word(wanted));
  for (unsigned file = 0; file < std::size(files); ++file) {
    const auto [prefix, zero] = files[file];
    if (!text.starts_with(prefix)) continue;
    const std::string_view digits = std::string_view{text}.substr(prefix.size());
    unsigned number = zero;
    const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    const bool numbered = parsed.ec == std::errc{} && parsed.ptr == digits.data() + digits.size() && number <= 255;
    if (numbered || digits == "Z" || digits == "T")
      return {text, file * names_in_file + number, zero - std::min(number, zero)};
  }
  fields.refuse(wanted, text);
}

std::vector<TracedRegister> read_registers(Fields& fields, const char* what) {
  std::vector<TracedRegister> registers(fields.decimal(what, most_operands));
  for (TracedRegister& one : registers) one = read_register(fields);
  return registers;
}

std::string read_opcode(Fields& fields) {
  const std::string_view text = fields.word("an opcode");
  const auto allowed = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter == '.'; };
  if (text.size() > longest_opcode || std::isalpha(static_cast<unsigned char>(text[0])) == 0 ||
      !std::ranges::all_of(text, allowed)) {
    fields.refuse("an opcode", text);
  }
  return uppercase(text);
}

void add_registers(const TracedRegister& operand, unsigned width, std::vector<isa::Register>& names) {
  for (unsigned index = 0; index < std::min(width, operand.room); ++index) {
    const auto name = static_cast<isa::Register>(operand.first + index);
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
}

unsigned flops_of(const Opcode& opcode) {
  const MatrixShape shape = matrix_shape(opcode);
  const unsigned threads = opcode.stem.ends_with("GMMA") ? 4 * warp_size : warp_size;
  if (shape.m != 0) return std::min(2 * shape.m * shape.n * shape.k / threads, 0xffffU);
  if (opcode.is({"HFMA2", "HFMA2_32I"})) return 4;
  if (opcode.is({"FFMA", "FFMA32I", "DFMA", "HADD2", "HMUL2", "HADD2_32I", "HMUL2_32I"})) return 2;
  return opcode.is({"FADD", "FMUL", "FADD32I", "FMUL32I", "DADD", "DMUL"}) ? 1 : 0;
}

Space space_of(const Opcode& opcode) {
  if (opcode.is({"LDS", "STS", "LDSM", "STSM", "ATOMS", "SYNCS", "ARRIVES"})) return Space::Shared;
  if (opcode.is({"STAS", "REDAS"})) return Space::RemoteShared;
  if (opcode.is({"LDL", "STL"})) return Space::Local;
  if (opcode.is({"LDC", "ULDC"})) return Space::Constant;
  if (opcode.is({"LDG", "STG", "LDGSTS", "LDGMC", "ATOMG", "REDG"})) return Space::Global;
  return Space::Generic;
}

Kind kind_of_access(const Opcode& opcode, bool has_result) {
  if (opcode.stem == "LDGSTS") return Kind::AsyncCopy;
  if (opcode.stem.starts_with("LD") || opcode.stem == "ULDC") return Kind::Load;
  if (opcode.stem.starts_with("ST")) return Kind::Store;
  if (opcode.is({"ATOM", "ATOMG", "ATOMS", "SUATOM"})) return Kind::Atomic;
  if (opcode.is({"RED", "REDG", "REDAS", "SURED"})) return Kind::Reduction;
  if (opcode.is({"TEX", "TLD", "TLD4", "TXD", "SULD"})) return Kind::Texture;
  if (opcode.stem == "CCTL") return Kind::Prefetch;
  return has_result ? Kind::Load : Kind::Store;
}

void classify_access(const Opcode& opcode, bool has_result, DecodedLine& decoding) {
  const bool prefetches = opcode.has({"PF1", "PF2"});
  if (opcode.is({"QSPC", "CCTLL", "UTMACCTL"}) || (opcode.stem == "CCTL" && !prefetches)) {
    decoding.role = Role::IgnoredAddresses;
    return;
  }
  isa::Instruction& instruction = decoding.instruction;
  decoding.role = Role::Access;
  instruction.kind = kind_of_access(opcode, has_result);
  instruction.space = space_of(opcode);
  // On Volta every access is .SYS, but only a strong one has to be seen by other SMs.
  if ((opcode.has({"STRONG"}) && opcode.has({"GPU", "SYS"})) || opcode.has({"BYPASS", "CG", "CV", "MMIO", "PF2"})) {
    instruction.caching = isa::Caching::BypassL1;
  } else if (opcode.has({"EF", "LU", "CS", "NA"})) {
    instruction.caching = isa::Caching::Streaming;
  } else if (opcode.has({"EL"})) {
    instruction.caching = isa::Caching::Lasting;
  }
  instruction.advice.fetch_sectors = opcode.has({"LTC256B"})   ? 8
                                     : opcode.has({"LTC128B"}) ? 4
                                     : opcode.has({"LTC64B"})  ? 2
                                                               : 0;
  // Eight lanes give the rows of each matrix.
  if (opcode.is({"LDSM", "STSM"})) decoding.addressing = all_lanes >> (warp_size - 8 * matrices_moved(opcode));
}

void classify_bulk_copy(const Opcode& opcode, DecodedLine& decoding) {
  using Route = isa::BulkCopy::Route;
  // UBLKCP and UBLKRED name the destination's space, and then the source's.
  const auto space = [&](std::size_t index) { return index < opcode.modifiers.size() ? opcode.modifiers[index] : ""; };
  decoding.role = Role::Bulk;
  decoding.route = opcode.is({"UTMAPF", "UBLKPF"})                                    ? Route::Prefetch
                   : space(0) == "S" && space(1) == "S"                               ? Route::BetweenBlocks
                   : opcode.is({"UTMASTG", "UTMAREDG", "UBLKRED"}) || space(0) == "G" ? Route::Store
                                                                                      : Route::Load;
  decoding.instruction.kind = Kind::BulkCopy;
  decoding.instruction.space = Space::Global;
}

void classify_other(const Opcode& opcode, DecodedLine& decoding) {
  isa::Instruction& instruction = decoding.instruction;
  if (opcode.is({"BRA", "BRX", "BRXU", "JMP", "JMX", "JMXU", "CALL", "CAL", "JCAL", "RET", "EXIT", "KILL", "BSYNC",
                 "SYNC", "BREAK", "BRK", "CONT", "WARPSYNC"})) {
    instruction.kind = Kind::Control;
  } else if (opcode.stem == "BAR") {
    instruction.kind = Kind::Barrier;
    decoding.role = opcode.has({"ARV"}) ? Role::Arrival : Role::Barrier;
  } else if (opcode.stem == "UCGABAR_ARV") {
    decoding.role = Role::ClusterArrival;
  } else if (opcode.stem == "UCGABAR_WAIT") {
    instruction.kind = Kind::Barrier;
    decoding.role = Role::ClusterWait;
  } else if (opcode.stem == "UTMACMDFLUSH") {
    instruction.kind = Kind::Commit;
    instruction.group = isa::Group::BulkCopy;
  } else if (opcode.stem == "MEMBAR") {
    instruction.kind = Kind::Fence;
    instruction.scope = opcode.has({"CTA"}) ? isa::Scope::Block : isa::Scope::Device;
  } else if (opcode.stem == "LDGDEPBAR") {
    instruction.kind = Kind::Commit;
  } else if (opcode.stem == "DEPBAR") {
    instruction.kind = Kind::Wait;
  } else if (opcode.stem == "WARPGROUP" && opcode.has({"DEPBAR"})) {
    instruction.kind = Kind::Wait;
    instruction.group = isa::Group::AsyncMath;
  } else if (opcode.stem.ends_with("GMMA")) {
    instruction.kind = Kind::AsyncMath;
    instruction.group = isa::Group::AsyncMath;
    instruction.count = static_cast<std::uint16_t>(matrix_shape(opcode).n / 8);
    // A trace does not say where A is, and it is usually in shared memory.
    instruction.operand_bytes = isa::product_operand_bytes(matrix_shape(opcode).n, opcode.has({"SP"}), false);
  }
}

/// The tracer takes the first operand for the result. Where that is a predicate, it lists the result as a source.
bool result_is_listed_as_source(const Opcode& opcode, std::size_t sources) {
  return (opcode.is({"SHFL", "LOP3"}) && sources >= 2) || (opcode.is({"ATOM", "ATOMG"}) && sources >= 3);
}

}  // namespace

DecodedLine decode(Fields& fields, unsigned version, const config::GpuConfig& gpu) {
  DecodedLine decoding;
  isa::Instruction& instruction = decoding.instruction;
  std::vector<TracedRegister> results = read_registers(fields, "the number of results");
  instruction.opcode = read_opcode(fields);
  const Opcode opcode{instruction.opcode};
  std::vector<TracedRegister> sources = read_registers(fields, "the number of sources");
  const bool commits = opcode.stem.ends_with("GMMA") && (version < 6 || fields.decimal("a commit flag", 1) == 1);
  const auto width = static_cast<unsigned>(fields.decimal("the bytes for each lane", widest_traced));
  if (!config::unit_of(gpu.sm.units, instruction.opcode)) {
    throw InputError(fields.where(), config::unknown_opcode_message(instruction.opcode));
  }

  std::vector<std::string> listed;
  for (const auto* operands : {&results, &sources}) {
    for (const TracedRegister& operand : *operands) listed.push_back(operand.text);
  }
  decoding.listed = trim(instruction.opcode + ' ' + join(listed));
  decoding.results = static_cast<unsigned>(results.size());
  decoding.sources = static_cast<unsigned>(sources.size());

  if (results.empty() && result_is_listed_as_source(opcode, sources.size())) {
    results.push_back(sources.front());
    sources.erase(sources.begin());
  }
  if (version >= 6 && opcode.is({"UTMALDG", "UTMASTG", "UTMAPF", "UTMAREDG", "UBLKCP", "UBLKPF", "UBLKRED"})) {
    classify_bulk_copy(opcode, decoding);
    decoding.bytes = std::max(width, 1U);
  } else if (width != 0) {
    classify_access(opcode, !results.empty(), decoding);
    decoding.bytes = access_bytes(opcode, width);
    if (version >= 6 && opcode.is({"SYNCS", "ARRIVES"})) decoding.role = Role::Mbarrier;
    if (decoding.role == Role::Mbarrier && opcode.stem == "ARRIVES") instruction.kind = Kind::AsyncCopy;
  } else {
    classify_other(opcode, decoding);
  }
  instruction.flops = static_cast<std::uint16_t>(flops_of(opcode));

  const OperandWidths widths =
      operand_widths(opcode, sources.size(), decoding.role == Role::Access ? decoding.bytes : 0);
  const bool writes = instruction.kind != Kind::AsyncCopy && instruction.kind != Kind::Store;
  // A tracer that lists several results has spelled the wide one out.
  for (const TracedRegister& result : results) {
    add_registers(result, writes && results.size() == 1 ? widths.result : 1,
                  writes ? instruction.writes : instruction.reads);
  }
  for (std::size_t index = 0; index < sources.size(); ++index) {
    add_registers(sources[index], widths.sources[index], instruction.reads);
  }
  std::ranges::copy_if(instruction.reads, std::back_inserter(instruction.operands),
                       [](isa::Register name) { return name < names_in_file; });
  if (commits) instruction.opcode += ".GSB";
  return decoding;
}

}  // namespace warpsight::trace
