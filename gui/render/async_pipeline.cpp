#include "gui/render/async_pipeline.h"

#include <set>

#include "gui/render/lanes.h"

namespace warpsight::gui {
namespace {

using Look = PipelineView::Look;

/// Arrows are drawn if they would lie this many pixels apart on average.
constexpr double least_arrow_spacing = 24;
constexpr double row_gap = 0.16, group_gap = 0.25;

QColor colour_of_look(Look look, const Theme& theme) {
  switch (look) {
    case Look::Starved: return QColor{0xe8540c};
    case Look::AwaitsData: return mix(theme.base, QColor{0xe69f00}, 0.6);
    case Look::Products: return QColor{0x009e73};
    case Look::Queued: return mix(theme.base, QColor{0x009e73}, 0.35);
    case Look::Load: return theme.dark ? QColor{0x3f9be0} : QColor{0x0072b2};
    case Look::Store: return QColor{0x8fd0f5};
    case Look::AwaitsWarps: return mix(theme.base, QColor{0xcc79a7}, 0.6);
    case Look::AwaitsOwn: return mix(theme.base, QColor{0x5f8f86}, 0.55);
    case Look::Phase: return mix(theme.base, QColor{0x8d7fd6}, 0.75);
    case Look::Resident: break;
  }
  return mix(theme.base, theme.faint, 0.2);
}

/// Without colour: the place of a wait among the greys and hatchings of a figure's areas. Starving is the darkest.
std::optional<std::size_t> pattern_of(Look look) {
  constexpr std::array waits{Look::Starved, Look::AwaitsOwn, Look::AwaitsData, Look::AwaitsWarps};
  const auto found = std::ranges::find(waits, look);
  if (found == waits.end()) return {};
  return look == Look::AwaitsWarps ? 4 : std::size_t(found - waits.begin());
}

QColor fill_of(Look look, const Ink& ink) {
  if (!ink.greyscale || pattern_of(look))
    return ink.fill(colour_of_look(look, *ink.theme), pattern_of(look).value_or(0));
  const int grey = look == Look::Resident ? 245 : look == Look::Queued ? 215 : look == Look::Phase ? 175 : 125;
  return {grey, grey, grey};
}

double top_of_row(const PipelineView& view, std::size_t row) {
  double top = 0;
  for (std::size_t above = 0; above < row; ++above) {
    const bool next_leads = above + 1 < view.rows.size() && view.rows[above + 1].leads;
    top += view.rows[above].weight() + (above + 1 == view.rows.size() ? 0 : next_leads ? group_gap + row_gap : row_gap);
  }
  return top;
}

QRectF lane_area(const QRectF& row, std::size_t lane, std::size_t lanes, const Ink& ink) {
  const double height = row.height() / double(lanes), top = row.top() + double(lane) * height;
  const double gap = height > 4 * ink.unit ? ink.unit : 0;
  if (ink.vector) return {row.left(), top, row.width(), height - gap / 2};
  return {row.left(), std::round(top), row.width(),
          std::max(std::round(top + height) - std::round(top) - std::round(gap), 1.0)};
}

/// Pieces that are too narrow to draw, mixed in each pixel by the time that they take of it.
class Blend {
 public:
  explicit Blend(const QRectF& area) : area_(area) {}

  void add(double left, double right, const QColor& colour) {
    if (sums_.empty()) sums_.resize(std::size_t(std::ceil(area_.width())));
    left -= area_.left();
    right -= area_.left();
    for (auto x = std::size_t(left); double(x) < right && x < sums_.size(); ++x) {
      const auto cover = float(std::min(right, double(x + 1)) - std::max(left, double(x)));
      const std::array parts{colour.redF(), colour.greenF(), colour.blueF(), 1.0F};
      for (std::size_t part = 0; part < parts.size(); ++part) sums_[x][part] += cover * parts[part];
    }
  }

  void paint(QPainter& painter) const {
    if (sums_.empty()) return;
    QImage strip{int(sums_.size()), 1, QImage::Format_ARGB32};
    auto* pixel = reinterpret_cast<QRgb*>(strip.scanLine(0));
    for (const auto& [red, green, blue, cover] : sums_) {
      const float scale = cover > 0 ? 255 / cover : 0;
      *pixel++ = qRgba(int(red * scale), int(green * scale), int(blue * scale), int(255 * std::min(cover, 1.0F)));
    }
    painter.drawImage(area_, strip);
  }

