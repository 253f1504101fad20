#pragma once

#include "gui/model/contents.h"
#include "gui/model/table_model.h"

namespace warpsight::gui {

/// The line at which each resident warp stood when a run paused or hung, and what it was waiting for.
class PausedWarpsModel final : public TableModel {
 public:
  PausedWarpsModel();

  void set_rows(std::shared_ptr<const Contents> contents, std::vector<log::WarpSnapshot> warps, std::uint64_t cycle);
  const log::WarpSnapshot& warp_of(std::size_t row) const { return warps_[row]; }
  Cell cell(std::size_t row, int column) const override;

 private:
  std::size_t size() const override { return warps_.size(); }
  QString line_of(std::uint32_t kernel, std::uint32_t instruction) const;

  std::shared_ptr<const Contents> contents_;
  std::vector<log::WarpSnapshot> warps_;
};

/// How full each kind of queue was at that moment: on average, and in the unit where it was fullest.
class QueuesModel final : public TableModel {
 public:
  QueuesModel();

  void set_rows(std::vector<log::QueueSnapshot> queues);
  Cell cell(std::size_t row, int column) const override;

 private:
  std::size_t size() const override { return queues_.size(); }

  std::vector<log::QueueSnapshot> queues_;
};

}  // namespace warpsight::gui
