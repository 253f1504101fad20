#include "gui/views/window/form_fields.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QTableWidget>

#include "gui/views/style.h"
#include "support/error.h"

namespace warpsight::gui {

QLineEdit* FormPart::text_field(const QString& name, const QString& text, const QString& hint) {
  auto* edit = new QLineEdit{text};
  edit->setObjectName(name);
  edit->setPlaceholderText(hint);
  connect(edit, &QLineEdit::textChanged, this, on_change_);
  return edit;
}

QPlainTextEdit* FormPart::lines_field(const QString& name, const QStringList& lines, const QString& hint) {
  auto* edit = new QPlainTextEdit{lines.join('\n')};
  edit->setObjectName(name);
  edit->setPlaceholderText(hint);
  edit->setFixedHeight(lines.size() > 2 ? 66 : 48);
  connect(edit, &QPlainTextEdit::textChanged, this, on_change_);
  return edit;
}

QComboBox* FormPart::choice_field(const QString& name, const QStringList& choices, int chosen) {
  auto* box = new QComboBox;
  box->setObjectName(name);
  box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  box->addItems(choices);
  box->setCurrentIndex(chosen);
  connect(box, &QComboBox::currentIndexChanged, this, on_change_);
  return box;
}

QCheckBox* FormPart::check_field(const QString& text, bool checked) {
  auto* box = new QCheckBox{text};
  box->setChecked(checked);
  connect(box, &QCheckBox::toggled, this, on_change_);
  return box;
}

QTableWidget* FormPart::table_field(const QString& name, int rows, const QStringList& headings, int column_width) {
  auto* table = new QTableWidget{rows, int(headings.size())};
  table->setObjectName(name);
  table->setHorizontalHeaderLabels(headings);
  table->setShowGrid(false);
  table->verticalHeader()->hide();
  table->verticalHeader()->setDefaultSectionSize(21);
  table->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
  table->horizontalHeader()->setDefaultSectionSize(column_width);
  table->horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
  table->setFixedHeight(26 + 21 * std::clamp(rows, 1, 8));
  connect(table, &QTableWidget::itemChanged, this, on_change_);
  return table;
}

QFormLayout* form_in(QWidget* parent) {
  auto* form = new QFormLayout{parent};
  form->setContentsMargins(0, 0, 0, 0);
  parent->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
  return form;
}

void add_field(QFormLayout& form, const QString& name, QWidget* field) {
  QLabel* label = plain_label(name);
  label->setFixedWidth(68);
  form.addRow(label, field);
}

void show_field(QWidget* field, bool shown) {
  field->setVisible(shown);
  static_cast<QFormLayout*>(field->parentWidget()->layout())->labelForField(field)->setVisible(shown);
}

std::optional<double> number_in(const QString& text) {
  if (text.trimmed().isEmpty()) return {};
  bool valid = false;
  const double value = text.toDouble(&valid);
  if (!valid || !std::isfinite(value)) throw InputError("“" + text.toStdString() + "” is not a number.");
  return value;
}

QStringList lines_in(const QPlainTextEdit& edit) {
  QStringList lines = edit.toPlainText().split('\n');
  lines.removeIf([](const QString& line) { return line.trimmed().isEmpty(); });
  return lines;
}

}  // namespace warpsight::gui
