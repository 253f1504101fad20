#include "engine/lower/passes/passes.h"

namespace warpsight::lower {

void split_divisions(Routine& routine) {
  for (Block& block : routine.blocks) {
    std::vector<Node> nodes;
    nodes.reserve(block.nodes.size());
    for (Node& node : block.nodes) {
      const Form& form = *node.form;
      if ((node.is("div", 3) || node.is("rem", 3)) && form.is_integer() && form.bits == 32 &&
          node.args[2].is_register()) {
        Arg reciprocal = routine.add_register(32);
        nodes.push_back(routine.make("delay", {reciprocal, node.args[2]}, node.origin));
        nodes.back().machine = form.is_signed() ? "IABS I2F MUFU.RCP VIADD F2I IMAD.MOV IMAD ~MOV IMAD.HI"
                                                : "I2F MUFU.RCP VIADD F2I IMAD.MOV IMAD ~MOV IMAD.HI";
        if (form.name == "div") {
          node.machine =
              form.is_signed()
                  ? "IABS IMAD.HI IMAD.MOV IMAD ISETP IADD3 ^VIADD ISETP ^LOP3 ISETP VIADD ^ISETP IMAD.MOV LOP3"
                  : "IMAD.HI IMAD.MOV IMAD ISETP IADD3 ^VIADD ISETP VIADD ^ISETP LOP3";
        } else {
          node.machine = form.is_signed()
                             ? "IABS IMAD.HI IMAD.MOV IMAD ISETP IADD3 ISETP ^ISETP IADD3 ^ISETP IMAD.MOV LOP3"
                             : "IMAD.HI IMAD.MOV IMAD ISETP IADD3 ISETP IADD3 ^ISETP LOP3";
        }
        reciprocal.operand = Arg::hidden;
        node.args.push_back(reciprocal);
      }
      nodes.push_back(std::move(node));
    }
    block.nodes = std::move(nodes);
  }
}

}  // namespace warpsight::lower
