#include "gui/views/panels/panel.h"

#include <QEvent>

namespace warpsight::gui {

Panel::Panel(Model& model, const char* name) : model_(model) {
  setObjectName(name);
  connect(&model.document(), &Document::changed, this, &Panel::invalidate);
  connect(&model.viewport(), &Viewport::selection_changed, this, &Panel::invalidate);
  connect(&model.viewport(), &Viewport::clock_changed, this, &Panel::invalidate);
  connect(&model, &Model::formulas_changed, this, &Panel::invalidate);
}

void Panel::invalidate() {
  stale_ = !isVisible();
  if (!stale_) refresh();
}

void Panel::showEvent(QShowEvent*) {
  if (std::exchange(stale_, false)) refresh();
}

void Panel::changeEvent(QEvent* event) {
  if (event->type() == QEvent::StyleChange) invalidate();
}

}  // namespace warpsight::gui
