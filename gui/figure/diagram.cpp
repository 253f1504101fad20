#include "gui/figure/diagram.h"

#include "gui/render/memory_chart.h"

namespace warpsight::gui {
namespace {

class MemoryDiagram final : public Diagram {
 public:
  explicit MemoryDiagram(MemoryReading reading) : reading_(std::move(reading)) {}

  double paint(QPainter& painter, const QRectF& area, const Ink& ink) const override {
    const QFontMetricsF font{painter.font()};
    const double caption = 1.4 * font.height(), height = area.height() > 0 ? std::max(area.height() - caption, 1.0) : 0;
    const MemoryLayout layout{reading_, {area.topLeft(), QSizeF{area.width(), height}}, font};
    if (!layout.fits) throw InputError("the figure is too small for the memory chart; make it larger");
    paint_memory_chart(painter, reading_, layout, ink);
    paint_text(painter,
               {area.left(), area.top() + layout.height + caption - font.height(), area.width(), font.height()},
               "Each arrow is filled to its share of the link's peak.", ink.theme->faint);
    return layout.height + caption;
  }
  QString csv() const override { return reading_.csv(); }
  QStringList notes() const override {
    return reading_.mark.isEmpty() ? QStringList{} : QStringList{"The figures are " + reading_.mark + '.'};
  }

 private:
  MemoryReading reading_;
};

class DiagramStack final : public Diagram {
 public:
  using Labelled = std::vector<std::pair<QString, std::shared_ptr<const Diagram>>>;

  explicit DiagramStack(Labelled all) : all_(std::move(all)) {}

  double paint(QPainter& painter, const QRectF& area, const Ink& ink) const override {
    const double heading = 1.7 * QFontMetricsF{painter.font()}.height();
    const double each = area.height() > 0 ? std::max(area.height() / double(all_.size()) - heading, 1.0) : 0;
    double top = area.top();
    for (const auto& [label, diagram] : all_) {
      paint_text(painter, {area.left(), top + heading / 8, area.width(), heading}, label, ink.theme->text);
      top += heading + diagram->paint(painter, {area.left(), top + heading, area.width(), each}, ink);
    }
    return top - area.top();
  }

  QString csv() const override {
    QString text;
    for (const auto& [label, diagram] : all_) {
      QStringList lines = diagram->csv().split('\n', Qt::SkipEmptyParts);
      const QString heading = lines.takeFirst();
      if (text.isEmpty()) text = "log," + heading + '\n';
      for (const QString& line : lines) text += csv_text(label) + ',' + line + '\n';
    }
    return text;
  }

  QStringList notes() const override {
    QStringList lines;
    for (const auto& [label, diagram] : all_) {
      for (const QString& note : diagram->notes()) lines << label + ": " + note;
    }
    return lines;
  }

 private:
  Labelled all_;
};

}  // namespace

bool is_diagram(const ChartSpec& chart) {
  return chart.kind == ChartSpec::Kind::Memory || chart.kind == ChartSpec::Kind::Launches;
}

std::shared_ptr<const Diagram> read_diagram(log::Reader& reader, const Recipe& recipe) try {
  if (recipe.chart->kind == ChartSpec::Kind::Launches) return read_launches_diagram(reader, recipe);
  return std::make_shared<MemoryDiagram>(read_memory(reader, recipe.range.value_or(log::Range{})));
} catch (const InputError& error) {
  if (std::string_view{error.what()}.starts_with(reader.path())) throw;
  throw InputError(Location{reader.path()}, error.what());
}

std::shared_ptr<const Diagram> stack_diagrams(DiagramStack::Labelled labelled) {
  return labelled.size() == 1 ? labelled[0].second : std::make_shared<DiagramStack>(std::move(labelled));
}

}  // namespace warpsight::gui
