#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warpsight::plugins {

/// A user's policies and observers, loaded into this process for good.
struct Plugin {
  std::string name;  ///< Of the file that was given, without its folder.
  std::filesystem::path library;
  std::string hash;  ///< Of the library's bytes.
};

/// Loads shared libraries, and C++ files once they are compiled. A file that is given twice counts once. Throws
/// InputError, which names the file. Call it before any other thread runs.
std::vector<Plugin> load(const std::vector<std::string>& files);

}  // namespace warpsight::plugins
