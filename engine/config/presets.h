#pragma once

#include <span>
#include <string_view>

namespace warpsight::config {

struct Preset {
  std::string_view name;
  std::string_view toml;
};

/// The files in configs/, built into the program so that it can be moved anywhere.
std::span<const Preset> presets();

}  // namespace warpsight::config
