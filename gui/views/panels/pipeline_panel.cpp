#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QSpinBox>

#include "gui/model/warp_states.h"
#include "gui/views/panels/command_canvas.h"
#include "gui/views/panels/panel.h"
#include "gui/views/panels/panels.h"
#include "gui/views/panels/pipeline_canvas.h"
#include "gui/views/style.h"
#include "logformat/tables.h"

namespace warpsight::gui {
namespace {

constexpr std::uint64_t most_pipeline_cycles = 20'000, opening_pipeline_cycles = 1'500;

/// The chosen instruction's lanes, sectors or banks, and requests.
class Inspector : public QWidget {
 public:
  explicit Inspector(Model& model) : model_(model) {
    setFixedWidth(350);
    QBoxLayout* column = column_in(this, 10, 2);
    QBoxLayout* top = row_in(column);
    top->addWidget(title_, 1);
    top->addWidget(line_);
    column->addWidget(words_);
    column->addStretch();
    words_->setObjectName("access");
    words_->setStyleSheet("font-size: 12px");
    line_->setProperty("role", "link");
    line_->hide();
    connect(line_, &QPushButton::clicked, this, [this] {
      const auto [file, line] = source_of(model_.contents(), issue_.kernel, issue_.instruction);
      model_.go_to_line(file, line);
    });
  }

  bool empty() const { return detail_ == nullptr; }

  void inspect(std::shared_ptr<const log::Detail> detail, const log::IssueRecord& issue) {
    detail_ = std::move(detail);
    issue_ = issue;
    const auto [file, line] = source_of(model_.contents(), issue.kernel, issue.instruction);
    title_->setText(opcode_of(model_.contents(), issue) + " at " + Clock{}.moment(double(issue.cycle)));
    line_->setText(plain_menu_text(text_of(log::line_label(file, line)).right(24)));
    line_->setVisible(!file.empty());
    words_->setText(describe_access(*detail_, issue));
    update();
  }

 private:
  void paintEvent(QPaintEvent*) override {
    if (empty()) return;
    QPainter painter{this};
    painter.setFont(scaled_font(font(), 0.84));
    paint_instruction(painter, rect().adjusted(10, words_->geometry().bottom() + 8, -10, -4), *detail_, issue_,
                      current_theme());
  }

  Model& model_;
  std::shared_ptr<const log::Detail> detail_;
  log::IssueRecord issue_;
  QLabel* title_ = plain_label({}, "title", true);
  QPushButton* line_ = new QPushButton;
  QLabel* words_ = plain_label("Click an instruction to see its lanes and requests.", "faint", true);
};

enum class DetailRows : std::uint8_t { Warps, Lanes, Commands };

class DetailLegend : public QWidget {
 public:
  void explain(DetailRows rows) {
    rows_ = rows;
    update();
  }

 private:
  void paintEvent(QPaintEvent*) override {
    std::vector<LegendEntry> entries;  // Lanes are coloured by their lines.
    if (rows_ == DetailRows::Commands) entries = command_legend(current_theme());
    if (rows_ == DetailRows::Warps) {
      for (const char* group : state_groups) entries.push_back({group, state_colour(entries.size())});
    }
    QPainter painter{this};
    painter.setFont(scaled_font(font(), 0.84));
    paint_legend(painter, QRectF{0, height() / 2.0 - 7, double(width()), 15}, entries, {&current_theme()});
  }

  DetailRows rows_ = DetailRows::Warps;
};

class PipelinePanel : public Panel {
 public:
  explicit PipelinePanel(Model& model)
      : Panel(model, "pipeline"),
        canvas_(new PipelineCanvas{model}),
        commands_(new CommandCanvas{model}),
        inspector_(new Inspector{model}) {
    QBoxLayout* column = column_in(this);
    QBoxLayout* bar = row_in(column);
    bar->setContentsMargins(10, 4, 10, 4);
    sm_->setPrefix("SM ");
    sm_->setRange(0, std::max(int(model.contents().catalog.run.chip.sms), 1) - 1);
    rows_->addItems({"All warps", "Lanes of the chosen warp", "DRAM commands"});
    channel_->setPrefix("Channel ");
    channel_->setObjectName("channel");
    channel_->setRange(0, std::max(int(model.contents().catalog.run.chip.dram_channels), 1) - 1);
    rows_->setObjectName("pipeline rows");
    zoom_->setObjectName("zoom to detail");
    auto* simulate = new QPushButton{"Simulate in detail…"};
    simulate->setToolTip("Simulate the selected launches again, recording every instruction in the selection");
    bar->addWidget(sm_);
    bar->addWidget(channel_);
    bar->addWidget(rows_);
    bar->addWidget(zoom_);
    bar->addWidget(legend_, 1);
    bar->addWidget(simulate, 0, Qt::AlignRight);
    QBoxLayout* body = row_in(column, 0);
    body->addWidget(canvas_, 1);
    body->addWidget(commands_, 1);
    body->addWidget(inspector_);
    commands_->hide();
    column->setStretch(1, 1);

    canvas_->on_chosen = [this](const log::IssueRecord& issue) { inspector_->inspect(detail_, issue); };
    connect(simulate, &QPushButton::clicked, &model, &Model::detail_wanted);
    connect(zoom_, &QPushButton::clicked, this, &PipelinePanel::zoom_to_detail);
    connect(sm_, &QSpinBox::valueChanged, this, &PipelinePanel::invalidate);
    connect(channel_, &QSpinBox::valueChanged, this, &PipelinePanel::invalidate);
    connect(rows_, &QComboBox::currentIndexChanged, this, [this] {
      canvas_->show_lanes(rows() == DetailRows::Lanes);
      legend_->explain(rows());
      invalidate();
    });
    connect(&model.viewport(), &Viewport::axis_changed, this, &PipelinePanel::invalidate);
  }

