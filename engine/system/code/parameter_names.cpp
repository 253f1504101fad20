#include "engine/system/code/parameter_names.h"

#include <algorithm>
#include <cctype>

namespace warpsight::sys {
namespace {

bool is_word_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

/// Takes the next word or other character off `text`, skipping blanks and comments. Empty at the end.
std::string_view take_token(std::string_view& text) {
  while (!text.empty()) {
    std::size_t skipped = std::isspace(static_cast<unsigned char>(text[0])) != 0 ? 1 : 0;
    if (text.starts_with("//")) skipped = std::min(text.find('\n'), text.size());
    if (text.starts_with("/*")) skipped = std::min(text.find("*/"), text.size() - 2) + 2;
    if (skipped == 0) break;
    text.remove_prefix(skipped);
  }
  const auto word =
      static_cast<std::size_t>(std::find_if_not(text.begin(), text.end(), is_word_character) - text.begin());
  const std::string_view token = text.substr(0, std::max<std::size_t>(word, 1));
  text.remove_prefix(token.size());
  return token;
}

/// `text` follows the opening parenthesis. A parameter's name is its last word outside brackets and before any `=`.
std::vector<std::string> read_parameter_list(std::string_view text) {
  std::vector<std::string> names(1);
  int depth = 0;
  bool in_default = false;
  for (std::string_view token = take_token(text); !token.empty(); token = take_token(text)) {
    if (token == "(" || token == "<" || token == "[") ++depth;
    if ((token == ")" || token == ">" || token == "]") && --depth < 0) return names;
    if (depth > 0) continue;
    if (token == ",") names.emplace_back();
    if (token == "," || token == "=") in_default = token == "=";
    if (!in_default && is_word_character(token[0])) names.back() = token;
  }
  return {};
}

}  // namespace

ParameterNames::ParameterNames(std::string_view source) {
  constexpr std::string_view marker = "__global__";
  for (std::size_t at = 0; (at = source.find(marker)) != std::string_view::npos;) {
    source.remove_prefix(at);
    // Attributes look like the kernel's own name and list, and do no harm.
    for (std::string_view token, word; !source.empty() && token != "{" && token != ";"; word = token) {
      token = take_token(source);
      if (token == "(") lists_.emplace(word, read_parameter_list(source));
    }
  }
}

std::vector<std::string> ParameterNames::of(std::string_view kernel, std::size_t count) const {
  for (auto [list, end] = lists_.equal_range(kernel); list != end; ++list) {
    if (list->second.size() == count) return list->second;
  }
  return {};
}

}  // namespace warpsight::sys
