#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/config/gpu_config.h"
#include "engine/timing/gpu.h"

// A real timing model fed with straight-line programs, which need no execution.

namespace warpsight::testing {

struct Thread {
  std::uint64_t block = 0;
  unsigned warp = 0, lane = 0;
};

using Addresses = std::function<Address(const Thread&)>;

inline constexpr Address data = 0x10000000;

/// Lane after lane, `stride` bytes apart, the same for every warp.
Addresses strided(Address base, Bytes stride = 4);
/// Each warp of up to 32 in a block has `bytes` of its own, and its lanes lie `stride` bytes apart in them.
Addresses own(Address base, Bytes bytes = 128, Bytes stride = 4);

struct Script {
  struct Line {
    isa::Instruction instruction;
    Addresses addresses;
    std::uint32_t bytes = 4;
    LaneMask lanes = all_lanes;
    std::uint32_t rank = 0;       ///< Whose shared memory, if it is remote.
    std::uint16_t receivers = 0;  ///< Of a multicast.
  };

  using Registers = std::vector<isa::Register>;

  Script& compute(const std::string& opcode, const Registers& writes = {}, const Registers& reads = {});
  /// An instruction that waits for the register and takes no unit.
  Script& use(isa::Register name) { return compute("NOP", {}, {name}); }
  Script& memory(const std::string& opcode, isa::Kind kind, isa::Space space, const Registers& writes,
                 Addresses addresses, std::uint32_t bytes = 4);
  Script& load(isa::Register into, Addresses addresses, std::uint32_t bytes = 4);
  Script& load_past_l1(isa::Register into, Addresses addresses);
  Script& store(Addresses addresses, std::uint32_t bytes = 4);
  Script& load_shared(isa::Register into, Addresses addresses, std::uint32_t bytes = 4);
  Script& special(const std::string& opcode, isa::Kind kind);
  Script& barrier() { return special("BAR", isa::Kind::Barrier); }
  isa::Instruction& last() { return lines.back().instruction; }

  std::vector<Line> lines;
  std::uint32_t blocks = 1, warps = 1, cluster = 1, registers = 32;
  Bytes shared_bytes = 0;
  std::uint32_t stream = 0;
  int priority = 0;
};

class Rig final : timing::SampleSink, isa::Environment {
 public:
  using Counts = std::map<std::string, std::uint64_t>;  ///< By "NAME" and by "NAME:CATEGORY".

  /// The H100 with a short launch, all code at hand, no page walks and no write buffer, then `settings`.
  explicit Rig(const std::vector<std::string>& settings = {}, const timing::GpuOptions& options = {},
               Cycles interval = 256);
  ~Rig();

  KernelId launch(const Script& script);
  /// Runs until all that was started has ended, and returns the last kernel to end.
  timing::KernelEnd finish(Cycles pause_every = 0);
  timing::KernelEnd run(const Script& script);

  std::uint64_t total(const std::string& name) const { return totals.at(name); }
  /// When warp `warp` of block 0 of the last launch issued an instruction.
  Cycle issued(unsigned instruction, unsigned warp = 0) const;
  Cycle gap(unsigned from, unsigned to) const { return issued(to) - issued(from); }

  const config::GpuConfig config;
  timing::Gpu gpu;
  Counts totals;
  std::map<std::uint32_t, Counts> by_kernel;  ///< These three by the plain numbers that samples have.
  std::map<std::uint32_t, Counts> by_stream;
  std::map<std::uint32_t, Counts> by_instruction, by_buffer;
  std::map<std::string, std::vector<std::uint64_t>> by_unit;
  std::map<std::uint32_t, Cycle> end_cycles;
  std::vector<Cycle> sample_ends;
  std::vector<log::BlockRecord> blocks;
  log::Detail detail;
  std::vector<log::AddressFrame> addresses;
  std::vector<log::PipelineSpan> pipeline;

 private:
  class Grid;

  Cycles interval() const override { return interval_; }
  void record(const log::Sample& sample, std::span<const log::BlockRecord> ended) override;
  Edge at_edge(Cycle /*now*/) override { return {}; }
  void add(Counts& counts, std::uint32_t column, std::uint64_t value) const;

  Cycles interval_;
  std::vector<std::pair<std::string, std::string>> columns_;
  std::vector<std::shared_ptr<Grid>> grids_;
};

}  // namespace warpsight::testing
