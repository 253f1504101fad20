#include "gui/render/tracks.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "gui/render/async_pipeline.h"
#include "gui/render/lanes.h"

namespace warpsight::gui {
namespace {

/// Neighbouring bins that show the same samples. A pause has `log::none` for its bin.
struct Run {
  double left, right;
  std::size_t bin;
};

std::vector<Run> runs_of(const TrackData& data, const QRectF& plot) {
  std::vector<Run> runs;
  const auto& bins = data.track.bins;
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    if (bins[bin].cycles() == 0) continue;
    const double left = x_of(data.axis, plot, double(data.edges[bin]));
    const double right = end_x_of(data.axis, plot, double(data.edges[bin + 1]));
    if (!runs.empty() && left > runs.back().right) {
      runs.push_back({runs.back().right, left, log::none});
    } else if (!runs.empty() && bins[runs.back().bin] == bins[bin] && !data.is_difference) {
      runs.back().right = right;
      continue;
    }
    runs.push_back({left, right, bin});
  }
  return runs;
}

float value_in(const TrackData& data, const Run& run, std::size_t row = 0) {
  return run.bin == log::none ? NAN : data.track.value(run.bin, row);
}

double y_of(const TrackData& data, const QRectF& plot, double value) {
  return plot.bottom() - data.scale.fraction(value) * plot.height();
}

/// A value for each run, filled down to another: by columns of pixels on a screen, and as one outline in a file.
void paint_between(QPainter& painter, const std::vector<Run>& runs, const std::vector<double>& tops,
                   const std::vector<double>& bottoms, const QColor& colour, std::size_t index, const Ink& ink) {
  if (!ink.vector) {
    for (std::size_t at = 0; at < runs.size(); ++at) {
      const int left = qRound(runs[at].left), top = qRound(tops[at]), height = qRound(bottoms[at]) - top;
      if (height > 0) painter.fillRect(left, top, std::max(qRound(runs[at].right) - left, 1), height, colour);
    }
    return;
  }
  QPolygonF shape;
  const auto add_step = [&shape](double from, double to, double y) {
    if (!shape.isEmpty() && shape.back().y() == y) {
      shape.back().setX(to);
    } else {
      shape << QPointF{from, y} << QPointF{to, y};
    }
  };
  if (tops == bottoms) return;
  for (std::size_t at = 0; at < runs.size(); ++at) add_step(runs[at].left, runs[at].right, tops[at]);
  shape << QPointF{runs.back().right, bottoms.back()} << QPointF{runs.back().right, bottoms.back()};
  for (std::size_t at = runs.size(); at-- > 0;) add_step(runs[at].right, runs[at].left, bottoms[at]);
  paint_area(painter, shape, colour, index, ink);
}

/// From the lowest to the highest sample of each bin, which is what keeps a spike in sight at any zoom.
void paint_band(QPainter& painter, const QRectF& plot, const TrackData& data, const std::vector<Run>& runs,
                const QColor& colour, bool overlaid, Ink ink) {
  if (data.track.band.empty()) return;
  std::vector<double> tops, bottoms;
  for (const Run& run : runs) {
    const log::Extremes band = run.bin == log::none ? log::Extremes{} : data.track.band[run.bin];
    const bool spread = band.low < band.high;
    tops.push_back(y_of(data, plot, spread ? band.high : value_in(data, run)));
    bottoms.push_back(spread ? y_of(data, plot, band.low) : tops.back());
  }
  QColor shade = ink.greyscale ? QColor{215, 215, 215} : mix(ink.theme->base, colour, 0.45);
  if (overlaid) shade = with_alpha(ink.greyscale ? QColor{Qt::gray} : colour, 90);
  ink.greyscale = false;
  paint_between(painter, runs, tops, bottoms, shade, 0, ink);
}

/// On lines and stacks, a needle from the mean up to the sample.
void paint_needles(QPainter& painter, const QRectF& plot, const TrackData& data, const Ink& ink) {
  for (const Spike& spike : data.spikes) {
    const double x = std::min(x_of(data.axis, plot, double(data.edges[spike.bin])), plot.right() - ink.unit);
    const double top = y_of(data, plot, data.top_of(spike));
    const QColor colour = ink.greyscale ? ink.theme->faint : row_colour(data, spike.row, *ink.theme);
    painter.fillRect(QRectF{x, top, ink.unit, y_of(data, plot, data.top_of(spike) - spike.excess) - top},
                     mix(ink.theme->base, colour, 0.7));
  }
}

void paint_line(QPainter& painter, const QRectF& plot, const TrackData& data, const std::vector<Run>& runs,
                std::size_t row, const QPen& pen, const Ink& ink) {
  const QRectF inside = plot.adjusted(0, pen.widthF() / 2, 0, -pen.widthF() / 2);
  QPolygonF points;
  const auto flush = [&] {
    if (ink.vector && points.size() > 1) painter.drawPolyline(points);
    // One long antialiased outline rasters many times slower than its pieces.
    for (qsizetype at = 1; !ink.vector && at < points.size(); ++at) painter.drawLine(points[at - 1], points[at]);
    if (points.size() == 1) painter.drawPoint(points[0]);
    points.clear();
  };
  const auto add = [&](double x, double y) {
    const qsizetype count = points.size();
    if (count > 1 && points[count - 1].y() == y && points[count - 2].y() == y) points.removeLast();
    points << QPointF{x, y};
  };
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  QPen quick = pen;
  quick.setCapStyle(Qt::SquareCap);
  painter.setPen(ink.vector ? pen : quick);
  for (const Run& run : runs) {
    const float value = value_in(data, run, row);
    if (!std::isfinite(value)) {
      flush();
      continue;
    }
    // A sample that is wide enough to see is a step, since its value holds for all its cycles.
    const double slant = std::min((run.right - run.left) / 2, 2.5 * ink.unit);
    add(run.left + slant, y_of(data, inside, value));
    if (run.right - run.left > 2 * slant + 0.01) add(run.right - slant, y_of(data, inside, value));
  }
  flush();
  painter.restore();
}

void paint_points(QPainter& painter, const QRectF& plot, const TrackData& data, const std::vector<Run>& runs,
                  std::size_t row, const QColor& colour, const Ink& ink) {
  const double radius = 2 * ink.unit;
  const QRectF inside = plot.adjusted(0, radius, 0, -radius);
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(colour);
  for (const Run& run : runs) {
    const float value = value_in(data, run, row);
    if (!std::isfinite(value)) continue;
    painter.drawEllipse(QPointF{(run.left + run.right) / 2, y_of(data, inside, value)}, radius, radius);
  }
  painter.restore();
}

void paint_lines(QPainter& painter, const QRectF& plot, const TrackData& data, const Ink& ink,
                 const LegendEntry* overlay) {
  const std::vector<Run> runs = runs_of(data, plot);
  const std::size_t rows = data.track.rows.size();
  if (rows == 1 && !ink.vector && overlay == nullptr && !data.spec.points) {
    std::vector<double> tops;
    for (const Run& run : runs) tops.push_back(y_of(data, plot, value_in(data, run)));
    const std::vector<double> floor(runs.size(), data.scale.low < 0 ? y_of(data, plot, 0) : plot.bottom());
    for (std::size_t at = 0; at < runs.size(); ++at) {
      if (!std::isfinite(value_in(data, runs[at]))) tops[at] = floor[at];
    }
    paint_between(painter, runs, floor, tops, with_alpha(ink.theme->accent, 30), 0, ink);
    paint_between(painter, runs, tops, floor, with_alpha(ink.theme->accent, 30), 0, ink);
  }
  paint_needles(painter, plot, data, ink);
  for (std::size_t row = 0; row < rows; ++row) {
    const QColor colour = overlay != nullptr ? overlay->colour : row_colour(data, row, *ink.theme);
    if (rows == 1) paint_band(painter, plot, data, runs, colour, overlay != nullptr, ink);
    const QPen pen = series_pen(colour, overlay != nullptr ? overlay->index : row, ink);
    if (data.spec.points) {
      paint_points(painter, plot, data, runs, row, pen.color(), ink);
    } else {
      paint_line(painter, plot, data, runs, row, pen, ink);
    }
  }
}

/// Negative values, which a derivative has, are stacked downwards from 0.
void paint_stack(QPainter& painter, const QRectF& plot, const TrackData& data, const Ink& ink) {
  const std::vector<Run> runs = runs_of(data, plot);
  paint_band(painter, plot, data, runs, row_colour(data, 0, *ink.theme), false, ink);
  paint_needles(painter, plot, data, ink);
  for (const bool upwards : {true, false}) {
    if (!upwards && data.scale.low >= 0) break;
    std::vector<double> sums(runs.size()), inner(runs.size(), y_of(data, plot, 0)), outer(runs.size());
    for (std::size_t row = 0; row < data.track.rows.size(); ++row) {
      for (std::size_t at = 0; at < runs.size(); ++at) {
        const float value = value_in(data, runs[at], row);
        if (upwards ? value > 0 : value < 0) sums[at] += value;
        outer[at] = y_of(data, plot, sums[at]);
      }
      paint_between(painter, runs, upwards ? outer : inner, upwards ? inner : outer, row_colour(data, row, *ink.theme),
                    row, ink);
      inner = outer;
    }
  }
}

/// Each is at least two pixels wide and tall, since one would be easy to miss. The highest come last.
void add_spike_dots(QImage& image, const TrackData& data, const ColourTable& table, const Ink& ink) {
  std::vector<Spike> spikes = data.spikes;
  std::sort(spikes.begin(), spikes.end(), [&](auto& a, auto& b) { return data.top_of(a) < data.top_of(b); });
  const double tall = double(image.height()) / double(data.track.rows.size());
  const int least = qRound(2 * ink.unit);
  for (const Spike& spike : spikes) {
    const int left = qRound(x_of(data.axis, image.rect(), double(data.edges[spike.bin])));
    const int right = qRound(end_x_of(data.axis, image.rect(), double(data.edges[spike.bin + 1])));
    const std::size_t slot = data.rows_upwards() ? data.track.rows.size() - 1 - spike.row : spike.row;
    QRect dot{left, qRound(double(slot) * tall), std::max(right - left, least), std::max(qRound(tall), least)};
    dot.translate(std::min(image.width() - 1 - dot.right(), 0), std::min(image.height() - 1 - dot.bottom(), 0));
    dot &= image.rect();
    for (int y = dot.top(); y <= dot.bottom(); ++y) {
      std::fill_n(reinterpret_cast<QRgb*>(image.scanLine(y)) + dot.left(), dot.width(),
                  colour_at(table, data.scale.fraction(data.top_of(spike))));
    }
  }
}

/// A pixel that covers several rows shows the highest, so that one hot unit is never lost.
void paint_heatmap(QPainter& painter, const QRectF& plot, const TrackData& data, const Ink& ink) {
  const std::size_t rows = data.track.rows.size();
  const QSize size = plot.size().toSize();
  if (rows == 0 || size.isEmpty()) return;
  const ColourTable& table = colour_table(ink.greyscale ? ColourMap::Greys : data.spec.colours);
  const QRgb nothing = ink.theme->base.rgb();
  const std::size_t stripes = std::min(rows, std::size_t(size.height()));
  std::vector<std::size_t> first_rows;
  for (std::size_t stripe = 0; stripe <= stripes; ++stripe) first_rows.push_back(stripe * rows / stripes);

  std::vector<QRgb> pixels(stripes * size.width(), nothing);
  for (const Run& run : runs_of(data, {{0, 0}, QSizeF{size}})) {
    if (run.bin == log::none) continue;
    const int left = std::min(qRound(run.left), size.width() - 1);
    const int width = std::max(qRound(run.right) - left, 1);
    const float* values = &data.track.values[run.bin * rows];
    for (std::size_t stripe = 0; stripe < stripes; ++stripe) {
      float highest = values[first_rows[stripe]];
      for (std::size_t row = first_rows[stripe] + 1; row < first_rows[stripe + 1]; ++row) {
        if (std::abs(values[row]) > std::abs(highest) || std::isnan(highest)) highest = values[row];
      }
      if (std::isnan(highest)) continue;
      std::fill_n(&pixels[stripe * size.width() + left], width, colour_at(table, data.scale.fraction(highest)));
    }
  }
  QImage image{size, QImage::Format_RGB32};
  for (int y = 0; y < size.height(); ++y) {
    const std::size_t stripe = std::size_t(data.rows_upwards() ? size.height() - 1 - y : y) * stripes / size.height();
    std::memcpy(image.scanLine(y), &pixels[stripe * size.width()], sizeof(QRgb) * size.width());
  }
  add_spike_dots(image, data, table, ink);
  painter.drawImage(plot, image);
}

void paint_blocks(QPainter& painter, const QRectF& plot, const TrackData& data, const Contents& contents,
                  const Ink& ink) {
  const double height = plot.height() / std::max(data.block_slots, 1U);
  for (const PlacedBlock& block : data.blocks) {
    const log::LaunchRecord* kernel = contents.catalog.kernel(block.record.kernel);
    const std::size_t index = kernel != nullptr ? contents.colours[contents.index_of(*kernel)] : 0;
    const QColor colour = ink.greyscale ? QColor{Qt::gray} : series_colour(index);
    const double left = x_of(data.axis, plot, double(block.record.start_cycle));
    const double width = end_x_of(data.axis, plot, double(block.record.end_cycle)) - left;
    const QRectF bar{left, plot.top() + block.slot * height, std::max(width - ink.unit, ink.unit),
                     height > 3 * ink.unit ? height - ink.unit : height};
    painter.fillRect(bar, colour);
    const QString label = QString::number(block.record.block);
    if (bar.height() >= QFontMetricsF{painter.font()}.ascent() && text_width(painter, label) + 4 < bar.width()) {
      paint_text(painter, bar, label, text_on(colour), Qt::AlignHCenter);
    }
  }
}

}  // namespace

