#include <algorithm>

#include "engine/lower/back/back.h"
#include "engine/lower/back/recipes.h"

namespace warpsight::lower {
namespace {

std::string_view space_letter(isa::Space space) {
  switch (space) {
    case isa::Space::Global: return "G";
    case isa::Space::Shared: return "S";
    case isa::Space::Local: return "L";
    case isa::Space::Constant: return "C";
    default: return "";
  }
}

std::string size_suffix(const Form& form) {
  const unsigned bits = form.bits * form.mnemonic.vector_length();
  return bits == 32 ? "" : (bits > 32 ? "." : form.is_signed() ? ".S" : ".U") + std::to_string(bits);
}

std::string_view copy_recipe(const Form& form) {
  if (form.has(Modifier::CommitGroup)) return form.has(Modifier::Bulk) ? "UTMACMDFLUSH" : "LDGDEPBAR";
  if (form.has(Modifier::WaitGroup) || form.has(Modifier::WaitAll)) return "DEPBAR";
  if (form.has(Modifier::Mbarrier)) return "ARRIVES";
  if (!form.has(Modifier::Bulk)) return "LDGSTS";
  if (form.has(Modifier::Prefetch)) return form.has(Modifier::Tensor) ? "UTMAPF" : "UBLKPF";
  if (form.has(Modifier::Reduce)) return form.has(Modifier::Tensor) ? "UTMAREDG" : "UBLKRED";
  if (!form.has(Modifier::Tensor)) return "UBLKCP";
  return form.space == isa::Space::Global ? "UTMASTG" : "UTMALDG";
}

/// Shared memory has atomics for 32-bit integers. The rest are a loop round a compare-and-swap, of which this is one
/// trip.
std::string shared_atomic_recipe(const Node& node) {
  const Form& form = *node.form;
  if (counts_lanes(node)) return "ATOMS.POPC.INC";
  if (form.has(Modifier::Cas) || form.has(Modifier::Exch) || (form.is_integer() && form.bits == 32)) return "ATOMS";
  const std::string sum = form.type == Type::F32   ? "FADD"
                          : form.type == Type::F64 ? "DADD"
                          : form.is_integer()      ? "IADD3 IADD3.X"
                                                   : "HADD2";
  return "~BSSY LDS " + sum + " *ATOMS ISETP ?BRA ~BSYNC";
}

}  // namespace

bool counts_lanes(const Node& node) {
  const Form& form = *node.form;
  return form.opcode == Opcode::Red && form.space == isa::Space::Shared && form.has(Modifier::Add) &&
         form.is_integer() && form.bits == 32 && node.args.size() == 2 && node.args[1].is_immediate() &&
         node.args[1].bits == 1;
}

std::string memory_recipe(const Node& node) {
  const Form& form = *node.form;
  const Opcode opcode = form.opcode;
  const std::string space{space_letter(form.space)};
  if (opcode == Opcode::Ld || opcode == Opcode::Ldu) return "LD" + space + size_suffix(form);
  if (opcode == Opcode::St)
    return form.has(Modifier::Async) ? "STAS" : "ST" + (space == "C" ? "" : space) + size_suffix(form);
  if (opcode == Opcode::Atom || opcode == Opcode::Red) {
    if (form.has(Modifier::Async)) return "REDAS";
    if (space == "S") return shared_atomic_recipe(node);
    const std::string machine = (opcode == Opcode::Red ? "RED" : "ATOM") + (space == "G" ? space : "") +
                                (is_float(form.type) ? ".F" + std::to_string(form.bits) : "");
    const bool both = form.has(Modifier::AcqRel), beyond_block = !form.has(Modifier::Cta);
    return (beyond_block && (both || form.has(Modifier::Release)) ? "~MEMBAR ~ERRBAR ~CGAERRBAR " : "") +
           (beyond_block && (both || form.has(Modifier::Acquire)) ? '*' + machine + " ~CCTL" : machine);
  }
  if (opcode == Opcode::Mbarrier && form.has(Modifier::Parity) && node.args.size() > 2 && node.args[2].is_register())
    return "IMAD.SHL SYNCS";
  if (opcode == Opcode::Cp) return std::string{copy_recipe(form)};
  if (among(opcode, {Opcode::Prefetch, Opcode::Prefetchu, Opcode::Applypriority, Opcode::Discard})) return "CCTL";
  constexpr std::pair<Opcode, std::string_view> simple[] = {
      {Opcode::Ldmatrix, "LDSM"}, {Opcode::Stmatrix, "STSM"}, {Opcode::Mbarrier, "SYNCS"}, {Opcode::Tex, "TEX"},
      {Opcode::Tld4, "TLD4"},     {Opcode::Txq, "TXQ"},       {Opcode::Suld, "SULD"},      {Opcode::Sust, "SUST"},
      {Opcode::Sured, "SURED"},   {Opcode::Suq, "SUQUERY"}};
  const auto* found = std::ranges::find_if(simple, [&](const auto& entry) { return entry.first == opcode; });
  return std::string{found == std::end(simple) ? "" : found->second};
}

}  // namespace warpsight::lower
