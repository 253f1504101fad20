#pragma once

#include "gui/figure/figure.h"

class QPainter;

namespace warpsight::gui {

/// Paints a figure's panels in a grid, under one legend and above their notes. Returns the height used, which is the
/// natural one if `area` has none. Throws InputError, which names the panel, if one is too small.
double paint_panels(QPainter& painter, const QRectF& area, const Figure& figure, const Ink& ink);

/// Those of all panels, each once, with the letters of its panels unless it is true of all.
QStringList panels_notes(const Figure& figure);

/// "(a)" for 0.
QString panel_letter(std::size_t index);

/// Gives what `action` throws the panel's letter.
template <class Action>
auto in_panel(std::size_t index, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    const QString cause =
        QString{error.what()}.replace("the figure is too small for its text; make it larger",
                                      "it is too small for its text; use fewer columns, or make the figure larger");
    throw InputError(("panel " + panel_letter(index) + ": " + cause).toStdString());
  }
}

}  // namespace warpsight::gui
