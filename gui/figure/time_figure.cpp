#include "gui/figure/time_figure.h"

#include "gui/figure/notes.h"
#include "gui/figure/time_frames.h"
#include "gui/model/address_track.h"
#include "gui/render/async_pipeline.h"
#include "gui/render/lanes.h"
#include "gui/render/tracks.h"

namespace warpsight::gui {
namespace {

constexpr std::size_t most_kernels_in_legend = 12;

/// What the labels of all rows start with, up to a space or a colon, such as "SM " or "spmv.cu:".
qsizetype shared_prefix(const std::vector<log::TrackRow>& rows) {
  const std::string& first = rows.at(0).label;
  const std::string_view prefix = std::string_view{first}.substr(0, first.find_last_of(" :", first.find(',')) + 1);
  const bool shared = std::all_of(rows.begin(), rows.end(), [&](auto& row) { return row.label.starts_with(prefix); });
  return shared ? text_of(prefix).size() : 0;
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
    const std::vector<Lane>& lanes = frame.lanes();
    for (const Lane& lane : lanes)
      marks.emplace_back(1 - (double(marks.size()) + 0.5) / double(lanes.size()), lane.label);
    return marks;
  }
  if (data.pipeline) {
    for (const PipelineView::Row& row : data.pipeline->rows)
      marks.emplace_back(1 - row_area(*data.pipeline, {0, 0, 1, 1}, marks.size()).center().y(), row.label);
    return marks;
  }
  if (data.row_bytes != 0) return offset_marks(data, std::min(most, 6));
  if (!data.is_heatmap()) return value_marks(data, most);
  const std::size_t rows = data.track.rows.size();
  const bool by_unit = data.spec.rows == Rows::Units || data.spec.rows == Rows::UnitCategories ||
                       data.spec.kind == TrackSpec::Kind::Blocks;
  const bool numbered = by_unit && !data.spec.sorted;
  // A channel's banks are labelled once, with its number.
  const std::size_t banks =
      numbered && data.spec.rows == Rows::UnitCategories ? data.track.quantity.categories.size() : 1;
  const double least_step = std::ceil(double(rows) / double(banks) / most);
  for (std::size_t row = 0; row < rows; row += banks * std::size_t(numbered ? round_step(least_step) : least_step)) {
    const double at = (double(row) + 0.5) / double(rows);
    marks.emplace_back(data.rows_upwards() ? at : 1 - at,
                       numbered ? QString::number(row / banks)
                                : text_of(data.track.rows[row].label).mid(shared_prefix(data.track.rows)));
  }
  return marks;
}

class TimeFigure {
 public:
  TimeFigure(QPainter& painter, const QRectF& area, const Figure& figure, const Ink& ink, PanelFit* fit)
      : painter_(painter),
        area_(area),
        figure_(figure),
        ink_(ink),
        line_(QFontMetricsF{painter.font()}.height()),
        fit_(fit),
        frames_(frames_of(figure, *ink.theme, fit)) {}

  double paint() {
    double natural = 0, stretching = 0;
    left_ = right_ = line_ / 2;
    for (const Frame& frame : frames_) {
      for (const int most : {3, 6, 12}) {
        left_ = std::max(left_, widest(left_marks(frame, most)) + line_ * 0.55);
        if (frame.data().is_heatmap()) right_ = std::max(right_, widest(value_marks(frame.data(), most)) + 1.5 * line_);
      }
    }
    if (fit_ != nullptr) join_figure();
    for (Frame& frame : frames_) {
      if (frame.is_lanes()) frame.legend = unnamed_kernels(frame);
      if (!figure_.recipe.legend) frame.legend.clear();
      natural += heading(frame, 0, false) + natural_height(frame) + gap();
      if (!frame.is_lanes()) stretching += natural_height(frame);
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
      const QRectF plot = plot_at(y, natural_height(frame) * (frame.is_lanes() ? 1 : stretch));
      paint_frame(frame, plot);
      y = plot.bottom() + gap();
    }
    notes(area_.top(), y - gap(), true);
    return y + foot(y - gap(), true) - area_.top();
  }

