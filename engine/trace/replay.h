#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/isa/grid_with_edges.h"
#include "engine/trace/block.h"
#include "engine/trace/recorder.h"

namespace warpsight::trace {

/// One launch, from its kernel file. It is cheap until `load`, so that many can wait in their streams.
class Replay final : public isa::GridWithEdges {
 public:
  /// Reads the header. Throws InputError. `gpu` outlives this.
  Replay(std::string path, const config::GpuConfig& gpu);

  const Header& header() const { return header_; }

  /// Reads the rest, after which the grid can be launched. Null if that was given up. Throws InputError.
  const OrderedCode* load(TracedCode& code, const KeepReading& keep_reading = {});

  const std::string& path() const { return path_; }
  /// Once it is loaded: the blocks of the grid that the file lacks. Accel-Sim leaves out those that recorded nothing.
  std::uint64_t missing_blocks() const { return header_.shape.grid.volume() - recording_.blocks; }
  bool lacks_values() const { return recording_.lacks_values; }

  /// Called when warps first wait for something that the trace does not hold, and are let go.
  std::function<void()> on_given_up;

  const isa::Program& program() const override { return layout_->program; }
  const isa::LaunchShape& shape() const override { return header_.shape; }
  isa::Block& start_block(std::uint64_t index, unsigned sm) override;
  void end_block(isa::Block& block) override;
  std::span<const isa::Wakeup> at_edge() override;

 private:
  /// A block is its own cluster if the kernel has none. One that has ended stays until its whole cluster has.
  struct Cluster {
    std::vector<std::unique_ptr<ReplayedBlock>> blocks;
    unsigned ended = 0;
  };

  /// What one SM has done since the last edge, so that host threads share nothing.
  struct alignas(64) OnSm {
    std::vector<std::unique_ptr<ReplayedBlock>> started;
    std::vector<std::uint64_t> ended;
  };

  std::uint64_t place_in_file(std::uint64_t index) const;
  void pass_signals(Cluster& cluster);
  void end_hopeless_waits(Cluster& cluster);
  bool wake(ReplayedBlock& block, isa::WarpMask warps, bool by_transfer = false);

  std::string path_;
  const config::GpuConfig& gpu_;
  Header header_;
  Recording recording_;
  const OrderedCode* layout_ = nullptr;
  std::vector<OnSm> sms_;
  std::map<std::uint64_t, Cluster> clusters_;
  std::vector<isa::Wakeup> wakeups_;
};

}  // namespace warpsight::trace
