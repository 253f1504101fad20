#include <bit>

#include "engine/lower/back/recipes.h"

namespace warpsight::lower {
namespace {

const Arg* constant_at(const Node& node, std::size_t index) {
  return index < node.args.size() && node.args[index].is_immediate() ? &node.args[index] : nullptr;
}

/// A routine of about 70 instructions, which refines a reciprocal twice and then corrects the quotient twice.
std::string long_division_recipe(const Form& form) {
  const std::string refining =
      "IMAD.WIDE IMAD IADD3 ^IMAD IMAD.HI IMAD.X ~MOV IMAD.WIDE IMAD ^IMAD.HI IMAD.HI IADD3 ~IMAD.MOV IADD3.X ";
  const std::string correcting = "ISETP ^IADD3 ISETP.EX ^IMAD.X SEL ^SEL ";
  const std::string signs = form.is_signed() ? "IADD3 ^ISETP IMAD.X SEL ^SEL ^IADD3 ^IMAD.X SEL " : "";
  return "~MOV ~CALL " + signs + "I2F MUFU.RCP VIADD F2I " + refining + refining +
         "IMAD.HI IMAD.WIDE IMAD ^IMAD.HI IMAD.HI IADD3 IMAD.X IMAD.WIDE IMAD IADD3 IMAD.X " + correcting + correcting +
         signs + (form.opcode == Opcode::Div ? "IADD3 IMAD.X IADD3 IMAD.X " : "") +
         "^ISETP ISETP.EX SEL ~RET ~IMAD.MOV ~MOV SEL";
}

/// Compilers have replaced most divisions by constants before PTX; ptxas has a short way only for powers of two.
std::string division_recipe(const Node& node) {
  const Form& form = *node.form;
  const bool remainder = form.opcode == Opcode::Rem;
  if (form.bits == 64) return long_division_recipe(form);
  if (const Arg* divisor = constant_at(node, 2); divisor && std::has_single_bit(divisor->bits)) {
    if (!form.is_signed()) return remainder ? "LOP3" : "SHF";
    return remainder ? "SHF LEA.HI LOP3 IADD3" : "SHF LEA.HI SHF";
  }
  return std::string{reciprocal_recipe(form)} + ' ' + std::string{quotient_recipe(form)};
}

std::string_view product_recipe(const Node& node) {
  const Form& form = *node.form;
  const Arg* factor = constant_at(node, 2);
  if (form.has(Modifier::Wide)) return form.bits == 32 ? "IMAD.WIDE" : "PRMT IMAD";
  if (form.has(Modifier::Hi) && form.bits == 64 && form.is_signed()) {
    return "IMAD.WIDE IMAD.WIDE ^IMAD.WIDE IADD3 IADD3.X IMAD.WIDE ^ISETP IADD3 SEL IMAD.X ^ISETP IADD3 SEL IMAD.X SEL "
           "SEL";
  }
  if (form.has(Modifier::Hi)) {
    return form.bits == 64 ? "IMAD.WIDE IMAD.WIDE ^IMAD.WIDE IADD3 IMAD.X ~MOV IMAD.WIDE" : "IMAD.HI";
  }
  if (form.bits < 64) return "IMAD";
  if (factor && std::has_single_bit(factor->bits))
    return form.opcode == Opcode::Mul ? "<=IMAD.SHL ^SHF" : "<=LEA LEA.HI.X";
  return factor && factor->bits >> 32 == 0 ? "IMAD <=IMAD.WIDE IADD3" : "IMAD IMAD <=IMAD.WIDE IADD3";
}

std::string_view wide_recipe(const Node& node) {
  const Opcode opcode = node.form->opcode;
  if (among(opcode, {Opcode::Add, Opcode::Sub, Opcode::Addc, Opcode::Subc, Opcode::Neg, Opcode::Cvta, Opcode::Mapa}))
    return "<=IADD3 IADD3.X";
  if (among(opcode, {Opcode::And, Opcode::Or, Opcode::Xor, Opcode::Not})) {
    const Arg* mask = constant_at(node, 2);
    const std::uint64_t neutral = opcode == Opcode::And ? 0xffffffff : 0;
    return mask && (mask->bits >> 32 == neutral || truncated(mask->bits, 32) == neutral) ? "LOP3" : "<=LOP3 ^LOP3";
  }
  if (opcode == Opcode::Shl) return constant_at(node, 2) ? "<=IMAD.SHL ^SHF" : "<=SHF ^SHF";
  if (opcode == Opcode::Shr) return "=SHF ^SHF";
  if (opcode == Opcode::Selp) return "<=SEL ^SEL";
  if (opcode == Opcode::Setp) return "<ISETP ISETP.EX";
  if (opcode == Opcode::Set) return "ISETP ISETP.EX SEL";
  if (among(opcode, {Opcode::Min, Opcode::Max})) return "<ISETP ISETP.EX =SEL +SEL";
  if (opcode == Opcode::Slct) return "ISETP SEL ^SEL";
  if (among(opcode, {Opcode::Abs, Opcode::Sad, Opcode::Cnot})) return "IADD3 ^ISETP IADD3.X SEL ^SEL";
  if (opcode == Opcode::Popc) return "POPC ^POPC IADD3";
  if (opcode == Opcode::Brev) return "BREV ^BREV";
  if (opcode == Opcode::Clz || opcode == Opcode::Bfind) return "ISETP SEL FLO IADD3 IADD3";
  if (opcode != Opcode::Bfe && opcode != Opcode::Bfi) return "MOV";
  const bool is_fixed =
      node.args.size() > 2 && constant_at(node, node.args.size() - 1) && constant_at(node, node.args.size() - 2);
  return is_fixed ? "SHF ^SHF LOP3" : "~MOV SHF ^SHF IADD3 IADD3.X ^SHF ^SHF LOP3 LOP3";
}

}  // namespace

std::string_view reciprocal_recipe(const Form& form) {
  return form.is_signed() ? "IABS I2F MUFU.RCP VIADD F2I IMAD.MOV IMAD ~MOV IMAD.HI"
                          : "I2F MUFU.RCP VIADD F2I IMAD.MOV IMAD ~MOV IMAD.HI";
}

std::string_view quotient_recipe(const Form& form) {
  if (form.opcode == Opcode::Div) {
    return form.is_signed()
               ? "^IABS IMAD.HI IMAD.MOV IMAD ISETP @IADD3 ~VIADD ISETP @VIADD ^LOP3 ^ISETP ^ISETP ~MOV IMAD.MOV LOP3"
               : "IMAD.HI IMAD.MOV IMAD ISETP @IADD3 ~VIADD ISETP @VIADD ^ISETP LOP3";
  }
  return form.is_signed() ? "^IABS IMAD.HI IMAD.MOV IMAD ISETP @IADD3 ISETP @IADD3 ^ISETP ^ISETP ~MOV IMAD.MOV LOP3"
                          : "IMAD.HI IMAD.MOV IMAD ISETP @IADD3 ISETP @IADD3 ^ISETP LOP3";
}

std::string integer_recipe(const Node& node) {
  const Form& form = *node.form;
  const Opcode opcode = form.opcode;
  if (form.type == Type::Pred) return "PLOP3";
  if (opcode == Opcode::Div || opcode == Opcode::Rem) return division_recipe(node);
  if (among(opcode, {Opcode::Mul, Opcode::Mad, Opcode::Madc})) return std::string{product_recipe(node)};
  if ((opcode == Opcode::Set ? form.source_bits : form.bits) == 64) return std::string{wide_recipe(node)};
  if (form.has(Modifier::Sat)) return "IADD3 PLOP3 ^PLOP3 SEL SEL";
  if (among(opcode, {Opcode::Add, Opcode::Sub, Opcode::Addc, Opcode::Subc, Opcode::Neg, Opcode::Cvta})) return "IADD3";
  if (among(opcode, {Opcode::And, Opcode::Or, Opcode::Xor, Opcode::Not, Opcode::Lop3})) return "LOP3";
  if (opcode == Opcode::Shr && form.bits == 16) return "LOP3 SHF";
  if (among(opcode, {Opcode::Shl, Opcode::Shr, Opcode::Shf})) return "SHF";
  if (opcode == Opcode::Setp) return form.bits == 16 ? "PRMT ISETP" : "ISETP";
  if (opcode == Opcode::Selp) return "SEL";
  if (among(opcode, {Opcode::Set, Opcode::Slct, Opcode::Cnot})) return "ISETP SEL";
  if (among(opcode, {Opcode::Min, Opcode::Max})) return "VIMNMX";
  if (opcode == Opcode::Abs) return "IABS";
  if (opcode == Opcode::Popc) return "POPC";
  if (opcode == Opcode::Brev) return "BREV";
  if (opcode == Opcode::Bfind) return "FLO";
  if (opcode == Opcode::Clz) return "FLO IADD3";
  if (opcode == Opcode::Bfe) return constant_at(node, 2) && constant_at(node, 3) ? "SHF SGXT" : "PRMT ^PRMT SHF SGXT";
  if (opcode == Opcode::Bfi)
    return constant_at(node, 3) && constant_at(node, 4) ? "SHF LOP3" : "PRMT ^PRMT BMSK ^SHF LOP3";
  if (opcode == Opcode::Bmsk) return "BMSK";
  if (opcode == Opcode::Szext) return "SGXT";
  if (opcode == Opcode::Dp4a || opcode == Opcode::Dp2a) return "IDP";
  if (opcode == Opcode::Mul24 || opcode == Opcode::Mad24) return "SGXT ^SGXT IMAD";
  if (opcode == Opcode::Vabsdiff4) return "VABSDIFF4";
  if (opcode == Opcode::Sad || opcode == Opcode::Vabsdiff) return "VABSDIFF";
  return has_trait(opcode, isa::trait::video) ? "PRMT ^PRMT IADD3 PRMT" : "PRMT";
}

}  // namespace warpsight::lower
