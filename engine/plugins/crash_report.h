#pragma once

#include <filesystem>
#include <string>

// A plug-in runs in the simulator's own process, so its crash ends the run. These say whose it was.

namespace warpsight::plugins {

/// Call it just before the library is opened. Until `note_loaded`, any crash is this plug-in's.
void report_crashes_of(const std::filesystem::path& library, const std::string& name);
void note_loaded();

}  // namespace warpsight::plugins
