#pragma once

#include <string>
#include <string_view>
#include <vector>

// Which of GPGPU-Sim's options we know. Names are in lower case and have no dash.

namespace warpsight::config::gpgpusim {

/// Whether `key`, given to `--set`, is meant as one of GPGPU-Sim's.
bool is_option_name(std::string_view key);

/// Whether GPGPU-Sim has this option, and nothing here corresponds to it.
bool is_inert(std::string_view name);

/// For a notice: the names, with each family of related ones as one pattern.
std::string summarize(const std::vector<std::string>& names);

}  // namespace warpsight::config::gpgpusim