 private:
  void join_figure() {
    left_ = std::max(left_, fit_->given.margins.left());
    right_ = std::max(right_, fit_->given.margins.right());
    PanelFit::Found& found = fit_->found;
    found.margins = {left_, 0, right_, 0};
    found.across_axis = figure_.time_label;
    for (const Tick& tick : figure_.ruler.ticks(clock(), 0.05))
      found.across_axis += QString{"\n%1 %2"}.arg(tick.fraction).arg(tick.label);
    // Tracks whose legends differ each keep theirs, which says what belongs to which.
    std::vector<Frame*> keyed;
    for (Frame& frame : frames_) {
      if (!frame.legend.empty() && figure_.recipe.legend) keyed.push_back(&frame);
    }
    const auto is_like_first = [&](const Frame* frame) {
      return std::ranges::equal(frame->legend, keyed[0]->legend, {}, &LegendEntry::label, &LegendEntry::label);
    };
    if (!std::ranges::all_of(keyed, is_like_first)) return;
    for (Frame* frame : keyed) found.legend = std::exchange(frame->legend, {});
  }

  Clock clock() const {
    const Recipe& recipe = figure_.recipe;
    Clock clock = clock_of(figure_.sources[0].contents->catalog, recipe.arrangement.microseconds);
    clock.step = recipe.time_step.value_or(0);
    return clock;
  }

  double gap() const { return line_ * 0.45; }
  QPen rule_pen() const { return {ink_.theme->text, 0.8 * ink_.unit, Qt::SolidLine, Qt::FlatCap, Qt::MiterJoin}; }

  QRectF plot_at(double top, double height) const {
    return {std::round(area_.left() + left_), std::round(top), std::round(area_.width() - left_ - right_),
            std::round(height)};
  }

  /// A figure of one or two plots can afford taller ones.
  double natural_height(const Frame& frame) const {
    if (frame.is_lanes()) return 1.3 * line_ * double(std::max<std::size_t>(frame.lanes().size(), 1));
    if (frame.data().pipeline) return 1.5 * line_ * double(frame.data().pipeline->rows.size());
    const auto plots = std::count_if(frames_.begin(), frames_.end(), [](auto& other) { return !other.is_lanes(); });
    return line_ * (1.5 + frame.data().spec.height / 32.0) * (plots == 1 ? 1.8 : plots == 2 ? 1.3 : 1);
  }

  /// Those with a bar that is too short for its name.
  std::vector<LegendEntry> unnamed_kernels(const Frame& frame) const {
    QImage scratch{1, 1, QImage::Format_RGB32};
    QPainter trial{&scratch};
    trial.setFont(painter_.font());
    const Contents& contents = frame.contents();
    std::vector<bool> timed(contents.names.size());
    for (const log::LaunchRecord& kernel : contents.catalog.kernels) {
      if (kernel.has_time()) timed[contents.colours[contents.index_of(kernel)]] = true;
    }
    std::vector<LegendEntry> legend;
    for (const std::size_t name :
         paint_lanes(trial, plot_at(0, natural_height(frame)), frame.data().axis, frame.lanes(), contents, ink_)) {
      legend.push_back({marked(contents.names[name], timed[name] ? "" : "untimed"), series_colour(name), name});
    }
    // With more, colours repeat, and a legend would mislead.
    return legend.size() <= most_kernels_in_legend ? legend : std::vector<LegendEntry>{};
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
      const double width = text_width(painter_, text_of(note.text));
      if (width > area_.width()) throw InputError("the note \"" + note.text + "\" is wider than the figure");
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
    if (fit_ != nullptr && fit_->given.hide_across) return 0;
    const QRectF ruler = plot_at(top, line_ + 4 * ink_.unit);
    if (shown) paint_ruler(painter_, ruler, figure_.ruler, clock(), Qt::TopEdge, std::min(left_, right_), ink_);
    return ruler.height() + paragraph(figure_.time_label, ruler.bottom(), Qt::AlignHCenter, shown) - gap() + 2;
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
    for (const Frame::Layer& layer : frame.layers) {
      paint_track(painter_, plot, layer.data, *layer.source->contents, ink_,
                  frame.layers.size() > 1 ? &layer.entry : nullptr);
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
  PanelFit* fit_;
  std::vector<Frame> frames_;
  double left_ = 0, right_ = 0;
};

}  // namespace

double paint_time_figure(QPainter& painter, const QRectF& area, const Figure& figure, const Ink& ink, PanelFit* fit) {
  return paint_above_notes(painter, area, fit != nullptr ? QStringList{} : time_figure_notes(figure), ink,
                           [&](const QRectF& room) {
                             return TimeFigure{painter, room, figure, ink, fit}.paint();
                           });
}

}  // namespace warpsight::gui
