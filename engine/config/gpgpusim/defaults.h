#pragma once

#include <span>
#include <string_view>

namespace warpsight::config::gpgpusim {

struct Default {
  const char* name;
  const char* value;
};

/// What GPGPU-Sim 4 assumes where a file is silent, for each option that becomes a setting.
std::span<const Default> defaults();

}  // namespace warpsight::config::gpgpusim
