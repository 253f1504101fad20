#include "gui/render/lanes.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace warpsight::gui {
namespace {

/// Without what the bar above it says already.
QString label_of(const log::RangeInfo& call, const Contents& contents) {
  const QString name = contents.marked_name_of(call);
  const log::RangeInfo* parent = contents.catalog.range(call.parent);
  if (call.kind != RangeKind::Layer || parent == nullptr) return name;
  const QString path = text_of(parent->name).section(' ', 0, 0) + '.';
  return name.startsWith(path) && name.size() > path.size() && !name[path.size()].isDigit() ? name.mid(path.size())
                                                                                            : name;
}

QString name_of(const Bar& bar, const Contents& contents) {
  switch (bar.of) {
    case Bar::Of::Copy: return copy_name(contents.catalog.copies[bar.index]);
    case Bar::Of::NamedRange: return label_of(contents.catalog.ranges[bar.index], contents);
    default: return contents.marked_name_of(bar.index);
  }
}

/// The cycle from which the bar is not pale.
std::uint64_t start_of_work(const Bar& bar, const Contents& contents) {
  if (bar.of == Bar::Of::NamedRange) return contents.range_spans[bar.index].has_untimed ? bar.range.to : 0;
  if (bar.of == Bar::Of::Copy) return 0;
  const log::LaunchRecord& kernel = contents.catalog.kernels[bar.index];
  return kernel.has_time() ? kernel.end.first_block_cycle : bar.range.to;
}

bool is_estimated(const Bar& bar, const Contents& contents) {
  return bar.of == Bar::Of::NamedRange
             ? contents.range_spans[bar.index].has_estimates
             : bar.of == Bar::Of::Launch && contents.catalog.kernels[bar.index].timing() == log::Timing::Estimated;
}

/// Level stripes stay visible however narrow a bar is, and join up over many bars.
void paint_stripes(QPainter& painter, const QRectF& box, bool leaves_middle, const Ink& ink) {
  constexpr int parts = 9;
  const double height = box.height() / parts;
  for (int part = 1; part < parts; part += leaves_middle ? parts - 3 : 2) {
    const double top = box.top() + (leaves_middle ? part + (part == 1 ? -0.4 : 0.4) : part) * height;
    painter.fillRect(QRectF{box.left(), top, box.width(), height}, ink.theme->base);
  }
}

/// Returns whether it had room for its name.
bool paint_bar(QPainter& painter, const QRectF& box, const Bar& bar, double work_left, const Contents& contents,
               const Ink& ink) {
  const Theme& theme = *ink.theme;
  QString name = name_of(bar, contents);
  // A narrow bar would show nothing but this, which nearly all of PyTorch's operators begin with.
  if (const QString usual = "aten::"; name.startsWith(usual)) name.remove(0, usual.size());
  const bool is_copy = bar.of == Bar::Of::Copy, is_range = bar.of == Bar::Of::NamedRange;
  const QRectF work{QPointF{std::clamp(work_left, box.left(), box.right()), box.top()}, box.bottomRight()};
  const double margin = (ink.vector ? 1.5 : 4) * ink.unit;
  const bool wide = box.width() >= 5 * ink.unit;
  const double needed = wide ? text_width(painter, name) + 2 * margin : HUGE_VAL;
  // On a screen a name may be shortened, since the pointer shows all of it.
  const bool shortened = !ink.vector && !is_copy;
  const bool on_work = work.width() >= (shortened ? std::min(needed, box.width() * 0.4) : needed);
  const bool named = wide && box.height() >= QFontMetricsF{painter.font()}.ascent() &&
                     (shortened || on_work || ((ink.greyscale || work.width() < ink.unit) && box.width() >= needed));

  QColor colour = is_copy    ? mix(theme.base, theme.faint, 0.55)
                  : is_range ? mix(theme.base, series_colour(contents.range_colours[bar.index]), 0.55)
                             : series_colour(contents.colours[bar.index]);
  if (ink.greyscale) colour = is_copy ? QColor{120, 120, 120} : QColor{205, 205, 205};
  if (ink.greyscale && !named && bar.of == Bar::Of::Launch) {
    paint_area(painter, QPolygonF{box}, colour, contents.colours[bar.index], ink);
    painter.setPen(QPen{theme.text, 0.4 * ink.unit});
    painter.drawRect(box);
    return false;
  }
  const QColor pale = mix(theme.base, colour, 0.35);
  if (!wide) {
    painter.fillRect(box, is_range && contents.range_spans[bar.index].has_untimed ? pale : colour);
    return false;
  }
  const double radius = ink.vector ? 0 : 3 * ink.unit;
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(pale);
  painter.drawRoundedRect(box, radius, radius);
  painter.setBrush(colour);
  painter.drawRoundedRect(work, radius, radius);
  if (named)
    paint_text(painter, (on_work ? work : box).adjusted(margin, 0, -margin, 0), name, text_on(on_work ? colour : pale));
  return named;
}

/// Names stretches of launches that are too narrow for names of their own, by the kernel that takes most of each.
class CrowdLabels {
 public:
  CrowdLabels(QPainter& painter, const QRectF& lane, const Contents& contents, const Ink& ink)
      : lane_(lane), contents_(contents), ink_(ink), line_(QFontMetricsF{painter.font()}.height()) {}

