#include "gui/model/panels/groups_model.h"

namespace warpsight::gui {
namespace {

enum GroupColumn : std::uint8_t { Name, Members, Total, Share, Distribution, Median, Outliers, Ipc, Math, Memory };
constexpr std::size_t distribution_bins = 48;

std::vector<Column> group_columns() {
  return {{"kernel", 0, false, "Click for the worst outlier or the longest. Double-click to list the launches"},
          {"launches", 60},
          {"cycles", 60, true, "Added up, within the selection, launch latency included"},
          {"share of time", 100, false},
          {"distribution", 156, false, "Of the whole, timed members' lengths, on one log scale. Outliers are orange"},
          {"median", 56},
          {"outliers", 54, true, "Members far from the median of those with the same grid or inputs"},
          {"IPC", 64},
          {"math", 54, true, "Share of the peak of the tensor cores or of the other arithmetic, whichever is higher"},
          {"memory", 58, true, "Share of the DRAM peak"},
          {"limited by", 100, false, "What stops more blocks from sharing an SM"}};
}

}  // namespace

GroupsModel::GroupsModel() : TableModel(group_columns()) {}

void GroupsModel::set_groups(std::vector<LaunchGroup> groups, Grouping grouping, Clock clock) {
  replace([&] {
    groups_ = std::move(groups);
    extent_ = extent_of(groups_);
    clock_ = clock;
  });
  set_column_title(Name, grouping_names[std::size_t(grouping)]);
  set_column_title(Members, grouping == Grouping::Kernel ? "launches" : "calls");
  set_column_title(Total, clock.name());
  const QString ends = time_cell(extent_.first).text + " to " + time_cell(extent_.second).text;
  set_column_title(Distribution, std::isnan(extent_.first) ? "distribution" : "distribution, " + ends);
}

Cell GroupsModel::time_cell(double cycles, double slowness) const {
  const double time = cycles * clock_.units_per_cycle(slowness);
  return amount_cell(format_number(time), time);
}

Cell GroupsModel::distribution_of(const LaunchGroup& group) const {
  if (std::isnan(group.spread[0])) return {};
  Cell cell{.value = log::quotient(group.spread[4], group.spread[0])};
  cell.histogram.assign(distribution_bins, {0, {Hue::Kind::Accent}});
  const double low = std::max(extent_.first, 1.0), width = std::log(extent_.second / low);
  double tallest = 0;
  for (const LaunchGroup::Member& member : group.members) {
    if (!member.whole) continue;
    const double at = width > 0 ? std::log(std::max(member.cycles, low) / low) / width : 0.5;
    Cell::Part& bin = cell.histogram[std::min(std::size_t(at * distribution_bins), distribution_bins - 1)];
    tallest = std::max(tallest, ++bin.share);
    if (member.outlier) bin.hue.kind = Hue::Kind::Warning;
  }
  // A root keeps a single launch in sight beside hundreds.
  for (Cell::Part& bin : cell.histogram) bin.share = std::sqrt(bin.share / tallest);
  constexpr std::array names{"shortest", "a quarter within", "median", "three quarters within", "longest"};
  for (std::size_t index = 0; index < names.size(); ++index)
    cell.tip +=
        (index == 0 ? "" : "\n") + QString{names[index]} + ' ' + clock_.duration(group.spread[index], group.slowness);
  return cell;
}

Cell GroupsModel::cell(std::size_t row, int column) const {
  const LaunchGroup& group = groups_[row];
  const auto share = [](double value) { return amount_cell(format_share(value), value); };
  switch (column) {
    case Name:
      return {.text = marked(group.name, group.mark),
              .swatch = {Hue::Kind::Series, group.colour},
              .tip = marked(group.name, group.mark)};
    case Members: return amount_cell(format_whole(double(group.members.size())), double(group.members.size()));
    case Total: return time_cell(group.cycles, group.slowness);
    case Share:
      return {format_share(group.share),
              group.share,
              Cell::Tone::Plain,
              {{group.share / groups_[0].share, {Hue::Kind::Accent}}}};
    case Distribution: return distribution_of(group);
    case Median: return time_cell(group.spread[2], group.slowness);
    case Outliers:
      return {format_whole(double(group.outliers)), double(group.outliers),
              group.outliers > 0 ? Cell::Tone::Warning : Cell::Tone::Faint};
    case Ipc: return amount_cell(format_number(group.ipc), group.ipc);
    case Math: return share(std::fmax(group.compute_share, group.tensor_share));
    case Memory: return share(group.memory_share);
    default: return {.text = group.limited_by};
  }
}

}  // namespace warpsight::gui
