#include "engine/system/recorder.h"

#include <algorithm>
#include <utility>

#include "engine/config/occupancy.h"
#include "engine/system/chip_info.h"
#include "support/error.h"
#include "support/files.h"

namespace warpsight::sys {
namespace {

constexpr std::uint64_t longest_interval = 1U << 30;
/// Records of blocks and kernels pile up until a sample ends, even if no log wants them.
constexpr std::uint64_t unlogged_interval = 1U << 18;
constexpr Bytes largest_calling_file = 4_MiB;

/// ModuleLibrary gives different texts different names, so hashing the names of the files is enough.
std::size_t contents_hash(const KernelCode& code) {
  std::string contents = code.mangled_name;
  for (const std::string& file : code.program.files) contents += '\0' + file;
  for (const log::InstructionInfo& instruction : code.program.instructions)
    contents += '\0' + instruction.opcode + ' ' + std::to_string(instruction.shown.line);
  return std::hash<std::string>{}(contents);
}

log::KernelEnd logged_end(const timing::KernelEnd& end, Moment now, log::KernelEnd::Ending ending) {
  return {end.id, end.first_block_cycle, now, end.active_cycles, end.shared_carveout_bytes, ending};
}

}  // namespace

std::string read_calling_file(const std::string& path) {
  return path.ends_with(".py") ? read_text_file(path, largest_calling_file) : "";
}

Recorder::Recorder(const config::GpuConfig& config, timing::Gpu& gpu) : config_(config), gpu_(gpu) {
  gpu_.set_sink(*this);
}

void Recorder::open(const std::string& path, const log::RunInfo& run, const log::WriterOptions& options) {
  writer_.emplace(path, run, gpu_.schema(), options);
}

void Recorder::reopen(const std::string& path, std::string_view mark, const log::HostInfo& host,
                      const log::WriterOptions& options) {
  writer_.emplace(path, mark, host, options);
}

void Recorder::serialize(Archive& archive) {
  archive(repeatable_, programs_by_contents_);
  if (observer_ != nullptr) archive(*observer_);
}

void Recorder::commit_if_due() {
  if (writer_) writer_->commit_if_due(gpu_.now());
}

void Recorder::close(log::Status status) {
  if (!writer_) return;
  gpu_.flush_sample();
  // Kernels that were cut short keep what is known of them.
  for (const timing::KernelProgress& kernel : gpu_.progress())
    writer_->end_kernel(logged_end(kernel.so_far, gpu_.now(), log::KernelEnd::Ending::CutShort));
  writer_->finish(gpu_.now(), status);
}

void Recorder::add_stream(StreamId stream) {
  if (writer_) writer_->add_stream(stream);
}

void Recorder::add_buffer(BufferId id, std::string name, DeviceAddress address, ByteCount bytes, bool incidental) {
  if (writer_) writer_->add_buffer({id, std::move(name), address, bytes, incidental});
}

std::shared_ptr<const OpenRange> Recorder::add_range(std::shared_ptr<const OpenRange> parent, log::RangeInfo range) {
  range.id = ranges_++;
  range.parent = parent != nullptr ? parent->id : log::none;
  if (writer_) {
    add_calling_file(range.file);
    writer_->add_range(range);
  }
  return std::make_shared<OpenRange>(OpenRange{range.id, range.name, std::move(parent), std::move(range)});
}

void Recorder::provide_calling_file(const std::string& path, std::string_view text) {
  calling_files_.insert(path);
  if (writer_ && !text.empty()) writer_->add_source(path, text);
}

void Recorder::add_calling_file(const std::string& path) {
  if (!path.ends_with(".py") || !calling_files_.insert(path).second) return;
  try {
    writer_->add_source(path, read_calling_file(path));
  } catch (const InputError& error) {
    writer_->warn(std::string{"the log lacks a source: "} + error.what());
  }
}

void Recorder::add_copy(const timing::Copy& copy, Moment start, std::uint32_t range) {
  const auto direction = static_cast<log::CopyInfo::Direction>(copy.direction);
  if (writer_) writer_->add_copy({copy.stream, direction, copy.bytes, start, gpu_.now(), range});
}

void Recorder::add_message(log::Message::Kind kind, const std::string& text) {
  if (kind == log::Message::Kind::Unrepeatable && !std::exchange(repeatable_, false)) return;
  if (writer_) writer_->add_message({kind, gpu_.now(), text});
}

void Recorder::add_report(const log::Message& report, bool is_new) {
  if (writer_) is_new ? writer_->add_message(report) : writer_->replace_report(report);
}

void Recorder::add_snapshot() {
  if (writer_) writer_->add_snapshot(gpu_.snapshot());
}

void Recorder::add_fault(const exec::Fault& fault) {
  if (!writer_) return;
  add_snapshot();
  for (const exec::FaultSite& site : fault.sites) {
    writer_->add_message({log::Message::Kind::Fault, std::min<Cycle>(fault.cycle, gpu_.now()), site.message(),
                          site.launch, site.line.file, site.line.line});
  }
}

Recorder::LoggedProgram& Recorder::logged_program(const KernelCode& code) {
  const auto [program, is_new] = programs_.try_emplace(&code);
  if (is_new) {
    for (const auto& text : code.texts) writer_->add_source(text.first, text.second);
    for (const std::string& omission : code.omissions) writer_->warn(omission);
    const auto [logged, is_first] = programs_by_contents_.try_emplace(contents_hash(code));
    if (is_first) logged->second.number = writer_->add_program(code.program);
    program->second = &logged->second;
  }
  return *program->second;
}

void Recorder::start_kernel(const StartedLaunch& launch, const isa::Grid& grid) {
  if (!writer_) return;
  const KernelCode& code = *launch.code;
  LoggedProgram& program = logged_program(code);
  if (launch.timed && !program.tensor_peak) program.tensor_peak = tensor_peak(config_, grid.program());
  const isa::LaunchShape& shape = grid.shape();
  const config::Occupancy fit = config::occupancy(config_, {shape.block.volume(), shape.registers, shape.shared_bytes,
                                                            shape.preferred_carveout_percent, shape.barriers});
  writer_->start_kernel({.id = launch.id,
                         .name = code.name,
                         .mangled_name = code.mangled_name,
                         .stream = launch.stream,
                         .parent = launch.parent,
                         .program = program.number,
                         .start_cycle = launch.start,
                         .grid = {shape.grid.x, shape.grid.y, shape.grid.z},
                         .block = {shape.block.x, shape.block.y, shape.block.z},
                         .registers = shape.registers,
                         .local_bytes = code.local_bytes,
                         .shared_bytes = static_cast<std::uint32_t>(shape.shared_bytes),
                         .blocks_per_sm = fit.blocks_per_sm,
                         .occupancy_limit = std::string{fit.limited_by},
                         .timed = launch.timed,
                         .peak_tensor_flops_per_cycle = program.tensor_peak.value_or(0),
                         .range = launch.range,
                         .group = launch.likeness.group,
                         .unlikeness = launch.likeness.unlikeness});
}

void Recorder::end_kernel(const StartedLaunch& launch, const timing::KernelEnd& end, log::KernelEnd::Ending ending) {
  if (writer_) writer_->end_kernel(logged_end(end, gpu_.now(), ending));
  if (observer_ == nullptr || !launch.timed || ending != log::KernelEnd::Ending::Whole) return;
  gpu_.flush_sample();
  observer_->kernel_ended(launch, gpu_.now());
}

Cycles Recorder::interval() const {
  return static_cast<Cycles>(writer_ ? std::min(writer_->interval(), longest_interval) : unlogged_interval);
}

void Recorder::clock_changed(const log::ClockChange& change) {
  if (writer_) writer_->add_clock_change(change);
}

void Recorder::record(const log::Sample& sample, std::span<const log::BlockRecord> blocks) {
  if (writer_) writer_->record(sample, blocks);
  if (observer_ != nullptr) observer_->counted(sample);
}

}  // namespace warpsight::sys
