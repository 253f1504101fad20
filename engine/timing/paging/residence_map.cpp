#include "engine/timing/paging/residence_map.h"

#include <algorithm>
#include <bit>

namespace warpsight::timing {

std::uint32_t ResidenceMap::add_planes(MetricRegistry& metrics) {
  const auto first = static_cast<std::uint32_t>(metrics.schema().address_planes.size());
  metrics.add_address_plane({"on_device", "pages on the GPU", "Sectors of managed memory that are on the GPU", true});
  metrics.add_address_plane({"on_host", "pages on the host", "Sectors of managed memory that are on the host", true});
  metrics.add_address_plane({"page_faults", "page faults", "Sectors of the pages whose faults the driver served"});
  return first;
}

ResidenceMap::ResidenceMap(BufferId buffer, Address address, Bytes bytes, Cycle now)
    : buffer_(buffer), address_(address), bytes_(bytes), row_bits_(std::countr_zero(config::line_bytes)), since_(now) {
  while ((bytes - 1) >> row_bits_ >= log::AddressFrame::most_rows) ++row_bits_;
  rows_ = static_cast<std::uint32_t>((bytes - 1) >> row_bits_) + 1;
  levels_.resize(std::size_t{faults} * rows_);
  counts_.resize(std::size_t{planes} * rows_);
}

void ResidenceMap::add_sectors(std::span<std::uint64_t> rows, AddressRange range, std::int64_t times) const {
  const Bytes end = std::min(range.address + range.bytes - address_, bytes_);
  for (Bytes at = std::max(range.address, address_) - address_, next = 0; at < end; at = next) {
    next = std::min(((at >> row_bits_) + 1) << row_bits_, end);
    rows[at >> row_bits_] += static_cast<std::uint64_t>(times) * ceil_div(next - at, config::sector_bytes);
  }
}

void ResidenceMap::note_change(const PageBlock& block, std::span<const Page> before, Cycle now) {
  count_until(now);
  for (std::size_t index = 0; index < before.size(); ++index) {
    const Page old = before[index], page = block.pages[index];
    if (page == old) continue;
    add_sectors(plane_of(levels_, on_device), block.range(index), page.on_device - old.on_device);
    add_sectors(plane_of(levels_, on_host), block.range(index), page.on_host - old.on_host);
  }
}

void ResidenceMap::note_fault(AddressRange page) { add_sectors(plane_of(counts_, faults), page, 1); }

void ResidenceMap::count_until(Cycle now) {
  if (now <= since_) return;
  const Cycle cycles = now - std::exchange(since_, now);
  for (std::size_t index = 0; index < levels_.size(); ++index) counts_[index] += levels_[index] * cycles;
}

void ResidenceMap::end_sample(std::uint32_t first_plane, Cycle now, std::vector<log::AddressFrame>& frames) {
  count_until(now);
  if (std::ranges::all_of(counts_, [](std::uint64_t count) { return count == 0; })) return;
  log::AddressFrame& frame = frames.emplace_back(
      log::AddressFrame{buffer_, row_bits_, 0, rows_, std::vector<std::uint64_t>(std::size_t{first_plane} * rows_)});
  frame.counts.insert(frame.counts.end(), counts_.begin(), counts_.end());
  std::ranges::fill(counts_, 0);
}

}  // namespace warpsight::timing