void paint_track(QPainter& painter, const QRectF& plot, const TrackData& data, const Contents& contents, const Ink& ink,
                 const LegendEntry* overlay) {
  if (data.is_heatmap()) paint_heatmap(painter, plot, data, ink);
  if (!data.spec.has_lanes()) paint_estimates(painter, plot, data.axis, contents, ink);
  if (data.is_heatmap()) return;
  if (data.pipeline) return paint_async_pipeline(painter, plot, *data.pipeline, data.axis, ink);
  if (data.spec.has_lanes()) paint_lanes(painter, plot, data.axis, data.spec.lanes_in(contents), contents, ink);
  if (data.spec.kind == TrackSpec::Kind::Blocks) return paint_blocks(painter, plot, data, contents, ink);
  if (data.spec.kind == TrackSpec::Kind::Stack) paint_stack(painter, plot, data, ink);
  if (data.spec.kind == TrackSpec::Kind::Line) paint_lines(painter, plot, data, ink, overlay);
  if (data.shows_peak()) {
    const double y = y_of(data, plot, data.peak);
    painter.setPen(QPen{ink.theme->faint, 0.8 * ink.unit, Qt::DashLine, Qt::FlatCap});
    painter.drawLine(QLineF{plot.left(), y, plot.right(), y});
  }
}

