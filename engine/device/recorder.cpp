#include "engine/device/recorder.h"

#include <algorithm>

#include "engine/config/occupancy.h"

namespace warpsight::device {
namespace {

constexpr std::uint64_t longest_interval = 1U << 30;
/// Records of blocks and kernels pile up until a sample ends, even if no log wants them.
constexpr std::uint64_t unlogged_interval = 1U << 18;

/// Warp instructions that the whole chip can start in a cycle, of those with this opcode.
double chip_rate(const config::SmConfig& sm, std::string_view opcode) {
  for (const config::UnitConfig& unit : sm.units) {
    if (std::find(unit.opcodes.begin(), unit.opcodes.end(), opcode) == unit.opcodes.end()) continue;
    return static_cast<double>(sm.count) * sm.schedulers / unit.interval;
  }
  return 0;
}

/// Texts that differ have different names, so the names stand for them.
std::size_t contents_hash(const KernelCode& code) {
  std::string contents = code.mangled_name;
  for (const std::string& file : code.program.files) contents += '\0' + file;
  for (const log::InstructionInfo& instruction : code.program.instructions)
    contents += '\0' + instruction.opcode + ' ' + std::to_string(instruction.shown.line);
  return std::hash<std::string>{}(contents);
}

}  // namespace

log::ChipInfo chip_info(const config::GpuConfig& config) {
  constexpr double fma_flops = 2 * warp_size, mma_flops = 2 * 16 * 8 * 16;
  return {.name = config.name,
          .core_hz = config.core_hz(),
          .sms = config.sm.count,
          .clusters = config.sm.clusters,
          .schedulers_per_sm = config.sm.schedulers,
          .warps_per_sm = config.sm.max_warps,
          .l2_slices = config.l2_slices(),
          .l2_partitions = config.l2.partitions,
          .l2_bytes = config.l2.size,
          .dram_channels = config.dram.channels,
          .dram_peak_bytes_per_second = config.dram_peak_bytes_per_second(),
          .peak_flops_per_cycle = fma_flops * chip_rate(config.sm, "FFMA"),
          .peak_tensor_flops_per_cycle = mma_flops * chip_rate(config.sm, "HMMA")};
}

void Recorder::open(const std::string& path, const log::RunInfo& run, const log::Schema& schema,
                    const log::WriterOptions& options) {
  writer_.emplace(path, run, schema, options);
}

void Recorder::start_kernel(KernelId id, StreamId stream, KernelId parent, const KernelCode& code,
                            const isa::LaunchShape& shape, const config::GpuConfig& config, bool timed, Cycle now) {
  if (!writer_) return;
  const auto [program, is_new] = programs_.try_emplace(&code);
  if (is_new) {
    for (const auto& text : code.texts) writer_->add_source(text.first, text.second);
    for (const std::string& omission : code.omissions) writer_->warn(omission);
    const auto [logged, is_first] = programs_by_contents_.try_emplace(contents_hash(code));
    if (is_first) logged->second = writer_->add_program(code.program);
    program->second = logged->second;
  }
  const config::Occupancy fit = config::occupancy(config, {shape.block.volume(), shape.registers, shape.shared_bytes,
                                                           shape.preferred_carveout_percent, shape.barriers});
  writer_->start_kernel({.id = id,
                         .name = code.name,
                         .mangled_name = code.mangled_name,
                         .stream = stream,
                         .parent = parent,
                         .program = program->second,
                         .start_cycle = now,
                         .grid = {shape.grid.x, shape.grid.y, shape.grid.z},
                         .block = {shape.block.x, shape.block.y, shape.block.z},
                         .registers = shape.registers,
                         .local_bytes = code.local_bytes,
                         .shared_bytes = static_cast<std::uint32_t>(shape.shared_bytes),
                         .blocks_per_sm = fit.blocks_per_sm,
                         .occupancy_limit = std::string{fit.limited_by},
                         .timed = timed});
}

Cycles Recorder::interval() const {
  return static_cast<Cycles>(writer_ ? std::min(writer_->interval(), longest_interval) : unlogged_interval);
}

void Recorder::record(const log::Sample& sample, std::span<const log::BlockRecord> blocks) {
  if (writer_) writer_->record(sample, blocks);
  if (observer != nullptr) observer->counted(sample);
}

}  // namespace warpsight::device
