#pragma once

#include <QPointF>
#include <map>

#include "gui/model/open_log.h"
#include "gui/model/recipe.h"
#include "logformat/analysis/work.h"

// What a chart keeps of its logs: a few sums from each, so that a sweep of any size fits in memory.

namespace warpsight::gui {

/// The launches of one kernel in one run.
struct ChartKernel {
  QString name;
  std::size_t colour = 0;
  log::Work work;
  std::size_t partner = log::none;  ///< Its place among the first run's kernels.
  /// Of its launches that are the same work as its partners' in the other runs, if those are not all that were timed.
  std::optional<log::Work> shared;
  double flops = 0, dram_bytes = 0;
  /// How long its arithmetic would take at the peak of its types, outside and in the tensor cores.
  double compute_cycles = 0, tensor_cycles = 0;
};

struct ChartLaunch {
  QString kernel, mark;
  QPointF point;  ///< On a scatter's two formulas.
};

struct ChartRun {
  QString label;
  QString group, series;  ///< From a label "GROUP / SERIES"; otherwise its program, and nothing.
  std::shared_ptr<const log::Layout> layout;
  double core_hz = 0;
  log::Roofline roof;
  std::map<QString, std::optional<QString>> own_settings;  ///< Where it differs from the first run.
  log::Work work;
  log::RunExtent extent;
  std::vector<ChartKernel> kernels;  ///< These two only if the chart needs them.
  std::vector<ChartLaunch> launches;
};

struct ChartRuns {
  std::vector<ChartRun> all;
  std::map<QString, QString> first_settings;

  std::optional<QString> setting(const ChartRun& run, const QString& key) const;
  /// Whether every label is "GROUP / SERIES".
  bool labelled() const;
  /// Whether two runs of one group, or of any if they are not labelled, have different clocks.
  bool clocks_differ() const;
};

/// Holds one log open at a time. Bars of any formula can be drawn from what it reads for one. Throws InputError.
ChartRuns read_chart_runs(const Recipe& recipe, const OpenLog& open);

/// A formula over runs whose logs may have different counters.
class ChartFormula {
 public:
  /// Throws FormulaError unless some run has all that it names.
  ChartFormula(std::string text, const ChartRuns& runs);

  const log::Quantity& quantity() const { return first_->quantity(); }
  bool is_rate() const { return first_->is_rate(); }
  bool is_in(const ChartRun& run) const { return for_run(run).has_value(); }
  /// NaN if it has none.
  double value(const ChartRun& run, const log::Work& work) const;

 private:
  const std::optional<log::Formula>& for_run(const ChartRun& run) const;

  std::string text_;
  mutable std::map<std::pair<const log::Layout*, double>, std::optional<log::Formula>> formulas_;
  const log::Formula* first_ = nullptr;
};

/// What a sweep is drawn by unless the user says: cycles, or seconds if those differ in length.
std::string default_sweep_formula(const ChartRuns& runs);

}  // namespace warpsight::gui
