#pragma once

#include <vector>

#include "logformat/schema/layout.h"
#include "logformat/store/chunk.h"
#include "logformat/store/file_writer.h"
#include "logformat/store/levels.h"

namespace warpsight::log {

/// Turns samples into pages of every level.
class SampleWriter {
 public:
  SampleWriter(const Layout& layout, FileWriter& file);

  /// Returns about how many bytes it will take. Throws std::invalid_argument if the sample does not fit the layout.
  std::uint64_t add(const Sample& sample, double slowness);
  /// The samples since the last full page.
  PageParts tail();
  /// Writes them as a page. Unless it is full, it must be the last.
  void seal();

  /// About what all samples take so far, with the room that their tails may have taken.
  std::uint64_t bytes() const { return file_.sample_bytes() + unsealed_bytes_ + 2 * largest_tail_bytes_; }
  std::uint64_t end_cycle() const { return end_cycle_; }
  /// Of the last sample.
  CountsView chip_counts() const { return chip_; }

 private:
  void add_values(const Sample& sample);
  /// How many of the last sample's can be other than 0.
  std::uint64_t values_in_use() const;
  void list_kernel_counts(const Sample& sample);

  const Layout& layout_;
  FileWriter& file_;
  SummaryLevels levels_;
  std::uint64_t end_cycle_ = 0;

  unsigned rows_ = 0, rows_in_tail_ = 0;
  std::uint64_t unsealed_bytes_ = 0, largest_tail_bytes_ = 0;
  PageParts page_;
  std::vector<std::string> tail_;  ///< By metric: the rows that earlier commits have encoded.
  std::vector<ChunkBuilder> chunks_;
  RunDeflater deflater_;

  Counts chip_;
  std::vector<Extremes> extremes_;
  SparseRow kernel_counts_;
};

}  // namespace warpsight::log
