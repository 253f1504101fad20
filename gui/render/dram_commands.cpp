#include "gui/render/dram_commands.h"

#include <array>
#include <map>
#include <optional>
#include <tuple>

#include "gui/render/lanes.h"

namespace warpsight::gui {
namespace {

using CommandKind = log::DramCommand::Kind;

struct CommandLook {
  const char* name;
  QRgb colour;
};

constexpr std::array<CommandLook, 5> command_looks{
    {{"activate", 0x009e73}, {"read", 0x56b4e9}, {"write", 0xe69f00}, {"precharge", 0xcc79a7}, {"refresh", 0x868c98}}};

CommandLook look_of(CommandKind kind) {
  return std::size_t(kind) < command_looks.size() ? command_looks[std::size_t(kind)] : CommandLook{"?", 0};
}

bool moves_data(const log::DramCommand& command) {
  return command.kind == CommandKind::Read || command.kind == CommandKind::Write;
}

QColor open_row_colour(const Theme& theme) { return mix(theme.base, colour_of(CommandKind::Activate), 0.22); }

}  // namespace

std::pair<double, double> CommandRow::span_of(const log::DramCommand& command) const {
  constexpr auto parts = double(log::DramCommand::parts_of_cycle);
  const double from = double(command.time + (is_bus ? command.delay : 0)) / parts;
  return {from, from + double(command.duration) / parts};
}

std::vector<CommandRow> command_rows(std::span<const log::DramCommand> commands) {
  std::map<std::tuple<std::uint32_t, bool, std::uint32_t, std::uint32_t>, CommandRow> by_place;
  for (const log::DramCommand& command : commands) {
    CommandRow& bus = by_place[{command.pseudo_channel, false, 0, 0}];
    if (bus.label.isEmpty()) bus = {QString{"data bus %1"}.arg(command.pseudo_channel), true};
    if (moves_data(command)) bus.commands.push_back(&command);
    CommandRow& bank = by_place[{command.pseudo_channel, true, command.group, command.bank}];
    if (bank.label.isEmpty()) bank.label = QString{"  group %1, bank %2"}.arg(command.group).arg(command.bank);
    bank.commands.push_back(&command);
  }
  std::vector<CommandRow> rows;
  rows.reserve(by_place.size());
  for (auto& [place, row] : by_place) rows.push_back(std::move(row));
  return rows;
}

QString name_of(CommandKind kind) { return look_of(kind).name; }
QColor colour_of(CommandKind kind) { return look_of(kind).colour; }

std::vector<LegendEntry> command_legend(const Theme& theme) {
  std::vector<LegendEntry> entries;
  entries.reserve(command_looks.size() + 1);
  for (const CommandLook& look : command_looks) entries.push_back({look.name, look.colour});
  entries.push_back({"row open", open_row_colour(theme)});
  return entries;
}

void paint_commands(QPainter& painter, const QRectF& area, const CommandRow& row, const TimeAxis& axis,
                    const Theme& theme) {
  const auto fill = [&](double from, double to, const QColor& colour) {
    if (to <= axis.from() || from >= axis.to()) return;
    const double left = x_of(axis, area, from), width = x_of(axis, area, to) - left;
    painter.fillRect(QRectF{left, area.top() + 1, width > 3 ? width - 1 : std::max(width, 1.0), area.height() - 2},
                     colour);
  };
  if (row.is_bus) painter.fillRect(QRectF{0, area.top(), area.right(), area.height()}, theme.raised);
  std::optional<double> open_since;
  for (const log::DramCommand* command : row.commands) {
    const auto [from, to] = row.span_of(*command);
    if (open_since && from > *open_since && !row.is_bus) fill(*open_since, from, open_row_colour(theme));
    fill(from, to, colour_of(command->kind));
    open_since = command->kind == CommandKind::Activate || moves_data(*command) ? std::optional{to} : std::nullopt;
  }
}

}  // namespace warpsight::gui
