#pragma once

#include <string>

#include "engine/trace/body.h"

namespace warpsight::trace {

/// One launch, from its kernel file. It is cheap until `load`, so that many can wait in their streams.
class Replay final : public isa::Grid {
 public:
  /// Reads the header. Throws InputError. `gpu` outlives this.
  Replay(std::string path, const config::GpuConfig& gpu);

  const Header& header() const { return header_; }

  /// Reads the rest, after which the grid can be launched. Null if that was given up. Throws InputError.
  const OrderedCode* load(TracedCode& code, const KeepReading& keep_reading = {});

  const std::string& path() const { return path_; }
  /// Once it is loaded: the blocks of the grid that the file lacks. Accel-Sim leaves out those that recorded nothing.
  std::uint64_t missing_blocks() const { return header_.shape.grid.volume() - recording_.blocks; }

  const isa::Program& program() const override { return layout_->program; }
  const isa::LaunchShape& shape() const override { return header_.shape; }
  isa::Block& start_block(std::uint64_t index, unsigned sm) override;
  void end_block(isa::Block& block) override;

  ~Replay() override;

 private:
  class Block;

  std::string path_;
  const config::GpuConfig& gpu_;
  Header header_;
  Recording recording_;
  const OrderedCode* layout_ = nullptr;
  std::vector<std::vector<std::unique_ptr<Block>>> resident_;  ///< By SM, so that host threads share nothing.
};

}  // namespace warpsight::trace
