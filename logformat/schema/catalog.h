#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "logformat/schema/range_kind.h"
#include "logformat/schema/records.h"
#include "logformat/schema/timebase.h"

// Everything in a log that is not a count: the run, the chip, and what ran on it. Times are cycles of the SM clock.

namespace warpsight::log {

/// The values are stored in logs.
enum class Status : std::uint8_t { Running, Paused, Finished, Limited, Interrupted, Failed };

/// "running", "paused", "finished", "limited", "interrupted" or "failed".
std::string_view status_name(Status status);

/// Whether a launch's cycles and counts are results. An untimed one has a place on the clock, and nothing else. An
/// estimated one lasts as long as timed launches like it did, and counts nothing itself: see analysis/estimates.h.
enum class Timing : std::uint8_t { Timed, Untimed, Estimated };

/// "timed", "untimed" or "estimated".
std::string_view timing_name(Timing timing);

/// An execution unit with floating-point work outside the tensor cores.
struct FlopUnit {
  std::string name;            ///< Its category of sm.unit_instructions.
  std::uint32_t flops = 0;     ///< Of a whole warp's fused multiply-add.
  std::uint32_t interval = 1;  ///< Cycles between two of one scheduler's.
};

/// What views and findings need to know of the hardware. A figure that is not known is 0.
struct ChipInfo {
  std::string name;  ///< "h100"
  double core_hz = 0;
  std::uint32_t sms = 0;
  std::uint32_t clusters = 0;             ///< Groups of SMs (GPCs).
  std::vector<std::uint32_t> sm_cluster;  ///< The cluster of each SM. If empty, SMs are dealt out in turn.
  std::uint32_t schedulers_per_sm = 0;
  std::uint32_t warps_per_sm = 0;
  std::uint32_t l2_slices = 0;
  std::uint32_t l2_partitions = 0;
  std::uint64_t l2_bytes = 0;
  std::uint32_t dram_channels = 0;
  double dram_peak_bytes_per_second = 0;
  double peak_flops_per_cycle = 0;         ///< FP32, of the whole chip.
  double peak_tensor_flops_per_cycle = 0;  ///< Dense FP16, likewise.
  std::vector<FlopUnit> flop_units;
};

/// What may differ between two runs of one program.
struct HostInfo {
  std::vector<std::string> command;  ///< The whole command line, from `warpsight` on.
  std::string directory;
  std::string build;  ///< The simulator's version and compiler.
  std::string name;   ///< The writer fills this in if it is empty, except in a copy.
  std::uint32_t threads = 1;
};

struct PluginInfo {
  std::string name;  ///< Of its file, without the folder.
  std::string hash;  ///< Of the library that was loaded.
};

struct RunInfo {
  std::string target;  ///< What was run, as a title: "spmv_csr.cu".
  ChipInfo chip;
  std::string configuration;  ///< Resolved, as TOML.
  HostInfo host;
  std::vector<PluginInfo> plugins;
  bool estimating = false;  ///< It was run with `--estimate`, whether or not any launch came to be estimated.
};

struct SourcePoint {
  std::uint32_t file = 0;  ///< Index into ProgramInfo::files.
  std::uint32_t line = 0;  ///< From 1; 0 if unknown. For a trace, the PC.
};

struct InstructionInfo {
  std::string opcode;  ///< The machine's: "LDG.E.64".
  SourcePoint ptx;
  SourcePoint shown;                ///< The innermost point outside toolkit headers, or else the PTX line.
  std::vector<SourcePoint> source;  ///< The `inlined_at` chain, innermost first; empty without line information.
};

/// A kernel's code, shared by its launches. An instruction's index is its `subject` in Sample::instructions.
struct ProgramInfo {
  std::vector<std::string> files;  ///< Paths, as given to Writer::add_source.
  std::vector<InstructionInfo> instructions;

