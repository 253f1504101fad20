#include "engine/lower/ir/form.h"

#include <algorithm>

#include "engine/lower/ir/words.h"
#include "engine/ptx/body.h"

namespace warpsight::lower {
namespace {

constexpr std::string_view computing =
    "abs add and bfe bfi bfind bmsk brev clz cnot copysign cos createpolicy cvt cvta div dp2a dp4a ex2 fma fns "
    "getctarank isspacep istypep lg2 lop3 mad mad24 mapa max min mov mul mul24 neg not or popc prmt rcp rem rsqrt sad "
    "selp set setp shf shl shr sin slct sqrt sub szext tanh testp xor vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 "
    "vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vset vset2 vset4 vshl vshr vsub vsub2 vsub4";
constexpr std::string_view collectives = "activemask elect match mma movmatrix redux shfl vote";
constexpr std::string_view carrying = "addc madc subc";
constexpr std::string_view loading = "ld ldmatrix ldu suld suq tex tld4 txq";
constexpr std::string_view storing = "applypriority atom discard prefetch prefetchu red st stmatrix sured sust";
constexpr std::string_view ordering =
    "alloca bar barrier brkpt cp fence griddepcontrol mbarrier membar multimem nanosleep pmevent setmaxnreg "
    "stackrestore stacksave tensormap wgmma wmma";
constexpr std::string_view steering = "bra brx exit ret trap";

Effect effect_of(const Form& form) {
  if (form.has("cc") || among(form.name, carrying)) return Effect::Carry;
  if (among(form.name, steering)) return Effect::Control;
  if (form.name == "call") return Effect::Total;
  if (among(form.name, collectives)) return Effect::Collective;
  if (among(form.name, ordering)) return Effect::Order;
  const bool loads = among(form.name, loading);
  if (!loads && !among(form.name, storing)) return Effect::None;
  for (const std::string& modifier : form.opcode.modifiers) {
    if (among(modifier, "volatile acquire release acq_rel mmio async cv")) return Effect::Order;
  }
  if (loads) return form.has("relaxed") ? Effect::Order : Effect::Load;
  return Effect::Store;
}

isa::Space space_of(const Form& form) {
  for (const std::string& modifier : form.opcode.modifiers) {
    if (modifier == "global") return isa::Space::Global;
    if (modifier == "shared::cluster") return isa::Space::RemoteShared;
    if (modifier.starts_with("shared")) return isa::Space::Shared;
    if (modifier == "local") return isa::Space::Local;
    if (modifier == "const" || modifier.starts_with("param")) return isa::Space::Constant;
  }
  if (among(form.name, "tex tld4 suld sust sured")) return isa::Space::Global;
  const bool accesses = among(form.name, "ld ldu ldmatrix st stmatrix atom red prefetch prefetchu mbarrier multimem");
  return accesses ? isa::Space::Generic : isa::Space::None;
}

bool writes_first_operand(const Form& form) {
  if (form.is_barrier()) return form.has("red");
  if (form.name == "wgmma") return form.has("mma_async");
  return form.effect != Effect::Control && !among(form.name, "call cp nanosleep pmevent setmaxnreg stackrestore");
}

}  // namespace

std::string_view Form::find(std::string_view prefix) const {
  for (const std::string& modifier : opcode.modifiers) {
    if (modifier.starts_with(prefix)) return modifier;
  }
  return {};
}

void describe(Form& form, std::string_view text) {
  for (std::string_view part : split(text, '.')) {
    part = part.substr(0, part.find_first_of(" \t\r\n/["));  // A blank, a comment or a constant bank may follow.
    if (form.opcode.name.empty()) {
      form.opcode.name = part;
    } else {
      form.opcode.modifiers.emplace_back(part);
    }
  }
  form.name = form.opcode.name;
  for (const std::string& modifier : form.opcode.modifiers) {
    if (ptx::type_bits(modifier) == 0) continue;
    if (form.type.empty()) form.type = modifier;
    form.source_type = modifier;
  }
  form.bits = ptx::type_bits(form.type);
  form.source_bits = ptx::type_bits(form.source_type);
  form.effect = effect_of(form);
  form.space = space_of(form);
  form.has_result = writes_first_operand(form);
  form.accumulates = form.name == "wgmma" && form.has_result;
  form.read_only = form.effect == Effect::Load &&
                   (form.space == isa::Space::Constant || form.has("nc") || among(form.name, "ldu tex tld4 txq suq"));
}

const std::vector<std::string>& instruction_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all{"call"};
    for (const std::string_view group : {computing, collectives, carrying, loading, storing, ordering, steering}) {
      for (const std::string_view name : split(group, ' ')) all.emplace_back(name);
    }
    std::ranges::sort(all);
    return all;
  }();
  return names;
}

}  // namespace warpsight::lower