 private:
  QRectF area_;
  std::vector<std::array<float, 4>> sums_;
};

void paint_pipeline_lane(QPainter& painter, const QRectF& area, const PipelineView::Lane& lane, const TimeAxis& axis,
                         const Ink& ink) {
  std::array<QColor, PipelineView::look_names.size()> colours;
  for (std::size_t look = 0; look < colours.size(); ++look) colours[look] = fill_of(Look(look), ink);
  Blend narrow{area};
  for (const PipelineView::Piece& piece : lane) {
    if (double(piece.to) <= axis.from() || double(piece.from) >= axis.to()) continue;
    const double left = x_of(axis, area, double(piece.from)), right = end_x_of(axis, area, double(piece.to));
    const QColor& colour = colours[std::size_t(piece.look)];
    if (right - left < 3 * ink.unit && piece.look != Look::Resident) {
      if (piece.look != Look::Queued) narrow.add(left, right, colour);
      continue;
    }
    const QRectF box{left, area.top(), right - left, area.height()};
    painter.fillRect(box, colour);
    if (piece.look == Look::Resident) continue;
    if (const auto pattern = pattern_of(piece.look)) paint_pattern(painter, QPolygonF{box}, *pattern, ink);
    const bool stands_alone =
        piece.look >= Look::Products && piece.look != Look::Queued && piece.look != Look::AwaitsOwn;
    if (stands_alone && box.width() > 6 * ink.unit && double(piece.from) > axis.from())
      painter.fillRect(QRectF{box.topLeft(), QSizeF{0.8 * ink.unit, box.height()}}, ink.theme->base);
  }
  narrow.paint(painter);
}

void paint_arrows(QPainter& painter, const QRectF& plot, const PipelineView& view, const TimeAxis& axis,
                  const Ink& ink) {
  // One for each phase and group of warps.
  std::set<std::pair<std::uint32_t, std::uint32_t>> seen;
  std::set<std::uint32_t> phases;
  std::vector<const PipelineView::Link*> shown;
  for (const PipelineView::Link& link : view.links) {
    const auto end = double(view.spans[link.phase].to);
    if (end <= axis.from() || end >= axis.to() || !seen.emplace(link.phase, view.places[link.wait].row).second)
      continue;
    shown.push_back(&link);
    phases.insert(link.phase);
    if (double(phases.size()) * least_arrow_spacing * ink.unit > plot.width()) return;
  }
  const auto end_of = [&](std::uint32_t span) {
    const PipelineView::Place place = view.places[span];
    const QRectF lane = lane_area(row_area(view, plot, place.row), place.lane, view.rows[place.row].lanes.size(), ink);
    return QPointF{end_x_of(axis, plot, double(view.spans[span].to)), lane.center().y()};
  };
  const QColor colour = mix(ink.theme->base, ink.theme->text, 0.8);
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setBrush(colour);
  for (const PipelineView::Link* link : shown) {
    const QPointF phase = end_of(link->phase), wait = end_of(link->wait);
    const bool has_cause = link->cause != log::none && view.places[link->cause].row != log::none;
    painter.setPen(QPen{colour, 0.7 * ink.unit});
    if (has_cause) painter.drawLine(end_of(link->cause), phase);
    painter.drawLine(phase, wait);
    painter.setPen(Qt::NoPen);
    painter.drawEllipse(phase, 1.8 * ink.unit, 1.8 * ink.unit);
    const double back = (wait.y() > phase.y() ? -5 : 5) * ink.unit, side = 2.4 * ink.unit;
    painter.drawPolygon(QPolygonF{{wait, wait + QPointF{-side, back}, wait + QPointF{side, back}}});
  }
  painter.restore();
}

}  // namespace

QRectF row_area(const PipelineView& view, const QRectF& plot, std::size_t row) {
  const double scale = plot.height() / top_of_row(view, view.rows.size());
  return {plot.left(), plot.top() + top_of_row(view, row) * scale, plot.width(), view.rows[row].weight() * scale};
}

PipelineView::Place place_at(const PipelineView& view, const QRectF& plot, double y) {
  for (std::uint32_t row = 0; row < view.rows.size(); ++row) {
    const QRectF area = row_area(view, plot, row);
    if (y >= area.top() && y < area.bottom())
      return {row, std::uint32_t((y - area.top()) / area.height() * double(view.rows[row].lanes.size()))};
  }
  return {};
}

void paint_async_pipeline(QPainter& painter, const QRectF& plot, const PipelineView& view, const TimeAxis& axis,
                          const Ink& ink) {
  for (std::size_t row = 0; row < view.rows.size(); ++row) {
    const QRectF area = row_area(view, plot, row);
    const std::vector<PipelineView::Lane>& lanes = view.rows[row].lanes;
    for (std::size_t lane = 0; lane < lanes.size(); ++lane)
      paint_pipeline_lane(painter, lane_area(area, lane, lanes.size(), ink), lanes[lane], axis, ink);
  }
  paint_arrows(painter, plot, view, axis, ink);
}

std::vector<LegendEntry> pipeline_legend(const PipelineView& view, const Theme& theme) {
  std::array<bool, PipelineView::look_names.size()> used{};
  for (const PipelineView::Row& row : view.rows) {
    for (const PipelineView::Lane& lane : row.lanes) {
      for (const PipelineView::Piece& piece : lane) used[std::size_t(piece.look)] = true;
    }
  }
  // The other rows' labels say what they hold.
  std::vector<LegendEntry> legend;
  for (const Look look : {Look::Starved, Look::AwaitsData, Look::AwaitsWarps, Look::AwaitsOwn}) {
    const auto index = std::size_t(look);
    if (used[index])
      legend.push_back({PipelineView::look_names[index], colour_of_look(look, theme), pattern_of(look).value_or(0)});
  }
  QStringList shares;
  for (const PipelineView::Row& row : view.rows) {
    if (row.is_starved()) shares << format_share(row.starved);
  }
  if (&theme == &paper_theme() && !shares.isEmpty()) legend[0].label += " (" + shares.join(", ") + ')';
  return legend;
}

}  // namespace warpsight::gui
