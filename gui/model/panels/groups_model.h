#pragma once

#include "gui/model/format.h"
#include "gui/model/launch_groups.h"
#include "gui/model/table_model.h"

namespace warpsight::gui {

/// Each group's time, and the distribution of its members' on a scale that all share.
class GroupsModel final : public TableModel {
 public:
  GroupsModel();

  void set_groups(std::vector<LaunchGroup> groups, Grouping grouping, Clock clock);
  const std::vector<LaunchGroup>& groups() const { return groups_; }
  Cell cell(std::size_t row, int column) const override;

 private:
  std::size_t size() const override { return groups_.size(); }
  Cell distribution_of(const LaunchGroup& group) const;
  Cell time_cell(double cycles, double slowness = 1) const;

  std::vector<LaunchGroup> groups_;
  std::pair<double, double> extent_;
  Clock clock_;
};

}  // namespace warpsight::gui
