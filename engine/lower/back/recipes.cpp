#include "engine/lower/back/recipes.h"

#include <algorithm>

#include "engine/lower/back/back.h"
#include "engine/lower/ir/words.h"

namespace warpsight::lower {
namespace {

std::string_view move_recipe(const Node& node, const Tables& tables) {
  const unsigned bits = node.form->bits;
  if (node.args.size() != 2) return bits > 32 ? "MOV ^MOV" : "PRMT";
  const Arg& source = node.args[1];
  if (source.kind == Arg::Kind::Special) {
    const std::string_view name = tables.names[source.name];
    if (node.form->effect != Effect::None) return "CS2R";
    return name.starts_with("%ntid") || name.starts_with("%nctaid") || name.starts_with("%envreg") ? "LDC" : "S2R";
  }
  if (source.kind == Arg::Kind::Parameter || source.kind == Arg::Kind::Symbol) return bits == 64 ? "LDC.64" : "LDC";
  // In a cluster, a block's shared memory starts at its rank times 16 MiB.
  if (source.kind == Arg::Kind::Shared && tables.options.architecture >= 90) return "S2R ^MOV LEA";
  if (bits == 1) return "PLOP3";
  if (bits == 16 && source.is_immediate() && source.bits != 0) return "MOV PRMT";
  if (bits == 64 && source.is_immediate() && source.bits == 0) return "CS2R";
  return bits > 32 ? "MOV ^IMAD.MOV" : "MOV";
}

std::string matrix_recipe(const Form& form) {
  if (form.name == "wgmma") {
    if (!form.has("mma_async")) return form.has("commit_group") ? "NOP" : "WARPGROUP";
    return form.type == "s32" ? "IGMMA" : form.source_bits == 8 ? "QGMMA" : "HGMMA";
  }
  if (form.name != "mma") return {};
  return form.has("b1") ? "BMMA" : form.type == "s32" ? "IMMA" : form.type == "f64" ? "DMMA" : "HMMA";
}

std::string_view control_recipe(const Form& form) {
  if (form.is_barrier()) {
    if (form.has("warp")) return "NOP";
    if (form.has("cluster") && form.has("wait")) return "UCGABAR_WAIT";
    if (form.has("cluster")) return form.has("relaxed") ? "UCGABAR_ARV" : "~MEMBAR ~ERRBAR ~CGAERRBAR UCGABAR_ARV";
    return form.has("red") ? "*BAR.RED ~B2R" : form.has("arrive") ? "BAR.ARV" : "BAR.SYNC";
  }
  if (form.name == "membar" || form.name == "fence") {
    if (form.has("proxy") || form.has("mbarrier_init")) return "FENCE";
    return form.has("cta") ? "MEMBAR" : "*MEMBAR ~ERRBAR ~CGAERRBAR ~CCTL";
  }
  constexpr std::pair<std::string_view, std::string_view> simple[] = {{"bra", "BRA"},
                                                                      {"brx", "SHF LDC BRX"},
                                                                      {"call", "~MOV CALL"},
                                                                      {"ret", "RET"},
                                                                      {"exit", "EXIT"},
                                                                      {"trap", "BPT"},
                                                                      {"brkpt", "BPT"},
                                                                      {"shfl", "SHFL"},
                                                                      {"vote", "VOTE"},
                                                                      {"activemask", "VOTE"},
                                                                      {"match", "MATCH"},
                                                                      {"redux", "REDUX"},
                                                                      {"elect", "ELECT"},
                                                                      {"movmatrix", "MOVM"},
                                                                      {"nanosleep", "NANOSLEEP"},
                                                                      {"pmevent", "PMTRIG"},
                                                                      {"isspacep", "QSPC"},
                                                                      {"setmaxnreg", "USETMAXREG"},
                                                                      {"griddepcontrol", "ACQBULK"},
                                                                      {"tensormap", "UTMACCTL"}};
  const auto* found = std::ranges::find_if(simple, [&](const auto& entry) { return entry.first == form.name; });
  return found == std::end(simple) ? "" : found->second;
}

}  // namespace

std::string machine_recipe(const Node& node, const Tables& tables) {
  const Form& form = *node.form;
  if (form.name == "mov") return std::string{move_recipe(node, tables)};
  if (form.name == "cvt") return std::string{conversion_recipe(form)};
  if (form.effect != Effect::None || form.name == "isspacep") {
    if (std::string recipe = memory_recipe(node); !recipe.empty()) return recipe;
    if (std::string recipe = matrix_recipe(form); !recipe.empty()) return recipe;
    if (const std::string_view recipe = control_recipe(form); !recipe.empty()) return std::string{recipe};
  }
  const std::string_view recipe = real_recipe(node);
  return recipe.empty() ? integer_recipe(node) : std::string{recipe};
}

}  // namespace warpsight::lower
