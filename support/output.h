#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "support/draft.h"

// How every command, and the viewer, writes a file that a user has named.

namespace warpsight {

struct FileKind {
  std::string name;  ///< "a Warpsight log"
  /// Asked only of a regular file that is not empty.
  std::function<bool(const std::string& path)> matches;
};

/// The kind of the files that begin with any of `starts`.
FileKind files_starting_with(std::string name, std::vector<std::string> starts);
/// The kind of the files that have `mark` in their first kilobyte.
FileKind files_marked_by(std::string name, std::string mark);

/// Throws InputError unless `path` is new, or is a file of this kind that may be written and is none of `inputs`.
void check_output(const std::string& path, const FileKind& kind, const std::vector<std::string>& inputs = {});

/// Checks, and then writes through a Draft.
void write_output(const std::string& path, const FileKind& kind, std::string_view contents);

}  // namespace warpsight
