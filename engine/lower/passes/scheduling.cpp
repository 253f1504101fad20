// List scheduling by the longest path to the end. Loads have the longest paths, so they rise until registers run out.
// A warp issues in order, so whatever is ready goes before what would have to wait.

#include <algorithm>
#include <array>
#include <unordered_map>

#include "engine/lower/analysis/dependences.h"
#include "engine/lower/analysis/divergence.h"
#include "engine/lower/analysis/plan.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

/// Longer runs are scheduled in pieces, which keeps the cost linear.
constexpr std::size_t longest_piece = 640;

/// So long that all other work which can go between a group of `wgmma`s and the wait for it does.
constexpr unsigned product_latency = 100, wait_latency = 40;

bool is_commit(const Node& node) { return node.form->opcode == Opcode::Wgmma && node.form->has(Modifier::CommitGroup); }

class ListScheduler {
 public:
  /// `live` holds what is live after `nodes`, and is left holding what is live before them. With no budget, it only
  /// tries to need few registers.
  ListScheduler(const Routine& routine, std::span<Node> nodes, LiveSet& live, unsigned budget, bool whole_warp)
      : nodes_(nodes),
        edges_(find_dependences(routine, nodes, whole_warp)),
        items_(nodes.begin(), nodes.end()),
        budget_(static_cast<int>(budget)) {
    trace_values(routine, live);
    bool has_products = false;
    for (std::size_t at = nodes.size(); at-- > 0;) {
      Item& item = items_[at];
      item.height = item.plan.latency;
      // A comparison that is read only after the run most likely guards its branch.
      if (nodes[at].unit().ends_with("SETP")) item.height = planned_guard_latency;
      item.loads = nodes[at].form->effect == Effect::Load;
      item.holds_up = is_commit(nodes[at]) ? product_latency : 1;
      // The assembler raises a barrier only for the sake of a load or a product that waits behind it.
      item.stays = nodes[at].form->is_barrier() && std::ranges::all_of(edges_[at], [&](const Dependence& edge) {
                     return nodes[edge.later].form->effect == Effect::Store || items_[edge.later].stays;
                   });
      ++wanted_[item.plan.pipe];
      for (const Dependence& edge : edges_[at]) {
        item.height = std::max(item.height, items_[edge.later].height + delay_of(item, edge));
        item.feeds_load |= edge.on_result && items_[edge.later].loads;
        ++items_[edge.later].waiting_for;
      }
      // The waits before a product come first, and its descriptors are worked out after them.
      has_products |= nodes[at].form->accumulates;
      if (has_products && (nodes[at].form->is_barrier() || nodes[at].unit() == "DEPBAR")) item.height += wait_latency;
    }
  }

  void run() {
    for (std::uint32_t at = 0; at < items_.size(); ++at) {
      if (items_[at].waiting_for == 0) candidates_.push_back(at);
    }
    std::vector<Node> ordered;
    ordered.reserve(nodes_.size());
    while (!candidates_.empty()) {
      const auto chosen = choose();
      const std::uint32_t at = *chosen;
      candidates_.erase(chosen);
      issue(at);
      ordered.push_back(std::move(nodes_[at]));
    }
    std::ranges::move(ordered, nodes_.begin());
  }

 private:
  /// What a register holds between one overwriting and the next.
  struct Lifetime {
    int size = 0;
    unsigned readers = 0;  ///< Those not yet scheduled, and one more if it lives on.
    bool lives_on = readers != 0;
  };

  struct Item {
    explicit Item(const Node& node) : plan(node) {}

    Plan plan;
    unsigned holds_up = 1;  ///< What has to come after it without using its result.
    unsigned height = 0, waiting_for = 0, ready_at = 0;
    int born = 0;
    bool loads = false, feeds_load = false, follows_load = false, stays = false, begins_pair = false;
    std::vector<std::uint32_t> reads;  ///< Lifetimes.
  };

  unsigned delay_of(const Item& item, const Dependence& edge) const {
    if (edge.as_guard) return std::max(item.plan.latency, planned_guard_latency);
    return edge.on_result ? item.plan.latency + (items_[edge.later].plan.pipe != item.plan.pipe ? 1 : 0)
                          : item.holds_up;
  }

  void trace_values(const Routine& routine, LiveSet& live) {
    std::unordered_map<Reg, std::uint32_t> current;
    for (std::size_t at = nodes_.size(); at-- > 0;) {
      const Node& node = nodes_[at];
      Item& item = items_[at];
      for (const Arg& arg : node.args) {
        if (!arg.is_written() || !node.overwrites(arg)) continue;
        if (live.contains(arg.index)) item.born += static_cast<int>(general_registers(routine.registers[arg.index]));
        item.begins_pair |= routine.registers[arg.index].low_half_of != absent && !node.uniform;
        current[arg.index] = absent;
      }
      node.each_arg([&](const Arg& arg) {
        if (!arg.is_register() || (arg.written && node.overwrites(arg))) return;
        const auto [entry, is_new] = current.try_emplace(arg.index, absent);
        if (entry->second == absent) {
          entry->second = static_cast<std::uint32_t>(lifetimes_.size());
          lifetimes_.push_back({static_cast<int>(general_registers(routine.registers[arg.index])),
                                is_new && live.contains(arg.index) ? 1U : 0U});
        }
        if (std::ranges::find(item.reads, entry->second) != item.reads.end()) return;
        item.reads.push_back(entry->second);
        ++lifetimes_[entry->second].readers;
      });
      live.step_back(node);
    }
    pressure_ = static_cast<int>(live.pressure());
  }

  int growth(const Item& item) const {
    int change = item.born;
    for (const std::uint32_t read : item.reads) change -= lifetimes_[read].readers == 1 ? lifetimes_[read].size : 0;
    return change;
  }

