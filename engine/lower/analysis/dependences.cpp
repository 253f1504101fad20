#include "engine/lower/analysis/dependences.h"

#include <unordered_map>
#include <utility>

namespace warpsight::lower {
namespace {

struct Access {
  std::uint32_t node = 0;
  const Form* form = nullptr;
  const Arg* address = nullptr;  ///< Null if its extent is unknown.
  std::uint32_t base_writer = absent;
  std::uint64_t bytes = 0;
};

isa::Space storage_of(const Form& form) {
  return form.space == isa::Space::RemoteShared ? isa::Space::Shared : form.space;
}

bool may_overlap(const Access& a, const Access& b) {
  const isa::Space first = storage_of(*a.form), second = storage_of(*b.form);
  if (first != second) return first == isa::Space::Generic || second == isa::Space::Generic;
  if (!a.address || !b.address || a.form->space != b.form->space) return true;
  const bool same_base = a.address->kind == b.address->kind && a.address->index == b.address->index &&
                         a.address->name == b.address->name && a.base_writer == b.base_writer;
  if (!same_base) return true;
  // A 32-bit address wraps.
  const auto distance = static_cast<std::uint32_t>(b.address->bits - a.address->bits);
  return distance < a.bytes || -distance < b.bytes;
}

class DependenceFinder {
 public:
  DependenceFinder(const Routine& routine, std::span<const Node> nodes, bool whole_warp)
      : edges(nodes.size()), whole_warp_(whole_warp) {
    for (; at_ < nodes.size(); ++at_) {
      order_effects(nodes[at_]);
      order_registers(nodes[at_]);
      order_round_products(routine, nodes[at_]);
    }
  }

  std::vector<std::vector<Dependence>> edges;

 private:
  struct Uses {
    std::uint32_t writer = absent;
    std::vector<std::uint32_t> readers;
  };

  Uses& uses_of(const Arg& arg) { return uses_[std::uint64_t{arg.index} * 2 + (arg.is_register() ? 1 : 0)]; }

  void after(std::uint32_t earlier, bool on_result = false, bool as_guard = false) {
    if (earlier != absent && earlier != at_) edges[earlier].push_back({at_, on_result, as_guard});
  }

  void order_registers(const Node& node) {
    node.each_arg([&](const Arg& arg) {
      if (arg.written || (!arg.is_register() && arg.kind != Arg::Kind::Fixed)) return;
      after(uses_of(arg).writer, true, &arg == &node.guard);
      uses_of(arg).readers.push_back(at_);
    });
    for (const Arg& arg : node.args) {
      if (!arg.written || arg.kind == Arg::Kind::None) continue;
      Uses& uses = uses_of(arg);
      after(uses.writer);
      for (const std::uint32_t reader : uses.readers) after(reader);
      uses = {at_};
    }
  }

  /// The registers of a `wgmma` are its own from the fence before it until a wait after it.
  void order_round_products(const Routine& routine, const Node& node) {
    if (node.form->opcode == Opcode::Wgmma) {
      if (node.form->has(Modifier::Fence)) {
        for (const std::uint32_t user : std::exchange(product_users_, {})) after(user);
      }
      if (node.form->has(Modifier::WaitGroup)) last_product_wait_ = at_;
      return;
    }
    bool uses = false;
    node.each_arg([&](const Arg& arg) { uses |= arg.is_register() && routine.registers[arg.index].in_product; });
    if (!uses) return;
    after(last_product_wait_);
    if (node.args[0].is_written() && routine.registers[node.args[0].index].in_product) product_users_.push_back(at_);
  }

  void order_effects(const Node& node) {
    const Form& form = *node.form;
    switch (form.effect) {
      case Effect::None: return;
      case Effect::Carry: return after(std::exchange(last_carry_, at_));
      case Effect::Collective:
        if (form.opcode == Opcode::Mma || form.opcode == Opcode::Movmatrix) return;
        // Programs rely on these to keep a warp's stores in step.
        after(last_order_);
        for (const Access& store : stores_) after(store.node);
        // Lanes that run other code meet these at their own collectives, in the order of the source.
        if (!whole_warp_ || form.opcode != Opcode::Shfl) return follow_collectives();
        after(last_collective_);
        return shuffles_.push_back(at_);
      case Effect::Load:
      case Effect::Store: return order_access(node);
      default:
        for (const Access& access : loads_) after(access.node);
        for (const Access& access : stores_) after(access.node);
        loads_.clear();
        stores_.clear();
        after_collectives();
        shuffles_.clear();
        after(std::exchange(last_order_, at_));
    }
  }

  void after_collectives() {
    after(last_collective_);
    for (const std::uint32_t shuffle : shuffles_) after(shuffle);
  }

  void follow_collectives() {
    after_collectives();
    shuffles_.clear();
    last_collective_ = at_;
  }

  void order_access(const Node& node) {
    const Form& form = *node.form;
    if (form.space == isa::Space::Constant) return;
    Access access{at_, &form};
    const Arg* address = node.address();
    if ((form.opcode == Opcode::Ld || form.opcode == Opcode::St) && address && address->kind != Arg::Kind::Temporary) {
      access.address = address;
      if (address->is_register() || address->kind == Arg::Kind::Fixed) access.base_writer = uses_of(*address).writer;
      access.bytes = std::uint64_t{form.bits} / 8 * form.mnemonic.vector_length();
    }
    after(last_order_);
    const bool stores = form.effect == Effect::Store;
    for (const Access& store : stores_) {
      // Stores keep their order, even if they are apart for each lane.
      if (stores ? storage_of(form) == storage_of(*store.form) || may_overlap(store, access)
                 : !form.read_only && may_overlap(store, access)) {
        after(store.node);
      }
    }
    if (!stores) return loads_.push_back(access);
    after_collectives();
    for (const Access& load : loads_) {
      if (may_overlap(load, access)) after(load.node);
    }
    stores_.push_back(access);
  }

  bool whole_warp_;
  std::uint32_t at_ = 0, last_order_ = absent, last_collective_ = absent, last_carry_ = absent;
  std::uint32_t last_product_wait_ = absent;
  std::vector<std::uint32_t> product_users_;
  std::vector<std::uint32_t> shuffles_;  ///< Since the last other collective; they may pass each other.
  std::unordered_map<std::uint64_t, Uses> uses_;
  std::vector<Access> loads_, stores_;
};

}  // namespace

std::vector<std::vector<Dependence>> find_dependences(const Routine& routine, std::span<const Node> nodes,
                                                      bool whole_warp) {
  return DependenceFinder{routine, nodes, whole_warp}.edges;
}

bool is_scheduling_fence(const Node& node) {
  // The stack pointer is set first of all.
  if (node.args.empty() && node.machine == "LDC") return true;
  // An expansion's branch round its slow path ends a block of the real code.
  return node.form->effect >= Effect::Total || node.machine == "BRA" || node.machine == "BSYNC" ||
         node.unit() == "MEMBAR";
}

}  // namespace warpsight::lower
