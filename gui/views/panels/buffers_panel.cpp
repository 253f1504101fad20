#include <QBoxLayout>
#include <QLabel>

#include "gui/model/address_track.h"
#include "gui/model/panels/buffers_model.h"
#include "gui/views/panels/panel.h"
#include "gui/views/panels/panels.h"
#include "gui/views/style.h"
#include "gui/views/table.h"
#include "logformat/tables.h"

namespace warpsight::gui {
namespace {

class BuffersPanel : public Panel {
 public:
  explicit BuffersPanel(Model& model) : Panel(model, "buffers") {
    QBoxLayout* column = column_in(this);
    column->addWidget(caveat_);
    column->addWidget(table_);
    caveat_->hide();
    table_->on_chosen = [this](std::size_t row) {
      const log::Catalog& catalog = model_.contents().catalog;
      const std::uint32_t id = buffers_->buffer_of(row);
      model_.show_transient({catalog.schema.address_planes.empty()
                                 ? activity_track(model_.contents(), {log::Scope::Kind::Buffer, id, {}})
                                 : address_track(catalog.schema, catalog.buffer(id))});
    };
  }

 private:
  void refresh() override {
    model_.document().ask(
        request_, [range = model_.viewport().range()](log::Reader& reader) { return log::buffer_table(reader, range); },
        [this](std::vector<log::BufferRow> rows, const QString& error) {
          buffers_->set_rows(model_.document().contents(), std::move(rows));
          caveat_->setVisible(model_.contents().estimated.cycles_in(model_.viewport().range()) > 0);
          table_->set_notice(error.isEmpty() ? "This log names no buffers. Traces and imported logs have none."
                                             : error);
        });
  }

  QLabel* caveat_ = plain_label("Only the timed launches count here, not the estimated ones.", "faint", true);
  BuffersModel* buffers_ = new BuffersModel;
  Table* table_ = new Table{buffers_, true};
};

}  // namespace

QWidget* make_buffers_panel(Model& model) { return new BuffersPanel{model}; }

}  // namespace warpsight::gui
