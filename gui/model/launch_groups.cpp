#include "gui/model/launch_groups.h"

#include <map>

#include "logformat/analysis/work.h"

namespace warpsight::gui {
namespace {

using Member = LaunchGroup::Member;

/// An outlier lies far from the median of enough members like it, both for their scatter and for their length.
constexpr std::size_t fewest_alike = 5;
constexpr double outlier_deviations = 5, outlier_share = 0.2;

double quantile_of(const std::vector<double>& sorted, double share) {
  const double at = share * double(sorted.size() - 1);
  const auto below = std::size_t(at);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], at - double(below));
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return quantile_of(values, 0.5);
}

void find_outliers(const std::vector<Member*>& alike) {
  std::vector<double> values;
  for (const Member* member : alike) values.push_back(member->cycles);
  const double median = median_of(values);
  for (double& value : values) value = std::abs(value - median);
  const double fence = std::max(outlier_deviations * median_of(values), outlier_share * median);
  for (Member* member : alike) {
    member->usual = median;
    member->outlier = alike.size() >= fewest_alike && std::abs(member->cycles - median) > fence;
  }
}

std::string shape_of(const log::LaunchRecord& kernel) {
  std::string shape;
  for (const auto* sizes : {&kernel.grid, &kernel.block}) {
    for (const std::uint32_t size : *sizes) shape += std::to_string(size) + ' ';
  }
  return shape;
}

class Grouper {
 public:
  Grouper(const Contents& contents, const std::vector<log::KernelRow>& rows) : contents_(contents), rows_(rows) {}

  void add_by_kernel(std::size_t row, const log::LaunchRecord& kernel) {
    const std::size_t index = contents_.index_of(kernel);
    Draft& draft = draft_of(contents_.name_of(index), contents_.colours[index]);
    add(draft, draft.group.members.size(), row, shape_of(kernel));
  }

  void add_by_range(std::size_t row, const log::LaunchRecord& kernel, bool operators) {
    bool placed = false;
    const log::Catalog& catalog = contents_.catalog;
    for (const log::RangeInfo* call = catalog.range(kernel.range); call != nullptr;
         call = catalog.range(call->parent)) {
      if ((call->kind == RangeKind::Operator) != operators) continue;
      Draft& draft = draft_of(text_of(call->name), contents_.range_colours[call->id]);
      if (!draft.group.rows.empty() && draft.group.rows.back() == row) continue;  // It calls itself.
      const std::size_t members = draft.group.members.size();
      const std::size_t member = call->resumed && members > 0 ? members - 1 : members;
      add(draft, draft.member_of_call.try_emplace(call->id, member).first->second, row, call->detail);
      placed = true;
      if (operators) break;
    }
    if (placed) return;
    Draft& rest = draft_of(operators ? "(in no operator)" : "(in no range)", 0);
    add(rest, rest.group.members.size(), row, kernel.name + shape_of(kernel));
  }

  std::vector<LaunchGroup> take() {
    double all_cycles = 0;
    for (const log::KernelRow& row : rows_) all_cycles += row.timing == log::Timing::Untimed ? 0 : row.cycles();
    std::vector<LaunchGroup> groups;
    for (auto& entry : drafts_) {
      measure_spread(entry.second);
      LaunchGroup& group = groups.emplace_back(std::move(entry.second.group));
      add_up(group);
      double lag = 0;
      for (const std::size_t row : group.rows) lag += double(rows_[row].range.cycles()) * (rows_[row].slowness - 1);
      if (group.cycles > 0) group.slowness += lag / group.cycles;
      group.share = log::quotient(group.cycles, all_cycles);
    }
    std::ranges::sort(groups, {}, [](const LaunchGroup& group) {
      return std::tuple{std::isnan(group.cycles) ? 1 : -group.cycles, group.rows[0], group.name};
    });
    return groups;
  }

 private:
  struct Draft {
    LaunchGroup group;
    std::vector<std::string> likenesses;  ///< By member.
    std::map<std::uint32_t, std::size_t> member_of_call;
  };

  Draft& draft_of(const QString& name, std::size_t colour) {
    const auto [found, is_new] = drafts_.try_emplace(name);
    if (is_new) found->second.group = {.name = name, .colour = colour};
    return found->second;
  }

