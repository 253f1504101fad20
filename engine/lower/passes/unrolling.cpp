// Only loops of one block are unrolled. One with a known number of trips is unrolled as far as its size allows. Another
// becomes a loop of four copies, then two copies that may be skipped, then the loop as it was.

#include <algorithm>
#include <optional>

#include "engine/lower/analysis/divergence.h"
#include "engine/lower/analysis/values.h"
#include "engine/lower/ir/words.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

/// `do { ...; counter += step; } while (counter RELATION bound);`
struct CountedLoop {
  BlockId body = 0;
  Arg counter, bound;
  std::int64_t step = 0;
  Modifier relation = Modifier::Unknown;
  Type type = Type::None;
  std::optional<std::uint64_t> trips;
};

/// Modifier::Unknown for a comparison that cannot end a counted loop.
Modifier relation_of(const Form& form, bool negated, bool swapped) {
  using enum Modifier;
  constexpr Modifier names[] = {Lt, Gt, Ge, Le};
  if (form.has(negated ? Eq : Ne)) return Ne;
  for (unsigned at = 0; at < 4; ++at) {
    if (form.has(names[at])) return names[at ^ (negated ? 2 : 0) ^ (swapped ? 1 : 0)];
  }
  return Unknown;
}

std::optional<std::uint64_t> count_trips(const CountedLoop& loop, const Block& before) {
  const auto start = std::find_if(before.nodes.rbegin(), before.nodes.rend(), [&](const Node& node) {
    return !node.args.empty() && node.args[0].is_written() && node.args[0].index == loop.counter.index;
  });
  if (start == before.nodes.rend() || !start->is(Opcode::Mov, 2) || !start->args[1].is_immediate() ||
      !loop.bound.is_immediate()) {
    return std::nullopt;
  }
  constexpr std::int64_t largest = 1 << 30;
  const std::int64_t from = sign_extended(start->args[1].bits, loop.counter.width);
  const std::int64_t to = sign_extended(loop.bound.bits, loop.counter.width), stride = std::abs(loop.step);
  if (std::min(from, to) < -largest || std::max(from, to) > largest) return std::nullopt;
  const std::int64_t distance =
      (loop.step > 0 ? to - from : from - to) + (among(loop.relation, {Modifier::Le, Modifier::Ge}) ? 1 : 0);
  if (distance <= 0 || (loop.relation == Modifier::Ne && distance % stride != 0)) return std::nullopt;
  const std::int64_t trips = ceil_div(distance, stride);
  const bool wraps =
      !is_signed(loop.type) && loop.relation != Modifier::Ne && std::min({from, to, from + trips * loop.step}) < 0;
  return wraps ? std::nullopt : std::optional{static_cast<std::uint64_t>(trips)};
}

