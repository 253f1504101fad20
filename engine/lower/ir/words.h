#pragma once

#include <string_view>
#include <vector>

// For the names that stay text: special registers, and machine opcodes, which a GPU file assigns to units by name.

namespace warpsight::lower {

/// Whether `word` is one of the blank-separated `words`.
inline bool among(std::string_view word, std::string_view words) {
  if (word.empty()) return false;
  for (std::size_t at = words.find(word); at != std::string_view::npos; at = words.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) return true;
  }
  return false;
}

/// The parts of `text` that are not empty.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find(separator));
    if (!part.empty()) parts.push_back(part);
    text.remove_prefix(part.size() + (part.size() < text.size() ? 1 : 0));
  }
  return parts;
}

}  // namespace warpsight::lower
