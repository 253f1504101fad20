#include "engine/sweep/shell.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "support/shell_word.h"
#include "support/text.h"

namespace warpsight::sweep {

std::string shell_line(const Words& words) {
  Words quoted;
  for (const std::string& word : words) quoted.push_back(shell_word(word));
  return join(quoted, " ");
}

std::optional<Path> find_on_path(const std::string& command) {
  const char* variable = std::getenv("PATH");
  std::istringstream folders{variable != nullptr ? variable : ""};
  for (std::string folder; std::getline(folders, folder, ':');) {
    const Path candidate = Path(folder) / command;
    std::error_code ignored;
    if (std::filesystem::is_regular_file(candidate, ignored) && access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return std::nullopt;
}

std::string output_of(const Words& command) {
  std::FILE* const pipe = popen(shell_line(command).c_str(), "re");
  if (pipe == nullptr) throw std::system_error(errno, std::generic_category(), "cannot start " + command.front());
  std::string output;
  for (int character = 0; (character = std::fgetc(pipe)) != EOF;) output += static_cast<char>(character);
  if (pclose(pipe) != 0) throw std::runtime_error(command.front() + " failed");
  return output;
}

void replace_file(const Path& path, std::string_view text) {
  const Path draft = path.string() + ".new";
  std::ofstream file{draft, std::ios::binary};
  file << text;
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
  std::filesystem::rename(draft, path);
}

}  // namespace warpsight::sweep