std::optional<CountedLoop> recognize(Routine& routine, const Graph& graph, const Values& values, BlockId id) {
  Block& block = routine.blocks[id];
  const Node* branch = block.terminator();
  if (!branch || branch->form->opcode != Opcode::Bra || block.no_unroll || graph.predecessors[id].size() != 2)
    return std::nullopt;
  const bool loops_if_taken = branch->args[0].index == id;
  const Node* test = values.formula(branch->guard);
  if (loops_if_taken == (block.next == id) || !test || !test->is(Opcode::Setp, 3) || !test->form->is_integer() ||
      !test->form->bare(1) || test->form->bits < 32) {
    return std::nullopt;
  }
  for (const unsigned side : {1, 2}) {
    const Arg &stepped = test->args[side], &bound = test->args[3 - side];
    const Node* sum = values.formula(stepped);
    if (!sum || !sum->is(Opcode::Add, 3) || !sum->form->bare() || !sum->form->is_integer() ||
        !sum->args[2].is_immediate() || sum->form->bits != test->form->bits || stepped.width != test->form->bits ||
        !stepped.plain() || !bound.plain()) {
      continue;
    }
    const Node* current = values.writer(sum->args[1]);
    if (!current || !current->is_copy() || values.block_of(sum->args[1]) != id) continue;
    if (bound.is_register() ? values.block_of(bound) == id : !bound.is_immediate()) continue;
    CountedLoop loop{id,
                     routine.read(current->args[1].index),
                     bound,
                     sign_extended(sum->args[2].bits, stepped.width),
                     relation_of(*test->form, branch->guard.negated == loops_if_taken, side == 2),
                     test->form->type};
    const auto writes_counter = [&](const Node& node) {
      return std::ranges::any_of(node.args,
                                 [&](const Arg& arg) { return arg.is_written() && arg.index == loop.counter.index; });
    };
    const auto update = std::ranges::find_if(block.nodes, writes_counter);
    if (std::ranges::count_if(block.nodes, writes_counter) != 1 || !update->is_copy() ||
        update->args[1].index != stepped.index || &*update < current) {
      continue;
    }
    constexpr std::int64_t largest_step = 1 << 24;
    if (loop.step == 0 || loop.step > largest_step || loop.step < -largest_step) continue;
    const bool approaches = loop.step > 0 ? among(loop.relation, {Modifier::Lt, Modifier::Le})
                                          : among(loop.relation, {Modifier::Gt, Modifier::Ge});
    if (!approaches && loop.relation != Modifier::Ne) continue;
    loop.trips = count_trips(loop, routine.blocks[graph.dominator[id]]);
    return loop;
  }
  return std::nullopt;
}

struct BodySize {
  unsigned instructions = 0, global_accesses = 0, global_loads = 0, shared_loads = 0;
  bool has_calls = false, synchronizes = false;

  explicit BodySize(const Block& block) {
    for (const Node& node : block.nodes) {
      const Form& form = *node.form;
      if (node.is_copy()) continue;
      synchronizes |= form.effect == Effect::Collective || form.is_barrier();
      has_calls |= form.effect == Effect::Total || form.has_slow_path();
      const bool splits =
          form.bits == 64 && form.is_integer() &&
          among(form.opcode, {Opcode::Mul, Opcode::Mad, Opcode::Xor, Opcode::And, Opcode::Or, Opcode::Shr});
      instructions += node.machine.empty() ? (splits ? 2 : 1) : static_cast<unsigned>(split(node.machine, ' ').size());
      const bool is_global = form.space == isa::Space::Global || form.space == isa::Space::Generic;
      global_accesses += is_global && node.address() ? 1 : 0;
      global_loads += is_global && form.effect == Effect::Load ? 1 : 0;
      shared_loads += form.space == isa::Space::Shared && form.effect == Effect::Load ? 1 : 0;
    }
  }

  /// The limit rises with the loads whose latency more copies could hide.
  bool worth_unrolling() const {
    const unsigned limit = std::max(global_loads != 0 ? 48U : 0U, std::min(22 + 7 * shared_loads / 2, 68U));
    return !has_calls && instructions + 3 * global_accesses / 4 <= limit;
  }
};

class Unroller {
 public:
  Unroller(Routine& routine, const CountedLoop& loop, BlockId preheader)
      : routine_(routine),
        loop_(loop),
        original_(routine.blocks[loop.body]),
        branch_(original_.nodes.back()),
        last_(preheader) {
    original_.nodes.pop_back();
    if (original_.next == loop.body) {
      std::swap(original_.next, branch_.args[0].index);
      branch_.guard.negated = !branch_.guard.negated;
    }
    rank_ = routine.blocks[loop.body].rank - 8;
  }

  /// Peels off the trips that `factor` does not divide.
  void by_known_factor(std::uint64_t factor) {
    const std::uint64_t trips = *loop_.trips;
    begin_block();
    add_copies(factor >= trips ? trips : trips % factor);
    if (factor < trips) {
      const BlockId body = begin_block();
      add_copies(factor);
      branch(branch_.guard, body);
    }
    routine_.blocks[last_].next = original_.next;
  }

