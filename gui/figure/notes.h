#pragma once

#include <QRectF>
#include <QStringList>
#include <functional>
#include <vector>

#include "gui/render/theme.h"

class QPainter;

namespace warpsight::gui {

/// The lines under a figure that say what in it is not a whole result.
class Notes {
 public:
  /// Names of one `kind` share a line: "Cut short: a, b, c and 2 more." An empty kind adds nothing.
  void add(const QString& kind, const QString& name);
  void add(const QString& sentence) { add(sentence, {}); }
  /// Those of its kinds that this lacks.
  void add(const Notes& more);

  QStringList lines() const;

 private:
  struct Kind {
    QString text;
    QStringList first_names;
    int names = 0;
  };

  std::vector<Kind> kinds_;
};

/// A kind of note, for log::what_if_of; empty for an ordinary run.
inline QString what_if_note(const QString& change) { return change.isEmpty() ? change : "Simulated with " + change; }

/// Has `paint` fill `area` above the notes. Both return the height used, which is the natural one if the area has none.
double paint_above_notes(QPainter& painter, const QRectF& area, const QStringList& notes, const Ink& ink,
                         const std::function<double(const QRectF&)>& paint);

}  // namespace warpsight::gui
