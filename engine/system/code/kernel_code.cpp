#include "engine/system/code/kernel_code.h"

namespace warpsight::sys {
namespace {

/// `text` without the bracketed group that it ends in, if it does.
std::string_view without_last_group(std::string_view text, char open, char close) {
  if (!text.ends_with(close)) return text;
  int depth = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    depth += (text[at] == close) - (text[at] == open);
    if (depth == 0) return text.substr(0, at);
  }
  return text;
}

}  // namespace

bool KernelCode::is_called(std::string_view text) const {
  const std::string_view qualified = qualified_name(name);
  return text == mangled_name || text == name || text == qualified || text == bare_name(name) ||
         text == without_last_group(qualified, '<', '>');
}

std::string_view qualified_name(std::string_view demangled) {
  constexpr std::string_view result_type = "void ";
  if (demangled.starts_with(result_type)) demangled.remove_prefix(result_type.size());
  return without_last_group(demangled, '(', ')');
}

std::string_view bare_name(std::string_view demangled) {
  const std::string_view name = without_last_group(qualified_name(demangled), '<', '>');
  return name.substr(name.rfind(':') + 1);
}

}  // namespace warpsight::sys
