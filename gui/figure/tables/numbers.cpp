#include "gui/figure/tables/numbers.h"

#include <algorithm>

#include "gui/figure/data/setting_axis.h"
#include "gui/figure/tables/number_style.h"
#include "gui/figure/tables/table.h"
#include "gui/model/choose_runs.h"

namespace warpsight::gui {
namespace {

using Form = NumberSpec::Form;

QString text_in_form(double value, Form form, const Results& results, std::optional<int> digits) {
  if (form == Form::Automatic)
    form = results.normalized ? Form::Times : results.unit == "share" ? Form::Percent : Form::Plain;
  if (form == Form::Times) return NumberStyle{{}, true, {}, digits}.text(value) + "×";
  if (form == Form::Plain) {
    const NumberStyle style{{{value}},
                            results.normalized,
                            results.unit == "share" ? "" : results.unit,
                            results.normalized ? digits.value_or(2) : digits};
    return (style.text(value) + ' ' + style.multiple()).trimmed();
  }
  const double share = form == Form::Gain ? value - 1 : form == Form::Saving ? 1 - value : value;
  return NumberStyle{{}, false, "share", digits.value_or(std::abs(share) < 0.0995 && share != 0 ? 1 : 0)}.text(share) +
         '%';
}

/// By the sweep's name for it, or the figure's.
std::size_t column_for(const Grid& grid, const std::string& config, bool skips_baselines) {
  QStringList keys, candidates;
  for (const Grid::Column& column : grid.columns) {
    if (!config.empty() && column.name == text_of(config)) return std::size_t(keys.size());
    const bool is_baseline = column.baseline == std::size_t(keys.size());
    keys << (column.run->role.config.isEmpty() ? column.name : column.run->role.config);
    if (grid.columns.size() == 1 || (column.shown && !(skips_baselines && is_baseline))) candidates << keys.back();
  }
  if (!config.empty()) candidates = matching_names(keys, text_of(config), "configuration");
  if (candidates.size() != 1)
    throw InputError("`config` must name one of: " +
                     (candidates.isEmpty() ? keys : candidates).mid(0, 12).join("; ").toStdString());
  return std::size_t(keys.indexOf(candidates[0]));
}

const Results::Row& row_for(const Results& results, const NumberSpec& spec, std::size_t column) {
  const QString wanted = text_of(spec.benchmark);
  std::vector<const Results::Row*> rows;
  QStringList names;
  for (const Results::Row& row : results.rows) {
    if (row.is_mean()) continue;
    const Grid::Row& own = results.grid.rows[row.in_grid];
    if (!wanted.isEmpty() && (row.name == wanted || own.key == wanted)) return row;
    if (wanted.isEmpty() || row.suite == wanted) rows.push_back(&row);
    names << row.name << row.suite;
  }
  names.removeAll("");
  names.removeDuplicates();
  if (rows.empty()) refuse_name(wanted, names, "benchmark or suite");
  if (rows.size() == 1) return *rows[0];
  if (spec.pick == NumberSpec::Pick::Mean) {
    const auto is_its_mean = [&](const Results::Row& row) { return row.is_mean() && row.suite == wanted; };
    const auto mean = std::ranges::find_if(results.rows, is_its_mean);
    if (mean != results.rows.end()) return *mean;
    if (rows.size() == results.grid.rows.size()) return results.summary();
    throw InputError("no benchmark of " + spec.benchmark + " ran on every configuration");
  }
  const double sign = spec.pick == NumberSpec::Pick::Highest ? 1 : -1;
  return **std::ranges::max_element(
      rows, {}, [&](const Results::Row* row) { return std::fmax(sign * row->cells[column].value, -HUGE_VAL); });
}

/// A figure's note says what a mean leaves out, but a number in the text has only its mark.
Measure marked_cell(const Results& results, const Results::Row& row, std::size_t column) {
  Measure measure = row.cells[column];
  const auto in_suite = [&](const Grid::Row& own) { return row.suite.isEmpty() || own.suite == row.suite; };
  if (const auto all = std::ranges::count_if(results.grid.rows, in_suite);
      row.is_mean() && std::ssize(row.members) < all)
    measure.mark = QString{"of %1 benchmarks in %2"}.arg(row.members.size()).arg(all);
  return measure;
}

Numbers::Entry setting_entry(const NumberSpec& spec, const ChartRuns& runs) {
  const QString key = text_of(spec.setting);
  require_setting(runs, key);
  const Grid grid = grid_by_settings(runs, Equality::Any);
  const auto first_shown = std::ranges::find(grid.columns, true, &Grid::Column::shown);
  const ChartRun& run =
      *grid.columns[spec.config.empty() ? first_shown->baseline : column_for(grid, spec.config, false)].run;
  const std::optional<QString> value = run.setting(key);
  if (!value) throw InputError((run.label + " has no setting " + key).toStdString());
  return {text_of(spec.name), setting_text(key, *value), {amount_of_setting(*value).value_or(NAN)}, key};
}

Numbers::Entry listed_entry(const NumberSpec& spec, const ChartRuns& runs, Notes& notes) {
  if (!spec.setting.empty()) return setting_entry(spec, runs);
  const bool relative = spec.form == Form::Times || spec.form == Form::Gain || spec.form == Form::Saving;
  const Results results = results_of(runs, {.formula = spec.formula,
                                            .absolute = relative ? std::optional{false} : spec.absolute,
                                            .mean = spec.mean,
                                            .needs_mean = true,
                                            .explain_errors = false,
                                            .missing = "No value"});
  if (relative && !results.normalized)
    throw InputError(("this form needs a baseline to compare with. " + results.notes.lines().join(' '))
                         .trimmed()
                         .chopped(1)
                         .toStdString());
  notes.add(results.notes);
  const std::size_t column = column_for(results.grid, spec.config, results.normalized);
  const Results::Row& row = row_for(results, spec, column);
  Measure measure = marked_cell(results, row, column);
  if (std::isnan(measure.value))
    throw InputError(
        marked(row.name + " has no value on " + results.grid.columns[column].name, measure.mark).toStdString());
  const bool is_end = spec.of == NumberSpec::Of::Low || spec.of == NumberSpec::Of::High;
  if (is_end && !measure.has_error()) throw InputError("an interval needs a sweep with two seeds or more");
  // The least that is saved is the most that is left.
  const bool is_low = (spec.of == NumberSpec::Of::Low) != (spec.form == Form::Saving);
  if (is_end) measure = {.value = is_low ? measure.low : measure.high, .mark = measure.mark};
  const QString meaning = results.quantity + ": " + row.name + " / " + results.grid.columns[column].name;
  if (spec.of == NumberSpec::Of::Benchmark) return {text_of(spec.name), row.name, {measure.value}, meaning};
  return {text_of(spec.name), text_in_form(measure.value, spec.form, results, spec.digits), measure, meaning};
}

/// "LTwoHitRate" for "L2 hit rate".
QString macro_word(const QString& text) {
  static const QStringList digits = QString{"Zero One Two Three Four Five Six Seven Eight Nine"}.split(' ');
  QString word;
  bool starts = true;
  for (const QChar letter : text.normalized(QString::NormalizationForm_KD)) {
    const bool is_letter = letter.unicode() < 128 && letter.isLetter();
    if (letter >= '0' && letter <= '9') word += digits[letter.digitValue()];
    if (is_letter) word += starts ? letter.toUpper() : letter;
    starts = !is_letter && !letter.isMark();
  }
  return word;
}

void add_every_bar(const Figure& panel, Numbers& numbers) {
  const std::optional<ChartSpec>& chart = panel.recipe.chart;
  if (!chart || chart->kind != ChartSpec::Kind::Bars)
    throw InputError("macros are made of bars, such as -m speedup:bars");
  const Results results = results_of(*panel.runs, query_of(panel.recipe));
  const QString quantity = !panel.recipe.y_label.empty() ? text_of(panel.recipe.y_label)
                           : results.is_speedup          ? "Speedup"
                                                         : metric_title(chart->formula);
  for (const Results::Row& row : results.rows) {
    for (const std::size_t column : results.shown_columns()) {
      const Measure measure = marked_cell(results, row, column);
      const QString& config = results.grid.columns[column].name;
      if (std::isnan(measure.value) || (results.normalized && results.grid.columns[column].baseline == column))
        continue;
      const auto add = [&](const char* ending, Form form) {
        numbers.entries.push_back({macro_word(quantity + ' ' + row.name + ' ' + config) + ending,
                                   text_in_form(measure.value, form, results, chart->digits), measure,
                                   results.quantity + ": " + row.name + " / " + config});
      };
      add("", Form::Automatic);
      if (results.normalized)
        add(results.is_speedup ? "Gain" : "Saving", results.is_speedup ? Form::Gain : Form::Saving);
    }
  }
}

}  // namespace

Numbers numbers_of(const Figure& figure) {
  Numbers numbers;
  Notes notes;
  for (const NumberSpec& spec : figure.recipe.numbers) try {
      numbers.entries.push_back(listed_entry(spec, *figure.runs, notes));
    } catch (const InputError& error) {
      throw InputError("the number " + spec.name + ": " + error.what());
    }
  numbers.notes = notes.lines();
  if (!figure.recipe.numbers.empty()) return numbers;

  for (const Figure& panel : figure.panels.empty() ? std::span{&figure, 1} : std::span{figure.panels})
    add_every_bar(panel, numbers);
  std::map<QString, QString> meanings;
  for (const Numbers::Entry& entry : numbers.entries) {
    if (const auto [other, is_new] = meanings.try_emplace(entry.name, entry.meaning); !is_new)
      throw InputError(("\"" + other->second + "\" and \"" + entry.meaning + "\" would both be the macro \\" +
                        entry.name + "; rename one")
                           .toStdString());
  }
  numbers.notes = figure_notes(figure);
  return numbers;
}

QString latex_of(const Numbers& numbers) {
  QString text;
  for (const Numbers::Entry& entry : numbers.entries) {
    const QString mark = entry.measure.mark.isEmpty() ? "" : "\\WarpsightMark{" + latex_text(entry.measure.mark) + '}';
    // A number does not part from its unit at the end of a line.
    const QString value = entry.text[0].isDigit() ? latex_text(entry.text).replace(' ', '~') : latex_text(entry.text);
    text += "\\newcommand{\\" + entry.name + "}{" + value + mark + "}% " + entry.meaning.simplified() + '\n';
  }
  return (text.contains("\\WarpsightMark") ? "\\providecommand{\\WarpsightMark}[1]{~(#1)}%\n" : "") + text;
}

}  // namespace warpsight::gui
