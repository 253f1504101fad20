#include "engine/exec/machine.h"

#include <algorithm>
#include <unordered_map>

#include "engine/exec/run/edge.h"
#include "engine/exec/run/hang_prover.h"
#include "engine/exec/run/speculator.h"
#include "engine/exec/run/untimed.h"
#include "support/check.h"

namespace warpsight::exec {
namespace {

constexpr Cycle cycles_between_looks = 1024;
constexpr u64 rounds_between_looks = 8;
/// Blocks that are proved to wait for ever may wait for one that has not begun.
constexpr u64 stuck_rounds_before_company = 1024;
constexpr u64 instructions_in_turn = 1 << 18;

}  // namespace

bool MachineOptions::is_watched_as_a_whole() const { return observer != nullptr && observer->spans_blocks(); }

struct Machine::State {
  explicit State(const MachineOptions& options) : device(options) {}

  /// Each SM remembers the bounds of the buffers that it used last. After a free, those may be wrong.
  void notice_frees() {
    if (std::exchange(generation, device.memory.generation()) == device.memory.generation()) return;
    for (const auto& context : device.contexts) {
      if (context) context->forget_bounds();
    }
  }

  /// Returns whether there is a hang.
  bool look_for_hang() {
    prover.look();
    if (auto suspicion = prover.take_suspicion()) diagnostics.warnings.push_back(std::move(*suspicion));
    return prover.proved();
  }

  bool needs_attention() const { return diagnostics.fault || !device.device_calls.empty(); }

  Progress run_untimed(RunningLaunch& launch, Allowance allowed, Cycle& now, Tracking* tracking);

