#include "logformat/store/address_reader.h"

#include <algorithm>

#include "logformat/schema/source.h"
#include "logformat/store/address_frames.h"

namespace warpsight::log {
namespace {

constexpr std::size_t most_cached_address_bytes = 64 << 20;
constexpr std::uint64_t most_map_cells = 1 << 24;

/// `ranges` are in order and apart.
bool any_overlaps(const std::vector<Range>& ranges, Range range) {
  const auto next = std::ranges::upper_bound(ranges, range.from, {}, &Range::to);
  return next != ranges.end() && next->from < range.to;
}

/// The first bin that a frame touches, and the one after its last.
std::pair<std::size_t, std::size_t> bins_of(const AddressFrame& frame, const Edges& edges) {
  const auto first = std::ranges::upper_bound(edges, frame.from), end = std::ranges::lower_bound(edges, frame.to);
  return {std::max<std::size_t>(static_cast<std::size_t>(first - edges.begin()), 1) - 1,
          std::min(static_cast<std::size_t>(end - edges.begin()), edges.size() - 1)};
}

/// The narrowest rows that fit, and no narrower than any frame's.
AddressMap empty_map(const AddressQuery& query, const std::vector<StoredFrame>& frames) {
  std::uint64_t low = ~std::uint64_t{0}, end = 0;
  std::uint32_t bits = 63;
  for (const StoredFrame& frame : frames) {
    const AddressFrame& head = frame.head;
    low = std::min(low, head.first_row << head.row_bits);
    end = std::max(end, (head.first_row + head.rows) << head.row_bits);
    bits = std::min(bits, head.row_bits);
  }
  if (query.from_offset < query.to_offset) std::tie(low, end) = std::pair{query.from_offset, query.to_offset};
  while (bits < 63 && ((end - 1) >> bits) - (low >> bits) >= query.most_rows) ++bits;
  AddressMap map{low >> bits << bits, std::uint64_t{1} << bits,
                 static_cast<std::uint32_t>(((end - 1) >> bits) - (low >> bits) + 1)};
  map.sectors.resize((query.edges.size() - 1) * map.rows);
  return map;
}

/// Adds a frame's `counts` to the map's rows in `column`.
void fit_rows(const AddressFrame& head, std::span<const std::uint64_t> counts, const AddressMap& map,
              std::span<float> column) {
  const auto bits = static_cast<std::uint32_t>(std::countr_zero(map.row_bytes));
  const std::uint64_t first = map.first_offset >> bits,
                      spread = std::uint64_t{1} << (std::max(head.row_bits, bits) - bits);
  for (std::size_t row = 0; row < counts.size(); ++row) {
    if (counts[row] == 0) continue;
    const std::uint64_t at = (head.first_row + row) << head.row_bits >> bits;
    const float each = static_cast<float>(counts[row]) / static_cast<float>(spread);
    for (std::uint64_t to = std::max(at, first); to < std::min(at + spread, first + map.rows); ++to)
      column[to - first] += each;
  }
}

}  // namespace

struct AddressReader::Choice {
  std::vector<StoredFrame> frames;
  std::vector<std::shared_ptr<const std::string>> batches;  ///< They hold the frames' bytes.
};

std::shared_ptr<const std::string> AddressReader::load(const BatchInfo& batch) {
  if (const auto known = cached_.find(batch.offset); known != cached_.end()) return known->second;
  auto bytes = std::make_shared<const std::string>(file_.read_bytes(batch.offset, batch.size));
  if ((cached_bytes_ += bytes->size()) > most_cached_address_bytes) {
    cached_.clear();
    cached_bytes_ = bytes->size();
  }
  return cached_[batch.offset] = std::move(bytes);
}

/// From the top level down. A level is read where the one above was too coarse, and beyond that one's end.
AddressReader::Choice AddressReader::choose(const AddressQuery& query) {
  const Range view{query.edges.front(), query.edges.back()};
  const auto& levels = file_.catalog().address_levels;
  Choice choice;
  std::vector<Range> wanted{Range{}};
  std::vector<StoredFrame> step;
  for (std::size_t level = levels.size(); level-- > 0;) {
    std::vector<Range> finer;
    for (const BatchInfo& batch : levels[level]) {
      const Range spanned{batch.first_cycle, batch.last_cycle + 1};
      if (!spanned.overlaps(view) || !any_overlaps(wanted, spanned)) continue;
      for (std::string_view bytes = *choice.batches.emplace_back(load(batch)); !bytes.empty();) {
        take_step(bytes, step);
        for (const StoredFrame& frame : step) {
          const Range cycles{frame.head.from, frame.head.to};
          if (frame.head.buffer != query.buffer || !cycles.overlaps(view) || !any_overlaps(wanted, cycles)) continue;
          const auto [first, end] = bins_of(frame.head, query.edges);
          const bool is_sharp = end - first <= 2 && cycles.from >= view.from && cycles.to <= view.to;
          level == 0 || is_sharp ? choice.frames.push_back(frame) : finer.push_back(cycles);
        }
      }
    }
    finer.push_back({.from = levels[level].back().last_cycle + 1});
    wanted = std::move(finer);
  }
  return choice;
}

AddressMap AddressReader::read(const AddressQuery& query) {
  const Edges& edges = query.edges;
  require_fit(query.plane < file_.catalog().schema.address_planes.size() && std::ranges::is_sorted(edges));
  require_fit(query.most_rows >= 2 && edges.size() <= most_map_cells / query.most_rows);
  if (edges.size() < 2) return {};
  const Choice choice = choose(query);
  if (choice.frames.empty()) return {};
  AddressMap map = empty_map(query, choice.frames);
  std::vector<std::uint64_t> counts;
  std::vector<float> column;
  for (const StoredFrame& frame : choice.frames) {
    const AddressFrame& head = frame.head;
    counts.resize(head.rows);
    frame.read_plane(query.plane, counts);
    column.assign(map.rows, 0);
    fit_rows(head, counts, map, column);
    for (auto [bin, end] = bins_of(head, edges); bin < end; ++bin) {
      const std::uint64_t cycles = std::min(head.to, edges[bin + 1]) - std::max(head.from, edges[bin]);
      const float share = static_cast<float>(cycles) / static_cast<float>(head.to - head.from);
      float* const sums = &map.sectors[bin * map.rows];
      for (std::size_t row = 0; row < column.size(); ++row) sums[row] += share * column[row];
    }
  }
  return map;
}

}  // namespace warpsight::log
