#pragma once

#include <QColor>
#include <array>

#include "gui/model/track_spec.h"

namespace warpsight::gui {

struct Theme {
  bool dark = false;
  QColor window;  ///< Side panels and bars.
  QColor base;    ///< Behind plots and tables.
  QColor raised;  ///< Buttons and cards.
  QColor rule;
  QColor text, faint;
  QColor accent, warning, good;
  QColor keyword, literal;  ///< In source code.
};

const Theme& dark_theme();
const Theme& light_theme();
const Theme& paper_theme();

QColor with_alpha(QColor colour, int alpha);
QColor mix(const QColor& from, const QColor& to, double share);
/// Black or white, whichever reads better on `background`.
QColor text_on(const QColor& background);

/// Okabe and Ito's palette, which colour-blind readers can tell apart, and then shades of it.
QColor series_colour(std::size_t index);
/// `group` is an index into `state_groups`.
QColor state_colour(std::size_t group);

using ColourTable = std::array<QRgb, 256>;
const ColourTable& colour_table(ColourMap map);
inline QRgb colour_at(const ColourTable& table, double fraction) { return table[std::size_t(fraction * 255.999)]; }

/// How painters draw: on a screen, or in a figure.
struct Ink {
  const Theme* theme = nullptr;
  double unit = 1;      ///< The painter's units in what would be a pixel of an ordinary screen.
  bool vector = false;  ///< Few large shapes for a file, in place of the many small ones that raster quickly.
  bool greyscale = false;

  /// For the `index`th area of a plot, which is `colour` unless greys and hatching stand in.
  QColor fill(const QColor& colour, std::size_t index) const;
};

}  // namespace warpsight::gui
