// What the checks need to know of the order of work, and what they have found.

#include <fmt/core.h>

#include "engine/device/operation.h"

namespace warpsight::device {
namespace {

/// More would bury the program's own output. The log has the rest.
constexpr std::uint32_t most_reports_told = 20;

std::string_view name_of_transfer(const Transfer& transfer) {
  using Direction = timing::Copy::Direction;
  if (transfer.direction == Direction::Fill) return "a fill";
  if (transfer.bytes == 0 || transfer.direction == Direction::WithinDevice) return "a copy";
  return transfer.direction == Direction::ToHost ? "a copy to the host" : "a copy to the device";
}

}  // namespace

/// `frontier` is what its stream made it wait for.
void Device::check_queued(OperationId id, const Ordering& ordering, std::span<const OperationId> frontier) {
  if (!system_.checker().options().streams) return;
  std::vector<std::uint64_t> after{ordering.after.begin(), ordering.after.end()};
  std::vector<std::uint64_t> overlaps{ordering.overlaps.begin(), ordering.overlaps.end()};
  for (const OperationId earlier : frontier)
    (ordering.overlaps_in_stream && earlier == frontier.front() ? overlaps : after).push_back(earlier);
  system_.checker().queued(id, after, overlaps);
}

void Device::note_wait(std::span<const OperationId> operations, OperationId through, bool has_ended) {
  check::Checker& checker = system_.checker();
  if (!checker.options().streams) return;
  const std::vector<std::uint64_t> numbers{operations.begin(), operations.end()};
  has_ended ? checker.host_learns(numbers, through) : checker.host_awaits(numbers, through);
}

void Device::check_launch(OperationId id) {
  const Operation& operation = operation_at(id);
  if (operation.launch->executable == nullptr) return;
  while (operation_at(id).parent != no_operation) id = operation_at(id).parent;
  system_.checker().launch_starts(*operation.launch->executable, id, operation.stream);
}

void Device::check_transfer(OperationId id) {
  const Operation& operation = operation_at(id);
  if (!operation.transfer || !system_.checker().options().spans_blocks()) return;
  const auto spans_of = [&](const exec::Rows& rows) {
    return exec::AddressSpace{system_.memory(), rows.process}.spans_of(rows);
  };
  const Transfer& transfer = *operation.transfer;
  system_.checker().transferred(id, fmt::format("{} in stream {}", name_of_transfer(transfer), operation.stream),
                                spans_of(transfer.to), spans_of(transfer.from));
  take_check_reports();
}

void Device::take_check_reports() {
  if (replaying_) return;
  for (const log::Message& found : system_.checker().take_messages(system_.now())) {
    if (found.report < most_reports_told) supervisor_.tell("warning: " + found.text);
    system_.recorder().add_report(found, true);
  }
}

}  // namespace warpsight::device
