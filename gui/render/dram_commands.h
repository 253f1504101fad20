#pragma once

#include "gui/model/time_axis.h"
#include "gui/render/shapes.h"
#include "logformat/schema/records.h"

// The commands of one DRAM channel, from a run with --detail.

namespace warpsight::gui {

/// A pseudo-channel's data bus, or one of its banks.
struct CommandRow {
  /// In cycles: when the command's data are on the bus, or from the command to the end of what it does in the bank.
  std::pair<double, double> span_of(const log::DramCommand& command) const;

  QString label;
  bool is_bus = false;
  std::vector<const log::DramCommand*> commands;  ///< In order of time.
};

/// Each bus comes before its banks, and those in order of their groups. `commands` must outlive the rows.
std::vector<CommandRow> command_rows(std::span<const log::DramCommand> commands);

QString name_of(log::DramCommand::Kind kind);
QColor colour_of(log::DramCommand::Kind kind);
std::vector<LegendEntry> command_legend(const Theme& theme);

void paint_commands(QPainter& painter, const QRectF& area, const CommandRow& row, const TimeAxis& axis,
                    const Theme& theme);

}  // namespace warpsight::gui
