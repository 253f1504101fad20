#include <QBoxLayout>

#include "gui/model/panels/statistics_model.h"
#include "gui/views/panels/panel.h"
#include "gui/views/panels/panels.h"
#include "gui/views/style.h"
#include "gui/views/table.h"

namespace warpsight::gui {
namespace {

class StatisticsPanel : public Panel {
 public:
  explicit StatisticsPanel(Model& model) : Panel(model, "statistics") {
    QBoxLayout* column = column_in(this);
    column->setContentsMargins(6, 5, 3, 0);
    column->addWidget(table_);
    table_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    table_->on_activated = [this](std::size_t row) {
      const std::string& formula = statistics_->formula_of(row);
      model_.add_track(formula.empty() ? kernels_track() : track_for(model_.contents(), formula));
    };
    connect(&model, &Model::compared_changed, this, [this] { invalidate(); });
  }

 private:
  void refresh() override {
    const Viewport& viewport = model_.viewport();
    const bool compared = model_.baseline() != nullptr;
    const std::vector<ShownLog>& logs = model_.shown_logs();
    model_.document().ask(
        request_,
        [range = viewport.range(), own = model_.formulas(), baseline = compared ? logs.front().access : nullptr,
         beside = model_.range_of(0)](log::Reader& reader) {
          std::vector<Statistic> rows = read_statistics(reader, range, own);
          if (baseline) add_baseline(rows, read_statistics(baseline(), beside, own));
          return rows;
        },
        [this, selection = viewport.selection(),
         labels = compared ? QStringList{logs.front().label, logs.back().label} : QStringList{}](
            std::vector<Statistic> rows, const QString& error) {
          table_->setColumnHidden(1, !selection && labels.isEmpty());
          statistics_->set_rows(std::move(rows), selection, model_.viewport().clock(), labels);
          table_->set_notice(error);
        });
  }

  StatisticsModel* statistics_ = new StatisticsModel;
  Table* table_ = new Table{statistics_, false};
};

}  // namespace

QWidget* make_statistics_panel(Model& model) { return new StatisticsPanel{model}; }

}  // namespace warpsight::gui