 private:
  DetailRows rows() const { return DetailRows(rows_->currentIndex()); }

  /// From the first to the last recorded cycle within `range`; empty if there is none.
  log::Range recorded(log::Range range) const {
    log::Range span{range.to, 0};
    for (const log::BatchInfo& batch : model_.contents().catalog.details) {
      if (batch.last_cycle < range.from || batch.first_cycle >= range.to) continue;
      span = {std::min(span.from, batch.first_cycle), std::max(span.to, batch.last_cycle + 1)};
    }
    return span.to == 0 ? log::Range{0, 0} : log::Range{std::max(span.from, range.from), std::min(span.to, range.to)};
  }

  void zoom_to_detail() {
    log::Range span = recorded({model_.viewport().cursor(), log::Range{}.to});
    if (span.cycles() < opening_pipeline_cycles) span = recorded({});
    model_.viewport().show({span.from, std::min(span.to, span.from + opening_pipeline_cycles)});
  }

  void refresh() override {
    const bool any = !model_.contents().catalog.details.empty();
    const bool of_dram = rows() == DetailRows::Commands;
    for (QWidget* widget : std::initializer_list<QWidget*>{rows_, zoom_, legend_}) widget->setVisible(any);
    for (QWidget* widget : std::initializer_list<QWidget*>{sm_, inspector_}) widget->setVisible(any && !of_dram);
    for (QWidget* widget : std::initializer_list<QWidget*>{channel_, commands_}) widget->setVisible(of_dram);
    canvas_->setVisible(!of_dram);
    const log::Range view = model_.viewport().axis().range(), span = recorded(view);
    const bool drawn = span.cycles() > 0 && view.cycles() <= most_pipeline_cycles;
    const QString notice = !any ? "This log has no single instructions. Select a few thousand cycles, then choose "
                                  "“Simulate in detail”, or run with --detail FROM:TO."
                           : drawn && of_dram
                               ? "The log has no commands of this channel in the cycles that are in view."
                           : drawn ? "This SM issued nothing in the recorded cycles that are in view."
                                   : "Zoom in on the recorded cycles, which are underlined in green in the overview.";
    const std::uint32_t unit =
        of_dram ? log::commands_of_channel(std::uint32_t(channel_->value())) : std::uint32_t(sm_->value());
    model_.document().ask(
        request_,
        [drawn, span, unit](log::Reader& reader) {
          return drawn ? std::make_shared<const log::Detail>(reader.detail(span, unit)) : nullptr;
        },
        [this, notice, span, of_dram](std::shared_ptr<const log::Detail> detail, const QString& error) {
          if (of_dram) return commands_->set_detail(std::move(detail), error.isEmpty() ? notice : error);
          detail_ = std::move(detail);
          canvas_->set_detail(detail_, error.isEmpty() ? notice : error);
          if (detail_ && inspector_->empty()) choose_costliest(span);
        });
  }

  /// The costliest access makes a better first picture than an empty pane.
  void choose_costliest(log::Range span) {
    const log::IssueRecord* best = nullptr;
    std::size_t most = 0;
    for (const log::IssueRecord& issue : detail_->issues) {
      if (issue.address_lanes == 0 || issue.cycle >= span.to) continue;
      const std::size_t cost = access_cost(*detail_, issue);
      if (cost > most) best = &issue;
      most = std::max(most, cost);
    }
    if (best != nullptr) canvas_->choose(*best);
  }

  QSpinBox* sm_ = new QSpinBox;
  QSpinBox* channel_ = new QSpinBox;
  QComboBox* rows_ = new QComboBox;
  QPushButton* zoom_ = new QPushButton{"Zoom to detail"};
  DetailLegend* legend_ = new DetailLegend;
  PipelineCanvas* canvas_;
  CommandCanvas* commands_;
  Inspector* inspector_;
  std::shared_ptr<const log::Detail> detail_;
};

}  // namespace

QWidget* make_pipeline_panel(Model& model) { return new PipelinePanel{model}; }

}  // namespace warpsight::gui
