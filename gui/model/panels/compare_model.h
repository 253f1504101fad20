#pragma once

#include <array>

#include "gui/model/table_model.h"
#include "logformat/analysis/diff.h"

namespace warpsight::gui {

/// One kind of difference between a baseline and another log. Rows are in the order of the comparison's own list.
class CompareModel final : public TableModel {
 public:
  enum class Subject : std::uint8_t { Kernels, Lines, Metrics, Settings };
  using Row = std::array<Cell, 5>;

  CompareModel();

  void set_rows(const log::Comparison& comparison, Subject subject);
  Subject subject() const { return subject_; }
  Cell cell(std::size_t row, int column) const override { return rows_[row][column]; }

 private:
  std::size_t size() const override { return rows_.size(); }

  std::vector<Row> rows_;
  Subject subject_ = Subject::Kernels;
};

/// Which log is faster, in one sentence; empty if they have no kernel time in common.
QString describe_change(const log::Comparison& comparison, const QString& baseline_label, const QString& other_label);

}  // namespace warpsight::gui