  void by_four_and_two() {
    // The loop runs at least once, whatever its test says.
    const Arg untried = routine_.add_register(1, false);
    const BlockId entry = begin_block();
    add("mov.pred", {untried, immediate(1, 1)});
    branch(inverse(has_trips_after(3)), absent);
    begin_block();
    add("mov.pred", {untried, immediate(0, 1)});
    const Arg early_bound = compute(addition(), {loop_.bound, constant(-3 * loop_.step)});
    const BlockId four = begin_block();
    add_copies(4);
    branch(loop_.relation == Modifier::Ne ? has_trips_after(3)
                                          : compare(loop_.relation, loop_.type, loop_.counter, early_bound),
           four);

    const BlockId middle = begin_block_for(entry);
    branch(inverse(has_trips_after(1)), absent);
    begin_block();
    add("mov.pred", {untried, immediate(0, 1)});
    add_copies(2);

    const BlockId rest = begin_block_for(middle);
    branch(inverse(compute("or.pred", {compare(loop_.relation, loop_.type, loop_.counter, loop_.bound), untried}, 1)),
           absent);
    const BlockId single = begin_block();
    add_copies(1);
    branch(branch_.guard, single);
    begin_block_for(rest);
    restore_results();
    routine_.blocks[last_].next = original_.next;
  }

 private:
  static Arg inverse(Arg predicate) {
    predicate.negated = !predicate.negated;
    return predicate;
  }
  Arg constant(std::int64_t value) const { return immediate(static_cast<std::uint64_t>(value), loop_.counter.width); }
  Mnemonic addition() const { return Mnemonic{Opcode::Add}.with(TypeFamily::Signed, loop_.counter.width); }

  BlockId begin_block() {
    const auto id = static_cast<BlockId>(routine_.blocks.size());
    routine_.blocks[last_].next = id;
    routine_.blocks.push_back({.jump_origin = branch_.origin, .rank = rank_++});
    return last_ = id;
  }

  /// Also makes it the target of the branch that ends `from`.
  BlockId begin_block_for(BlockId from) {
    const BlockId id = begin_block();
    return routine_.blocks[from].nodes.back().args[0].index = id;
  }

  /// Takes what the loop leaves from the registers that carry it round the loop, so that no value is merged twice.
  void restore_results() {
    const auto is_carrying = [&](const Node& node) { return node.is_copy() && !routine_.is_stable(node.args[0]); };
    const auto tail = std::find_if_not(original_.nodes.rbegin(), original_.nodes.rend(), [&](const Node& node) {
      return is_carrying(node) && routine_.is_stable(node.args[1]);
    });
    for (auto copy = tail.base(); copy != original_.nodes.end(); ++copy) {
      const auto first = std::find_if(original_.nodes.begin(), tail.base(), [&](const Node& node) {
        return node.is_copy() && node.args[1].index == copy->args[0].index;
      });
      if (first == tail.base()) continue;
      for (auto other = tail.base(); other != original_.nodes.end(); ++other) {
        if (other != copy && other->args[1].index == copy->args[1].index) add_copy(other->args[0], copy->args[0]);
      }
      add_copy(copy->args[1], copy->args[0]);
    }
  }

  void add_copy(const Arg& target, const Arg& value) {
    routine_.blocks[last_].nodes.push_back(routine_.make_copy(target, value, branch_.origin));
  }

  void add(SpelledMnemonic mnemonic, std::vector<Arg> args) {
    routine_.blocks[last_].nodes.push_back(routine_.make(mnemonic, std::move(args), branch_.origin));
  }

  Arg compute(SpelledMnemonic mnemonic, std::vector<Arg> sources, unsigned width = 0) {
    const Arg result = routine_.add_register(width == 0 ? loop_.counter.width : width);
    sources.insert(sources.begin(), result);
    add(mnemonic, std::move(sources));
    return result;
  }

