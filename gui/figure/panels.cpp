#include "gui/figure/panels.h"

#include <numeric>

#include "gui/figure/charts.h"
#include "gui/figure/shared_legend.h"
#include "gui/figure/time_figure.h"

namespace warpsight::gui {
namespace {

struct PanelPlace {
  const Figure* figure = nullptr;
  std::size_t row = 0, column = 0, span = 1;
  PanelFit fit;
  double height = 0;  ///< Its natural one.

  std::size_t last_column() const { return column + span - 1; }
  bool has_scale() const { return fit.found.scales.contains(fit.found.up_axis); }
};

/// As many as can each be about two inches wide, in rows that are evenly filled.
std::size_t usual_columns(std::size_t cells, double inches) {
  const std::size_t most = std::clamp<std::size_t>(std::size_t(inches / 2.2), 1, 3);
  const std::size_t rows = (cells + most - 1) / most;
  return (cells + rows - 1) / rows;
}

void widen(Scale& scale, const Scale& other) {
  scale = {std::min(scale.low, other.low), std::max(scale.high, other.high), scale.log && other.log};
}

class PanelGrid {
 public:
  PanelGrid(QPainter& painter, const QRectF& area, const Figure& figure, const Ink& ink)
      : painter_(painter),
        area_(area),
        recipe_(figure.recipe),
        ink_(ink),
        line_(QFontMetricsF{painter.font()}.height()),
        trial_(&scratch_) {
    trial_.setFont(painter.font());
    std::size_t cells = 0, widest = 1;
    for (const Figure& panel : figure.panels) {
      cells += std::size_t(panel.recipe.span);
      widest = std::max(widest, std::size_t(panel.recipe.span));
    }
    columns_ = recipe_.columns ? std::min(std::size_t(*recipe_.columns), cells)
                               : std::max(usual_columns(cells, area.width() / figure_dpi), widest);
    std::size_t row = 0, column = 0;
    for (const Figure& panel : figure.panels) {
      const auto span = std::size_t(panel.recipe.span);
      if (span > columns_)
        throw InputError(
            ("panel " + panel_letter(places_.size()) + " spans more columns than the figure has").toStdString());
      if (column + span > columns_) {
        ++row;
        column = 0;
      }
      places_.push_back({&panel, row, column, span});
      column += span;
    }
    rows_ = row + 1;
    widths_.assign(columns_, (area.width() - gap() * double(columns_ - 1)) / double(columns_));
  }

  double paint() {
    try_all();
    if (recipe_.share_axes != false) share_axes();
    // Margins and widths depend on each other, through the labels that have to be turned or wrapped.
    for (int pass = 0; pass < 2; ++pass) {
      for (PanelPlace& place : places_) place.fit.given.margins = {};
      try_all();
      align_columns();
    }
    try_all();

    SharedLegend legend;
    for (const PanelPlace& place : places_) legend.add(index_of(place), place.fit.found.legend, ink_);
    std::vector<double> headings(rows_), heights = align_rows();
    for (const PanelPlace& place : places_)
      headings[place.row] = std::max(headings[place.row], heading(place, 0, false));
    double y = area_.top() + legend.paint(painter_, area_, ink_, true);
    const double fixed =
        y - area_.top() + std::accumulate(headings.begin(), headings.end(), row_gap() * double(rows_ - 1));
    if (area_.height() > 0) fill(area_.height() - fixed, heights);
    for (std::size_t row = 0; row < rows_; ++row) {
      for (PanelPlace& place : places_) {
        if (place.row != row) continue;
        heading(place, y, true);
        place.fit.given.on_trial = false;
        paint_panel(painter_, place, y + headings[row], std::max(heights[row], 1.0));
      }
      y += headings[row] + heights[row] + row_gap();
    }
    return y - row_gap() - area_.top();
  }

 private:
  double gap() const { return 0.7 * line_; }
  double row_gap() const { return 0.3 * line_; }
  std::size_t index_of(const PanelPlace& place) const { return std::size_t(&place - places_.data()); }

  QRectF area_of(const PanelPlace& place, double top, double height) const {
    const auto left_of = [&](std::size_t column) {
      return std::accumulate(widths_.begin(), widths_.begin() + std::ptrdiff_t(column),
                             area_.left() + gap() * double(column));
    };
    return {left_of(place.column), top, left_of(place.column + place.span) - gap() - left_of(place.column), height};
  }

  double paint_panel(QPainter& painter, PanelPlace& place, double top, double height) const {
    place.fit.found = {};
    return in_panel(index_of(place), [&] {
      const auto paint = place.figure->recipe.chart ? paint_chart : paint_time_figure;
      return paint(painter, area_of(place, top, height), *place.figure, ink_, &place.fit);
    });
  }

  void try_all() {
    for (PanelPlace& place : places_) {
      place.fit.given.on_trial = true;
      place.height = paint_panel(trial_, place, 0, 0);
    }
  }

  /// A shared axis is labelled only at the left or the foot.
  void share_axes() {
    std::map<QString, Scale> scales;
    for (const PanelPlace& place : places_) {
      for (const auto& [axis, scale] : place.fit.found.scales)
        widen(scales.try_emplace(axis, scale).first->second, scale);
    }
    std::optional<Scale> of_all;
    for (const PanelPlace& place : places_) {
      if (recipe_.share_axes != true || !place.has_scale()) continue;
      widen(of_all ? *of_all : of_all.emplace(scales[place.fit.found.up_axis]), scales[place.fit.found.up_axis]);
    }
    for (PanelPlace& place : places_) {
      const PanelFit::Found& own = place.fit.found;
      PanelFit::Given& given = place.fit.given;
      given.scales = scales;
      if (of_all && place.has_scale()) given.scales[own.up_axis] = *of_all;
      for (const PanelPlace& other : places_) {
        const PanelFit::Found& others = other.fit.found;
        if (other.row == place.row && other.last_column() + 1 == place.column && !own.up_axis.isEmpty()) {
          given.hide_up_title = given.hide_up_ticks = others.up_axis == own.up_axis;
        }
        if (other.row == place.row && place.last_column() + 1 == other.column)
          given.hide_colour_bar = !own.colour_axis.isEmpty() && others.colour_axis == own.colour_axis;
        if (other.row == place.row + 1 && other.column == place.column && other.span == place.span)
          given.hide_across = !own.across_axis.isEmpty() && others.across_axis == own.across_axis;
      }
    }
  }

