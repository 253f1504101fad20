#include "gui/figure/data/results.h"

#include <QRegularExpression>
#include <algorithm>

namespace warpsight::gui {
namespace {

using Mean = ChartSpec::Mean;

class ResultsMaker {
 public:
  ResultsMaker(const ChartRuns& runs, const ResultsQuery& query)
      : runs_(runs), query_(query), formula_(query.formula, runs) {}

  Results make() && {
    const bool must_normalize = is_speedup_name(query_.formula);
    results_.is_rate = formula_.is_rate();
    results_.is_speedup = is_speedup(query_.formula, runs_);
    bool normalizing = must_normalize || !query_.absolute.value_or(results_.is_rate);
    read(normalizing);
    if (normalizing) {
      const bool alone = results_.grid.columns.size() == 1;
      if (alone && (must_normalize || (query_.absolute == false && !runs_.labelled()))) {
        throw InputError(must_normalize ? "a speed-up needs a baseline and another run of the same program or kernel"
                                        : "only logs with a program or a kernel in common can be normalized");
      }
      const QString flaw = alone ? "" : baseline_flaw();
      normalizing = !alone && flaw.isEmpty();
      if (!normalizing) read(false);
      if (!flaw.isEmpty()) results_.notes.add("Not normalized, as " + flaw);
    }
    if (normalizing) normalize();
    name_quantity();
    gather_rows();
    refuse_if_empty();
    note_zeros();
    note_seeds();
    note_clocks(runs_, query_.formula, results_.notes);
    return std::move(results_);
  }

 private:
  struct Values {
    BySeed by_seed;
    QString mark;
  };

  void read(bool normalizing) {
    const bool any_work = query_.any_work || results_.is_rate;
    results_.grid = query_.arrange(runs_, normalizing ? Equality::WithBaseline
                                          : any_work  ? Equality::Any
                                                      : Equality::WithFullest);
    results_.notes = results_.grid.notes;
    values_.clear();
    for (const Grid::Row& row : results_.grid.rows) {
      values_.emplace_back();
      for (std::size_t column = 0; column < row.cells.size(); ++column) {
        const bool matters = normalizing || results_.grid.columns[column].shown;
        values_.back().push_back(matters ? values_of(row.cells[column]) : Values{});
      }
    }
  }

  /// Notes its marks too.
  Values values_of(const Grid::Cell& cell) {
    Values values;
    for (const GridEntry& entry : cell) {
      const bool counted = formula_.is_in(*entry.run), drawn = counted && entry.work != nullptr;
      const QString mark = !counted                                                ? "not counted"
                           : entry.mark.isEmpty() && !entry.run->what_if.isEmpty() ? "idealized"
                                                                                   : entry.mark;
      if (!mark.isEmpty()) results_.notes.add(drawn ? "* " + mark : marked(query_.missing, mark), entry.name);
      const QString own_mark = drawn ? formula_.mark(*entry.run) : "";
      if (!own_mark.isEmpty()) results_.notes.add("* " + own_mark, entry.run->origin.gpu);
      if (values.mark.isEmpty()) values.mark = mark.isEmpty() ? own_mark : mark;
      const double value = drawn ? formula_.value(*entry.run, *entry.work) : NAN;
      if (std::isfinite(value)) values.by_seed[entry.run->seed()] = value;
    }
    return values;
  }

  /// Why nothing can be divided by the baselines, if that is so.
  QString baseline_flaw() const {
    for (const Grid::Column& column : results_.grid.columns) {
      const QString& name = results_.grid.columns[column.baseline].name;
      for (const std::vector<Values>& row : values_) {
        const Values& baseline = row[column.baseline];
        if (baseline.mark == "not counted") return name + " does not count it";
        if (std::ranges::any_of(baseline.by_seed, [](const auto& entry) { return entry.second <= 0; }))
          return name + " has a value of 0 or less";
      }
    }
    return {};
  }

  /// Each run is divided by the baseline's with the same seed, so that the error of both shows in the ratio.
  void normalize() {
    results_.normalized = true;
    for (std::vector<Values>& row : values_) {
      const std::vector<Values> raw = row;
      for (std::size_t column = 0; column < row.size(); ++column) {
        const Values& baseline = raw[results_.grid.columns[column].baseline];
        Values& own = row[column];
        if (own.by_seed.empty()) continue;
        if (baseline.by_seed.empty()) own = {{}, "no baseline"};
        const double mean = over_seeds(baseline.by_seed, true, ChartSpec::Errors::None).value;
        for (auto& [seed, value] : own.by_seed)
          value /= baseline.by_seed.contains(seed) ? baseline.by_seed.at(seed) : mean;
        // A ratio is no more certain than what it is over.
        if (own.mark.isEmpty()) own.mark = baseline.mark;
      }
    }
  }

