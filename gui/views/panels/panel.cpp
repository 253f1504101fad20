#include "gui/views/panels/panel.h"

#include <QEvent>

namespace warpsight::gui {

Panel::Panel(Model& model, const char* name) : model_(model) {
  setObjectName(name);
  growth_.setSingleShot(true);
  connect(&growth_, &QTimer::timeout, this, &Panel::invalidate);
  connect(&model.document(), &Document::changed, this,
          [this] { invalidate_soon(model_.contents().catalog.status == log::Status::Running); });
  connect(&model.viewport(), &Viewport::selection_changed, this, &Panel::invalidate);
  connect(&model.viewport(), &Viewport::clock_changed, this, &Panel::invalidate);
  connect(&model, &Model::formulas_changed, this, &Panel::invalidate);
}

void Panel::invalidate() {
  stale_ = !isVisible();
  if (!stale_) refresh();
}

void Panel::invalidate_soon(bool running) {
  constexpr int live_refresh_ms = 500;
  if (!running) return invalidate();
  if (!growth_.isActive()) growth_.start(live_refresh_ms);
}

void Panel::showEvent(QShowEvent*) {
  if (std::exchange(stale_, false)) refresh();
}

void Panel::changeEvent(QEvent* event) {
  if (event->type() == QEvent::StyleChange) invalidate();
}

}  // namespace warpsight::gui
