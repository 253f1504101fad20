#include "gui/figure/time_figure.h"

#include "gui/render/lanes.h"
#include "gui/render/tracks.h"

namespace warpsight::gui {
namespace {

/// One frame of the figure. Lines of several logs share a frame; other tracks get one for each log, on one scale.
struct Frame {
  QString title;
  std::vector<std::pair<TrackData, const Contents*>> layers;
  std::vector<LegendEntry> legend;
  double natural_height = 0;

  const TrackData& data() const { return layers[0].first; }
  bool is_lanes() const { return data().spec.kind == TrackSpec::Kind::Kernels; }
};

/// Rates of bytes are labelled in the multiple that suits the scale, which is then named once, in the title.
std::pair<double, QString> scaled_unit(const TrackData& data) {
  if (data.unit == "share") return {0.01, "%"};
  if (data.unit != "B/s") return {1, text_of(data.unit)};
  return data.scale.high >= 1e12 ? std::pair{1e12, QString{"TB/s"}} : std::pair{1e9, QString{"GB/s"}};
}

std::vector<LegendEntry> unnamed_kernels(const Contents& contents, const Ink& ink) {
  std::vector<LegendEntry> legend;
  for (std::size_t name = 0; !ink.greyscale && name < std::min<std::size_t>(contents.names.size(), 12); ++name) {
    legend.push_back({contents.names[name], series_colour(name), name});
  }
  return legend;
}

std::vector<Frame> frames_of(const Figure& figure, double line, const Ink& ink) {
  std::vector<Frame> frames;
  const bool several = figure.sources.size() > 1;
  for (std::size_t track = 0; track < figure.recipe.arrangement.tracks.size(); ++track) {
    const TrackSpec& spec = figure.recipe.arrangement.tracks[track];
    Scale scale = figure.sources[0].tracks[track].scale;
    for (const FigureSource& source : figure.sources) {
      scale.low = std::min(scale.low, source.tracks[track].scale.low);
      scale.high = std::max(scale.high, source.tracks[track].scale.high);
    }
    const bool overlaid = several && spec.kind == TrackSpec::Kind::Line && spec.rows == Rows::Single;
    for (std::size_t index = 0; index < figure.sources.size(); ++index) {
      const FigureSource& source = figure.sources[index];
      TrackData data = source.tracks[track];
      data.scale = scale;
      if (overlaid) data.track.band.clear();
      if (!overlaid || index == 0) {
        const QString unit =
            scaled_unit(data).second + (data.peak > 0 && data.peak < scale.high ? "; peak dashed" : "");
        Frame frame{track_title(spec, *source.contents)};
        if (!frame.title.contains(unit, Qt::CaseInsensitive)) frame.title += " (" + unit + ')';
        if (several && !overlaid) frame.title = source.label + ": " + frame.title;
        const bool lanes = spec.kind == TrackSpec::Kind::Kernels;
        frame.legend = lanes ? unnamed_kernels(*source.contents, ink) : legend_of(data, *ink.theme);
        frame.natural_height = line * (lanes ? 1.3 * double(source.contents->lanes.size()) : 1.5 + spec.height / 32.0);
        frames.push_back(std::move(frame));
      }
      if (overlaid) frames.back().legend.push_back({source.label, series_colour(index), index, true});
      if (!figure.recipe.legend) frames.back().legend.clear();
      frames.back().layers.emplace_back(std::move(data), source.contents.get());
    }
  }
  return frames;
}

/// Labels at shares of a plot's height, from its foot.
using Marks = std::vector<std::pair<double, QString>>;

Marks value_marks(const TrackData& data, int most) {
  Marks marks;
  if (data.track.rows.empty()) return marks;
  for (const double value : data.scale.ticks(most)) {
    marks.emplace_back(data.scale.fraction(value), format_number(value / scaled_unit(data).first));
  }
  return marks;
}

Marks left_marks(const Frame& frame, int most) {
  const TrackData& data = frame.data();
  Marks marks;
  if (frame.is_lanes()) {
    const std::vector<Lane>& lanes = frame.layers[0].second->lanes;
    for (const Lane& lane : lanes)
      marks.emplace_back(1 - (double(marks.size()) + 0.5) / double(lanes.size()), lane.label);
    return marks;
  }
  if (!data.is_heatmap()) return value_marks(data, most);
  const std::size_t rows = data.track.rows.size();
  const bool numbered =
      !data.spec.sorted && (data.spec.rows == Rows::Units || data.spec.kind == TrackSpec::Kind::Blocks);
  const double least_step = std::ceil(double(rows) / most);
  for (std::size_t row = 0; row < rows; row += std::size_t(numbered ? round_step(least_step) : least_step)) {
    const double at = (double(row) + 0.5) / double(rows);
    marks.emplace_back(
        data.rows_upwards() ? at : 1 - at,
        numbered ? QString::number(row)
                 : text_of(data.track.rows[row].label).remove(text_of(data.track.quantity.domain) + ' ').right(18));
  }
  return marks;
}

class TimeFigure {
 public:
  TimeFigure(QPainter& painter, const QRectF& area, const Figure& figure, const Ink& ink)
      : painter_(painter),
        area_(area),
        figure_(figure),
        ink_(ink),
        line_(QFontMetricsF{painter.font()}.height()),
        frames_(frames_of(figure, line_, ink)) {}

