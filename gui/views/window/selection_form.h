#pragma once

#include "gui/model/recipe.h"
#include "gui/views/window/form_fields.h"

namespace warpsight::gui {

/// Which of a sweep's benchmarks and configurations a figure shows, in what order, and under what names.
class SelectionForm : public FormPart {
 public:
  /// `roles` are those of all the sweep's runs.
  SelectionForm(const std::vector<RunRole>& roles, std::function<void()> on_change);

  /// Throws InputError if a field is wrong.
  Selection selection() const;

 private:
  QTableWidget* name_table(const QString& name, const QStringList& names, const QStringList& headings);

  QStringList sweeps_suites_;  ///< By benchmark.
  QTableWidget *benchmarks_ = nullptr, *configs_ = nullptr;
  QComboBox* baseline_ = nullptr;
  QPlainTextEdit* where_ = nullptr;
};

}  // namespace warpsight::gui
