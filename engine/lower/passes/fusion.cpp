// Where PTX has one instruction for a fused pair, it is used. Otherwise the node absorbs its source's operation
// unchanged, which cannot change a result.

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <set>

#include "engine/lower/analysis/divergence.h"
#include "engine/lower/analysis/values.h"
#include "engine/lower/back/back.h"
#include "engine/lower/ir/words.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

constexpr std::size_t most_absorbed = 8;
/// The recipe of what costs nothing if its readers can absorb it.
constexpr std::string_view renaming = "MOV";

bool is_logic(const Node& node) {
  return node.is(Opcode::And, 3) || node.is(Opcode::Or, 3) || node.is(Opcode::Xor, 3) || node.is(Opcode::Not, 2);
}

bool adds_integers(const Node& node) {
  return (node.is(Opcode::Add, 3) || node.is(Opcode::Sub, 3)) && node.form->is_integer() && node.form->bare();
}

bool is_untouched(const Node& node) { return node.absorbed.empty() && node.machine.empty(); }

bool moves_a_word(const Node& node) {
  return (node.is(Opcode::Shl, 3) || node.is(Opcode::Shr, 3)) && node.form->bits == 64 && !node.form->is_signed() &&
         node.args[2].is_immediate() && node.args[2].bits == 32;
}

bool changes_sign(const Node& node) {
  return (node.is(Opcode::Neg, 2) || node.is(Opcode::Abs, 2)) && !node.form->is_integer();
}

/// The different registers and constants other than zero that a node reads.
struct Inputs {
  std::set<Reg> registers;
  std::set<std::uint64_t> constants;

  explicit Inputs(const Node& node) {
    node.each_arg([&](const Arg& arg) {
      if (arg.is_read() && &arg != &node.guard) registers.insert(arg.index);
      if (arg.is_immediate() && arg.bits != 0) constants.insert(arg.bits);
    });
  }
  bool fit() const { return constants.size() <= 1 && registers.size() + constants.size() <= 3; }
};

/// `node`, computing `value` itself by the steps of `source`.
Node absorbing(Node node, Reg value, const Node& source) {
  std::uint32_t first = 0;
  node.each_arg([&](const Arg& arg) {
    if (arg.kind == Arg::Kind::Temporary) first = std::max(first, arg.index + 1);
  });
  std::vector<Step> steps = source.absorbed;
  steps.push_back(source);
  for (Step& step : steps) {
    for (Arg& arg : step.args) {
      if (arg.kind == Arg::Kind::Temporary) arg.index += first + 1;
      if (arg.is_written() && arg.index != value) arg.kind = Arg::Kind::None;
    }
  }
  node.absorbed.insert(node.absorbed.begin(), steps.begin(), steps.end());
  node.each_arg([&](Arg& arg) {
    if (!arg.is_register() || arg.index != value || &arg == &node.guard) return;
    arg.kind = Arg::Kind::Temporary;
    arg.index = first;
  });
  return node;
}

class Fuser {
 public:
  explicit Fuser(Routine& routine) : routine_(routine), graph_(routine), values_(routine) {}

  void run() {
    find_address_sums();
    each_node([&](Node& node) { fuse_rotation(node); });
    each_node([&](Node& node) { fuse_product(node); });
    each_node([&](Node& node) { fuse_signs(node); });
    each_node([&](Node& node) { fuse_packing(node); });
    each_node([&](Node& node) { fuse_pair(node); });
    each_node([&](Node& node) { fuse_free_sources(node); });
    for (Block& block : routine_.blocks) fuse_arguments(block);
    routine_.sweep();
  }

 private:
  template <class Visit>
  void each_node(Visit visit) {
    for (const BlockId id : graph_.order) {
      block_ = id;
      for (Node& node : routine_.blocks[id].nodes) {
        if (!node.removed()) visit(node);
      }
    }
  }

  /// The node that gives `arg`, if it would be gone once absorbed, and would run no more often than it does.
  const Node* sole_source(const Arg& arg) const {
    const Node* source = values_.formula(arg);
    const bool fits = source && values_.reads(arg) == 1 && graph_.loop[values_.block_of(arg)] == graph_.loop[block_] &&
                      std::ranges::count_if(source->args, &Arg::is_written) == 1;
    return fits && source->absorbed.size() < most_absorbed ? source : nullptr;
  }

