#include "support/draft.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <utility>

#include "support/descriptor.h"
#include "support/error.h"

namespace warpsight {
namespace {

/// Whoever could not read the old file cannot read the new one: a group that cannot be kept loses its rights.
void take_permissions(const Descriptor& file, const std::string& old_path, const struct stat& old) {
  constexpr const char* access_list = "system.posix_acl_access";
  const bool same_group =
      fchown(file.get(), old.st_uid, old.st_gid) == 0 || fchown(file.get(), static_cast<uid_t>(-1), old.st_gid) == 0;
  std::string list(1 << 16, '\0');
  const ssize_t size = getxattr(old_path.c_str(), access_list, list.data(), list.size());
  fremovexattr(file.get(), access_list);  // The folder's default.
  const bool same_list =
      size <= 0 || fsetxattr(file.get(), access_list, list.data(), static_cast<std::size_t>(size), 0) == 0;
  fchmod(file.get(), old.st_mode & (same_group && same_list ? 0777 : 0707));
}

}  // namespace

std::string real_path(const std::string& path) {
  namespace fs = std::filesystem;
  constexpr int most_links = 40;
  std::error_code error;
  fs::path reached = fs::absolute(path, error);
  for (int link = 0; link < most_links && fs::is_symlink(reached, error); ++link)
    reached = reached.parent_path() / fs::read_symlink(reached, error);
  if (fs::path whole = fs::canonical(reached, error); !error) return whole;
  // What follows a missing folder stays as it is: `missing/..` leads nowhere.
  return reached.has_relative_path() ? fs::path{real_path(reached.parent_path())} / reached.filename() : reached;
}

void sync_folder_of(const std::string& path) {
  Descriptor::open(std::filesystem::path{path}.parent_path(), O_RDONLY | O_DIRECTORY).sync();
}

Draft::Draft(const std::string& target, bool is_alone) : name_(target), target_(real_path(target)) {
  // A write past the file-size limit then fails. A handler, unlike SIG_IGN, is not passed on to a simulated program.
  std::signal(SIGXFSZ, [](int) {});
  struct stat old = {};
  const bool replaces = stat(target_.c_str(), &old) == 0;
  if (!replaces && errno != ENOENT) refuse();
  for (unsigned attempt = 0;; ++attempt) {
    path_ = std::filesystem::path{target_}.replace_filename(fmt::format("warpsight-{}-{}.part", getpid(), attempt));
    if (is_alone && attempt == 0) {
      path_ = target_ + ".warpsight.part";
      unlink(path_.c_str());
    }
    if (Descriptor::open(path_, O_WRONLY | O_CREAT | O_EXCL, replaces ? 0600U : 0666U)) return;
    if (errno != EEXIST) refuse();
  }
}

Draft::~Draft() {
  if (!path_.empty()) unlink(path_.c_str());
}

void Draft::write(std::string_view contents) const {
  const Descriptor file = Descriptor::open(path_, O_WRONLY | O_APPEND);
  while (!contents.empty()) {
    const ssize_t count = ::write(file.get(), contents.data(), contents.size());
    if (count < 0) throw std::system_error(errno, std::generic_category(), name_ + ": cannot write it");
    contents.remove_prefix(static_cast<std::size_t>(count));
  }
}

bool Draft::target_has_other_names() const {
  struct stat old = {};
  return stat(target_.c_str(), &old) == 0 && old.st_nlink > 1;
}

void Draft::publish() {
  if (!target_has_other_names()) return publish_apart();
  if (const Descriptor file = Descriptor::open(path_, O_RDONLY); !file || !file.sync()) refuse();
  copy_into_target();
}

void Draft::publish_apart() {
  const Descriptor file = Descriptor::open(path_, O_RDONLY);
  if (!file || !file.sync()) refuse();
  if (struct stat old = {}; stat(target_.c_str(), &old) == 0) take_permissions(file, target_, old);
  if (rename(path_.c_str(), target_.c_str()) != 0) refuse();
  path_.clear();
  sync_folder_of(target_);
}

void Draft::copy_into_target() {
  const Descriptor from = Descriptor::open(path_, O_RDONLY), to = Descriptor::open(target_, O_WRONLY);
  const auto size = static_cast<off_t>(std::filesystem::file_size(path_));
  if (!to) refuse();
  // The room is taken first, so that a full disk leaves the old contents.
  if (size > 0 && fallocate(to.get(), FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno != EOPNOTSUPP) refuse();
  off_t done = 0;
  while (done < size && sendfile(to.get(), from.get(), &done, static_cast<std::size_t>(size - done)) > 0) {
  }
  if (done == size && ftruncate(to.get(), size) == 0 && to.sync()) return;
  const int cause = errno;
  throw std::system_error(
      cause, std::generic_category(),
      fmt::format("{}: its new contents are kept in {}, as it cannot be written", name_, std::exchange(path_, {})));
}

void Draft::refuse() const {
  const int cause = errno;
  const std::string message = name_ + ": cannot create it: " + std::strerror(cause);
  if (cause == ENOSPC || cause == EDQUOT || cause == EIO) throw std::runtime_error(message);
  throw InputError(message);
}

void replace_file(const std::string& path, std::string_view contents) {
  Draft draft{path};
  draft.write(contents);
  draft.publish();
}

}  // namespace warpsight
