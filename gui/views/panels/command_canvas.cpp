#include "gui/views/panels/command_canvas.h"

#include <QMouseEvent>
#include <cmath>

#include "gui/render/pipeline.h"
#include "gui/views/hover_card.h"
#include "gui/views/style.h"
#include "logformat/tables.h"

namespace warpsight::gui {

CommandCanvas::CommandCanvas(Model& model) : RowStrip(model, 13) { setObjectName("command rows"); }

void CommandCanvas::set_detail(std::shared_ptr<const log::Detail> detail, const QString& notice) {
  detail_ = std::move(detail);
  rows_ = detail_ ? command_rows(detail_->commands) : std::vector<CommandRow>{};
  setAccessibleDescription(rows_.empty() ? notice : "");
  set_rows(rows_.size());
}

void CommandCanvas::paintEvent(QPaintEvent*) {
  const Theme& theme = current_theme();
  QPainter painter{this};
  painter.fillRect(rect(), theme.base);
  if (rows_.empty()) return paint_notice(painter, rect(), accessibleDescription(), theme);
  paint_frame(painter);
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    const QRectF area = row_area(row);
    if (!area.intersects(plot())) continue;
    paint_commands(painter, area, rows_[row], viewport_.axis(), theme);
    paint_label(painter, area.top(), area.height(), rows_[row].label);
  }
}

/// A command may be under a pixel wide, so it owns a few on each side.
const log::DramCommand* CommandCanvas::command_at(QPointF point) const {
  if (!QRectF{plot()}.contains(point) || row_at(point.y()) >= rows_.size()) return nullptr;
  const CommandRow& row = rows_[row_at(point.y())];
  const double cycle = cycle_at(point.x());
  double least = cycle_at(point.x() + 3) - cycle;
  const log::DramCommand* nearest = nullptr;
  for (const log::DramCommand* command : row.commands) {
    const auto [from, to] = row.span_of(*command);
    const double distance = std::max({from - cycle, cycle - to, 0.0});
    if (distance > least) continue;
    least = distance;
    nearest = command;
  }
  return nearest;
}

void CommandCanvas::mouseMoveEvent(QMouseEvent* event) {
  using Kind = log::DramCommand::Kind;
  const log::DramCommand* command = continue_pan(*event) ? nullptr : command_at(event->position());
  if (command == nullptr) return HoverCard::dismiss(this);
  const auto cycles = [](std::uint64_t parts) { return std::floor(double(parts) / log::DramCommand::parts_of_cycle); };
  std::vector<HoverRow> rows{{name_of(command->kind), Clock{}.moment(cycles(command->time)), colour_of(command->kind)},
                             {"bank", QString::number(command->bank)}};
  if (command->kind != Kind::Precharge && command->kind != Kind::Refresh)
    rows.push_back({"row", QString::number(command->row)});
  if (command->kernel != log::none) {
    const auto [file, line] = source_of(model_.contents(), command->kernel, command->instruction);
    rows.push_back({"queued for", Clock{}.duration(cycles(command->queued))});
    rows.push_back({QString{"SM %1, "}.arg(command->sm) + text_of(log::line_label(file, line)),
                    opcode_of(model_.contents(), {.kernel = command->kernel, .instruction = command->instruction})});
  }
  HoverCard::show_rows(this, event->position().toPoint(), std::move(rows));
}

void CommandCanvas::mouseDoubleClickEvent(QMouseEvent* event) {
  const log::DramCommand* command = command_at(event->position());
  if (command == nullptr || command->kernel == log::none) return;
  const auto [file, line] = source_of(model_.contents(), command->kernel, command->instruction);
  if (!file.empty()) model_.go_to_line(file, line);
}

}  // namespace warpsight::gui
