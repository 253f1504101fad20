#include "engine/exec/state/trail.h"

#include "engine/exec/state/launch.h"

namespace warpsight::exec {
namespace {

constexpr std::size_t most_touches_ahead = 1 << 22;

u64 sector_bit(Address address) { return u64{1} << address % Footprint::line_bytes / Footprint::sector_bytes; }

void take_touch(Tracking& tracking, const DeviceMemory& memory, const Footprint::Touch& touch) {
  if (!tracking.footprint.note(touch) || !tracking.tentative) return;
  if (touch.way() != Footprint::Way::Write && touch.way() != Footprint::Way::Atomic) return;
  Tracking::SavedLine& saved = tracking.saved[Footprint::shard_of(touch.address())].emplace_back();
  saved.address = touch.address();
  std::memcpy(saved.bytes.data(), memory.host(saved.address), saved.bytes.size());
}

}  // namespace

void Trail::begin(const RunningLaunch& launch, Tracking& tracking, bool ahead) {
  launch_ = &launch;
  tracking_ = &tracking;
  ahead_ = ahead;
  const u64 last_wave = (launch.shape().grid.volume() - 1) / tracking.partitions.size();
  wave_shift_ = static_cast<unsigned>(std::bit_width(last_wave >> Tracking::wave_bits));
  unseen_.fill({});
  effort_ = {};
  code_lines_.assign(ceil_div(launch.code().instructions.size(), instructions_in_line), 0);
  touches_.items.clear();
}

void Trail::commit_touches(unsigned shard) const {
  touches_.each(shard, [&](const Footprint::Touch& touch) { take_touch(*tracking_, memory_, touch); });
}

void Trail::commit_counts() const {
  tracking_->effort.add(effort_);
  std::vector<u8>& lines = tracking_->code_lines;
  lines.resize(code_lines_.size());
  std::ranges::transform(lines, code_lines_, lines.begin(), std::bit_or<u8>{});
}

void Trail::enter(const Block& block) {
  const std::vector<u8>& partitions = tracking_->partitions;
  const u64 wave = block.index / partitions.size() >> wave_shift_;
  partition_ = partitions[block.index % partitions.size()];
  wave_time_ =
      Tracking::first_use_of(tracking_->ordinal) + (wave << (Tracking::progress_bits + Footprint::Touch::flag_bits));
}

void Trail::require_unseen(Address address) {
  std::pair<Address, Address>& known = unseen_[instruction_ % unseen_.size()];
  if (address >= known.first && address < known.second) return;
  const Allocation* buffer = memory_.find(address);
  if (buffer == nullptr) return;
  if (buffer->kind == MemoryKind::Pinned || (buffer->kind == MemoryKind::Managed && tracking_->host_is_awake))
    throw WarpFaulted{};
  known = {buffer->address, buffer->end()};
}

bool Trail::prepare(const Op& op, isa::Space space, Verb verb, Address address) {
  if (std::exchange(instruction_, op.instruction) != op.instruction) {
    streams_ = launch_->kernel().program().machine.instructions[op.instruction].advice.eviction == Eviction::First;
    last_ = {};
    banks_ = 0;
  }
  if (verb == Verb::Atomic) {
    const u32 bank = lane_bit(address / 4 % warp_size);
    effort_.atomic_repeats += (std::exchange(banks_, banks_ | bank) & bank) != 0;
  }
  if (space != isa::Space::Global && space != isa::Space::Constant) return false;
  if (verb != Verb::Load && tracking_->tentative) require_unseen(address);
  flags_ = streams_ && verb == Verb::Load ? Footprint::Touch::streaming_flag : 0;
  using Way = Footprint::Way;
  manner_ = Footprint::Touch::manner_of(space == isa::Space::Constant ? Way::Constant
                                        : verb == Verb::Load          ? Way::Read
                                        : verb == Verb::Store         ? Way::Write
                                                                      : Way::Atomic,
                                        partition_);
  return true;
}

inline void Trail::note_line(u64 line, u64 sectors) {
  const u64 place = line << Footprint::Touch::manner_bits | manner_;
  const bool same_line = place == last_.place;
  if (same_line && (sectors & ~last_.use) == 0) return;
  last_ = {place, time_ | flags_ | sectors | (same_line ? last_.use : 0)};
  effort_.requests += !same_line;
  if (!ahead_) {
    take_touch(*tracking_, memory_, last_);
  } else if (same_line) {
    touches_.items.back() = last_;
  } else {
    if (touches_.items.size() == most_touches_ahead) throw WarpFaulted{};
    touches_.items.push_back(last_);
  }
}

void Trail::note_lines(Address begin, Address end) {
  const u64 last = (end - 1) / Footprint::line_bytes;
  u64 sectors = Footprint::Touch::sector_flags & ~(sector_bit(begin) - 1);
  for (u64 line = begin / Footprint::line_bytes; line < last; ++line)
    note_line(line, std::exchange(sectors, Footprint::Touch::sector_flags));
  note_line(last, sectors & (2 * sector_bit(end - 1) - 1));
}

void Trail::note_lanes(const Op& op, isa::Space space, Verb verb, Address base, const Row& offsets, LaneMask lanes,
                       unsigned bytes) {
  if (verb == Verb::Atomic) {
    for (const unsigned lane : EachBit{lanes})
      note(op, space, verb, base + offsets.lane[lane], base + offsets.lane[lane] + bytes);
    return;
  }
  if (!prepare(op, space, verb, base)) return;
  u64 line = (base + offsets.lane[first_lane(lanes)]) / Footprint::line_bytes, sectors = 0;
  for (const unsigned lane : EachBit{lanes}) {
    const Address address = base + offsets.lane[lane];
    if (address / Footprint::line_bytes != line)
      note_line(std::exchange(line, address / Footprint::line_bytes), std::exchange(sectors, 0));
    sectors |= sector_bit(address);
  }
  note_line(line, sectors);
}

}  // namespace warpsight::exec
