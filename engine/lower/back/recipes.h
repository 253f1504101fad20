#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "engine/lower/ir/ir.h"

// The parts of `machine_recipe`. They follow the disassembly of ptxas 13.0 for sm_90, on the path that ordinary
// operands take. Those for reals and memory return nothing for an instruction of another family.

namespace warpsight::lower {

std::string integer_recipe(const Node& node);
/// The two halves of a 32-bit division. The first needs only the divisor.
std::string_view reciprocal_recipe(const Form& form);
std::string_view quotient_recipe(const Form& form);
/// The same two halves of a `div.approx` or `div.full`.
std::pair<std::string_view, std::string_view> real_division_recipes(const Form& form);
std::string_view real_recipe(const Node& node);
std::string_view conversion_recipe(const Form& form);
std::string memory_recipe(const Node& node);

}  // namespace warpsight::lower
