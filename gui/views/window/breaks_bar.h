#pragma once

#include <QStringList>

class QWidget;

namespace warpsight::gui {

class Model;

/// A line that says why a live run has paused, and lists its breaks. It is hidden while there is nothing to say.
QWidget* make_breaks_bar(Model& model);

/// Asks for a condition, and sets that break.
void ask_for_break(QWidget* parent, Model& model);
/// Through `warpsight ctl`, since a command answers only once it has taken effect, which may be long.
void steer_run(QWidget* parent, Model& model, const QStringList& command);

}  // namespace warpsight::gui
