#pragma once

#include <QWidget>

#include "gui/model/model.h"

namespace warpsight::gui {

/// A view that answers for the selection, or for the whole run if there is none. While hidden, it asks the log nothing.
class Panel : public QWidget {
 protected:
  Panel(Model& model, const char* name);

  virtual void refresh() = 0;
  /// Calls `refresh` now, or when the panel is next shown.
  void invalidate();
  /// The same for a log that has grown. A running one does so several times a second, when tracks come first.
  void invalidate_soon(bool running);

  Model& model_;
  Request request_;

 private:
  void showEvent(QShowEvent*) override;
  void changeEvent(QEvent* event) override;

  bool stale_ = true;
  QTimer growth_;
};

}  // namespace warpsight::gui
