#include "gui/model/table_model.h"

#include <QStringList>
#include <algorithm>
#include <numeric>

#include "gui/model/format.h"

namespace warpsight::gui {

Cell amount_cell(const QString& text, double value) {
  return {text, value, value > 0 ? Cell::Tone::Plain : Cell::Tone::Faint};
}

int TableModel::position_of(std::size_t row) const {
  return int(order_.empty() ? row : std::find(order_.begin(), order_.end(), row) - order_.begin());
}

void TableModel::set_column_title(int column, const QString& title) {
  columns_[column].title = title;
  Q_EMIT headerDataChanged(Qt::Horizontal, column, column);
}

void TableModel::sort_by(int column) {
  replace([&] {
    ascending_ = column == sorted_by_ ? !ascending_ : !columns_[column].numeric;
    sorted_by_ = column;
  });
}

QString TableModel::csv() const {
  QStringList lines, fields;
  for (const Column& column : columns_) fields << csv_text(column.title);
  lines << fields.join(',');
  for (int position = 0; position < rowCount(); ++position) {
    fields.clear();
    for (int column = 0; column < columnCount(); ++column) {
      const Cell field = cell_at(index(position, column));
      fields << (std::isnan(field.value) && field.text != "–" ? csv_text(field.text) : csv_number(field.value));
    }
    lines << fields.join(',');
  }
  return lines.join('\n') + '\n';
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
  if (index.isValid() && role == Qt::DisplayRole) return cell_at(index).text;
  if (index.isValid() && role == Qt::ToolTipRole) return plain_tip(cell_at(index).tip);
  return {};
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) return {};
  const Column& column = columns_[section];
  if (role == Qt::DisplayRole) return column.title + (section != sorted_by_ ? "" : ascending_ ? " ↑" : " ↓");
  if (role == Qt::ToolTipRole) return plain_tip(column.tip.isEmpty() ? column.title : column.tip);
  if (role == Qt::TextAlignmentRole) return int(Qt::AlignVCenter | (column.numeric ? Qt::AlignRight : Qt::AlignLeft));
  return {};
}

void TableModel::replace(const std::function<void()>& change) {
  beginResetModel();
  change();
  arrange();
  endResetModel();
}

void TableModel::arrange() {
  if (sorted_by_ < 0) return;
  std::vector<std::pair<double, QString>> keys;
  for (std::size_t row = 0; row < size(); ++row) {
    const Cell key = cell(row, sorted_by_);
    keys.emplace_back(std::isnan(key.value) ? -1 : key.value, key.text);
  }
  order_.resize(keys.size());
  std::iota(order_.begin(), order_.end(), 0);
  std::stable_sort(order_.begin(), order_.end(),
                   [&](std::size_t a, std::size_t b) { return ascending_ ? keys[a] < keys[b] : keys[b] < keys[a]; });
}

void PlainTableModel::set_rows(std::size_t count, Source source) {
  replace([&] {
    count_ = count;
    source_ = std::move(source);
  });
}

}  // namespace warpsight::gui
