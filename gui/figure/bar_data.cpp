// The numbers of bar charts and histograms.

#include <algorithm>
#include <cmath>

#include "gui/figure/chart_data.h"
#include "gui/model/warp_states.h"

namespace warpsight::gui {
namespace {

/// What a bar stands for.
struct BarWork {
  QString name;
  const ChartRun* run = nullptr;    ///< Null for a gap between headings.
  const log::Work* work = nullptr;  ///< Null if it has no bar.
  QString mark;
};

/// Each group's bars, with one for each series.
using BarRows = std::vector<std::vector<BarWork>>;

class BarMaker {
 public:
  explicit BarMaker(const Figure& figure)
      : chart_(*figure.recipe.chart), runs_(*figure.runs), formula_(chart_.formula, runs_) {}

  BarData make() {
    const bool categories = !formula_.quantity().categories.empty();
    if (chart_.kind == ChartSpec::Kind::Histogram) return histogram();
    if (categories || runs_.all.size() == 1) return plain_bars();
    const bool normalizing = !chart_.absolute.value_or(formula_.is_rate());
    BarData data = grouped_bars(normalizing);
    if (data.series.empty()) return plain_bars();
    if (!normalizing || data.series.size() == 1) return finished(grouped_bars(false));
    if (const QString flaw = baseline_flaw(data); !flaw.isEmpty()) {
      data = grouped_bars(false);
      data.notes.add("Not normalized, as " + data.series[0].name + flaw);
      return finished(std::move(data));
    }
    normalize(data);
    return finished(std::move(data));
  }

 private:
  /// Shares and rates of unequal work may stand side by side, with their marks. Counts and times may not.
  bool needs_equal_work(bool normalizing) const {
    const bool shares = !formula_.quantity().categories.empty() && chart_.absolute != true;
    return normalizing || !(shares || formula_.is_rate());
  }

  std::vector<BarWork> bars_of_runs(bool normalizing) const {
    const std::vector<bool> comparable = comparable_runs(runs_, normalizing);
    std::vector<BarWork> bars;
    for (const ChartRun& run : runs_.all) {
      const bool drawn = run.work.known() > 0 && (comparable[bars.size()] || !needs_equal_work(normalizing));
      const QString mark = text_of(run.extent.mark);
      bars.push_back({run.label, &run, drawn ? &run.work : nullptr,
                      drawn || !mark.isEmpty() ? mark
                      : run.work.known() == 0  ? "no kernel"
                                               : "no baseline"});
    }
    return bars;
  }

  std::vector<BarWork> bars_of_kernels(Notes& notes) const {
    const ChartRun& run = runs_.all[0];
    std::vector<BarWork> bars;
    for (const ChartKernel& kernel : run.kernels) {
      if (kernel.work.is_untimed()) notes.add("Untimed and left out", kernel.name);
      if (kernel.work.known() > 0) bars.push_back({kernel.name, &run, &kernel.work, text_of(kernel.work.mark())});
    }
    if (!run.work.cut_short && run.extent.mark.starts_with("cut short")) notes.add("The run was cut short");
    return bars;
  }

  /// Without labels "GROUP / SERIES", it takes several programs that each ran as often; the nth runs make the nth
  /// series.
  BarRows rows_by_program(bool normalizing, BarData& data) const {
    std::map<QString, std::size_t> groups, series;
    std::vector<std::size_t> sizes;
    for (const ChartRun& run : runs_.all) {
      const std::size_t group = groups.try_emplace(run.group, groups.size()).first->second;
      sizes.resize(groups.size());
      ++sizes[group];
    }
    const bool labelled = runs_.labelled();
    const bool even = std::ranges::count(sizes, sizes[0]) == std::ssize(sizes);
    if (!labelled && (groups.size() < 2 || sizes[0] < 2 || !even)) return {};

    BarRows rows(groups.size());
    data.groups.resize(qsizetype(groups.size()));
    for (const BarWork& bar : bars_of_runs(normalizing)) {
      const std::size_t group = groups[bar.run->group];
      const std::size_t index =
          labelled ? series.try_emplace(bar.run->series, series.size()).first->second : rows[group].size();
      if (index == data.series.size()) data.series.push_back({labelled ? bar.run->series : bar.run->label});
      data.groups[qsizetype(group)] = bar.run->group;
      rows[group].resize(std::max(rows[group].size(), index + 1));
      rows[group][index] = bar;
    }
    return rows;
  }

