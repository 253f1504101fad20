#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace warpsight::ptx {

/// An instruction's name, split at its dots: `ld.global.L1::evict_last.v2.f32` is "ld" and four modifiers. Instructions
/// are decoded once, so these stay text, and a new instruction needs no change to the parser.
struct Opcode {
  std::string name;
  std::vector<std::string> modifiers;  ///< In the order written.

  bool has(std::string_view modifier) const { return std::ranges::find(modifiers, modifier) != modifiers.end(); }

  std::string text() const {
    std::string joined = name;
    for (const std::string& modifier : modifiers) joined += '.' + modifier;
    return joined;
  }
};

}  // namespace warpsight::ptx
