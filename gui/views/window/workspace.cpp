#include "gui/views/window/workspace.h"

#include <QBoxLayout>
#include <QLabel>
#include <QSplitter>
#include <QTabBar>
#include <QTabWidget>

#include "gui/views/panels/chip_map.h"
#include "gui/views/panels/panels.h"
#include "gui/views/style.h"
#include "gui/views/timeline/timeline.h"
#include "gui/views/window/breaks_bar.h"

namespace warpsight::gui {
namespace {

constexpr int tabs_percent = 42, tall_tabs_percent = 78;

struct Pane {
  QWidget* widget;
  int size;
  int stretch;
};

QSplitter* split(Qt::Orientation orientation, std::initializer_list<Pane> panes) {
  auto* splitter = new QSplitter{orientation};
  splitter->setHandleWidth(1);
  QList<int> sizes;
  for (const Pane& pane : panes) {
    splitter->addWidget(pane.widget);
    splitter->setStretchFactor(int(sizes.size()), pane.stretch);
    sizes << pane.size;
  }
  splitter->setSizes(sizes);
  return splitter;
}

void go_to_first_fault(Model& model) {
  for (const log::Message& message : model.contents().catalog.messages) {
    if (message.kind != log::Message::Kind::Fault) continue;
    model.viewport().set_cursor(double(message.cycle));
    if (!message.file.empty()) Q_EMIT model.line_wanted(message.file, message.line);
    return;
  }
}

}  // namespace

Workspace::Workspace(Worker& worker, const QString& path, const QString& label, Document::Access beside)
    : model_(worker, path, label, std::move(beside)), problem_(plain_label("Opening " + path + "…", "faint", true)) {
  problem_->setObjectName("problem");
  problem_->setAlignment(Qt::AlignCenter);
  problem_->setMargin(6);
  column_in(this)->addWidget(problem_);
  connect(&model_, &Model::opened, this, &Workspace::build);
  connect(&model_.document(), &Document::problem_changed, this, &Workspace::show_problem);
}

// The views refer to the model, so they must go first.
Workspace::~Workspace() {
  delete columns_;
  delete breaks_;
}

void Workspace::build() {
  tabs_ = new QTabWidget;
  tabs_->setObjectName("tabs");
  tabs_->addTab(make_source_panel(model_), "Source");
  tabs_->addTab(make_kernels_panel(model_), "Kernels");
  tabs_->addTab(make_buffers_panel(model_), "Buffers");
  tabs_->addTab(make_memory_panel(model_), "Memory");
  tabs_->addTab(make_pipeline_panel(model_), "Warp pipeline");
  tabs_->addTab(make_roofline_panel(model_), "Roofline");
  tabs_->addTab(make_config_panel(model_), "Config");
  tabs_->addTab(make_snapshot_panel(model_), "Paused warps");
  tabs_->addTab(make_compare_panel(model_), "Compare");
  tabs_->setMinimumWidth(420);
  QLabel* scope = plain_label({}, "faint");
  scope->setStyleSheet("font-size: 12px; padding: 7px 10px");
  scope->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  tabs_->setCornerWidget(scope);
  const auto describe_scope = [this, scope] {
    const auto& range = model_.viewport().selection();
    const log::Catalog& catalog = model_.contents().catalog;
    QStringList marks;
    if (catalog.status != log::Status::Finished && !catalog.live()) marks << "cut short";
    if (!std::ranges::all_of(catalog.kernels, &log::LaunchRecord::has_time)) marks << "timed launches only";
    if (model_.contents().estimated.cycles_in(range.value_or(log::Range{})) > 0) marks << "estimated";
    scope->setText(marked(range
                              ? "cycles " + format_whole(double(range->from)) + " to " + format_whole(double(range->to))
                              : "for the whole run",
                          marks.join(", ")));
  };
  describe_scope();

  const int tall = window()->height(), wide = window()->width();
  const int left = std::clamp(wide / 7, 190, 240), right = std::clamp(wide * 21 / 100, 290, 370);
  QSplitter* upper =
      split(Qt::Horizontal, {{make_metric_browser(model_), left, 0}, {new Timeline{model_}, wide - left - right, 1}});
  QSplitter* middle =
      split(Qt::Vertical, {{upper, tall * (100 - tabs_percent) / 100, 3}, {tabs_, tall * tabs_percent / 100, 2}});
  QSplitter* side = split(Qt::Vertical, {{new ChipMap{model_}, tall * 31 / 100, 1},
                                         {make_findings_panel(model_), tall * 45 / 100, 1},
                                         {make_statistics_panel(model_), tall * 24 / 100, 1}});
  columns_ = split(Qt::Horizontal, {{middle, wide - right, 1}, {side, right, 0}});
  layout()->addWidget(breaks_ = make_breaks_bar(model_));
  static_cast<QBoxLayout*>(layout())->addWidget(columns_, 1);
  findChild<QWidget*>("timeline")->setFocus();

  connect(&model_.viewport(), &Viewport::selection_changed, scope, describe_scope);
  connect(&model_.document(), &Document::changed, scope, describe_scope);
  connect(&model_, &Model::line_wanted, tabs_, [this] { show_tab("source"); });
  connect(&model_.document(), &Document::changed, tabs_, [this] { update_tabs(); });
  connect(&model_, &Model::compared_changed, tabs_, [this] {
    update_tabs();
    show_tab("compare");
  });
  connect(tabs_, &QTabWidget::currentChanged, middle, [this, middle] {
    const QString name = tabs_->currentWidget()->objectName();
    const bool needs_room = name == "roofline" || (name == "pipeline" && !model_.contents().catalog.details.empty());
    const int half = middle->height() / 2;
    if (needs_room && tabs_->height() < half) middle->setSizes({half, half});
  });
  connect(tabs_, &QTabWidget::tabBarDoubleClicked, middle, [this, middle] {
    const int percent = tabs_->height() > middle->height() * 6 / 10 ? tabs_percent : tall_tabs_percent;
    middle->setSizes({middle->height() * (100 - percent), middle->height() * percent});
  });
  tabs_->tabBar()->setToolTip("Double-click a tab to make it taller, or lower again");
  connect(&model_, &Model::notice_wanted, tabs_, [this](const QString& text) { show_error(this, text); });
  update_tabs();
  show_problem();
  go_to_first_fault(model_);
}

void Workspace::update_tabs() {
  const auto reveal = [this](const char* name, bool visible) {
    const int index = tabs_->indexOf(tabs_->findChild<QWidget*>(name));
    if (tabs_->isTabVisible(index) != visible) tabs_->setTabVisible(index, visible);
  };
  reveal("snapshot", !model_.contents().catalog.snapshots.empty());
  reveal("compare", model_.baseline() != nullptr);
}

void Workspace::show_problem() {
  const QString& problem = model_.document().problem();
  problem_->setText(opened() != nullptr ? problem + ". Trying again…" : problem);
  problem_->setStyleSheet("color: " + current_theme().warning.name());
  problem_->setVisible(!problem.isEmpty());
}

QStringList Workspace::tab_names() const {
  QStringList names;
  for (int index = 0; tabs_ != nullptr && index < tabs_->count(); ++index) {
    names << (tabs_->isTabVisible(index) ? tabs_->widget(index)->objectName() : "");
  }
  return names;
}

bool Workspace::show_tab(const QString& name) {
  const qsizetype index = tab_names().indexOf(name);
  if (index < 0) return false;
  tabs_->show();
  tabs_->setCurrentIndex(int(index));
  return true;
}

void Workspace::toggle_panels() {
  const bool visible = !columns_->widget(1)->isVisible();
  for (QWidget* panel : {findChild<QWidget*>("browser"), columns_->widget(1), static_cast<QWidget*>(tabs_)}) {
    panel->setVisible(visible);
  }
}

}  // namespace warpsight::gui