  void add(const Bar& bar, double left, double right) {
    if (bar.of != Bar::Of::Launch) return;
    if (open_.launches > 0 && (left - open_.right > 2 * line_ || left - open_.left > widest * line_)) close();
    if (open_.launches++ == 0) open_.left = left;
    open_.right = right;
    open_.widths[contents_.colours[bar.index]] += right - left;
  }

  void close() {
    if (open_.launches > 1 && open_.right - open_.left >= narrowest * line_) crowds_.push_back(open_);
    open_ = {};
  }

  void paint(QPainter& painter) {
    close();
    if (lane_.height() < line_) return;
    for (const Crowd& crowd : crowds_) {
      const auto top = std::ranges::max_element(crowd.widths, {}, [](const auto& entry) { return entry.second; });
      QString name = contents_.names[top->first];
      if (name.startsWith("aten::")) name = name.mid(6).section(" (", 0, 0);
      if (name.contains("::")) name = name.section('<', 0, 0).section("::", -1);
      const double room = crowd.right - crowd.left - 0.6 * line_, side = ink_.greyscale ? 0 : 0.75 * line_;
      const QString count = format_whole(double(crowd.launches));
      QString text = crowd.widths.size() == 1 ? count + " × " + name : count + " launches, most time in " + name;
      if (text_width(painter, text) + side > room && crowd.widths.size() > 1)
        text = name + " and " + format_whole(double(crowd.widths.size() - 1)) + " more";
      if (text_width(painter, text) + side > room && crowd.widths.size() > 1) text = name + ", …";
      const double width = std::min(text_width(painter, text) + side, room);
      const QRectF plate{(crowd.left + crowd.right - width) / 2, lane_.bottom() - line_, width, line_};
      painter.fillRect(plate.adjusted(-0.2 * line_, 0, 0.2 * line_, 0),
                       with_alpha(ink_.theme->base, ink_.vector ? 255 : 225));
      if (side > 0)
        painter.fillRect(QRectF{plate.left(), plate.center().y() - line_ / 4, line_ / 2, line_ / 2},
                         series_colour(top->first));
      paint_text(painter, plate.adjusted(side, 0, 0, 0), text, ink_.theme->text);
    }
  }

 private:
  /// Of a stretch, in lines of text.
  static constexpr double narrowest = 5, widest = 12;

  struct Crowd {
    double left = 0, right = 0;
    std::size_t launches = 0;
    std::map<std::uint32_t, double> widths;  ///< By name.
  };

  QRectF lane_;
  const Contents& contents_;
  const Ink& ink_;
  double line_;
  Crowd open_;
  std::vector<Crowd> crowds_;
};

}  // namespace

double x_of(const TimeAxis& axis, const QRectF& plot, double cycle) {
  return plot.left() + std::clamp(axis.fraction(cycle), 0.0, 1.0) * plot.width();
}

double end_x_of(const TimeAxis& axis, const QRectF& plot, double cycle) {
  return plot.left() + std::clamp(axis.end_fraction(cycle), 0.0, 1.0) * plot.width();
}

std::set<std::size_t> paint_lanes(QPainter& painter, const QRectF& plot, const TimeAxis& axis,
                                  const std::vector<Lane>& lanes, const Contents& contents, const Ink& ink) {
  const log::Range view = axis.range();
  const double height = plot.height() / double(std::max<std::size_t>(lanes.size(), 1));
  double top = plot.top();
  std::set<std::size_t> unnamed;
  painter.save();
  for (const Lane& lane : lanes) {
    double painted_to = axis.from();
    CrowdLabels crowds{painter, {plot.left(), top, plot.width(), height}, contents, ink};
    const double crowded = 2.5 * QFontMetricsF{painter.font()}.height();
    for (const Bar& bar : lane.bars) {
      if (double(bar.range.from) > axis.to()) break;
      if (double(bar.range.to) < axis.from()) continue;
      const double right = end_x_of(axis, plot, double(bar.range.to));
      const double left = std::min(x_of(axis, plot, double(bar.range.from)), plot.right() - ink.unit);
      right - left < crowded ? crowds.add(bar, left, right) : crowds.close();
      if (double(bar.range.to) < painted_to) continue;
      const QRectF box{left, top + ink.unit, std::max(right - left - ink.unit, ink.unit), height - 2 * ink.unit};
      const double work_left = x_of(axis, plot, double(start_of_work(bar, contents)));
      const bool named = paint_bar(painter, box, bar, work_left, contents, ink);
      if (is_estimated(bar, contents)) paint_stripes(painter, box, named, ink);
      if (!named && bar.of == Bar::Of::Launch && bar.range.overlaps(view)) unnamed.insert(contents.colours[bar.index]);
      painted_to = axis.cycle_at((box.right() - plot.left()) / plot.width());
    }
    crowds.paint(painter);
    top += height;
  }
  painter.restore();
  return unnamed;
}

