#pragma once

#include <string_view>

namespace warpsight::log {

/// Ends the name of a file whose "lines" are a traced kernel's program counters.
inline constexpr std::string_view program_counter_suffix = ".pc";

}  // namespace warpsight::log
