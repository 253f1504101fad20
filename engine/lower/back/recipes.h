#pragma once

#include <string>
#include <string_view>

#include "engine/lower/ir/ir.h"

// The parts of `machine_recipe`. They follow the disassembly of ptxas 13.0 for sm_90, on the path that ordinary
// operands take. Each returns nothing for an instruction of another family.

namespace warpsight::lower {

std::string_view integer_recipe(const Node& node);
std::string_view real_recipe(const Node& node);
std::string_view conversion_recipe(const Form& form);
std::string memory_recipe(const Node& node);

}  // namespace warpsight::lower
