#include "engine/lower/back/recipes.h"

namespace warpsight::lower {
namespace {

std::string_view half_recipe(const Form& form) {
  if (among(form.opcode, {Opcode::Add, Opcode::Sub, Opcode::Neg, Opcode::Abs})) return "HADD2";
  if (form.opcode == Opcode::Mul) return "HMUL2";
  if (form.opcode == Opcode::Fma) return "HFMA2";
  if (form.opcode == Opcode::Min || form.opcode == Opcode::Max) return "HMNMX2";
  if (form.opcode == Opcode::Setp) return "HSETP2";
  if (form.opcode == Opcode::Set) return "HSET2";
  return form.bits == 32 ? "MUFU ^MUFU PRMT" : "MUFU";
}

std::string_view single_recipe(const Node& node) {
  const Form& form = *node.form;
  const Opcode opcode = form.opcode;
  const bool flushes = form.has(Modifier::Ftz), approximates = form.has(Modifier::Approx);
  if (among(opcode, {Opcode::Add, Opcode::Sub, Opcode::Neg, Opcode::Abs})) return "FADD";
  if (opcode == Opcode::Mul) return "FMUL";
  if (opcode == Opcode::Fma || opcode == Opcode::Mad) return "FFMA";
  if (opcode == Opcode::Min || opcode == Opcode::Max) return "FMNMX";
  if (opcode == Opcode::Setp || opcode == Opcode::Testp) return "FSETP";
  if (opcode == Opcode::Set) return form.type == Type::F32 ? "FSET" : "FSETP SEL";
  if (opcode == Opcode::Selp) return "FSEL";
  if (opcode == Opcode::Slct) return "FSETP SEL";
  if (opcode == Opcode::Copysign) return "LOP3";
  if (opcode == Opcode::Tanh) return "MUFU.TANH";
  if (opcode == Opcode::Sin || opcode == Opcode::Cos) return "FMUL MUFU.SIN";
  if (opcode == Opcode::Div) {
    const bool by_constant = node.args.size() == 3 && node.args[2].is_immediate();
    if (approximates || form.has(Modifier::Full)) {
      if (by_constant) return "FMUL";
      if (approximates && flushes) return "MUFU.RCP FMUL";
      return approximates || flushes ? "FSETP @FMUL MUFU.RCP ^FMUL FMUL"
                                     : "FSETP ^FSETP @FMUL FMUL MUFU.RCP ^FMUL ^FMUL FMUL";
    }
    return "MUFU.RCP ~BSSY FFMA FFMA FFMA FFMA ^FCHK *FFMA ?BRA ~BSYNC";
  }
  if (approximates) {
    if (flushes) return "MUFU";
    return opcode == Opcode::Rcp ? "FSETP ^FSETP ~MOV FSEL FSEL FMUL MUFU.RCP FMUL" : "FSETP @FMUL MUFU FMUL";
  }
  if (opcode == Opcode::Rcp) return "IADD3 LOP3 ISETP ~BSSY ?BRA MUFU.RCP FFMA FADD *FFMA ~BSYNC";
  return "IADD3 ISETP ~BSSY ^MUFU.RSQ ?BRA FMUL ^FMUL FFMA *FFMA ~BSYNC";
}

std::string_view double_recipe(const Form& form) {
  const Opcode opcode = form.opcode;
  if (among(opcode, {Opcode::Add, Opcode::Sub, Opcode::Neg, Opcode::Abs})) return "DADD";
  if (opcode == Opcode::Mul) return "DMUL";
  if (opcode == Opcode::Fma || opcode == Opcode::Mad) return "DFMA";
  if (opcode == Opcode::Setp || opcode == Opcode::Testp) return "DSETP";
  if (opcode == Opcode::Set) return "DSETP SEL";
  if (opcode == Opcode::Selp || opcode == Opcode::Slct) return "FSEL ^FSEL";
  if (opcode == Opcode::Copysign) return "LOP3";
  if (opcode == Opcode::Min || opcode == Opcode::Max) return "DSETP ~MOV ~IMAD.MOV ~MOV FSEL ^SEL LOP3 MOV";
  if (opcode == Opcode::Div)
    return "MUFU.RCP64H ~MOV ~BSSY DFMA DFMA DFMA DFMA DFMA DMUL DFMA ^FSETP *DFMA FFMA FSETP ?BRA ~BSYNC";
  if (form.has(Modifier::Ftz)) return "~MOV MUFU";
  if (opcode == Opcode::Rcp) return "MUFU.RCP64H ^IADD3 ~BSSY ^FSETP DFMA DFMA DFMA DFMA *DFMA ?BRA ~BSYNC";
  if (opcode == Opcode::Rsqrt)
    return "MUFU.RSQ64H ^IADD3 ~MOV ~MOV ~IMAD.MOV ~BSSY ^ISETP DMUL DFMA DFMA ^DMUL *DFMA ?BRA ~BSYNC";
  return "MUFU.RSQ64H ^IADD3 ~MOV ~IMAD.MOV ~BSSY ^ISETP DMUL DFMA DFMA ^DMUL DFMA DMUL ^IADD3 ~MOV DFMA *DFMA ?BRA "
         "~BSYNC";
}

}  // namespace

std::string_view real_recipe(const Node& node) {
  const Form& form = *node.form;
  const Type type = form.opcode == Opcode::Set ? form.source_type : form.type;
  if (type == Type::F32) return single_recipe(node);
  if (type == Type::F64) return double_recipe(form);
  return is_float(type) ? half_recipe(form) : "";
}

std::pair<std::string_view, std::string_view> real_division_recipes(const Form& form) {
  const bool flushes = form.has(Modifier::Ftz), approximates = form.has(Modifier::Approx);
  if (approximates && flushes) return {"MUFU.RCP", "FMUL"};
  if (approximates || flushes) return {"FSETP @FMUL MUFU.RCP", "FMUL FMUL"};
  return {"FSETP ^FSETP @FMUL FMUL MUFU.RCP", "FMUL FMUL FMUL"};
}

std::string_view conversion_recipe(const Form& form) {
  const Type to = form.type, from = form.source_type;
  if (!is_float(to) && !is_float(from)) {
    if (form.has(Modifier::Pack)) return "I2IP";
    if (form.has(Modifier::Sat)) return form.source_bits == 64 ? "ISETP ISETP.EX SEL SEL LOP3" : "I2I";
    if (form.bits == 64 && form.source_bits < 64) return is_signed(from) ? "SHF" : "MOV";
    return std::min(form.bits, form.source_bits) < 32 ? "PRMT" : "MOV";
  }
  if (!is_float(to)) return "F2I";
  if (!is_float(from))
    return to == Type::F32 && form.source_bits == 32 && (form.has(Modifier::Rn) || form.has(Modifier::Rz)) ? "I2FP"
                                                                                                           : "I2F";
  if (form.has(Modifier::Rni) || form.has(Modifier::Rzi) || form.has(Modifier::Rmi) || form.has(Modifier::Rpi))
    return "FRND";
  if (to == from) return to == Type::F64 ? "DADD" : to == Type::F32 ? "FADD" : "HADD2";
  if (to == Type::TF32) return "FSETP IADD3 LOP3";
  if (from == Type::F64 && form.has(Modifier::Ftz)) return "F2F ^DSETP FMUL";
  if (to == Type::F64 || from == Type::F64 || form.has(Modifier::Rm) || form.has(Modifier::Rp)) return "F2F";
  if (to == Type::F32) return from == Type::F16 ? "HADD2.F32" : "SHF";
  return "F2FP";
}

}  // namespace warpsight::lower
