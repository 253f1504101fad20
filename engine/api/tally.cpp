#include "engine/api/tally.h"

#include <algorithm>
#include <utility>

namespace warpsight {

void BufferSheet::set_width(std::size_t width) {
  width_ = static_cast<std::uint32_t>(width);
  counts_.resize(owners_.size() * width);
}

std::uint64_t* BufferSheet::find_row(BufferId buffer) {
  if (2 * taken_.size() >= owners_.size()) grow();
  std::uint32_t place = buffer & mask_;
  while (owners_[place] != buffer && owners_[place] != no_buffer) place = (place + 1) & mask_;
  if (std::exchange(owners_[place], buffer) == no_buffer) taken_.push_back(place);
  return counts_.data() + std::size_t{place} * width_;
}

void BufferSheet::grow() {
  BufferSheet larger;
  larger.mask_ = 2 * mask_ + 1;
  larger.owners_.assign(2 * owners_.size(), no_buffer);
  larger.set_width(width_);
  drain([&](BufferId buffer, std::size_t column, std::uint64_t count) { larger.row(buffer)[column] = count; });
  *this = std::move(larger);
}

void BufferSheet::sort_taken() {
  std::ranges::sort(taken_, {}, [&](std::uint32_t place) { return owners_[place]; });
}

}  // namespace warpsight
