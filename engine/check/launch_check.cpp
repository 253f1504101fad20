#include "engine/check/launch_check.h"

#include "engine/check/block_check.h"

namespace warpsight::check {
namespace {

constexpr Span all_global{exec::device_base, everywhere.end};

Dim3 position_in(Dim3 size, u64 index) {
  return {static_cast<u32>(index % size.x), static_cast<u32>(index / size.x % size.y),
          static_cast<u32>(index / size.x / size.y)};
}

const exec::Allocation* buffer_at(const exec::DeviceMemory& memory, const std::vector<std::byte>& parameters,
                                  u32 offset) {
  Address address = 0;
  std::memcpy(&address, &parameters[offset], sizeof address);
  const exec::Allocation* buffer = memory.find(address);
  return buffer != nullptr && buffer->kind != exec::MemoryKind::Internal ? buffer : nullptr;
}

/// A program may reach one buffer from another's address on purpose, so only thorough checks go by parameters.
std::vector<Span> find_global_limits(const DeviceCheck& device, const exec::Launch& launch, const KernelFacts& facts) {
  const exec::DeviceMemory& memory = device.machine->memory();
  const std::vector<std::byte>& parameters = launch.request().parameters;
  std::vector<u32> pointers;
  for (u32 offset = 0; device.options.thorough && offset + sizeof(Address) <= parameters.size();
       offset += sizeof(Address)) {
    if (buffer_at(memory, parameters, offset) != nullptr) pointers.push_back(offset);
  }
  const Roots& roots = facts.roots(pointers);
  std::vector<Span> extents;
  for (const Root& root : roots.all) {
    Span& extent = extents.emplace_back(everywhere);
    if (root.kind == Root::Kind::Parameter) {
      if (const exec::Allocation* buffer = buffer_at(memory, parameters, root.index))
        extent = {buffer->address, buffer->end()};
    } else if (const auto variable = launch.request().kernel->module().variable(root.name)) {
      extent = {variable->address, variable->address + variable->bytes};
    }
  }
  std::vector limits(facts.uses.size(), everywhere);
  for (const u32 at : facts.accesses) {
    Span limit{everywhere.end, 0};
    for (u64 left = roots.by_instruction[at].global; left != 0; left &= left - 1) {
      const Span& extent = extents[std::countr_zero(left)];
      limit = {std::min(limit.begin, extent.begin), std::max(limit.end, extent.end)};
    }
    if (limit.end != 0) limits[at] = limit;
  }
  return limits;
}

/// What an instruction does to global memory.
struct GlobalUse {
  Address begin = 0, end = 0;
  bool writes = false, is_atomic = false;