  void rewrite(Node& node, SpelledMnemonic mnemonic, std::vector<Arg> args, std::string_view machine = {}) {
    Node fused = routine_.make(mnemonic, std::move(args), node.origin);
    fused.guard = node.guard;
    fused.machine = machine;
    values_.replace(node, std::move(fused));
  }

  void absorb(Node& node, const Arg& arg, const Node& source, std::string_view machine) {
    Node fused = absorbing(node, arg.index, source);
    fused.machine = routine_.tables->keep(machine);
    values_.replace(node, std::move(fused));
  }

  std::string recipe_of(const Node& node) const {
    return node.machine.empty() ? machine_recipe(node, *routine_.tables) : std::string{node.machine};
  }

  /// A 64-bit rotation is two funnel shifts or, by a whole word, only a matter of naming the halves.
  void fuse_rotation(Node& node) {
    if (node.form->bits != 64 || !(adds_integers(node) || is_logic(node)) ||
        !among(node.form->opcode, {Opcode::Add, Opcode::Or, Opcode::Xor}))
      return;
    for (const unsigned side : {1, 2}) {
      const Node *left = sole_source(node.args[side]), *right = sole_source(node.args[3 - side]);
      if (!left || !right || !left->is(Opcode::Shl, 3) || !right->is(Opcode::Shr, 3) || right->form->is_signed() ||
          !left->args[1].is_register() || left->args[1].index != right->args[1].index ||
          !left->args[2].is_immediate() || !right->args[2].is_immediate() ||
          left->args[2].bits + right->args[2].bits != 64)
        continue;
      const std::string_view machine = left->args[2].bits == 32 ? renaming : "=SHF ^SHF";
      absorb(node, node.args[side], *left, machine);
      return absorb(node, node.args[3 - side], *right, machine);
    }
  }

  bool widens(const Arg& arg) const {
    const Node* source = values_.formula(arg);
    return source && source->form->opcode == Opcode::Cvt;
  }

  /// IMAD, IMAD.WIDE and LEA. They cost no more than the sum did, so a product with several uses is repeated.
  void fuse_product(Node& node) {
    if (!node.is(Opcode::Add, 3) || !adds_integers(node) || !is_untouched(node)) return;
    const unsigned bits = node.form->bits;
    const Mnemonic low_product = Mnemonic{Opcode::Mad}.with(Modifier::Lo).with(TypeFamily::Signed, bits);
    for (const unsigned side : {2, 1}) {
      const Node* product = values_.formula(node.args[side]);
      if (!product || !product->form->is_integer() || node.args[side].width != bits) continue;
      const Arg &result = node.args[0], &addend = node.args[3 - side];
      const bool alone = sole_source(node.args[side]) != nullptr;
      if (product->is(Opcode::Mul, 3) && product->form->has(Modifier::Wide) && 2 * product->form->bits == bits) {
        if (addend.is_immediate() && !alone) continue;
        return rewrite(node, Mnemonic{Opcode::Mad}.with(Modifier::Wide).with(product->form->type),
                       {result, product->args[1], product->args[2], addend});
      }
      if (product->form->bits != bits || (addend.is_immediate() && !alone)) continue;
      if (product->is(Opcode::Shl, 3) && product->args[2].is_immediate() && product->args[2].bits < 32 &&
          (bits < 64 || alone || (values_.reads(node.args[side]) == 1 && widens(product->args[1])))) {
        const Arg factor = immediate(std::uint64_t{1} << product->args[2].bits, bits);
        return rewrite(node, low_product, {result, product->args[1], factor, addend},
                       bits == 64 ? "<=LEA LEA.HI.X" : "LEA");
      }
      if (product->is(Opcode::Mul, 3) && product->form->has(Modifier::Lo) &&
          (alone || (bits == 32 && values_.block_of(node.args[side]) == block_))) {
        return rewrite(node, low_product, {result, product->args[1], product->args[2], addend});
      }
    }
  }