  double paint() {
    double natural = 0, stretching = 0;
    left_ = right_ = line_ / 2;
    for (const Frame& frame : frames_) {
      for (const int most : {3, 6, 12}) {
        left_ = std::max(left_, widest(left_marks(frame, most)) + line_ * 0.55);
        if (frame.data().is_heatmap()) right_ = std::max(right_, widest(value_marks(frame.data(), most)) + 1.5 * line_);
      }
    }
    for (const Frame& frame : frames_) {
      natural += heading(frame, 0, false) + frame.natural_height + gap();
      if (!frame.is_lanes()) stretching += frame.natural_height;
    }
    natural += notes(0, 0, false) + foot(0, false);
    const double stretch = area_.height() > 0 && stretching > 0 ? 1 + (area_.height() - natural) / stretching : 1;
    if (stretch < 0.4 || area_.width() - left_ - right_ < 6 * line_) {
      throw InputError("the figure is too small for its text; make it larger or leave out a track");
    }

    const double top = area_.top() + notes(0, 0, false);
    double y = top;
    for (const Frame& frame : frames_) {
      y += heading(frame, y, true);
      const QRectF plot = plot_at(y, frame.natural_height * (frame.is_lanes() ? 1 : stretch));
      paint_frame(frame, plot);
      y = plot.bottom() + gap();
    }
    notes(area_.top(), y - gap(), true);
    return y + foot(y - gap(), true) - area_.top();
  }

 private:
  double gap() const { return line_ * 0.45; }
  QPen rule_pen() const { return {ink_.theme->text, 0.8 * ink_.unit, Qt::SolidLine, Qt::FlatCap, Qt::MiterJoin}; }

  QRectF plot_at(double top, double height) const {
    return {std::round(area_.left() + left_), std::round(top), std::round(area_.width() - left_ - right_),
            std::round(height)};
  }

  double widest(const Marks& marks) const {
    double width = 0;
    for (const auto& mark : marks) width = std::max(width, text_width(painter_, mark.second));
    return width;
  }

  /// Like the functions below, this returns its height, and paints only if `shown`. It wraps: text is never cut.
  double paragraph(const QString& text, double top, Qt::Alignment alignment, bool shown) {
    const QRectF room{area_.left() + left_, top, area_.width() - left_ - (alignment == Qt::AlignLeft ? 0 : right_),
                      1e4};
    QTextOption option{alignment | Qt::AlignTop};
    option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    painter_.setPen(ink_.theme->text);
    if (shown) painter_.drawText(room, text, option);
    return painter_.boundingRect(room, text, option).height();
  }

  double heading(const Frame& frame, double top, bool shown) {
    const double title = paragraph(frame.title, top, Qt::AlignLeft, shown);
    QRectF beside{area_.left() + left_, top, area_.width() - left_, 0};
    QRectF below = beside.translated(0, title);
    beside.setLeft(beside.left() + text_width(painter_, frame.title) + line_);
    const bool fits =
        beside.width() > area_.width() / 3 && paint_legend(painter_, beside, frame.legend, ink_) < 1.5 * line_;
    QRectF& room = fits ? beside : below;
    room.setHeight(paint_legend(painter_, room, frame.legend, ink_));
    if (shown) paint_legend(painter_, room, frame.legend, ink_);
    return std::max(title, room.bottom() - top) + line_ * 0.2;
  }

  /// Annotations stand above all frames, on as many lines as keeps them apart, with a dotted line down through them.
  double notes(double top, double bottom, bool shown) {
    const TimeAxis& axis = figure_.sources[0].axis;
    std::vector<Annotation> all = figure_.recipe.annotations;
    std::sort(all.begin(), all.end(), [](auto& a, auto& b) { return a.cycle < b.cycle; });
    std::vector<double> used_to;
    for (const Annotation& note : all) {
      if (double(note.cycle) < axis.from() || double(note.cycle) > axis.to()) continue;
      const double x = x_of(axis, plot_at(0, 0), double(note.cycle));
      const double width = std::min(text_width(painter_, text_of(note.text)), area_.width());
      const double left = std::clamp(x - width / 2, area_.left(), area_.right() - width);
      const auto row =
          std::find_if(used_to.begin(), used_to.end(), [&](double end) { return end < left; }) - used_to.begin();
      used_to.resize(std::max<std::size_t>(used_to.size(), row + 1));
      used_to[row] = left + width + line_;
      if (!shown) continue;
      const QColor colour = ink_.greyscale ? ink_.theme->text : ink_.theme->warning;
      paint_text(painter_, {left, top + double(row) * line_, width, line_}, text_of(note.text), colour);
      painter_.setPen(QPen{colour, ink_.unit, Qt::DotLine});
      painter_.drawLine(QLineF{x, top + double(row + 1) * line_, x, bottom});
    }
    return double(used_to.size()) * line_;
  }