  Arg compare(Modifier relation, Type type, const Arg& a, const Arg& b) {
    return compute(Mnemonic{Opcode::Setp}.with(relation).with(type), {a, b}, 1);
  }

  /// Whether the next `count` tests will all pass. The distance is unsigned, so that nothing can overflow.
  Arg has_trips_after(std::int64_t count) {
    const unsigned bits = loop_.counter.width;
    const bool rises = loop_.step > 0;
    const Arg distance = compute(Mnemonic{Opcode::Sub}.with(TypeFamily::Signed, bits),
                                 {rises ? loop_.bound : loop_.counter, rises ? loop_.counter : loop_.bound});
    const Arg far = compute(Mnemonic{Opcode::Setp}
                                .with(among(loop_.relation, {Modifier::Le, Modifier::Ge}) ? Modifier::Ge : Modifier::Gt)
                                .with(TypeFamily::Unsigned, bits),
                            {distance, constant(count * std::abs(loop_.step))}, 1);
    if (loop_.relation == Modifier::Ne) return far;
    return compute("and.pred", {far, compare(loop_.relation, loop_.type, loop_.counter, loop_.bound)}, 1);
  }

  void branch(const Arg& condition, BlockId target) {
    Node& added = routine_.blocks[last_].nodes.emplace_back(branch_);
    added.guard = condition;
    added.args[0].index = target;
  }

  void add_copies(std::uint64_t count) {
    std::vector<Node>& nodes = routine_.blocks[last_].nodes;
    for (; count > 0; --count) nodes.insert(nodes.end(), original_.nodes.begin(), original_.nodes.end());
  }

  Routine& routine_;
  const CountedLoop& loop_;
  Block original_;  ///< Without its branch, and with the loop's exit as `next`.
  Node branch_;
  BlockId last_;
  std::uint64_t rank_ = 0;
};

/// 1 if the loop is to stay as it is.
std::uint64_t factor_for(std::uint64_t trips, const BodySize& size) {
  constexpr std::uint64_t whole_limit = 512, loop_limit = 200, overhead = 3;
  const std::uint64_t each = std::max<std::uint64_t>(size.instructions, overhead + 1) - overhead;
  if (size.has_calls || size.instructions + 3 * size.global_accesses / 4 > 68) return 1;
  if (trips * each <= whole_limit) return trips;
  std::uint64_t best = loop_limit / each;
  for (std::uint64_t factor = best; factor >= std::max<std::uint64_t>(loop_limit / each / 2, 2); --factor) {
    if (trips % factor < trips % best) best = factor;
  }
  return best;
}

}  // namespace

bool unroll_loops(Routine& routine) {
  add_preheaders(routine);
  const Graph graph{routine};
  std::vector<CountedLoop> loops;
  const Values values{routine};
  for (const BlockId id : graph.order) {
    if (const auto loop = graph.is_header(id) ? recognize(routine, graph, values, id) : std::nullopt)
      loops.push_back(*loop);
  }
  if (loops.empty()) return false;
  const std::vector<bool> splits = Divergence{routine, graph, Liveness{routine, graph}}.splits;
  bool changed = false;
  for (const CountedLoop& loop : loops) {
    const BodySize size{routine.blocks[loop.body]};
    const std::uint64_t factor = loop.trips ? factor_for(*loop.trips, size) : size.worth_unrolling() ? 4 : 1;
    // Lanes with different counts would be in different copies on the same trip.
    if (factor == 1 || (size.synchronizes && splits[loop.body])) continue;
    changed = true;
    Unroller unroller{routine, loop, graph.dominator[loop.body]};
    if (loop.trips) {
      unroller.by_known_factor(factor);
    } else {
      unroller.by_four_and_two();
    }
  }
  tidy(routine);
  return changed;
}

}  // namespace warpsight::lower
