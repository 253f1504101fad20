// Stacked bars. The whole of each bar is a result like any other, and its parts divide that up.

#include <QRegularExpression>
#include <algorithm>
#include <numeric>

#include "gui/figure/data/bar_data.h"
#include "gui/model/warp_states.h"
#include "gui/render/theme.h"
#include "support/text.h"

namespace warpsight::gui {
namespace {

struct StackPart {
  QString name;
  QColor colour;
  std::size_t look = 0;
  std::vector<std::string> categories;
  std::shared_ptr<const ChartFormula> formula;  ///< In place of those.
};

/// Each category by itself, but for the stall reasons, which are too many to tell apart by colour.
std::vector<StackPart> usual_parts(const std::string& counter, const std::vector<std::string>& categories) {
  std::vector<StackPart> parts;
  if (counter != warp_states_metric.text()) {
    for (const std::string& name : categories)
      parts.push_back({text_of(name), series_colour(parts.size()), parts.size(), {name}});
    return parts;
  }
  for (const char* group : state_groups) parts.push_back({group, state_colour(parts.size()), parts.size()});
  for (const std::string& name : categories) parts[group_of_state(name)].categories.push_back(name);
  return parts;
}

/// Of every run, since a policy or a unit can bring its own.
std::vector<std::string> categories_of(const ChartRuns& runs, const std::string& counter) {
  std::vector<std::string> all;
  for (const ChartRun& run : runs.all) {
    const std::uint32_t metric = run.layout->find_metric(counter);
    if (metric == log::none) continue;
    for (const std::string& name : run.layout->schema().metrics[metric].categories) {
      if (std::ranges::count(all, name) == 0) all.push_back(name);
    }
  }
  return all;
}

/// The user's parts are made of categories, or of the usual parts. What they leave out is "other".
std::vector<StackPart> own_parts(const ChartSpec& chart, const std::vector<std::string>& categories) {
  const std::vector<StackPart> usual = usual_parts(chart.formula, categories);
  const auto categories_named = [&](const std::string& name) -> std::vector<std::string> {
    // The group "barrier" has the category of that name and one more; the category is what the profiler means.
    if (std::ranges::count(categories, name) > 0) return {name};
    const auto group = std::ranges::find(usual, text_of(name), &StackPart::name);
    if (group != usual.end()) return group->categories;
    const std::string hint = did_you_mean(name, categories);
    throw InputError(chart.formula + " has no category \"" + name + '"' +
                     (hint.empty() ? "; choose from: " + join(categories) : hint));
  };
  std::vector<StackPart> parts;
  std::map<std::string, std::string> taken;
  for (const NamedList& given : chart.parts) {
    StackPart& part = parts.emplace_back(StackPart{text_of(given.name), series_colour(parts.size()), parts.size()});
    for (const std::string& member : given.members) {
      const bool is_one = std::ranges::count(categories, member) > 0;
      for (const QString& name :
           is_one ? QStringList{text_of(member)} : text_of(member).split(QRegularExpression{"[,+]"})) {
        for (const std::string& category : categories_named(name.trimmed().toStdString())) {
          if (const auto [owner, is_new] = taken.try_emplace(category, given.name); !is_new)
            throw InputError(category + " would count twice, in \"" + owner->second + "\" and in \"" + given.name +
                             '"');
          part.categories.push_back(category);
        }
      }
    }
  }
  if (std::ranges::count(parts, QString{"other"}, &StackPart::name) == 0)
    parts.push_back({"other", state_colour(state_groups.size() - 1), parts.size()});
  std::ranges::copy_if(categories,
                       std::back_inserter(std::ranges::find(parts, QString{"other"}, &StackPart::name)->categories),
                       [&](const std::string& category) { return !taken.contains(category); });
  return parts;
}

class BreakdownMaker {
 public:
  BreakdownMaker(const ChartRuns& runs, const Recipe& recipe)
      : runs_(runs), chart_(*recipe.chart), query_(query_of(recipe)) {}

  BarData make() && {
    chart_.formula.empty() ? plan_formulas() : plan_categories();
    results_ = results_of(runs_, query_);
    const bool one_each = results_.shown_columns().size() == 1;
    BarData data = groups_of(results_);
    data.quantity = title();
    if (as_shares_) data.unit = {};
    if (!one_each) {
      data.groups.clear();
      data.headings.clear();
    }
    for (const StackPart& part : parts_) data.series.push_back({part.name, part.colour, part.look});
    for (const Results::Row& row : results_.rows) {
      if (!one_each) start_heading(row, data);
      for (const std::size_t column : results_.shown_columns()) {
        const QString& name = results_.grid.columns[column].name;
        if (!one_each) data.groups.push_back({name, row.name + " / " + name, row.is_mean()});
        add_bar(row, column, data);
      }
      if (!one_each) data.headings.back().last = data.groups.size();
    }
    std::erase_if(data.series, [](const BarData::Series& series) {
      return std::ranges::none_of(series.bars, [](const Measure& bar) { return bar.value > 0; });
    });
    if (data.series.empty()) throw InputError("no kernel in this range has a value of " + whole_);
    return data;
  }