QColor row_colour(const TrackData& data, std::size_t row, const Theme& theme) {
  if (data.state_rows) return state_colour(row);
  if (data.track.rows.size() == 1) return theme.accent;
  return row == 0 && theme.dark ? QColor{0x3f9be0} : series_colour(row);
}

void add_to_legend(std::vector<LegendEntry>& legend, const TrackData& data, const Theme& theme) {
  const log::Track& track = data.track;
  if (data.pipeline) legend = pipeline_legend(*data.pipeline, theme);
  if (data.is_heatmap() || track.rows.size() < 2) return;
  for (std::size_t row = 0; row < track.rows.size(); ++row) {
    bool seen = false;
    for (std::size_t bin = 0; bin < track.bins.size() && !seen; ++bin) seen = std::abs(track.value(bin, row)) > 0;
    const auto place = std::partition_point(legend.begin(), legend.end(), [row](auto& old) { return old.index < row; });
    if (!seen || (place != legend.end() && place->index == row)) continue;
    const auto mark = data.spec.kind == TrackSpec::Kind::Line ? LegendEntry::Mark::Line : LegendEntry::Mark::Area;
    legend.insert(place, {text_of(track.rows[row].label), row_colour(data, row, theme), row, mark});
  }
}

std::size_t row_at(const TrackData& data, double fraction) {
  const auto rows = double(data.track.rows.size());
  return std::size_t(std::clamp((data.rows_upwards() ? 1 - fraction : fraction) * rows, 0.0, std::max(rows - 1, 0.0)));
}

void paint_sparkline(QPainter& painter, const QRectF& plot, const std::vector<float>& values, const QColor& colour) {
  if (values.size() < 2) return;
  float highest = 0;
  for (const float value : values) highest = std::isfinite(value) ? std::max(highest, value) : highest;
  QPolygonF points;
  for (const float value : values) {
    const double height = value > 0 && std::isfinite(value) ? value / highest * plot.height() : 0;
    points << QPointF{plot.left() + plot.width() * double(points.size()) / double(values.size() - 1),
                      plot.bottom() - height};
  }
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen{with_alpha(colour, highest > 0 ? 255 : 70), 1});
  painter.drawPolyline(points);
  painter.setPen(Qt::NoPen);
  painter.setBrush(with_alpha(colour, 45));
  painter.drawPolygon(points << plot.bottomRight() << plot.bottomLeft());
  painter.restore();
}

}  // namespace warpsight::gui
