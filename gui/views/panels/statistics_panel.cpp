#include <QBoxLayout>

#include "gui/views/panels/panel.h"
#include "gui/views/panels/panels.h"
#include "gui/views/style.h"
#include "gui/views/table.h"
#include "logformat/analysis/work.h"

namespace warpsight::gui {
namespace {

struct Statistic {
  QString title, description;
  std::string formula, unit;
  double here = NAN, whole = NAN;
};

double share_with_kernel(const log::RunTotals& totals) {
  return log::quotient(totals.work.cycles(), double(totals.range.cycles()));
}

std::vector<Statistic> read_statistics(log::Reader& reader, log::Range range, const std::vector<NamedFormula>& own) {
  const log::Layout& layout = reader.layout();
  const log::RunTotals whole = log::run_totals(reader);
  const log::RunTotals here = range == log::Range{} ? whole : log::run_totals(reader, range);
  std::vector<Statistic> rows;
  const auto add = [&](const QString& title, const std::string& text) {
    try {
      const log::Formula formula{text, layout, reader.catalog().run.chip.core_hz};
      const log::Quantity& quantity = formula.quantity();
      // An imported log keeps a state, such as a queue's length, times the cycles; its mean is what GPGPU-Sim gave.
      const bool is_state = quantity.total_unit.ends_with(" x cycles");
      const auto over = [&](const log::RunTotals& totals) -> double {
        if (totals.samples == 0) return NAN;
        if (!quantity.is_counter && formula.signal() != log::none) return totals.work.value(layout, formula);
        const log::ElapsedCycles time{double(totals.range.cycles()), totals.work.cycles()};
        const double total = formula.total_of_columns(totals.counts, time);
        if (totals.work.is_untimed() && !(quantity.is_counter && total > 0)) return NAN;
        return is_state ? total / time.cycles / quantity.units : total;
      };
      rows.push_back({is_state ? title + ", mean" : title, text_of(quantity.description), text,
                      quantity.is_counter ? quantity.total_unit : quantity.unit, over(here), over(whole)});
    } catch (const log::FormulaError&) {
      return;  // This log lacks a metric that it names.
    }
  };
  const auto add_mean = [&](const char* title, const char* metric, const char* description) {
    if (layout.find_metric(metric) == log::none) return;
    rows.push_back({title, description, metric, "", layout.histogram_mean(here.counts, metric),
                    layout.histogram_mean(whole.counts, metric)});
  };

  rows.push_back({whole.work.cut_short ? "Kernel cycles (cut short)" : "Kernel cycles",
                  "With a timed launch running. Rates are over this time, without copies and idle time.", "", "",
                  here.work.cycles(), whole.work.cycles()});
  if (whole.work.untimed > 0) {
    rows.push_back({"Untimed launches", "They ran for their results only, and are in none of these figures", "", "",
                    double(here.work.untimed), double(whole.work.untimed)});
  } else {
    rows.push_back({"Time in kernels", "The rest is copies and idle time", "", "share", share_with_kernel(here),
                    share_with_kernel(whole)});
  }
  for (const NamedFormula& formula : own) add(text_of(formula.name), formula.formula);
  std::vector<std::string> names{"sm.ipc", "sm.occupancy", "l1.hit_rate", "l2.hit_rate", "dram.bandwidth"};
  for (const std::string& name : names) add(metric_title(name), name);
  add("Active lanes", "sm.thread_instructions / sm.warp_instructions");
  add_mean("Mean load latency", "mem.load_latency", "In cycles, from the middles of the histogram's bins");
  for (const log::RatioInfo& ratio : layout.schema().ratios) {
    if (std::find(names.begin(), names.end(), ratio.name) == names.end()) add(metric_title(ratio.name), ratio.name);
  }
  for (const log::MetricInfo& metric : layout.schema().metrics) add(metric_title(metric.name), metric.name);
  return rows;
}

class StatisticsPanel : public Panel {
 public:
  explicit StatisticsPanel(Model& model) : Panel(model, "statistics") {
    QBoxLayout* column = column_in(this);
    column->setContentsMargins(6, 5, 3, 0);
    column->addWidget(table_);
    table_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    table_->on_activated = [this](std::size_t row) {
      const std::string& formula = rows_[row].formula;
      model_.add_track(formula.empty() ? kernels_track() : track_for(model_.contents(), formula));
    };
  }

 private:
  void refresh() override {
    const Viewport& viewport = model_.viewport();
    model_.document().ask(
        request_,
        [range = viewport.range(), own = model_.formulas()](log::Reader& reader) {
          return read_statistics(reader, range, own);
        },
        [this, selection = viewport.selection()](std::vector<Statistic> rows, const QString& error) {
          rows_ = std::move(rows);
          selected_ = selection.has_value();
          table_->set_column_title(
              0, selected_ ? model_.viewport().clock().duration(double(selection->cycles())) : "STATISTICS");
          table_->setColumnHidden(1, !selected_);
          table_->set_notice(error);
          table_->set_rows(rows_.size(), [this](std::size_t row, int column) { return cell(rows_[row], column); });
        });
  }

  Cell cell(const Statistic& row, int column) const {
    if (column == 0) return {.text = row.title, .tip = row.title + '\n' + row.description};
    const double value = column == 1 ? row.here : row.whole;
    return {format_brief(value, row.unit), value, column == 2 && selected_ ? Cell::Tone::Faint : Cell::Tone::Plain};
  }

  Table* table_ = new Table{{{"STATISTICS", 0, false}, {"selection", 76}, {"whole run", 76}}, false};
  std::vector<Statistic> rows_;
  bool selected_ = false;
};

}  // namespace

QWidget* make_statistics_panel(Model& model) { return new StatisticsPanel{model}; }

}  // namespace warpsight::gui
