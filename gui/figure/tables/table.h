#pragma once

#include <QStringList>

#include "gui/figure/chart_data.h"

namespace warpsight::gui {

/// A chart's numbers as people read them.
struct ResultTable {
  struct Column {
    QString name;
    QString heading;  ///< Neighbours with the same one stand under it together.
    bool numeric = true;
  };

  struct Cell {
    QString text;
    Measure measure;  ///< What the text is rounded from.
  };

  struct Row {
    std::vector<Cell> cells;
    bool is_mean = false, starts_section = false;
  };

  std::vector<Column> columns;
  std::vector<Row> rows;
  QString title;
};

ResultTable table_of(const ChartData& data, const Recipe& recipe);

/// One table with the columns of all, if they have the same rows but for their means.
std::optional<ResultTable> side_by_side(const std::vector<ResultTable>& tables);

/// A `tabular` for the package booktabs.
QString latex_of(const ResultTable& table);
QString markdown_of(const ResultTable& table);
/// With the numbers unrounded, and the ends of their error bars in columns of their own.
QString csv_of(const ResultTable& table, const QString& first_heading);

/// Text that stays text.
QString latex_text(const QString& text);
QString markdown_text(const QString& text);

}  // namespace warpsight::gui
