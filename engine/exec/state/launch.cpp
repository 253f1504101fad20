#include "engine/exec/state/launch.h"

#include <algorithm>

#include "engine/exec/state/device_state.h"

namespace warpsight::exec {
namespace {

/// Our frames are not the real assembler's and may be larger, so a stack that suffices on the card gets some slack.
constexpr Bytes stack_slack = 4;
constexpr Bytes workspace_bytes = 16;

std::vector<Row> spread_parameters(const Code& code, const std::vector<std::byte>& parameters) {
  std::vector<Row> rows(code.parameter_rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    u32 word = 0;
    std::memcpy(&word, &parameters[code.parameter_rows[i].offset], code.parameter_rows[i].bytes);
    rows[i].lane.fill(word);
  }
  return rows;
}

std::vector<Row> spread_thread_ids(const isa::LaunchShape& shape) {
  std::vector<Row> rows(3 * std::size_t{shape.warps_per_block()});
  Dim3 id{0, 0, 0};
  for (std::size_t thread = 0; thread < rows.size() / 3 * warp_size; ++thread) {
    Row* axes = &rows[3 * (thread / warp_size)];
    axes[0].lane[thread % warp_size] = id.x;
    axes[1].lane[thread % warp_size] = id.y;
    axes[2].lane[thread % warp_size] = id.z;
    if (++id.x == shape.block.x) id.x = 0, ++id.y;
    if (id.y == shape.block.y) id.y = 0, ++id.z;
  }
  return rows;
}

}  // namespace

RunningLaunch::RunningLaunch(DeviceState& device, LaunchRequest request)
    : device_(device), request_(std::move(request)), kernel_(static_cast<const DecodedKernel&>(*request_.kernel)) {
  const lower::Program& lowered = kernel_.program();
  request_.parameters.resize(std::max<std::size_t>(request_.parameters.size(), lowered.parameter_bytes));
  parameters_ = request_.parameters;
  parameters_.resize(parameters_.size() + sizeof(u32));
  parameter_rows_ = spread_parameters(code(), request_.parameters);
  auto& shared_ids = device.thread_ids[{shape().block.x, shape().block.y, shape().block.z}];
  thread_ids_ = shared_ids.lock();
  if (!thread_ids_) shared_ids = thread_ids_ = std::make_shared<std::vector<Row>>(spread_thread_ids(shape()));
  clusters_ = {shape().grid.x / shape().cluster.x, shape().grid.y / shape().cluster.y,
               shape().grid.z / shape().cluster.z};
  local_limit_ = lowered.local_bytes + (lowered.recursive ? stack_slack * device.limits.stack_bytes : 0);
  references_ = kernel_.owner().references();
  if (request_.cooperative) {
    workspace_ = device.runtime_buffers.allocate(workspace_bytes);
    if (workspace_ != 0) std::memset(device.memory.host(workspace_), 0, workspace_bytes);
  }
  if (device.options.observer != nullptr) observer_state = device.options.observer->watch(*this);
}

RunningLaunch::~RunningLaunch() {
  if (workspace_ != 0) device_.runtime_buffers.free(workspace_);
}

isa::Block& RunningLaunch::start_block(std::uint64_t index, unsigned sm) {
  Block& block = device_.context(sm).take_block();
  block.start(*this, index, sm);
  return block;
}

void RunningLaunch::end_block(isa::Block& block) { static_cast<Block&>(block).end(); }

void RunningLaunch::place(Block& block) {
  const Dim3 size = shape().cluster;
  const auto blocks = static_cast<u32>(size.volume());
  const u64 cluster_index = block.index / blocks;
  block.rank = static_cast<u32>(block.index % blocks);
  block.id = coordinates(cluster_index, clusters_);
  if (blocks == 1 && !code().uses_cluster) return;

  const Dim3 within = coordinates(block.rank, size);
  block.id = {block.id.x * size.x + within.x, block.id.y * size.y + within.y, block.id.z * size.z + within.z};
  const std::lock_guard lock{forming_mutex_};
  FormingCluster& forming = forming_[cluster_index];
  if (!forming.cluster) {
    forming.cluster =
        std::make_shared<Cluster>(Cluster{std::vector<Block*>(blocks), blocks * shape().warps_per_block()});
  }
  block.cluster = forming.cluster;
  block.cluster->blocks[block.rank] = &block;
  if (++forming.started == blocks) forming_.erase(cluster_index);
}

void RunningLaunch::count_triggered_block() {
  // Its children would have to find room beside dependents that wait for them to end.
  if (code().uses_device_runtime) return;
  if (triggered_blocks_.fetch_add(1, std::memory_order_relaxed) + 1 != shape().grid.volume()) return;
  const std::lock_guard lock{device_.triggered_mutex};
  device_.triggered.insert(request_.id);
}

const Texture* RunningLaunch::texture(u64 handle) const {
  if (handle >= first_reference_type && handle % first_reference_type < references_.size()) {
    const std::optional<Texture>& bound = references_[handle % first_reference_type];
    return bound ? &*bound : nullptr;
  }
  return handle - 1 < device_.textures.size() ? &device_.textures[handle - 1] : nullptr;
}

}  // namespace warpsight::exec
