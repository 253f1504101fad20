#include "engine/check/checker.h"

#include <fmt/core.h>

#include "engine/check/block_check.h"

namespace warpsight::check {
namespace {

/// Both are sorted.
std::optional<Address> first_common(const std::vector<Span>& one, const std::vector<Span>& other) {
  for (auto a = one.begin(), b = other.begin(); a != one.end() && b != other.end(); ++(a->end <= b->end ? a : b)) {
    if (overlap(*a, *b)) return std::max(a->begin, b->begin);
  }
  return {};
}

Bytes bytes_in(const std::vector<Span>& spans) {
  Bytes bytes = 0;
  for (const Span& span : spans) bytes += span.bytes();
  return bytes;
}

void copy_definedness(UndefinedBytes& undefined, const std::vector<Span>& to, const std::vector<Span>& from) {
  if (bytes_in(to) != bytes_in(from)) {
    for (const Span& span : to) undefined.set(span, false);
    return;
  }
  auto source = from.begin();
  Bytes taken = 0;
  for (const Span& span : to) {
    for (Address at = span.begin; at < span.end;) {
      const Bytes bytes = std::min(span.end - at, source->bytes() - taken);
      undefined.copy({at, at + bytes}, undefined, source->begin + taken);
      at += bytes;
      taken += bytes;
      if (taken == source->bytes()) ++source, taken = 0;
    }
  }
}

}  // namespace

class Checker::State final : public exec::ExecObserver {
 public:
  bool spans_blocks() const override { return device.options.spans_blocks(); }
  std::unique_ptr<exec::BlockObserver> make_block_observer() override { return std::make_unique<BlockCheck>(device); }

  std::shared_ptr<void> watch(const exec::Launch& launch) override {
    std::shared_ptr<CheckedKernel>& kernel = kernels[launch.request().kernel];
    if (!kernel) kernel = std::make_shared<CheckedKernel>(launch.request().kernel->program());
    device.has_release |= kernel->facts.has_release;
    auto made = std::make_shared<LaunchCheck>(device, launch, kernel);
    if (device.options.streams) unplaced[&launch] = made;
    return made;
  }

  void edge() override {
    for (const LateLook& look : device.late_looks) look.block->look_again(look);
    device.late_looks.clear();
  }

  void add_transfer(u64 operation, Transfer transfer);
  /// The history is kept only while some work could still race with what is in it.
  void forget_what_is_settled() {
    if (running == 0 && (!may_be_raced || device.order.host_knows_all())) {
      device.history.clear();
      may_be_raced = false;
    }
  }

  DeviceCheck device;
  std::unordered_map<const exec::CompiledKernel*, std::shared_ptr<CheckedKernel>> kernels;
  std::unordered_map<const exec::Launch*, std::shared_ptr<LaunchCheck>> unplaced;
  std::vector<std::shared_ptr<LaunchCheck>> placed;  ///< Since none ran.
  u64 running = 0;
  bool may_be_raced = false;
  std::vector<exec::Report> found;

