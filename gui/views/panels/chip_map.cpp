#include "gui/views/panels/chip_map.h"

#include <QBoxLayout>
#include <QLabel>
#include <QMenu>
#include <QMouseEvent>
#include <QPushButton>

#include "gui/render/shapes.h"
#include "gui/views/hover_card.h"
#include "gui/views/style.h"

namespace warpsight::gui {
namespace {

constexpr double map_margin = 12, map_caption = 19, map_crossbar = 24;

ColourMap level_colours(std::size_t level) { return level == 0 ? ColourMap::Viridis : ColourMap::Magma; }

QRectF grid_cell(const QRectF& area, std::size_t index, std::size_t count, std::size_t columns, double gap) {
  const std::size_t rows = (count + columns - 1) / columns, row = index / columns;
  const QSizeF step{(area.width() + gap) / double(columns), (area.height() + gap) / double(rows)};
  return {area.left() + double(index % columns) * step.width(), area.top() + double(row) * step.height(),
          std::max(step.width() - gap, step.width() / 2), std::max(step.height() - gap, step.height() / 2)};
}

}  // namespace

ChipMap::ChipMap(Model& model) : Panel(model, "chip") {
  setMouseTracking(true);
  setMinimumHeight(224);
  const Contents& contents = model.contents();
  shown_ = usual_chip_reading(contents);

  const log::ChipInfo& chip = contents.catalog.run.chip;
  clusters_ = std::clamp<std::size_t>(chip.clusters, 1, 16);
  std::vector<std::uint32_t> sizes(clusters_);
  for (std::uint32_t sm = 0; sm < std::min(chip.sms, 4096U); ++sm) {
    const auto cluster = std::uint32_t((sm < chip.sm_cluster.size() ? chip.sm_cluster[sm] : sm) % clusters_);
    sm_places_.emplace_back(cluster, sizes[cluster]++);
    largest_cluster_ = std::max<std::size_t>(largest_cluster_, sizes[cluster]);
  }

  QBoxLayout* column = column_in(this);
  column->setContentsMargins(12, 7, 8, 0);
  QBoxLayout* heading = row_in(column);
  auto* choose = new QPushButton{"Colour by…"};
  choose->setProperty("role", "link");
  heading->addWidget(plain_label("CHIP AT THE CURSOR", "heading"), 1);
  heading->addWidget(choose);
  column->addStretch();
  connect(choose, &QPushButton::clicked, this, &ChipMap::choose_metric);
  connect(&model.viewport(), &Viewport::cursor_changed, this, &ChipMap::invalidate);
}

void ChipMap::refresh() {
  model_.document().ask(
      request_,
      [wanted = shown_, cycle = model_.viewport().cursor(), replaying = model_.playing()](log::Reader& reader) {
        return read_chip(reader, wanted, cycle, replaying);
      },
      [this](const ChipReading& reading, const QString& error) {
        setAccessibleDescription(error);
        for (std::size_t level = 0; level < shown_.levels.size(); ++level) {
          if (reading.levels[level].formula == shown_.levels[level].formula)
            shown_.levels[level] = reading.levels[level];
        }
        shown_.requests = reading.requests;
        shown_.replies = reading.replies;
        update();
      });
}

void ChipMap::choose_metric() {
  const Contents& contents = model_.contents();
  std::vector<NamedFormula> choices = model_.formulas();
  for (const log::RatioInfo& ratio : contents.layout.schema().ratios) choices.push_back({"", ratio.name});
  for (const log::MetricInfo& metric : contents.layout.schema().metrics) choices.push_back({"", metric.name});
  auto* menu = new QMenu{this};
  menu->setAttribute(Qt::WA_DeleteOnClose);
  for (ChipLevel& level : shown_.levels) {
    QMenu* own = menu->addMenu(text_of(level.domain.name) + 's');
    for (const NamedFormula& choice : choices) {
      if (quantity_of(contents, choice.formula).value_or(log::Quantity{}).domain != level.domain) continue;
      const QString title = choice.name.empty() ? metric_title(choice.formula) : text_of(choice.name);
      QAction* action = own->addAction(plain_menu_text(title), this, [this, &level, choice] {
        level = {level.domain, choice.formula};
        invalidate();
      });
      action->setCheckable(true);
      action->setChecked(choice.formula == level.formula);
    }
  }
  menu->popup(QCursor::pos());
}

QRectF ChipMap::band(std::size_t level) const {
  const double spare = height() - 34 - 3 * map_caption - map_crossbar - 10;
  const std::array heights{spare * 0.68, spare * 0.2, spare * 0.12};
  double top = 32;
  for (std::size_t above = 0; above < level; ++above)
    top += heights[above] + map_caption + (above == 0 ? map_crossbar : 5);
  return {map_margin, top, width() - 2 * map_margin, heights[level]};
}

QRectF ChipMap::cluster_box(std::size_t cluster) const {
  return grid_cell(band(0), cluster, clusters_, clusters_ > 3 ? (clusters_ + 1) / 2 : clusters_, 4);
}

QRectF ChipMap::cell(std::size_t level, std::size_t unit) const {
  const std::size_t count = std::max<std::size_t>(shown_.levels[level].values.size(), 1);
  if (level > 0) {
    const std::size_t rows = level == 1 ? std::max(model_.contents().catalog.run.chip.l2_partitions, 1U) : 1;
    return grid_cell(band(level), unit, count, (count + rows - 1) / rows, 1);
  }
  if (unit >= sm_places_.size()) return {};
  const QRectF box = cluster_box(sm_places_[unit].first).adjusted(3, 3, -3, -3);
  const double columns = std::ceil(std::sqrt(double(largest_cluster_) * box.width() / std::max(box.height(), 1.0)));
  return grid_cell(box, sm_places_[unit].second, largest_cluster_, std::size_t(std::max(columns, 1.0)), 1.5);
}

void ChipMap::paint_level(QPainter& painter, std::size_t index) const {
  const Theme& theme = current_theme();
  const ChipLevel& level = shown_.levels[index];
  const QRectF area = band(index);
  if (level.formula.empty()) {
    return paint_text(painter, area, "This log counts nothing by " + text_of(level.domain.name), theme.faint);
  }
  const ColourTable& colours = colour_table(level_colours(index));
  for (std::size_t unit = 0; unit < level.values.size(); ++unit) {
    const double share = level.top > 0 ? std::clamp(level.values[unit] / level.top, 0.0, 1.0) : 0;
    painter.fillRect(cell(index, unit), std::isnan(share) ? theme.raised : QColor{colour_at(colours, share)});
  }
  QRectF caption{area.left(), area.bottom() + 1, area.width(), map_caption - 1};
  const QString top = format_brief(level.top, level.unit);
  paint_text(painter, caption, top, theme.faint, Qt::AlignRight);
  const double right = caption.right() - text_width(painter, top) - 4;
  for (int x = 0; x < 28; ++x) {
    painter.fillRect(QRectF{right - 28 + x, caption.center().y() - 3, 1.5, 6}, QColor{colour_at(colours, x / 27.0)});
  }
  caption.setRight(right - 34);
  const QString name = (index == 0 ? "SMs: " : "") + metric_title(level.formula);
  paint_text(painter, caption, name, theme.faint);
  caption.setLeft(caption.left() + text_width(painter, name) + 6);
  paint_text(painter, caption,
             format_brief(level.chip_value, level.unit) + (level.unit.ends_with("cycle") ? " / cycle" : ""),
             theme.text);
}

void ChipMap::paint_crossbar(QPainter& painter) const {
  const Theme& theme = current_theme();
  const QRectF area{map_margin, band(1).top() - map_crossbar + 1, width() - 2 * map_margin, map_crossbar - 6};
  painter.setPen(Qt::NoPen);
  painter.setBrush(theme.base);
  painter.drawRoundedRect(area, 4, 4);
  const QRectF inside = area.adjusted(6, 0, -6, 0);
  paint_text(painter, inside, "Crossbar", theme.faint);
  if (std::isnan(shown_.replies)) {
    const char* lack = model_.contents().has("xbar.reply_bytes") ? "–" : "not in this log";
    return paint_text(painter, inside, lack, theme.faint, Qt::AlignRight);
  }
  paint_text(painter, inside,
             "↓ " + format_value(shown_.requests, "B/s") + "    ↑ " + format_value(shown_.replies, "B/s"),
             shown_.requests + shown_.replies > 0 ? theme.accent : theme.faint, Qt::AlignRight);
}

void ChipMap::paintEvent(QPaintEvent*) {
  QPainter painter{this};
  painter.setFont(scaled_font(font(), 0.86));
  if (!accessibleDescription().isEmpty())
    return paint_notice(painter, rect(), accessibleDescription(), current_theme());
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(current_theme().base);
  for (std::size_t cluster = 0; cluster < clusters_; ++cluster) painter.drawRoundedRect(cluster_box(cluster), 4, 4);
  paint_crossbar(painter);
  for (std::size_t level = 0; level < shown_.levels.size(); ++level) paint_level(painter, level);
}

std::pair<const ChipLevel*, std::uint32_t> ChipMap::unit_at(QPointF point) const {
  for (std::size_t level = 0; level < shown_.levels.size(); ++level) {
    for (std::uint32_t unit = 0; unit < shown_.levels[level].values.size(); ++unit) {
      if (cell(level, unit).adjusted(0, 0, 1.5, 1.5).contains(point)) return {&shown_.levels[level], unit};
    }
  }
  return {nullptr, 0};
}

void ChipMap::mouseMoveEvent(QMouseEvent* event) {
  const auto [level, unit] = unit_at(event->position());
  setCursor(level != nullptr ? Qt::PointingHandCursor : Qt::ArrowCursor);
  if (level == nullptr) return HoverCard::dismiss(this);
  HoverCard::show_rows(this, event->position().toPoint(),
                       {{text_of(level->domain.name) + QString{" %1: click for its tracks"}.arg(unit), ""},
                        {metric_title(level->formula), format_value(level->values[unit], level->unit)}});
}

void ChipMap::mousePressEvent(QMouseEvent* event) {
  const auto [level, unit] = unit_at(event->position());
  if (level != nullptr) model_.show_transient(unit_tracks(model_.contents(), level->domain, unit, level->formula));
}

void ChipMap::leaveEvent(QEvent*) { HoverCard::dismiss(this); }

}  // namespace warpsight::gui
