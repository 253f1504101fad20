#include "engine/lower/back/recipes.h"

#include <algorithm>

#include "engine/lower/back/back.h"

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

/// A half-precision instruction can pick either half of a register, but a shift cannot.
bool widens_upper_bfloat(const Node& node) {
  return node.form->type == Type::F32 && node.form->source_type == Type::BF16 &&
         std::ranges::any_of(node.absorbed, [](const Step& step) {
           return step.form->opcode == Opcode::Mov && step.args[1].written && step.args[1].kind == Arg::Kind::Temporary;
         });
}

std::string matrix_recipe(const Form& form) {
  if (form.opcode == Opcode::Wgmma) {
    if (!form.has(Modifier::MmaAsync)) return form.has(Modifier::CommitGroup) ? "NOP" : "WARPGROUP";
    return form.type == Type::S32 ? "IGMMA" : form.source_bits == 8 ? "QGMMA" : "HGMMA";
  }
  if (form.opcode != Opcode::Mma) return {};
  return form.has(Modifier::B1) ? "BMMA" : form.type == Type::S32 ? "IMMA" : form.type == Type::F64 ? "DMMA" : "HMMA";
}

std::string_view control_recipe(const Form& form) {
  if (form.is_barrier()) {
    if (form.has(Modifier::Warp)) return "NOP";
    if (form.has(Modifier::Cluster) && form.has(Modifier::Wait)) return "UCGABAR_WAIT";
    if (form.has(Modifier::Cluster))
      return form.has(Modifier::Relaxed) ? "UCGABAR_ARV" : "~MEMBAR ~ERRBAR ~CGAERRBAR UCGABAR_ARV";
    return form.has(Modifier::Red) ? "*BAR.RED ~B2R" : form.has(Modifier::Arrive) ? "BAR.ARV" : "BAR.SYNC";
  }
  if (form.opcode == Opcode::Membar || form.opcode == Opcode::Fence) {
    if (form.has(Modifier::Proxy) && form.has(Modifier::Async)) return "~MEMBAR.CTA FENCE";
    if (form.has(Modifier::Proxy) || form.has(Modifier::MbarrierInit)) return "FENCE";
    return form.has(Modifier::Cta) ? "MEMBAR" : "*MEMBAR ~ERRBAR ~CGAERRBAR ~CCTL";
  }
  if (form.opcode == Opcode::Griddepcontrol) return form.has(Modifier::Wait) ? "ACQBULK" : "PREEXIT";
  // One lane edits a tensor map in shared memory, a few bits at a time; a warp then exchanges it into global memory.
  if (form.opcode == Opcode::Tensormap) return form.has(Modifier::Replace) ? "~BRA LDS STS" : "LDS *UTMACCTL ~MEMBAR";
  constexpr std::pair<Opcode, std::string_view> simple[] = {
      {Opcode::Bra, "BRA"},         {Opcode::Brx, "SHF LDC BRX"}, {Opcode::Call, "~MOV CALL"},
      {Opcode::Ret, "RET"},         {Opcode::Exit, "EXIT"},       {Opcode::Trap, "BPT"},
      {Opcode::Brkpt, "BPT"},       {Opcode::Shfl, "SHFL"},       {Opcode::Vote, "VOTE"},
      {Opcode::Activemask, "VOTE"}, {Opcode::Match, "MATCH"},     {Opcode::Redux, "REDUX"},
      {Opcode::Elect, "ELECT"},     {Opcode::Movmatrix, "MOVM"},  {Opcode::Nanosleep, "NANOSLEEP"},
      {Opcode::Pmevent, "PMTRIG"},  {Opcode::Isspacep, "QSPC"},   {Opcode::Setmaxnreg, "USETMAXREG"}};
  const auto* found = std::ranges::find_if(simple, [&](const auto& entry) { return entry.first == form.opcode; });
  return found == std::end(simple) ? "" : found->second;
}

}  // namespace

std::string machine_recipe(const Node& node, const Tables& tables) {
  const Form& form = *node.form;
  if (form.opcode == Opcode::Mov) return std::string{move_recipe(node, tables)};
  if (form.opcode == Opcode::Cvt)
    return (widens_upper_bfloat(node) ? "PRMT " : "") + std::string{conversion_recipe(form)};
  if (form.effect != Effect::None || form.opcode == Opcode::Isspacep) {
    if (std::string recipe = memory_recipe(node); !recipe.empty()) return recipe;
    if (std::string recipe = matrix_recipe(form); !recipe.empty()) return recipe;
    if (const std::string_view recipe = control_recipe(form); !recipe.empty()) return std::string{recipe};
  }
  const std::string_view recipe = real_recipe(node);
  return recipe.empty() ? integer_recipe(node) : std::string{recipe};
}

}  // namespace warpsight::lower