  void name_quantity() {
    if (!results_.normalized) {
      results_.quantity = axis_title(formula_.quantity());
      const bool is_time = text_of(formula_.quantity().name).remove("kernel_") == "seconds";
      results_.unit = is_time ? "seconds" : formula_.quantity().total_unit;
      return;
    }
    // A baseline that is not the first bar has to be named.
    const std::vector<Grid::Column>& columns = results_.grid.columns;
    const std::vector<std::size_t> shown = results_.shown_columns();
    const std::size_t baseline = columns[shown[0]].baseline;
    const bool one = std::ranges::all_of(shown, [&](std::size_t index) { return columns[index].baseline == baseline; });
    const QString name = !one ? shared_name_of_baselines() : baseline != shown[0] ? columns[baseline].name : "";
    results_.quantity = results_.is_speedup ? "Speed-up" : metric_title(query_.formula) + ", normalized";
    if (!name.isEmpty()) results_.quantity += (results_.is_speedup ? " over " : " to ") + name;
  }

  QString shared_name_of_baselines() const {
    const std::vector<Grid::Column>& columns = results_.grid.columns;
    QStringList shared;
    for (const LabelPart& part : columns[columns[0].baseline].run->role.parts) {
      const auto has_it = [&](const Grid::Column& column) {
        return std::ranges::count(columns[column.baseline].run->role.parts, part) > 0;
      };
      if (std::ranges::all_of(columns, has_it)) shared << part.shown();
    }
    return shared.join(", ");
  }

  void gather_rows() {
    const std::vector<Grid::Row>& rows = results_.grid.rows;
    const bool suites = std::ranges::any_of(rows, [](const Grid::Row& row) { return !row.suite.isEmpty(); });
    mean_ = query_.mean != Mean::Automatic ? query_.mean
            : results_.normalized          ? Mean::Geometric
            : suites || query_.needs_mean  ? Mean::Arithmetic
                                           : Mean::None;
    results_.mean_name = mean_ == Mean::Geometric ? "geomean" : mean_ == Mean::Harmonic ? "harmonic mean" : "mean";
    const std::vector<bool> full = full_rows();
    std::vector<std::size_t> all, of_suite;
    for (std::size_t row = 0, suite_start = 0; row < rows.size(); ++row) {
      Results::Row& made = results_.rows.emplace_back(Results::Row{rows[row].name, rows[row].suite, rows[row].colour});
      made.in_grid = row;
      for (const Values& values : values_[row]) {
        made.cells.push_back(over_seeds(values.by_seed, results_.normalized, errors_in(made.cells.size())));
        made.cells.back().mark = values.mark;
      }
      if (full[row]) all.push_back(row);
      if (full[row]) of_suite.push_back(row);
      if (row + 1 < rows.size() && rows[row + 1].suite == rows[row].suite) continue;
      // One benchmark is its own mean, and one suite's is that of all.
      const bool is_all = suite_start == 0 && row + 1 == rows.size();
      if (!rows[row].suite.isEmpty() && row > suite_start && !is_all) add_mean(rows[row].suite, of_suite);
      of_suite.clear();
      suite_start = row + 1;
    }
    if (rows.size() < 2 || mean_ == Mean::None || all.empty()) return;
    add_mean({}, all);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (!full[row]) results_.notes.add("The " + results_.mean_name + " leaves out", rows[row].name);
    }
  }

  /// A baseline over itself is exactly 1.
  ChartSpec::Errors errors_in(std::size_t column) const {
    return results_.normalized && results_.grid.columns[column].baseline == column ? ChartSpec::Errors::None
                                                                                   : query_.errors;
  }

  /// A mean over other benchmarks for each configuration would compare unequal work.
  std::vector<bool> full_rows() const {
    std::vector<bool> full(values_.size(), true);
    for (const std::size_t column : results_.shown_columns()) {
      const auto lacks = [&](const std::vector<Values>& row) { return row[column].by_seed.empty(); };
      if (std::ranges::all_of(values_, lacks)) continue;
      for (std::size_t row = 0; row < full.size(); ++row) full[row] = full[row] && !lacks(values_[row]);
    }
    return full;
  }

  void add_mean(const QString& suite, const std::vector<std::size_t>& members) {
    if (mean_ == Mean::None || members.empty()) return;
    Results::Row made{(suite + ' ' + results_.mean_name).trimmed(), suite};
    made.members = members;
    for (std::size_t column = 0; column < results_.grid.columns.size(); ++column)
      made.cells.push_back(mean_over(members, column));
    results_.rows.push_back(std::move(made));
  }

  /// Its error comes from how it differs from seed to seed, not from benchmark to benchmark.
  Measure mean_over(const std::vector<std::size_t>& members, std::size_t column) const {
    std::vector<double> means;
    std::map<std::uint64_t, std::vector<double>> by_seed;
    QString mark;
    for (const std::size_t row : members) {
      const Values& values = values_[row][column];
      if (values.by_seed.empty()) return {};
      means.push_back(over_seeds(values.by_seed, results_.normalized, ChartSpec::Errors::None).value);
      for (const auto& [seed, value] : values.by_seed) by_seed[seed].push_back(value);
      if (mark.isEmpty()) mark = values.mark;
    }
    BySeed of_seeds;
    for (const auto& [seed, values] : by_seed) {
      if (values.size() == members.size()) of_seeds[seed] = mean_of(values, mean_);
    }
    const Measure spread = over_seeds(of_seeds, results_.normalized, errors_in(column));
    const double mean = mean_of(means, mean_);
    return {mean, mean + (spread.low - spread.value), mean + (spread.high - spread.value), mark};
  }

