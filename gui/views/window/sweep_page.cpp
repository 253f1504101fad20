#include "gui/views/window/sweep_page.h"

#include <QBoxLayout>
#include <QCompleter>
#include <QLabel>
#include <QLineEdit>
#include <QPainter>
#include <QPointer>
#include <QPushButton>

#include "gui/figure/charts.h"
#include "gui/model/metric_list.h"
#include "gui/render/shapes.h"
#include "gui/views/style.h"
#include "gui/views/table.h"
#include "gui/views/window/dialogs.h"

namespace warpsight::gui {

class SweepPage::Chart : public QWidget {
 public:
  explicit Chart(const SweepPage& page) : page_(page) {}

 private:
  void paintEvent(QPaintEvent*) override {
    QPainter painter{this};
    painter.fillRect(rect(), current_theme().base);
    if (!page_.figure_) return;
    try {
      const QRectF area = rect().adjusted(16, 14, -20, -14);
      paint_chart(painter, {area.topLeft(), QSizeF{area.width(), std::min(area.height(), area.width())}},
                  *page_.figure_, {&current_theme()});
    } catch (const InputError& error) {
      paint_notice(painter, rect(), error.what(), current_theme());
    }
  }

  const SweepPage& page_;
};

SweepPage::SweepPage(Worker& worker, QString folder, std::function<void(const std::vector<SweepRun>&)> open)
    : folder_(std::move(folder)),
      open_(std::move(open)),
      metric_(new QLineEdit{"cycles"}),
      problem_(plain_label({}, "error", true)),
      table_(new PlainTable{
          {{"benchmark", 130, false}, {"machine", 0, false}, {"", 100}, {"against the baseline", 150}}, false}),
      chart_(new Chart{*this}) {
  setObjectName("sweep");
  metric_->setObjectName("sweep metric");
  metric_->setFont(code_font());
  metric_->setToolTip("A metric or a formula, over the timed launches of each run. 1 / seconds gives the speed-up.");
  metric_->setFixedWidth(320);
  problem_->setObjectName("problem");
  auto* together = new QPushButton{"Compare this benchmark's runs"};
  together->setObjectName("compare runs");

  QBoxLayout* column = column_in(this);
  QBoxLayout* bar = row_in(column);
  bar->setContentsMargins(12, 8, 12, 8);
  bar->addWidget(plain_label("Metric"));
  bar->addWidget(metric_);
  bar->addWidget(problem_, 1);
  bar->addWidget(plain_label("Double-click a run to open it beside its baseline.", "faint"));
  bar->addWidget(together);
  QBoxLayout* body = row_in(column, 0);
  table_->setMinimumWidth(510);
  body->addWidget(table_, 2);
  body->addWidget(chart_, 3);
  column->setStretch(1, 1);

  table_->set_notice("Reading the runs…");
  table_->on_activated = [this](std::size_t row) { open_runs({baseline_of(rows_[row]), rows_[row]}); };
  connect(together, &QPushButton::clicked, this, [this] {
    if (!rows_.empty()) open_runs(family_of(rows_[std::max(table_->currentIndex().row(), 0)]));
  });
  connect(metric_, &QLineEdit::textChanged, this, &SweepPage::present);

  worker.submit(this, Worker::Priority::Panel, [&worker, page = QPointer{this}, path = folder_] {
    std::vector<SweepRun> runs;
    QString error;
    try {
      runs = read_sweep(path);
    } catch (const std::exception& failure) {
      error = failure.what();
    }
    return [&worker, page, runs, error] {
      if (!page) return;
      page->problem_->setText(error);
      runs.empty() ? page->table_->set_notice({}) : page->take_runs(worker, runs);
    };
  });
}

// An export dialog reads this page's document, so it must be destroyed before the document is.
SweepPage::~SweepPage() { qDeleteAll(findChildren<QDialog*>(Qt::FindDirectChildrenOnly)); }

QString SweepPage::problem() const { return problem_->text(); }

void SweepPage::take_runs(Worker& worker, std::vector<SweepRun> runs) {
  runs_ = std::move(runs);
  for (std::size_t run = 0; run < runs_.size(); ++run) families_[runs_[run].benchmark].push_back(run);
  for (std::size_t run = 0; run < runs_.size(); ++run) {
    if (family_of(run)[0] == run) rows_.insert(rows_.end(), family_of(run).begin(), family_of(run).end());
  }
  first_.emplace(worker, runs_[0].log);
  connect(&*first_, &Document::changed, this, &SweepPage::read_figure);
  connect(&*first_, &Document::problem_changed, this, [this] { problem_->setText(first_->problem()); });
  table_->set_rows(rows_.size(), [this](std::size_t row, int column) { return cell(row, column); });
}

Recipe SweepPage::recipe_of(const std::string& formula) const {
  return {.chart = ChartSpec{ChartSpec::Kind::Bars, formula}, .logs = {folder_.toStdString()}};
}

void SweepPage::read_figure() {
  metric_->setCompleter(new QCompleter{metric_names(*first_->contents()), metric_});
  metric_->completer()->setFilterMode(Qt::MatchContains);
  reader_.emplace(std::vector{&*first_}, [this](const QString& error) { problem_->setText(error); });
  reader_->read(recipe_of("cycles"), FigureFormat::Png, [this](const Figure& figure) {
    figure_ = figure;
    std::map<std::string, const ChartRun*> by_log;
    for (const ChartRun& run : figure.runs->all) by_log[run.path] = &run;
    read_runs_.clear();
    // A sweep that is still running may have lost a point since the table was made.
    for (const SweepRun& run : runs_) read_runs_.push_back(by_log[run.log.toStdString()]);
    if (!metric_->isModified()) metric_->setText(text_of(default_sweep_formula(*figure.runs)));
    present();
  });
}

/// A formula that is wrong leaves the last figures in place.
void SweepPage::present() try {
  if (!figure_) return;
  const std::string text = metric_->text().trimmed().toStdString();
  const ChartFormula formula{text, *figure_->runs};
  values_.clear();
  for (const ChartRun* run : read_runs_) values_.push_back(run != nullptr ? formula.value(*run, run->work) : NAN);
  unit_ = formula.quantity().total_unit;
  figure_->recipe.chart->formula = text;
  problem_->clear();
  const auto with_mark = std::ranges::find_if(
      read_runs_, [&](const ChartRun* run) { return run != nullptr && !formula.mark(*run).isEmpty(); });
  table_->set_column_title(2,
                           marked(metric_title(text), with_mark == read_runs_.end() ? "" : formula.mark(**with_mark)));
  table_->viewport()->update();
  chart_->update();
} catch (const log::FormulaError& error) {
  problem_->setText(error.what());
}

/// With seeds, it is the baseline's run of the same seed, as in the chart.
std::size_t SweepPage::baseline_of(std::size_t run) const {
  const ChartRun* own = run < read_runs_.size() ? read_runs_[run] : nullptr;
  const std::vector<std::size_t>& family = family_of(run);
  const auto found = std::ranges::find_if(family, [&](std::size_t index) {
    const ChartRun* other = own != nullptr ? read_runs_[index] : nullptr;
    return other != nullptr && other->role.config == own->role.baseline && other->seed() == own->seed();
  });
  return found != family.end() ? *found : family[0];
}

Cell SweepPage::cell(std::size_t row, int column) const {
  const std::size_t run = rows_[row], baseline = baseline_of(run);
  const auto extent = [this](std::size_t index) {
    return read_runs_[index] != nullptr ? read_runs_[index]->extent : log::RunExtent{};
  };
  const QString mark = figure_ ? text_of(extent(run).mark) : "";
  if (column == 0) return {runs_[run].benchmark, NAN, run == baseline ? Cell::Tone::Plain : Cell::Tone::Faint};
  if (column == 1) {
    return {.text = marked(runs_[run].machine, mark),
            .tone = mark.isEmpty() ? Cell::Tone::Plain : Cell::Tone::Warning,
            .tip = marked(runs_[run].machine, mark) + '\n' + runs_[run].log};
  }
  if (values_.empty()) return {};
  if (column == 2) return {format_brief(values_[run], unit_), values_[run]};
  const bool same_work = extent(run).same_work(extent(baseline));
  const double ratio = same_work ? log::quotient(values_[run], values_[baseline]) : NAN;
  if (run == baseline) return {"baseline", ratio, Cell::Tone::Faint};
  if (!same_work) return {"unequal work", NAN, Cell::Tone::Warning};
  return {std::isnan(ratio) ? "–" : QString::number(ratio, 'f', 3) + "×", ratio};
}

void SweepPage::open_runs(const std::vector<std::size_t>& runs) const {
  std::vector<SweepRun> chosen;
  for (const std::size_t run : runs) chosen.push_back(runs_[run]);
  open_(chosen);
}

void SweepPage::export_figure() {
  if (figure_) open_export_dialog(this, {&*first_}, recipe_of(figure_->recipe.chart->formula));
}

}  // namespace warpsight::gui