  /// A floating-point source can be negated, or lose its sign, for nothing.
  void fuse_signs(Node& node) {
    const Form& form = *node.form;
    if (!node.is_pure() || among(form.opcode, {Opcode::Mov, Opcode::Selp, Opcode::Delay}) ||
        !(is_half(form.source_type) || among(form.source_type, {Type::F32, Type::F64})))
      return;
    for (std::size_t at = 1; at < node.args.size(); ++at) {
      for (const Node* sign = values_.formula(node.args[at]); sign && changes_sign(*sign);
           sign = values_.formula(node.args[at])) {
        if (sign->form->type != form.source_type || !is_untouched(*sign) || !sign->args[1].is_register()) break;
        if (!form.is_float() || !sign->form->bare() ||
            !among(form.opcode,
                   {Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Fma, Opcode::Min, Opcode::Max, Opcode::Setp})) {
          if (node.absorbed.size() < most_absorbed) absorb(node, node.args[at], *sign, node.machine);
          break;
        }
        Node fused = node;
        Arg& arg = fused.args[at];
        arg.index = sign->args[1].index;
        arg.width = sign->args[1].width;
        if (sign->form->opcode == Opcode::Abs) {
          arg.absolute = true;
        } else if (!arg.absolute) {
          arg.negated = !arg.negated;
        }
        values_.replace(node, std::move(fused));
      }
    }
  }

  /// One instruction rounds two numbers to half precision and packs them.
  void fuse_packing(Node& node) {
    if (node.form->opcode != Opcode::Mov || node.form->bits != 32 || node.args.size() != 3 || node.args[1].written)
      return;
    const Node *low = sole_source(node.args[1]), *high = sole_source(node.args[2]);
    if (!low || !high || low->form != high->form || !low->is(Opcode::Cvt, 2) || recipe_of(*low) != "F2FP") return;
    absorb(node, node.args[1], *low, "F2FP");
    absorb(node, node.args[2], *high, "F2FP");
  }

  void fuse_pair(Node& node) {
    if (node.form->opcode == Opcode::Setp && node.form->bits == 16 && node.machine.empty() &&
        node.args[2].is_immediate() && masked_bits(node.args[1]) < 16)
      node.machine = "ISETP";
    if (!node.is_pure()) return fuse_uniform_base(node);
    for (std::size_t at = 1; at < node.args.size(); ++at) {
      const Node* source = sole_source(node.args[at]);
      if (!source || node.absorbed.size() >= most_absorbed) continue;
      const std::string machine = paired_recipe(node, at, *source);
      if (machine.empty()) continue;
      const bool adds_three = node.is(Opcode::Add, 3) && source->is(Opcode::Add, 3) && is_untouched(node) &&
                              is_untouched(*source) && node.form->bits == source->form->bits && adds_integers(node);
      if (adds_three) {
        return rewrite(node, node.form->mnemonic, {node.args[0], source->args[1], source->args[2], node.args[3 - at]},
                       routine_.tables->keep(machine));
      }
      absorb(node, node.args[at], *source, machine);
    }
  }

