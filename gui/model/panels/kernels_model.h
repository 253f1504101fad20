#pragma once

#include <map>

#include "gui/model/contents.h"
#include "gui/model/format.h"
#include "gui/model/table_model.h"
#include "logformat/tables.h"

namespace warpsight::gui {

/// Each launch's time, rates and resources.
class KernelsModel final : public TableModel {
 public:
  KernelsModel();

  /// `clock` says whether times are shown in cycles or in microseconds. `outliers` has, by launch, how many times as
  /// long as usual each took.
  void set_rows(std::shared_ptr<const Contents> contents, std::vector<log::KernelRow> rows, Clock clock,
                std::map<std::uint32_t, double> outliers = {});
  const log::KernelRow& launch_of(std::size_t row) const { return rows_[row]; }
  Cell cell(std::size_t row, int column) const override;

 private:
  std::size_t size() const override { return rows_.size(); }

  std::shared_ptr<const Contents> contents_;
  std::vector<log::KernelRow> rows_;
  Clock clock_;
  std::map<std::uint32_t, double> outliers_;
};

}  // namespace warpsight::gui
