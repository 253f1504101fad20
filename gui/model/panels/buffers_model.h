#pragma once

#include "gui/model/contents.h"
#include "gui/model/table_model.h"
#include "logformat/tables.h"

namespace warpsight::gui {

/// Each buffer's traffic and hit rates at L1, L2 and DRAM.
class BuffersModel final : public TableModel {
 public:
  BuffersModel();

  void set_rows(std::shared_ptr<const Contents> contents, std::vector<log::BufferRow> rows);
  std::uint32_t buffer_of(std::size_t row) const { return rows_[row].buffer; }
  Cell cell(std::size_t row, int column) const override;

 private:
  std::size_t size() const override { return rows_.size(); }
  double count(std::size_t row, CounterName counter) const;

  std::shared_ptr<const Contents> contents_;
  std::vector<log::BufferRow> rows_;
  double l1_sectors_ = 0;  ///< Loaded and stored, in all buffers.
};

}  // namespace warpsight::gui
