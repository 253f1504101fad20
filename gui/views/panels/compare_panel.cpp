#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QRegularExpression>

#include "gui/model/panels/compare_model.h"
#include "gui/views/panels/pair_dialog.h"
#include "gui/views/panels/panel.h"
#include "gui/views/panels/panels.h"
#include "gui/views/style.h"
#include "gui/views/table.h"
#include "logformat/analysis/diff.h"

namespace warpsight::gui {
namespace {

/// What changed from the baseline to this log, with the largest change first. It ignores the selection.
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
    auto* swap = new QPushButton{"Swap"};
    swap->setObjectName("swap logs");
    swap->setToolTip("Make this log the baseline");
    headline_->setObjectName("compare headline");
    headline_->setStyleSheet("padding: 4px 6px 2px 8px");
    bar->addWidget(subject_);
    bar->addStretch();
    for (QWidget* control : std::initializer_list<QWidget*>{layout_, align_, pair, swap}) bar->addWidget(control);
    summary_->setObjectName("compare notes");
    summary_->setStyleSheet("font-size: 12px; padding: 2px 6px");
    column->addWidget(headline_);
    column->addWidget(summary_);
    column->addWidget(table_);
    table_->on_activated = [this](std::size_t row) {
      if (changes_->subject() != CompareModel::Subject::Lines || comparison_.lines[row].b.line == 0) return;
      model_.go_to_line(comparison_.lines[row].b.file, comparison_.lines[row].b.line);
    };
    connect(subject_, &QComboBox::currentIndexChanged, this, &ComparePanel::present);
    for (QComboBox* box : {layout_, align_}) {
      connect(box, &QComboBox::activated, this, [this] {
        model_.set_comparing(
            {Align(align_->currentData().toInt()), layout_->currentIndex() == 1, model_.comparing().pairs});
      });
    }
    connect(swap, &QPushButton::clicked, &model, &Model::swap_wanted);
    connect(pair, &QPushButton::clicked, this, [this] { pair_kernels_by_hand(this, model_); });
    connect(&model, &Model::logs_changed, this, [this] {
      const auto running = [](const ShownLog& shown) { return shown.contents->catalog.status == log::Status::Running; };
      invalidate_soon(std::any_of(model_.shown_logs().begin(), model_.shown_logs().end(), running));
    });
  }

 private:
  void refresh() override {
    if (model_.baseline() == nullptr) return;
    layout_->setCurrentIndex(model_.comparing().side_by_side ? 1 : 0);
    align_->setCurrentIndex(align_->findData(int(model_.comparing().align)));
    const QString before = model_.shown_logs().front().label, after = model_.shown_logs().back().label;
    changes_->set_column_title(2, marked(before, "baseline"));
    changes_->set_column_title(3, after);
    model_.document().ask(
        request_,
        [baseline = model_.baseline()->document().access(), pairs = model_.comparing().pairs](log::Reader& reader) {
          return log::compare(baseline(), reader, pairs);
        },
        [this, before, after](log::Comparison comparison, const QString& error) {
          comparison_ = std::move(comparison);
          headline_->setText(describe_change(comparison_, before, after));
          headline_->setVisible(!headline_->text().isEmpty());
          QStringList notes;
          for (const std::string& note : comparison_.notes)
            notes << text_of(note).remove("; pair them with --pair A=B") + '.';
          if (notes.join(' ').contains(QRegularExpression{R"(\b[AB]\b)"}))
            notes << "A is “" + before + "”, B is “" + after + "”.";
          summary_->setText(notes.mid(0, 3).join(' '));
          summary_->setToolTip(plain_tip(notes.join('\n')));
          summary_->setVisible(!notes.isEmpty());
          table_->set_notice(!error.isEmpty()                          ? error
                             : std::isnan(comparison_.a.kernel_cycles) ? "No launch was timed to its end in both."
                                                                       : "Nothing of this kind differs.");
          present();
        });
  }

  void present() { changes_->set_rows(comparison_, CompareModel::Subject(subject_->currentIndex())); }

  QComboBox* subject_ = new QComboBox;
  QComboBox* layout_ = new QComboBox;
  QComboBox* align_ = new QComboBox;
  QLabel* headline_ = plain_label({}, "title", true);
  QLabel* summary_ = plain_label({}, "faint", true);
  CompareModel* changes_ = new CompareModel;
  Table* table_ = new Table{changes_, true};
  log::Comparison comparison_;
};

}  // namespace

QWidget* make_compare_panel(Model& model) { return new ComparePanel{model}; }

}  // namespace warpsight::gui
