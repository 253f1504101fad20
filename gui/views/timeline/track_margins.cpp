#include "gui/views/timeline/track_margins.h"

#include "gui/model/address_track.h"
#include "gui/render/async_pipeline.h"
#include "gui/render/tracks.h"

namespace warpsight::gui {
namespace {

constexpr double header_line = 16, small_line = 13;

}  // namespace

QString track_subtitle(const TrackData& data, const Contents& contents) {
  const TrackSpec& spec = data.spec;
  const QString unit = data.unit == "share" ? "" : text_of(data.unit);
  if (data.is_difference) return "less the baseline's";
  if (data.row_bytes != 0) return "sectors / cycle / " + format_offset(data.row_bytes, data.row_bytes);
  if (spec.derivative > 0)
    return spec.derivative == 1 ? "change in each cycle" : QString{"derivative %1"}.arg(spec.derivative);
  if (spec.share) return data.state_rows ? "share of resident warps" : "share at each moment";
  const auto& ratios = contents.layout.schema().ratios;
  const bool mean = std::any_of(ratios.begin(), ratios.end(),
                                [&](auto& ratio) { return ratio.name == spec.formula && ratio.per_unit; });
  if (mean && spec.rows == Rows::Single && spec.scope.kind == log::Scope::Kind::Chip && !unit.isEmpty()) {
    return unit + " per " + unit_noun(data.track.quantity.domain);
  }
  if (spec.cumulative) return unit + " so far";
  if (spec.sorted && data.is_heatmap()) return unit + ", sorted";
  return unit.isEmpty() && !spec.title.empty() ? text_of(spec.formula) : unit;
}

void paint_header(QPainter& painter, const QRectF& area, double buttons, const QString& title, const QString& subtitle,
                  const std::vector<LegendEntry>& legend, const Theme& theme) {
  const QFont plain = painter.font(), small = scaled_font(plain, 0.86);
  painter.setFont(small);
  const double legend_height = paint_legend(painter, {0, 0, area.width(), 0}, legend, {&theme});
  QRectF line{area.topLeft(), QSizeF{area.width() - buttons, header_line + 2}};
  const auto has_room = [&](double more) { return line.bottom() + more <= area.bottom(); };

  painter.setFont(scaled_font(plain, 1, true));
  QString first = title, second;
  while (has_room(header_line + std::min(legend_height, 3 * small_line)) && text_width(painter, first) > line.width() &&
         first.contains(' ')) {
    second = first.section(' ', -1) + ' ' + second;
    first = first.section(' ', 0, -2);
  }
  paint_text(painter, line, first, theme.text);
  line.setWidth(area.width());
  if (!second.isEmpty()) {
    line.translate(0, header_line);
    paint_text(painter, line, second.trimmed(), theme.text);
  }
  painter.setFont(small);
  if (!subtitle.isEmpty() && has_room(small_line + 1 + legend_height)) {
    line.translate(0, header_line - 1);
    paint_text(painter, line, subtitle, theme.faint);
  }
  paint_legend(painter, {line.bottomLeft(), area.bottomRight()}, legend, {&theme});
  painter.setFont(plain);
}

void paint_scale(QPainter& painter, QRectF area, const TrackData& data, const Theme& theme) {
  if (data.track.rows.empty()) return;
  if (data.is_heatmap()) {
    paint_colour_bar(painter, {area.topLeft(), QSizeF{7, area.height()}}, data.spec.colours, {&theme});
    area.setLeft(area.left() + 11);
  }
  double free_from = area.top();
  const auto label = [&](double top, const QString& text) {
    paint_text(painter, {area.left(), top, area.width(), small_line}, text, theme.faint);
    free_from = top + small_line;
  };
  const Scale& scale = data.scale;
  const double lowest = area.bottom() - small_line;
  label(area.top(), format_brief(scale.high, data.unit));
  if (data.shows_peak() && data.peak == scale.high && lowest - free_from > small_line) label(free_from - 1, "peak");
  std::vector<double> ticks = scale.ticks(5);
  const auto off_centre = [&](double tick) { return std::abs(scale.fraction(tick) - 0.5); };
  const double middle =
      *std::min_element(ticks.begin(), ticks.end(), [&](double a, double b) { return off_centre(a) < off_centre(b); });
  const double top = area.bottom() - scale.fraction(middle) * area.height() - small_line / 2;
  if (top > free_from + 6 && top + small_line + 6 < lowest) label(top, format_brief(middle, data.unit));
  if (lowest >= free_from - 2) label(lowest, format_brief(scale.low, data.unit));
}

void paint_row_labels(QPainter& painter, const QRectF& plot, const TrackData& data, const Theme& theme) {
  const auto rows = int(data.track.rows.size());
  if (!data.is_heatmap() || rows == 0) return;
  const int room = std::max(int(plot.height() / (small_line + 1)), 1);
  if (data.row_bytes != 0) {
    for (const auto& [at, text] : offset_marks(data, std::min(room / 2 + 1, 9))) {
      const double top = std::clamp(plot.bottom() - at * plot.height() - small_line / 2, plot.top(),
                                    std::max(plot.bottom() - small_line, plot.top()));
      paint_text(painter, {plot.left() - 2 * offsets_width, top, 2 * offsets_width - 4, small_line}, text, theme.faint,
                 Qt::AlignRight);
    }
    return;
  }
  // Numbered units need only their first and last. Other rows are labelled at an even step.
  const bool numbered = data.spec.rows == Rows::Units || data.spec.rows == Rows::UnitCategories ||
                        data.spec.kind == TrackSpec::Kind::Blocks;
  const int step = numbered && rows > room && room > 1 ? rows - 1 : (rows + room - 1) / room;
  for (int slot = 0; slot < rows; slot += step) {
    const double at = (slot + 0.5) / rows;
    const double top =
        std::min(std::max(plot.top() + at * plot.height() - small_line / 2, plot.top()), plot.bottom() - small_line);
    paint_tag(painter, {plot.left(), top}, Qt::AlignLeft, text_of(data.track.rows[row_at(data, at)].label), theme);
  }
}

void paint_pipeline_labels(QPainter& painter, const QRectF& header, const QRectF& margin, const PipelineView& view,
                           const Theme& theme) {
  for (std::size_t index = 0; index < view.rows.size(); ++index) {
    const PipelineView::Row& row = view.rows[index];
    const QRectF area = row_area(view, header, index);
    paint_text(painter, area.adjusted(row.leads ? 0 : 10, 0, 0, 0), row.label, row.leads ? theme.text : theme.faint);
    if (!row.is_starved()) continue;
    const QRectF beside{margin.left(), area.center().y() - small_line, margin.width(), small_line};
    paint_text(painter, beside, "starved", theme.warning);
    paint_text(painter, beside.translated(0, small_line - 1), format_share(row.starved), theme.warning);
  }
}

void paint_tag(QPainter& painter, QPointF corner, Qt::Alignment side, const QString& text, const Theme& theme) {
  QRectF box{corner, QSizeF{std::min(text_width(painter, text), 200.0) + 6, small_line}};
  if (side == Qt::AlignRight) box.moveRight(corner.x());
  painter.fillRect(box, with_alpha(theme.base, 205));
  paint_text(painter, box.adjusted(3, 0, -3, 0), text, theme.text);
}

}  // namespace warpsight::gui
