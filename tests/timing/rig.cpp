#include "tests/timing/rig.h"

#include <stdexcept>
#include <utility>

#include "engine/config/load.h"

namespace warpsight::testing {
namespace {

config::GpuConfig rig_config(const std::vector<std::string>& settings) {
  std::vector<std::string> all{"launch.kernel_latency=100", "sm.forwarding_latency=0",   "sm.warp_start_interval=1",
                               "sm.units.lsu.interval=2",   "dram.refresh_banks=1",      "icache.second_latency=0",
                               "tlb.walk_latency=0",        "sm.result_cycles=0",        "l1.write_buffer_lines=0",
                               "xbar.byte_mask_bytes=0",    "icache.prefetch_lines=64",  "xbar.slice_spread=0",
                               "xbar.sm_spread=0",          "dram.groups_to_fill_bus=1", "dram.pseudo_channels=1",
                               "tma.load_bytes=128",        "launch.profiler_latency=0"};
  all.insert(all.end(), settings.begin(), settings.end());
  // A test picks its clocks for easy arithmetic, and means every latency to keep its cycles.
  for (const std::string& setting : settings) {
    if (setting.starts_with("clock.core_mhz") || setting.starts_with("clock.l2_mhz"))
      all.push_back("clock.stated_" + setting.substr(setting.find('.') + 1));
  }
  return config::load({}, all);
}

class ScriptedBlock final : public isa::Block {
 public:
  ScriptedBlock(const Script& script, std::uint64_t index) : script_(script), index_(index), next_(script.warps) {}

  isa::Position position(unsigned warp) override { return {next_[warp], script_.lines[next_[warp]].lanes}; }
  isa::WarpMask complete(std::uint32_t /*completion*/, Cycle /*now*/) override { return 0; }

  void issue(unsigned warp, Cycle /*now*/, isa::Step& step) override {
    const Script::Line& line = script_.lines[next_[warp]];
    if (++next_[warp] == script_.lines.size()) {
      step.outcome = isa::Outcome::Exits;
      return;
    }
    step.next = position(warp);
    step.sleep_cycles = line.bytes;
    if (line.instruction.kind == isa::Kind::Barrier) {
      if (++arrived_ < script_.warps) {
        step.outcome = isa::Outcome::Waits;
        waiting_ |= 1U << warp;
      } else {
        step.woken = std::exchange(waiting_, 0);
        arrived_ = 0;
      }
    } else if (line.instruction.kind == isa::Kind::BulkCopy) {
      range_ = {line.addresses({index_, warp, 0}), line.bytes};
      using Route = isa::BulkCopy::Route;
      step.bulk = {{&range_, line.bytes != 0 ? 1U : 0U},
                   line.instruction.space == isa::Space::Global ? Route::Store : Route::Load};
      step.bulk.receivers = line.receivers;
      step.bulk.bytes = line.bytes;
    } else if (line.addresses) {
      step.access = {line.instruction.space, line.lanes, line.bytes, line.rank};
      for (unsigned lane = 0; lane < warp_size; ++lane)
        step.access.addresses[lane] = line.addresses({index_, warp, lane});
    }
  }

 private:
  const Script& script_;
  std::uint64_t index_;
  std::vector<std::uint32_t> next_;
  unsigned arrived_ = 0;
  isa::WarpMask waiting_ = 0;
  isa::BulkRange range_;
};

}  // namespace

Addresses strided(Address base, Bytes stride) {
  return [=](const Thread& thread) { return base + thread.lane * stride; };
}

Addresses own(Address base, Bytes bytes, Bytes stride) {
  return [=](const Thread& thread) { return base + (thread.block * 32 + thread.warp) * bytes + thread.lane * stride; };
}

Script& Script::compute(const std::string& opcode, const Registers& writes, const Registers& reads) {
  lines.push_back({{.opcode = opcode, .reads = reads, .writes = writes}});
  return *this;
}

Script& Script::memory(const std::string& opcode, isa::Kind kind, isa::Space space, const Registers& writes,
                       Addresses addresses, std::uint32_t bytes) {
  lines.push_back({{.opcode = opcode, .kind = kind, .space = space, .writes = writes}, std::move(addresses), bytes});
  return *this;
}

Script& Script::load(isa::Register into, Addresses addresses, std::uint32_t bytes) {
  return memory("LDG", isa::Kind::Load, isa::Space::Global, {into}, std::move(addresses), bytes);
}

Script& Script::load_past_l1(isa::Register into, Addresses addresses) {
  load(into, std::move(addresses)).last().caching = isa::Caching::BypassL1;
  return *this;
}

Script& Script::store(Addresses addresses, std::uint32_t bytes) {
  return memory("STG", isa::Kind::Store, isa::Space::Global, {}, std::move(addresses), bytes);
}

Script& Script::load_shared(isa::Register into, Addresses addresses, std::uint32_t bytes) {
  return memory("LDS", isa::Kind::Load, isa::Space::Shared, {into}, std::move(addresses), bytes);
}

Script& Script::special(const std::string& opcode, isa::Kind kind) {
  lines.push_back({{.opcode = opcode, .kind = kind}});
  return *this;
}

class Rig::Grid final : public isa::Grid {
 public:
  Grid(const Script& script, std::size_t number)
      : script_(script),
        shape_{{script.blocks}, {script.warps * warp_size}, {script.cluster}, script.registers, script.shared_bytes},
        blocks_(script.blocks) {
    script_.special("EXIT", isa::Kind::Control);
    for (const Script::Line& line : script_.lines) program_.instructions.push_back(line.instruction);
    program_.scoreboard_registers = 256;
    program_.code_address = (number + 1) << 20;
  }

