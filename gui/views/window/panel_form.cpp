#include "gui/views/window/panel_form.h"

#include <QCheckBox>
#include <QComboBox>
#include <QCompleter>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QTableWidget>

#include "gui/figure/commands/plot_options.h"
#include "gui/model/metric_list.h"
#include "gui/model/sweep.h"
#include "gui/model/warp_states.h"
#include "gui/views/style.h"

namespace warpsight::gui {
namespace {

using ChartKind = ChartSpec::Kind;

constexpr int tracks_choice = -1;

QString limit_text(std::optional<double> value) { return value ? QString::number(*value) : ""; }

}  // namespace

PanelForm::PanelForm(const Recipe& recipe, std::shared_ptr<const Contents> contents, std::function<void()> on_change)
    : FormPart(std::move(on_change)), base_(recipe), contents_(std::move(contents)) {
  kind_ = new QComboBox;
  kind_->setObjectName("figure kind");
  if (!base_.arrangement.tracks.empty()) kind_->addItem("Tracks over time", tracks_choice);
  kind_->addItem("Bars", int(ChartKind::Bars));
  kind_->addItem("Stacked breakdown", int(ChartKind::Breakdown));
  kind_->addItem("Histogram", int(ChartKind::Histogram));
  kind_->addItem("Against a setting or a metric", int(ChartKind::Scatter));
  if (base_.logs.size() > 1 || is_sweep(text_of(base_.logs[0]))) {
    kind_->addItem("Heatmap over two settings", int(ChartKind::Heatmap));
    kind_->addItem("Pareto front", int(ChartKind::Pareto));
  }
  kind_->addItem("Roofline", int(ChartKind::Roofline));
  kind_->addItem("Memory chart", int(ChartKind::Memory));
  kind_->addItem("Distributions of launches", int(ChartKind::Launches));
  kind_->addItem("Table of the GPU's settings", int(ChartKind::Settings));
  if (base_.chart) kind_->setCurrentIndex(kind_->findData(int(base_.chart->kind)));

  QFormLayout& form = *form_in(this);
  form.setContentsMargins(0, 6, 0, 0);
  add_field(form, "Shows", kind_);
  add_field(form, "Caption", title_ = text_field("panel title", {}, "none"));
  add_field(form, "Spans", span_ = choice_field("panel span", {"1 column", "2 columns", "3 columns", "4 columns"}));
  add_field(form, "X label", x_label_ = text_field("x label", {}, "automatic"));
  form.addRow(track_fields_ = make_track_fields());
  form.addRow(chart_fields_ = make_chart_fields());
  connect(kind_, &QComboBox::currentIndexChanged, this, &PanelForm::show_fields);
  show_fields();
}

void PanelForm::set_alone(bool alone) {
  alone_ = alone;
  show_field(title_, !alone);
  show_field(span_, !alone);
}

QWidget* PanelForm::make_track_fields() {
  const std::vector<TrackSpec>& tracks = base_.arrangement.tracks;
  tracks_ = table_field("figure tracks", int(tracks.size()), {"track (double-click to edit)", "lowest", "highest"}, 62);
  for (int row = 0; row < int(tracks.size()); ++row) {
    tracks_->setItem(row, 0, new QTableWidgetItem{track_title(tracks[row], *contents_)});
    tracks_->setItem(row, 1, new QTableWidgetItem{limit_text(tracks[row].low)});
    tracks_->setItem(row, 2, new QTableWidgetItem{limit_text(tracks[row].high)});
    tracks_->item(row, 0)->setCheckState(Qt::Checked);
  }
  QStringList notes;
  for (const Annotation& note : base_.annotations) notes << QString::number(note.cycle) + ' ' + text_of(note.text);

  auto* fields = new QWidget;
  QFormLayout& form = *form_in(fields);
  add_field(form, "Tick every", time_step_ = text_field("time step", {}, "automatic"));
  add_field(form, "Notes", notes_ = lines_field("figure notes", notes, "A cycle and its text on each line"));
  form.addRow(tracks_);
  if (base_.logs.size() < 2) return fields;
  add_field(form, "Aligned",
            align_ = choice_field("figure align", {"By kernel", "By the first launch", "By cycle"},
                                  int(base_.comparing.align)));
  add_field(form, "", side_by_side_ = check_field("Lines side by side", base_.comparing.side_by_side));
  return fields;
}

QWidget* PanelForm::make_chart_fields() {
  const ChartSpec chart = base_.chart.value_or(ChartSpec{});
  metric_ = text_field("chart metric", text_of(chart.formula), "cycles");
  against_ = text_field("chart against", text_of(chart.against), "A setting or a metric");
  against_up_ = text_field("chart against up", text_of(chart.against_up), "A second setting, or benchmark");
  QStringList names = metric_names(*contents_) << "speedup";
  metric_->setCompleter(new QCompleter{names, this});
  for (const auto& setting : settings_of(contents_->catalog)) names << setting.first;
  for (QLineEdit* edit : {against_, against_up_}) edit->setCompleter(new QCompleter{names, this});
  for (QLineEdit* edit : {metric_, against_, against_up_}) edit->completer()->setFilterMode(Qt::MatchContains);

  auto* fields = new QWidget;
  QFormLayout& form = *form_in(fields);
  add_field(form, "Y label", y_label_ = text_field("y label", {}, "automatic"));
  add_field(form, "Metric", metric_);
  add_field(form, "Against", against_);
  add_field(form, "And", against_up_);
  add_field(form, "Parts", parts_ = lines_field("chart parts", {}, "NAME=CATEGORY,CATEGORY on each line"));
  add_field(form, "Values",
            scale_ = choice_field("chart scale", {"Automatic", "In their own unit", "Normalized to the baseline"},
                                  !chart.absolute   ? 0
                                  : *chart.absolute ? 1
                                                    : 2));
  scale_->setToolTip("A share or a rate is drawn as it is, and a count or a time is normalized, unless you choose");
  add_field(form, "Mean",
            mean_ = choice_field("chart mean", {"Automatic", "Geometric", "Arithmetic", "Harmonic", "None"}));
  add_field(form, "Errors",
            errors_ = choice_field("chart errors",
                                   {"95% interval over seeds", "Standard deviation", "Lowest to highest", "None"}));
  add_field(form, "Lowest", low_ = text_field("chart low", {}, "automatic"));
  add_field(form, "Highest", high_ = text_field("chart high", {}, "automatic"));
  add_field(form, "", values_ = check_field("Values above the bars", false));
  return fields;
}

void PanelForm::show_fields() {
  const int choice = kind_->currentData().toInt();
  const auto is = [&](std::initializer_list<ChartKind> kinds) {
    return choice != tracks_choice && std::ranges::count(kinds, ChartKind(choice)) > 0;
  };
  track_fields_->setVisible(choice == tracks_choice);
  chart_fields_->setVisible(choice != tracks_choice && !is({ChartKind::Settings}));
  const bool bars = is({ChartKind::Bars, ChartKind::Breakdown, ChartKind::Histogram});
  const bool against = is({ChartKind::Scatter, ChartKind::Heatmap, ChartKind::Pareto});
  for (QWidget* field : std::initializer_list<QWidget*>{metric_, scale_}) show_field(field, bars || against);
  const bool several = base_.logs.size() > 1 || is_sweep(text_of(base_.logs[0]));
  for (QWidget* field : {mean_, errors_}) show_field(field, (bars || against) && several);
  show_field(against_, against);
  show_field(against_up_, is({ChartKind::Heatmap}));
  show_field(parts_, is({ChartKind::Breakdown}));
  show_field(values_, bars);
  const QString usual = is({ChartKind::Histogram})   ? text_of(CounterName{"mem.load_latency"})
                        : is({ChartKind::Breakdown}) ? text_of(warp_states_metric)
                                                     : "cycles";
  if (metric_->text() == metric_->placeholderText() && usual != metric_->text()) metric_->clear();
  metric_->setPlaceholderText(usual);
  on_change_();
}

void PanelForm::read_tracks(Recipe& recipe) const {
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
  for (const QString& line : lines_in(*notes_)) {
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

ChartSpec PanelForm::read_chart() const {
  const auto entry = [](const QLineEdit* edit) { return edit->isHidden() ? "" : edit->text().trimmed().toStdString(); };
  const auto kind = ChartKind(kind_->currentData().toInt());
  // What the form has no field for stays as the view that asked for it gave it.
  ChartSpec chart = base_.chart && base_.chart->kind == kind ? *base_.chart : ChartSpec{kind};
  if (metric_->isHidden()) return chart;
  chart.formula = entry(metric_).empty() ? metric_->placeholderText().toStdString() : entry(metric_);
  chart.against = entry(against_);
  chart.against_up = entry(against_up_);
  if ((!against_->isHidden() && chart.against.empty()) || (!against_up_->isHidden() && chart.against_up.empty()))
    throw InputError(kind == ChartKind::Heatmap ? "Name two settings to draw it against."
                                                : "Name a setting or a metric to draw it against.");
  chart.absolute = scale_->currentIndex() > 0 ? std::optional{scale_->currentIndex() == 1} : std::nullopt;
  for (const QString& line : parts_->isHidden() ? QStringList{} : lines_in(*parts_))
    chart.parts.push_back(parse_named(line.toStdString(), "A part is written NAME=CATEGORY,CATEGORY"));
  chart.mean = ChartSpec::Mean(mean_->currentIndex());
  chart.errors = ChartSpec::Errors(errors_->currentIndex());
  chart.values = !values_->isHidden() && values_->isChecked();
  return chart;
}

void PanelForm::read(Recipe& recipe) const {
  if (!alone_) recipe.title = title_->text().toStdString();
  if (!alone_) recipe.span = span_->currentIndex() + 1;
  recipe.x_label = x_label_->text().toStdString();
  recipe.comparing = base_.comparing;
  recipe.range = base_.range;
  if (kind_->currentData() == tracks_choice) return read_tracks(recipe);
  recipe.chart = read_chart();
  if (base_.logs.size() > 1) recipe.range.reset();  // It is in the first log's cycles.
  recipe.y_label = y_label_->text().toStdString();
  recipe.low = number_in(low_->text());
  recipe.high = number_in(high_->text());
}

}  // namespace warpsight::gui
