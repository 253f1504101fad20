#pragma once

#include <functional>

#include "engine/exec/machine.h"

namespace warpsight::testing {

enum class Mode : std::uint8_t { Untimed, Windowed };

using StepObserver = std::function<void(const isa::Instruction& instruction, const isa::Step& step)>;

/// Runs a launch until it ends, faults or is proved to hang. `Windowed` stands in for the timing model: each block has
/// an SM, each SM issues one instruction a cycle, and a warp that gets a value from the edge is held until then.
void run_to_end(exec::Machine& machine, exec::Launch& launch, Mode mode, const StepObserver& observe = {});

}  // namespace warpsight::testing
