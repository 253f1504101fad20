#pragma once

#include <string>
#include <vector>

#include "engine/cli/command.h"

namespace warpsight::cli {

/// Replaces this process with warpsight-gui, which gets `first`, then each option of `syntax` that was given, under its
/// last name. Throws if the viewer was not built.
[[noreturn]] void become_viewer(std::vector<std::string> first, const Syntax& syntax);

}  // namespace warpsight::cli
