#include "gui/views/window/status_strip.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QInputDialog>
#include <QLabel>
#include <QMenu>
#include <QPainter>
#include <QPushButton>

#include "gui/model/model.h"
#include "gui/render/shapes.h"
#include "gui/views/style.h"
#include "gui/views/window/breaks_bar.h"

namespace warpsight::gui {
namespace {

/// Drawn, since few fonts have these signs and fewer centre them.
class TransportButton : public QPushButton {
 public:
  enum class Sign : std::uint8_t { Back, Play, Pause, Forward };

  TransportButton(Sign sign, const QString& name) : sign_(sign) {
    setObjectName(name);
    setAccessibleName(name);
    setToolTip(name);
    setProperty("role", "flat");
    setFocusPolicy(Qt::NoFocus);
    setFixedWidth(28);
  }

  void set_sign(Sign sign) {
    sign_ = sign;
    update();
  }

 private:
  void paintEvent(QPaintEvent* event) override {
    QPushButton::paintEvent(event);
    QPainter painter{this};
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(rect().center() + QPoint{1, 1});
    painter.scale(sign_ == Sign::Back ? -1 : 1, 1);
    painter.setPen(Qt::NoPen);
    painter.setBrush(current_theme().text);
    if (sign_ == Sign::Play) return painter.drawPolygon(QPolygonF{{{-4, -6.5}, {7, 0}, {-4, 6.5}}});
    painter.drawRect(QRectF{3, -5, 2, 10});
    sign_ == Sign::Pause ? painter.drawRect(QRectF{-4, -5, 2, 10})
                         : painter.drawPolygon(QPolygonF{{{-5, -5}, {3, 0}, {-5, 5}}});
  }

  Sign sign_;
};

class ShortenedLabel : public QLabel {
  void paintEvent(QPaintEvent*) override {
    QPainter painter{this};
    paint_text(painter, rect().adjusted(0, 0, -6, 0), text(), current_theme().faint);
  }
};

class StatusStrip : public QWidget {
 public:
  explicit StatusStrip(Model& model) : model_(model) {
    QBoxLayout* row = row_in(column_in(this), 2);
    add_replay(row);
    row->addSpacing(14);
    row->addWidget(state_);
    row->addSpacing(6);
    row->addWidget(controls_);
    row->addSpacing(6);
    row->addWidget(title_, 1);
    row->addWidget(unit_);
    state_->setObjectName("run state");
    title_->setTextFormat(Qt::PlainText);
    title_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    unit_->setToolTip("Switch between cycles and microseconds (U)");
    unit_->setFocusPolicy(Qt::NoFocus);
    add_controls(row_in(column_in(controls_), 4));

    Viewport& viewport = model.viewport();
    connect(unit_, &QPushButton::clicked, this, [&viewport] { viewport.set_microseconds(viewport.clock().hz == 0); });
    connect(&viewport, &Viewport::axis_changed, this, &StatusStrip::describe);
    describe();
  }

 private:
  void changeEvent(QEvent* event) override {
    if (event->type() == QEvent::StyleChange && pause_ != nullptr) describe();
  }

  void add_replay(QBoxLayout* row) {
    using Sign = TransportButton::Sign;
    auto* back = new TransportButton{Sign::Back, "Previous sample"};
    auto* play = new TransportButton{Sign::Play, "Play or pause the replay"};
    auto* forward = new TransportButton{Sign::Forward, "Next sample"};
    QComboBox* speed = speed_;
    for (const double factor : {0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0})
      speed->addItem(QString::number(factor) + "×", factor);
    speed->setCurrentIndex(speed->findData(1.0));
    speed->setToolTip("Replay speed: at 1×, the cursor crosses the view in 20 seconds");
    speed->setFocusPolicy(Qt::NoFocus);
    for (QWidget* widget : std::initializer_list<QWidget*>{back, play, forward, speed}) row->addWidget(widget);
    connect(back, &QPushButton::clicked, this, [this] { model_.step(false); });
    connect(forward, &QPushButton::clicked, this, [this] { model_.step(true); });
    connect(play, &QPushButton::clicked, this, [this] { model_.set_playing(!model_.playing()); });
    connect(speed, &QComboBox::activated, this, [this, speed] { model_.set_speed(speed->currentData().toDouble()); });
    connect(&model_, &Model::playing_changed, this,
            [this, play] { play->set_sign(model_.playing() ? Sign::Pause : Sign::Play); });
  }