  void add(Draft& draft, std::size_t index, std::size_t row, const std::string& likeness) {
    const log::KernelRow& launch = rows_[row];
    if (index == draft.group.members.size()) {
      draft.group.members.push_back({.range = launch.range, .first_row = row});
      draft.likenesses.push_back(likeness);
    }
    Member& member = draft.group.members[index];
    member.range = {std::min(member.range.from, launch.range.from), std::max(member.range.to, launch.range.to)};
    member.cycles += launch.timing == log::Timing::Untimed ? 0 : launch.cycles();
    member.whole = member.whole && launch.whole() && launch.timing == log::Timing::Timed;
    draft.group.rows.push_back(row);
  }

  static void measure_spread(Draft& draft) {
    LaunchGroup& group = draft.group;
    std::map<std::string_view, std::vector<Member*>> alike;
    std::vector<double> times;
    for (std::size_t index = 0; index < group.members.size(); ++index) {
      if (!group.members[index].whole) continue;
      alike[draft.likenesses[index]].push_back(&group.members[index]);
      times.push_back(group.members[index].cycles);
    }
    for (const auto& entry : alike) find_outliers(entry.second);
    group.outliers = std::size_t(std::ranges::count(group.members, true, &Member::outlier));
    std::ranges::sort(times);
    for (std::size_t index = 0; index < group.spread.size() && !times.empty(); ++index)
      group.spread[index] = quantile_of(times, double(index) / 4);
  }

  double mean_of(const LaunchGroup& group, double log::KernelRow::*figure) const {
    double sum = 0, cycles = 0;
    for (const std::size_t row : group.rows) {
      if (!std::isfinite(rows_[row].*figure)) continue;
      sum += rows_[row].*figure * rows_[row].cycles();
      cycles += rows_[row].cycles();
    }
    return log::quotient(sum, cycles);
  }

  void add_up(LaunchGroup& group) const {
    log::Work work;
    std::map<QString, double> limits;
    for (const std::size_t row : group.rows) {
      const log::KernelRow& launch = rows_[row];
      ++(launch.timing == log::Timing::Timed     ? work.timed
         : launch.timing == log::Timing::Untimed ? work.untimed
                                                 : work.estimated);
      work.cut_short |= launch.cut_short;
      limits[limited_by(*contents_.catalog.kernel(launch.kernel), contents_.catalog.run.chip)] +=
          double(launch.range.cycles());
    }
    for (const Member& member : group.members) group.cycles += member.cycles;
    if (work.is_untimed()) group.cycles = NAN;
    group.mark = text_of(work.mark());
    group.limited_by = std::ranges::max_element(limits, {}, [](const auto& entry) { return entry.second; })->first;
    if (limits.size() > 1) group.limited_by.prepend("mostly ");
    group.ipc = mean_of(group, &log::KernelRow::ipc);
    group.compute_share = mean_of(group, &log::KernelRow::compute_share);
    group.tensor_share = mean_of(group, &log::KernelRow::tensor_share);
    group.memory_share = mean_of(group, &log::KernelRow::memory_share);
  }

  const Contents& contents_;
  const std::vector<log::KernelRow>& rows_;
  std::map<QString, Draft> drafts_;
};

}  // namespace

const Member& LaunchGroup::most_notable() const {
  return *std::ranges::max_element(members, {}, [](const Member& member) {
    return std::pair{member.outlier, member.outlier ? member.cycles - member.usual : member.cycles};
  });
}

std::vector<LaunchGroup> group_launches(const Contents& contents, const std::vector<log::KernelRow>& rows,
                                        Grouping grouping) {
  Grouper grouper{contents, rows};
  for (std::size_t row = 0; row < rows.size(); ++row) {
    // A live log's rows may be newer than its contents.
    const log::LaunchRecord* kernel = contents.catalog.kernel(rows[row].kernel);
    if (kernel == nullptr) continue;
    grouping == Grouping::Kernel ? grouper.add_by_kernel(row, *kernel)
                                 : grouper.add_by_range(row, *kernel, grouping == Grouping::Operator);
  }
  return grouper.take();
}

std::pair<double, double> extent_of(std::span<const LaunchGroup> groups) {
  double least = NAN, most = NAN;
  for (const LaunchGroup& group : groups) {
    least = std::fmin(least, group.spread.front());
    most = std::fmax(most, group.spread.back());
  }
  return {least, most};
}

QString limited_by(const log::LaunchRecord& kernel, const log::ChipInfo& chip) {
  const bool fills_no_sm = kernel.blocks_per_sm > 0 && kernel.blocks() < std::uint64_t{kernel.blocks_per_sm} * chip.sms;
  return fills_no_sm ? "grid" : text_of(kernel.occupancy_limit);
}

}  // namespace warpsight::gui
