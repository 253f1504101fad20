#include "gui/render/code.h"

#include <QRegularExpression>

namespace warpsight::gui {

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
  const QString whole = line.left(fitting + 200);
  const QString shown = whole.size() > fitting ? whole.left(fitting - 1) + "…" : whole;

  qsizetype done = 0;
  const auto paint_to = [&](qsizetype end, const QColor& colour) {
    painter.setPen(colour);
    painter.drawText(QPointF{area.left() + double(done) * pitch, area.center().y() + metrics.capHeight() / 2},
                     shown.mid(done, end - done));
    done = end;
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
