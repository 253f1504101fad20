#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QRegularExpression>

#include "gui/views/panels/pair_dialog.h"
#include "gui/views/panels/panel.h"
#include "gui/views/panels/panels.h"
#include "gui/views/style.h"
#include "gui/views/table.h"
#include "logformat/analysis/diff.h"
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

CompareRow kernel_row(const log::KernelChange& kernel) {
  QStringList names{text_of(kernel.a.short_name), text_of(kernel.b.short_name)};
  names.removeAll("");
  names.removeDuplicates();
  const std::size_t most = std::max(kernel.a.launches.size(), kernel.b.launches.size());
  const bool part =
      kernel.comparable() && (kernel.a.counted != kernel.a.launches || kernel.b.counted != kernel.b.launches);
  CompareRow row = change_row(names.join(" → "), {}, kernel.a.cycles, kernel.b.cycles, {}, true);
  if (part) row[1] = {QString{"%1 of %2 launches"}.arg(kernel.a.counted.size()).arg(most), NAN, Cell::Tone::Warning};
  if (kernel.comparable()) return row;
  if (!kernel.a.mark.empty()) row[2] = {text_of(kernel.a.mark), NAN, Cell::Tone::Warning};
  if (!kernel.b.mark.empty()) row[3] = {text_of(kernel.b.mark), NAN, Cell::Tone::Warning};
  row[4] = {"–", NAN, Cell::Tone::Faint};
  return row;
}

/// What changed from the baseline to this log, over both whole runs, the largest effect first.
class ComparePanel : public Panel {
 public:
  explicit ComparePanel(Model& model) : Panel(model, "compare") {
    QBoxLayout* column = column_in(this);
    QBoxLayout* bar = row_in(column);
    bar->setContentsMargins(10, 4, 10, 2);
    subject_->addItems({"Cycles by kernel", "Cycles by source line", "Metrics", "Settings"});
    layout_->setObjectName("compare layout");
    layout_->addItems({"Lines overlaid", "Side by side"});
    align_->setObjectName("compare alignment");
    align_->addItem("Aligned by kernel", int(Align::Kernel));
    align_->addItem("Aligned by first launch", int(Align::Launch));
    align_->addItem("Aligned by cycle", int(Align::Cycle));
    align_->setToolTip("By kernel, matching launches start together, and the quicker log leaves a gap");
    auto* pair = new QPushButton{"Pair kernels…"};
    pair->setObjectName("pair kernels");
    bar->addWidget(subject_);
    bar->addStretch();
    for (QWidget* control : std::initializer_list<QWidget*>{layout_, align_, pair}) bar->addWidget(control);
    summary_->setObjectName("compare notes");
    summary_->setStyleSheet("font-size: 12px; padding: 2px 6px");
    column->addWidget(summary_);
    column->addWidget(table_);
    table_->on_activated = [this](std::size_t row) {
      if (subject_->currentIndex() != Lines || comparison_.lines[row].b.line == 0) return;
      model_.go_to_line(comparison_.lines[row].b.file, comparison_.lines[row].b.line);
    };
    connect(subject_, &QComboBox::currentIndexChanged, this, &ComparePanel::present);
    for (QComboBox* box : {layout_, align_}) {
      connect(box, &QComboBox::activated, this, [this] {
        model_.set_comparing(
            {Align(align_->currentData().toInt()), layout_->currentIndex() == 1, model_.comparing().pairs});
      });
    }
    connect(pair, &QPushButton::clicked, this, [this] { pair_kernels_by_hand(this, model_); });
    connect(&model, &Model::logs_changed, this, [this] {
      const auto running = [](const ShownLog& shown) { return shown.contents->catalog.status == log::Status::Running; };
      invalidate_soon(std::any_of(model_.shown_logs().begin(), model_.shown_logs().end(), running));
    });
  }

 private:
  enum Subject { Kernels, Lines, Metrics, Settings };

  void refresh() override {
    if (model_.baseline() == nullptr) return;
    layout_->setCurrentIndex(model_.comparing().side_by_side ? 1 : 0);
    align_->setCurrentIndex(align_->findData(int(model_.comparing().align)));
    const QString before = model_.shown_logs().front().label, after = model_.shown_logs().back().label;
    table_->set_column_title(2, before);
    table_->set_column_title(3, after);
    model_.document().ask(
        request_,
        [baseline = model_.baseline()->document().access(), pairs = model_.comparing().pairs](log::Reader& reader) {
          return log::compare(baseline(), reader, pairs);
        },
        [this, before, after](log::Comparison comparison, const QString& error) {
          comparison_ = std::move(comparison);
          QStringList notes;
          for (const std::string& note : comparison_.notes)
            notes << text_of(note).remove("; pair them with --pair A=B") + '.';
          if (notes.join(' ').contains(QRegularExpression{R"(\b[AB]\b)"}))
            notes << "A is " + before + ", B is " + after + '.';
          summary_->setText(notes.mid(0, 3).join(' '));
          summary_->setToolTip(plain_tip(notes.join('\n')));
          summary_->setVisible(!notes.isEmpty());
          table_->set_notice(!error.isEmpty()                          ? error
                             : std::isnan(comparison_.a.kernel_cycles) ? "No launch was timed to its end in both."
                                                                       : "Nothing of this kind differs.");
          present();
        });
  }

  std::vector<CompareRow> rows() const {
    std::vector<CompareRow> all;
    const int subject = subject_->currentIndex();
    for (const log::KernelChange& kernel : comparison_.kernels) {
      if (subject != Kernels) break;
      all.push_back(kernel_row(kernel));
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
  QComboBox* layout_ = new QComboBox;
  QComboBox* align_ = new QComboBox;
  QLabel* summary_ = plain_label({}, "faint", true);
  Table* table_ =
      new Table{{{"", 230, false}, {"", 0, false}, {"baseline", 130}, {"this log", 130}, {"change", 150}}, true};
  log::Comparison comparison_;
};

}  // namespace

QWidget* make_compare_panel(Model& model) { return new ComparePanel{model}; }

}  // namespace warpsight::gui
