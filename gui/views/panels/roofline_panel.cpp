#include <QApplication>
#include <QClipboard>
#include <QContextMenuEvent>
#include <QMenu>
#include <QPainter>

#include "gui/figure/charts.h"
#include "gui/render/shapes.h"
#include "gui/views/panels/panel.h"
#include "gui/views/panels/panels.h"
#include "gui/views/style.h"

namespace warpsight::gui {
namespace {

class RooflinePanel : public Panel {
 public:
  explicit RooflinePanel(Model& model) : Panel(model, "roofline") {}

 private:
  void refresh() override {
    model_.document().ask(
        request_,
        [range = model_.viewport().range()](log::Reader& reader) {
          const Recipe recipe{.chart = ChartSpec{ChartSpec::Kind::Roofline}, .logs = {reader.path()}, .range = range};
          return roofline_data(read_chart_runs(recipe, [&](std::size_t) { return borrowed(reader); }));
        },
        [this](RooflineData answer, const QString& error) {
          data_ = std::move(answer);
          setAccessibleDescription(error.isEmpty() ? roofline_lack(data_) : error);
          update();
        });
  }

  void paintEvent(QPaintEvent*) override {
    const Theme& theme = current_theme();
    QPainter painter{this};
    if (data_.points.empty() || !accessibleDescription().isEmpty()) {
      return paint_notice(painter, rect(), accessibleDescription(), theme);
    }
    painter.setFont(scaled_font(font(), 0.88));
    constexpr double notes_width = 300;
    const QRectF chart{10, 6, std::min(width() - notes_width - 30, 3.0 * height()), height() - 12.0};
    try {
      paint_roofline(painter, chart, data_, {.legend = false}, {&theme});
    } catch (const InputError&) {
      return paint_notice(painter, rect(), "Drag this panel taller to see the roofline.", theme);
    }

    QRectF line{chart.right() + 12, chart.top() + 22, notes_width, 19};
    for (const RooflineData::Point& point : data_.points) {
      if (line.top() > height()) return;
      const double memory = point.flops_per_byte * data_.roof.dram_bytes_per_second;
      const char* roof = memory < point.ceiling ? " of the DRAM roof"
                         : point.own_roof       ? " of its own roof"
                         : point.tensor         ? " of the tensor roof"
                                                : " of the FP32 roof";
      const QString reach = format_share(point.flops_per_second / std::min(memory, point.ceiling)) + roof;
      paint_marker(painter, {line.left(), line.center().y() - 4, 9, 9}, series_colour(point.colour),
                   std::size_t(&point - data_.points.data()), {&theme});
      paint_text(painter, line.adjusted(15, 0, -text_width(painter, reach) - 6, 0), point.name, theme.text);
      paint_text(painter, line, reach, theme.faint, Qt::AlignRight);
      line.translate(0, line.height());
    }
    QStringList notes = data_.notes.lines();
    if (std::ranges::any_of(data_.points, &RooflineData::Point::own_roof)) notes << own_roof_note;
    if (std::ranges::any_of(data_.points, &RooflineData::Point::in_cache))
      notes << "At the right edge: no DRAM traffic at all";
    if (data_.left_out > 0) notes << QString{"Left out, with no floating-point work: %1"}.arg(data_.left_out);
    for (const QString& note : notes) {
      paint_text(painter, line, note, theme.faint);
      line.translate(0, line.height());
    }
  }

  void contextMenuEvent(QContextMenuEvent* event) override {
    auto* menu = new QMenu{this};
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addAction("Export as a figure…", this,
                    [this] { model_.want_figure({}, ChartSpec{ChartSpec::Kind::Roofline}); });
    menu->addAction("Copy as image", this, [this] { QApplication::clipboard()->setPixmap(grab()); });
    menu->popup(event->globalPos());
  }

  RooflineData data_;
};

}  // namespace

QWidget* make_roofline_panel(Model& model) { return new RooflinePanel{model}; }

}  // namespace warpsight::gui
