// When every lane names the same address, one lane does the atomic for the whole warp.

#include <algorithm>
#include <utility>

#include "engine/lower/analysis/divergence.h"
#include "engine/lower/analysis/values.h"
#include "engine/lower/back/back.h"
#include "engine/lower/ir/words.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

/// Modifier::Unknown if `redux` cannot do the atomic's operation.
Modifier operation_of(const Form& form) {
  using enum Modifier;
  return form.mnemonic.find({Add, Min, Max, And, Or, Xor});
}

struct Aggregation {
  enum class Way : std::uint8_t {
    None,
    Count,   ///< All lanes add the same.
    Reduce,  ///< No lane wants a result.
    Scan,    ///< Each adds its own, and wants a result. Only a whole warp does it together.
  };

  Way way = Way::None;
  bool proved = false;  ///< That the lanes agree on the address. If it is only likely, they compare it.
};

class Planner {
 public:
  explicit Planner(Routine& routine)
      : routine_(routine), graph_(routine), values_(routine), divergence_(routine, graph_, Liveness{routine, graph_}) {}

  Aggregation plan(const Node& node, BlockId id) const {
    const Form& form = *node.form;
    const bool replies = form.opcode == Opcode::Atom;
    if ((!replies && form.opcode != Opcode::Red) ||
        (form.space != isa::Space::Global && form.space != isa::Space::Shared) ||
        !among(form.type, {Type::U32, Type::S32, Type::B32, Type::U64}) || !form.bare(2) || node.guarded() ||
        counts_lanes(node) || node.args.size() != (replies ? 3 : 2) || node.address() != &node.args[replies ? 1 : 0] ||
        has_one_lane(id)) {
      return {};
    }
    const Arg& address = *node.address();
    const bool proved = is_same_for_all(address);
    if (!proved && (!address.is_register() || divergence_.varying[address.index])) return {};
    if (form.has(Modifier::Add) && is_same_for_all(node.args.back())) return {Aggregation::Way::Count, proved};
    if (form.bits != 32) return {};
    if (replies) return {form.has(Modifier::Add) ? Aggregation::Way::Scan : Aggregation::Way::None, proved};
    const bool reduces = routine_.tables->options.architecture >= 80 && operation_of(form) != Modifier::Unknown;
    return {reduces ? Aggregation::Way::Reduce : Aggregation::Way::None, proved};
  }

 private:
  /// Results depend on this, so it follows only constants, parameters, the block's place and what a whole warp agrees.
  bool is_same_for_all(const Arg& arg, unsigned depth = 4) const {
    if (arg.kind == Arg::Kind::Special) return is_uniform_special(routine_.tables->names[arg.name]);
    if (!arg.is_register()) return arg.kind != Arg::Kind::Fixed;
    if (const Node* writer = values_.writer(arg);
        writer && among(writer->form->opcode, {Opcode::Vote, Opcode::Redux})) {
      const Arg& members = writer->args.back();
      return writer->form->has(Modifier::Sync) && members.is_immediate() && truncated(members.bits, 32) == all_lanes;
    }
    const Node* source = depth == 0 ? nullptr : values_.formula(arg);
    return source && source->form->opcode != Opcode::Undefined &&
           std::ranges::all_of(source->args,
                               [&](const Arg& part) { return part.written || is_same_for_all(part, depth - 1); });
  }

  bool names_lane(const Arg& arg) const {
    const Node* source = values_.formula(arg);
    return source && source->is(Opcode::Mov, 2) &&
           among(routine_.tables->names[source->args[1].name], "%tid.x %laneid");
  }

  /// Whether `id` runs only after a test such as `threadIdx.x == 0`. The assembler does not see through `% 32`.
  bool has_one_lane(BlockId id) const {
    constexpr unsigned most_tests = 16;
    for (unsigned tests = 0; id != 0 && tests < most_tests; id = graph_.dominator[id], ++tests) {
      const Block& above = routine_.blocks[graph_.dominator[id]];
      const Node* branch = graph_.predecessors[id].size() == 1 ? above.terminator() : nullptr;
      const Node* test = branch ? values_.formula(branch->guard) : nullptr;
      if (!test || !test->is(Opcode::Setp, 3) || !names_lane(test->args[1])) continue;
      const bool holds = (above.next == id) == branch->guard.negated;
      if (test->form->has(holds ? Modifier::Eq : Modifier::Ne)) return true;
    }
    return false;
  }

  const Routine& routine_;
  const Graph graph_;
  const Values values_;
  const Divergence divergence_;
};

class Rewriter {
 public:
  explicit Rewriter(Routine& routine) : routine_(routine) {}

