#include "gui/figure/tables/figure_tables.h"

#include <QRegularExpression>

#include "gui/figure/diagram.h"
#include "gui/figure/panels.h"
#include "gui/figure/tables/chart_csv.h"
#include "gui/figure/tables/numbers.h"
#include "gui/figure/time_frames.h"

namespace warpsight::gui {
namespace {

ResultTable table_of_panel(const Figure& panel) {
  if (panel.diagram) throw InputError("this chart makes no table; write its values as .csv");
  if (!panel.recipe.chart)
    throw InputError("tracks are over time, and make no table; ask for bars, or write their values as .csv");
  return table_of(chart_data(panel), panel.recipe);
}

ResultTable table_of(const Numbers& numbers) {
  ResultTable table{{{"Name", {}, false}, {"text", {}, false}, {"value"}, {"meaning", {}, false}}};
  for (const Numbers::Entry& entry : numbers.entries) {
    table.rows.push_back({{{entry.name},
                           {marked(entry.text, entry.measure.mark)},
                           {csv_number(entry.measure.value), {entry.measure.value}},
                           {entry.meaning}}});
  }
  return table;
}

std::vector<ResultTable> tables_of(const Figure& figure) {
  if (!figure.recipe.numbers.empty()) return {table_of(numbers_of(figure))};
  if (figure.panels.empty()) return {table_of_panel(figure)};
  std::vector<ResultTable> tables;
  for (const Figure& panel : figure.panels)
    tables.push_back(in_panel(tables.size(), [&] { return table_of_panel(panel); }));
  if (const std::optional<ResultTable> joined = side_by_side(tables)) return {*joined};
  for (std::size_t index = 0; index < tables.size(); ++index)
    tables[index].title = (panel_letter(index) + ' ' + tables[index].title).trimmed();
  return tables;
}

/// Tables that stand side by side have no letters for their notes to name.
QStringList table_notes(const Figure& figure, std::size_t tables) {
  QStringList notes = figure_notes(figure);
  if (tables == 1 && !figure.panels.empty()) {
    notes.clear();
    for (const Figure& panel : figure.panels) notes << figure_notes(panel);
    notes.removeDuplicates();
    // One may only add to another, as that of error bars does to that of seeds.
    const QString all = notes.join(' ');
    notes.removeIf([&](const QString& note) { return all.contains(note.chopped(1) + "; errors"); });
  }
  return notes.replaceInStrings(QRegularExpression{R"(^(\(\S+\) )?No (bar|point))"}, "\\1No value");
}

QString csv_of_panels(const Figure& figure) {
  std::vector<ResultTable> tables;
  QString apart;
  for (std::size_t index = 0; index < figure.panels.size(); ++index) {
    const Figure& panel = figure.panels[index];
    apart +=
        (index > 0 ? "\n" : "") + csv_comments({(panel_letter(index) + ' ' + text_of(panel.recipe.title)).trimmed()});
    apart += in_panel(index, [&] {
      if (!panel.recipe.chart) return time_figure_csv(panel);
      if (panel.diagram) return panel.diagram->csv();
      const ChartData data = chart_data(panel);
      if (const auto* bars = std::get_if<BarData>(&data)) {
        tables.push_back(raw_table(*bars));
        tables.back().title = text_of(panel.recipe.title);
        if (bars->series.size() == 1) tables.back().columns[1].name = bars->quantity;
      }
      return chart_csv(data, panel.recipe);
    });
  }
  const std::optional<ResultTable> joined = tables.size() == figure.panels.size() ? side_by_side(tables) : std::nullopt;
  return joined ? csv_of(*joined, "group") + csv_comments(table_notes(figure, 1))
                : apart + csv_comments(figure_notes(figure));
}

}  // namespace

QString figure_latex(const Figure& figure) {
  QString text = "% " + origin_lines(figure.origins).join("\n% ") + '\n';
  if (figure.recipe.macros || !figure.recipe.numbers.empty()) {
    const Numbers numbers = numbers_of(figure);
    for (const QString& note : numbers.notes) text += "% " + note.simplified() + '\n';
    return text + latex_of(numbers);
  }
  const std::vector<ResultTable> tables = tables_of(figure);
  for (const ResultTable& table : tables) {
    if (&table != tables.data()) text += "\\par\\medskip\n";
    if (tables.size() > 1) text += latex_text(table.title) + "\\par\\smallskip\n";
    text += latex_of(table);
  }
  QStringList notes;
  for (const QString& note : table_notes(figure, tables.size())) notes << latex_text(note);
  return notes.isEmpty() ? text : text + "\\par\\smallskip{\\footnotesize " + notes.join(' ') + "\\par}%\n";
}

QString figure_markdown(const Figure& figure) {
  // A comment ends at the first ">" after two hyphens.
  QString text = "<!-- " + origin_lines(figure.origins).join('\n').replace('>', "&gt;") + " -->\n";
  const std::vector<ResultTable> tables = tables_of(figure);
  if (!figure.recipe.title.empty()) text += "\n**" + markdown_text(text_of(figure.recipe.title)) + "**\n";
  for (const ResultTable& table : tables)
    text += '\n' + (tables.size() > 1 ? markdown_text(table.title) + "\n\n" : "") + markdown_of(table);
  for (const QString& note : table_notes(figure, tables.size())) text += '\n' + markdown_text(note) + '\n';
  return text;
}

QString figure_csv(const Figure& figure) {
  if (!figure.panels.empty()) return csv_of_panels(figure);
  if (!figure.recipe.numbers.empty()) {
    const Numbers numbers = numbers_of(figure);
    return csv_of(table_of(numbers), "name") + csv_comments(numbers.notes);
  }
  if (!figure.recipe.chart) return time_figure_csv(figure);
  if (figure.diagram) return figure.diagram->csv() + csv_comments(figure.diagram->notes());
  const ChartData data = chart_data(figure);
  return chart_csv(data, figure.recipe) + csv_comments(notes_of(data));
}

QString csv_comments(const QStringList& lines) {
  QString text;
  for (QString line : lines) text += "# " + line.remove(QRegularExpression{R"([,"\r\n])"}) + '\n';
  return text;
}

}  // namespace warpsight::gui
