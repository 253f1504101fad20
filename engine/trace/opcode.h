#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <vector>

namespace warpsight::trace {

/// "LDG.E.64" as its stem and its modifiers.
class Opcode {
 public:
  using Names = std::initializer_list<std::string_view>;

  explicit Opcode(std::string_view text) : stem(text.substr(0, text.find('.'))) {
    for (text.remove_prefix(stem.size()); !text.empty(); text.remove_prefix(modifiers.back().size() + 1)) {
      modifiers.push_back(text.substr(1, text.find('.', 1) - 1));
    }
  }

  bool is(Names stems) const { return std::find(stems.begin(), stems.end(), stem) != stems.end(); }
  bool has(Names any) const {
    return std::find_first_of(modifiers.begin(), modifiers.end(), any.begin(), any.end()) != modifiers.end();
  }

  std::string_view stem;
  std::vector<std::string_view> modifiers;
};

}  // namespace warpsight::trace
