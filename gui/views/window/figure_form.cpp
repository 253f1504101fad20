#include "gui/views/window/figure_form.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTabWidget>

#include "gui/figure/panels.h"
#include "gui/model/choose_runs.h"
#include "gui/model/sweep.h"
#include "gui/views/style.h"
#include "gui/views/window/panel_form.h"
#include "gui/views/window/selection_form.h"

namespace warpsight::gui {
namespace {

/// A spin box's least value stands for "automatic".
std::optional<double> chosen_size(const QDoubleSpinBox& box) {
  return box.value() > box.minimum() ? std::optional{box.value()} : std::nullopt;
}

}  // namespace

FigureForm::FigureForm(const Recipe& recipe, std::shared_ptr<const Contents> contents, std::function<void()> on_change)
    : FormPart(std::move(on_change)), base_(recipe), contents_(std::move(contents)) {
  QFormLayout& form = *form_in(this);
  add_page_fields(form);
  add_panel_tabs(form);
  add_log_fields(form);
  add_field(form, "", legend_ = check_field("Legends", true));
  add_field(form, "", greyscale_ = check_field("Greyscale", false));
  add_panel(base_);
}

QDoubleSpinBox* FigureForm::size_field(double least, double most, double step, const QString& unit) {
  auto* box = new QDoubleSpinBox;
  box->setRange(least, most);
  box->setSingleStep(step);
  box->setSuffix(unit);
  box->setSpecialValueText("automatic");
  connect(box, &QDoubleSpinBox::valueChanged, this, on_change_);
  return box;
}

void FigureForm::add_page_fields(QFormLayout& form) {
  style_ = new QComboBox;
  for (const FigureStyle& style : figure_styles()) style_->addItem(style.description, style.name);
  width_ = size_field(1.5, 40, 0.1, " in");
  width_->setSpecialValueText({});
  width_->setValue(figure_styles()[0].width);
  height_ = size_field(0.74, 40, 0.1, " in");
  font_size_ = size_field(6.5, 72, 0.5, " pt");
  add_field(form, "Style", style_);
  add_field(form, "Width", width_);
  add_field(form, "Height", height_);
  add_field(form, "Text", font_size_);
  add_field(form, "Title", title_ = text_field("figure title", {}, "none"));
  connect(style_, &QComboBox::currentIndexChanged, this, [this](int index) {
    width_->setValue(figure_styles()[index].width);
    on_change_();
  });
}

void FigureForm::add_panel_tabs(QFormLayout& form) {
  auto* add = new QPushButton{"Add a panel"};
  add->setObjectName("add panel");
  add->setAutoDefault(false);
  panels_ = new QTabWidget;
  panels_->setObjectName("figure panels");
  panels_->setMovable(true);
  panels_->setCornerWidget(add);
  form.addRow(panels_);
  QStringList each{"Nothing", "Log"};
  if (is_sweep(text_of(base_.logs[0]))) each = {"Nothing", "Benchmark", "Suite", "Configuration"};
  add_field(form, "Split by", each_ = choice_field("figure each", each));
  each_->setToolTip("Makes a panel for each");
  show_field(each_, each.size() > 2 || base_.logs.size() > 1);
  add_field(form, "Columns", columns_ = choice_field("figure columns", {"Automatic", "1", "2", "3", "4"}));
  add_field(
      form, "Axes",
      axes_ = choice_field("figure axes", {"Shared by panels of one quantity", "Shared by all charts", "Separate"}));

  connect(add, &QPushButton::clicked, this, [this] {
    Recipe start = base_;
    start.chart = ChartSpec{};
    if (std::size_t(panels_->count()) < most_panels) add_panel(start);
  });
  connect(panels_, &QTabWidget::tabCloseRequested, this, [this](int index) {
    delete panels_->widget(index);
    letter_panels();
  });
  connect(panels_->tabBar(), &QTabBar::tabMoved, this, &FigureForm::letter_panels, Qt::QueuedConnection);
  connect(each_, &QComboBox::currentIndexChanged, this, &FigureForm::letter_panels);
}

void FigureForm::add_log_fields(QFormLayout& form) {
  if (is_sweep(text_of(base_.logs[0]))) {
    try {
      form.addRow(selection_ = new SelectionForm{choose_runs(base_, {}).roles, on_change_});
    } catch (const InputError&) {
      // The preview meets the same fault, and says what it is.
    }
  }
  if (base_.logs.size() < 2) return;
  QStringList labels;
  for (const std::string& label : base_.labels) labels << text_of(label);
  add_field(form, "Logs", labels_ = lines_field("figure labels", labels, {}));
  labels_->setToolTip("A name for each log. “GROUP / SERIES” places its bar.");
}

void FigureForm::add_panel(const Recipe& start) {
  panels_->setCurrentIndex(panels_->addTab(new PanelForm{start, contents_, on_change_}, {}));
  letter_panels();
}

PanelForm& FigureForm::panel(int index) const { return *static_cast<PanelForm*>(panels_->widget(index)); }

void FigureForm::letter_panels() {
  const bool alone = panels_->count() == 1;
  for (int index = 0; index < panels_->count(); ++index) {
    panels_->setTabText(index, alone ? "Figure" : panel_letter(std::size_t(index)));
    panel(index).set_alone(alone);
  }
  panels_->setTabsClosable(!alone);
  for (QWidget* field : {columns_, axes_}) show_field(field, !alone || each_->currentIndex() > 0);
  on_change_();
}

Recipe FigureForm::recipe() const {
  Recipe result{.arrangement = base_.arrangement, .logs = base_.logs, .groups = base_.groups};
  result.arrangement.tracks.clear();
  result.style = style_->currentData().toString().toStdString();
  if (width_->value() != figure_style(result.style).width) result.width = width_->value();
  result.height = chosen_size(*height_);
  if (const std::optional<double> points = chosen_size(*font_size_)) result.font_size = std::max(*points, 7.0);
  result.title = title_->text().toStdString();
  result.legend = legend_->isChecked();
  result.greyscale = greyscale_->isChecked();
  for (const QString& label : labels_ != nullptr ? lines_in(*labels_) : QStringList{})
    result.labels.push_back(label.toStdString());
  if (selection_ != nullptr) result.selection = selection_->selection();
  result.each = each_->currentText() == "Log" ? Recipe::Each::Log : Recipe::Each(each_->currentIndex());
  if (!columns_->isHidden() && columns_->currentIndex() > 0) result.columns = columns_->currentIndex();
  if (!axes_->isHidden() && axes_->currentIndex() > 0) result.share_axes = axes_->currentIndex() == 1;
  if (panels_->count() == 1) panel(0).read(result);
  for (int index = 0; panels_->count() > 1 && index < panels_->count(); ++index)
    in_panel(std::size_t(index), [&] { panel(index).read(result.panels.emplace_back()); });
  return result;
}

}  // namespace warpsight::gui
