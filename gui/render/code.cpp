#include "gui/render/code.h"

#include <QRegularExpression>

namespace warpsight::gui {
namespace {

/// Of a wrapped line's further rows.
qsizetype hanging_indent(const QString& line, qsizetype fitting) {
  const auto text = std::ranges::find_if_not(line, [](QChar letter) { return letter.isSpace(); });
  return std::min<qsizetype>(text - line.begin() + 4, fitting / 3);
}

}  // namespace

std::vector<qsizetype> code_breaks(const QString& line, qsizetype fitting, std::size_t most_rows) {
  std::vector<qsizetype> breaks;
  for (qsizetype start = 0, room = fitting; line.size() - start > room && breaks.size() + 1 < most_rows;) {
    const qsizetype blank = line.lastIndexOf(' ', start + room - 1);
    start = blank > start + room / 2 ? blank + 1 : start + room;
    breaks.push_back(start);
    room = fitting - hanging_indent(line, fitting);
  }
  return breaks;
}

void paint_code(QPainter& painter, const QRectF& area, const QString& line, const Theme& theme) {
  static const QRegularExpression tokens{
      R"((//.*|/\*.*?(?:\*/|$)|^\s*\* .*|# .*))"
      R"(|("(?:\\.|[^"\\])*"|(?<![\w.%$])\d[\w.]*|\b(?:true|false|nullptr)\b))"
      R"(|(\b(?:__\w+__|__syncthreads|auto|bool|break|case|char|const|constexpr|continue|do|double|else|extern|float|)"
      R"(for|if|inline|int|long|return|short|sizeof|static|struct|switch|template|typename|unsigned|using|void|)"
      R"(volatile|while)\b|^\s*#\w+|^\s*\.\w+|^\[.*\]$|^\s*(?:@!?%\w+\s+)?[a-z]\w*(?:\.[\w:]+)+(?=\s+[%\[$_{\d])))"};
  const QFontMetricsF metrics{painter.font()};
  const double pitch = metrics.horizontalAdvance('m');
  const auto fitting = qsizetype(std::max(area.width() / pitch, 1.0));
  const auto rows = std::size_t(std::max(area.height() / code_line_height, 1.0));
  const QString whole = line.left(qsizetype(rows) * fitting + 200);
  const std::vector<qsizetype> breaks = code_breaks(whole, fitting, rows);
  const qsizetype indent = hanging_indent(whole, fitting),
                  most = breaks.empty() ? fitting : breaks.back() + fitting - indent;
  const QString shown = whole.size() > most ? whole.left(most - 1) + "…" : whole;
  const double first_baseline =
      area.center().y() + (metrics.capHeight() - double(breaks.size()) * code_line_height) / 2;

  qsizetype done = 0;
  const auto paint_to = [&](qsizetype end, const QColor& colour) {
    painter.setPen(colour);
    while (done < end) {
      const auto next = std::ranges::upper_bound(breaks, done);
      const qsizetype column = next == breaks.begin() ? done : done - next[-1] + indent;
      const qsizetype until = next == breaks.end() ? end : std::min(end, *next);
      painter.drawText(QPointF{area.left() + double(column) * pitch,
                               first_baseline + double(next - breaks.begin()) * code_line_height},
                       shown.mid(done, until - done));
      done = until;
    }
  };
  for (auto matches = tokens.globalMatch(whole); matches.hasNext();) {
    const QRegularExpressionMatch match = matches.next();
    paint_to(match.capturedStart(), theme.text);
    const int kind = match.lastCapturedIndex();
    paint_to(match.capturedEnd(), kind == 1 ? theme.faint : kind == 2 ? theme.literal : theme.keyword);
  }
  paint_to(whole.size(), theme.text);
}

}  // namespace warpsight::gui
