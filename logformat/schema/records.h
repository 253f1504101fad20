#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "logformat/schema/domain.h"

// The plain data that a run hands to its log. Times are cycles of the SM clock.

namespace warpsight::log {

inline constexpr std::uint32_t none = 0xffffffff;

/// A counter, as the component that counts it declared it.
struct MetricInfo {
  std::string name;  ///< "l1.load_sectors"
  std::string unit;  ///< "sectors"
  std::string description;
  std::string profiler_name;            ///< Nsight Compute's equivalent, if there is one.
  Domain domain;                        ///< The kind of unit that has one of these.
  std::uint32_t units = 1;              ///< How many of those the chip has.
  std::vector<std::string> categories;  ///< Stall reasons, histogram bins or banks; empty for a plain counter.
  bool by_instruction = false;          ///< Also in Sample::instructions.
  bool by_buffer = false;               ///< Also in Sample::buffers.
  double scale = 1;                     ///< What one count is worth, in `unit`.
  std::string mark;                     ///< To be shown wherever its values are, such as "no fit".
};

/// `scale * sum(numerator) / sum(denominator)`, formed after summing over time and units. A term is a counter's name,
/// standing for all its categories.
struct RatioInfo {
  std::string name, unit, description;
  std::vector<std::string> numerator;
  std::vector<std::string> denominator;  ///< Empty: elapsed cycles.
  double scale = 1;
  bool per_unit = false;   ///< With elapsed cycles: the mean over units (IPC), not their sum (bandwidth).
  double peak = 0;         ///< The highest chip-wide value that the hardware allows, or 0 if there is none.
  bool over_time = false;  ///< With elapsed cycles: the steady ones of timebase.h.
};

/// One of the things that address maps count, in sectors.
struct AddressPlane {
  std::string name;   ///< "l2_misses"
  std::string title;  ///< "L2 misses"
  std::string description;
  bool is_level = false;  ///< It counts each sector once in every cycle for which it stays.
};

/// A figure that stands in a part of the memory chart.
struct MemoryFigure {
  std::string label, formula, unit;
};

/// A box of the memory chart. Boxes stand in order of `column`, from the SMs outwards, and fill some rows of theirs.
struct MemoryPart {
  std::string name, description;
  std::uint32_t column = 0, first_row = 0, rows = 1;
  std::vector<MemoryFigure> figures;
};

/// One direction of the data between two parts, which share a row.
struct MemoryLink {
  std::string from, to, name, description;
  std::string bytes;                ///< A formula.
  double peak_bytes_per_cycle = 0;  ///< Of the whole chip; 0 if there is none.
  bool of_copies = false;           ///< Its rate is over all time, and not only the kernels'.
};

/// A *column* is one category of one metric, or the metric itself if it has none, numbered through `metrics` in order.
struct Schema {
  std::vector<MetricInfo> metrics;
  std::vector<RatioInfo> ratios;
  std::vector<AddressPlane> address_planes;  ///< Empty if the run keeps no address maps.
  std::vector<MemoryPart> memory_parts;
  std::vector<MemoryLink> memory_links;
};

/// The chip-wide counts of one kernel in one sample. Copies have `kernel == none`.
struct KernelCounts {
  std::uint32_t kernel = none;
  std::uint32_t stream = 0;
  std::vector<std::uint64_t> columns;
};

/// A count that is not 0, for one instruction of a kernel's program or for one buffer.
struct SparseCount {
  std::uint32_t kernel = 0;
  std::uint32_t subject = 0;
  std::uint32_t column = 0;
  std::uint64_t value = 0;
};

/// One issued warp instruction, recorded under `--detail`.
struct IssueRecord {
  /// The values are stored in logs.
  enum class Space : std::uint8_t { None, Global, Shared, Local, Constant, Texture };

  std::uint64_t cycle = 0;  ///< With `sm` and `warp`, it identifies this record.
  std::uint64_t block = 0;
  std::uint32_t sm = 0;
  std::uint32_t warp = 0;  ///< Its slot in the SM.
  std::uint32_t warp_in_block = 0;
  std::uint32_t kernel = 0;
  std::uint32_t instruction = 0;
  std::uint32_t lanes = 0;    ///< A bit for each active lane.
  std::uint32_t waited = 0;   ///< Cycles since the warp's previous issue, less one.
  std::uint32_t stall = 0;    ///< The category of sm.warp_states that took most of them.
  std::uint32_t latency = 0;  ///< Until its result is ready, if that is known at issue; else 0.
  Space space = Space::None;
  std::uint32_t lane_bytes = 0;
  std::uint32_t address_lanes = 0;  ///< A bit for each lane that accesses memory.
  std::uint32_t first_address = 0;  ///< Their addresses follow one another from here in Detail::addresses.
};

/// The way of one request for sectors of a line, recorded when it has ended. A stage that it did not reach is at 0.
struct RequestRecord {
  /// The values are stored in logs.
  enum class Kind : std::uint8_t { Load, Store, Atomic };

  std::uint64_t issue_cycle = 0;  ///< With `sm` and `warp`, it names the instruction's IssueRecord.
  std::uint32_t sm = 0;
  std::uint32_t warp = 0;
  Kind kind = Kind::Load;
  std::uint64_t address = 0;  ///< Of the 128-byte line.
  std::uint32_t sectors = 0;  ///< A bit for each.
  std::uint32_t slice = none;
  std::uint32_t channel = none;
  std::uint64_t l1_cycle = 0;     ///< Looked up in L1.
  std::uint64_t l2_cycle = 0;     ///< Reached its L2 slice.
  std::uint64_t dram_cycle = 0;   ///< Joined its channel's queue.
  std::uint64_t reply_cycle = 0;  ///< Left L2.
  std::uint64_t done_cycle = 0;
};

/// A command of a DRAM channel, recorded under `--detail`. Its times are in `parts_of_cycle`.
struct DramCommand {
  /// The values are stored in logs.
  enum class Kind : std::uint8_t { Activate, Read, Write, Precharge, Refresh };
  static constexpr std::uint64_t parts_of_cycle = 1 << 16;

