#include "logformat/store/draft.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "logformat/store/platform.h"
#include "support/error.h"

namespace warpsight::log {

Draft::Draft(const std::string& target)
    : target_(target), path_(target + '.' + std::to_string(process_id()) + ".part") {
  std::FILE* file = std::fopen(path_.c_str(), "w");
  if (file == nullptr) refuse();
  std::fclose(file);
}

Draft::~Draft() { std::remove(path_.c_str()); }

void Draft::publish() const {
  if (std::rename(path_.c_str(), target_.c_str()) != 0) refuse();
}

void Draft::refuse() const {
  const int cause = errno;
  const std::string message = target_ + ": cannot create it: " + std::strerror(cause);
  if (cause == ENOSPC || cause == EDQUOT) throw std::runtime_error(message);
  throw InputError(message);
}

void replace_file(const std::string& path, const std::string& contents) {
  survive_file_size_limit();
  const Draft draft{path};
  std::ofstream out{draft.path(), std::ios::binary};
  out << contents;
  out.close();
  if (!out) throw std::runtime_error(path + ": cannot write it: " + std::strerror(errno));
  draft.publish();
}

}  // namespace warpsight::log
