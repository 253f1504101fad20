#include "engine/sweep/fingerprint.h"

#include <fmt/core.h>

#include <limits>
#include <set>

#include "engine/base/units.h"
#include "engine/sweep/inputs.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace warpsight::sweep {
namespace {

/// A larger file is known by its size and time, since reading a whole data set would hold up each resumption.
constexpr Bytes largest_read = 64_MiB;

}  // namespace

std::string fingerprint_of_contents(const Path& file) {
  return fingerprint_of_text(read_file(file, std::numeric_limits<Bytes>::max()));
}

std::string fingerprint_of_files(const Path& path) {
  namespace fs = std::filesystem;
  if (fs::is_directory(path)) {
    std::set<std::string> members;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
      if (entry.is_regular_file())
        members.insert(entry.path().lexically_relative(path).string() + fingerprint_of_files(entry));
    }
    return fingerprint_of_text(join(Words(members.begin(), members.end())));
  }
  if (!fs::is_regular_file(path)) return "";
  if (fs::file_size(path) <= largest_read) return fingerprint_of_contents(path);
  return fingerprint_of_text(
      fmt::format("{} {}", fs::file_size(path), fs::last_write_time(path).time_since_epoch().count()));
}

std::string fingerprint_of(const Benchmark& benchmark) {
  // Paths are left out, so that a sweep can be moved with its results.
  Words parts = benchmark.command;
  parts.front() = Path(parts.front()).filename();
  parts.insert(parts.end(), benchmark.environment.begin(), benchmark.environment.end());
  for (const Path& input : inputs_of_target(benchmark)) parts.push_back(fingerprint_of_files(input));
  for (const auto& file : benchmark.files) parts.push_back(file.first.string() + fingerprint_of_files(file.second));
  parts.push_back(fingerprint_of_files(benchmark.input));
  return fingerprint_of_text(shell_line(parts));
}

}  // namespace warpsight::sweep
