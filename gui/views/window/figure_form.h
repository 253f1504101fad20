#pragma once

#include <QWidget>
#include <functional>

#include "gui/model/recipe.h"

class QCheckBox;
class QComboBox;
class QDoubleSpinBox;
class QFormLayout;
class QLineEdit;
class QPlainTextEdit;
class QTableWidget;

namespace warpsight::gui {

/// Everything about a figure that the export dialog lets the user change.
class FigureForm : public QWidget {
 public:
  /// `contents` is of the recipe's first log.
  FigureForm(const Recipe& recipe, std::shared_ptr<const Contents> contents, std::function<void()> on_change);

  /// Throws InputError if a field is wrong.
  Recipe recipe() const;

 private:
  QLineEdit* text_field(const QString& name, const QString& text, const QString& hint);
  QDoubleSpinBox* size_field(double least, double most, double step, const QString& unit);
  QWidget* make_track_fields();
  QWidget* make_chart_fields();
  void add_log_fields(QFormLayout& form);
  void show_fields();
  void read_tracks(Recipe& recipe) const;

  Recipe base_;
  std::shared_ptr<const Contents> contents_;
  std::function<void()> on_change_;
  QComboBox *kind_ = nullptr, *style_ = nullptr, *align_ = nullptr, *scale_ = nullptr;
  QDoubleSpinBox *width_ = nullptr, *height_ = nullptr, *font_size_ = nullptr;
  QLineEdit *title_ = nullptr, *x_label_ = nullptr, *time_step_ = nullptr;
  QLineEdit *metric_ = nullptr, *against_ = nullptr, *y_label_ = nullptr, *low_ = nullptr, *high_ = nullptr;
  QCheckBox *legend_ = nullptr, *side_by_side_ = nullptr;
  QTableWidget* tracks_ = nullptr;
  QPlainTextEdit *notes_ = nullptr, *labels_ = nullptr;
  QWidget *track_fields_ = nullptr, *chart_fields_ = nullptr;
};

}  // namespace warpsight::gui
