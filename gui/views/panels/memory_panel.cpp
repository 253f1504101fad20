#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QLabel>
#include <QMenu>
#include <QMouseEvent>
#include <QPushButton>

#include "gui/render/memory_chart.h"
#include "gui/views/hover_card.h"
#include "gui/views/panels/panel.h"
#include "gui/views/panels/panels.h"
#include "gui/views/style.h"

namespace warpsight::gui {
namespace {

class MemoryPanel : public Panel {
 public:
  explicit MemoryPanel(Model& model) : Panel(model, "memory") {
    setMouseTracking(true);
    QBoxLayout* column = column_in(this);
    QBoxLayout* bar = row_in(column, 4);
    bar->setContentsMargins(10, 3, 10, 0);
    for (QPushButton* button : {for_range_, at_cursor_}) {
      button->setCheckable(true);
      button->setAutoExclusive(true);
      button->setFocusPolicy(Qt::NoFocus);
      bar->addWidget(button);
      connect(button, &QPushButton::clicked, this, &MemoryPanel::invalidate);
    }
    at_cursor_->setObjectName("At the cursor");
    for_range_->setObjectName("memory range");
    summary_->setObjectName("memory summary");
    summary_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    bar->addSpacing(8);
    bar->addWidget(summary_, 1);
    column->addStretch();
    (model.contents().catalog.live() ? at_cursor_ : for_range_)->setChecked(true);
    connect(&model.viewport(), &Viewport::selection_changed, this, [this] {
      for_range_->setChecked(true);
      invalidate();
    });
    connect(&model.viewport(), &Viewport::cursor_changed, this, &MemoryPanel::follow_cursor);
  }

 private:
  /// Selecting moves the cursor too, and so does a live run, so those two do not turn the chart to it.
  void follow_cursor() {
    const bool by_hand = isVisible() && !model_.viewport().selection() && !model_.contents().catalog.live();
    if (by_hand || model_.playing()) at_cursor_->setChecked(true);
    if (at_cursor_->isChecked()) invalidate();
  }

  void refresh() override {
    const Viewport& viewport = model_.viewport();
    for_range_->setText(viewport.selection() ? "Selection" : "Whole run");
    model_.document().ask(
        request_,
        [range = viewport.range(), cursor = viewport.cursor(), at_cursor = at_cursor_->isChecked()](
            log::Reader& reader) { return at_cursor ? read_memory_at(reader, cursor) : read_memory(reader, range); },
        [this](MemoryReading reading, const QString& error) {
          reading_ = std::move(reading);
          setAccessibleDescription(error);
          summarize();
          update();
        });
  }

  void summarize() {
    const Clock clock = model_.viewport().clock();
    QString text = marked(
        clock.between(reading_.range.from, reading_.range.to) + " from " + clock.moment(double(reading_.range.from)),
        reading_.mark);
    if (const MemoryReading::Link* link = reading_.busiest())
      text += "   ·   Nearest its peak, at " + format_share(link->share()) + ", is " + link->title();
    summary_->setText(reading_.parts.empty() ? "" : text);
  }

  QFont chart_font() const { return scaled_font(font(), width() < 1300 ? 0.86 : 0.96); }

  MemoryLayout places() const {
    const QFontMetricsF metrics{chart_font()};
    QRectF area = QRectF{rect()}.adjusted(10, at_cursor_->geometry().bottom() + 7, -10, -7);
    area.setWidth(std::min(area.width(), 90 * metrics.height()));
    area.setHeight(std::clamp(area.height(), 1.0, 22 * metrics.height()));
    return {reading_, area, metrics};
  }

  void paintEvent(QPaintEvent*) override {
    const Theme& theme = current_theme();
    QPainter painter{this};
    if (reading_.parts.empty()) return paint_notice(painter, rect(), accessibleDescription(), theme);
    const MemoryLayout chart = places();
    if (!chart.fits) return paint_notice(painter, rect(), "Drag this panel larger to see the memory chart.", theme);
    painter.setFont(chart_font());
    paint_memory_chart(painter, reading_, chart, {&theme}, pointed_);
  }

