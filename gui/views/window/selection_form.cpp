#include "gui/views/window/selection_form.h"

#include <QComboBox>
#include <QFormLayout>
#include <QHeaderView>
#include <QPlainTextEdit>
#include <QTableWidget>

#include "gui/figure/commands/plot_options.h"
#include "gui/model/format.h"
#include "support/error.h"

namespace warpsight::gui {
namespace {

enum NameColumn : std::uint8_t { OwnName, NewName, SuiteName };

/// As the user has dragged them.
std::vector<int> ticked_rows(const QTableWidget& table) {
  std::vector<int> rows;
  for (int place = 0; place < table.rowCount(); ++place) {
    const int row = table.verticalHeader()->logicalIndex(place);
    if (table.item(row, OwnName)->checkState() == Qt::Checked) rows.push_back(row);
  }
  return rows;
}

/// None if they are all there in the sweep's order, so that the recipe follows a sweep that grows.
std::vector<std::string> chosen_names(const QTableWidget& table, const char* noun, Renames& renames) {
  const std::vector<int> rows = ticked_rows(table);
  if (rows.empty()) throw InputError(std::string{"Tick at least one "} + noun + '.');
  std::vector<std::string> names;
  for (const int row : rows) names.push_back(table.item(row, OwnName)->text().toStdString());
  for (int row = 0; row < table.rowCount(); ++row) {
    if (const QString name = table.item(row, NewName)->text().trimmed(); !name.isEmpty())
      renames.emplace_back(table.item(row, OwnName)->text().toStdString(), name.toStdString());
  }
  return std::ssize(rows) == table.rowCount() && std::ranges::is_sorted(rows) ? std::vector<std::string>{} : names;
}

}  // namespace

SelectionForm::SelectionForm(const std::vector<RunRole>& roles, std::function<void()> on_change)
    : FormPart(std::move(on_change)) {
  QStringList benchmarks, configs;
  for (const RunRole& role : roles) {
    if (benchmarks.isEmpty() || benchmarks.back() != role.benchmark) {
      benchmarks << role.benchmark;
      sweeps_suites_ << role.suite;
    }
    configs << role.config;
  }
  configs.removeDuplicates();
  benchmarks_ = name_table("figure benchmarks", benchmarks, {"benchmark", "shown as", "suite"});
  for (int row = 0; row < benchmarks_->rowCount(); ++row)
    benchmarks_->item(row, SuiteName)->setText(sweeps_suites_[row]);
  configs_ = name_table("figure configs", configs, {"configuration", "shown as"});

  QFormLayout& form = *form_in(this);
  form.addRow(benchmarks_);
  form.addRow(configs_);
  add_field(form, "Baseline", baseline_ = choice_field("figure baseline", QStringList{"The sweep's own"} + configs));
  add_field(form, "Only", where_ = lines_field("figure where", {}, "SETTING=VALUE on each line"));
}

QTableWidget* SelectionForm::name_table(const QString& name, const QStringList& names, const QStringList& headings) {
  QTableWidget* table = table_field(name, int(names.size()), headings, 96);
  table->setToolTip("Drag a row by its handle to move it, and double-click a cell to edit it");
  table->setStyleSheet("QTableCornerButton::section { background: transparent; border: none; }");
  table->verticalHeader()->show();
  table->verticalHeader()->setSectionsMovable(true);
  table->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
  table->setVerticalHeaderLabels(QStringList(names.size(), "≡"));
  connect(table->verticalHeader(), &QHeaderView::sectionMoved, this, on_change_);
  for (int row = 0; row < table->rowCount(); ++row) {
    for (int column = 0; column < table->columnCount(); ++column) table->setItem(row, column, new QTableWidgetItem);
    QTableWidgetItem& own = *table->item(row, OwnName);
    own.setText(names[row]);
    own.setFlags(own.flags() & ~Qt::ItemIsEditable);
    own.setCheckState(Qt::Checked);
  }
  return table;
}

Selection SelectionForm::selection() const {
  Selection made;
  made.benchmarks = chosen_names(*benchmarks_, "benchmark", made.renames);
  made.configs = chosen_names(*configs_, "configuration", made.renames);
  if (baseline_->currentIndex() > 0) made.baseline = baseline_->currentText().toStdString();
  for (const QString& line : lines_in(*where_))
    made.where.push_back(parse_named(line.toStdString(), "A filter is written SETTING=VALUE"));
  bool changed = false;
  for (const int row : ticked_rows(*benchmarks_)) {
    const std::string suite = benchmarks_->item(row, SuiteName)->text().trimmed().toStdString();
    changed |= text_of(suite) != sweeps_suites_[row];
    if (suite.empty()) continue;
    auto known = std::ranges::find(made.suites, suite, &NamedList::name);
    if (known == made.suites.end()) known = made.suites.insert(known, {suite});
    known->members.push_back(benchmarks_->item(row, OwnName)->text().toStdString());
  }
  if (!changed) made.suites.clear();
  return made;
}

}  // namespace warpsight::gui
