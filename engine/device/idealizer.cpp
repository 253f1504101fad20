#include "engine/device/idealizer.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace warpsight::device {

namespace {

/// Registers need no address, so the arithmetic that does nothing else goes with the accesses to local memory.
void free_local_addresses(timing::IdealPlan& plan, const isa::Program& program) {
  enum class Use : std::uint8_t { None, Address, Value };
  std::vector<Use> uses(program.scoreboard_registers);
  for (auto index = static_cast<std::uint32_t>(program.instructions.size()); index-- > 0;) {
    const isa::Instruction& instruction = program.instructions[index];
    const bool is_local = instruction.space == isa::Space::Local && plan.has(log::Ideal::Kind::Registers, index);
    const bool makes_address =
        instruction.kind == isa::Kind::Compute && !instruction.writes.empty() &&
        std::ranges::all_of(instruction.writes, [&](isa::Register name) { return uses[name] == Use::Address; });
    if (makes_address) plan.by_instruction[index] |= timing::IdealPlan::bit(log::Ideal::Kind::Free);
    for (const isa::Register name : instruction.writes) uses[name] = Use::None;
    if (is_local && instruction.kind == isa::Kind::Store) continue;  // Nothing tells its address from its data.
    for (const isa::Register name : instruction.reads)
      uses[name] = std::max(uses[name], makes_address || is_local ? Use::Address : Use::Value);
  }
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
                                                             const sys::OpenRange* range, const isa::Program& program) {
  if (ideals_.empty() || (!launches_.empty() && !launches_.includes(id, code, range))) return nullptr;
  auto plan = std::make_shared<timing::IdealPlan>();
  const std::size_t instructions = program.instructions.size();
  plan->by_instruction.resize(instructions);
  const std::vector<log::InstructionInfo>& listed = code.program.instructions;
  for (std::size_t number = 0; number < ideals_.size(); ++number) {
    const log::Ideal& ideal = ideals_[number];
    plan->warps_factor *= ideal.factor;
    for (std::size_t index = 0; index < instructions; ++index) {
      if (index < listed.size() ? !ideal.is_for(code.program, listed[index]) : !ideal.places.empty()) continue;
      plan->by_instruction[index] |= timing::IdealPlan::bit(ideal.kind);
      plan->anywhere |= timing::IdealPlan::bit(ideal.kind);
      used_[number] = true;
    }
  }
  if (plan->has(log::Ideal::Kind::Registers)) free_local_addresses(*plan, program);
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
