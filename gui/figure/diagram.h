#pragma once

#include <QRectF>
#include <QStringList>
#include <memory>

#include "gui/model/recipe.h"
#include "gui/render/theme.h"

class QPainter;

namespace warpsight::gui {

/// A chart of one log that draws itself: the memory chart, or the distributions of launches.
class Diagram {
 public:
  virtual ~Diagram() = default;

  /// Returns the height used, which is the natural one if `area` has none. Throws InputError if it is too small.
  virtual double paint(QPainter& painter, const QRectF& area, const Ink& ink) const = 0;
  virtual QString csv() const = 0;
  /// What in it is not a whole result.
  virtual QStringList notes() const = 0;
};

bool is_diagram(const ChartSpec& chart);
/// Of the recipe's chart and range. Throws InputError.
std::shared_ptr<const Diagram> read_diagram(log::Reader& reader, const Recipe& recipe);
/// Several logs' diagrams as one, each under its label.
std::shared_ptr<const Diagram> stack_diagrams(std::vector<std::pair<QString, std::shared_ptr<const Diagram>>> labelled);

// For `read_diagram`.
std::shared_ptr<const Diagram> read_launches_diagram(log::Reader& reader, const Recipe& recipe);

}  // namespace warpsight::gui
