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
      table_(new Table{{{"benchmark", 130, false}, {"machine", 0, false}, {"", 100}, {"against the baseline", 150}},
                       false}),
      chart_(new Chart{*this}) {
  setObjectName("sweep");
  metric_->setObjectName("sweep metric");
  metric_->setFont(code_font());
  metric_->setToolTip("A metric or a formula, over all launches of each run. 1 / cycles gives the speed-up.");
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
  table_->on_activated = [this](std::size_t row) { open_runs({family_of(rows_[row])[0], rows_[row]}); };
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

// An export dialog reads our documents, so it must go first.
SweepPage::~SweepPage() { qDeleteAll(findChildren<QDialog*>(Qt::FindDirectChildrenOnly)); }

QString SweepPage::problem() const { return problem_->text(); }

void SweepPage::take_runs(Worker& worker, std::vector<SweepRun> runs) {
  runs_ = std::move(runs);
  for (std::size_t run = 0; run < runs_.size(); ++run) {
    if (const std::vector<std::size_t> family = family_of(run); family[0] == run)
      rows_.insert(rows_.end(), family.begin(), family.end());
    Document* document = &documents_.emplace_back(worker, runs_[run].log);
    connect(document, &Document::changed, this, &SweepPage::read_figure);
    connect(document, &Document::problem_changed, this, [this, document] { problem_->setText(document->problem()); });
  }
  table_->set_rows(rows_.size(), [this](std::size_t row, int column) { return cell(row, column); });
}

std::vector<Document*> SweepPage::documents() {
  std::vector<Document*> all;
  for (Document& document : documents_) all.push_back(&document);
  return all;
}

void SweepPage::read_figure() {
  if (!std::all_of(documents_.begin(), documents_.end(), [](auto& document) { return document.contents() != nullptr; }))
    return;
  metric_->setCompleter(new QCompleter{metric_names(*documents_[0].contents()), metric_});
  metric_->completer()->setFilterMode(Qt::MatchContains);
  Recipe recipe{.chart = ChartSpec{ChartSpec::Kind::Bars, "cycles"}};
  add_runs(runs_, recipe);
  reader_.emplace(documents(), [this](const QString& error) { problem_->setText(error); });
  reader_->read(recipe, FigureFormat::Png, [this](const Figure& figure) {
    figure_ = figure;
    present();
  });
}

/// A formula that is wrong leaves the last figures in place.
void SweepPage::present() try {
  if (!figure_) return;
  const std::string formula = metric_->text().trimmed().toStdString();
  std::vector<double> values;
  for (const FigureSource& source : figure_->sources) values.push_back(value_of_log(source, formula));
  values_ = std::move(values);
  const log::Quantity quantity = quantity_of(*figure_->sources[0].contents, formula).value_or(log::Quantity{});
  unit_ = quantity.total_unit;
  figure_->recipe.chart->formula = formula;
  problem_->clear();
  table_->set_column_title(2, metric_title(formula));
  table_->viewport()->update();
  chart_->update();
} catch (const log::FormulaError& error) {
  problem_->setText(error.what());
}

std::vector<std::size_t> SweepPage::family_of(std::size_t run) const {
  std::vector<std::size_t> family;
  for (std::size_t other = 0; other < runs_.size(); ++other) {
    if (runs_[other].benchmark == runs_[run].benchmark) family.push_back(other);
  }
  return family;
}

Cell SweepPage::cell(std::size_t row, int column) const {
  const std::size_t run = rows_[row], baseline = family_of(run)[0];
  if (column == 0) return {runs_[run].benchmark, NAN, run == baseline ? Cell::Tone::Plain : Cell::Tone::Faint};
  if (column == 1) return {.text = runs_[run].machine, .tip = runs_[run].machine + '\n' + runs_[run].log};
  if (values_.empty()) return {};
  if (column == 2) return {format_brief(values_[run], unit_), values_[run]};
  const double ratio = log::quotient(values_[run], values_[baseline]);
  if (run == baseline) return {"baseline", ratio, Cell::Tone::Faint};
  return {std::isnan(ratio) ? "–" : QString::number(ratio, 'f', 3) + "×", ratio};
}

void SweepPage::open_runs(const std::vector<std::size_t>& runs) const {
  std::vector<SweepRun> chosen;
  for (const std::size_t run : runs) chosen.push_back(runs_[run]);
  open_(chosen);
}

void SweepPage::export_figure() {
  if (figure_) open_export_dialog(this, documents(), figure_->recipe);
}

}  // namespace warpsight::gui
