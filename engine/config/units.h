#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "engine/config/gpu_config.h"

namespace warpsight::config {

/// The execution unit that lists the longest prefix of whole dot-separated parts of `opcode`.
std::optional<unsigned> unit_of(std::span<const UnitConfig> units, std::string_view opcode);

/// Says that no unit takes `opcode`, with the lines of TOML that would.
std::string unknown_opcode_message(std::string_view opcode);

}  // namespace warpsight::config
