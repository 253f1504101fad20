#pragma once

#include <QStringList>

#include "gui/figure/panel_fit.h"
#include "gui/model/recipe.h"
#include "gui/model/scale.h"
#include "gui/render/shapes.h"

namespace warpsight::gui {

/// The legend, ticks and titles around a chart's plot. We lay them out ourselves: at a column's width, Qt Charts cuts
/// labels to "...", and it reads them as markup.
class ChartFrame {
 public:
  /// What the recipe does not override.
  struct Content {
    QString across, up;
    Scale scale;  ///< Upright.
    std::vector<LegendEntry> legend;
    /// Labels along the foot, at shares of the plot's width. They slant or stand upright if they would collide, and
    /// some are left out if that is not enough.
    std::vector<std::pair<double, QString>> marks;
    bool ticked = true;
    /// A second row, for groups of bars.
    std::vector<std::pair<double, QString>> headings;
    /// The marks are steps of a scale, so those that are left out when there are too many can be guessed.
    bool ordered = false;
    /// The upright values are multiples of a baseline's. The scale then grows to whole ticks, with one above 1.
    bool relative = false;
    /// In place of the scale's ticks, at shares of the plot's height from its foot.
    std::vector<std::pair<double, QString>> up_marks;
    double room_at_right = 0;
  };

  /// If `area` has no height, the plot takes its natural one. Throws InputError if the text does not fit.
  ChartFrame(QPainter& painter, const QRectF& area, Content content, const Recipe& recipe, const Ink& ink,
             PanelFit* fit = nullptr);

  const QRectF& area() const { return area_; }
  const QRectF& plot() const { return plot_; }
  const Scale& scale() const { return content_.scale; }
  double y_of(double value) const { return plot_.bottom() - scale().fraction(value) * plot_.height(); }
  double line() const { return line_; }

  /// Before the data.
  void paint_grid() const;
  /// After it.
  void paint_labels() const;
  /// Centred on `anchor`, or ending there if `ends` is set.
  void paint_turned(QPointF anchor, double degrees, const QString& text, bool ends) const;
  QStringList wrapped(const QString& text, double width) const;

 private:
  struct Row {
    double degrees = 0, height = 0;
  };

  void join_figure(const Recipe& recipe, PanelFit& fit);
  void choose_ticks();
  void choose_relative_ticks();
  /// Keeps every nth label if they would collide even upright. Returns n.
  std::size_t thin_out(std::vector<std::pair<double, QString>>& labels) const;
  Row fit_row(const std::vector<std::pair<double, QString>>& labels);
  void paint_row(const std::vector<std::pair<double, QString>>& labels, Row row, double top) const;
  void lay_out(double height);

  QPainter& painter_;
  Ink ink_;
  Content content_;
  double line_;
  QRectF area_, plot_, legend_;
  QStringList across_, up_;
  Row marks_, headings_;
  Scale wanted_;  ///< The scale before it grows to whole ticks.
  bool fixed_low_, fixed_high_;
  std::vector<std::pair<double, QString>> ticks_;  ///< Like `up_marks`.
  PanelFit::Given given_;
};

/// Each in the middle of an equal share of the axis.
std::vector<std::pair<double, QString>> even_marks(const QStringList& labels);

}  // namespace warpsight::gui
