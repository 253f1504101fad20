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
  }

 private:
  void refresh() override {
    const Viewport& viewport = model_.viewport();
    model_.document().ask(
        request_,
        [range = viewport.range(), own = model_.formulas()](log::Reader& reader) {
          return read_statistics(reader, range, own);
        },
        [this, selection = viewport.selection()](std::vector<Statistic> rows, const QString& error) {
          table_->setColumnHidden(1, !selection);
          statistics_->set_rows(std::move(rows), selection, model_.viewport().clock());
          table_->set_notice(error);
        });
  }

  StatisticsModel* statistics_ = new StatisticsModel;
  Table* table_ = new Table{statistics_, false};
};

}  // namespace

QWidget* make_statistics_panel(Model& model) { return new StatisticsPanel{model}; }

}  // namespace warpsight::gui