  DeviceState device;
  std::unordered_map<const Module*, std::unique_ptr<LoadedModule>> modules;
  EdgeApplier edges{device};
  HangProver prover{device};
  Speculator speculator{device};
  Trail trail{device.memory};
  Diagnostics diagnostics;
  std::vector<KernelId> triggered;
  u64 generation = 0;
  u64 imprinted_below = 0;  ///< A buffer's id.
  Cycle next_look = 0;
};

Machine::Machine(const MachineOptions& options) : state_(std::make_unique<State>(options)) {}
Machine::~Machine() = default;

DeviceMemory& Machine::memory() { return state_->device.memory; }
Limits& Machine::limits() { return state_->device.limits; }

Address& Machine::next_code_address() { return state_->device.next_code_address; }

Module& Machine::load_module(std::vector<PtxText> texts, const ModuleLayout* layout) {
  auto module = std::make_unique<LoadedModule>(state_->device, std::move(texts), layout);
  Module& loaded = *module;
  state_->modules[&loaded] = std::move(module);
  return loaded;
}

void Machine::unload_module(const Module& module) {
  DeviceState& device = state_->device;
  WARPSIGHT_CHECK(state_->modules.contains(&module));
  const LoadedModule& loaded = *state_->modules.at(&module);
  for (const Address address : loaded.variable_addresses()) device.constant_variables.erase(address);
  std::erase_if(device.prepared_launches, [&](const auto& entry) { return &entry.second.kernel->module() == &module; });
  // Warnings are remembered by the address of their Op, which a later module may reuse.
  std::erase_if(state_->diagnostics.warned, [&](const Op* op) { return loaded.holds(op); });
  for (const auto& context : device.contexts) {
    if (context) context->forget_warnings();
  }
  state_->speculator.forget_kernels();
  state_->modules.erase(&module);
}

std::uint64_t Machine::create_texture(const Texture& texture) {
  state_->device.textures.push_back(texture);
  return state_->device.textures.size();
}

std::shared_ptr<Launch> Machine::make_launch(LaunchRequest request) {
  state_->notice_frees();
  return std::make_shared<RunningLaunch>(state_->device, std::move(request));
}

/// A turn lasts as long as the launch gets on by itself, so that its end does not depend on the size of a batch.
Machine::Progress Machine::State::run_untimed(RunningLaunch& launch, Allowance allowed, Cycle& now,
                                              Tracking* tracking) {
  RunningLaunch::Untimed& own = launch.untimed;
  UntimedRun run{device.untimed_context(), launch, own, launch.shape().grid.volume()};
  for (const u64 before = own.instructions; !run.finished();) {
    const u64 done = own.instructions - before;
    if (done >= allowed.instructions || now >= allowed.until || needs_attention()) return Progress::Unfinished;
    if (own.waited >= instructions_in_turn) return Progress::Unfinished;
    if (done >= instructions_in_turn) return Progress::Paused;
    if (run.is_between_blocks()) {
      prover.restart();
      if (speculator.advance(launch, {allowed.instructions - done, allowed.until}, now, tracking)) continue;
    }
    const u64 count = run.round(now);
    if (own.waits) own.waited += std::max<u64>(count, 1);
    const u64 rounds = own.rounds_without_an_end;
    if (rounds == 0 || rounds % rounds_between_looks != 0 || !look_for_hang()) continue;
    if (rounds % stuck_rounds_before_company == 0) run.admit(1);
    own.waits = true;
    return Progress::Unfinished;
  }
  prover.restart();
  return Progress::Finished;
}

Machine::Progress Machine::run(Launch& launch, Allowance allowed, Cycle& now, Tracking* tracking) {
  State& state = *state_;
  auto& running = static_cast<RunningLaunch&>(launch);
  state.notice_frees();
  Context& context = state.device.untimed_context();
  const bool tentative = tracking != nullptr && tracking->tentative;
  if (tracking != nullptr) state.trail.begin(running, *tracking, false);
  context.watch(nullptr, tracking != nullptr ? &state.trail : nullptr, tentative);
  Progress progress = tentative ? Progress::Refused : Progress::Unfinished;
  try {
    progress = state.run_untimed(running, allowed, now, tracking);
  } catch (const WarpFaulted&) {
    if (tentative) context.fault.reset();  // Otherwise the context has the fault.
  }
  if (tracking != nullptr) state.trail.commit_counts();
  if (progress != Progress::Paused) running.untimed.waited = 0;
  state.device.memory.host_pages().flush();
  state.diagnostics.take_from(context);
  return progress;
}

bool Machine::can_rehearse(const Launch& launch) const {
  return !state_->device.options.is_watched_as_a_whole() &&
         !static_cast<const RunningLaunch&>(launch).code().reads_clock;
}

void Machine::undo(Launch& launch, const Tracking& tracking) {
  auto& running = static_cast<RunningLaunch&>(launch);
  UntimedRun{state_->device.untimed_context(), running, running.untimed, 0}.drop_blocks();
  running.untimed = {};
  std::erase_if(state_->device.untimed_context().reports.items,
                [&](const Report& report) { return report.key.launch == running.request().id; });
  for (const std::vector<Tracking::SavedLine>& lines : tracking.saved) {
    for (auto line = lines.rbegin(); line != lines.rend(); ++line)
      std::memcpy(memory().host(line->address), line->bytes.data(), line->bytes.size());
  }
  state_->prover.restart();
}

void Machine::apply_stores(unsigned share, unsigned shares) { state_->edges.apply_stores(share, shares); }

void Machine::set_clock(Cycle from, double steady_cycle, double slowness) {
  state_->device.clock = {static_cast<double>(from), steady_cycle, slowness};
}

isa::Environment::Edge Machine::at_edge(Cycle now) {
  State& state = *state_;
  state.notice_frees();
  Edge edge{state.edges.settle(now, state.diagnostics)};
  if (ExecObserver* observer = state.device.options.observer) observer->edge();
  edge.needs_attention = state.needs_attention() || !state.device.triggered.empty();
  state.triggered.insert(state.triggered.end(), state.device.triggered.begin(), state.device.triggered.end());
  state.device.triggered.clear();
  if (now >= state.next_look) {
    state.next_look = now + cycles_between_looks;
    edge.needs_attention |= state.look_for_hang();
  }
  return edge;
}

const std::optional<Fault>& Machine::fault() const { return state_->diagnostics.fault; }

void Machine::forget_fault() {
  state_->diagnostics.fault.reset();
  state_->prover.restart();
}

void Machine::abandon(Launch& launch) {
  DeviceState& device = state_->device;
  auto& running = static_cast<RunningLaunch&>(launch);
  running.abandoned = true;
  for (Block* block : std::exchange(running.untimed.resident, {})) block->end();
  running.untimed.next_block = running.shape().grid.volume();
  for (const auto& context : device.contexts) {
    if (!context) continue;
    for (const auto& block : context->blocks()) {
      if (block->launch == &running) block->abandon();
    }
  }
}

Address Machine::device_heap() const { return state_->device.device_heap.address(); }

std::vector<DeviceCall> Machine::take_device_calls() { return std::exchange(state_->device.device_calls, {}); }

std::vector<KernelId> Machine::take_triggered() { return std::exchange(state_->triggered, {}); }

void Machine::set_prerequisites(Launch& launch, bool has_any) {
  static_cast<RunningLaunch&>(launch).has_prerequisites = has_any;
  if (has_any) return;
  state_->device.has_ended_prerequisites = true;
  state_->prover.restart();
}

bool Machine::stuck() const { return state_->prover.proved(); }

void Machine::declare_hang(Cycle now) {
  if (!fault()) state_->diagnostics.fault = Fault{FaultKind::Hang, now, {}, state_->prover.waiting_warps()};
}

void Machine::memory_changed() { state_->prover.restart(); }

std::string Machine::take_output() { return std::exchange(state_->device.output, {}); }

std::vector<std::string> Machine::take_warnings() { return std::exchange(state_->diagnostics.warnings, {}); }

std::vector<Report> Machine::take_reports() {
  std::vector<Report> reports;
  if (!state_->device.has_reports.exchange(false, std::memory_order_relaxed)) return reports;
  for (const auto& context : state_->device.contexts) {
    if (context) std::ranges::move(std::exchange(context->reports.items, {}), std::back_inserter(reports));
  }
  std::ranges::stable_sort(reports, {}, &Report::cycle);
  return reports;
}

std::vector<Texture> Machine::textures() const {
  return {state_->device.textures.begin(), state_->device.textures.end()};
}

void Machine::forget_touches() {
  memory().forget_touches();
  for (const auto& context : state_->device.contexts) {
    if (context) context->forget_bounds();
  }
}

std::vector<Imprint> Machine::take_imprints() {
  DeviceState& device = state_->device;
  std::map<u64, Imprint::Kind> heaps;
  for (const auto& [heap, kind] : {std::pair{&device.device_heap, Imprint::Kind::DeviceHeap},
                                   std::pair{&device.runtime_buffers, Imprint::Kind::RuntimeBuffers}}) {
    const Allocation* backing = device.memory.find(heap->address());
    if (backing != nullptr && backing->id >= state_->imprinted_below) heaps[backing->id] = kind;
  }
  std::vector<Imprint> imprints = std::exchange(device.lowerings, {});
  for (const auto& [id, kind] : heaps) {
    imprints.push_back({kind});
    state_->imprinted_below = id + 1;
  }
  return imprints;
}

void Machine::repeat(const Imprint& imprint) {
  if (imprint.kind == Imprint::Kind::DeviceHeap) state_->device.device_heap.reserve();
  if (imprint.kind == Imprint::Kind::RuntimeBuffers) state_->device.runtime_buffers.reserve();
  if (imprint.kind != Imprint::Kind::Lowering) return;
  for (const auto& entry : state_->modules) entry.second->kernel_at(imprint.function);
}

Heap& Machine::heap() { return state_->device.device_heap; }

std::vector<std::byte> Machine::parameters_in_use(const Launch& launch) const {
  const std::vector<std::byte>& all = launch.request().parameters;
  std::vector<std::byte> used(all.size());
  for (const Code::ParameterRow& row : static_cast<const RunningLaunch&>(launch).code().parameter_rows) {
    if (row.offset < all.size())
      std::memcpy(&used[row.offset], &all[row.offset], std::min<std::size_t>(row.bytes, all.size() - row.offset));
  }
  return used;
}

void Machine::serialize(Archive& archive) {
  State& state = *state_;
  DeviceState& device = state.device;
  for (Heap* heap : {&device.device_heap, &device.runtime_buffers}) {
    HeapState saved = heap->state();
    archive(saved.base, saved.blocks);
    if (archive.loading()) heap->adopt(saved);
  }
  archive(device.runtime_texts, device.next_runtime_handle, device.output, state.edges, state.next_look);

  std::map<Address, const Op*> first_ops;  // By their kernel's address.
  std::vector<std::pair<Address, std::ptrdiff_t>> warned;
  for (const auto& module : state.modules) {
    for (const auto& [name, kernel] : module.second->kernels()) {
      const std::vector<Op>& ops = kernel->code().ops;
      const Address address = kernel->program().machine.code_address;
      first_ops[address] = ops.data();
      const std::set<const Op*>& all = state.diagnostics.warned;
      for (auto op = all.lower_bound(ops.data()); op != all.lower_bound(ops.data() + ops.size()); ++op)
        warned.emplace_back(address, *op - ops.data());
    }
  }
  archive(warned);
  for (const auto& [address, index] : warned) state.diagnostics.warned.insert(first_ops.at(address) + index);
}

}  // namespace warpsight::exec
