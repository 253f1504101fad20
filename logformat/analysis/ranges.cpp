#include "logformat/analysis/ranges.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "logformat/analysis/stretches.h"

namespace warpsight::log {
namespace {

class RangeTable {
 public:
  RangeTable(const Catalog& catalog, RangeGrouping grouping)
      : catalog_(catalog), grouping_(grouping), counted_(catalog.ranges.size()) {
    for (const RangeInfo& call : catalog.ranges) {
      const std::uint32_t above = call.parent == none ? none : nearest_[call.parent];
      nearest_.push_back(is_listed(call) ? group_for(call, above) : above);
    }
  }

  void add(const KernelRow& launch) {
    const LaunchRecord& kernel = *catalog_.kernel(launch.kernel);
    for (Group* group : groups_around(kernel.range)) {
      if (!group->launches.empty() && group->launches.back() == &launch) continue;  // A range may lie in its namesake.
      group->launches.push_back(&launch);
      group->row.has_stand_ins |= kernel.is_stand_in();
    }
  }

  void add(const CopyInfo& copy, Range range) {
    const Range part{std::max(copy.start_cycle, range.from), std::min(copy.end_cycle, range.to)};
    if (part.to <= part.from) return;
    for (Group* group : groups_around(copy.range)) group->copies.push_back(part);
  }

  std::vector<RangeRow> rows(const Layout& layout) {
    std::vector<RangeRow> rows;
    for (const std::uint32_t index : in_order()) {
      Group& group = groups_[index];
      if (!group.is_used) continue;
      group.row.calls = std::max<std::uint64_t>(group.row.calls, 1);
      group.row.work = work_of(layout, group.launches);
      group.row.copy_cycles = Stretches{std::move(group.copies)}.cycles_in();
      rows.push_back(std::move(group.row));
    }
    if (grouping_ == RangeGrouping::Operators)
      std::ranges::stable_sort(rows, std::greater{}, [](const RangeRow& row) { return row.work.kernel_cycles; });
    return rows;
  }

 private:
  struct Group {
    RangeRow row;
    std::uint32_t above = none;
    bool is_used = false;
    std::vector<const KernelRow*> launches;
    std::vector<Range> copies;
  };

  bool is_tree() const { return grouping_ == RangeGrouping::Tree || grouping_ == RangeGrouping::Layers; }

  bool is_listed(const RangeInfo& call) const {
    return grouping_ == RangeGrouping::Layers      ? call.kind == RangeKind::Layer
           : grouping_ == RangeGrouping::Operators ? call.kind == RangeKind::Operator
                                                   : true;
  }

  std::uint32_t group_for(const RangeInfo& call, std::uint32_t above) {
    const bool is_flat = grouping_ == RangeGrouping::Operators || above == none;
    std::string parent = is_flat ? "" : groups_[above].row.name;
    const std::tuple key{is_tree() ? above : none, call.name,
                         grouping_ == RangeGrouping::Operators ? call.detail : parent};
    const auto [entry, is_new] = places_.try_emplace(key, groups_.size());
    if (is_new) {
      const std::uint32_t depth = is_tree() && above != none ? groups_[above].row.depth + 1 : 0;
      groups_.push_back({{call.kind, call.name, std::move(parent), depth}, above});
    }
    return entry->second;
  }

  std::vector<Group*> groups_around(std::uint32_t innermost) {
    std::vector<Group*> around;
    for (const RangeInfo* call = catalog_.range(innermost); call != nullptr; call = catalog_.range(call->parent)) {
      if (!is_listed(*call)) continue;
      around.push_back(&groups_[nearest_[call->id]]);
      if (!counted_[call->id]) count(*call, *around.back());
      counted_[call->id] = true;
    }
    return around;
  }

  static void count(const RangeInfo& call, Group& group) {
    RangeRow& row = group.row;
    row.calls += call.resumed ? 0 : 1;
    if (!std::exchange(group.is_used, true))
      std::tie(row.detail, row.file, row.line) = std::tie(call.detail, call.file, call.line);
    if (row.detail != call.detail) row.detail.clear();
    if (row.file != call.file || row.line != call.line) std::tie(row.file, row.line) = std::tuple{"", 0};
  }