  const isa::Program& program() const override { return program_; }
  const isa::LaunchShape& shape() const override { return shape_; }
  isa::Block& start_block(std::uint64_t index, unsigned /*sm*/) override {
    return *(blocks_[index] = std::make_unique<ScriptedBlock>(script_, index));
  }
  void end_block(isa::Block& /*block*/) override {}

 private:
  Script script_;
  isa::Program program_;
  isa::LaunchShape shape_;
  std::vector<std::unique_ptr<ScriptedBlock>> blocks_;
};

Rig::Rig(const std::vector<std::string>& settings, const timing::GpuOptions& options, Cycles interval)
    : config(rig_config(settings)), gpu(config, options, *this), interval_(interval) {
  gpu.set_sink(*this);
  gpu.set_detail(Moment{0}, end_of_time);
  for (const log::MetricInfo& metric : gpu.schema().metrics) {
    totals[metric.name] = 0;
    by_unit[metric.name].resize(metric.units);
    if (metric.categories.empty()) columns_.emplace_back(metric.name, "");
    for (const std::string& category : metric.categories) {
      columns_.emplace_back(metric.name, metric.name + ':' + category);
      totals[columns_.back().second] = 0;
    }
  }
}

Rig::~Rig() = default;

KernelId Rig::launch(const Script& script) {
  const auto id = static_cast<KernelId>(grids_.size());
  grids_.push_back(std::make_shared<Grid>(script, id));
  gpu.launch({.id = id, .stream = StreamId{script.stream}, .priority = script.priority, .grid = grids_.back()});
  return id;
}

timing::KernelEnd Rig::finish(Cycles pause_every) {
  const Cycle deadline = gpu.now() + 5'000'000;
  timing::KernelEnd last;
  while (end_cycles.size() < grids_.size()) {
    if (gpu.now() == deadline) throw std::runtime_error("the GPU is stuck");
    if (pause_every != 0) gpu.flush_sample();
    const Cycle limit = pause_every == 0 ? deadline : std::min(deadline, gpu.now() + pause_every);
    for (const timing::KernelEnd& kernel : gpu.run(Moment{limit}).kernels) end_cycles[(last = kernel).id] = gpu.now();
  }
  gpu.flush_sample();
  return last;
}

timing::KernelEnd Rig::run(const Script& script) {
  launch(script);
  return finish();
}

Cycle Rig::issued(unsigned instruction, unsigned warp) const {
  for (const log::IssueRecord& issue : detail.issues) {
    if (issue.kernel + 1 == grids_.size() && issue.block == 0 && issue.warp_in_block == warp &&
        issue.instruction == instruction)
      return issue.cycle;
  }
  throw std::runtime_error("that instruction never issued");
}

void Rig::add(Counts& counts, std::uint32_t column, std::uint64_t value) const {
  if (value == 0) return;
  counts[columns_[column].first] += value;
  if (!columns_[column].second.empty()) counts[columns_[column].second] += value;
}

void Rig::record(const log::Sample& sample, std::span<const log::BlockRecord> ended) {
  sample_ends.push_back(sample.end_cycle);
  blocks.insert(blocks.end(), ended.begin(), ended.end());
  const std::uint64_t* value = sample.values.data();
  std::uint32_t column = 0;
  for (const log::MetricInfo& metric : gpu.schema().metrics) {
    const auto width = static_cast<std::uint32_t>(std::max<std::size_t>(metric.categories.size(), 1));
    std::uint64_t* const units = by_unit[metric.name].data();
    for (std::uint32_t index = 0, count = metric.units * width; index < count; ++index, ++value) {
      if (*value == 0) continue;
      units[index / width] += *value;
      add(totals, column + index % width, *value);
    }
    column += width;
  }
  for (const log::KernelCounts& kernel : sample.kernels) {
    for (column = 0; column < kernel.columns.size(); ++column) {
      if (kernel.columns[column] == 0) continue;
      add(by_kernel[kernel.kernel], column, kernel.columns[column]);
      add(by_stream[kernel.stream], column, kernel.columns[column]);
    }
  }
  for (const log::SparseCount& count : sample.instructions)
    add(by_instruction[count.subject], count.column, count.value);
  for (const log::SparseCount& count : sample.buffers) add(by_buffer[count.subject], count.column, count.value);
  detail.issues.insert(detail.issues.end(), sample.detail.issues.begin(), sample.detail.issues.end());
  detail.commands.insert(detail.commands.end(), sample.detail.commands.begin(), sample.detail.commands.end());
  detail.requests.insert(detail.requests.end(), sample.detail.requests.begin(), sample.detail.requests.end());
  addresses.insert(addresses.end(), sample.addresses.begin(), sample.addresses.end());
  pipeline.insert(pipeline.end(), sample.pipeline.begin(), sample.pipeline.end());
}

}  // namespace warpsight::testing
