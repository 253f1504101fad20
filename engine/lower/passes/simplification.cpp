// One walk in which each block comes after its dominators, so that every stable source is already in its final form.

#include <algorithm>
#include <bit>

#include "engine/lower/analysis/graph.h"
#include "engine/lower/analysis/values.h"
#include "engine/lower/passes/folding.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

/// An address has 24 bits for its offset.
constexpr std::int64_t max_address_offset = (1 << 23) - 1;

bool is_integer_sum(const Node& node) {
  return node.is(Opcode::Add, 3) && node.form->is_integer() && node.form->bare();
}

class Simplifier {
 public:
  explicit Simplifier(Routine& routine)
      : routine_(routine), graph_(routine), values_(routine), replacements_(routine.registers.size()) {}

  void run() {
    for (const BlockId id : graph_.order) {
      block_ = id;
      for (Node& node : routine_.blocks[id].nodes) visit(node);
    }
  }

 private:
  struct Computed {
    const Node* node;
    BlockId block;
  };

  void visit(Node& node) {
    node.each_arg([&](Arg& arg) {
      if (arg.is_read()) substitute(arg, node);
    });
    if (node.guard.is_immediate()) settle_guard(node);
    if (node.removed()) return;
    if (Arg* address = node.address()) fold_offset(*address, *node.form);
    drop_needless_shuffle(node);
    if (!is_repeatable(node)) return;
    normalize(node);
    if (node.args.size() > 1 && !node.args[1].written) {
      if (const std::optional<Arg> value = folded_value(node); value && node.args[0].is_register()) {
        replacements_[node.args[0].index] = *value;
        return node.remove();
      }
    }
    if (const Node* earlier = find(node)) {
      for (std::size_t at = 0; at < node.args.size(); ++at) {
        if (node.args[at].is_written()) replacements_[node.args[at].index] = routine_.read(earlier->args[at].index);
      }
      return node.remove();
    }
    computed_[hash(node)].push_back({&node, block_});
  }

  void substitute(Arg& arg, const Node& node) {
    if (const Arg& with = replacements_[arg.index]; with.is_register()) {
      arg.assign(with);
    } else if (with.is_immediate()) {
      arg.bits = (arg.is_address() ? arg.bits : 0) + (arg.width == 1 && arg.negated ? with.bits ^ 1 : with.bits);
      arg.kind = Arg::Kind::Immediate;
      arg.negated &= arg.width != 1;
      arg.index = 0;
    }
    if (arg.width != 1 || node.form->opcode == Opcode::Mov) return;
    const Node* inverse = values_.formula(arg);
    if (inverse && inverse->is(Opcode::Not, 2) && inverse->args[1].is_register() && inverse->args[1].width == 1) {
      arg.index = inverse->args[1].index;
      arg.negated = arg.negated == inverse->args[1].negated;
    }
  }

  void settle_guard(Node& node) {
    const bool holds = node.guard.bits != 0;
    node.guard = {};
    if (holds && node.form->effect == Effect::Control) {
      routine_.blocks[block_].next = node.form->opcode == Opcode::Bra ? node.args[0].index : absent;
    }
    if (!holds || node.form->opcode == Opcode::Bra) node.remove();
  }

  /// The node `x + constant` that gives `arg`, if one does.
  const Node* displacement(const Arg& arg) const {
    const Node* sum = values_.formula(arg);
    const bool fits = sum && is_integer_sum(*sum) && sum->form->bits == arg.width && sum->args[1].is_register() &&
                      sum->args[1].width == arg.width && sum->args[2].is_immediate();
    return fits ? sum : nullptr;
  }

  void fold_offset(Arg& address, const Form& form) {
    if (!among(form.opcode, {Opcode::Ld, Opcode::Ldu, Opcode::St, Opcode::Atom, Opcode::Red, Opcode::Ldmatrix,
                             Opcode::Stmatrix, Opcode::Cp, Opcode::Mbarrier, Opcode::Prefetch}) ||
        form.has(Modifier::Tensor))
      return;
    if (const Node* sum = displacement(address)) {
      const std::uint64_t offset =
          address.bits + static_cast<std::uint64_t>(sign_extended(sum->args[2].bits, address.width));
      if (offset + max_address_offset > 2 * max_address_offset) return;
      address.index = sum->args[1].index;
      address.bits = offset;
    }
    const Node* source = values_.formula(address);
    if (source && source->is(Opcode::Mov, 2) &&
        (source->args[1].kind == Arg::Kind::Frame || source->args[1].kind == Arg::Kind::Shared)) {
      address.assign(source->args[1]);
    }
  }

