#pragma once

#include "gui/render/dram_commands.h"
#include "gui/views/panels/row_strip.h"

namespace warpsight::gui {

/// One DRAM channel's commands on the shared time axis: a row for each data bus and each bank.
class CommandCanvas : public RowStrip {
 public:
  explicit CommandCanvas(Model& model);

  void set_detail(std::shared_ptr<const log::Detail> detail, const QString& notice);

 private:
  const log::DramCommand* command_at(QPointF point) const;

  void paintEvent(QPaintEvent*) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;

  std::shared_ptr<const log::Detail> detail_;
  std::vector<CommandRow> rows_;
};

}  // namespace warpsight::gui
