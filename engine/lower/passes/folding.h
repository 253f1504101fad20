#pragma once

#include <optional>

#include "engine/lower/ir/ir.h"

namespace warpsight::lower {

/// The constant or the source that an unguarded node's one result always equals, if there is one.
std::optional<Arg> folded_value(const Node& node);

}  // namespace warpsight::lower