const Bar* bar_at(const QRectF& plot, const TimeAxis& axis, const std::vector<Lane>& lanes, QPointF point,
                  double reach) {
  const double lane = (point.y() - plot.top()) / plot.height() * double(lanes.size());
  if (lane < 0 || lane >= double(lanes.size())) return nullptr;
  const auto cycle_at = [&](double x) { return axis.cycle_at((x - plot.left()) / plot.width()); };
  const double first = cycle_at(point.x() - reach), cycle = cycle_at(point.x()), last = cycle_at(point.x() + reach);
  if (axis.pauses_at(cycle)) return nullptr;
  const Bar* nearby = nullptr;
  for (const Bar& bar : lanes[std::size_t(lane)].bars) {
    if (double(bar.range.from) <= cycle && cycle < double(bar.range.to)) return &bar;
    if (double(bar.range.from) <= last && first <= double(bar.range.to)) nearby = &bar;
  }
  return nearby;
}

void paint_folds(QPainter& painter, const QRectF& plot, const TimeAxis& axis, const Ink& ink) {
  const QPen pen{with_alpha(QColor{140, 145, 155}, ink.vector ? 255 : 70), (ink.vector ? 0.4 : 1) * ink.unit};
  for (const Folds::Fold& fold : axis.folds()) {
    const QRectF area{QPointF{x_of(axis, plot, fold.from), plot.top()},
                      QPointF{x_of(axis, plot, fold.to), plot.bottom()}};
    if (!fold.pause && area.width() >= 2 * ink.unit) paint_hatching(painter, QPolygonF{area}, 8 * ink.unit, true, pen);
  }
}

void paint_estimates(QPainter& painter, const QRectF& plot, const TimeAxis& axis, const Contents& contents,
                     const Ink& ink) {
  const std::vector<log::Range>& all = contents.estimated.ranges();
  const QColor tint = ink.greyscale ? QColor{0, 0, 0, 22} : with_alpha(ink.theme->warning, 40);
  auto next = std::ranges::upper_bound(all, axis.range().from, {}, &log::Range::to);
  while (next != all.end() && double(next->from) < axis.to()) {
    const double left = x_of(axis, plot, double(next->from));
    double right = left;
    // Stretches with less than a pixel between them are painted as one.
    for (; next != all.end() && double(next->from) < axis.to() &&
           x_of(axis, plot, double(next->from)) < right + ink.unit / 2;
         ++next)
      right = end_x_of(axis, plot, double(next->to));
    painter.fillRect(QRectF{left, plot.top(), right - left, plot.height()}, tint);
  }
}

void paint_ruler(QPainter& painter, const QRectF& area, const TimeAxis& axis, Clock clock, Qt::Edge edge,
                 double overhang, const Ink& ink) {
  // The widest label depends on the step, and the step on the widest label.
  const double gap = QFontMetricsF{painter.font()}.height() * (ink.vector ? 1 : 2.5);
  double widest = text_width(painter, "00k");
  std::vector<Tick> ticks;
  for (double assumed = 0; assumed < widest;) {
    assumed = widest;
    ticks = axis.ticks(clock, (assumed + gap) / area.width());
    for (const Tick& tick : ticks) widest = std::max(widest, text_width(painter, tick.label));
  }
  const double length = 4 * ink.unit;
  const bool on_top = edge == Qt::TopEdge;
  for (const Tick& tick : ticks) {
    const double x = area.left() + tick.fraction * area.width();
    const double y = on_top ? area.top() : area.bottom() - length;
    painter.setPen(QPen{ink.theme->faint, 0.8 * ink.unit, Qt::SolidLine, Qt::FlatCap});
    painter.drawLine(QLineF{x, y, x, y + length});
    const double width = text_width(painter, tick.label);
    const double left = std::min(std::max(x - width / 2, area.left() - overhang), area.right() + overhang - width);
    paint_text(painter, {left, area.top() + (on_top ? length : 0), width, area.height() - length}, tick.label,
               ink.theme->faint);
  }
}

}  // namespace warpsight::gui
