#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace warpsight {

/// 16 hexadecimal digits that change when the bytes do. It guards against mistakes, not against an attacker.
inline std::string fingerprint_of_text(std::string_view text) {
  return fmt::format("{:016x}", std::hash<std::string_view>{}(text));
}

}  // namespace warpsight
