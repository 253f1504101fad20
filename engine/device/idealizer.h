#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/device/kernel_selection.h"
#include "engine/isa/instruction.h"
#include "engine/timing/ideal_plan.h"

namespace warpsight::device {

/// Turns what `--ideal` says of source lines into a plan for each launch.
class Idealizer {
 public:
  Idealizer() = default;
  /// If `launches` is empty, they are for all. Throws InputError.
  Idealizer(const std::vector<std::string>& ideals, const std::vector<std::string>& launches);

  /// Null if nothing in it is ideal.
  std::shared_ptr<const timing::IdealPlan> plan_for(KernelId id, const sys::KernelCode& code,
                                                    const sys::OpenRange* range, const isa::Program& program);

  /// What the log must say of the run; empty if it is an ordinary one.
  std::string notice() const;
  /// For each change or item of the list that has met no launch.
  std::vector<std::string> final_warnings() const;

 private:
  std::vector<log::Ideal> ideals_;
  std::vector<bool> used_;
  KernelSelection launches_;
};

}  // namespace warpsight::device
