#include "gui/figure/shared_legend.h"

#include <algorithm>

namespace warpsight::gui {
namespace {

/// In colour, one swatch can stand for a line and for a bar.
bool look_alike(const LegendEntry& a, const LegendEntry& b, const Ink& ink) {
  const auto is_plain = [&](const LegendEntry& entry) {
    return entry.mark == LegendEntry::Mark::Area || entry.mark == LegendEntry::Mark::Line;
  };
  if (!ink.greyscale && is_plain(a) && is_plain(b)) return a.colour == b.colour;
  return a.mark == b.mark && a.index == b.index && (ink.greyscale || a.colour == b.colour);
}

/// They must have something in common, and agree on what each label looks like and what each look means.
bool can_merge(const std::vector<LegendEntry>& first, const std::vector<LegendEntry>& second, const Ink& ink) {
  bool overlap = false;
  for (const LegendEntry& a : first) {
    for (const LegendEntry& b : second) {
      const bool same_label = a.label == b.label;
      if (same_label != look_alike(a, b, ink)) return false;
      overlap |= same_label;
    }
  }
  return overlap;
}

/// The least width in which it takes no more lines, so that it can be centred, with its lines about equally long.
double tight_width(QPainter& painter, double width, const std::vector<LegendEntry>& entries, const Ink& ink) {
  const auto height_in = [&](double room) { return paint_legend(painter, {0, 0, room, 0}, entries, ink); };
  const double height = height_in(width);
  double too_narrow = 0;
  for (const LegendEntry& entry : entries) too_narrow = std::max(too_narrow, text_width(painter, entry.label));
  too_narrow += 2.2 * QFontMetricsF{painter.font()}.height();
  while (width - too_narrow > 1) {
    const double middle = (width + too_narrow) / 2;
    (height_in(middle) > height ? too_narrow : width) = middle;
  }
  return width;
}

}  // namespace

void SharedLegend::add(std::size_t panel, const std::vector<LegendEntry>& entries, const Ink& ink) {
  if (entries.empty()) return;
  const auto found = std::ranges::find_if(rows_, [&](const Row& row) { return can_merge(row.entries, entries, ink); });
  Row& row = found != rows_.end() ? *found : rows_.emplace_back();
  row.panels.push_back(panel);
  // What is new goes after the entry that it follows in its own panel.
  auto place = row.entries.begin();
  for (const LegendEntry& entry : entries) {
    const auto known = std::ranges::find(row.entries, entry.label, &LegendEntry::label);
    place = (known != row.entries.end() ? known : row.entries.insert(place, entry)) + 1;
  }
}

double SharedLegend::paint(QPainter& painter, const QRectF& area, const Ink& ink, bool shown) const {
  const double line = QFontMetricsF{painter.font()}.height();
  double indent = 0, width = 0, y = area.top();
  for (const Row& row : rows_) {
    if (rows_.size() > 1) indent = std::max(indent, text_width(painter, panel_letters(row.panels)) + line / 2);
  }
  for (const Row& row : rows_) width = std::max(width, tight_width(painter, area.width() - indent, row.entries, ink));
  const double left = area.center().x() - (indent + width) / 2;
  for (const Row& row : rows_) {
    QRectF room{left + indent, y, width + 1, 0};
    room.setHeight(paint_legend(painter, room, row.entries, ink));
    if (shown) paint_legend(painter, room, row.entries, ink);
    if (shown && rows_.size() > 1)
      paint_text(painter, {left, y, indent, 1.05 * line}, panel_letters(row.panels), ink.theme->text);
    y = room.bottom();
  }
  return rows_.empty() ? 0 : y - area.top() + line / 3;
}

QString panel_letters(const std::vector<std::size_t>& panels) {
  QStringList letters;
  for (const std::size_t panel : panels) letters << QChar{char16_t('a' + panel)};
  const bool is_run = panels.size() > 3 && panels.back() - panels[0] + 1 == panels.size();
  return '(' + (is_run ? letters[0] + "–" + letters.back() : letters.join(", ")) + ')';
}

}  // namespace warpsight::gui
