#include "gui/views/window/figure_form.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QCompleter>
#include <QDoubleSpinBox>
#include <QFormLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QTableWidget>

#include "gui/figure/figure.h"
#include "gui/model/metric_list.h"
#include "gui/views/style.h"

namespace warpsight::gui {
namespace {

constexpr int tracks_choice = -1;

QFormLayout* form_in(QWidget* parent) {
  auto* form = new QFormLayout{parent};
  form->setContentsMargins(0, 0, 0, 0);
  parent->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
  return form;
}

/// With labels of one width, so that the fields of several forms line up.
void add_field(QFormLayout& form, const QString& name, QWidget* field) {
  QLabel* label = plain_label(name);
  label->setFixedWidth(68);
  form.addRow(label, field);
}

QString limit_text(std::optional<double> value) { return value ? QString::number(*value) : ""; }

std::optional<double> number_in(const QString& text) {
  if (text.trimmed().isEmpty()) return {};
  bool valid = false;
  const double value = text.toDouble(&valid);
  if (!valid || !std::isfinite(value)) throw InputError("“" + text.toStdString() + "” is not a number.");
  return value;
}

/// A spin box's least value stands for "automatic".
std::optional<double> chosen_size(const QDoubleSpinBox& box) {
  return box.value() > box.minimum() ? std::optional{box.value()} : std::nullopt;
}

}  // namespace

FigureForm::FigureForm(const Recipe& recipe, std::shared_ptr<const Contents> contents, std::function<void()> on_change)
    : base_(recipe), contents_(std::move(contents)), on_change_(std::move(on_change)) {
  kind_ = new QComboBox;
  kind_->setObjectName("figure kind");
  if (!base_.arrangement.tracks.empty()) kind_->addItem("Tracks over time", tracks_choice);
  kind_->addItem("Bars", int(ChartSpec::Kind::Bars));
  kind_->addItem("Histogram", int(ChartSpec::Kind::Histogram));
  kind_->addItem("Against a setting or a metric", int(ChartSpec::Kind::Scatter));
  kind_->addItem("Roofline", int(ChartSpec::Kind::Roofline));
  if (base_.chart) kind_->setCurrentIndex(kind_->findData(int(base_.chart->kind)));
  style_ = new QComboBox;
  for (const FigureStyle& style : figure_styles()) style_->addItem(style.description, style.name);
  width_ = size_field(1.5, 40, 0.1, " in");
  width_->setSpecialValueText({});
  width_->setValue(figure_styles()[0].width);
  height_ = size_field(0.74, 40, 0.1, " in");
  font_size_ = size_field(6.5, 72, 0.5, " pt");
  legend_ = new QCheckBox{"Legends"};
  legend_->setChecked(true);

  QFormLayout& form = *form_in(this);
  add_field(form, "Figure", kind_);
  add_field(form, "Style", style_);
  add_field(form, "Width", width_);
  add_field(form, "Height", height_);
  add_field(form, "Text", font_size_);
  add_field(form, "Title", title_ = text_field("figure title", {}, "none"));
  add_field(form, "X label", x_label_ = text_field("x label", {}, "automatic"));
  form.addRow(track_fields_ = make_track_fields());
  form.addRow(chart_fields_ = make_chart_fields());
  if (base_.logs.size() > 1) add_log_fields(form);
  add_field(form, "", legend_);

  connect(kind_, &QComboBox::currentIndexChanged, this, &FigureForm::show_fields);
  connect(style_, &QComboBox::currentIndexChanged, this, [this](int index) {
    width_->setValue(figure_styles()[index].width);
    on_change_();
  });
  connect(legend_, &QCheckBox::toggled, this, on_change_);
  show_fields();
}

QLineEdit* FigureForm::text_field(const QString& name, const QString& text, const QString& hint) {
  auto* edit = new QLineEdit{text};
  edit->setObjectName(name);
  edit->setPlaceholderText(hint);
  connect(edit, &QLineEdit::textChanged, this, on_change_);
  return edit;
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

QWidget* FigureForm::make_track_fields() {
  const std::vector<TrackSpec>& tracks = base_.arrangement.tracks;
  tracks_ = new QTableWidget{int(tracks.size()), 3};
  tracks_->setObjectName("figure tracks");
  tracks_->setHorizontalHeaderLabels({"track (double-click to edit)", "lowest", "highest"});
  tracks_->setShowGrid(false);
  tracks_->verticalHeader()->hide();
  tracks_->verticalHeader()->setDefaultSectionSize(21);
  tracks_->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
  tracks_->horizontalHeader()->setDefaultSectionSize(62);
  tracks_->horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
  tracks_->setFixedHeight(26 + 21 * std::clamp(int(tracks.size()), 1, 8));
  for (int row = 0; row < int(tracks.size()); ++row) {
    tracks_->setItem(row, 0, new QTableWidgetItem{track_title(tracks[row], *contents_)});
    tracks_->setItem(row, 1, new QTableWidgetItem{limit_text(tracks[row].low)});
    tracks_->setItem(row, 2, new QTableWidgetItem{limit_text(tracks[row].high)});
    tracks_->item(row, 0)->setCheckState(Qt::Checked);
  }
  QStringList notes;
  for (const Annotation& note : base_.annotations) notes << QString::number(note.cycle) + ' ' + text_of(note.text);
  notes_ = new QPlainTextEdit{notes.join('\n')};
  notes_->setPlaceholderText("A cycle and its text on each line");
  notes_->setFixedHeight(48);
  connect(tracks_, &QTableWidget::itemChanged, this, on_change_);
  connect(notes_, &QPlainTextEdit::textChanged, this, on_change_);

  auto* fields = new QWidget;
  QFormLayout& form = *form_in(fields);
  add_field(form, "Tick every", time_step_ = text_field("time step", {}, "automatic"));
  add_field(form, "Notes", notes_);
  form.addRow(tracks_);
  if (base_.logs.size() < 2) return fields;
  align_ = new QComboBox;
  align_->addItems({"By kernel", "By the first launch", "By cycle"});
  align_->setCurrentIndex(int(base_.comparing.align));
  side_by_side_ = new QCheckBox{"Lines side by side"};
  side_by_side_->setChecked(base_.comparing.side_by_side);
  connect(align_, &QComboBox::currentIndexChanged, this, on_change_);
  connect(side_by_side_, &QCheckBox::toggled, this, on_change_);
  add_field(form, "Aligned", align_);
  add_field(form, "", side_by_side_);
  return fields;
}

QWidget* FigureForm::make_chart_fields() {
  const ChartSpec chart = base_.chart.value_or(ChartSpec{});
  metric_ = text_field("chart metric", text_of(chart.formula), "cycles");
  against_ = text_field("chart against", text_of(chart.against), "A setting or a metric");
  QStringList names = metric_names(*contents_);
  metric_->setCompleter(new QCompleter{names, this});
  for (const auto& setting : settings_of(contents_->catalog)) names << setting.first;
  against_->setCompleter(new QCompleter{names, this});
  for (QLineEdit* edit : {metric_, against_}) edit->completer()->setFilterMode(Qt::MatchContains);

  auto* fields = new QWidget;
  QFormLayout& form = *form_in(fields);
  add_field(form, "Y label", y_label_ = text_field("y label", {}, "automatic"));
  add_field(form, "Metric", metric_);
  add_field(form, "Against", against_);
  scale_ = new QComboBox;
  scale_->setObjectName("chart scale");
  scale_->addItems({"Automatic", "In their own unit", "Normalized to the first log"});
  scale_->setToolTip("A share or a rate is drawn as it is, and a count or a time is normalized, unless you choose");
  scale_->setCurrentIndex(!chart.absolute ? 0 : *chart.absolute ? 1 : 2);
  connect(scale_, &QComboBox::currentIndexChanged, this, on_change_);
  add_field(form, "Bars", scale_);
  add_field(form, "Lowest", low_ = text_field("chart low", {}, "automatic"));
  add_field(form, "Highest", high_ = text_field("chart high", {}, "automatic"));
  return fields;
}

void FigureForm::add_log_fields(QFormLayout& form) {
  QStringList labels;
  for (const std::string& label : base_.labels) labels << text_of(label);
  labels_ = new QPlainTextEdit{labels.join('\n')};
  labels_->setToolTip("A name for each log. “GROUP / SERIES” places its bar.");
  labels_->setFixedHeight(66);
  connect(labels_, &QPlainTextEdit::textChanged, this, on_change_);
  add_field(form, "Logs", labels_);
}

void FigureForm::show_fields() {
  const int kind = kind_->currentData().toInt();
  track_fields_->setVisible(kind == tracks_choice);
  chart_fields_->setVisible(kind != tracks_choice);
  metric_->setEnabled(kind != int(ChartSpec::Kind::Roofline));
  metric_->setPlaceholderText(kind == int(ChartSpec::Kind::Histogram) ? text_of(CounterName{"mem.load_latency"})
                                                                      : "cycles");
  scale_->setEnabled(kind == int(ChartSpec::Kind::Bars) || kind == int(ChartSpec::Kind::Histogram));
  against_->setEnabled(kind == int(ChartSpec::Kind::Scatter));
  on_change_();
}

void FigureForm::read_tracks(Recipe& recipe) const {
  for (int row = 0; row < tracks_->rowCount(); ++row) {
    if (tracks_->item(row, 0)->checkState() != Qt::Checked) continue;
    TrackSpec& spec = recipe.arrangement.tracks.emplace_back(base_.arrangement.tracks[row]);
    const QString title = tracks_->item(row, 0)->text();
    if (title != track_title(spec, *contents_)) {
      // The name of its SM, line or buffer is put before any title.
      spec.title = " ";
      const QString scope = track_title(spec, *contents_).chopped(1);
      spec.title = title.mid(title.startsWith(scope) ? scope.size() : 0).toStdString();
    }
    spec.low = number_in(tracks_->item(row, 1)->text());
    spec.high = number_in(tracks_->item(row, 2)->text());
  }
  if (recipe.arrangement.tracks.empty()) throw InputError("Tick at least one track.");
  for (const QString& line : notes_->toPlainText().split('\n', Qt::SkipEmptyParts)) {
    bool valid = false;
    const std::uint64_t cycle = line.section(' ', 0, 0).remove(',').toULongLong(&valid);
    if (!valid) throw InputError("A note starts with its cycle, as in “12000 tail begins”.");
    recipe.annotations.push_back({cycle, line.section(' ', 1).toStdString()});
  }
  recipe.time_step = number_in(time_step_->text());
  if (recipe.time_step && *recipe.time_step < 1e-3) throw InputError("Ticks must be at least 0.001 apart.");
  if (align_ != nullptr)
    recipe.comparing = {Align(align_->currentIndex()), side_by_side_->isChecked(), base_.comparing.pairs};
}

Recipe FigureForm::recipe() const {
  Recipe result = base_;
  result.style = style_->currentData().toString().toStdString();
  if (width_->value() != figure_style(result.style).width) result.width = width_->value();
  result.height = chosen_size(*height_);
  if (const std::optional<double> points = chosen_size(*font_size_)) result.font_size = std::max(*points, 7.0);
  result.title = title_->text().toStdString();
  result.x_label = x_label_->text().toStdString();
  result.legend = legend_->isChecked();
  result.labels.clear();
  for (const QString& label :
       labels_ != nullptr ? labels_->toPlainText().split('\n', Qt::SkipEmptyParts) : QStringList{}) {
    result.labels.push_back(label.toStdString());
  }
  result.arrangement.tracks.clear();
  result.annotations.clear();
  result.chart.reset();
  if (kind_->currentData() == tracks_choice) {
    read_tracks(result);
    return result;
  }
  const auto entry = [](const QLineEdit* edit) {
    return edit->isEnabled() ? edit->text().trimmed().toStdString() : "";
  };
  result.chart = {ChartSpec::Kind(kind_->currentData().toInt()), entry(metric_), entry(against_)};
  if (metric_->isEnabled() && entry(metric_).empty()) result.chart->formula = metric_->placeholderText().toStdString();
  if (against_->isEnabled() && entry(against_).empty())
    throw InputError("Name a setting or a metric to draw it against.");
  if (scale_->isEnabled() && scale_->currentIndex() > 0) result.chart->absolute = scale_->currentIndex() == 1;
  if (base_.logs.size() > 1) result.range.reset();  // It is in the first log's cycles.
  result.y_label = y_label_->text().toStdString();
  result.low = number_in(low_->text());
  result.high = number_in(high_->text());
  return result;
}

}  // namespace warpsight::gui
