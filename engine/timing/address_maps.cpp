#include "engine/timing/address_maps.h"

#include <algorithm>
#include <bit>

namespace warpsight {
namespace {

struct PlaneOfCell {
  std::uint64_t AddressSheet::Cell::*count;
  const char *name, *title, *description;
};

constexpr std::array<PlaneOfCell, 4> planes_of_cell{
    {{&AddressSheet::Cell::accesses, "accesses", "accesses",
      "Sectors that loads, stores, atomics and bulk copies touch"},
     {&AddressSheet::Cell::l1_misses, "l1_misses", "L1 misses",
      "Sectors that loads ask of L2, because L1 lacks them or they pass by it"},
     {&AddressSheet::Cell::l2_misses, "l2_misses", "L2 misses",
      "Read sectors that a slice had to get from DRAM or from the other partition"},
     {&AddressSheet::Cell::dram, "dram", "DRAM traffic", "Sectors read from DRAM or written back to it"}}};

}  // namespace

void AddressSheet::Window::widen(LineNumber offset) {
  const LineNumber low = rows == 0 ? offset : std::min(offset, first << shift);
  const LineNumber high = rows == 0 ? offset : std::max(offset, (first + rows - 1) << shift);
  std::uint32_t wider = shift;
  while ((high >> wider) - (low >> wider) >= log::AddressFrame::most_rows) ++wider;
  const std::uint64_t needed = (high >> wider) - (low >> wider) + 1;
  if (wider != shift || needed > cells.size()) {
    std::vector<Cell> moved(std::max<std::size_t>(std::bit_ceil(needed), cells.size()));
    for (std::uint64_t row = first; row < first + rows; ++row) {
      Cell& sum = moved[row >> (wider - shift) & (moved.size() - 1)];
      for (const PlaneOfCell& plane : planes_of_cell) sum.*plane.count += cells[row & mask].*plane.count;
    }
    cells = std::move(moved);
    mask = cells.size() - 1;
  }
  shift = wider;
  first = low >> wider;
  rows = needed;
}

bool AddressSheet::find(Shortcut& shortcut, LineNumber line) {
  const timing::BufferMap::Range range = buffers_.find(line);
  if (range.id == no_buffer) return false;
  Window*& window = by_buffer_[range.id];
  if (window == nullptr) {
    if (spare_.empty()) spare_.push_back(std::make_unique<Window>());
    window = open_.emplace_back(std::move(spare_.back())).get();
    spare_.pop_back();
    window->buffer = range.id;
  }
  shortcut = {range, window};
  return true;
}

void AddressSheet::end_sample() {
  std::ranges::move(ended_, std::back_inserter(spare_));
  ended_.clear();
  if (open_.empty()) return;
  ended_.swap(open_);
  by_buffer_.clear();
  forget_places();
}

void AddressSheet::drain(std::vector<log::AddressFrame>& frames) {
  for (const std::unique_ptr<Window>& window : ended_) {
    const std::uint64_t rows = std::exchange(window->rows, 0);
    log::AddressFrame frame{window->buffer, std::exchange(window->shift, 0) + std::countr_zero(config::line_bytes),
                            window->first, static_cast<std::uint32_t>(rows),
                            std::vector<std::uint64_t>(planes_of_cell.size() * rows)};
    for (std::uint64_t row = 0; row < rows; ++row) {
      const Cell cell = std::exchange(window->cells[(window->first + row) & window->mask], {});
      for (std::size_t plane = 0; plane < planes_of_cell.size(); ++plane)
        frame.counts[plane * rows + row] = cell.*planes_of_cell[plane].count;
    }
    frames.push_back(std::move(frame));
  }
}

namespace timing {

AddressMaps::AddressMaps(bool kept, MetricRegistry& metrics, std::span<Ledger> ledgers, const BufferMap& buffers) {
  if (!kept) return;
  for (const PlaneOfCell& plane : planes_of_cell)
    metrics.add_address_plane({plane.name, plane.title, plane.description});
  for (Ledger& ledger : ledgers) ledger.addresses = sheets_.emplace_back(std::make_unique<AddressSheet>(buffers)).get();
}

void AddressMaps::forget_places() {
  for (const auto& sheet : sheets_) sheet->forget_places();
}

void AddressMaps::end_sample() {
  for (const auto& sheet : sheets_) sheet->end_sample();
}

void AddressMaps::drain(std::vector<log::AddressFrame>& frames) {
  frames = std::exchange(carried_, {});
  for (const auto& sheet : sheets_) sheet->drain(frames);
}

void AddressMaps::serialize(Archive& archive) {
  end_sample();
  for (const auto& sheet : sheets_) sheet->drain(carried_);
  carried_.resize(archive.exchange(carried_.size()));
  for (log::AddressFrame& frame : carried_)
    archive(frame.buffer, frame.row_bits, frame.first_row, frame.rows, frame.counts);
}

}  // namespace timing
}  // namespace warpsight
