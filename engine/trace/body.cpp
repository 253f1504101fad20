#include "engine/trace/body.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/trace/addresses.h"

namespace warpsight::trace {
namespace {

constexpr std::uint64_t instructions_between_checks = 1 << 18;
/// Each takes the time of its dispatch, so a wrong grid must not pass for a sparse one.
constexpr std::uint64_t most_missing_blocks = 1 << 20;

/// Which blocks a file has had. It stays small as long as they come in order, as the tracer writes them.
class SeenBlocks {
 public:
  /// False if it was there already.
  bool add(std::uint64_t block) {
    if (block < in_order_ || !others_.insert(block).second) return false;
    while (others_.erase(in_order_) != 0) ++in_order_;
    return true;
  }

  std::uint64_t count() const { return in_order_ + others_.size(); }

 private:
  std::uint64_t in_order_ = 0;
  std::set<std::uint64_t> others_;
};

class BodyReader {
 public:
  struct ReadingStopped {};

  BodyReader(LineReader& lines, const Header& header, const config::GpuConfig& gpu, TracedCode& code,
             Recording& recording, const KeepReading& keep_reading)
      : lines_(lines), header_(header), gpu_(gpu), code_(code), recording_(recording), keep_reading_(keep_reading) {}

  void read() {
    if (header_.in_first_block) read_block();
    while (const std::optional<std::string_view> line = lines_.next()) {
      const std::string key = KeyedLine{*line}.key;
      if (key == "#begin_tb") {
        read_block();
      } else if (key.starts_with('#') && key != "#end_tb") {
        lines_.pass_over();
      } else {
        lines_.refuse("expected #BEGIN_TB, not " + quoted_excerpt(*line));
      }
    }
    recording_.blocks = blocks_.count();
    if (recording_.blocks == 0) lines_.refuse("the file is truncated: it ends before its first block");
    if (const std::uint64_t all = header_.shape.grid.volume(); all - recording_.blocks > most_missing_blocks) {
      lines_.refuse(
          fmt::format("the file is truncated: it has {} of its grid's {} blocks, and the limit is {} left out",
                      recording_.blocks, all, most_missing_blocks));
    }
  }

 private:
  /// What is carried from one instruction of a warp to the next.
  struct WarpState {
    TracedCode::Entry* entry = nullptr;
    StepHead head;
    LaneMask at_barrier = 0;
  };

  std::string_view next_in_block() {
    const std::optional<std::string_view> line = lines_.next();
    if (!line) lines_.refuse("the file is truncated: it ends inside a block");
    return *line;
  }

  Fields value_of(const char* key, const char* form) {
    const std::string_view line = next_in_block();
    const KeyedLine keyed{line};
    if (keyed.key != key) lines_.refuse(fmt::format("expected `{} = {}`, not {}", key, form, quoted_excerpt(line)));
    return {keyed.value, lines_.where(), true};
  }

  void read_block_id() {
    constexpr const char* wanted = "a block's X,Y,Z within the grid";
    const Dim3 grid = header_.shape.grid;
    Fields fields = value_of("thread block", "X,Y,Z");
    const std::uint64_t x = fields.decimal(wanted, grid.x - 1);
    const std::uint64_t y = fields.decimal(wanted, grid.y - 1);
    const std::uint64_t z = fields.decimal(wanted, grid.z - 1);
    fields.end();
    if (!blocks_.add((z * grid.y + y) * grid.x + x))
      lines_.refuse(fmt::format("block {},{},{} is here twice", x, y, z));
  }

  void read_block() {
    read_block_id();
    std::vector<Extent> warps(header_.shape.warps_per_block());
    std::vector<bool> seen(warps.size());
    while (true) {
      const std::string_view line = next_in_block();
      const KeyedLine keyed{line};
      if (keyed.key == "#end_tb") break;
      if (keyed.key.starts_with("cluster ")) {
        lines_.pass_over();
        continue;
      }
      if (keyed.key != "warp") {
        lines_.refuse(fmt::format("expected `warp = N` or #END_TB, not {}{}", quoted_excerpt(line),
                                  keyed.value.empty() && line[0] != '#' ? "; is the last `insts` too low?" : ""));
      }
      Fields fields{keyed.value, lines_.where()};
      const std::uint64_t warp = fields.decimal("the number of one of the block's warps", warps.size() - 1);
      fields.end();
      if (seen[warp]) lines_.refuse(fmt::format("warp {} is in this block twice", warp));
      seen[warp] = true;
      warps[warp] = read_warp();
    }
    if (const auto missing = std::find(seen.begin(), seen.end(), false); missing != seen.end()) {
      lines_.refuse(fmt::format("this block ends without its warp {}", missing - seen.begin()));
    }
    recording_.warps.append(std::as_bytes(std::span{warps}));
  }

