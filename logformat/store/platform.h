#pragma once

#include <cstdint>
#include <string>

// All that the log needs of the operating system beyond the standard library.

namespace warpsight::log {

/// Marks a log as live for as long as it exists. The system drops it when the process dies, but not when it is stopped.
class LiveLock {
 public:
  explicit LiveLock(const std::string& path);
  ~LiveLock();
  LiveLock(const LiveLock&) = delete;
  LiveLock& operator=(const LiveLock&) = delete;

  /// Whatever it is called by now. If this fails, errno says why.
  bool sync_file() const;

 private:
  int descriptor_;
};

/// Watches one file for a LiveLock, even if another file takes its name.
class LiveProbe {
 public:
  /// Throws InputError if `path` is not a regular file that can be read.
  explicit LiveProbe(const std::string& path);
  ~LiveProbe();
  LiveProbe(const LiveProbe&) = delete;
  LiveProbe& operator=(const LiveProbe&) = delete;

  bool live() const;
  /// Up to `size` bytes from the start.
  std::string head(std::size_t size) const;
  /// Whether HDF5 has marked it as being written, which stays so after a crash and makes most tools refuse it.
  bool marked_open() const;

 private:
  int descriptor_;
};

void close_on_exec(int descriptor);

std::string host_name();

std::uint64_t process_id();

}  // namespace warpsight::log