 private:
  void plan_formulas() {
    if (chart_.parts.empty())
      throw InputError(
          "a breakdown needs a counter with categories, such as sm.warp_states, or parts that are formulas");
    std::vector<std::string> sums;
    for (const NamedList& given : chart_.parts) {
      const std::string sum = join(given.members, " + ");
      parts_.push_back({text_of(given.name),
                        series_colour(parts_.size()),
                        parts_.size(),
                        {},
                        std::make_shared<ChartFormula>(sum, runs_)});
      sums.push_back('(' + sum + ')');
    }
    query_.formula = whole_ = join(sums, " + ");
  }

  void plan_categories() {
    const ChartFormula counter{chart_.formula, runs_};
    whole_ = counter.quantity().name;
    const std::vector<std::string> categories = categories_of(runs_, whole_);
    if (categories.empty())
      throw InputError(whole_ + " has no categories to stack; for a breakdown of formulas, give parts and no metric");
    parts_ = chart_.parts.empty() ? usual_parts(whole_, categories) : own_parts(chart_, categories);
    if (chart_.kind == ChartSpec::Kind::Bars && chart_.absolute != false) {
      as_shares_ = !chart_.absolute.has_value();
      query_.absolute = true;
      query_.any_work = as_shares_;
      if (as_shares_) query_.errors = ChartSpec::Errors::None;
      if (!runs_.labelled()) query_.arrange = plain_grid;
      return;
    }
    // Cycles of warps or units divide up the run's time, though more warps make more of them. Joules simply add up.
    by_time_ = text_of(counter.quantity().total_unit).endsWith("cycles");
    if (by_time_) query_.formula = default_sweep_formula(runs_);
  }

  QString title() const {
    if (as_shares_) return metric_title(whole_) + " (%)";
    const QString what = by_time_ ? "Run time" : chart_.formula.empty() ? "Total" : metric_title(whole_);
    if (results_.normalized) return what + results_.quantity.mid(results_.quantity.lastIndexOf(", normalized"));
    return by_time_ ? what + " (" + text_of(query_.formula) + ')' : chart_.formula.empty() ? what : results_.quantity;
  }

  void start_heading(const Results::Row& row, BarData& data) const {
    if (!data.groups.empty()) {
      const Results::Row& before = *(&row - 1);
      data.groups.push_back({.starts_section = row.suite != before.suite || (row.is_mean() && row.suite.isEmpty())});
      data.totals.emplace_back();
      for (BarData::Series& series : data.series) series.bars.emplace_back();
    }
    data.headings.push_back({row.name, data.groups.size()});
  }

  double amount_of(const StackPart& part, const GridEntry& entry) const {
    if (part.formula != nullptr) {
      const double value = part.formula->value(*entry.run, *entry.work);
      if (value < 0)
        throw InputError((part.name + " is negative for " + entry.name + ", so it cannot be stacked").toStdString());
      return value;
    }
    double sum = 0;
    for (const std::string& category : part.categories)
      sum += entry.run->layout->sum(entry.work->counts, whole_, category);
    return sum;
  }

  /// Of all its seeds together. They are NaN if it counted nothing.
  std::vector<double> shares_of(std::size_t row, std::size_t column) const {
    std::vector<double> shares(parts_.size());
    for (const GridEntry& entry : results_.grid.rows[row].cells[column]) {
      for (std::size_t part = 0; entry.work != nullptr && part < parts_.size(); ++part)
        shares[part] += amount_of(parts_[part], entry);
    }
    const double whole = std::accumulate(shares.begin(), shares.end(), 0.0);
    for (double& share : shares) share = log::quotient(share, whole);
    return shares;
  }

  /// A mean's bar is as tall as the mean of the totals, and is divided as the sum of the benchmarks' bars is.
  void add_bar(const Results::Row& row, std::size_t column, BarData& data) const {
    Measure total = row.cells[column];
    std::vector<double> amounts(parts_.size());
    for (const std::size_t member : row.is_mean() ? row.members : std::vector{row.in_grid}) {
      const double height = std::ranges::find(results_.rows, member, &Results::Row::in_grid)->cells[column].value;
      if (!(height > 0)) continue;
      const std::vector<double> shares = shares_of(member, column);
      for (std::size_t part = 0; part < amounts.size(); ++part)
        amounts[part] += shares[part] * (as_shares_ ? 1 : height);
    }
    const double whole = std::accumulate(amounts.begin(), amounts.end(), 0.0);
    if (std::isnan(whole)) total = {.mark = "not counted"};
    if (as_shares_) total.value = total.value > 0 ? 100 : NAN;
    data.totals.push_back(total);
    for (std::size_t part = 0; part < amounts.size(); ++part)
      data.series[part].bars.push_back({total.value == 0 ? 0 : total.value * log::quotient(amounts[part], whole)});
  }

  const ChartRuns& runs_;
  const ChartSpec& chart_;
  ResultsQuery query_;
  Results results_;
  std::vector<StackPart> parts_;
  std::string whole_;  ///< The counter, or the sum of the formulas.
  bool as_shares_ = false, by_time_ = false;
};

}  // namespace

BarData breakdown_data(const ChartRuns& runs, const Recipe& recipe) { return BreakdownMaker{runs, recipe}.make(); }

}  // namespace warpsight::gui