 private:
  void compare_with_launches(const Transfer& transfer, const Work& work, bool writes);
};

void Checker::State::add_transfer(u64 operation, Transfer transfer) {
  const Work* work = device.order.find(operation);
  if (work == nullptr || device.order.is_alone(*work)) return;
  transfer.stamp = work->stamp;
  for (std::vector<Span>* spans : {&transfer.written, &transfer.read}) std::ranges::sort(*spans, {}, &Span::begin);
  for (const bool writes : {true, false}) compare_with_launches(transfer, *work, writes);
  for (const auto& other : device.transfers) {
    if (work->follows(other->stamp)) continue;
    for (const auto& [writes, other_writes] : {std::pair{true, true}, {true, false}, {false, true}}) {
      const auto address =
          first_common(writes ? transfer.written : transfer.read, other_writes ? other->written : other->read);
      if (!address) continue;
      const Spot spot = spot_at(device, nullptr, Space::Global, *address);
      exec::Report& report = found.emplace_back(exec::Report{{"streams", "transfers"}});
      describe_unordered_work(report, spot);
      report.culprits = {transfer_culprit(transfer, writes, spot), transfer_culprit(*other, other_writes, spot)};
      break;
    }
  }
  device.transfers.push_back(std::make_shared<const Transfer>(std::move(transfer)));
  ++device.transfers_added;
}

void Checker::State::compare_with_launches(const Transfer& transfer, const Work& work, bool writes) {
  std::vector<Conflict> conflicts;
  for (const Span& span : writes ? transfer.written : transfer.read)
    device.history.compare(span, writes ? Verb::Store : Verb::Load, work, conflicts);
  for (const Conflict& conflict : conflicts) {
    const GlobalHistory::Cluster& cluster = device.history.cluster(conflict.earlier.actor.cluster);
    const Spot spot = spot_at(device, nullptr, Space::Global, conflict.address);
    exec::Report& report = found.emplace_back(exec::Report{{"streams", "transfer"}});
    describe_unordered_work(report, spot);
    report.culprits = {
        Party{*cluster.launch, cluster.index, conflict.earlier.actor, conflict.earlier_lane()}.culprit(spot),
        transfer_culprit(transfer, writes, spot)};
    report.culprits[0].what += fmt::format(" in stream {}", cluster.launch->stream());
  }
}

Checker::Checker(Options options) : options_(std::move(options)), state_(std::make_unique<State>()) {
  state_->device.options = options_;
}

Checker::~Checker() = default;

void Checker::prepare(exec::MachineOptions& machine) const {
  machine.checks_bounds = options_.bounds;
  machine.delays_reuse = options_.thorough;
  if (options_.any()) machine.observer = state_.get();
  if (options_.spans_blocks()) machine.threads = 1;
}

void Checker::attach(exec::Machine& machine) { state_->device.machine = &machine; }

void Checker::forget(const exec::CompiledKernel& kernel) { state_->kernels.erase(&kernel); }

void Checker::queued(u64 operation, std::span<const u64> after, std::span<const u64> overlaps) {
  state_->device.order.add(operation, after, overlaps);
}

void Checker::host_awaits(std::span<const u64> operations, u64 through) {
  state_->device.order.host_awaits({operations, through});
}

void Checker::host_learns(std::span<const u64> operations, u64 through) {
  DeviceCheck& device = state_->device;
  device.order.host_learns({operations, through});
  // Work that was queued before the host learnt it may still race with them.
  std::erase_if(device.transfers, [&](const auto& transfer) { return device.order.all_follow(transfer->stamp); });
  state_->forget_what_is_settled();
}

void Checker::launch_starts(const exec::Launch& launch, u64 family, StreamId stream) {
  ++state_->running;
  auto entry = state_->unplaced.extract(&launch);
  if (entry.empty()) return;
  entry.mapped()->place(family, state_->device.order.find(family), stream);
  state_->placed.push_back(std::move(entry.mapped()));
}

void Checker::launch_ends() {
  State& state = *state_;
  if (--state.running != 0 || !options_.keeps_global_history()) return;
  for (const auto& launch : std::exchange(state.placed, {})) state.may_be_raced |= !launch->is_alone();
  state.forget_what_is_settled();
}

void Checker::allocated(Span buffer) {
  if (options_.uninitialised) state_->device.undefined.set(buffer, true);
}

void Checker::freed(u64 operation, StreamId stream, Address buffer) {
  const exec::Allocation* allocation = options_.thorough ? state_->device.machine->memory().find(buffer) : nullptr;
  if (allocation != nullptr)
    transferred(operation, fmt::format("a free in stream {}", stream), {{allocation->address, allocation->end()}}, {});
}

void Checker::transferred(u64 operation, std::string what, std::vector<Span> to, std::vector<Span> from) {
  if (options_.uninitialised) copy_definedness(state_->device.undefined, to, from);
  if (options_.streams) state_->add_transfer(operation, {std::move(what), {}, std::move(to), std::move(from)});
}

std::vector<log::Message> Checker::take_messages(Cycle now) {
  std::vector<exec::Report> found = state_->device.machine->take_reports();
  std::ranges::move(std::exchange(state_->found, {}), std::back_inserter(found));
  std::vector<log::Message> messages;
  for (const exec::Report& report : found) {
    if (const log::Message* message = reports_.add(report, now, options_.suppressions)) messages.push_back(*message);
  }
  return messages;
}

void Checker::serialize(Archive& archive) {
  archive(reports_);
  if (!archive.loading()) return;
  state_->device.undefined.clear();
  state_->device.transfers.clear();
  state_->found.clear();
}

}  // namespace warpsight::check