  /// Either may be null.
  std::pair<const MemoryReading::Link*, const MemoryReading::Part*> point_at(QPointF point) {
    const MemoryLayout chart = places();
    const auto find = [&](const std::vector<QRectF>& boxes, const auto& all) {
      const auto box =
          std::ranges::find_if(boxes, [&](const QRectF& one) { return chart.fits && one.contains(point); });
      if (box != boxes.end()) pointed_ = *box;
      return box == boxes.end() ? nullptr : &all[std::size_t(box - boxes.begin())];
    };
    pointed_ = {};
    update();
    return {find(chart.links, reading_.links), find(chart.parts, reading_.parts)};
  }

  void mouseMoveEvent(QMouseEvent* event) override {
    const auto [link, part] = point_at(event->position());
    std::vector<HoverRow> rows;
    if (link != nullptr) {
      rows = {{link->title() + ". Click for its track", ""},
              {text_of(link->description), ""},
              {"traffic", format_value(link->moved, "bytes")},
              {link->of_copies ? "rate over all the time" : "rate while kernels run",
               format_value(link->bytes_per_second, "B/s")},
              {"peak", format_value(link->peak_bytes_per_second, "B/s")},
              {"share of the peak", format_share(link->share())}};
    } else if (part != nullptr) {
      rows = {{text_of(part->description), ""}};
      for (std::size_t index = 0; index < part->figures.size(); ++index)
        rows.push_back({figure_title(*part, index), format_value(part->values[index], part->figures[index].unit)});
    }
    setCursor(link != nullptr || (part != nullptr && !part->figures.empty()) ? Qt::PointingHandCursor
                                                                             : Qt::ArrowCursor);
    HoverCard::show_rows(this, event->position().toPoint(), std::move(rows));
  }

  static QString figure_title(const MemoryReading::Part& part, std::size_t index) {
    const log::MemoryFigure& figure = part.figures[index];
    return figure.formula.find(' ') == std::string::npos ? metric_title(figure.formula)
                                                         : text_of(part.name + ' ' + figure.label);
  }

  void mousePressEvent(QMouseEvent* event) override {
    if (event->button() != Qt::LeftButton) return;
    const auto [link, part] = point_at(event->position());
    if (link != nullptr) model_.add_track(link_track(*link));
    if (part == nullptr || part->figures.empty()) return;
    TrackSpec track = track_for(model_.contents(), part->figures[0].formula);
    track.title = figure_title(*part, 0).toStdString();
    model_.add_track(track);
  }

  void leaveEvent(QEvent*) override {
    point_at({-1, -1});
    HoverCard::dismiss(this);
  }

  void contextMenuEvent(QContextMenuEvent* event) override {
    if (reading_.parts.empty()) return;
    auto* menu = new QMenu{this};
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addAction("Export as a figure…", this, [this] {
      if (at_cursor_->isChecked()) model_.viewport().select(reading_.range);
      model_.want_figure({}, ChartSpec{ChartSpec::Kind::Memory});
    });
    menu->addAction("Copy as CSV", this, [this] { QApplication::clipboard()->setText(reading_.csv()); });
    menu->addAction("Copy as image", this, [this] { QApplication::clipboard()->setPixmap(grab()); });
    menu->popup(event->globalPos());
  }

  QPushButton* for_range_ = new QPushButton{"Whole run"};
  QPushButton* at_cursor_ = new QPushButton{"At the cursor"};
  QLabel* summary_ = plain_label({}, "faint");
  MemoryReading reading_;
  QRectF pointed_;
};

}  // namespace

QWidget* make_memory_panel(Model& model) { return new MemoryPanel{model}; }

}  // namespace warpsight::gui
