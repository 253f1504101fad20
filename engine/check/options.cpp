#include "engine/check/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "engine/base/units.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace warpsight::check {
namespace {

struct NamedCheck {
  std::string_view name;
  bool Options::*is_on;
};

constexpr std::array<NamedCheck, 5> named_checks{{{"races", &Options::races},
                                                  {"async", &Options::async},
                                                  {"uninitialised", &Options::uninitialised},
                                                  {"bounds", &Options::bounds},
                                                  {"streams", &Options::streams}}};
constexpr std::string_view check_names = "races, async, uninitialised, bounds and streams";

/// As it is in `named_checks`, or "all" or "none"; empty if it is none of those.
std::string_view check_named(std::string_view written) {
  const std::string name = lowercase(written);
  if (name == "uninitialized") return "uninitialised";
  if (name == "all" || name == "none") return name == "all" ? "all" : "none";
  const auto* found = std::ranges::find(named_checks, name, &NamedCheck::name);
  return found == named_checks.end() ? "" : found->name;
}

void read_suppressions(const std::string& path, std::vector<Suppression>& all) {
  constexpr Bytes largest_file = 4_MiB;
  std::istringstream lines{read_text_file(path, largest_file)};
  std::uint32_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    std::istringstream words{line};
    std::string first;
    if (!(words >> first) || first.starts_with('#')) continue;
    Suppression suppression{std::string{check_named(first)}};
    if (suppression.check.empty() || suppression.check == "none") {
      throw InputError({path, number}, fmt::format("a line begins with `all` or a check, not \"{}\"; the checks are {}",
                                                   first, check_names));
    }
    for (std::string word; words >> word && !word.starts_with('#');) suppression.patterns.push_back(word);
    if (suppression.patterns.empty())
      throw InputError({path, number}, "say what to suppress: FILE, FILE:LINE, kernel:NAME or buffer:NAME");
    all.push_back(std::move(suppression));
  }
}

}  // namespace

bool Options::has(std::string_view check) const {
  return this->*std::ranges::find(named_checks, check, &NamedCheck::name)->is_on;
}

Options parse_options(std::span<const std::string> lists, std::span<const std::string> suppression_files) {
  Options options;
  for (const std::string& path : suppression_files) read_suppressions(path, options.suppressions);
  if (lists.empty()) return options;
  for (const NamedCheck& check : named_checks) options.*check.is_on = false;
  bool has_none = false;
  for (const std::string& list : lists) {
    std::istringstream items{list + ','};
    for (std::string item; std::getline(items, item, ',');) {
      const std::string_view name = check_named(trim(item));
      if (name.empty()) {
        throw InputError(fmt::format("--check takes all, none, or some of {}; not \"{}\"", check_names, trim(item)));
      }
      has_none |= name == "none";
      for (const NamedCheck& check : named_checks) options.*check.is_on |= name == "all" || name == check.name;
    }
  }
  if (has_none && options.any()) throw InputError("--check none cannot go with other checks");
  options.thorough = options.any();
  return options;
}

}  // namespace warpsight::check
