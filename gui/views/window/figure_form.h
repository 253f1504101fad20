#pragma once

#include "gui/model/recipe.h"
#include "gui/views/window/form_fields.h"

class QDoubleSpinBox;
class QTabWidget;

namespace warpsight::gui {

class PanelForm;
class SelectionForm;

/// Everything about a figure that the export dialog lets the user change.
class FigureForm : public FormPart {
 public:
  /// `contents` is of the recipe's first log.
  FigureForm(const Recipe& recipe, std::shared_ptr<const Contents> contents, std::function<void()> on_change);

  /// Throws InputError if a field is wrong.
  Recipe recipe() const;

 private:
  QDoubleSpinBox* size_field(double least, double most, double step, const QString& unit);
  void add_page_fields(QFormLayout& form);
  void add_panel_tabs(QFormLayout& form);
  void add_log_fields(QFormLayout& form);
  void add_panel(const Recipe& start);
  void letter_panels();
  PanelForm& panel(int index) const;

  Recipe base_;
  std::shared_ptr<const Contents> contents_;
  QComboBox *style_ = nullptr, *columns_ = nullptr, *axes_ = nullptr, *each_ = nullptr;
  QDoubleSpinBox *width_ = nullptr, *height_ = nullptr, *font_size_ = nullptr;
  QLineEdit* title_ = nullptr;
  QCheckBox *legend_ = nullptr, *greyscale_ = nullptr;
  QTabWidget* panels_ = nullptr;
  QPlainTextEdit* labels_ = nullptr;
  SelectionForm* selection_ = nullptr;
};

}  // namespace warpsight::gui
