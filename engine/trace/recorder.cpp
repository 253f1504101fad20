#include "engine/trace/recorder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/base/launch_limits.h"
#include "engine/trace/addresses.h"
#include "engine/trace/synchronization.h"

namespace warpsight::trace {
namespace {

constexpr std::uint64_t instructions_between_checks = 1 << 18;
/// Each takes the time of its dispatch, so a wrong grid must not pass for a sparse one.
constexpr std::uint64_t most_missing_blocks = 1 << 20;

}  // namespace

void Recorder::start_block(Dim3 place, const Location& where) {
  const Dim3 grid = header_.shape.grid;
  const auto refuse = [&](const char* cause) {
    throw InputError(where, fmt::format("block {},{},{} {}", place.x, place.y, place.z, cause));
  };
  if (place.x >= grid.x || place.y >= grid.y || place.z >= grid.z) refuse("lies outside the grid");
  const std::uint64_t index = (std::uint64_t{place.z} * grid.y + place.y) * grid.x + place.x;
  in_order_ = in_order_ && index == blocks_.next_in_order();
  if (!blocks_.add(index)) refuse("is here twice");
  warps_.assign(header_.shape.warps_per_block(), {});
  seen_warps_.assign(warps_.size(), false);
}

void Recorder::place_in_cluster(Dim3 place, const Location& where) {
  Dim3& size = recording_.cluster;
  const bool small = std::max({place.x, place.y, place.z}) < max_cluster_blocks;
  if (small) size = {std::max(size.x, place.x + 1), std::max(size.y, place.y + 1), std::max(size.z, place.z + 1)};
  if (!small || size.volume() > max_cluster_blocks)
    throw InputError(where, fmt::format("the limit is {} blocks in a cluster", max_cluster_blocks));
}

void Recorder::start_warp(std::uint64_t number, const Location& where) {
  if (seen_warps_.at(number)) throw InputError(where, fmt::format("warp {} is in this block twice", number));
  seen_warps_[number] = true;
  warps_[number] = {recording_.steps.size(), recording_.steps.size()};
  warp_ = {.number = number};
}

void Recorder::add_instruction(Fields fields) {
  constexpr std::uint32_t most = 0xffffffff;
  if (++instructions_ % instructions_between_checks == 0 && keep_reading_ && !keep_reading_()) throw Stopped{};
  const auto source_line = header_.has_line_numbers ? fields.decimal("a line number", most) : 0;
  const auto pc = static_cast<std::uint32_t>(fields.hex("a PC of 32 bits in hex", most));
  const auto lanes = static_cast<LaneMask>(fields.hex("a mask of 32 lanes in hex", most));
  // A tracer's marks round one trip of a spin loop stand in the place of instructions, but never ran.
  if (fields.rest().starts_with("0 REPLAY_")) {
    warp_.in_spin_loop = fields.rest().starts_with("0 REPLAY_START");
    return;
  }
  warp_.entry = &code_.take(fields, pc, warp_.entry, header_, gpu_);
  warp_.entry->source_line = static_cast<std::uint32_t>(source_line);

  // One opcode waits for both kinds of copies, and the trace does not say on which counter.
  isa::Instruction& instruction = warp_.entry->decoding.instruction;
  if (instruction.kind == isa::Kind::Commit) warp_.committed = instruction.group;
  if (instruction.kind == isa::Kind::Wait && instruction.group == isa::Group::AsyncCopy)
    instruction.group = warp_.committed;

  add_step(fields, lanes);
  warps_[warp_.number].end = recording_.steps.size();
}

void Recorder::add_step(Fields& fields, LaneMask lanes) {
  using Role = DecodedLine::Role;
  const DecodedLine& decoding = warp_.entry->decoding;
  Spool& steps = recording_.steps;
  const auto put = [&](StepPayload payload) {
    const StepHead head{warp_.entry->number, lanes, payload};
    put_head(steps, head, std::exchange(warp_.head, head));
  };
  const Role role = decoding.role;
  if (role == Role::Access || role == Role::IgnoredAddresses || role == Role::Mbarrier)
    read_access(fields, lanes, decoding, header_, access_);
  const TracedCopy copy = role == Role::Bulk ? read_bulk_copy(fields, decoding) : TracedCopy{};
  if (header_.version >= 5 || !fields.empty()) Fields{fields}.signed_decimal("an immediate in decimal");

  if (role == Role::Access && access_.lanes != 0) {
    put(StepPayload::Access);
    put_access(steps, access_);
  } else if (role == Role::Mbarrier && access_.lanes != 0) {
    const auto uses = read_mbarrier_uses(fields, access_, decoding, warp_.in_spin_loop);
    recording_.lacks_values |= !uses;
    put(StepPayload::Mbarrier);
    put_access(steps, access_);
    put_mbarrier_uses(steps, uses.value_or(std::vector<MbarrierUse>{}));
  } else if (role == Role::Bulk && lanes != 0) {
    put(StepPayload::Bulk);
    put_copy(steps, copy);
  } else if ((role == Role::Barrier || role == Role::Arrival) && is_first_path(lanes)) {
    put(role == Role::Barrier ? StepPayload::Barrier : StepPayload::Arrival);
    put_barrier_use(steps, header_.version >= 6 ? read_barrier_use(fields, lanes, decoding) : BarrierUse{});
  } else if ((role == Role::ClusterArrival || role == Role::ClusterWait) && lanes != 0 && header_.version >= 6) {
    put(role == Role::ClusterWait ? StepPayload::ClusterWait : StepPayload::ClusterArrival);
  } else {
    put(StepPayload::None);
  }
}

bool Recorder::is_first_path(LaneMask lanes) {
  if (lanes == 0) return false;
  const bool another_path = warp_.at_barrier != 0 && (warp_.at_barrier & lanes) == 0;
  warp_.at_barrier = another_path ? warp_.at_barrier | lanes : lanes;
  return !another_path;
}

void Recorder::end_block(const Location& where) {
  if (const auto missing = std::find(seen_warps_.begin(), seen_warps_.end(), false); missing != seen_warps_.end())
    throw InputError(where, fmt::format("this block ends without its warp {}", missing - seen_warps_.begin()));
  recording_.warps.append(std::as_bytes(std::span{warps_}));
}

void Recorder::finish(const Location& where) {
  const Dim3 grid = header_.shape.grid, cluster = recording_.cluster;
  recording_.blocks = blocks_.count();
  if (recording_.blocks == 0) throw InputError(where, "the file is truncated: it ends before its first block");
  if (grid.volume() - recording_.blocks > most_missing_blocks) {
    throw InputError(
        where, fmt::format("the file is truncated: it has {} of its grid's {} blocks, and the limit is {} left out",
                           recording_.blocks, grid.volume(), most_missing_blocks));
  }
  if (recording_.steps.size() == 0) throw InputError(where, "this kernel has no instructions");
  if (cluster.volume() == 1) return;
  if (grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0)
    throw InputError(
        where, fmt::format("clusters of {},{},{} blocks do not divide the grid", cluster.x, cluster.y, cluster.z));
  if (!in_order_ || recording_.blocks != grid.volume())
    throw InputError(where, "a kernel with clusters must have all its blocks, in order; is the file truncated?");
}

}  // namespace warpsight::trace
