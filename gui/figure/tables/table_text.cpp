// Writes a table as LaTeX, Markdown or CSV.

#include <algorithm>
#include <map>

#include "gui/figure/tables/table.h"

namespace warpsight::gui {
namespace {

bool is_starred(const ResultTable::Cell& cell) { return !cell.measure.mark.isEmpty() && cell.text != "–"; }

bool has_headings(const ResultTable& table) {
  return std::ranges::any_of(table.columns,
                             [](const ResultTable::Column& column) { return !column.heading.isEmpty(); });
}

QString full_name(const ResultTable::Column& column) {
  return column.heading.isEmpty() ? column.name : column.heading + ": " + column.name;
}

QString latex_headings(const ResultTable& table) {
  QStringList cells, rules;
  for (std::size_t first = 0, last = 0; first < table.columns.size(); first = last) {
    const QString& heading = table.columns[first].heading;
    for (last = first + 1; !heading.isEmpty() && last < table.columns.size() && table.columns[last].heading == heading;)
      ++last;
    if (heading.isEmpty()) {
      cells << "";
      continue;
    }
    cells << "\\multicolumn{" + QString::number(last - first) + "}{c}{" + latex_text(heading) + '}';
    rules << QString{"\\cmidrule(%1){%2-%3}"}.arg(last == table.columns.size() ? "l" : "lr").arg(first + 1).arg(last);
  }
  return cells.join(" & ") + " \\\\\n" + rules.join(' ') + '\n';
}

/// pdfLaTeX has none of these in its text fonts.
QString latex_of_greek(QChar letter) {
  static const QStringList small =
      QString{
          "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma "
          "sigma tau upsilon phi chi psi omega"}
          .split(' ');
  const qsizetype index = letter.toLower().unicode() - u'α';
  if (index < 0 || index >= small.size()) return {};
  const QString& name = small[index];
  // The rest are written as the Latin letters that they look like.
  const qsizetype latin = QString{"οΑΒΕΖΗΙΚΜΝΟΡΤΧ"}.indexOf(letter);
  if (latin >= 0) return QString{"oABEZHIKMNOPTX"}[latin];
  return "\\ensuremath{\\" + (letter.isUpper() ? name[0].toUpper() + name.mid(1) : name) + '}';
}

}  // namespace

QString latex_text(const QString& text) {
  // Brackets and stars would be read as options of the \\ or the rule before them.
  static const std::map<char16_t, const char*> spelt{{u'\\', "\\textbackslash{}"},
                                                     {u'^', "\\textasciicircum{}"},
                                                     {u'~', "\\textasciitilde{}"},
                                                     {u'<', "\\textless{}"},
                                                     {u'>', "\\textgreater{}"},
                                                     {u'|', "\\textbar{}"},
                                                     {u'"', "\\texttt{\\char34}"},
                                                     {u'`', "\\texttt{\\char18}"},
                                                     {u'[', "{[}"},
                                                     {u'*', "{*}"},
                                                     {u'±', "\\ensuremath{\\pm}"},
                                                     {u'×', "\\ensuremath{\\times}"},
                                                     {u'−', "\\ensuremath{-}"},
                                                     {u'µ', "\\ensuremath{\\mu}"},
                                                     {u'≤', "\\ensuremath{\\leq}"},
                                                     {u'≥', "\\ensuremath{\\geq}"},
                                                     {u'≈', "\\ensuremath{\\approx}"},
                                                     {u'∞', "\\ensuremath{\\infty}"},
                                                     {u'–', "\\textendash{}"}};
  QString result;
  for (const QChar letter : text) {
    if (const auto found = spelt.find(letter.unicode()); found != spelt.end()) {
      result += found->second;
    } else if (QString{"{}$&#_%"}.contains(letter)) {
      result += QString{'\\'} + letter;
    } else if (const QString greek = latex_of_greek(letter); !greek.isEmpty()) {
      result += greek;
    } else {
      // Two hyphens would become a dash.
      if (letter == '-' && result.endsWith('-')) result += "{}";
      result += letter.isPrint() ? letter : ' ';
    }
  }
  return result;
}

QString markdown_text(const QString& text) {
  QString result;
  for (const QChar letter : text) {
    if (QString{"\\|*_`[]<>&~$#"}.contains(letter)) result += '\\';
    result += letter.isPrint() ? letter : ' ';
  }
  return result;
}

QString latex_of(const ResultTable& table) {
  QString alignment;
  QStringList names;
  for (const ResultTable::Column& column : table.columns) {
    alignment += column.numeric ? 'r' : 'l';
    names << latex_text(column.name);
  }
  // Long descriptions would be wider than a paper's column.
  constexpr qsizetype longest_line = 40;
  const bool wraps = alignment == "ll" && std::ranges::any_of(table.rows, [](const ResultTable::Row& row) {
                       return row.cells[1].text.size() > longest_line;
                     });
  if (wraps) alignment = "lp{0.62\\linewidth}";
  QString text = "\\begin{tabular}{@{}" + alignment + "@{}}\n\\toprule\n" +
                 (has_headings(table) ? latex_headings(table) : "") + names.join(" & ") + " \\\\\n\\midrule\n";
  for (const ResultTable::Row& row : table.rows) {
    QStringList cells;
    for (const ResultTable::Cell& cell : row.cells) {
      const QString own = latex_text(cell.text);
      const bool is_name = &cell == row.cells.data();
      // The star hangs out of a column of numbers, whose digits then stay in line.
      cells << (row.is_mean && is_name ? "\\textit{" + own + '}' : own) + (!is_starred(cell) ? ""
                                                                           : is_name         ? "$^*$"
                                                                                             : "\\rlap{$^*$}");
    }
    if (wraps) cells[1].prepend("\\raggedright ");
    text += (row.starts_section ? "\\midrule\n" : "") + cells.join(" & ") + (wraps ? " \\tabularnewline\n" : " \\\\\n");
  }
  return text + "\\bottomrule\n\\end{tabular}%\n";
}

QString markdown_of(const ResultTable& table) {
  // A heading over all the numbers stands once, in the corner.
  const bool one_heading =
      table.columns.size() > 1 && std::ranges::all_of(std::span{table.columns}.subspan(1), [&](auto& column) {
        return !column.heading.isEmpty() && column.heading == table.columns[1].heading;
      });
  QStringList names, rules;
  for (const ResultTable::Column& column : table.columns) {
    names << markdown_text(one_heading ? column.name : full_name(column));
    rules << (column.numeric ? "---:" : ":---");
  }
  if (one_heading) names[0] = markdown_text(table.columns[1].heading) + (names[0].isEmpty() ? "" : " and " + names[0]);
  QString text = "| " + names.join(" | ") + " |\n| " + rules.join(" | ") + " |\n";
  for (const ResultTable::Row& row : table.rows) {
    QStringList cells;
    for (const ResultTable::Cell& cell : row.cells) cells << markdown_text(cell.text + (is_starred(cell) ? "*" : ""));
    if (row.is_mean) cells[0] = "**" + cells[0] + "**";
    text += "| " + cells.join(" | ") + " |\n";
  }
  return text;
}

QString csv_of(const ResultTable& table, const QString& first_heading) {
  std::vector<std::size_t> with_errors;
  QString csv = first_heading;
  for (std::size_t column = 1; column < table.columns.size(); ++column) {
    csv += ',' + csv_text(full_name(table.columns[column]));
    if (std::ranges::any_of(table.rows,
                            [&](const ResultTable::Row& row) { return row.cells[column].measure.has_error(); }))
      with_errors.push_back(column);
  }
  for (const std::size_t column : with_errors) {
    for (const char* end : {" low", " high"}) csv += ',' + csv_text(full_name(table.columns[column]) + end);
  }
  for (const ResultTable::Row& row : table.rows) {
    QStringList fields;
    for (std::size_t column = 0; column < row.cells.size(); ++column)
      fields << (table.columns[column].numeric ? csv_number(row.cells[column].measure.value)
                                               : csv_text(row.cells[column].text));
    for (const std::size_t column : with_errors)
      fields << csv_number(row.cells[column].measure.low) << csv_number(row.cells[column].measure.high);
    csv += '\n' + fields.join(',');
  }
  return csv + '\n';
}

}  // namespace warpsight::gui
