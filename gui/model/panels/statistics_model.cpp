#include "gui/model/panels/statistics_model.h"

#include "gui/model/metric_name.h"
#include "logformat/analysis/work.h"

namespace warpsight::gui {
namespace {

constexpr std::array<MetricName, 6> headline_ratios{"sm.ipc",      "sm.occupancy",   "l1.hit_rate",
                                                    "l2.hit_rate", "dram.bandwidth", "power.watts"};

double share_with_kernel(const log::RunTotals& totals) {
  return log::quotient(totals.work.cycles(), double(totals.range.cycles()));
}

}  // namespace

std::vector<Statistic> read_statistics(log::Reader& reader, log::Range range, const std::vector<NamedFormula>& own) {
  const log::Layout& layout = reader.layout();
  const log::RunTotals whole = log::run_totals(reader);
  const log::RunTotals here = range == log::Range{} ? whole : log::run_totals(reader, range);
  std::vector<Statistic> rows;
  const auto add = [&](const QString& title, const std::string& text) {
    try {
      const log::Formula formula{text, layout, reader.catalog().run.chip.core_hz};
      const log::Quantity& quantity = formula.quantity();
      // An imported log stores a level, such as a queue's length, multiplied by the cycles. Dividing gives it back.
      const bool is_state = quantity.total_unit.ends_with(" x cycles");
      const auto over = [&](const log::RunTotals& totals) -> double {
        if (totals.samples == 0 && totals.work.estimated == 0) return NAN;
        if (!quantity.is_counter && (formula.signal() != log::none || text == log::energy_delay_name))
          return totals.work.value(layout, formula);
        const log::ElapsedCycles time{double(totals.range.cycles()), totals.work.cycles(),
                                      reader.catalog().timebase.slowness(totals.range.from, totals.range.to),
                                      totals.work.slowness};
        const double total = formula.total_of_columns(totals.counts, time);
        if (totals.work.is_untimed() && !(quantity.is_counter && total > 0)) return NAN;
        return is_state ? total / time.cycles / quantity.units : total;
      };
      rows.push_back({marked(is_state ? title + ", mean" : title, text_of(quantity.mark)),
                      text_of(quantity.description), text, quantity.is_counter ? quantity.total_unit : quantity.unit,
                      over(here), over(whole)});
    } catch (const log::FormulaError&) {
      return;  // The formula names a metric that this log lacks, so it gets no row.
    }
  };
  const auto add_mean = [&](const char* title, CounterName metric, const char* description) {
    if (layout.find_metric(metric) == log::none) return;
    rows.push_back({title, description, metric.text(), "", layout.histogram_mean(here.counts, metric),
                    layout.histogram_mean(whole.counts, metric)});
  };

  const bool estimates = whole.work.estimated > 0;
  rows.push_back({marked("Kernel cycles", estimates              ? text_of(whole.work.mark())
                                          : whole.work.cut_short ? "cut short"
                                                                 : ""),
                  "With a timed or estimated launch running. Rates are over this time, without copies and idle time.",
                  "", "", here.work.cycles(), whole.work.cycles()});
  if (estimates) {
    rows.push_back({"Margin of the estimate", "Half the width of a 95% interval for the kernel cycles", "", "share",
                    log::quotient(here.work.margin, here.work.cycles()), whole.work.margin / whole.work.cycles()});
    rows.push_back({"Estimated launches", "Each counts in these figures as the mean of timed launches like it", "", "",
                    double(here.work.estimated), double(whole.work.estimated)});
  }
  if (whole.work.untimed > 0) {
    rows.push_back({"Untimed launches", "They ran for their results only, and are in none of these figures", "", "",
                    double(here.work.untimed), double(whole.work.untimed)});
  } else {
    rows.push_back({"Time in kernels", "The rest is copies and idle time", "", "share", share_with_kernel(here),
                    share_with_kernel(whole)});
  }
  for (const NamedFormula& formula : own) add(text_of(formula.name), formula.formula);
  for (const MetricName name : headline_ratios) add(metric_title(name.text()), name.text());
  constexpr CounterName lanes{"sm.thread_instructions"}, issues{"sm.warp_instructions"};
  add("Active lanes", lanes.text().append(" / ").append(issues));
  add_mean("Mean load latency", "mem.load_latency", "In cycles, from the middles of the histogram's bins");
  for (const log::RatioInfo& ratio : layout.schema().ratios) {
    if (std::count(headline_ratios.begin(), headline_ratios.end(), ratio.name) == 0)
      add(metric_title(ratio.name), ratio.name);
  }
  add(metric_title(log::energy_delay_name), log::energy_delay_name);
  for (const log::MetricInfo& metric : layout.schema().metrics) add(metric_title(metric.name), metric.name);
  return rows;
}

void add_baseline(std::vector<Statistic>& rows, const std::vector<Statistic>& baseline) {
  for (Statistic& row : rows) {
    // The titles of the rows about time may carry a mark.
    const auto same = std::ranges::find_if(baseline, [&](const Statistic& other) {
      return other.formula == row.formula && other.description == row.description;
    });
    if (same == baseline.end()) continue;
    row.baseline = same->here;
    if (same->title.size() > row.title.size()) row.title = same->title;
  }
}

StatisticsModel::StatisticsModel() : TableModel({{"STATISTICS", 0, false}, {"selection", 76}, {"whole run", 76}}) {}

void StatisticsModel::set_rows(std::vector<Statistic> rows, std::optional<log::Range> selection, Clock clock,
                               const QStringList& logs) {
  replace([&] {
    rows_ = std::move(rows);
    selected_ = selection.has_value();
    compared_ = !logs.isEmpty();
  });
  set_column_title(1, logs.value(0, "selection"));
  set_column_title(2, logs.value(1, "whole run"));
  set_column_title(0, selection ? clock.between(selection->from, selection->to) : "STATISTICS");
}

Cell StatisticsModel::cell(std::size_t row, int column) const {
  const Statistic& statistic = rows_[row];
  if (column == 0) return {.text = statistic.title, .tip = statistic.title + '\n' + statistic.description};
  if (compared_) {
    const double value = column == 1 ? statistic.baseline : statistic.here;
    return {format_brief(value, statistic.unit), value, column == 1 ? Cell::Tone::Faint : Cell::Tone::Plain};
  }
  const double value = column == 1 ? statistic.here : statistic.whole;
  return {format_brief(value, statistic.unit), value, column == 2 && selected_ ? Cell::Tone::Faint : Cell::Tone::Plain};
}

}  // namespace warpsight::gui
