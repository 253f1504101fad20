#include <QBoxLayout>
#include <QLineEdit>

#include "gui/model/rerun.h"
#include "gui/views/panels/panel.h"
#include "gui/views/panels/panels.h"
#include "gui/views/style.h"
#include "gui/views/table.h"

namespace warpsight::gui {
namespace {

using Setting = std::pair<QString, QString>;

std::vector<Setting> run_and_settings(const log::Catalog& catalog) {
  const log::HostInfo& host = catalog.run.host;
  QStringList command;
  for (const std::string& word : host.command) command << text_of(word);
  std::vector<Setting> rows{{"command", quote_command(command)},
                            {"folder", text_of(host.directory)},
                            {"simulator", text_of(host.build)},
                            {"samples", format_whole(double(catalog.samples))}};
  for (const log::PluginInfo& plugin : catalog.run.plugins)
    rows.emplace_back("plug-in", text_of(plugin.name + " (" + plugin.hash + ')'));
  for (const log::Message& message : catalog.messages) {
    if (message.kind == log::Message::Kind::Note) rows.emplace_back("note", text_of(message.text));
  }
  for (Setting& setting : settings_of(catalog)) rows.push_back(std::move(setting));
  if (catalog.run.configuration.empty()) rows.emplace_back("configuration", "This log does not record one.");
  return rows;
}

class ConfigPanel : public Panel {
 public:
  explicit ConfigPanel(Model& model) : Panel(model, "config") {
    QBoxLayout* column = column_in(this, 4, 2);
    column->addWidget(search_);
    column->addWidget(table_);
    search_->setPlaceholderText("Find a setting");
    search_->setMaximumWidth(280);
    connect(search_, &QLineEdit::textChanged, this, &ConfigPanel::refresh);
  }

 private:
  void refresh() override {
    std::vector<Setting> rows = run_and_settings(model_.contents().catalog);
    std::erase_if(rows,
                  [this](const Setting& row) { return !row.first.contains(search_->text(), Qt::CaseInsensitive); });
    table_->set_notice("No setting has that name.");
    table_->set_rows(rows.size(), [rows](std::size_t row, int column) {
      if (column == 0) return Cell{rows[row].first};
      return Cell{.text = rows[row].second, .tone = Cell::Tone::Code, .tip = rows[row].second};
    });
  }

  QLineEdit* search_ = new QLineEdit;
  PlainTable* table_ = new PlainTable{{{"setting", 280, false}, {"value", 0, false}}, false};
};

}  // namespace

QWidget* make_config_panel(Model& model) { return new ConfigPanel{model}; }

}  // namespace warpsight::gui
