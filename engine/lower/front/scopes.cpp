#include "engine/lower/front/scopes.h"

#include <charconv>

namespace warpsight::lower {

Scopes::Scopes(const ptx::Function& function) : body_(function.body) {
  for (const auto* list : {&function.results, &function.parameters, &body_.declarations}) {
    for (const ptx::Declaration& declared : *list) {
      (declared.range == 0 ? single_ : ranges_)[{declared.scope, declared.name}] = &declared;
    }
  }
  for (const ptx::Statement& statement : body_.statements) {
    if (statement.kind == ptx::Statement::Kind::Instruction || statement.kind == ptx::Statement::Kind::Pragma) continue;
    if (!labels_.try_emplace({statement.scope, statement.text}, &statement).second) repeated_label_ = &statement;
  }
}

std::optional<Scopes::Found> Scopes::find_here(std::uint32_t scope, std::string_view name) const {
  // The name of a range may itself end in digits, so each split is tried.
  for (std::size_t digits = name.find_last_not_of("0123456789") + 1; digits < name.size(); ++digits) {
    const auto range = ranges_.find({scope, name.substr(0, digits)});
    std::uint32_t number = 0;
    if (range != ranges_.end() && std::from_chars(name.begin() + digits, name.end(), number).ec == std::errc{} &&
        number < range->second->range) {
      return Found{range->second, number};
    }
  }
  const auto single = single_.find({scope, name});
  return single == single_.end() ? std::nullopt : std::optional{Found{single->second}};
}

std::optional<Scopes::Found> Scopes::find(std::uint32_t scope, std::string_view name) const {
  for (; scope != ptx::none; scope = body_.parent_scopes[scope]) {
    if (const auto found = find_here(scope, name)) return found;
  }
  return std::nullopt;
}

const ptx::Statement* Scopes::find_label(std::uint32_t scope, std::string_view name) const {
  for (; scope != ptx::none; scope = body_.parent_scopes[scope]) {
    if (const auto found = labels_.find({scope, name}); found != labels_.end()) return found->second;
  }
  return nullptr;
}

}  // namespace warpsight::lower