  std::vector<std::uint32_t> in_order() const {
    std::map<std::uint32_t, std::vector<std::uint32_t>> within;
    for (std::uint32_t index = 0; index < groups_.size(); ++index)
      within[is_tree() ? groups_[index].above : none].push_back(index);
    std::vector<std::uint32_t> order;
    for (std::vector<std::uint32_t> pending{none}; !pending.empty();) {
      const std::uint32_t next = pending.back();
      pending.pop_back();
      if (next != none) order.push_back(next);
      pending.insert(pending.end(), within[next].rbegin(), within[next].rend());
    }
    return order;
  }

  const Catalog& catalog_;
  RangeGrouping grouping_;
  std::vector<Group> groups_;
  std::map<std::tuple<std::uint32_t, std::string, std::string>, std::uint32_t> places_;
  std::vector<std::uint32_t> nearest_;  ///< For each call: its group, or that of the nearest listed call around it.
  std::vector<bool> counted_;
};

void widen(RangeSpan& span, const RangeSpan& part) {
  if (part.cycles.to == 0) return;
  span.cycles = {span.cycles.to == 0 ? part.cycles.from : std::min(span.cycles.from, part.cycles.from),
                 std::max(span.cycles.to, part.cycles.to)};
  span.has_untimed |= part.has_untimed;
  span.has_stand_ins |= part.has_stand_ins;
  span.has_estimates |= part.has_estimates;
}

}  // namespace

std::string RangeRow::mark() const {
  const std::string own{work.mark()};
  return !has_stand_ins ? own : own.empty() ? "stand-in" : own + ", stand-in";
}

std::vector<RangeRow> range_table(Reader& reader, RangeGrouping grouping, Range range) {
  const std::vector<KernelRow> launches = kernel_table(reader, range);
  RangeTable table{reader.catalog(), grouping};
  for (const KernelRow& launch : launches) table.add(launch);
  for (const CopyInfo& copy : reader.catalog().copies) table.add(copy, range);
  return table.rows(reader.layout());
}

std::vector<RangeSpan> range_spans(const Catalog& catalog) {
  std::vector<RangeSpan> spans(catalog.ranges.size(), RangeSpan{{0, 0}});
  for (const LaunchRecord& kernel : catalog.kernels) {
    if (kernel.range >= spans.size()) continue;
    widen(spans[kernel.range], {{kernel.start_cycle, kernel.end.end_cycle},
                                !kernel.has_time(),
                                kernel.is_stand_in(),
                                kernel.timing() == Timing::Estimated});
  }
  for (const CopyInfo& copy : catalog.copies) {
    if (copy.range < spans.size()) widen(spans[copy.range], {{copy.start_cycle, copy.end_cycle}});
  }
  // A range comes after its parent.
  for (auto call = catalog.ranges.rbegin(); call != catalog.ranges.rend(); ++call) {
    if (call->parent != none) widen(spans[call->parent], spans[call->id]);
  }
  return spans;
}

std::vector<LineRow> caller_table(Reader& reader, Range range) {
  const Catalog& catalog = reader.catalog();
  if (catalog.ranges.empty()) return {};
  std::map<std::pair<std::string_view, std::uint32_t>, LineRow> lines;
  for (const KernelRow& launch : kernel_table(reader, range)) {
    const RangeInfo* call = catalog.caller_of(*catalog.kernel(launch.kernel));
    if (call == nullptr || std::ranges::count(launch.counts, 0U) == std::ssize(launch.counts)) continue;
    LineRow& row = lines[{call->file, call->line}];
    if (row.counts.empty()) row = {none, call->file, call->line, Counts(reader.layout().columns())};
    add_counts(row.counts, launch.counts);
  }
  std::vector<LineRow> rows;
  for (auto& entry : lines) rows.push_back(std::move(entry.second));
  return rows;
}

}  // namespace warpsight::log
