// When every lane names the same address, one lane does the atomic for the whole warp.

#include <algorithm>
#include <utility>

#include "engine/lower/analysis/divergence.h"
#include "engine/lower/analysis/values.h"
#include "engine/lower/ir/words.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

class Aggregator {
 public:
  explicit Aggregator(Routine& routine) : routine_(routine), graph_(routine), values_(routine) {}

  bool run() {
    std::vector<std::vector<bool>> chosen;
    bool any = false;
    for (BlockId id = 0; id < routine_.blocks.size(); ++id) {
      std::vector<bool>& here = chosen.emplace_back();
      for (const Node& node : routine_.blocks[id].nodes)
        any |= here.emplace_back(is_candidate(node) && !has_one_lane(id));
    }
    for (BlockId id = 0; any && id < routine_.blocks.size(); ++id) {
      std::vector<Node>& nodes = routine_.blocks[id].nodes;
      for (std::size_t at = 0; at < nodes.size(); ++at) {
        if (chosen[id][at]) {
          aggregate(std::move(nodes[at]));
        } else {
          out_.push_back(std::move(nodes[at]));
        }
      }
      nodes = std::exchange(out_, {});
    }
    return any;
  }

 private:
  /// Results depend on this, so it follows only constants, parameters and the block's place.
  bool is_same_for_all(const Arg& arg, unsigned depth = 4) const {
    if (arg.kind == Arg::Kind::Special) return is_uniform_special(routine_.tables->names[arg.name]);
    if (!arg.is_register()) return arg.kind != Arg::Kind::Fixed;
    const Node* source = depth == 0 ? nullptr : values_.formula(arg);
    return source && source->form->name != "undefined" && std::ranges::all_of(source->args, [&](const Arg& part) {
             return part.written || is_same_for_all(part, depth - 1);
           });
  }

  bool is_candidate(const Node& node) const {
    const Form& form = *node.form;
    const bool replies = form.name == "atom";
    if ((!replies && form.name != "red") || form.space != isa::Space::Global || !among(form.type, "u32 s32 b32") ||
        !form.bare(2) || node.guarded() || node.args.size() != (replies ? 3 : 2) ||
        node.address() != &node.args[replies ? 1 : 0]) {
      return false;
    }
    const bool combines = form.has("add") && is_same_for_all(node.args.back());
    const bool reduces = !replies && routine_.tables->options.architecture >= 80 && !operation_of(form).empty();
    return (combines || reduces) && is_same_for_all(*node.address());
  }

  static std::string_view operation_of(const Form& form) {
    const auto found = std::ranges::find_if(
        form.opcode.modifiers, [](const std::string& name) { return among(name, "add min max and or xor"); });
    return found == form.opcode.modifiers.end() ? std::string_view{} : *found;
  }

  bool names_lane(const Arg& arg) const {
    const Node* source = values_.formula(arg);
    if (source && source->is("and", 3) && source->args[2].bits == warp_size - 1)
      source = values_.formula(source->args[1]);
    return source && source->is("mov", 2) && among(routine_.tables->names[source->args[1].name], "%tid.x %laneid");
  }

  /// Whether `id` runs only after a test such as `threadIdx.x == 0`.
  bool has_one_lane(BlockId id) const {
    constexpr unsigned most_tests = 16;
    for (unsigned tests = 0; id != 0 && tests < most_tests; id = graph_.dominator[id], ++tests) {
      const Block& above = routine_.blocks[graph_.dominator[id]];
      const Node* branch = graph_.predecessors[id].size() == 1 ? above.terminator() : nullptr;
      const Node* test = branch ? values_.formula(branch->guard) : nullptr;
      if (!test || !test->is("setp", 3) || !names_lane(test->args[1])) continue;
      const bool holds = (above.next == id) == branch->guard.negated;
      if (test->form->has(holds ? "eq" : "ne")) return true;
    }
    return false;
  }

  Arg compute(const std::string& opcode, std::vector<Arg> sources, unsigned width = 32) {
    const Arg result = routine_.add_register(width);
    sources.insert(sources.begin(), result);
    out_.push_back(routine_.make(opcode, std::move(sources), origin_));
    return result;
  }

  Arg special(std::string_view name) {
    return compute("mov.u32", {{.kind = Arg::Kind::Special, .name = routine_.tables->name_index(name)}});
  }

  void aggregate(Node node) {
    origin_ = node.origin;
    const Form& form = *node.form;
    const Arg each = node.args.back();
    const Arg lanes = compute("activemask.b32", {});
    const Arg leader = compute("bfind.u32", {lanes});
    node.guard = compute("setp.eq.u32", {leader, special("%laneid")}, 1);
    const bool counts = form.name == "atom" || (form.has("add") && each.is_immediate());
    node.args.back().assign(
        counts
            ? compute("mul.lo.s32", {compute("popc.b32", {lanes}), each})
            : compute("redux.sync." + std::string{operation_of(form)} + '.' + std::string{form.type}, {each, lanes}));
    const Arg result = node.args[0];
    const Arg first = routine_.add_register(32);
    if (result.written) node.args[0].assign(first);
    out_.push_back(std::move(node));
    if (!result.written) return;
    const Arg before = compute("popc.b32", {compute("and.b32", {lanes, special("%lanemask_lt")})});
    const Arg start = compute("shfl.sync.idx.b32", {first, leader, immediate(warp_size - 1), lanes});
    out_.push_back(routine_.make("mad.lo.s32", {result, before, each, start}, origin_));
  }

  Routine& routine_;
  const Graph graph_;
  const Values values_;
  std::vector<Node> out_;
  std::uint32_t origin_ = 0;
};

}  // namespace

bool aggregate_atomics(Routine& routine) { return Aggregator{routine}.run(); }

}  // namespace warpsight::lower