  BarWork bar_of_kernel(const ChartRun& run, const ChartKernel& kernel, bool normalizing) const {
    BarWork bar{run.label + " / " + kernel.name, &run, &kernel.work, text_of(kernel.work.mark())};
    if (kernel.shared && kernel.shared->known() > 0) {
      bar.work = &*kernel.shared;
      bar.mark = marked("only the launches that all timed", bar.work->estimated > 0 ? "estimated" : "");
    } else if (kernel.shared && (kernel.work.known() == 0 || needs_equal_work(normalizing))) {
      bar.work = nullptr;
      if (bar.mark.isEmpty()) bar.mark = text_of(run.extent.mark);
    }
    return bar;
  }

  BarRows rows_by_kernel(bool normalizing, BarData& data) const {
    const std::vector<ChartKernel>& kernels = runs_.all[0].kernels;
    BarRows all(kernels.size(), std::vector<BarWork>(runs_.all.size())), rows;
    for (std::size_t index = 0; index < runs_.all.size(); ++index) {
      const ChartRun& run = runs_.all[index];
      // It may have stopped before it came to a kernel.
      for (std::size_t row = 0; run.extent.mark.starts_with("cut short") && row < all.size(); ++row)
        all[row][index] = {run.label + " / " + kernels[row].name, &run, nullptr, "cut short"};
      for (const ChartKernel& kernel : run.kernels) {
        if (kernel.partner != log::none) all[kernel.partner][index] = bar_of_kernel(run, kernel, normalizing);
      }
    }
    for (std::size_t row = 0; row < all.size(); ++row) {
      if (std::ranges::count(all[row], nullptr, &BarWork::run) > 0) continue;
      if (std::ranges::all_of(all[row], [](const BarWork& bar) { return bar.mark == "untimed"; })) {
        data.notes.add("Untimed and left out", kernels[row].name);
        continue;
      }
      data.groups << kernels[row].name;
      rows.push_back(std::move(all[row]));
    }
    for (std::size_t index = 0; !rows.empty() && index < runs_.all.size(); ++index) {
      data.series.push_back({runs_.all[index].label});
      if (runs_.all[index].extent.mark.starts_with("cut short"))
        data.notes.add("Runs cut short", runs_.all[index].label);
    }
    return rows;
  }

  /// Notes its mark too.
  QString mark_of(const BarWork& bar, Notes& notes) const {
    const bool counted = bar.run == nullptr || formula_.is_in(*bar.run);
    const QString mark = counted ? bar.mark : "not counted";
    if (!mark.isEmpty()) notes.add(bar.work != nullptr && counted ? "* " + mark : marked("No bar", mark), bar.name);
    return mark;
  }

  void add_bar(const BarWork& bar, BarData::Series& series, Notes& notes) const {
    series.values.push_back(bar.work != nullptr ? formula_.value(*bar.run, *bar.work) : NAN);
    series.marks << mark_of(bar, notes);
  }

  /// It has no series if the runs have nothing in common.
  BarData grouped_bars(bool normalizing) const {
    BarData data{.quantity = axis_title(formula_.quantity())};
    BarRows rows = rows_by_program(normalizing, data);
    if (rows.empty()) rows = rows_by_kernel(normalizing, data);
    for (std::vector<BarWork>& row : rows) {
      row.resize(data.series.size());
      for (std::size_t index = 0; index < row.size(); ++index) {
        data.series[index].colour = series_colour(index);
        add_bar(row[index], data.series[index], data.notes);
      }
    }
    return data;
  }