  /// Whether it pays for its result together with the one other reader of its operands.
  bool frees_with_partner(const Item& item) const {
    int halves = 0;
    for (const std::uint32_t read : item.reads) {
      const Lifetime& value = lifetimes_[read];
      if (!value.lives_on && value.readers <= 2) halves += value.size * 2 / static_cast<int>(value.readers);
    }
    return halves >= 2 * item.born;
  }

  unsigned start_of(const Item& item) const { return std::max({now_, item.ready_at, pipe_free_[item.plan.pipe]}); }

  /// Whether a slow pipe has had less than its share so far. Its instructions are spread over the run, so that they do
  /// not end up in a queue.
  bool lags(Plan::Pipe pipe) const {
    const bool is_slow = pipe == Plan::Memory || pipe == Plan::Special || pipe == Plan::Constant;
    return is_slow && issued_[pipe] * items_.size() < wanted_[pipe] * issued_in_all_;
  }

  std::vector<std::uint32_t>::iterator choose() {
    // The first in the original order is always allowed. A load leaves room for computing the next one's address.
    constexpr int headroom = 2;
    constexpr unsigned most_slack = 128;
    if (budget_ == 0) {
      const auto frees = std::ranges::find_if(candidates_, [&](std::uint32_t at) {
        return growth(items_[at]) <= 0 && !items_[at].reads.empty() && !items_[at].stays;
      });
      return frees == candidates_.end() ? candidates_.begin() : frees;
    }
    unsigned top = 0;
    for (const std::uint32_t at : candidates_) top = std::max(top, items_[at].height);
    const auto is_affordable = [&](const Item& item) {
      const int change = growth(item) + (item.begins_pair ? 1 : 0);
      if (change <= 0) return true;
      if (item.loads) return pressure_ + change <= budget_ - headroom;
      if (frees_with_partner(item)) return true;
      // Work on loaded data has to be done before its registers can take further loads.
      if (item.follows_load) return pressure_ + change <= budget_;
      return item.height + most_slack >= top && pressure_ + change <= budget_ - (item.feeds_load ? 0 : headroom);
    };
    auto best = candidates_.begin();
    const auto rank = [&](const Item& item) {
      return std::tuple{-std::int64_t{start_of(item)}, lags(item.plan.pipe), item.height};
    };
    auto best_rank = rank(items_[*best]);
    for (auto other = best + 1; other != candidates_.end(); ++other) {
      const Item& item = items_[*other];
      const auto other_rank = rank(item);
      if (other_rank <= best_rank || item.stays || !is_affordable(item)) continue;
      best = other;
      best_rank = other_rank;
    }
    return best;
  }

  void issue(std::uint32_t at) {
    const Item& item = items_[at];
    pressure_ += growth(item);
    for (const std::uint32_t read : item.reads) --lifetimes_[read].readers;
    ++issued_[item.plan.pipe];
    ++issued_in_all_;
    now_ = start_of(item);
    pipe_free_[item.plan.pipe] = now_ + item.plan.interval;
    for (const Dependence& edge : edges_[at]) {
      Item& later = items_[edge.later];
      later.follows_load |= edge.on_result && (item.loads || item.follows_load);
      later.ready_at = std::max(later.ready_at, now_ + delay_of(item, edge));
      if (--later.waiting_for == 0) candidates_.insert(std::ranges::upper_bound(candidates_, edge.later), edge.later);
    }
    ++now_;
  }

  std::span<Node> nodes_;
  std::vector<std::vector<Dependence>> edges_;
  std::vector<Item> items_;
  std::vector<Lifetime> lifetimes_;
  std::vector<std::uint32_t> candidates_;  ///< Sorted.
  int budget_, pressure_ = 0;
  unsigned now_ = 0;
  std::array<unsigned, Plan::pipes> pipe_free_{};
  std::array<std::size_t, Plan::pipes> wanted_{}, issued_{};
  std::size_t issued_in_all_ = 0;
};

void mark_product_registers(Routine& routine) {
  for (const Block& block : routine.blocks) {
    for (const Node& node : block.nodes) {
      for (const Arg& arg : node.args) {
        if (node.form->accumulates && arg.is_register() && arg.form == Operand::Form::Vector)
          routine.registers[arg.index].in_product = true;
      }
    }
  }
}

void schedule_blocks(Routine& routine, const Graph& graph, const Liveness& liveness,
                     const std::vector<unsigned>& budgets) {
  const bool whole_warp = routine.has(Opcode::Shfl) && meets_whole_at_collectives(routine, graph, liveness);
  mark_product_registers(routine);
  LiveSet live{routine};
  for (BlockId id = 0; id < routine.blocks.size(); ++id) {
    std::span<Node> rest = routine.blocks[id].nodes;
    live.reset(liveness.out[id]);
    while (!rest.empty()) {
      std::size_t count = 0;
      while (count < std::min(rest.size(), longest_piece) && !is_scheduling_fence(rest[rest.size() - 1 - count]))
        ++count;
      if (count > 1) {
        ListScheduler{routine, rest.last(count), live, budgets[id], whole_warp}.run();
      } else {
        live.step_back(rest.back());
      }
      rest = rest.first(rest.size() - std::max<std::size_t>(count, 1));
    }
  }
}

}  // namespace

void schedule_instructions(Routine& routine, unsigned register_limit) {
  const Graph graph{routine};
  const Liveness liveness{routine, graph};
  schedule_blocks(routine, graph, liveness, register_budgets(routine, graph, liveness, register_limit));
}

void schedule_for_few_registers(Routine& routine) {
  const Graph graph{routine};
  schedule_blocks(routine, graph, Liveness{routine, graph}, std::vector<unsigned>(routine.blocks.size()));
}

}  // namespace warpsight::lower