  double foot(double top, bool shown) {
    const FigureSource& first = figure_.sources[0];
    const Clock clock{figure_.recipe.arrangement.microseconds ? first.contents->catalog.run.chip.core_hz : 0};
    const TimeAxis axis =
        figure_.from_first_launch ? TimeAxis{nullptr, 0, first.axis.to() - first.axis.from()} : first.axis;
    const QRectF ruler = plot_at(top, line_ + 4 * ink_.unit);
    if (shown) paint_ruler(painter_, ruler, axis, clock, Qt::TopEdge, std::min(left_, right_), ink_);
    const QString label = (figure_.from_first_launch ? "Time since the first launch (" : "Time (") + clock.name() +
                          (axis.folds().empty() ? ")" : "; compressed where hatched)");
    return ruler.height() + paragraph(label, ruler.bottom(), Qt::AlignHCenter, shown) - gap() + 2;
  }

  void paint_marks(const Marks& marks, const QRectF& beside, bool on_left) {
    for (const auto& [at, text] : marks) {
      const double y = beside.bottom() - at * beside.height();
      const double x = on_left ? beside.left() : beside.right(), out = (on_left ? -1 : 1) * line_ * 0.22;
      painter_.setPen(rule_pen());
      painter_.drawLine(QLineF{x, y, x + out, y});
      const double width = text_width(painter_, text);
      paint_text(painter_, {x + 1.7 * out - (on_left ? width : 0), y - line_ / 2, width, line_}, text,
                 ink_.theme->text);
    }
  }

  void paint_frame(const Frame& frame, const QRectF& plot) {
    const TrackData& data = frame.data();
    const int most = std::clamp(int(plot.height() / (1.25 * line_)) + 1, 2, 6);
    const Marks marks = left_marks(frame, data.is_heatmap() ? int(plot.height() / (1.1 * line_)) + 1 : most);
    for (std::size_t index = 0; index < marks.size() && data.spec.kind == TrackSpec::Kind::Line; ++index) {
      const double y = plot.bottom() - marks[index].first * plot.height();
      painter_.setPen(QPen{ink_.theme->rule, 0.5 * ink_.unit, Qt::SolidLine, Qt::FlatCap});
      painter_.drawLine(QLineF{plot.left(), y, plot.right(), y});
    }
    for (std::size_t layer = 0; layer < frame.layers.size(); ++layer) {
      paint_track(painter_, plot, frame.layers[layer].first, *frame.layers[layer].second, ink_, layer);
    }
    paint_folds(painter_, plot, data.axis, ink_);
    paint_marks(marks, plot, true);
    painter_.setPen(rule_pen());
    painter_.setBrush(Qt::NoBrush);
    painter_.drawRect(plot);
    if (!data.is_heatmap()) return;
    const QRectF bar{plot.right() + line_ * 0.4, plot.top(), line_ * 0.55, plot.height()};
    paint_colour_bar(painter_, bar, data.spec.colours, ink_);
    painter_.drawRect(bar);
    paint_marks(value_marks(data, most), bar, false);
  }

  QPainter& painter_;
  QRectF area_;
  const Figure& figure_;
  Ink ink_;
  double line_;
  std::vector<Frame> frames_;
  double left_ = 0, right_ = 0;
};

}  // namespace

double paint_time_figure(QPainter& painter, const QRectF& area, const Figure& figure, const Ink& ink) {
  return TimeFigure{painter, area, figure, ink}.paint();
}

QString time_figure_csv(const Figure& figure) {
  QString csv = "log,track,row,from_cycle,to_cycle,value,unit\n";
  for (const FigureSource& source : figure.sources) {
    for (const TrackData& data : source.tracks) {
      const QString head = csv_text(source.label) + ',' + csv_text(track_title(data.spec, *source.contents)) + ',';
      const auto add = [&](const QString& row, log::Range range, double value, const QString& unit) {
        csv += head + csv_text(row) + ',' + QString::number(range.from) + ',' + QString::number(range.to) + ',' +
               csv_number(value) + ',' + csv_text(unit) + '\n';
      };
      const auto& kernels = source.contents->catalog.kernels;
      for (std::size_t index = 0; data.spec.kind == TrackSpec::Kind::Kernels && index < kernels.size(); ++index) {
        const log::Range range{kernels[index].start_cycle, kernels[index].end.end_cycle};
        if (double(range.to) <= data.axis.from() || double(range.from) >= data.axis.to()) continue;
        add(source.contents->name_of(index), range, double(range.cycles()), "cycles");
      }
      for (const PlacedBlock& block : data.blocks) {
        const log::Range range{block.record.start_cycle, block.record.end_cycle};
        add(QString{"block %1"}.arg(block.record.block), range, double(range.cycles()), "cycles");
      }
      const log::Track& track = data.track;
      for (std::size_t bin = 0; bin < track.bins.size(); ++bin) {
        if (!data.owns_samples(bin)) continue;
        for (std::size_t row = 0; row < track.rows.size(); ++row) {
          add(track.rows.size() > 1 ? text_of(track.rows[row].label) : "", track.bins[bin], track.value(bin, row),
              text_of(data.unit));
        }
      }
    }
  }
  return csv;
}

}  // namespace warpsight::gui
