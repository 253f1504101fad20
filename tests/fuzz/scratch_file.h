#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <string>

namespace warpsight::testing {

/// A path that holds these bytes until the next call, for readers that want a file.
inline std::string file_holding(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) std::abort();
  return "/proc/self/fd/" + std::to_string(file);
}

}  // namespace warpsight::testing