  /// Empty if the point is unknown.
  std::string file_of(SourcePoint point) const { return point.file < files.size() ? files[point.file] : ""; }
};

/// "range", "layer" or "operator".
std::string_view range_kind_name(RangeKind kind);

/// One call of something that the program named, in which it queued work. It has no times but those of that work.
struct RangeInfo {
  std::uint32_t id = 0;         ///< They count up from 0.
  std::uint32_t parent = none;  ///< The range that it lies in, which has a lower id.
  RangeKind kind = RangeKind::Marked;
  std::string name;
  std::string detail;  ///< An operator's input shapes, a layer's class, or an NVTX range's domain.
  std::string file;    ///< With `line`, the Python that called it, if any.
  std::uint32_t line = 0;
  bool resumed = false;     ///< It is no new call, but goes on with one that work from outside it interrupted.
  std::uint32_t depth = 0;  ///< From 0. Readers work it out.
};

/// Without its return type, namespaces and parameters. A stand-in library's kernel keeps its namespace.
std::string short_kernel_name(const std::string& demangled);

struct KernelInfo {
  std::uint32_t id = 0;
  std::string name;  ///< Demangled.
  std::string mangled_name;
  std::uint32_t stream = 0;
  std::uint32_t parent = none;   ///< The kernel that launched it.
  std::uint32_t program = none;  ///< From Writer::add_program.
  std::uint64_t start_cycle = 0;
  std::vector<std::uint32_t> grid, block;  ///< x, y and z.
  std::uint32_t registers = 0;             ///< For each thread.
  std::uint32_t local_bytes = 0;           ///< Likewise: stack and spills.
  std::uint32_t shared_bytes = 0;          ///< For each block, static and dynamic.
  std::uint32_t blocks_per_sm = 0;         ///< How many fit at once.
  std::string occupancy_limit;             ///< What stops more: "registers", "shared memory", "warps" or "blocks".
  bool timed = true;                       ///< False if it ran for its results only, estimated or not.
  /// If the log's budget had no room for its own counts: the launch that holds those of its pool. Its cycles are exact.
  std::uint32_t counted_with = none;
  double peak_tensor_flops_per_cycle = 0;  ///< For the type of its own matrix instructions; 0 for the chip's.
  std::uint32_t range = none;              ///< The innermost that it was queued in.
  std::uint32_t group = none;              ///< Under `--estimate`: like launches share one.
  double unlikeness = 0;                   ///< The share by which its work differs from that of the group's first.

  /// Whether it is Warpsight's own kernel, in place of one from NVIDIA's libraries.
  bool is_stand_in() const;
  Timing timing() const { return timed ? Timing::Timed : group != none ? Timing::Estimated : Timing::Untimed; }
  /// Whether its cycles are a result, timed or estimated.
  bool has_time() const { return timing() != Timing::Untimed; }
};

struct KernelEnd {
  /// The values are stored in logs. Catalog::cut_short also judges one that is not recorded.
  enum class Ending : std::uint8_t { Unrecorded, Whole, CutShort };

  std::uint32_t id = 0;
  std::uint64_t first_block_cycle = 0;  ///< Before it lies the launch latency.
  std::uint64_t end_cycle = 0;
  std::uint64_t active_cycles = 0;  ///< Of its busiest SM.
  std::uint64_t shared_carveout_bytes = 0;
  Ending ending = Ending::Unrecorded;
};

struct CopyInfo {
  /// The values are stored in logs.
  enum class Direction : std::uint8_t { ToDevice, ToHost, WithinDevice, Fill, PrefetchToDevice, PrefetchToHost };

  std::uint32_t stream = 0;
  Direction direction = Direction::ToDevice;
  std::uint64_t bytes = 0;
  std::uint64_t start_cycle = 0;
  std::uint64_t end_cycle = 0;
  std::uint32_t range = none;  ///< The innermost that it was queued in.
};

struct BufferInfo {
  std::uint32_t id = 0;  ///< Its `subject` in Sample::buffers.
  std::string name;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  /// The program did not ask for it by itself, so tables list it only if it has traffic: an allocator's segment, say.
  bool incidental = false;
};

/// One of the accesses that a check's report is about.
struct ReportedAccess {
  std::string what;  ///< "4-byte store", "copy to the device"
  std::string file;  ///< Empty for a call of the host's, which has no `kernel`, `block` or `thread` either.
  std::uint32_t line = 0;
  std::uint32_t kernel = none;
  std::vector<std::uint32_t> block, thread;  ///< x, y and z.
};

struct Message {
  /// The values are stored in logs. After `Unrepeatable`, `stats` gives `host.repeatable` as false.
  enum class Kind : std::uint8_t { Note, Warning, Fault, Unrepeatable };

  Kind kind = Kind::Note;
  std::uint64_t cycle = 0;
  std::string text;
  std::uint32_t kernel = none;
  std::string file;  ///< The guilty line, if there is one.
  std::uint32_t line = 0;

