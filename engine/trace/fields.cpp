#include "engine/trace/fields.h"

#include <fmt/core.h>

#include "support/text.h"

namespace warpsight::trace {

std::string quoted_excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown;
  for (const char character : text.substr(0, longest)) shown += character >= ' ' && character <= '~' ? character : '?';
  return '"' + shown + (text.size() > longest ? "...\"" : "\"");
}

void Fields::refuse(const char* what, std::string_view found) const {
  throw InputError(where_, found.empty() ? fmt::format("the line ends where {} should be; is it truncated?", what)
                                         : fmt::format("expected {}, not {}", what, quoted_excerpt(found)));
}

KeyedLine::KeyedLine(std::string_view line) {
  const std::size_t equals = line.find('=');
  key = lowercase(trim(line.substr(0, equals)));
  if (equals != std::string_view::npos) value = trim(line.substr(equals + 1));
}

}  // namespace warpsight::trace