  /// The plot would look empty.
  void note_zeros() {
    for (const Results::Row& row : results_.rows) {
      if (std::ranges::any_of(row.cells, [](const Measure& cell) { return std::abs(cell.value) > 0; })) return;
    }
    if (std::ranges::all_of(runs_.all, [](const ChartRun& run) { return run.work.kernel_cycles == 0; }))
      throw InputError("no sample of a kernel ends in this range");
    results_.notes.add("Every value is 0");
  }

  void note_seeds() {
    std::size_t fewest = SIZE_MAX, most = 0;
    for (const std::vector<Values>& row : values_) {
      for (const Values& values : row) {
        if (!values.by_seed.empty()) fewest = std::min(fewest, values.by_seed.size());
        most = std::max(most, values.by_seed.size());
      }
    }
    if (most < 2 || !query_.explain_errors) return;
    const QString seeds = (fewest < most ? QString::number(fewest) + " to " : "") + QString::number(most) + " seeds";
    results_.notes.add("Mean of " + seeds +
                       (query_.errors == ChartSpec::Errors::None ? "" : "; errors: " + errors_in_words(query_.errors)));
  }

  void refuse_if_empty() const {
    const std::vector<std::size_t> shown = results_.shown_columns();
    for (const std::size_t column : shown) {
      const bool is_one = results_.normalized && results_.grid.columns[column].baseline == column;
      const auto has_value = [&](const std::vector<Values>& row) { return !row[column].by_seed.empty(); };
      if (!is_one && std::ranges::any_of(values_, has_value)) return;
    }
    const QStringList notes = results_.notes.lines();
    const bool some_timed = std::ranges::any_of(runs_.all, [](const ChartRun& run) { return run.work.known() > 0; });
    if (notes.isEmpty() && !some_timed) throw InputError("no kernel ran in this range");
    if (notes.isEmpty()) throw InputError("no kernel in this range has a value of " + query_.formula);
    throw InputError(!some_timed ? "no launch was timed, so there is nothing to draw"
                                 : "there is no equal work to compare. " + notes.join(' ').toStdString() +
                                       " A share or a rate, such as sm.ipc, can be drawn of the part that ran");
  }

  const ChartRuns& runs_;
  const ResultsQuery& query_;
  ChartFormula formula_;
  Results results_;
  std::vector<std::vector<Values>> values_;  ///< By row, then column, of the grid.
  Mean mean_ = Mean::None;
};

}  // namespace

std::vector<std::size_t> Results::shown_columns() const {
  std::vector<std::size_t> shown;
  for (std::size_t column = 0; column < grid.columns.size(); ++column) {
    if (grid.columns[column].shown) shown.push_back(column);
  }
  return shown;
}

const Results::Row& Results::summary() const {
  if (rows.size() == 1 || (rows.back().is_mean() && rows.back().suite.isEmpty())) return rows.back();
  throw InputError(
      ("this needs one benchmark, or a mean over some that ran on every configuration. " + notes.lines().join(' '))
          .trimmed()
          .chopped(1)
          .toStdString());
}

ResultsQuery query_of(const Recipe& recipe) {
  const ChartSpec& chart = *recipe.chart;
  return {chart.formula, chart.absolute, chart.mean, chart.errors, grid_of, false, false, recipe.explain_errors};
}

Results results_of(const ChartRuns& runs, const ResultsQuery& query) { return ResultsMaker{runs, query}.make(); }

bool is_speedup(const std::string& formula, const ChartRuns& runs) {
  const QString plain = text_of(formula).remove(' ').remove("kernel_");
  return is_speedup_name(formula) || plain == "1/seconds" || (plain == "1/cycles" && !runs.clocks_differ());
}

QString axis_title(const log::Quantity& quantity) {
  const QString title = metric_title(quantity.name);
  const QString unit = text_of(quantity.is_counter ? quantity.total_unit : quantity.unit);
  return unit == "share" || (unit.size() != 1 && title.contains(unit, Qt::CaseInsensitive)) ? title
                                                                                            : title + " (" + unit + ')';
}

void note_clocks(const ChartRuns& runs, const std::string& formula, Notes& notes) {
  static const QRegularExpression cycles{R"((?<![\w.])(kernel_)?cycles\b)"};
  if (text_of(formula).contains(cycles) && runs.clocks_differ())
    notes.add("The runs' clocks differ, so their cycles are not of one length");
}

}  // namespace warpsight::gui
