#pragma once

#include <cstdint>
#include <string>

#include "support/descriptor.h"

// All that the log needs of the operating system beyond the standard library.

namespace warpsight::log {

/// Marks a log as live for as long as it exists. The system drops it when the process dies, but not when it is stopped.
class LiveLock {
 public:
  explicit LiveLock(const std::string& path);

  /// Puts the file on the disk, even if it has been renamed since. If this fails, errno says why.
  bool sync_file() const;

 private:
  Descriptor file_;
};

/// Watches one file for a LiveLock, even if another file takes its name.
class LiveProbe {
 public:
  /// Throws InputError if `path` is not a regular file that can be read.
  explicit LiveProbe(const std::string& path);

  bool live() const;
  /// Up to `size` bytes from the start.
  std::string head(std::size_t size) const;
  /// Whether HDF5 has marked it as being written, which stays so after a crash and makes most tools refuse it.
  bool marked_open() const;

 private:
  Descriptor file_;
};

void close_on_exec(int descriptor);

std::string host_name();

std::uint64_t process_id();

}  // namespace warpsight::log
