#pragma once

#include "gui/model/recipe.h"
#include "gui/views/window/form_fields.h"

namespace warpsight::gui {

/// What one panel of a figure shows.
class PanelForm : public FormPart {
 public:
  /// `contents` is of the recipe's first log.
  PanelForm(const Recipe& recipe, std::shared_ptr<const Contents> contents, std::function<void()> on_change);

  /// Only one of several has a title and a span.
  void set_alone(bool alone);
  /// Fills in the recipe's content, labels and limits. Throws InputError if a field is wrong.
  void read(Recipe& recipe) const;

 private:
  QWidget* make_track_fields();
  QWidget* make_chart_fields();
  void show_fields();
  void read_tracks(Recipe& recipe) const;
  ChartSpec read_chart() const;

  Recipe base_;
  std::shared_ptr<const Contents> contents_;
  bool alone_ = true;
  QComboBox *kind_ = nullptr, *span_ = nullptr, *align_ = nullptr, *scale_ = nullptr, *mean_ = nullptr,
            *errors_ = nullptr;
  QLineEdit *title_ = nullptr, *x_label_ = nullptr, *y_label_ = nullptr, *time_step_ = nullptr;
  QLineEdit *metric_ = nullptr, *against_ = nullptr, *against_up_ = nullptr, *low_ = nullptr, *high_ = nullptr;
  QCheckBox *side_by_side_ = nullptr, *values_ = nullptr;
  QTableWidget* tracks_ = nullptr;
  QPlainTextEdit *notes_ = nullptr, *parts_ = nullptr;
  QWidget *track_fields_ = nullptr, *chart_fields_ = nullptr;
};

}  // namespace warpsight::gui
