#include "engine/lower/back/recipes.h"
#include "engine/lower/ir/words.h"

namespace warpsight::lower {
namespace {

bool is_real_type(std::string_view type) {
  return type.starts_with('f') || type.starts_with("bf") || type.starts_with('e') || type == "tf32";
}

std::string_view half_recipe(const Form& form) {
  if (among(form.name, "add sub neg abs")) return "HADD2";
  if (form.name == "mul") return "HMUL2";
  if (form.name == "fma") return "HFMA2";
  if (form.name == "min" || form.name == "max") return "HMNMX2";
  if (form.name == "setp") return "HSETP2";
  if (form.name == "set") return "HSET2";
  return form.bits == 32 ? "MUFU ^MUFU PRMT" : "MUFU";
}

std::string_view single_recipe(const Node& node) {
  const Form& form = *node.form;
  const std::string_view name = form.name;
  const bool flushes = form.has("ftz"), approximates = form.has("approx");
  if (among(name, "add sub neg abs")) return "FADD";
  if (name == "mul") return "FMUL";
  if (name == "fma" || name == "mad") return "FFMA";
  if (name == "min" || name == "max") return "FMNMX";
  if (name == "setp" || name == "testp") return "FSETP";
  if (name == "set") return form.type == "f32" ? "FSET" : "FSETP SEL";
  if (name == "selp") return "FSEL";
  if (name == "slct") return "FSETP SEL";
  if (name == "copysign") return "LOP3";
  if (name == "tanh") return "MUFU.TANH";
  if (name == "sin" || name == "cos") return "FMUL MUFU.SIN";
  if (name == "div") {
    const bool by_constant = node.args.size() == 3 && node.args[2].is_immediate();
    if (approximates || form.has("full")) {
      if (by_constant) return "FMUL";
      if (approximates) return flushes ? "MUFU.RCP FMUL" : "FSETP FMUL MUFU.RCP ^FMUL FMUL";
      return flushes ? "FSETP FMUL MUFU.RCP ^FMUL FMUL" : "FSETP ^FSETP FMUL FMUL MUFU.RCP ^FMUL FMUL FMUL";
    }
    return "MUFU.RCP ~BSSY FFMA FFMA FFMA FFMA ^FCHK *FFMA ?BRA ~BSYNC";
  }
  if (approximates) {
    if (flushes) return "MUFU";
    return name == "rcp" ? "FSETP ^FSETP ~MOV FSEL FSEL FMUL MUFU.RCP FMUL" : "FSETP FMUL MUFU FMUL";
  }
  if (name == "rcp") return "IADD3 LOP3 ISETP ~BSSY ?BRA MUFU.RCP FFMA FADD *FFMA ~BSYNC";
  return "IADD3 ISETP ~BSSY ^MUFU.RSQ ?BRA FMUL ^FMUL FFMA *FFMA ~BSYNC";
}

std::string_view double_recipe(const Form& form) {
  const std::string_view name = form.name;
  if (among(name, "add sub neg abs")) return "DADD";
  if (name == "mul") return "DMUL";
  if (name == "fma" || name == "mad") return "DFMA";
  if (name == "setp" || name == "testp") return "DSETP";
  if (name == "set") return "DSETP SEL";
  if (name == "selp" || name == "slct") return "FSEL ^FSEL";
  if (name == "copysign") return "LOP3";
  if (name == "min" || name == "max") return "DSETP ~MOV ~IMAD.MOV ~MOV FSEL ^SEL LOP3 MOV";
  if (name == "div")
    return "MUFU.RCP64H ~MOV ~BSSY DFMA DFMA DFMA DFMA DFMA DMUL DFMA ^FSETP *DFMA FFMA FSETP ?BRA ~BSYNC";
  if (form.has("ftz")) return "~MOV MUFU";
  if (name == "rcp") return "MUFU.RCP64H ^IADD3 ~BSSY ^FSETP DFMA DFMA DFMA DFMA *DFMA ?BRA ~BSYNC";
  if (name == "rsqrt")
    return "MUFU.RSQ64H ^IADD3 ~MOV ~MOV ~IMAD.MOV ~BSSY ^ISETP DMUL DFMA DFMA ^DMUL *DFMA ?BRA ~BSYNC";
  return "MUFU.RSQ64H ^IADD3 ~MOV ~IMAD.MOV ~BSSY ^ISETP DMUL DFMA DFMA ^DMUL DFMA DMUL ^IADD3 ~MOV DFMA *DFMA ?BRA "
         "~BSYNC";
}

}  // namespace

std::string_view real_recipe(const Node& node) {
  const Form& form = *node.form;
  const std::string_view type = form.name == "set" ? form.source_type : form.type;
  if (type == "f32") return single_recipe(node);
  if (type == "f64") return double_recipe(form);
  return is_real_type(type) ? half_recipe(form) : "";
}

std::string_view conversion_recipe(const Form& form) {
  const std::string_view to = form.type, from = form.source_type;
  if (!is_real_type(to) && !is_real_type(from)) {
    if (form.has("pack")) return "I2IP";
    if (form.has("sat")) return form.source_bits == 64 ? "ISETP ISETP.EX SEL SEL LOP3" : "I2I";
    if (form.bits == 64 && form.source_bits < 64) return from.starts_with('s') ? "SHF" : "MOV";
    return std::min(form.bits, form.source_bits) < 32 ? "PRMT" : "MOV";
  }
  if (!is_real_type(to)) return "F2I";
  if (!is_real_type(from))
    return to == "f32" && form.source_bits == 32 && (form.has("rn") || form.has("rz")) ? "I2FP" : "I2F";
  if (form.has("rni") || form.has("rzi") || form.has("rmi") || form.has("rpi")) return "FRND";
  if (to == from) return to == "f64" ? "DADD" : to == "f32" ? "FADD" : "HADD2";
  if (to == "tf32") return "FSETP IADD3 LOP3";
  if (from == "f64" && form.has("ftz")) return "F2F ^DSETP FMUL";
  if (to == "f64" || from == "f64" || form.has("rm") || form.has("rp")) return "F2F";
  if (to == "f32") return from == "f16" ? "HADD2.F32" : "IMAD.U32";
  return "F2FP";
}

}  // namespace warpsight::lower
