#pragma once

#include <QStringList>
#include <optional>

#include "gui/model/alignment.h"

class QRect;
class QWidget;

namespace warpsight::gui {

/// The options of `warpsight view`.
struct ViewOptions {
  QStringList logs;
  QString screenshot, theme, size, layout, tab;
  std::optional<log::Range> range, selection;
  bool compare = false;
  Comparing comparing;
};

/// Runs the window until it is closed, or saves its screenshot. Throws InputError on bad input.
int view(const ViewOptions& options);

/// Keeps the window and its frame within `screen`. One that is too large for that is maximized.
void fit_on_screen(QWidget& window, const QRect& screen);

}  // namespace warpsight::gui
