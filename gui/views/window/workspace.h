#pragma once

#include <QWidget>

#include "gui/model/model.h"

class QLabel;
class QSplitter;
class QTabWidget;

namespace warpsight::gui {

/// Everything that the window shows of one log, or why that cannot be opened.
class Workspace : public QWidget {
 public:
  Workspace(Worker& worker, const QString& path, const QString& label, Document::Access beside = {});
  ~Workspace() override;

  /// Null until the log has opened.
  Model* opened() { return model_.document().contents() ? &model_ : nullptr; }
  Model& model() { return model_; }

  /// The names of the lower tabs are also those of their panels. Returns whether there is such a tab.
  bool show_tab(const QString& name);
  QStringList tab_names() const;
  /// Hides the side panels and tabs, or brings them back.
  void toggle_panels();

 private:
  void build();
  void show_problem();
  void update_tabs();

  Model model_;
  QLabel* problem_;
  QSplitter* columns_ = nullptr;
  QWidget* breaks_ = nullptr;
  QTabWidget* tabs_ = nullptr;
};

}  // namespace warpsight::gui
