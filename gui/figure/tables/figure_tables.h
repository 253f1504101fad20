#pragma once

#include "gui/figure/figure.h"

// A whole figure's numbers as a file's text. Panels with the same rows stand side by side, and any others one below
// another. These throw InputError.

namespace warpsight::gui {

QString figure_latex(const Figure& figure);
QString figure_markdown(const Figure& figure);
/// A chart's notes follow, each on a line that starts with "#".
QString figure_csv(const Figure& figure);

/// Each as a line that starts with "#", and is one field.
QString csv_comments(const QStringList& lines);

}  // namespace warpsight::gui
