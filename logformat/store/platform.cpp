#include "logformat/store/platform.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "support/error.h"

namespace warpsight::log {
namespace {

/// The byte whose lock means that a run is writing the log. It lies far beyond any data.
struct flock live_byte() {
  struct flock range = {};
  range.l_type = F_WRLCK;
  range.l_whence = SEEK_SET;
  range.l_start = off_t{1} << 62;
  range.l_len = 1;
  return range;
}

}  // namespace

LiveLock::LiveLock(const std::string& path) : file_(Descriptor::open(path, O_WRONLY)) {
  // On a file system with no locks, the run goes on and its log looks crashed until it ends.
  struct flock range = live_byte();
  fcntl(file_.get(), F_OFD_SETLK, &range);
}

bool LiveLock::sync_file() const { return !file_ || file_.sync(); }

LiveProbe::LiveProbe(const std::string& path) : file_(Descriptor::open(path, O_RDONLY | O_NONBLOCK)) {
  if (!file_) throw InputError(Location{path}, std::string{"cannot open it: "} + std::strerror(errno));
  struct stat status = {};
  if (fstat(file_.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    throw InputError(Location{path}, "not a Warpsight log: it is not a regular file");
  }
}

bool LiveProbe::live() const {
  struct flock range = live_byte();
  // On NFS, the flock that h5py takes is a lock on every byte. Only a writer's is on this byte alone.
  range.l_type = F_RDLCK;
  return fcntl(file_.get(), F_OFD_GETLK, &range) == 0 && range.l_type == F_WRLCK &&
         range.l_start == live_byte().l_start;
}

std::string LiveProbe::head(std::size_t size) const {
  std::string bytes(size, '\0');
  const ssize_t got = pread(file_.get(), bytes.data(), size, 0);
  bytes.resize(got < 0 ? 0 : static_cast<std::size_t>(got));
  return bytes;
}

bool LiveProbe::marked_open() const {
  constexpr off_t consistency_flags = 11;  // In a superblock of version 3.
  char flags = 0;
  return pread(file_.get(), &flags, 1, consistency_flags) == 1 && flags != 0;
}

void close_on_exec(int descriptor) { fcntl(descriptor, F_SETFD, FD_CLOEXEC); }

std::string host_name() {
  char name[256] = {};
  gethostname(name, sizeof name - 1);
  return name;
}

std::uint64_t process_id() { return static_cast<std::uint64_t>(getpid()); }

}  // namespace warpsight::log
