#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <utility>

namespace warpsight {

/// Owns a file descriptor, or holds -1 if there is none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  /// As open(2), and closed in any program that this one starts. If it fails, errno says why.
  static Descriptor open(const std::string& path, int flags, mode_t mode = 0) {
    return Descriptor{::open(path.c_str(), flags | O_CLOEXEC, mode)};
  }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  /// Waits until the file is on the disk. A file system that has nothing to sync counts as a success.
  bool sync() const { return fsync(number_) == 0 || errno == EINVAL; }

 private:
  int number_;
};

}  // namespace warpsight
