#include "engine/check/code/kernel_facts.h"

#include <algorithm>

#include "engine/check/code/purposes.h"
#include "support/demangle.h"

namespace warpsight::check {
namespace {

Reach scope_of(const isa::Mnemonic& mnemonic) {
  const Modifier scope = mnemonic.find(isa::Category::Scope);
  return scope == Modifier::Cta ? Reach::Block : scope == Modifier::Cluster ? Reach::Cluster : Reach::Device;
}

Space space_named(const isa::Mnemonic& mnemonic) {
  switch (mnemonic.find(isa::Category::Space)) {
    case Modifier::Unknown: return has_trait(mnemonic.opcode(), isa::trait::image) ? Space::Global : Space::Generic;
    case Modifier::Global: return Space::Global;
    case Modifier::Shared:
    case Modifier::SharedCta:
    case Modifier::SharedCluster: return Space::Shared;
    case Modifier::Local: return Space::Local;
    default: return Space::Constant;
  }
}

void describe_access(Use& use, const isa::Mnemonic& mnemonic, Verb verb) {
  using enum Modifier;
  const Modifier order = mnemonic.find(isa::Category::Order);
  use.accesses = true;
  use.verb = verb;
  use.space = space_named(mnemonic);
  use.acquires = among(order, {Acquire, AcqRel});
  use.releases = among(order, {Release, AcqRel});
  use.bypasses_l1 =
      verb != Verb::Load || among(order, {Volatile, Relaxed, Acquire}) || mnemonic.has(Cg) || mnemonic.has(Cv);
  // Whether a volatile load is atomic depends on what becomes of its value.
  const bool is_flag_store = verb == Verb::Store && (order == Volatile || mnemonic.has(Cg) || mnemonic.has(Wt));
  if (verb == Verb::Atomic || is_flag_store || among(order, {Relaxed, Acquire, Release}))
    use.reach = scope_of(mnemonic);
  use.observes = use.reach != Reach::None && among(mnemonic.opcode(), {Opcode::Ld, Opcode::Atom});
  if (!mnemonic.has(Async)) return;
  use.engine = mnemonic.opcode() != Opcode::Cp ? Engine::RemoteStores
               : mnemonic.has(Bulk)            ? Engine::Bulk
                                               : Engine::Copies;
  use.releases = false;
  if (verb != Verb::Atomic) use.reach = Reach::None;
}

void describe_copy(Use& use, const lower::Operation& operation) {
  const isa::Mnemonic& mnemonic = operation.mnemonic;
  use.awaits_only_reads = mnemonic.has(Modifier::Read);
  if (address_of(operation, 1) == nullptr) return;
  describe_access(use, mnemonic, mnemonic.has(Modifier::Reduce) ? Verb::Atomic : Verb::Store);
  use.space = Space::Generic;
  use.bypasses_l1 = use.engine == Engine::Bulk || mnemonic.has(Modifier::Cg);
}

Use use_of(const lower::Instruction& instruction) {
  Use use;
  if (instruction.operations.empty()) return use;
  const lower::Operation& operation = instruction.operations.back();
  const isa::Mnemonic& mnemonic = operation.mnemonic;
  const Opcode opcode = mnemonic.opcode();
  use.is_relaxed = mnemonic.has(Modifier::Relaxed);
  use.by_whole_warp = instruction.of_wmma || mnemonic.has(Modifier::Aligned);
  if (among(opcode, {Opcode::Ld, Opcode::Ldu, Opcode::Ldmatrix, Opcode::Tex, Opcode::Tld4, Opcode::Suld})) {
    describe_access(use, mnemonic, Verb::Load);
  } else if (among(opcode, {Opcode::St, Opcode::Stmatrix, Opcode::Sust})) {
    describe_access(use, mnemonic, Verb::Store);
  } else if (among(opcode, {Opcode::Atom, Opcode::Red, Opcode::Sured})) {
    describe_access(use, mnemonic, Verb::Atomic);
  } else if (opcode == Opcode::Cp) {
    describe_copy(use, operation);
  } else if (opcode == Opcode::Wgmma && mnemonic.has(Modifier::MmaAsync)) {
    use = {.accesses = true, .space = Space::Shared, .engine = Engine::Products, .by_whole_warp = true};
  } else if (opcode == Opcode::Tensormap) {
    use = {.accesses = true, .verb = Verb::Store, .space = Space::Generic, .by_whole_warp = use.by_whole_warp};
  } else if (opcode == Opcode::Call &&
             operation.operands[has_result(operation) ? 1 : 0].values[0].kind == ValueKind::Symbol) {
    use = {.accesses = true, .space = Space::Generic};
  } else if (among(opcode, {Opcode::Fence, Opcode::Membar})) {
    const bool is_proxy = mnemonic.has(Modifier::Proxy);
    use.is_fence = true;
    use.fences_proxy = is_proxy && mnemonic.has(Modifier::Async) && !mnemonic.has(Modifier::Global);
    use.reach =
        is_proxy && mnemonic.find(isa::Category::Scope) == Modifier::Unknown ? Reach::Block : scope_of(mnemonic);
  }
  return use;
}

bool is_block_barrier(const lower::Operation& operation) {
  const isa::Mnemonic& mnemonic = operation.mnemonic;
  return among(mnemonic.opcode(), {Opcode::Bar, Opcode::Barrier}) && !mnemonic.has(Modifier::Warp) &&
         !mnemonic.has(Modifier::Cluster) && !mnemonic.has(Modifier::Arrive);
}

/// Whether no thread gets past it before all have come: it has no guard and no count of threads.
bool is_barrier_for_all(const lower::Operation& operation) {
  return is_block_barrier(operation) && operation.guard.kind == ValueKind::None &&
         operation.operands.size() == (operation.mnemonic.has(Modifier::Red) ? 3 : 1);
}

bool is_same_address(const lower::Operand* one, const lower::Operand* other) {
  if (one == nullptr || other == nullptr || one->values.size() != 1 || other->values.size() != 1) return false;
  const lower::Value &base = one->values[0], &other_base = other->values[0];
  return one->offset == other->offset && base.kind == other_base.kind && base.index == other_base.index &&
         base.bits == other_base.bits && base.name == other_base.name;
}

}  // namespace

KernelFacts::KernelFacts(const lower::Program& program)
    : name(demangle(program.name)), program_(program), flow_(program), files_(program.files) {
  for (const lower::Instruction& instruction : program.instructions) {
    const Use& use = uses.emplace_back(use_of(instruction));
    if (use.accesses) accesses.push_back(static_cast<u32>(lines_.size()));
    lines_.push_back(instruction.shown);
    has_release |= use.is_fence || use.releases;
    if (instruction.operations.empty()) continue;
    const isa::Mnemonic& mnemonic = instruction.operations.back().mnemonic;
    if (use.may_use_shared() && among(mnemonic.opcode(), {Opcode::St, Opcode::Atom, Opcode::Red})) {
      const unsigned bits = bits_of(type_of(mnemonic.find(isa::Category::Type))) * mnemonic.vector_length();
      narrowest_shared_write = std::clamp(bits / 8, 1U, narrowest_shared_write);
    }
    const bool is_barrier = among(mnemonic.opcode(), {Opcode::Bar, Opcode::Barrier});
    has_collectives |= among(mnemonic.opcode(), {Opcode::Shfl, Opcode::Vote, Opcode::Match, Opcode::Redux}) ||
                       (is_barrier && mnemonic.has(Modifier::Warp));
    has_cluster_barrier |= is_barrier && mnemonic.has(Modifier::Cluster);
    reads_through_proxy |=
        use.engine == Engine::Products ||
        (use.engine == Engine::Bulk && (mnemonic.has(Modifier::BulkGroup) || !mnemonic.has(Modifier::Global)));
  }
  find_loads_that_may_race();
  find_shared_limits();
  for (const u32 at : accesses) uses[at].may_write_back = may_write_back(at);
  is_quiet_at_start = is_quiet_from(0);
  for (u32 at = 0; at < uses.size(); ++at) {
    if (!program.instructions[at].operations.empty() && is_block_barrier(last_operation(at)))
      uses[at].is_quiet_after = is_quiet_from(at + 1);
  }
}

/// Older code has no relaxed loads. It reads a flag by a volatile load, and tests or seeds an atomic by a plain one. A
/// volatile load of mere data needs as much order as any other.
void KernelFacts::find_loads_that_may_race() {
  constexpr u32 near_instructions = 64;
  const auto is_weak_load = [&](u32 at) {
    return uses[at].reach == Reach::None && last_operation(at).mnemonic.opcode() == Opcode::Ld;
  };
  const auto is_atomic = [&](u32 at) { return uses[at].verb == Verb::Atomic; };
  if (std::ranges::none_of(accesses,
                           [&](u32 at) { return is_atomic(at) || (is_weak_load(at) && uses[at].bypasses_l1); }))
    return;
  const std::vector<u8> purposes = find_purposes(program_, flow_);
  for (auto load = accesses.begin(); load != accesses.end(); ++load) {
    if (!is_weak_load(*load) || purposes[*load] == 0) continue;
    const auto tests_it = [&](u32 at) {
      return is_atomic(at) && is_same_address(address_of(last_operation(*load)), address_of(last_operation(at)));
    };
    Use& use = uses[*load];
    if (use.bypasses_l1 || (purposes[*load] & purpose::compared) != 0 ||
        std::any_of(load, std::lower_bound(load, accesses.end(), *load + near_instructions), tests_it)) {
      use.reach = Reach::Device;
      use.observes = use.bypasses_l1;
    }
  }
}

void KernelFacts::find_shared_limits() {
  const Roots& found = roots({});
  for (const u32 at : accesses) {
    Span limit{everywhere.end, 0};
    for (u64 left = found.by_instruction[at].shared; left != 0; left &= left - 1) {
      const lower::SharedArray& array = program_.shared_arrays[found.all[std::countr_zero(left)].index];
      limit = {std::min<Address>(limit.begin, array.offset),
               std::max<Address>(limit.end, array.bytes != 0 ? array.offset + array.bytes : exec::window_bytes)};
    }
    if (limit.end != 0) uses[at].shared_limit = limit;
  }
}

bool KernelFacts::may_write_back(u32 store) const {
  constexpr u32 near_instructions = 32;
  const lower::Operation& stores = last_operation(store);
  if (stores.mnemonic.opcode() != Opcode::St || !is_shared(uses[store].space) || uses[store].reach != Reach::None ||
      uses[store].engine != Engine::Thread || stores.operands[1].values.size() != 1)
    return false;
  const auto maker_of = [&](const lower::Value& value, u32 user) {
    for (u32 at = user; value.kind == ValueKind::Register && at-- > user - std::min(user, near_instructions);) {
      if (program_.instructions[at].operations.empty() || !has_result(last_operation(at))) continue;
      const lower::Value& result = last_operation(at).operands[0].values[0];
      if (result.kind == value.kind && result.index == value.index) return at;
    }
    return absent;
  };
  const u32 choice = maker_of(stores.operands[1].values[0], store);
  if (choice == absent || last_operation(choice).mnemonic.opcode() != Opcode::Selp) return false;
  bool keeps = false;
  each_source(last_operation(choice), [&](const lower::Value& value) {
    const u32 load = maker_of(value, choice);
    keeps |= load != absent && last_operation(load).mnemonic.opcode() == Opcode::Ld &&
             is_same_address(address_of(last_operation(load)), address_of(stores));
  });
  return keeps;
}

bool KernelFacts::is_quiet_from(u32 first) const {
  bool is_quiet = true;
  std::vector<const Use*> kinds;
  flow_.walk(first, [&](u32 at) {
    if (program_.instructions[at].operations.empty()) return is_quiet;
    const Use& use = uses[at];
    // What orders global memory by way of a flag in shared memory must be heard too.
    is_quiet &= !use.is_fence && !use.acquires && !use.releases;
    if (use.may_use_shared()) {
      is_quiet &=
          use.verb != Verb::Store && use.engine == Engine::Thread && std::ranges::none_of(kinds, [&](const Use* other) {
            return other->verb != use.verb && overlap(other->shared_limit, use.shared_limit);
          });
      if (std::ranges::none_of(kinds, [&](const Use* other) {
            return other->verb == use.verb && holds(other->shared_limit, use.shared_limit);
          }))
        kinds.push_back(&use);
    }
    return is_quiet && !is_barrier_for_all(last_operation(at));
  });
  return is_quiet;
}

const Roots& KernelFacts::roots(const std::vector<u32>& pointers) const {
  const std::lock_guard lock{mutex_};
  const auto [found, is_new] = roots_.try_emplace(pointers);
  if (is_new) found->second = find_roots(program_, flow_, pointers);
  return found->second;
}

bool KernelFacts::may_read_sums_early() const {
  const std::lock_guard lock{mutex_};
  if (may_read_sums_early_) return *may_read_sums_early_;
  bool reads = false;
  for (const u32 product : accesses) {
    if (uses[product].engine != Engine::Products) continue;
    std::vector<bool> is_sum(program_.register_rows);
    each_result(last_operation(product), [&](const lower::Value& sum) { is_sum[sum.index] = true; });
    flow_.walk(product + 1, [&](u32 at) {
      for (const lower::Operation& operation : program_.instructions[at].operations) {
        if (operation.mnemonic.opcode() == Opcode::Wgmma)
          return !operation.mnemonic.has(Modifier::WaitGroup) || operation.operands[0].values[0].bits != 0;
        if (operation.mnemonic.opcode() == Opcode::Mov) continue;
        each_source(operation, [&](const lower::Value& value) {
          reads |= value.kind == ValueKind::Register && is_sum[value.index];
        });
      }
      return !reads;
    });
  }
  return may_read_sums_early_.emplace(reads);
}

}  // namespace warpsight::check
