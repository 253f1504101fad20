#include "engine/device/recorder.h"

#include <algorithm>
#include <cmath>

#include "engine/config/occupancy.h"
#include "engine/config/units.h"

namespace warpsight::device {
namespace {

constexpr std::uint64_t longest_interval = 1U << 30;
/// Records of blocks and kernels pile up until a sample ends, even if no log wants them.
constexpr std::uint64_t unlogged_interval = 1U << 18;

/// Null if the chip has none for it.
const config::UnitConfig* unit_for(const config::SmConfig& sm, std::string_view opcode) {
  const std::optional<unsigned> index = config::unit_of(sm.units, opcode);
  return index ? &sm.units[*index] : nullptr;
}

/// Warp instructions that the whole chip can start in a cycle, of those with this opcode.
double chip_rate(const config::SmConfig& sm, std::string_view opcode) {
  const config::UnitConfig* unit = unit_for(sm, opcode);
  return unit != nullptr ? static_cast<double>(sm.count) * sm.schedulers / unit->interval : 0;
}

/// Of dense FP16 products by single warps, 16 x 8 x 16 at a time.
double warp_product_peak(const config::SmConfig& sm) { return 2 * 16 * 8 * 16 * chip_rate(sm, "HMMA"); }

/// Of dense FP16 products. In a warpgroup's, each warp takes its unit's interval for every 16 x 8 x 16.
double tensor_peak(const config::GpuConfig& config) {
  const bool has_wgmma = config.device.architecture / 10 == 9;
  return std::max(warp_product_peak(config.sm), has_wgmma ? 2 * 16 * 8 * 16 * chip_rate(config.sm, "HGMMA") : 0);
}

/// The same for the type of a program's fastest product: 8-bit and sparse ones are faster, and wider ones slower.
double tensor_peak(const config::GpuConfig& config, const isa::Program& program) {
  double peak = 0;
  for (const isa::Instruction& instruction : program.instructions) {
    const std::string_view opcode = instruction.opcode;
    if (instruction.flops == 0 || opcode.find("MMA") >= opcode.find('.')) continue;
    const double rate = static_cast<double>(instruction.flops) * warp_size * chip_rate(config.sm, opcode);
    // Single warps do not reach the peak of a chip that has warpgroups' products.
    peak = std::max(peak, instruction.kind == isa::Kind::AsyncMath
                              ? rate / std::max<unsigned>(instruction.count, 1)
                              : rate * std::fmax(tensor_peak(config) / warp_product_peak(config.sm), 1));
  }
  return peak;
}

std::vector<log::FlopUnit> flop_units(const config::SmConfig& sm) {
  std::vector<log::FlopUnit> units;
  for (const auto& [opcode, flops] : {std::pair{"FFMA", 2U}, {"DFMA", 2U}, {"HFMA2", 4U}}) {
    const config::UnitConfig* unit = unit_for(sm, opcode);
    if (unit != nullptr && std::ranges::count(units, unit->name, &log::FlopUnit::name) == 0)
      units.push_back({unit->name, flops * warp_size, static_cast<std::uint32_t>(unit->interval)});
  }
  return units;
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
          .peak_flops_per_cycle = 2 * warp_size * chip_rate(config.sm, "FFMA"),
          .peak_tensor_flops_per_cycle = tensor_peak(config),
          .flop_units = flop_units(config.sm)};
}

void Recorder::open(const std::string& path, const log::RunInfo& run, const log::Schema& schema,
                    const log::WriterOptions& options) {
  writer_.emplace(path, run, schema, options);
}

void Recorder::start_kernel(KernelId id, StreamId stream, KernelId parent, const KernelCode& code,
                            const isa::Grid& grid, const config::GpuConfig& config, bool timed, Cycle now) {
  if (!writer_) return;
  const auto [program, is_new] = programs_.try_emplace(&code);
  if (is_new) {
    for (const auto& text : code.texts) writer_->add_source(text.first, text.second);
    for (const std::string& omission : code.omissions) writer_->warn(omission);
    const auto [logged, is_first] = programs_by_contents_.try_emplace(contents_hash(code));
    if (is_first) logged->second = writer_->add_program(code.program);
    program->second.program = logged->second;
  }
  std::optional<double>& peak = program->second.tensor_peak;
  if (timed && !peak) peak = tensor_peak(config, grid.program());
  const isa::LaunchShape& shape = grid.shape();
  const config::Occupancy fit = config::occupancy(config, {shape.block.volume(), shape.registers, shape.shared_bytes,
                                                           shape.preferred_carveout_percent, shape.barriers});
  writer_->start_kernel({.id = id,
                         .name = code.name,
                         .mangled_name = code.mangled_name,
                         .stream = stream,
                         .parent = parent,
                         .program = program->second.program,
                         .start_cycle = now,
                         .grid = {shape.grid.x, shape.grid.y, shape.grid.z},
                         .block = {shape.block.x, shape.block.y, shape.block.z},
                         .registers = shape.registers,
                         .local_bytes = code.local_bytes,
                         .shared_bytes = static_cast<std::uint32_t>(shape.shared_bytes),
                         .blocks_per_sm = fit.blocks_per_sm,
                         .occupancy_limit = std::string{fit.limited_by},
                         .timed = timed,
                         .peak_tensor_flops_per_cycle = peak.value_or(0)});
}

Cycles Recorder::interval() const {
  return static_cast<Cycles>(writer_ ? std::min(writer_->interval(), longest_interval) : unlogged_interval);
}

void Recorder::record(const log::Sample& sample, std::span<const log::BlockRecord> blocks) {
  if (writer_) writer_->record(sample, blocks);
  if (observer != nullptr) observer->counted(sample);
}

}  // namespace warpsight::device
