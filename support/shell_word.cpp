#include "support/shell_word.h"

#include <algorithm>
#include <cctype>

namespace warpsight {

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char character) {
    return std::isalnum(static_cast<unsigned char>(character)) != 0 ||
           std::string_view{"/._-+=,:"}.find(character) != std::string_view::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  std::string quoted = "'";
  for (const char character : text) quoted += character == '\'' ? "'\\''" : std::string(1, character);
  return quoted + '\'';
}

}  // namespace warpsight