  /// What `node` becomes with `source` as part of it, or nothing if no instruction does both.
  std::string paired_recipe(const Node& node, std::size_t at, const Node& source) const {
    const Form &form = *node.form, &from = *source.form;
    const auto fits = [&] { return Inputs{absorbing(node, node.args[at].index, source)}.fit(); };
    const bool is_word = form.is_integer() && form.bits <= 32, first = is_untouched(node),
               simple = is_untouched(source);
    const bool on_hopper = routine_.tables->options.architecture >= 90;
    const auto rotates = [](const Node& one) { return one.machine == renaming || one.machine.starts_with("=SHF"); };
    if (rotates(node) || rotates(source) || moves_a_word(source)) return "";
    // The last step of a fast division is a product.
    if ((node.is(Opcode::Add, 3) || node.is(Opcode::Sub, 3)) && form.type == Type::F32 && first &&
        !form.has(Modifier::Rn) && from.opcode == Opcode::Div && from.type == Type::F32 && !from.has_slow_path()) {
      const std::string recipe = recipe_of(source);
      return recipe.substr(0, recipe.rfind("FMUL")) + "FFMA";
    }
    if (first && simple && node.is(Opcode::Add, 3) && adds_integers(node) && form.bits == 64 &&
        source.is(Opcode::Cvt, 2) && from.bare(1) && from.source_type == Type::S32 && node.args[3 - at].is_register())
      return "<=IADD3 LEA.HI.X";
    if (is_logic(node) && form.type == Type::Pred) {
      if (source.is(Opcode::Setp, 3) && first && source.machine.empty()) return recipe_of(source);
      return is_logic(source) && (simple || source.machine == "PLOP3") && (first || node.machine == "PLOP3") && fits()
                 ? "PLOP3"
                 : "";
    }
    if (is_logic(node))
      return is_logic(source) && from.bits == form.bits && fits() ? (form.bits == 64 ? "<=LOP3 ^LOP3" : "LOP3") : "";
    if (adds_integers(node) && from.is_integer() && from.bits == form.bits) {
      if (source.is(Opcode::Neg, 2) && simple && node.machine.empty()) return recipe_of(node);
      if (first && simple && adds_integers(source) && fits()) return recipe_of(node);
      if (first && simple && node.is(Opcode::Add, 3) && is_word && source.is(Opcode::Shr, 3) &&
          source.args[2].is_immediate())
        return "LEA.HI";
      if (first && simple && is_word &&
          ((source.is(Opcode::Mul, 3) && from.has(Modifier::Lo)) ||
           (source.is(Opcode::Shl, 3) && source.args[2].is_immediate())))
        return "IMAD";
      return "";
    }
    if (node.is(Opcode::Setp, 3) && is_word && first && (form.has(Modifier::Eq) || form.has(Modifier::Ne)) && at == 1 &&
        is_logic(source)) {
      return node.args[2].is_immediate() && node.args[2].bits == 0 && from.bits <= 32 ? "LOP3" : "";
    }
    if ((node.is(Opcode::Min, 3) || node.is(Opcode::Max, 3)) && form.bits == 32 && is_word && first && simple &&
        on_hopper) {
      if (source.form == node.form && fits()) return "VIMNMX3";
      return adds_integers(source) && fits() ? "VIADDMNMX" : "";
    }
    if (node.is(Opcode::Cvt, 2) && form.has(Modifier::Sat) && form.bare(2) && form.type == Type::F32 &&
        form.source_type == Type::F32) {
      return among(from.opcode, {Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Fma}) && from.type == Type::F32
                 ? recipe_of(source)
                 : "";
    }
    if (node.is(Opcode::Cvt, 2) && is_word && form.bare(1) && among(form.source_type, {Type::U64, Type::S64}) &&
        from.is_integer() && from.bits == 64 && simple) {
      if (among(from.opcode, {Opcode::Add, Opcode::Sub})) return "IADD3";
      if (among(from.opcode, {Opcode::Shl, Opcode::Shr})) return "SHF";
      return is_logic(source)                                                           ? "LOP3"
             : among(from.opcode, {Opcode::Mul, Opcode::Mad}) && from.has(Modifier::Lo) ? "IMAD"
                                                                                        : "";
    }
    // A choice between a register and a result is that result computed under a guard.
    if (node.is(Opcode::Selp, 4) && first && at < 3 && form.bits <= 32 && node.args[3 - at].is_register() && simple) {
      const std::string recipe = recipe_of(source);
      return among(recipe, "FADD FMUL FFMA IADD3 LOP3 SHF IMAD") ? recipe : "";
    }
    return "";
  }

  static const Arg* address_on_chip(const Node& node) {
    const bool on_chip = node.form->space == isa::Space::Shared || node.form->space == isa::Space::Constant;
    return on_chip && node.form->opcode != Opcode::Cp && node.address() && node.address()->is_register()
               ? node.address()
               : nullptr;
  }

  /// An address of shared or constant memory may add a uniform register, so a sum that is only used so costs nothing.
  /// One that very many accesses share is kept, since the simulator would repeat it for each.
  void find_address_sums() {
    constexpr unsigned most_repeated = 4;
    std::map<Reg, unsigned> uses;
    each_node([&](const Node& node) {
      const Arg* address = address_on_chip(node);
      const Node* sum = address ? values_.formula(*address) : nullptr;
      if (sum && sum->is(Opcode::Add, 3) && adds_integers(*sum)) ++uses[address->index];
    });
    if (uses.empty()) return;
    const Divergence divergence{routine_, graph_, Liveness{routine_, graph_}};
    const auto is_base = [&](const Arg& arg) {
      const Node* load = values_.formula(arg);
      if (load && load->is(Opcode::Mov, 2) && !load->args[1].is_register() && load->args[1].kind != Arg::Kind::Special)
        return true;
      return arg.is_register() && !divergence.varying[arg.index] && routine_.tables->options.architecture >= 75;
    };
    for (const auto& [reg, count] : uses) {
      const Arg value = routine_.read(reg);
      const Node& sum = *values_.formula(value);
      if (count == values_.reads(value) && count <= most_repeated && (is_base(sum.args[1]) || is_base(sum.args[2])))
        address_sums_.insert(reg);
    }
  }

  void fuse_uniform_base(Node& node) {
    const Arg* address = address_on_chip(node);
    const Node* sum = address && address_sums_.contains(address->index) ? values_.formula(*address) : nullptr;
    if (sum && sum->is(Opcode::Add, 3) && is_untouched(*sum)) absorb(node, *address, *sum, node.machine);
  }