  bool operator==(const GlobalUse&) const = default;
  bool may_conflict(const GlobalUse& other) const {
    return overlap({begin, end}, {other.begin, other.end}) && (writes || other.writes) &&
           !(is_atomic && other.is_atomic);
  }
};

/// For a launch that nothing else runs beside. Most of what such a launch loads, it cannot write.
std::vector<u8> find_conflicting(const KernelFacts& facts, const std::vector<Span>& limits) {
  const auto global_use = [&](u32 at) {
    const Use& use = facts.uses[at];
    const bool only_fetches =
        use.engine != Engine::Thread && !facts.last_operation(at).mnemonic.has(Modifier::BulkGroup);
    return GlobalUse{limits[at].begin, limits[at].end, use.verb != Verb::Load && !only_fetches,
                     use.reach == Reach::Device};
  };
  std::vector<GlobalUse> kinds;
  for (const u32 at : facts.accesses) {
    if (facts.uses[at].may_use_global() && std::ranges::count(kinds, global_use(at)) == 0)
      kinds.push_back(global_use(at));
  }
  std::vector<u8> conflicting(facts.uses.size());
  for (const u32 at : facts.accesses) {
    const GlobalUse own = global_use(at);
    conflicting[at] = std::ranges::any_of(kinds, [&](const GlobalUse& other) { return own.may_conflict(other); });
  }
  return conflicting;
}

}  // namespace

LaunchCheck::LaunchCheck(DeviceCheck& device, const exec::Launch& launch, std::shared_ptr<CheckedKernel> kernel)
    : device_(device), kernel_(std::move(kernel)), id_(launch.request().id), shape_(launch.shape()) {
  if (device.options.thorough) return;
  if (!kernel_->by_default) kernel_->by_default = find_attention(launch);
  attention_ = kernel_->by_default;
}

void LaunchCheck::place(u64 family, const Work* work, StreamId stream) {
  family_ = family;
  stream_ = stream;
  if (work != nullptr) work_ = *work;
}

bool LaunchCheck::follows(const LaunchCheck& other, bool has_waited) const {
  if (!work_ || !other.work_ || family_ == other.family_) return true;
  return other.work_->stamp.time <= (has_waited ? work_->before : work_->at_start)[other.work_->stamp.strand];
}

std::span<const std::shared_ptr<const Transfer>> LaunchCheck::rival_transfers() {
  if (work_ && std::exchange(transfers_seen_, device_.transfers_added) != device_.transfers_added) {
    for (const auto& transfer : device_.transfers) {
      if (!work_->follows(transfer->stamp) && std::ranges::count(rivals_, transfer) == 0) rivals_.push_back(transfer);
    }
  }
  return rivals_;
}

const Attention& LaunchCheck::attention(const exec::Launch& launch) {
  if (!device_.options.thorough) return *attention_;
  std::call_once(settled_, [&] {
    const Work* work = work_ ? device_.order.find(family_) : nullptr;
    is_alone_ = work == nullptr || device_.order.is_alone(*work);
    attention_ = find_attention(launch);
  });
  return *attention_;
}

std::shared_ptr<const Attention> LaunchCheck::find_attention(const exec::Launch& launch) const {
  const Options& options = device_.options;
  const KernelFacts& code = facts();
  Attention found{.usual = std::vector(code.uses.size(), everywhere),
                  .quiet = std::vector(code.uses.size(), everywhere),
                  .global_limits = find_global_limits(device_, launch, code),
                  .in_history = std::vector<u8>(code.uses.size(), is_alone_ ? 0 : 1)};
  if (is_alone_ && options.thorough && (options.races || options.async))
    found.in_history = find_conflicting(code, found.global_limits);
  const bool hears_shared = options.keeps_shared_history() || options.uninitialised;
  const bool hears_flags =
      options.keeps_global_history() ? device_.has_release : options.keeps_shared_history() && code.has_release;
  std::map<std::pair<Address, Address>, bool> undefined;
  const auto may_be_undefined = [&](Span buffers) {
    const auto [known, is_new] = undefined.try_emplace({buffers.begin, buffers.end});
    if (is_new) known->second = buffers.begin == 0 || device_.undefined.any_in(buffers);
    return known->second;
  };
  for (const u32 at : code.accesses) {
    const Use& use = code.uses[at];
    const Span global = options.bounds ? found.global_limits[at] : everywhere,
               shared = options.bounds ? use.shared_limit : everywhere;
    const bool is_heard =
        (use.may_use_global() && (found.in_history[at] != 0 || (hears_flags && use.reach != Reach::None))) ||
        (options.uninitialised && use.space != Space::Shared && use.space != Space::Constant &&
         (use.space != Space::Global || use.verb != Verb::Load || may_be_undefined(found.global_limits[at])));
    found.hears_global |= is_heard || global.begin != 0;
    if (is_heard) {
      found.usual[at] = found.quiet[at] = {};
    } else if (!use.may_use_shared() || global.begin != 0) {
      found.usual[at] = found.quiet[at] = global;
    } else {
      found.usual[at] = hears_shared || use.engine != Engine::Thread ? all_global : shared;
      found.quiet[at] = shared;
    }
  }
  return std::make_shared<const Attention>(std::move(found));
}

std::shared_ptr<ClusterCheck> LaunchCheck::cluster(u64 index) {
  const std::lock_guard lock{mutex_};
  if (std::shared_ptr<ClusterCheck> running = clusters_[index].lock()) return running;
  std::erase_if(clusters_, [](const auto& entry) { return entry.second.expired(); });
  auto made = std::make_shared<ClusterCheck>();
  made->blocks.resize(shape_.cluster.volume());
  if (device_.options.keeps_global_history()) made->number = device_.history.add_cluster(*this, index);
  clusters_[index] = made;
  return made;
}

exec::Culprit LaunchCheck::culprit(std::string what, u64 block, u32 thread, u32 instruction) const {
  const Dim3 size = shape_.cluster, grid = shape_.grid;
  const Dim3 cluster = position_in({grid.x / size.x, grid.y / size.y, grid.z / size.z}, block / size.volume());
  const Dim3 within = position_in(size, block % size.volume());
  return {.what = std::move(what),
          .kernel = facts().name,
          .launch = id_,
          .block = {cluster.x * size.x + within.x, cluster.y * size.y + within.y, cluster.z * size.z + within.z},
          .thread = position_in(shape_.block, thread),
          .line = facts().line_of(instruction)};
}

}  // namespace warpsight::check