  /// Programs tell the assembler that a warp's number is uniform by shuffling it. With a known shape of the block, the
  /// assembler sees that for itself.
  void drop_needless_shuffle(Node& node) const {
    const std::optional<Dim3>& block = routine_.source->required_block;
    if (!block || block->x % warp_size != 0 || !node.is(Opcode::Shfl, 5) || node.guarded() ||
        !node.args[0].is_register())
      return;
    const Node* shift = values_.formula(node.args[1]);
    if (!shift || !shift->is(Opcode::Shr, 3) || !shift->args[2].is_immediate() || shift->args[2].bits < 5) return;
    const Node* thread = values_.formula(shift->args[1]);
    if (thread && thread->is(Opcode::And, 3) && thread->args[2].is_immediate())
      thread = values_.formula(thread->args[1]);
    if (!thread || !thread->is(Opcode::Mov, 2) || thread->args[1].kind != Arg::Kind::Special ||
        routine_.tables->names[thread->args[1].name] != "%tid.x")
      return;
    node = routine_.make("cvt.u32.u32", {node.args[0], node.args[1]}, node.origin);
    node.machine = "R2UR";
  }

  /// A predicate that was made a number only to be tested again.
  void undo_selection(Node& node) const {
    const Node* choice = values_.formula(node.args[1]);
    if (!choice || !choice->is(Opcode::Selp, 4) || !choice->form->is_integer() ||
        choice->form->bits != node.form->bits || !choice->args[1].is_immediate() || !choice->args[2].is_immediate() ||
        !choice->args[3].is_register())
      return;
    const auto passes = [&](const Arg& value) {
      return (truncated(value.bits ^ node.args[2].bits, node.form->bits) == 0) == node.form->has(Modifier::Eq);
    };
    if (passes(choice->args[1]) == passes(choice->args[2])) return;
    const std::vector<Arg> args{node.args[0], routine_.read(choice->args[3].index)};
    node = passes(choice->args[1]) != choice->args[3].negated ? routine_.make("mov.pred", args, node.origin)
                                                              : routine_.make("not.pred", args, node.origin);
  }

  bool is_repeatable(const Node& node) const {
    if (!node.is_pure() || node.guarded() || node.args.empty() || node.form->opcode == Opcode::Undefined) return false;
    return std::ranges::all_of(node.args, [&](const Arg& arg) { return routine_.is_stable(arg); });
  }

  void become(Node& node, SpelledMnemonic mnemonic, const Arg& a, const Arg& b) {
    node = routine_.make(mnemonic, {node.args[0], a, b}, node.origin);
  }

  void normalize(Node& node) {
    if (!std::ranges::all_of(node.args, &Arg::plain)) return;
    if (node.form->opcode == Opcode::Mov || node.form->opcode == Opcode::Cvt) return undo_repacking(node);
    if (!node.form->is_integer() && node.form->type != Type::Pred) return;
    if (node.is(node.form->opcode, node.args.size()) && node.args.size() >= 3 && node.args[1].is_immediate() &&
        among(node.form->opcode, {Opcode::Add, Opcode::Mul, Opcode::Mad, Opcode::And, Opcode::Or, Opcode::Xor,
                                  Opcode::Min, Opcode::Max})) {
      std::swap(node.args[1], node.args[2]);
      std::swap(node.args[1].operand, node.args[2].operand);
    }
    if (node.is(Opcode::Setp, 3) && node.form->bare(1) && node.form->has_any({Modifier::Eq, Modifier::Ne}) &&
        node.args[2].is_immediate())
      return undo_selection(node);
    if (node.is(Opcode::Mad, 4) && node.form->bare(1) && !node.form->has(Modifier::Hi)) normalize_product(node);
    const unsigned bits = node.form->bits;
    if (node.is(Opcode::Sub, 3) && node.form->bare() && node.args[2].is_immediate()) {
      become(node, Mnemonic{Opcode::Add}.with(TypeFamily::Signed, bits), node.args[1],
             immediate(-node.args[2].bits, bits));
    }
    if (node.is(Opcode::Mul, 3) && node.form->has(Modifier::Lo) && node.args[2].is_immediate() &&
        std::has_single_bit(truncated(node.args[2].bits, bits))) {
      const auto shift = static_cast<std::uint64_t>(std::countr_zero(node.args[2].bits));
      become(node, Mnemonic{Opcode::Shl}.with(TypeFamily::Bits, bits), node.args[1], immediate(shift));
    }
    if (is_integer_sum(node)) normalize_sum(node);
  }