  Extent read_warp() {
    Fields fields = value_of("insts", "COUNT");
    const std::uint64_t count = fields.decimal("a number of instructions");
    fields.end();
    const Bytes begin = recording_.steps.size();
    WarpState warp;
    for (std::uint64_t done = 0; done < count; ++done) {
      const std::optional<std::string_view> line = lines_.next();
      if (!line || line->front() == '#' || line->front() == 'w') {
        lines_.refuse(fmt::format("{}a warp ends after {} of its {} instructions",
                                  line ? "" : "the file is truncated: ", done, count));
      }
      read_instruction({*line, lines_.where()}, warp);
      if (++instructions_ % instructions_between_checks == 0 && keep_reading_ && !keep_reading_())
        throw ReadingStopped{};
    }
    return {begin, recording_.steps.size()};
  }

  void read_instruction(Fields fields, WarpState& warp) {
    using Role = DecodedLine::Role;
    constexpr std::uint32_t most = 0xffffffff;
    const auto source_line = header_.has_line_numbers ? fields.decimal("a line number", most) : 0;
    const auto pc = static_cast<std::uint32_t>(fields.hex("a PC of 32 bits in hex", most));
    const auto lanes = static_cast<LaneMask>(fields.hex("a mask of 32 lanes in hex", most));
    // A tracer's marks round a spin loop stand in the place of instructions, but never ran.
    if (fields.rest().starts_with("0 REPLAY_")) return;
    warp.entry = &code_.take(fields, pc, warp.entry, header_, gpu_);
    warp.entry->source_line = static_cast<std::uint32_t>(source_line);

    const DecodedLine& decoding = warp.entry->decoding;
    StepHead head{warp.entry->number, lanes};
    std::vector<isa::BulkRange> ranges;
    if (decoding.role == Role::Access || decoding.role == Role::IgnoredAddresses) {
      read_access(fields, lanes, decoding, header_, access_);
      if (decoding.role == Role::Access && access_.lanes != 0) head.payload = StepPayload::Access;
    } else if (decoding.role == Role::Bulk) {
      ranges = read_bulk_ranges(fields, decoding);
      if (lanes != 0 && !ranges.empty())
        head.payload = decoding.bulk_writes ? StepPayload::BulkWrite : StepPayload::BulkRead;
    } else if (decoding.role != Role::Plain && lanes != 0) {
      // The paths of a diverged warp reach a barrier one by one, and the warp counts once.
      const bool another_path = warp.at_barrier != 0 && (warp.at_barrier & lanes) == 0;
      warp.at_barrier = another_path ? warp.at_barrier | lanes : lanes;
      if (!another_path) head.payload = decoding.role == Role::Barrier ? StepPayload::Barrier : StepPayload::Arrival;
    }
    if (header_.version >= 5 || !fields.empty()) fields.signed_decimal("an immediate in decimal");

    put_head(recording_.steps, head, warp.head);
    warp.head = head;
    if (head.payload == StepPayload::Access) put_access(recording_.steps, access_);
    if (head.payload == StepPayload::BulkRead || head.payload == StepPayload::BulkWrite)
      put_ranges(recording_.steps, ranges);
  }

  LineReader& lines_;
  const Header& header_;
  const config::GpuConfig& gpu_;
  TracedCode& code_;
  Recording& recording_;
  const KeepReading& keep_reading_;
  SeenBlocks blocks_;
  std::uint64_t instructions_ = 0;
  isa::Access access_;
};

}  // namespace

bool read_body(LineReader& lines, const Header& header, const config::GpuConfig& gpu, TracedCode& code,
               Recording& recording, const KeepReading& keep_reading) {
  try {
    BodyReader{lines, header, gpu, code, recording, keep_reading}.read();
    return true;
  } catch (const BodyReader::ReadingStopped&) {
    return false;
  }
}

}  // namespace warpsight::trace
