#include "engine/timing/dram/command_recorder.h"

namespace warpsight::timing {

using CommandKind = log::DramCommand::Kind;
static_assert(log::DramCommand::parts_of_cycle == ticks_at(1));

void CommandRecorder::served(const DramAccess& access, const Banks::Preparation& made, Ticks first) {
  const unsigned bank = access.address.bank;
  if (made.precharge) {
    add({.kind = CommandKind::Precharge, .time = *made.precharge, .duration = rules_.banks.precharge, .bank = bank},
        made.conflict ? &access : nullptr);
  }
  const std::uint64_t row = access.address.row;
  if (made.activate) {
    add({.kind = CommandKind::Activate,
         .time = *made.activate,
         .duration = rules_.banks.activate,
         .bank = bank,
         .row = row},
        &access);
  }
  for (unsigned sector = 0; sector < count_sectors(access.sectors); ++sector) {
    add({.kind = access.write ? CommandKind::Write : CommandKind::Read,
         .time = first + sector * rules_.stride,
         .delay = access.write ? rules_.write_data : rules_.read_data,
         .duration = rules_.burst,
         .bank = bank,
         .row = row},
        &access);
  }
}

void CommandRecorder::refreshed(unsigned bank, const Banks::Preparation& made, Ticks start) {
  if (made.precharge)
    add({.kind = CommandKind::Precharge, .time = *made.precharge, .duration = rules_.banks.precharge, .bank = bank},
        nullptr);
  add({.kind = CommandKind::Refresh, .time = start, .duration = rules_.banks.refresh, .bank = bank}, nullptr);
}

void CommandRecorder::add(log::DramCommand command, const DramAccess* access) {
  if (!covers(command.time, command.time)) return;
  const BankLayout::Position position = layout_.of(command.bank);
  command.channel = channel_;
  command.pseudo_channel = position.pseudo_channel;
  command.group = position.group;
  if (access != nullptr) {
    command.queued = command.time - access->arrival;
    command.kernel = launches_[access->origin.kernel].id;
    command.instruction = access->origin.instruction;
    command.sm = access->origin.sm;
  }
  commands.push_back(command);
}

}  // namespace warpsight::timing
