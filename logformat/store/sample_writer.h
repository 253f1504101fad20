#pragma once

#include <vector>

#include "logformat/layout.h"
#include "logformat/store/chunk.h"
#include "logformat/store/file_writer.h"
#include "logformat/store/levels.h"

namespace warpsight::log {

/// Turns samples into pages of every level.
class SampleWriter {
 public:
  SampleWriter(const Layout& layout, FileWriter& file);

  /// Returns whether it filled a page. Throws std::invalid_argument if the sample does not fit the layout.
  bool add(const Sample& sample);
  /// The samples since the last full page.
  PageParts tail() const;
  /// Writes them as a page. Unless it is full, it must be the last.
  void seal();

  std::uint64_t end_cycle() const { return end_cycle_; }
  /// Of the last sample.
  CountsView chip_counts() const { return chip_; }

 private:
  void add_values(const Sample& sample);
  void list_kernel_counts(const Sample& sample);

  const Layout& layout_;
  FileWriter& file_;
  SummaryLevels levels_;
  std::uint64_t end_cycle_ = 0;

  unsigned rows_ = 0;
  PageParts page_;
  std::vector<ChunkBuilder> chunks_;
  RunDeflater deflater_;

  Counts chip_;
  std::vector<Extremes> extremes_;
  SparseRow kernel_counts_;
};

}  // namespace warpsight::log
