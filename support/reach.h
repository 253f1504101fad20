#pragma once

#include <string>
#include <vector>

#include "support/error.h"

// Files are passed around, so one leads only to what lies in its own folder, unless the user allows more.

namespace warpsight {

/// The values of --allow: folders, files, and hosts as "HOST:". WARPSIGHT_ALLOW has more folders.
std::vector<std::string>& allowed_places();
/// The folders and files of both, as real paths.
std::vector<std::string> allowed_paths();

/// Whether one real path is the other, or lies under it.
bool lies_in(const std::string& path, const std::string& folder);

/// What a file or folder that the user named may lead to, by any path or link.
class Reach {
 public:
  explicit Reach(const std::string& named);

  bool covers(const std::string& path) const;
  /// Throws InputError, which says how to allow it.
  void require(const std::string& path, const Location& named_at) const;

 private:
  std::vector<std::string> places_;
};

/// "--allow FOLDER" for the folder that `path` really lies in.
std::string option_to_allow(const std::string& path);

/// Throws InputError unless the user has allowed files to name this host.
void require_allowed_host(const std::string& host, const Location& named_at);

}  // namespace warpsight