  /// Plots in a column have their edges in line, and all columns' plots are equally wide.
  void align_columns() {
    std::vector<double> left(columns_), right(columns_);
    for (const PanelPlace& place : places_) {
      left[place.column] = std::max(left[place.column], place.fit.found.margins.left());
      right[place.last_column()] = std::max(right[place.last_column()], place.fit.found.margins.right());
    }
    // A colour bar is too wide for the plots above and below it to make way for.
    std::vector<double> least_right = right;
    for (const PanelPlace& place : places_) {
      const bool is_shared = place.fit.given.hide_across;
      if (!is_shared && right[place.last_column()] > 3 * line_ && place.fit.found.margins.right() < 3 * line_)
        least_right[place.last_column()] = 0;
    }
    double plots = area_.width() - gap() * double(columns_ - 1);
    for (std::size_t column = 0; column < columns_; ++column) plots -= left[column] + least_right[column];
    for (std::size_t column = 0; column < columns_; ++column)
      widths_[column] = left[column] + least_right[column] + plots / double(columns_);
    for (PanelPlace& place : places_)
      place.fit.given.margins = {left[place.column], 0, least_right[place.last_column()], 0};
  }

  /// Returns each row's natural height. Charts in a row have their feet in line.
  std::vector<double> align_rows() {
    std::vector<double> feet(rows_), heights(rows_);
    for (const PanelPlace& place : places_) {
      if (place.fit.found.plot_height > 0)
        feet[place.row] = std::max(feet[place.row], place.fit.found.margins.bottom());
    }
    for (PanelPlace& place : places_) {
      const PanelFit::Found& found = place.fit.found;
      place.fit.given.margins.setBottom(feet[place.row]);
      const double height =
          found.plot_height > 0 ? found.margins.top() + found.plot_height + feet[place.row] : place.height;
      heights[place.row] = std::max(heights[place.row], height);
    }
    return heights;
  }

  /// Only the plots grow or shrink, not the text under them.
  void fill(double height, std::vector<double>& heights) const {
    std::vector<double> plots = heights;
    for (const PanelPlace& place : places_) plots[place.row] = heights[place.row] - place.fit.given.margins.bottom();
    const double spare = height - std::accumulate(heights.begin(), heights.end(), 0.0);
    const double all_plots = std::accumulate(plots.begin(), plots.end(), 0.0);
    for (std::size_t row = 0; row < rows_; ++row) heights[row] += spare * plots[row] / all_plots;
  }

  /// Returns its height, and paints only if `shown`.
  double heading(const PanelPlace& place, double top, bool shown) const {
    const QFont plain = painter_.font();
    QRectF room = area_of(place, top, 1e4);
    // Over the plot, unless it would then take more lines.
    const QString letter = panel_letter(index_of(place)), title = text_of(place.figure->recipe.title);
    const double spare = room.width() - text_width(painter_, letter + "  " + title) - line_ / 2;
    room.setLeft(room.left() + std::clamp(spare, 0.0, place.fit.found.margins.left()));
    QTextOption wrapping;
    wrapping.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    painter_.setPen(ink_.theme->text);
    painter_.setFont(scaled_font(plain, 1, true));
    if (shown) painter_.drawText(room, letter, wrapping);
    room.setLeft(room.left() + text_width(painter_, letter + ' '));
    painter_.setFont(plain);
    if (shown) painter_.drawText(room, title, wrapping);
    // A chart leaves room above its plot for half of a tick's label, which the heading can use.
    return std::max(line_, painter_.boundingRect(room, title, wrapping).height()) - place.fit.found.margins.top() / 2;
  }

  QPainter& painter_;
  QRectF area_;
  const Recipe& recipe_;
  Ink ink_;
  double line_;
  QImage scratch_{1, 1, QImage::Format_RGB32};
  QPainter trial_;
  std::vector<PanelPlace> places_;
  std::size_t rows_ = 0, columns_ = 0;
  std::vector<double> widths_;
};

}  // namespace

double paint_panels(QPainter& painter, const QRectF& area, const Figure& figure, const Ink& ink) {
  return paint_above_notes(painter, area, panels_notes(figure), ink, [&](const QRectF& room) {
    return PanelGrid{painter, room, figure, ink}.paint();
  });
}

QStringList panels_notes(const Figure& figure) {
  QStringList notes;
  std::map<QString, std::vector<std::size_t>> panels_of;
  for (std::size_t index = 0; index < figure.panels.size(); ++index) {
    for (const QString& note : in_panel(index, [&] { return figure_notes(figure.panels[index]); })) {
      if (panels_of[note].empty()) notes << note;
      panels_of[note].push_back(index);
    }
  }
  for (QString& note : notes) {
    if (panels_of[note].size() < figure.panels.size()) note = panel_letters(panels_of[note]) + ' ' + note;
  }
  return notes;
}

QString panel_letter(std::size_t index) { return panel_letters({index}); }

}  // namespace warpsight::gui
