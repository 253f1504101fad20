#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "logformat/schema/catalog.h"

namespace warpsight::log {

/// What `ps` shows of a live run.
struct RunStatus {
  std::string log;  ///< An absolute path, after "HOST:" for another machine's.
  std::string target;
  std::uint64_t process = 0;
  Status status = Status::Running;
  std::uint64_t cycle = 0;
  std::uint32_t kernel = none;  ///< The oldest launch that is running.
  std::string kernel_name;
  std::uint64_t blocks_done = 0;
  std::uint64_t blocks = 0;
  double seconds = 0;  ///< Since the run started.
  double cycles_per_second = 0;
  double instructions_per_second = 0;
  double seconds_left = -1;  ///< In this kernel; negative if unknown.
  bool detail = false;       ///< Whether it is recording detail.
  std::string pause_reason;
  std::vector<std::string> breaks;
};

}  // namespace warpsight::log