  // The rest is only for a Warning that is a check's report. Its `text` says all of it in words, but for `count`.
  std::string check;  ///< "races"
  std::string title, buffer, remedy;
  std::vector<ReportedAccess> accesses;  ///< The one that showed the fault comes first.
  std::uint32_t report = none;           ///< Numbers the reports. A message replaces an earlier one of its number.
  std::uint64_t count = 0;               ///< Of the like faults that it stands for.

  bool is_report() const { return report != none; }
};

std::string_view message_kind_name(Message::Kind kind);

/// A launch, with its end if it has one yet. If not, `end.end_cycle` is the end of the log.
struct LaunchRecord : KernelInfo {
  KernelEnd end;
  bool ended = false;
  std::string operator_name;  ///< Of the operator that launched it, if any.

  /// On the clock, which is no result unless it `has_time`.
  std::uint64_t cycles() const { return end.end_cycle - start_cycle; }
  std::uint64_t blocks() const;
  std::uint64_t block_threads() const;
  /// Whether it is one of PyTorch's templates, whose own names say little.
  bool is_named_by_operator() const { return !operator_name.empty() && name.starts_with("void at::native::"); }
  /// Its `short_kernel_name`, or else such as "aten::add (vectorized_elementwise_kernel)".
  std::string short_name() const;
};

/// Where a file's text lies in the log.
struct SourceInfo {
  std::string path;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// Where a batch of records, or a snapshot, lies in the log.
struct BatchInfo {
  std::uint64_t first_cycle = 0;
  std::uint64_t last_cycle = 0;  ///< Included.
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// A condition that will pause a live run.
struct BreakInfo {
  std::string condition;
  std::string warning;  ///< Why it may never do so.

  bool operator==(const BreakInfo&) const = default;
};

struct SteeringInfo {
  std::vector<BreakInfo> breaks;
  std::string pause_reason;  ///< Such as "break kernel gemm"; empty after a plain pause or a step.

  bool operator==(const SteeringInfo&) const = default;
};

/// All that a reader knows without a query.
struct Catalog {
  RunInfo run;
  Schema schema;
  Status status = Status::Running;
  bool crashed = false;  ///< Its writer died, so it needs `repair` to be an ordinary HDF5 file.
  std::uint64_t cycles = 0;
  std::uint64_t samples = 0;
  std::uint64_t blocks = 0;
  /// From this cycle on, the log's budget has left out blocks that were on an SM.
  std::uint64_t blocks_until = ~std::uint64_t{0};
  /// From these on, it has left out address maps and pipelines.
  std::uint64_t addresses_until = ~std::uint64_t{0}, pipelines_until = ~std::uint64_t{0};
  double host_seconds = 0;

  std::vector<std::uint32_t> streams;  ///< Sorted, like `kernels` and `buffers` by id.
  std::vector<LaunchRecord> kernels;
  std::vector<BufferInfo> buffers;
  std::vector<CopyInfo> copies;
  Timebase timebase;
  std::vector<RangeInfo> ranges;  ///< By id.
  std::vector<ProgramInfo> programs;
  std::vector<SourceInfo> sources;
  std::vector<Message> messages;
  std::vector<BatchInfo> details;                      ///< Empty unless the run had `--detail`.
  std::vector<BatchInfo> snapshots;                    ///< One for each pause or hang.
  std::vector<std::vector<BatchInfo>> address_levels;  ///< Address maps, the finest level first.
  std::vector<BatchInfo> pipelines;
  SteeringInfo steering;

  bool live() const { return status == Status::Running || status == Status::Paused; }
  /// Whether the log lacks part of a launch's work: a limit, stop, fault or kill ended it, or it is still running.
  bool cut_short(const LaunchRecord& launch) const;
  bool has_estimates() const;
  /// "untimed", "estimated", "cut short", "running" or "pooled"; empty for a launch whose figures are whole and its
  /// own.
  std::string_view mark_of(const LaunchRecord& launch) const;
  /// These return null if there is none.
  const LaunchRecord* kernel(std::uint32_t id) const;
  const BufferInfo* buffer(std::uint32_t id) const;
  const ProgramInfo* program_of(std::uint32_t kernel_id) const;
  const RangeInfo* range(std::uint32_t id) const { return id < ranges.size() ? &ranges[id] : nullptr; }
  /// The innermost range of this kind that the launch lies in, and the innermost that has a line of Python.
  const RangeInfo* range_around(const KernelInfo& launch, RangeKind kind) const;
  const RangeInfo* caller_of(const KernelInfo& launch) const;
};

}  // namespace warpsight::log