  void normalize_product(Node& node) {
    const Form& form = *node.form;
    if (node.args[3].is_immediate() && node.args[3].bits == 0) {
      return become(node, form.mnemonic.with_opcode(Opcode::Mul), node.args[1], node.args[2]);
    }
    if (!node.args[1].is_immediate() || !node.args[2].is_immediate()) return;
    Node product =
        routine_.make(form.mnemonic.with_opcode(Opcode::Mul), {node.args[0], node.args[1], node.args[2]}, node.origin);
    if (const auto value = folded_value(product))
      become(node, Mnemonic{Opcode::Add}.with(TypeFamily::Signed, value->width), node.args[3], *value);
  }

  void normalize_sum(Node& node) {
    const unsigned bits = node.form->bits;
    node.form = routine_.tables->form(Mnemonic{Opcode::Add}.with(TypeFamily::Signed, bits));
    if (node.args[2].is_immediate()) {
      if (const Node* inner = displacement(node.args[1]); inner && inner->form == node.form) {
        node = routine_.make(node.form,
                             {node.args[0], inner->args[1], immediate(inner->args[2].bits + node.args[2].bits, bits)},
                             node.origin);
      }
      return;
    }
    // (x + c) + y is (x + y) + c, which costs nothing in an address if x + y is there already, as after unrolling.
    for (const unsigned side : {1, 2}) {
      const Node* inner = displacement(node.args[side]);
      if (!inner || inner->form != node.form) continue;
      Node without = node;
      without.args[side].index = inner->args[1].index;
      if (const Node* earlier = find(without)) {
        node = routine_.make(node.form, {node.args[0], routine_.read(earlier->args[0].index), inner->args[2]},
                             node.origin);
        return;
      }
    }
  }

  /// Joining the halves of a value, or cutting what was just extended, gives the value back.
  void undo_repacking(Node& node) {
    const Node* source = node.args.size() > 1 ? values_.formula(node.args[1]) : nullptr;
    if (!source || !node.args[0].is_register() || node.args[0].form != Operand::Form::Scalar) return;
    const bool rejoins = node.form->opcode == Opcode::Mov && source->form->opcode == Opcode::Mov &&
                         node.args.size() == 3 && source->args.size() == 3 && source->args[1].is_written() &&
                         node.args[2].is_register() && node.args[1].index != node.args[2].index &&
                         node.args[2].index == source->args[1].index;
    const auto extends = [](const Node& cvt) {
      return cvt.is(Opcode::Cvt, 2) && cvt.form->bare(1) && cvt.form->is_integer() &&
             among(cvt.form->source_type, {Type::U16, Type::S16, Type::U32, Type::S32, Type::U64, Type::S64});
    };
    const bool cuts = extends(node) && extends(*source) && source->form->source_bits == node.form->bits &&
                      source->form->bits > node.form->bits && node.args[0].width == node.form->bits;
    if ((rejoins || cuts) && source->args.back().width == node.args[0].width) {
      node = routine_.make_copy(node.args[0], source->args.back(), node.origin);
    }
  }

  static std::size_t hash(const Node& node) {
    std::size_t sum = static_cast<std::size_t>(node.form->opcode) * 0x9e3779b97f4a7c15;
    for (const Arg& arg : node.args) {
      if (!arg.written) sum = (sum * 31 + arg.index) * 1000003 + arg.bits * 7 + arg.name;
    }
    return sum;
  }

  static bool same_source(const Arg& a, const Arg& b) {
    if (a.kind != b.kind || a.width != b.width || a.written != b.written || a.operand != b.operand) return false;
    return a.written || (a.index == b.index && a.bits == b.bits && a.name == b.name && a.negated == b.negated &&
                         a.absolute == b.absolute);
  }

  const Node* find(const Node& node) const {
    constexpr std::size_t most_tried = 16;
    const auto bucket = computed_.find(hash(node));
    if (bucket == computed_.end()) return nullptr;
    for (std::size_t back = 1; back <= std::min(bucket->second.size(), most_tried); ++back) {
      const Computed& earlier = bucket->second[bucket->second.size() - back];
      const bool same_form = earlier.node->form == node.form ||
                             (node.form->opcode == Opcode::Mov && earlier.node->form->opcode == Opcode::Mov &&
                              earlier.node->form->bits == node.form->bits);
      if (same_form && earlier.node->machine == node.machine && graph_.dominates(earlier.block, block_) &&
          std::ranges::equal(earlier.node->args, node.args, same_source)) {
        return earlier.node;
      }
    }
    return nullptr;
  }

  Routine& routine_;
  const Graph graph_;
  const Values values_;
  std::vector<Arg> replacements_;
  std::unordered_map<std::size_t, std::vector<Computed>> computed_;
  BlockId block_ = 0;
};

}  // namespace

void simplify(Routine& routine) {
  Simplifier{routine}.run();
  tidy(routine);
  remove_dead_code(routine);
}

}  // namespace warpsight::lower