  void add_controls(QBoxLayout* row) {
    const auto add = [this, row](const char* text, const char* tip, const std::function<void()>& act) {
      auto* button = new QPushButton{text};
      button->setObjectName(text);
      button->setToolTip(tip);
      button->setFocusPolicy(Qt::NoFocus);
      row->addWidget(button);
      if (act) connect(button, &QPushButton::clicked, this, act);
      return button;
    };
    pause_ = add("Pause", "Pause or resume the simulation",
                 [this] { control({model_.contents().catalog.status == log::Status::Paused ? "resume" : "pause"}); });
    add("Step", "Simulate some more cycles, then pause", [this] { control({"step", QString::number(step_)}); });
    follow_ = add("Follow", "Keep the newest data in view", [this] {
      model_.viewport().follow();
      model_.viewport().set_cursor(double(model_.contents().catalog.cycles));
      describe();
    });
    follow_->setCheckable(true);
    auto* menu = new QMenu{this};
    add("More…", "", {})->setMenu(menu);
    menu->addAction("Run to the next kernel", this, [this] { control({"next"}); });
    menu->addAction("Cycles in a step…", this,
                    [this] { step_ = QInputDialog::getInt(this, "Step", "Cycles in a step", step_, 1); });
    menu->addAction("Break when…", this, [this] { ask_for_break(this, model_); });
    menu->addAction("Clear all breaks", this, [this] { control({"clear"}); });
    menu->addAction("Start recording detail", this, [this] { control({"detail", "on"}); });
    menu->addAction("Stop recording detail", this, [this] { control({"detail", "off"}); });
    menu->addSeparator();
    menu->addAction("Stop the run…", this, [this] {
      if (confirm(this, "Stop this run?", "Its log keeps everything so far.", "Stop")) control({"stop"});
    });
  }

  void control(const QStringList& command) { steer_run(this, model_, command); }

  void describe() {
    const Contents& contents = model_.contents();
    const log::Catalog& catalog = contents.catalog;
    const Theme& theme = current_theme();
    const bool running = catalog.status == log::Status::Running;
    QString state = running ? "live" : catalog.crashed ? "crashed" : text_of(log::status_name(catalog.status));
    state =
        "●  " + state.toUpper() + (catalog.live() ? "   cycle " : " at cycle ") + format_whole(double(catalog.cycles));
    const bool well = running || catalog.status == log::Status::Finished;
    const QColor colour = well ? theme.good : catalog.status == log::Status::Paused ? theme.accent : theme.warning;
    const QString sheet = QString{"color: %1; background: %2; border-radius: 5px; padding: 0 10px"}.arg(
        colour.name(), mix(theme.window, colour, 0.15).name());
    if (state_->styleSheet() != sheet) state_->setStyleSheet(sheet);
    state_->setText(state);
    state_->setToolTip(catalog.crashed ? "All that was committed is here. “warpsight repair” closes the file." : "");
    state_->setVisible(catalog.status != log::Status::Finished || was_live_);
    controls_->setVisible(catalog.live());
    // They make room for those on a small screen.
    for (QWidget* widget : std::initializer_list<QWidget*>{speed_, unit_}) widget->setVisible(!catalog.live());
    pause_->setText(running ? "Pause" : "Resume");
    follow_->setChecked(model_.viewport().following());
    title_->setText(text_of(catalog.run.target) + "   ·   " + contents.chip_name());
    unit_->setText("Time in " + model_.viewport().clock().name());
    unit_->setEnabled(catalog.run.chip.core_hz > 0);
  }

  Model& model_;
  QLabel* state_ = plain_label({});
  QLabel* title_ = new ShortenedLabel;
  QWidget* controls_ = new QWidget;
  QComboBox* speed_ = new QComboBox;
  QPushButton* unit_ = new QPushButton;
  QPushButton* pause_ = nullptr;
  QPushButton* follow_ = nullptr;
  int step_ = 1000;
  bool was_live_ = model_.contents().catalog.live();
};

}  // namespace

QWidget* make_status_strip(Model& model) { return new StatusStrip{model}; }

}  // namespace warpsight::gui
