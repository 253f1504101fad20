#pragma once

#include <string>
#include <vector>

#include "engine/cli/command.h"

namespace warpsight::cli {

/// Replaces this process with warpsight-gui, which gets `first` and then the words that followed the subcommand.
/// Throws if the viewer was not built.
[[noreturn]] void become_viewer(const std::vector<std::string>& first);

}  // namespace warpsight::cli
