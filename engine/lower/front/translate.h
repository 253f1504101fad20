#pragma once

#include <vector>

#include "engine/lower/ir/ir.h"

namespace warpsight::lower {

/// The kernel, then every function that it may call. A call lists its possible targets as Routine arguments: hidden
/// ones, if it goes through a register. Throws InputError.
std::vector<Routine> translate(const ptx::Module& module, const ptx::Function& kernel, Tables& tables);

/// The first Fixed word; arguments and results follow it.
Arg stack_pointer();

}  // namespace warpsight::lower
