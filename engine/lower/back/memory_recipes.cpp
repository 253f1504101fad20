#include <algorithm>

#include "engine/lower/back/back.h"
#include "engine/lower/back/recipes.h"
#include "engine/lower/ir/words.h"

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
  const unsigned bits = form.bits * (form.has("v8") ? 8 : form.has("v4") ? 4 : form.has("v2") ? 2 : 1);
  return bits == 32 ? "" : (bits > 32 ? "." : form.is_signed() ? ".S" : ".U") + std::to_string(bits);
}

std::string_view copy_recipe(const Form& form) {
  if (form.has("commit_group")) return form.has("bulk") ? "UTMACMDFLUSH" : "LDGDEPBAR";
  if (form.has("wait_group") || form.has("wait_all")) return "DEPBAR";
  if (form.has("mbarrier")) return "ARRIVES";
  if (!form.has("bulk")) return "LDGSTS";
  if (form.has("prefetch")) return form.has("tensor") ? "UTMAPF" : "UBLKPF";
  if (form.has("reduce")) return form.has("tensor") ? "UTMAREDG" : "UBLKRED";
  if (!form.has("tensor")) return "UBLKCP";
  return form.space == isa::Space::Global ? "UTMASTG" : "UTMALDG";
}

/// Shared memory has atomics for 32-bit integers. The rest are a loop round a compare-and-swap, of which this is one
/// trip.
std::string shared_atomic_recipe(const Node& node) {
  const Form& form = *node.form;
  if (counts_lanes(node)) return "ATOMS.POPC.INC";
  if (form.has("cas") || form.has("exch") || (form.is_integer() && form.bits == 32)) return "ATOMS";
  const std::string sum = form.type == "f32"   ? "FADD"
                          : form.type == "f64" ? "DADD"
                          : form.is_integer()  ? "IADD3 IADD3.X"
                                               : "HADD2";
  return "~BSSY LDS " + sum + " *ATOMS ISETP ?BRA ~BSYNC";
}

}  // namespace

bool counts_lanes(const Node& node) {
  const Form& form = *node.form;
  return form.name == "red" && form.space == isa::Space::Shared && form.has("add") && form.is_integer() &&
         form.bits == 32 && node.args.size() == 2 && node.args[1].is_immediate() && node.args[1].bits == 1;
}

std::string memory_recipe(const Node& node) {
  const Form& form = *node.form;
  const std::string_view name = form.name;
  const std::string space{space_letter(form.space)};
  if (name == "ld" || name == "ldu") return "LD" + space + size_suffix(form);
  if (name == "st") return form.has("async") ? "STAS" : "ST" + (space == "C" ? "" : space) + size_suffix(form);
  if (name == "atom" || name == "red") {
    if (form.has("async")) return "REDAS";
    if (space == "S") return shared_atomic_recipe(node);
    const std::string opcode = (name == "red" ? "RED" : "ATOM") + (space == "G" ? space : "") +
                               (form.type.find('f') <= 1 ? ".F" + std::to_string(form.bits) : "");
    const bool both = form.has("acq_rel"), beyond_block = !form.has("cta");
    return (beyond_block && (both || form.has("release")) ? "~MEMBAR ~ERRBAR ~CGAERRBAR " : "") +
           (beyond_block && (both || form.has("acquire")) ? '*' + opcode + " ~CCTL" : opcode);
  }
  if (name == "cp") return std::string{copy_recipe(form)};
  if (among(name, "prefetch prefetchu applypriority discard")) return "CCTL";
  constexpr std::pair<std::string_view, std::string_view> simple[] = {
      {"ldmatrix", "LDSM"}, {"stmatrix", "STSM"}, {"mbarrier", "SYNCS"}, {"tex", "TEX"},     {"tld4", "TLD4"},
      {"txq", "TXQ"},       {"suld", "SULD"},     {"sust", "SUST"},      {"sured", "SURED"}, {"suq", "SUQUERY"}};
  const auto* found = std::ranges::find_if(simple, [&](const auto& entry) { return entry.first == name; });
  return std::string{found == std::end(simple) ? "" : found->second};
}

}  // namespace warpsight::lower