  /// Why nothing can be divided by the first series, if that is so.
  static QString baseline_flaw(const BarData& data) {
    const BarData::Series& baseline = data.series[0];
    if (baseline.marks.contains("not counted")) return " does not count it";
    return std::ranges::any_of(baseline.values, [](double value) { return value <= 0; }) ? " has a value of 0 or less"
                                                                                         : "";
  }

  void normalize(BarData& data) const {
    const std::vector<double> baseline = data.series[0].values;
    // A mean over other groups for each series would compare unequal work.
    std::vector<bool> full(baseline.size(), true);
    for (BarData::Series& series : data.series) {
      for (std::size_t group = 0; group < baseline.size(); ++group) {
        if (std::isnan(baseline[group]) && !std::isnan(series.values[group]))
          series.marks[qsizetype(group)] = "no baseline";
        series.values[group] = log::quotient(series.values[group], baseline[group]);
      }
      if (!has_value(series)) continue;
      for (std::size_t group = 0; group < full.size(); ++group)
        full[group] = full[group] && !std::isnan(series.values[group]);
    }
    data.normalized = true;
    const QString formula = text_of(chart_.formula).remove(' ').remove("kernel_");
    const bool speed_up = formula == "1/seconds" || (formula == "1/cycles" && !runs_.clocks_differ());
    data.quantity = speed_up ? "Speed-up" : metric_title(chart_.formula) + ", normalized";
    if (baseline.size() < 2 || std::count(full.begin(), full.end(), true) == 0) return;
    for (BarData::Series& series : data.series) {
      double logs = 0;
      for (std::size_t group = 0; group < full.size(); ++group)
        logs += full[group] ? std::log(series.values[group]) : 0;
      series.values.push_back(std::exp(log::quotient(logs, double(std::count(full.begin(), full.end(), true)))));
    }
    for (std::size_t group = 0; group < full.size(); ++group) {
      if (!full[group]) data.notes.add("The geomean leaves out", data.groups[qsizetype(group)]);
    }
    data.groups << "geomean";
    data.has_mean = true;
  }

  /// A bar for each run, with those of one "GROUP / SERIES" group side by side under its name.
  static std::vector<BarWork> under_headings(const std::vector<BarWork>& of_runs, BarData& data) {
    std::map<QString, std::vector<BarWork>> groups;
    for (const BarWork& bar : of_runs) {
      if (groups[bar.run->group].empty()) data.headings.push_back({bar.run->group});
      groups[bar.run->group].push_back(bar);
    }
    std::vector<BarWork> bars;
    for (BarData::Heading& heading : data.headings) {
      if (!bars.empty()) bars.emplace_back();
      heading.first = qsizetype(bars.size());
      bars.insert(bars.end(), groups[heading.name].begin(), groups[heading.name].end());
      heading.last = qsizetype(bars.size());
    }
    return bars;
  }

  /// Its own count, or else its percentage of all categories.
  double part_of(const BarWork& bar, double count) const {
    if (!formula_.is_in(*bar.run)) return NAN;
    const double whole = bar.run->layout->sum(bar.work->counts, formula_.quantity().name);
    return chart_.absolute == true ? count : 100 * log::quotient(count, whole);
  }

  void stack_categories(const std::vector<BarWork>& bars, BarData& data) const {
    const log::Quantity& quantity = formula_.quantity();
    const bool states = quantity.name == warp_states_metric;
    for (std::size_t index = 0; index < (states ? state_groups.size() : quantity.categories.size()); ++index) {
      BarData::Series series{states ? state_groups[index] : text_of(quantity.categories[index]),
                             states ? state_colour(index) : series_colour(index)};
      for (const BarWork& bar : bars) {
        series.values.push_back(
            bar.work == nullptr ? NAN
            : states            ? part_of(bar, group_times(*bar.run->layout, bar.work->counts)[index])
                     : part_of(bar, bar.run->layout->sum(bar.work->counts, quantity.name, quantity.categories[index])));
      }
      if (std::ranges::any_of(series.values, [](double value) { return value > 0; }))
        data.series.push_back(std::move(series));
    }
    QStringList marks;
    for (const BarWork& bar : bars) marks << mark_of(bar, data.notes);
    if (!data.series.empty()) data.series[0].marks = marks;
    if (chart_.absolute != true) data.quantity = metric_title(chart_.formula) + " (%)";
    data.stacked = true;
  }

