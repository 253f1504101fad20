#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "engine/exec/machine.h"
#include "engine/exec/state/block.h"
#include "engine/exec/state/module.h"

namespace warpsight::exec {

/// The position of item `index` in a box of `size`, x fastest.
constexpr Dim3 coordinates(u64 index, Dim3 size) {
  return {static_cast<u32>(index % size.x), static_cast<u32>(index / size.x % size.y),
          static_cast<u32>(index / size.x / size.y)};
}

class RunningLaunch final : public Launch {
 public:
  RunningLaunch(DeviceState& device, LaunchRequest request);
  ~RunningLaunch() override;

  const isa::Program& program() const override { return kernel_.program().machine; }
  const isa::LaunchShape& shape() const override { return request_.shape; }
  isa::Block& start_block(std::uint64_t index, unsigned sm) override;
  void end_block(isa::Block& block) override;
  const LaunchRequest& request() const override { return request_; }
  std::uint64_t functional_instructions() const override { return untimed.instructions; }

  /// Gives a starting block its coordinates and its cluster.
  void place(Block& block);
  /// One more block has triggered. Any SM's thread may call it.
  void count_triggered_block();

  const DecodedKernel& kernel() const { return kernel_; }
  const Code& code() const { return kernel_.code(); }
  Row* parameter_rows() { return parameter_rows_.data(); }
  /// Padded, so that a whole word may be read at any offset.
  std::byte* parameters() { return parameters_.data(); }
  /// %tid.x, .y or .z for a warp of any block.
  const Row& thread_ids(unsigned warp, unsigned axis) const { return (*thread_ids_)[3 * warp + axis]; }
  Dim3 clusters() const { return clusters_; }
  Bytes dynamic_shared_bytes() const {
    return shape().shared_bytes - std::min<Bytes>(shape().shared_bytes, kernel_.program().static_shared_bytes);
  }
  /// How much local memory a thread may use.
  Bytes local_limit() const { return local_limit_; }
  /// Where cooperative groups keep their grid barrier; 0 if the launch is not cooperative.
  Address workspace() const { return workspace_; }
  /// Null if `handle` names no texture or surface.
  const Texture* texture(u64 handle) const;

  /// How far Machine::run has come.
  struct Untimed {
    u64 next_block = 0;
    u64 instructions = 0;
    u64 rounds_without_an_end = 0;
    u64 age = 0;         ///< Instructions of the longest warp, since a block last ended or got company.
    bool waits = false;  ///< Its resident blocks seem to wait for something outside themselves.
    u64 waited = 0;      ///< Instructions that it has run like that in this turn.
    std::vector<Block*> resident;
  } untimed;
  std::shared_ptr<void> observer_state;  ///< See ExecObserver::watch.
  bool abandoned = false;
  bool has_prerequisites = false;  ///< See Machine::set_prerequisites.

 private:
  DeviceState& device_;
  LaunchRequest request_;
  const DecodedKernel& kernel_;
  std::vector<std::byte> parameters_;
  std::vector<Row> parameter_rows_;
  std::shared_ptr<const std::vector<Row>> thread_ids_;
  Dim3 clusters_;
  Bytes local_limit_;
  Address workspace_ = 0;
  std::vector<std::optional<Texture>> references_;

  std::atomic<u64> triggered_blocks_ = 0;

  struct FormingCluster {
    std::shared_ptr<Cluster> cluster;
    u32 started = 0;
  };
  std::mutex forming_mutex_;
  std::map<u64, FormingCluster> forming_;
};

}  // namespace warpsight::exec
