#include "logformat/analysis/work.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "logformat/analysis/estimates.h"
#include "logformat/analysis/stretches.h"

namespace warpsight::log {
namespace {

/// Sets all of `work` but its counts.
template <class Pointers>
void add_time(const Pointers& launches, Work& work) {
  std::vector<Range> stays;
  std::vector<const LaunchPart*> estimated;
  double cycles = 0, lag = 0;
  for (const LaunchPart* launch : launches) {
    if (launch->timing == Timing::Untimed) {
      ++work.untimed;
      continue;
    }
    ++(launch->timing == Timing::Timed ? work.timed : work.estimated);
    if (launch->timing == Timing::Estimated) estimated.push_back(launch);
    work.cut_short |= launch->cut_short;
    stays.push_back(launch->range);
    cycles += launch->cycles();
    lag += launch->cycles() * (launch->slowness - 1);
  }
  work.slowness = lag > 0 ? 1 + lag / cycles : 1;
  work.kernel_cycles = Stretches{std::move(stays)}.cycles_in();
  work.margin = margin_of(estimated);
}

void add_launches(const std::vector<const LaunchPart*>& launches, const EstimatedCounts& estimated, RunRow& row) {
  add_time(launches, row.work);
  if (row.work.estimated == 0) return;
  Counts counts(row.counts.size());
  for (const LaunchPart* launch : launches) estimated.add(*launch, counts);
  add_counts(row.counts, counts);
  add_counts(row.work.counts, counts);
}

void add_count(const SparseCount& count, RunRow& row) {
  row.counts[count.column] += count.value;
  if (count.kernel != none) row.work.counts[count.column] += count.value;
}

std::string extent_mark(const Catalog& catalog, const Work& work, bool all_in_range) {
  std::string mark = catalog.live()                                         ? "running"
                     : catalog.status != Status::Finished || work.cut_short ? "cut short"
                                                                            : "";
  const auto add = [&mark](const char* more) { mark += (mark.empty() ? "" : ", ") + std::string{more}; };
  if (work.untimed > 0) add(work.known() == 0 ? "untimed" : "partly timed");
  if (!all_in_range) add("partly in range");
  return mark;
}

RunExtent extent_of(const Catalog& catalog, const std::vector<LaunchPart>& parts, const Work& work) {
  struct Launches {
    std::size_t all = 0, timed = 0;
    std::string numbers;
  };
  RunExtent extent;
  std::map<std::string_view, Launches> kernels;
  std::string ids, names;
  bool all_in_range = parts.size() == catalog.kernels.size();
  auto part = parts.begin();
  for (const LaunchRecord& kernel : catalog.kernels) {
    Launches& launches = kernels[kernel.name];
    ++launches.all;
    if (part == parts.end() || part->kernel != kernel.id) continue;
    if (part->timing != Timing::Untimed) {
      extent.torn |= !part->whole();
      all_in_range &= !part->clipped;
      ++launches.timed;
      launches.numbers += std::to_string(launches.all) + ' ';
      ids += std::to_string(kernel.id) + ' ';
    }
    ++part;
  }
  for (const auto& [name, launches] : kernels) {
    const bool every = catalog.status == Status::Finished && launches.timed == launches.all;
    if (launches.timed > 0) names.append(name).append(every ? "\n" : ' ' + launches.numbers + '\n');
  }
  extent.mark = extent_mark(catalog, work, all_in_range);
  extent.whole = extent.mark.empty();
  if (work.estimated > 0) extent.mark += extent.whole ? "estimated" : ", estimated";
  extent.torn |= work.known() == 0 && !extent.whole;
  extent.by_name = std::hash<std::string>{}(names);
  extent.by_id = std::hash<std::string>{}(ids);
  return extent;
}

}  // namespace

std::string_view Work::mark() const {
  if (estimated > 0) return cut_short ? "cut short, estimated" : untimed > 0 ? "partly timed, estimated" : "estimated";
  return is_untimed() ? "untimed" : cut_short ? "cut short" : untimed > 0 ? "partly timed" : "";
}

double Work::cycles() const { return is_untimed() ? NAN : static_cast<double>(kernel_cycles); }

std::uint64_t Work::low_cycles() const {
  return kernel_cycles - std::min(kernel_cycles, high_cycles() - kernel_cycles);
}
std::uint64_t Work::high_cycles() const { return kernel_cycles + static_cast<std::uint64_t>(std::ceil(margin)); }

double Work::ratio(const Layout& layout, std::uint32_t signal) const {
  return ratio_of(layout, signal, counts, cycles(), slowness);
}

double Work::value(const Layout& layout, const Formula& formula) const {
  if (is_untimed()) return NAN;
  const bool is_ratio = formula.signal() != none && formula.signal() >= layout.metrics();
  return is_ratio ? ratio(layout, formula.signal())
                  : formula.total_of_columns(counts, {cycles(), cycles(), slowness, slowness});
}

Work work_of(const Layout& layout, std::span<const KernelRow* const> launches) {
  Work work{Counts(layout.columns())};
  for (const KernelRow* launch : launches) add_counts(work.counts, launch->counts);
  add_time(launches, work);
  return work;
}

Work work_of(const Layout& layout, const std::vector<KernelRow>& rows, std::span<const std::uint32_t> launches) {
  std::vector<const KernelRow*> found;
  for (const std::uint32_t id : launches) {
    if (const KernelRow* row = row_of(rows, id)) found.push_back(row);
  }
  return work_of(layout, found);
}

bool RunExtent::same_work(const RunExtent& other) const {
  if (whole || other.whole) return whole && other.whole;
  return !torn && !other.torn && (by_name == other.by_name || by_id == other.by_id);
}

RunTotals run_totals(Reader& reader, Range range) {
  const Catalog& catalog = reader.catalog();
  const Totals all = reader.totals(range);
  RunTotals totals{{all.counts, {all.counts}}, all.range, all.samples};
  if (range.from < catalog.cycles && range.to >= catalog.cycles) totals.range.to = catalog.cycles;
  const std::vector<SparseCount> counts = reader.totals_by(Subject::Stream, range);
  for (const SparseCount& count : counts) {
    if (count.kernel == none) totals.work.counts[count.column] -= count.value;
  }
  const std::vector<LaunchPart> parts = launches_in(reader, range, counts);
  std::vector<const LaunchPart*> launches;
  for (const LaunchPart& part : parts) launches.push_back(&part);
  add_launches(launches, EstimatedCounts{reader}, totals);
  for (const LaunchPart& part : parts) {
    if (part.timing != Timing::Estimated) continue;
    const Range known = totals.range.cycles() == 0 ? part.range : totals.range;
    totals.range = {std::min(known.from, part.range.from), std::max(known.to, part.range.to)};
  }
  totals.extent = extent_of(catalog, parts, totals.work);
  return totals;
}

std::vector<StreamRow> stream_table(Reader& reader, Range range) {
  const Catalog& catalog = reader.catalog();
  const Counts zeros(reader.layout().columns());
  std::vector<StreamRow> rows;
  for (const std::uint32_t stream : catalog.streams) rows.push_back({{zeros, {zeros}}, stream});
  const std::vector<SparseCount> counts = reader.totals_by(Subject::Stream, range);
  for (const SparseCount& count : counts) {
    const auto row = std::ranges::lower_bound(rows, count.subject, {}, &StreamRow::stream);
    if (row != rows.end() && row->stream == count.subject) add_count(count, *row);
  }
  const std::vector<LaunchPart> parts = launches_in(reader, range, counts);
  std::map<std::uint32_t, std::vector<const LaunchPart*>> launches;
  for (const LaunchPart& part : parts) launches[catalog.kernel(part.kernel)->stream].push_back(&part);
  const EstimatedCounts estimated{reader};
  for (StreamRow& row : rows) add_launches(launches[row.stream], estimated, row);
  return rows;
}

Coverage::Coverage(const Catalog& catalog, const std::vector<KernelRow>& rows, std::span<const std::uint32_t> launches)
    : complete(catalog.status == Status::Finished) {
  for (const std::uint32_t id : launches) {
    const KernelRow* row = row_of(rows, id);
    whole.push_back(row != nullptr && row->whole());
    complete &= whole.back();
  }
}

void keep_equal_work(std::span<Coverage* const> runs) {
  const auto has_any = [](const std::vector<bool>& flags) {
    return std::find(flags.begin(), flags.end(), true) != flags.end();
  };
  std::vector<bool> shared;
  std::vector<Coverage*> sharing;
  for (Coverage* run : runs) {
    std::vector<bool> both = run->whole;
    if (!sharing.empty()) both.resize(shared.size());
    for (std::size_t nth = 0; nth < shared.size(); ++nth) both[nth] = both[nth] && shared[nth];
    if (!has_any(both)) {
      *run = {};
      continue;
    }
    shared = std::move(both);
    sharing.push_back(run);
  }
  if (std::ranges::all_of(sharing, &Coverage::complete)) return;
  for (Coverage* run : sharing) {
    run->whole = shared;
    run->complete = false;
  }
}

std::vector<std::uint32_t> covered(const Coverage& coverage, std::span<const std::uint32_t> launches) {
  std::vector<std::uint32_t> ids;
  for (std::size_t nth = 0; nth < std::min(coverage.whole.size(), launches.size()); ++nth) {
    if (coverage.whole[nth]) ids.push_back(launches[nth]);
  }
  return ids;
}

}  // namespace warpsight::log
