#pragma once

#include <string>
#include <string_view>

// Which of GPGPU-Sim's options we know. Names are in lower case and have no dash.

namespace warpsight::config::gpgpusim {

/// In lower case, and as GPGPU-Sim 4 spells an option that it has renamed.
std::string current_name(std::string_view written);

/// Whether `key`, given to `--set`, is meant as one of GPGPU-Sim's.
bool is_option_name(std::string_view key);

/// What an option is about, if GPGPU-Sim has it and nothing here corresponds to it; otherwise empty.
std::string_view inert_topic(std::string_view name);

}  // namespace warpsight::config::gpgpusim
