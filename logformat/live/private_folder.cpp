#include "logformat/live/private_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace warpsight::log {

std::string private_folder() {
  // XDG_RUNTIME_DIR and TMPDIR differ between a login, ssh and a batch job, and the first is removed at logout.
  const char* chosen = std::getenv("WARPSIGHT_RUNTIME_DIR");
  std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp/warpsight-" + std::to_string(geteuid());
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    throw std::system_error(errno, std::generic_category(), "cannot make " + folder);
  struct stat status = {};
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    throw std::runtime_error(folder + " is not a folder that only you can open; name one in WARPSIGHT_RUNTIME_DIR");
  }
  return folder;
}

}  // namespace warpsight::log
