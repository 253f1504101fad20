#include "engine/device/idealizer.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace warpsight::device {
namespace {

/// A line of the source, or of the PTX.
bool is_at(const log::Ideal& ideal, const log::ProgramInfo& program, std::size_t index) {
  if (ideal.places.empty()) return true;
  if (index >= program.instructions.size()) return false;
  const log::InstructionInfo& instruction = program.instructions[index];
  return std::ranges::any_of(ideal.places, [&](const log::Ideal::Place& place) {
    const auto is_place = [&](log::SourcePoint point) {
      return point.line == place.line && place.is(program.file_of(point), point.line);
    };
    return is_place(instruction.shown) || is_place(instruction.ptx);
  });
}

}  // namespace

Idealizer::Idealizer(const std::vector<std::string>& ideals, const std::vector<std::string>& launches)
    : used_(ideals.size()) {
  for (const std::string& text : ideals) ideals_.push_back(log::parse_ideal(text));
  if (launches.empty()) return;
  if (ideals.empty()) throw InputError("--ideal-in says where --ideal holds, so it needs one");
  launches_ = KernelSelection{join(launches, ","), "--ideal-in"};
}

std::shared_ptr<const timing::IdealPlan> Idealizer::plan_for(KernelId id, const sys::KernelCode& code,
                                                             const sys::OpenRange* range, std::size_t instructions) {
  if (ideals_.empty() || (!launches_.empty() && !launches_.includes(id, code, range))) return nullptr;
  auto plan = std::make_shared<timing::IdealPlan>();
  plan->by_instruction.resize(instructions);
  for (std::size_t number = 0; number < ideals_.size(); ++number) {
    const log::Ideal& ideal = ideals_[number];
    plan->warps_factor *= ideal.factor;
    for (std::size_t index = 0; index < instructions; ++index) {
      if (!is_at(ideal, code.program, index)) continue;
      plan->by_instruction[index] |= timing::IdealPlan::bit(ideal.kind);
      plan->anywhere |= timing::IdealPlan::bit(ideal.kind);
      used_[number] = true;
    }
  }
  return plan->anywhere != 0 ? plan : nullptr;
}

std::string Idealizer::notice() const {
  std::vector<std::string> changes;
  for (const log::Ideal& ideal : ideals_) changes.push_back(ideal.description());
  return changes.empty() ? "" : fmt::format("{}{}", log::ideal_notice, join(changes, "; "));
}

std::vector<std::string> Idealizer::final_warnings() const {
  std::vector<std::string> warnings;
  for (const std::string& item : launches_.unmatched())
    warnings.push_back(fmt::format("--ideal-in: no timed launch matched \"{}\"", item));
  for (std::size_t number = 0; number < ideals_.size(); ++number) {
    if (!used_[number])
      warnings.push_back(fmt::format("--ideal: no timed launch has code for \"{}\"", ideals_[number].text()));
  }
  return warnings;
}

}  // namespace warpsight::device