  /// The assembler computes arguments and results where they are expected, so only one side of a call moves them.
  static void fuse_arguments(Block& block) {
    std::vector<Node*> moves;
    for (Node& node : block.nodes) {
      if (node.removed()) continue;
      const bool passes = node.form->opcode == Opcode::Mov && !node.guarded() && node.absorbed.empty() &&
                          node.args.size() > 1 && node.args[0].kind == Arg::Kind::Fixed && node.args[0].index != 0 &&
                          node.args.back().is_register();
      if (passes) {
        moves.push_back(&node);
        continue;
      }
      for (Node* move : moves) {
        if (node.form->opcode != Opcode::Call && node.form->opcode != Opcode::Ret) break;
        node.absorbed.push_back(*move);
        move->remove();
      }
      if (node.args.empty() || node.args[0].kind != Arg::Kind::Fixed || node.args[0].index == 0) moves.clear();
    }
  }

  /// The width of the value that a mask left in `arg`.
  unsigned masked_bits(const Arg& arg) const {
    const Node* mask = values_.writer(arg);
    return mask && mask->is(Opcode::And, 3) && mask->args[2].is_immediate()
               ? static_cast<unsigned>(std::bit_width(truncated(mask->args[2].bits, mask->form->bits)))
               : 64;
  }

  /// The width of the value that a load left in `arg`, if the rest of the machine's register is zeros.
  unsigned loaded_bits(const Arg& arg) const {
    const Node* load = values_.writer(arg);
    return load && load->form->effect == Effect::Load && load->form->is_integer() && !load->form->is_signed()
               ? load->form->bits
               : 64;
  }

  /// Whether the machine has `source`'s result in registers already, without an instruction.
  bool is_free(const Node& source, const Node& user) const {
    const Form& form = *source.form;
    if (source.machine == renaming) return true;
    if (!source.machine.empty() || source.args.size() < 2) return false;
    if (moves_a_word(source)) return true;
    // A copy of all or nothing takes the predicate itself.
    if (user.form->opcode == Opcode::Cp && !user.form->has(Modifier::Bulk) && source.is(Opcode::Selp, 4))
      return source.args[1].is_immediate() && source.args[2].is_immediate();
    if (form.opcode == Opcode::Mov && source.args.size() == 3) {
      if (form.bits == 64) return true;
      const bool unpacks = source.args[1].written;
      return unpacks && (is_half(user.form->source_type) || user.form->opcode == Opcode::St);
    }
    if (source.is(Opcode::And, 3) && source.args[2].is_immediate()) {
      // A conversion can take the low byte or half of its source.
      if (user.form->opcode == Opcode::Cvt && user.form->is_float() &&
          (source.args[2].bits == 0xff || source.args[2].bits == 0xffff))
        return true;
      const unsigned bits = loaded_bits(source.args[1]);
      return bits < form.bits && source.args[2].bits == truncated(~std::uint64_t{0}, bits);
    }
    if (!source.is(Opcode::Cvt, 2) || !form.bare(1) || !form.is_integer() ||
        !among(form.source_type, {Type::U8, Type::U16, Type::S16, Type::U32, Type::S32, Type::U64, Type::S64}))
      return false;
    if (form.bits <= form.source_bits) return form.bits >= 16;
    return form.source_type == Type::U32 ||
           (!is_signed(form.source_type) &&
            std::min(loaded_bits(source.args[1]), masked_bits(source.args[1])) <= form.source_bits);
  }

  void fuse_free_sources(Node& node) {
    // A copy is about to be coalesced, which is just as free.
    if (node.is_copy() || node.form->effect >= Effect::Total || node.form->opcode == Opcode::Delay) return;
    for (bool again = true; again && node.absorbed.size() < most_absorbed;) {
      std::optional<Arg> found;
      node.each_arg([&](const Arg& arg) {
        const Node* source = arg.is_read() && arg.width <= 64 ? values_.formula(arg) : nullptr;
        if (source && source->absorbed.size() < most_absorbed && is_free(*source, node)) found = arg;
      });
      again = found.has_value();
      if (again) absorb(node, *found, *values_.formula(*found), node.machine);
    }
  }

  Routine& routine_;
  const Graph graph_;
  Values values_;
  std::set<Reg> address_sums_;
  BlockId block_ = 0;
};

}  // namespace

void fuse_instructions(Routine& routine) { Fuser{routine}.run(); }

}  // namespace warpsight::lower
