#include "engine/cli/viewer.h"

#include "support/process.h"

namespace warpsight::cli {

void become_viewer(const std::vector<std::string>& first) {
  const std::string viewer = std::filesystem::read_symlink("/proc/self/exe").replace_filename("warpsight-gui");
  std::vector<std::string> words{viewer};
  words.insert(words.end(), first.begin(), first.end());
  words.insert(words.end(), command_line().begin() + 2, command_line().end());
  throw std::system_error(become({.words = words}),
                          "cannot start " + viewer + ", which is built when WARPSIGHT_GUI is on");
}

}  // namespace warpsight::cli
