#include "gui/figure/charts.h"
#include "gui/figure/paint/bare_chart.h"

namespace warpsight::gui {

double paint_roofline(QPainter& painter, const QRectF& area, const RooflineData& data, const Recipe& recipe,
                      const Ink& ink, PanelFit* fit) {
  constexpr std::size_t most_named = 32;
  const log::Roofline& roof = data.roof;
  const auto highest = [](const log::Roofline& of) {
    return std::max(of.flops_per_second, of.tensor_flops_per_second);
  };
  double top = highest(roof);
  double least_x = 1, most_x = top / roof.dram_bytes_per_second * 2, least_y = roof.flops_per_second / 10;
  std::vector<LegendEntry> entries;
  const bool named = data.points.size() <= most_named;
  for (const RooflineData::Point& point : data.points) {
    least_x = std::min(least_x, point.flops_per_byte);
    if (!point.in_cache()) most_x = std::max(most_x, point.flops_per_byte);
    least_y = std::min(least_y, point.flops_per_second);
    if (point.own_roof) top = std::max(top, point.ceiling);
    if (!named) continue;
    entries.push_back({point.name + (point.in_cache() ? " (no DRAM traffic)" : ""), series_colour(point.colour),
                       entries.size(), LegendEntry::Mark::Point});
  }
  const std::size_t first_roof = entries.size();
  for (const RooflineData::Roof& other : data.other_roofs) {
    top = std::max(top, highest(other.peaks));
    most_x = std::max(most_x, highest(other.peaks) / other.peaks.dram_bytes_per_second * 2);
    entries.push_back(
        {"roofs of " + other.label, series_colour(entries.size()), entries.size(), LegendEntry::Mark::Line});
  }
  const Scale across = decades(least_x, std::max(most_x, top / roof.dram_bytes_per_second * 2));
  const ChartFrame frame{painter,
                         area,
                         {"Arithmetic intensity (FLOP / DRAM byte)",
                          "FLOP/s",
                          {decades(least_y, top).low, 5 * top, true},
                          entries,
                          tick_marks(across)},
                         recipe,
                         ink,
                         fit};
  const Scale& up = frame.scale();
  const double line = frame.line(), bandwidth = roof.dram_bytes_per_second;
  BareChart chart{frame, axis_for(across)};
  const auto start_of = [&](const log::Roofline& of) {
    return std::max(across.low, up.low / of.dram_bytes_per_second);
  };
  const auto add_roofs = [&](const log::Roofline& of, const QPen& pen) {
    const double start = start_of(of), slope = of.dram_bytes_per_second;
    for (const double ceiling : {of.flops_per_second, of.tensor_flops_per_second}) {
      if (!(ceiling > up.low)) continue;
      const double level = std::min(ceiling, up.high);
      chart.add(joined({{start, start * slope}, {level / slope, level}, {across.high, level}}, up, pen));
    }
  };
  for (std::size_t index = 0; index < data.other_roofs.size(); ++index) {
    const LegendEntry& entry = entries[first_roof + index];
    add_roofs(data.other_roofs[index].peaks, series_pen(entry.colour, entry.index, ink));
  }
  add_roofs(roof, QPen{ink.theme->faint, 1.4 * ink.unit});
  QList<QPointF> places;
  for (const RooflineData::Point& point : data.points) {
    places << QPointF{std::min(point.flops_per_byte, across.high / 1.2), point.flops_per_second};
    if (!named) continue;
    const LegendEntry& entry = entries[std::size_t(places.size() - 1)];
    if (point.own_roof && point.ceiling > up.low && point.ceiling < up.high) {
      const double knee = std::clamp(point.ceiling / bandwidth, across.low, across.high);
      const double start = std::min(highest(roof), point.ceiling);
      chart.add(joined({{std::clamp(start / bandwidth, across.low, knee), start},
                        {knee, point.ceiling},
                        {across.high, point.ceiling}},
                       up, QPen{ink.greyscale ? ink.theme->text : entry.colour, ink.unit, Qt::DashLine}));
    }
    chart.add(markers({places.back()}, up, entry, line * 0.65, ink));
  }
  if (!named) chart.add(markers(places, up, {{}, series_colour(0)}, line * 0.45, ink));
  chart.paint(painter);

  const auto place = [&](double x, double y) {
    return QPointF{frame.plot().left() + across.fraction(x) * frame.plot().width(), frame.y_of(y)};
  };
  const auto label_ceiling = [&](const char* name, double ceiling, double side) {
    if (ceiling <= up.low || ceiling >= up.high) return;
    frame.paint_turned(place(across.high, ceiling) + QPointF{-1.2 * line, side * line * 0.6}, 0,
                       name + format_value(ceiling, "FLOP/s"), true);
  };
  label_ceiling("FP32 ", roof.flops_per_second, 1);
  label_ceiling("tensor ", roof.tensor_flops_per_second, -1);
  const double first = start_of(roof), last = std::min(highest(roof), up.high) / bandwidth;
  const QLineF slope{place(first, first * bandwidth), place(last, last * bandwidth)};
  frame.paint_turned(slope.center() - QPointF{0, line * 0.8}, slope.angle(), "DRAM " + format_value(bandwidth, "B/s"),
                     false);
  frame.paint_labels();
  return frame.area().height();
}

}  // namespace warpsight::gui
