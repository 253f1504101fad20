#include <bit>

#include "engine/lower/back/recipes.h"
#include "engine/lower/ir/words.h"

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
         signs + (form.name == "div" ? "IADD3 IMAD.X IADD3 IMAD.X " : "") +
         "^ISETP ISETP.EX SEL ~RET ~IMAD.MOV ~MOV SEL";
}

/// Compilers have replaced most divisions by constants before PTX; ptxas spares only powers of two.
std::string division_recipe(const Node& node) {
  const Form& form = *node.form;
  const bool remainder = form.name == "rem";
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
  if (form.has("wide")) return form.bits == 32 ? "IMAD.WIDE" : "PRMT IMAD";
  if (form.has("hi") && form.bits == 64 && form.is_signed()) {
    return "IMAD.WIDE IMAD.WIDE ^IMAD.WIDE IADD3 IADD3.X IMAD.WIDE ^ISETP IADD3 SEL IMAD.X ^ISETP IADD3 SEL IMAD.X SEL "
           "SEL";
  }
  if (form.has("hi")) {
    return form.bits == 64 ? "IMAD.WIDE IMAD.WIDE ^IMAD.WIDE IADD3 IMAD.X ~MOV IMAD.WIDE" : "IMAD.HI";
  }
  if (form.bits < 64) return "IMAD";
  if (factor && std::has_single_bit(factor->bits)) return form.name == "mul" ? "SHF ^IMAD.SHL" : "LEA LEA.HI.X";
  return factor && factor->bits >> 32 == 0 ? "IMAD ^IMAD.WIDE IADD3" : "IMAD IMAD ^IMAD.WIDE IADD3";
}

std::string_view wide_recipe(const Node& node) {
  const std::string_view name = node.form->name;
  if (among(name, "add sub addc subc neg cvta mapa")) return "IADD3 IADD3.X";
  if (among(name, "and or xor not")) {
    const Arg* mask = constant_at(node, 2);
    const std::uint64_t neutral = name == "and" ? 0xffffffff : 0;
    return mask && (mask->bits >> 32 == neutral || truncated(mask->bits, 32) == neutral) ? "LOP3" : "LOP3 ^LOP3";
  }
  if (name == "shl" || name == "shr") return "SHF ^SHF";
  if (name == "selp") return "SEL ^SEL";
  if (name == "setp") return "ISETP ISETP.EX";
  if (name == "set") return "ISETP ISETP.EX SEL";
  if (among(name, "min max")) return "ISETP ISETP.EX SEL ^SEL";
  if (name == "slct") return "ISETP SEL ^SEL";
  if (among(name, "abs sad cnot")) return "IADD3 ^ISETP IADD3.X SEL ^SEL";
  if (name == "popc") return "POPC ^POPC IADD3";
  if (name == "brev") return "BREV ^BREV";
  if (name == "clz" || name == "bfind") return "ISETP SEL FLO IADD3 IADD3";
  if (name != "bfe" && name != "bfi") return "MOV";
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
  if (form.name == "div") {
    return form.is_signed()
               ? "^IABS IMAD.HI IMAD.MOV IMAD ISETP IADD3 ^VIADD ISETP ^LOP3 ISETP VIADD ^ISETP ~MOV IMAD.MOV LOP3"
               : "IMAD.HI IMAD.MOV IMAD ISETP IADD3 ^VIADD ISETP VIADD ^ISETP LOP3";
  }
  return form.is_signed() ? "^IABS IMAD.HI IMAD.MOV IMAD ISETP IADD3 ISETP ^ISETP IADD3 ^ISETP ~MOV IMAD.MOV LOP3"
                          : "IMAD.HI IMAD.MOV IMAD ISETP IADD3 ISETP IADD3 ^ISETP LOP3";
}

std::string integer_recipe(const Node& node) {
  const Form& form = *node.form;
  const std::string_view name = form.name;
  if (form.type == "pred") return "PLOP3";
  if (name == "div" || name == "rem") return division_recipe(node);
  if (among(name, "mul mad madc")) return std::string{product_recipe(node)};
  if ((name == "set" ? form.source_bits : form.bits) == 64) return std::string{wide_recipe(node)};
  if (form.has("sat")) return "IADD3 PLOP3 ^PLOP3 SEL SEL";
  if (among(name, "add sub addc subc neg cvta")) return "IADD3";
  if (among(name, "and or xor not lop3")) return "LOP3";
  if (among(name, "shl shr shf")) return "SHF";
  if (name == "setp") return form.bits == 16 ? "PRMT ISETP" : "ISETP";
  if (name == "selp") return "SEL";
  if (among(name, "set slct cnot")) return "ISETP SEL";
  if (among(name, "min max")) return "VIMNMX";
  if (name == "abs") return "IABS";
  if (name == "popc") return "POPC";
  if (name == "brev") return "BREV";
  if (name == "bfind") return "FLO";
  if (name == "clz") return "FLO IADD3";
  if (name == "bfe") return constant_at(node, 2) && constant_at(node, 3) ? "SHF SGXT" : "PRMT ^PRMT SHF SGXT";
  if (name == "bfi") return constant_at(node, 3) && constant_at(node, 4) ? "SHF LOP3" : "PRMT ^PRMT BMSK ^SHF LOP3";
  if (name == "bmsk") return "BMSK";
  if (name == "szext") return "SGXT";
  if (name == "dp4a" || name == "dp2a") return "IDP";
  if (name == "mul24" || name == "mad24") return "SGXT ^SGXT IMAD";
  if (name == "vabsdiff4") return "VABSDIFF4";
  if (name == "sad" || name == "vabsdiff") return "VABSDIFF";
  return name.starts_with('v') ? "PRMT ^PRMT IADD3 PRMT" : "PRMT";
}

}  // namespace warpsight::lower
