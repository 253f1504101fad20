#include "support/process.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "support/shell_word.h"
#include "support/text.h"

namespace warpsight {

std::string shell_line(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) quoted.push_back(shell_word(word));
  return join(quoted, " ");
}

std::optional<std::filesystem::path> find_on_path(const std::string& command) {
  const char* variable = std::getenv("PATH");
  std::istringstream folders{variable != nullptr ? variable : ""};
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path candidate = std::filesystem::path(folder) / command;
    std::error_code ignored;
    if (std::filesystem::is_regular_file(candidate, ignored) && access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return std::nullopt;
}

Answer answer_of(const std::vector<std::string>& command) {
  std::FILE* const pipe = popen((shell_line(command) + " 2>&1").c_str(), "re");
  if (pipe == nullptr) throw std::system_error(errno, std::generic_category(), "cannot start " + command.front());
  std::string output;
  for (int character = 0; (character = std::fgetc(pipe)) != EOF;) output += static_cast<char>(character);
  return {pclose(pipe) == 0, output};
}

std::string output_of(const std::vector<std::string>& command) {
  const Answer answer = answer_of(command);
  if (answer.succeeded) return answer.text;
  throw std::runtime_error(shell_line(command) + " failed: " + std::string{trim(answer.text)});
}

}  // namespace warpsight
