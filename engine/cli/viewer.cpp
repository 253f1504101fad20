#include "engine/cli/viewer.h"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

namespace warpsight::cli {

void become_viewer(std::vector<std::string> first, const Syntax& syntax) {
  const std::filesystem::path viewer = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "warpsight-gui";
  std::vector<std::string> words = std::move(first), files{"--"};
  for (const Option& option : syntax.options) {
    const std::string name = option.names.substr(option.names.rfind(',') + 1);
    if (auto* const* flag = std::get_if<bool*>(&option.target); flag != nullptr && **flag) words.push_back(name);
    if (auto* const* text = std::get_if<std::string*>(&option.target); text != nullptr && !(*text)->empty()) {
      words.push_back(name + '=' + **text);
    }
    if (auto* const* list = std::get_if<std::vector<std::string>*>(&option.target)) {
      for (const std::string& value : **list) {
        name.starts_with('-') ? words.push_back(name + '=' + value) : files.push_back(value);
      }
    }
  }
  words.insert(words.begin(), viewer.string());
  words.insert(words.end(), files.begin(), files.end());

  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execv(pointers[0], pointers.data());
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(),
                          "cannot start " + viewer.string() + ", which is built when WARPSIGHT_GUI is on");
}

}  // namespace warpsight::cli
