#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>

#include "gui/views/panels/panel.h"
#include "gui/views/panels/panels.h"
#include "gui/views/style.h"
#include "gui/views/table.h"
#include "logformat/diff.h"
#include "logformat/tables.h"

namespace warpsight::gui {
namespace {

using CompareRow = std::array<Cell, 5>;

/// `is_cost` says that less is better, so that the change can be coloured.
CompareRow change_row(const QString& name, const QString& more, double before, double after, const std::string& unit,
                      bool is_cost) {
  const auto figure = [&](double value) {
    return Cell{is_cost ? format_whole(value) : format_brief(value, unit), value};
  };
  const double ratio = log::quotient(after, before);
  Cell change{ratio >= 2 ? format_number(ratio) + "×" : (ratio > 1 ? "+" : "") + format_share(ratio - 1), ratio - 1};
  if (!(std::abs(ratio - 1) >= 0.005)) change = {std::isnan(ratio) ? "–" : "same", ratio - 1, Cell::Tone::Faint};
  if (is_cost && std::abs(ratio - 1) >= 0.005) {
    change.bar = {{std::abs(ratio - 1), ratio < 1 ? current_theme().good : current_theme().warning}};
  }
  return {Cell{.text = name, .tip = name}, Cell{more, NAN, Cell::Tone::Code}, figure(before), figure(after), change};
}

/// What changed from the baseline to this log, over both whole runs, the largest effect first.
class ComparePanel : public Panel {
 public:
  explicit ComparePanel(Model& model) : Panel(model, "compare") {
    QBoxLayout* column = column_in(this);
    QBoxLayout* bar = row_in(column);
    bar->setContentsMargins(10, 4, 10, 2);
    subject_->addItems({"Cycles by kernel", "Cycles by source line", "Metrics", "Settings"});
    summary_->setStyleSheet("font-size: 12px");
    bar->addWidget(subject_);
    bar->addWidget(summary_, 1);
    column->addWidget(table_);
    table_->on_activated = [this](std::size_t row) {
      if (subject_->currentIndex() != Lines || comparison_.lines[row].b.line == 0) return;
      model_.go_to_line(comparison_.lines[row].b.file, comparison_.lines[row].b.line);
    };
    connect(subject_, &QComboBox::currentIndexChanged, this, &ComparePanel::present);
    connect(&model, &Model::baseline_grew, this, &ComparePanel::invalidate);
    connect(&model, &Model::baseline_changed, this, &ComparePanel::invalidate);
  }

 private:
  enum Subject { Kernels, Lines, Metrics, Settings };

  void refresh() override {
    if (model_.baseline() == nullptr) return;
    const QString name = model_.baseline()->document().path().section('/', -1);
    model_.document().ask(
        request_,
        [baseline = model_.baseline()->document().access()](log::Reader& reader) {
          return log::compare(baseline(), reader);
        },
        [this, name](log::Comparison comparison, const QString& error) {
          comparison_ = std::move(comparison);
          QString summary = "The baseline, " + name + ", is the gold line in tracks; matching launches start together.";
          for (const std::string& note : comparison_.notes) summary += '\n' + text_of(note) + '.';
          summary_->setText(summary.section('\n', 0, 1));
          summary_->setToolTip(plain_tip(summary));
          table_->set_notice(error.isEmpty() ? "Nothing of this kind differs." : error);
          present();
        });
  }

  std::vector<CompareRow> rows() const {
    std::vector<CompareRow> all;
    const int subject = subject_->currentIndex();
    for (const log::KernelChange& kernel : comparison_.kernels) {
      if (subject != Kernels) break;
      const auto cycles = [](const log::KernelSide& side) { return side.name.empty() ? NAN : double(side.cycles); };
      QStringList names{text_of(kernel.a.short_name), text_of(kernel.b.short_name)};
      names.removeAll("");
      names.removeDuplicates();
      all.push_back(change_row(names.join(" → "), {}, cycles(kernel.a), cycles(kernel.b), {}, true));
    }
    for (const log::LineChange& line : comparison_.lines) {
      if (subject != Lines) break;
      const auto cycles = [](const log::LineSide& side) { return side.line == 0 ? NAN : side.cycles; };
      const log::LineSide& named = line.b.line != 0 ? line.b : line.a;
      all.push_back(change_row(text_of(log::line_label(named.file, named.line)), text_of(line.text).trimmed(),
                               cycles(line.a), cycles(line.b), {}, true));
    }
    for (const log::MetricChange& metric : comparison_.metrics) {
      if (subject != Metrics) break;
      all.push_back(
          change_row(metric_title(metric.name), text_of(metric.name), metric.a, metric.b, metric.unit, false));
    }
    for (const log::SettingChange& setting : comparison_.settings) {
      if (subject != Settings) break;
      all.push_back({Cell{text_of(setting.key)}, Cell{}, Cell{text_of(setting.a)}, Cell{text_of(setting.b)}, Cell{}});
    }
    return all;
  }

  void present() {
    const std::vector<CompareRow> all = rows();
    table_->set_rows(all.size(), [all](std::size_t row, int column) { return all[row][column]; });
  }

  QComboBox* subject_ = new QComboBox;
  QLabel* summary_ = plain_label({}, "faint", true);
  Table* table_ =
      new Table{{{"", 250, false}, {"", 0, false}, {"baseline", 100}, {"this log", 100}, {"change", 150}}, true};
  log::Comparison comparison_;
};

}  // namespace

QWidget* make_compare_panel(Model& model) { return new ComparePanel{model}; }

}  // namespace warpsight::gui
