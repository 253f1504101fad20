#pragma once

#include <array>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "logformat/schema/layout.h"
#include "logformat/store/codec.h"
#include "logformat/store/format.h"

namespace warpsight::log {

/// A page's encoded parts, by Part.
using PageParts = std::vector<std::string>;

/// One row of any level, in memory that belongs to another.
struct RowView {
  CountsView chip;
  std::span<const Extremes> extremes;
  std::array<std::span<const SparseCount>, 3> sparse;  ///< KernelsPart, InstructionsPart and BuffersPart.
  CountsView values;
};

/// Appends the parts of `row` that every level stores.
void encode_chip_and_sparse(const RowView& row, PageParts& parts);

/// Sums samples into ever coarser rows, and hands over each page of them when it is full. A page that is not full is
/// never stored: readers find the same counts in the level below. So they do once a level has been given up, which is
/// when it would hold too many launches: counts are kept by launch, so it would grow with the length of the run.
class SummaryLevels {
 public:
  using PageSink = std::function<void(unsigned level, PageParts& parts)>;

  SummaryLevels(const Layout& layout, PageSink sink) : layout_(layout), sink_(std::move(sink)) {}

  void add(const RowView& sample);

 private:
  struct Level {
    Counts chip, values;
    std::vector<Extremes> extremes;
    std::array<SparseRow, 3> sparse;
    unsigned rows_added = 0;
    std::uint32_t launch_before_page = 0, launch_before_row = 0;
    PageParts page;
  };

  void add(unsigned number, const RowView& row);
  void end_row(unsigned number, Level& level);
  void clear_row(Level& level) const;

  const Layout& layout_;
  PageSink sink_;
  std::deque<Level> levels_;  ///< From level 1.
  unsigned first_given_up_ = max_levels;
  std::uint32_t latest_launch_ = 0;
  SparseRow scratch_;
};

}  // namespace warpsight::log
