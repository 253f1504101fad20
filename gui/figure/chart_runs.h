#pragma once

#include <QPointF>
#include <map>

#include "gui/figure/origin.h"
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

using SettingValues = std::map<QString, QString>;

struct ChartRun {
  QString label;
  std::string path;
  /// With no `series` unless it is a sweep's or is labelled like one; its `group` is then its program.
  RunRole role;
  std::shared_ptr<const log::Layout> layout;
  double core_hz = 0;
  log::Roofline roof;
  std::shared_ptr<const SettingValues> usual_settings;     ///< Another run's, which most of its own are the same as.
  std::map<QString, std::optional<QString>> own_settings;  ///< Where it differs from those.
  log::Work work;
  log::RunExtent extent;
  LogOrigin origin;
  QString what_if;                   ///< What was made ideal in it, if anything.
  std::vector<ChartKernel> kernels;  ///< These two only if the chart needs them.
  std::vector<ChartLaunch> launches;

  /// "gpu" is the name of its card, and "config" that of its sweep's configuration.
  std::optional<QString> setting(const QString& key) const;
  std::uint64_t seed() const { return setting("seed").value_or("0").toULongLong(); }
};

struct ChartRuns {
  std::vector<ChartRun> all;

  /// Whether each has a group and a series.
  bool labelled() const;
  /// Whether two runs of one group, or of any if they are not labelled, have different clocks.
  bool clocks_differ() const;
  bool has_setting(const QString& key) const;
};

/// Keeps what every chart needs of a log, so that further panels need not open it again.
class RunSummaries {
 public:
  ChartRun of(const std::string& path, log::Range range, const std::function<std::shared_ptr<log::Reader>()>& open);

 private:
  std::map<std::tuple<std::string, std::uint64_t, std::uint64_t>, ChartRun> known_;
  std::vector<std::shared_ptr<const log::Layout>> layouts_;
  std::shared_ptr<const SettingValues> usual_settings_;
};

/// Holds one log open at a time. Bars of any formula can be drawn from what it reads for one. Throws InputError.
ChartRuns read_chart_runs(const Recipe& recipe, const OpenLog& open, RunSummaries* summaries = nullptr);

/// The name that stands for 1 / seconds as a multiple of the baseline's.
bool is_speedup_name(const std::string& formula);

/// A formula over runs whose logs may have different counters.
class ChartFormula {
 public:
  /// Throws FormulaError unless some run has all that it names.
  ChartFormula(std::string text, const ChartRuns& runs);

  const log::Quantity& quantity() const { return first_->quantity(); }
  bool is_rate() const { return first_->is_rate(); }
  bool is_in(const ChartRun& run) const { return for_run(run).has_value(); }
  /// That of the counters that it names, such as "no fit".
  QString mark(const ChartRun& run) const;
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