  void rewrite(BlockId id, const std::vector<Aggregation>& plans) {
    block_ = id;
    std::vector<Node> nodes = std::exchange(routine_.blocks[id].nodes, {});
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      origin_ = nodes[at].origin;
      if (plans[at].way == Aggregation::Way::None) {
        add(std::move(nodes[at]));
        continue;
      }
      const Arg lanes = lanes_together(nodes[at], plans[at]);
      if (plans[at].way == Aggregation::Way::Scan) {
        scan(std::move(nodes[at]), lanes);
      } else {
        combine(std::move(nodes[at]), lanes, plans[at].way);
      }
    }
  }

 private:
  void add(Node node) { routine_.blocks[block_].nodes.push_back(std::move(node)); }

  Arg compute(SpelledMnemonic mnemonic, std::vector<Arg> sources, unsigned width = 32) {
    const Arg result = routine_.add_register(width);
    sources.insert(sources.begin(), result);
    add(routine_.make(mnemonic, std::move(sources), origin_));
    return result;
  }

  Arg special(std::string_view name) {
    return compute("mov.u32", {{.kind = Arg::Kind::Special, .name = routine_.tables->name_index(name)}});
  }

  Arg lanes_together(const Node& node, const Aggregation& plan) {
    const Arg active = compute("activemask.b32", {});
    if (plan.proved) return active;
    const Arg address = routine_.read(node.address()->index);
    const Arg same =
        compute(Mnemonic{Opcode::Match}.with(Modifier::Any).with(Modifier::Sync).with(TypeFamily::Bits, address.width),
                {address, active});
    routine_.blocks[block_].nodes.back().machine = "VOTE";  // The card trusts its analysis, and does no such thing.
    return same;
  }

  /// What the lanes of `mask` add together.
  Arg times_lanes(const Arg& each, const Arg& mask, unsigned bits) {
    const Arg count = compute("popc.b32", {mask});
    if (bits == 32) return compute("mul.lo.s32", {count, each});
    return compute("mul.lo.s64", {compute("cvt.u64.u32", {count}, 64), each}, 64);
  }

  Arg from_lane(const Arg& value, const Arg& lane, const Arg& lanes) {
    if (value.width == 32) return compute("shfl.sync.idx.b32", {value, lane, immediate(warp_size - 1), lanes});
    const Arg low = compute("cvt.u32.u64", {value});
    const Arg high = compute("cvt.u32.u64", {compute("shr.u64", {value, immediate(32)}, 64)});
    return compute("mov.b64", {in_vector(from_lane(low, lane, lanes)), in_vector(from_lane(high, lane, lanes))}, 64);
  }

  void combine(Node node, const Arg& lanes, Aggregation::Way way) {
    const Form& form = *node.form;
    const Arg each = node.args.back(), result = node.args[0];
    const Arg leader = compute("bfind.u32", {lanes});
    node.guard = compute("setp.eq.u32", {leader, special("%laneid")}, 1);
    node.args.back().assign(
        way == Aggregation::Way::Count
            ? times_lanes(each, lanes, form.bits)
            : compute(Mnemonic{Opcode::Redux}.with(Modifier::Sync).with(operation_of(form)).with(form.type),
                      {each, lanes}));
    if (!result.written) return add(std::move(node));
    const Arg first = routine_.add_register(form.bits, false);
    node.args[0].assign(first);
    add(std::move(node));
    const Arg before = times_lanes(each, compute("and.b32", {lanes, special("%lanemask_lt")}), form.bits);
    add(routine_.make(Mnemonic{Opcode::Add}.with(TypeFamily::Signed, form.bits),
                      {result, before, from_lane(first, leader, lanes)}, origin_));
  }

  void scan(Node node, const Arg& lanes) {
    const Arg each = node.args.back(), result = node.args[0], everybody = immediate(all_lanes);
    const auto whole = static_cast<BlockId>(routine_.blocks.size()), rest = whole + 1;
    const Arg partial = compute("setp.ne.u32", {lanes, everybody}, 1);
    if (result.is_register()) routine_.registers[result.index].stable = false;
    Node alone = node;
    Node skip = routine_.make("bra", {{.kind = Arg::Kind::Block, .index = rest}}, origin_);
    alone.guard = skip.guard = partial;
    add(std::move(alone));
    add(std::move(skip));

    Block& head = routine_.blocks[block_];
    Block tail{.next = std::exchange(head.next, whole),
               .jump_origin = std::exchange(head.jump_origin, origin_),
               .rank = head.rank,
               .no_unroll = head.no_unroll};
    routine_.blocks.push_back({.next = rest, .jump_origin = origin_, .rank = tail.rank});
    routine_.blocks.push_back(std::move(tail));

    block_ = whole;
    const Arg lane = special("%laneid");
    Arg sum = each;
    for (unsigned step = 1; step < warp_size; step *= 2) {
      const Arg below = compute("shfl.sync.up.b32", {sum, immediate(step), immediate(0), everybody});
      const Arg has_one = compute("setp.ge.u32", {lane, immediate(step)}, 1);
      sum = compute("selp.b32", {compute("add.s32", {sum, below}), sum, has_one});
    }
    const Arg first = routine_.add_register(32, false), last = immediate(warp_size - 1);
    node.guard = compute("setp.eq.u32", {lane, last}, 1);
    node.args[0].assign(first);
    node.args.back().assign(sum);
    add(std::move(node));
    add(routine_.make("add.s32", {result, compute("sub.s32", {sum, each}), from_lane(first, last, everybody)},
                      origin_));
    block_ = rest;
  }

  Routine& routine_;
  BlockId block_ = 0;
  std::uint32_t origin_ = 0;
};

}  // namespace

bool aggregate_atomics(Routine& routine) {
  const auto has_atomic = [](const Block& block) {
    return std::ranges::any_of(block.nodes, [](const Node& node) {
      return among(node.form->opcode, {Opcode::Atom, Opcode::Red});
    });
  };
  if (std::ranges::none_of(routine.blocks, has_atomic)) return false;

  std::vector<std::vector<Aggregation>> plans(routine.blocks.size());
  bool any = false;
  const Planner planner{routine};
  for (BlockId id = 0; id < plans.size(); ++id) {
    for (const Node& node : routine.blocks[id].nodes)
      any |= plans[id].emplace_back(planner.plan(node, id)).way != Aggregation::Way::None;
  }
  if (!any) return false;
  Rewriter rewriter{routine};
  for (BlockId id = 0; id < plans.size(); ++id) rewriter.rewrite(id, plans[id]);
  tidy(routine);
  return true;
}

}  // namespace warpsight::lower
