#pragma once

#include <QWidget>
#include <functional>
#include <optional>

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLineEdit;
class QPlainTextEdit;
class QTableWidget;

namespace warpsight::gui {

/// A part of the export dialog's form. The fields that it makes report each change.
class FormPart : public QWidget {
 protected:
  explicit FormPart(std::function<void()> on_change) : on_change_(std::move(on_change)) {}

  QLineEdit* text_field(const QString& name, const QString& text, const QString& hint);
  QPlainTextEdit* lines_field(const QString& name, const QStringList& lines, const QString& hint);
  QComboBox* choice_field(const QString& name, const QStringList& choices, int chosen = 0);
  QCheckBox* check_field(const QString& text, bool checked);
  /// Its first column stretches.
  QTableWidget* table_field(const QString& name, int rows, const QStringList& headings, int column_width);

  std::function<void()> on_change_;
};

QFormLayout* form_in(QWidget* parent);
/// With labels of one width, so that the fields of several forms line up.
void add_field(QFormLayout& form, const QString& name, QWidget* field);
/// With its label.
void show_field(QWidget* field, bool shown);
/// Nothing if it is empty. Throws InputError if it is no number.
std::optional<double> number_in(const QString& text);
QStringList lines_in(const QPlainTextEdit& edit);

}  // namespace warpsight::gui
