#include "support/reach.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "support/draft.h"
#include "support/shell_word.h"

namespace warpsight {
namespace {

std::string real_folder_of(const std::string& path) {
  const std::filesystem::path real = real_path(path);
  std::error_code ignored;
  return std::filesystem::is_directory(real, ignored) ? real : real.parent_path();
}

}  // namespace

std::vector<std::string>& allowed_places() {
  static std::vector<std::string> places;
  return places;
}

std::vector<std::string> allowed_paths() {
  std::vector<std::string> paths = allowed_places();
  const char* variable = std::getenv("WARPSIGHT_ALLOW");
  std::istringstream more{variable != nullptr ? variable : ""};
  for (std::string path; std::getline(more, path, ':');) paths.push_back(path);
  std::erase_if(paths, [](const std::string& path) { return path.empty() || path.ends_with(':'); });
  for (std::string& path : paths) path = real_path(path);
  return paths;
}

bool lies_in(const std::string& path, const std::string& folder) {
  return (path + '/').starts_with(folder.ends_with('/') ? folder : folder + '/');
}

Reach::Reach(const std::string& named) : places_(allowed_paths()) {
  places_.push_back(real_folder_of(named));
  // A link to a file has two folders: its own, where relative paths start, and the file's.
  std::error_code ignored;
  if (!std::filesystem::is_directory(named, ignored))
    places_.push_back(real_path(std::filesystem::absolute(named, ignored).parent_path()));
}

bool Reach::covers(const std::string& path) const {
  const std::string real = real_path(path);
  // `..` is left only after a folder that is missing, but may not stay so.
  if ((real + '/').find("/../") != std::string::npos) return false;
  return std::ranges::any_of(places_, [&](const std::string& place) { return lies_in(real, place); });
}

void Reach::require(const std::string& path, const Location& named_at) const {
  if (covers(path)) return;
  throw InputError(named_at, fmt::format("this leads out of its folder, to {}; if that is meant, add {}",
                                         real_path(path), option_to_allow(path)));
}

std::string option_to_allow(const std::string& path) { return "--allow " + shell_word(real_folder_of(path)); }

void require_allowed_host(const std::string& host, const Location& named_at) {
  if (std::ranges::count(allowed_places(), host + ':') != 0) return;
  throw InputError(named_at, fmt::format("this names a log on another machine; to reach it by ssh, add --allow {}",
                                         shell_word(host + ':')));
}

}  // namespace warpsight