  Kind kind = Kind::Activate;
  std::uint64_t time = 0;
  std::uint64_t delay = 0;     ///< Until a read's or a write's data take the bus.
  std::uint64_t duration = 0;  ///< Of those data, or for which any other command keeps its bank busy.
  std::uint32_t channel = 0, pseudo_channel = 0;
  std::uint32_t group = 0;   ///< In its pseudo-channel.
  std::uint32_t bank = 0;    ///< In its channel.
  std::uint64_t row = 0;     ///< That it opens, reads or writes. The rest is of the access that it serves, if any.
  std::uint64_t queued = 0;  ///< For how long that had waited.
  std::uint32_t kernel = none, instruction = none, sm = none;
};

/// What Reader::detail takes in place of an SM, to give a DRAM channel's commands.
constexpr std::uint32_t commands_of_channel(std::uint32_t channel) { return channel | 1U << 31; }

/// Records may come in any order, and in a later sample than the one that they happened in.
struct Detail {
  std::vector<IssueRecord> issues;
  std::vector<std::uint64_t> addresses;
  std::vector<RequestRecord> requests;
  std::vector<DramCommand> commands;

  bool empty() const { return issues.empty() && requests.empty() && commands.empty(); }
};

/// A resident warp, at a pause or a hang.
struct WarpSnapshot {
  std::uint32_t sm = 0;
  std::uint32_t warp = 0;  ///< Its slot in the SM.
  std::uint32_t kernel = 0;
  std::uint64_t block = 0;
  std::uint32_t warp_in_block = 0;
  std::uint32_t instruction = 0;  ///< The next to issue.
  std::uint32_t lanes = 0;
  std::uint32_t stall = 0;         ///< A category of sm.warp_states.
  std::uint32_t waits_for = none;  ///< The instruction whose result it needs.
};

/// How full one kind of queue is, in each SM, slice or channel.
struct QueueSnapshot {
  std::string name;  ///< "L1 MSHRs"
  Domain domain;
  std::uint32_t capacity = 0;
  std::vector<std::uint32_t> fill;
};

struct Snapshot {
  std::uint64_t cycle = 0;
  std::vector<WarpSnapshot> warps;
  std::vector<QueueSnapshot> queues;
};

/// Where in one buffer something happened. Its rows lie between the lowest and the highest offset that was touched,
/// and are as narrow as `most_rows` allows.
struct AddressFrame {
  static constexpr std::uint32_t most_rows = 512;

  std::uint32_t buffer = 0;
  std::uint32_t row_bits = 0;   ///< A row has 2 to this power of bytes.
  std::uint64_t first_row = 0;  ///< From the buffer's start.
  std::uint32_t rows = 0;
  std::vector<std::uint64_t> counts;  ///< By plane, then row.
  std::uint64_t from = 0, to = 0;     ///< Its cycles, which the writer fills in.
};

/// A stretch of a followed block's asynchronous work, recorded when it has ended.
struct PipelineSpan {
  /// The values are stored in logs.
  enum class Kind : std::uint8_t {
    Warp,         ///< The whole block's stay. `number` has a bit for each Kind of the warp's other spans.
    BulkLoad,     ///<
    BulkStore,    ///< To global memory, or to another block.
    CopyGroup,    ///< Of `cp.async`.
    Products,     ///< A group of `wgmma`.
    Phase,        ///< Of an mbarrier. `warp` is `none`.
    Arrival,      ///< At an mbarrier, which may be another block's. It takes no time.
    PhaseWait,    ///<
    CopyWait,     ///< For groups of `cp.async`.
    StoreWait,    ///<
    ProductWait,  ///<
    BarrierWait,  ///<
  };

  Kind kind = Kind::Warp;
  std::uint32_t kernel = 0, sm = 0;
  std::uint64_t block = 0;
  std::uint32_t warp = none;  ///< In its block.
  std::uint32_t instruction = none;
  std::uint32_t barrier = none;  ///< The mbarrier's offset in shared memory.
  std::uint32_t number = 0;      ///< Of the group or the phase.
  std::uint64_t bytes = 0;       ///< For a phase, those of the copies that it awaited.
  std::uint64_t from = 0, to = 0;
  std::uint64_t begun = 0;  ///< Until then, products were queued, or a phase had heard of nothing.
};

/// What was counted since the previous sample's end.
struct Sample {
  std::uint64_t end_cycle = 0;
  std::vector<std::uint64_t> values;      ///< By metric, then unit, then category.
  std::vector<KernelCounts> kernels;      ///< These add up to `values` summed over units.
  std::vector<SparseCount> instructions;  ///< Sorted by kernel, subject and column, like `buffers`.
  std::vector<SparseCount> buffers;
  Detail detail;
  std::vector<AddressFrame> addresses;  ///< In any order. Several of one buffer are added up.
  std::vector<PipelineSpan> pipeline;
};

/// One block's stay on an SM.
struct BlockRecord {
  std::uint32_t kernel = 0;
  std::uint32_t sm = 0;
  std::uint64_t block = 0;
  std::uint64_t start_cycle = 0;
  std::uint64_t end_cycle = 0;
};

}  // namespace warpsight::log
