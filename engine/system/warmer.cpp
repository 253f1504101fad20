#include "engine/system/warmer.h"

#include <algorithm>

#include "engine/config/occupancy.h"
#include "engine/timing/paging/managed_memory.h"

namespace warpsight::sys {
namespace {

using exec::Footprint;

static_assert(Footprint::line_bytes == config::line_bytes && Footprint::sector_bytes == config::sector_bytes);
static_assert(static_cast<int>(Footprint::Way::Copy) == static_cast<int>(timing::LineUse::Way::Copy));

/// Sets fill unevenly, so it takes a few more uses than L2 has lines to fill them all.
constexpr std::uint64_t uses_to_fill(std::uint64_t lines) { return lines + lines / 4; }
constexpr std::size_t most_pending_kernels = 64;

/// In order, as TLBs and eviction depend on that.
std::vector<Address> regions_of(const Footprint& footprint) {
  std::vector<Address> regions;
  footprint.each_region([&](Address address, std::uint32_t /*lines*/) { regions.push_back(address); });
  std::ranges::sort(regions);
  regions.erase(std::unique(regions.begin(), regions.end()), regions.end());
  return regions;
}

/// Exact to the line, since a region can also hold another allocation's pages, which the launch left alone.
std::vector<timing::AddressRange> runs_of(const Footprint& footprint) {
  std::vector<Address> lines;
  for (const Footprint::Touch& touch : footprint.latest(footprint.regions() * Footprint::region_lines))
    lines.push_back(touch.address());
  std::ranges::sort(lines);
  std::vector<timing::AddressRange> runs;
  for (const Address line : lines) {
    if (runs.empty() || line > runs.back().address + runs.back().bytes) runs.push_back({line, 0});
    runs.back().bytes = line + Footprint::line_bytes - runs.back().address;
  }
  return runs;
}

}  // namespace

Warmer::Warmer(const config::GpuConfig& config, timing::Gpu& gpu)
    : config_(config), gpu_(gpu), l2_lines_(config.l2.size / config::line_bytes) {}

std::unique_ptr<exec::Tracking> Warmer::track(const exec::Launch& launch) {
  keep_copies();
  const isa::LaunchShape& shape = launch.shape();
  const config::Occupancy fit = config::occupancy(config_, {shape.block.volume(), shape.registers, shape.shared_bytes,
                                                            shape.preferred_carveout_percent, shape.barriers});
  const std::uint64_t room = std::uint64_t{std::max(fit.blocks_per_sm, 1U)} * config_.sm.count;
  auto tracking = std::make_unique<exec::Tracking>();
  tracking->ordinal = ++ordinal_;
  tracking->partitions = gpu_.first_partitions(std::min(shape.grid.volume(), room), shape.cluster.volume() > 1);
  return tracking;
}

/// The chip would put them into L2 after all that is pending here, which is too late for these.
void Warmer::keep_copies() {
  for (const auto& [address, bytes] : gpu_.take_copied()) {
    const std::uint64_t use = exec::Tracking::first_use_of(++ordinal_) | Footprint::Touch::sector_flags;
    const std::uint64_t manner = Footprint::Touch::manner_of(Footprint::Way::Copy, 0);
    Footprint copy;
    for (Address line = address / Footprint::line_bytes; line * Footprint::line_bytes < address + bytes; ++line)
      copy.note({line << Footprint::Touch::manner_bits | manner, use});
    count_cold(copy);
    absorb(std::move(copy));
  }
}

void Warmer::absorb(Footprint&& footprint) {
  pending_.absorb(std::move(footprint));
  const std::uint64_t needed = uses_to_fill(l2_lines_);
  if (pending_.regions() < 2 * std::max(regions_after_trim_, needed / Footprint::region_lines)) return;
  pending_.keep_latest(needed);
  regions_after_trim_ = pending_.regions();
}

void Warmer::move_pages(const Footprint& footprint) {
  if (gpu_.managed().empty()) return;
  for (const timing::AddressRange run : runs_of(footprint)) gpu_.managed().settle(run);
}

bool Warmer::would_fault(const Footprint& footprint) const {
  return !gpu_.managed().empty() && std::ranges::any_of(runs_of(footprint), [&](timing::AddressRange run) {
    return gpu_.managed().would_fault(run);
  });
}

void Warmer::keep(const exec::Launch& launch, exec::Tracking& tracking) {
  move_pages(tracking.footprint);
  for (const Address address : regions_of(tracking.footprint))
    gpu_.warm_pages(DeviceAddress{address}, ByteCount{Footprint::region_bytes});
  absorb(std::move(tracking.footprint));

  const isa::Program& program = launch.program();
  timing::CodeUse code{program.code_address, std::max<std::size_t>(program.instructions.size(), 1),
                       std::min<std::uint64_t>(launch.shape().grid.volume(), config_.sm.count),
                       std::move(tracking.code_lines)};
  std::erase_if(pending_code_, [&](const timing::CodeUse& old) {
    return old.address == code.address && old.sms <= code.sms && old.lines == code.lines;
  });
  if (pending_code_.size() == most_pending_kernels) pending_code_.erase(pending_code_.begin());
  pending_code_.push_back(std::move(code));
}

void Warmer::warm_caches() {
  for (const timing::CodeUse& code : std::exchange(pending_code_, {})) gpu_.warm_code(code);
  if (pending_.regions() == 0) return;
  const std::vector<Footprint::Touch> touches = pending_.latest(uses_to_fill(l2_lines_));
  std::vector<timing::LineUse> uses;
  uses.reserve(touches.size());
  for (const Footprint::Touch& touch : touches) {
    uses.push_back({touch.address(), static_cast<std::uint8_t>(touch.use & Footprint::Touch::sector_flags),
                    static_cast<timing::LineUse::Way>(touch.way()), static_cast<std::uint8_t>(touch.partition()),
                    (touch.use & Footprint::Touch::streaming_flag) != 0});
  }
  gpu_.warm_lines(uses);
  pending_ = {};
  regions_after_trim_ = 0;
}

std::uint64_t Warmer::count_cold(const Footprint& footprint) {
  // With two partitions, every other line takes a place in both.
  const std::uint64_t reach = config_.l2.partitions > 1 ? l2_lines_ * 2 / 3 : l2_lines_;
  std::uint64_t cold = 0;
  footprint.each_region([&](Address address, std::uint32_t lines) {
    const auto last = used_at_.find(address);
    if (last == used_at_.end() || cold_lines_ - last->second >= reach) cold += lines;
  });
  // What is larger than L2 pushes itself out.
  const std::uint64_t before = std::exchange(cold_lines_, cold_lines_ + cold);
  footprint.each_region(
      [&](Address address, std::uint32_t /*lines*/) { used_at_[address] = cold >= reach ? before : cold_lines_; });
  return cold;
}

void Warmer::serialize(Archive& archive) {
  archive(ordinal_, pending_, regions_after_trim_, cold_lines_, used_at_);
  pending_code_.resize(archive.exchange(pending_code_.size()));
  for (timing::CodeUse& code : pending_code_) archive(code.address, code.instructions, code.sms, code.lines);
}

}  // namespace warpsight::sys