  BarData plain_bars() const {
    if (chart_.absolute == false)
      throw InputError(
          "only the bars of one number, from logs with a program or a kernel in common, can be normalized");
    BarData data{.quantity = axis_title(formula_.quantity())};
    std::vector<BarWork> bars = runs_.all.size() == 1 ? bars_of_kernels(data.notes) : bars_of_runs(false);
    if (runs_.all.size() > 1 && runs_.labelled()) bars = under_headings(bars, data);
    for (const BarWork& bar : bars)
      data.groups << (data.headings.empty() || bar.run == nullptr ? bar.name : bar.run->series);
    if (formula_.quantity().categories.empty()) {
      data.series.push_back({metric_title(chart_.formula), series_colour(0)});
      for (const BarWork& bar : bars) add_bar(bar, data.series[0], data.notes);
    } else {
      stack_categories(bars, data);
    }
    return finished(std::move(data));
  }

  /// A group for each category, and a series for each log, or for each kernel of a single log.
  BarData histogram() const {
    const log::Quantity& quantity = formula_.quantity();
    if (quantity.categories.empty())
      throw InputError("a histogram needs a counter with categories, such as mem.load_latency");
    if (chart_.absolute == false) throw InputError("a histogram cannot be normalized");
    const QString unit = text_of(quantity.total_unit);
    BarData data{.quantity = chart_.absolute == true ? unit : "Share of " + unit + " (%)",
                 .across = metric_title(quantity.name) + (quantity.name.ends_with("latency") ? " (cycles)" : ""),
                 .ordered = true};
    for (const std::string& category : quantity.categories) data.groups << text_of(category);
    for (const BarWork& bar : runs_.all.size() == 1 ? bars_of_kernels(data.notes) : bars_of_runs(false)) {
      data.notes.add(formula_.is_in(*bar.run) ? bar.mark : "not counted", bar.name);
      const log::Layout& layout = *bar.run->layout;
      if (bar.work == nullptr || layout.sum(bar.work->counts, quantity.name) == 0) continue;
      data.series.push_back({bar.name, series_colour(data.series.size())});
      for (const std::string& category : quantity.categories)
        data.series.back().values.push_back(part_of(bar, layout.sum(bar.work->counts, quantity.name, category)));
    }
    return finished(std::move(data));
  }

  static bool has_value(const BarData::Series& series) {
    return std::ranges::any_of(series.values, [](double value) { return !std::isnan(value); });
  }

  /// Refuses a figure that would be empty, or hold only the baseline's 1.
  BarData finished(BarData data) const {
    if (std::none_of(data.series.begin() + (data.normalized ? 1 : 0), data.series.end(), has_value)) {
      const QStringList notes = data.notes.lines();
      const bool some_timed = std::ranges::any_of(runs_.all, [](const ChartRun& run) { return run.work.known() > 0; });
      if (notes.isEmpty() && !some_timed) throw InputError("no kernel ran in this range");
      if (notes.isEmpty()) throw InputError("no kernel in this range has a value of " + chart_.formula);
      throw InputError(!some_timed ? "no launch was timed, so there is nothing to draw"
                                   : "there is no equal work to compare. " + notes.join(' ').toStdString() +
                                         " A share or a rate, such as sm.ipc, can be drawn of the part that ran");
    }
    note_clocks(runs_, chart_.formula, data.notes);
    return data;
  }

  const ChartSpec& chart_;
  const ChartRuns& runs_;
  ChartFormula formula_;
};

}  // namespace

BarData bar_data(const Figure& figure) { return BarMaker{figure}.make(); }

}  // namespace warpsight::gui
