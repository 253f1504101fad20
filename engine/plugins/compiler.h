#pragma once

#include <filesystem>
#include <string>

namespace warpsight::plugins {

/// Where the library of engine/api lies, with the headers for plug-ins in `include`.
std::filesystem::path kit_folder();

bool is_source(const std::filesystem::path& file);

/// The library that the user's compiler (`$CXX`, with `$CXXFLAGS`) makes of a C++ file. It is kept in the user's cache
/// folder until the file, a header that it includes, those variables or engine/api change. Throws InputError.
std::filesystem::path compiled(const std::string& source);

}  // namespace warpsight::plugins
