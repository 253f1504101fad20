#pragma once

#include <optional>
#include <string>

#include "engine/lower/ir/form.h"

namespace warpsight::lower {

/// What to call the instruction, such as "wgmma" or "mma.tf32", if a card of this architecture lacks it.
std::optional<std::string> lacking_instruction(const Form& form, unsigned architecture);

}  // namespace warpsight::lower
