#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "logformat/catalog.h"

// Finding live runs, and steering them. Neither call opens a log, so both are safe beside a Reader on any thread.

namespace warpsight::log {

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

/// This user's live runs on this machine, or through ssh on `host`, the oldest first.
std::vector<RunStatus> list_runs(const std::string& host = "");

/// Has the run that writes `log` (PATH or HOST:PATH) carry out `command`, and returns its answer in words once the log
/// shows the effect, which may take long. Throws InputError if there is no such run or the command is wrong.
///
///   pause | resume | stop | step N | next (to the next kernel's launch) | detail on | detail off
///   break CYCLE | break kernel ID | break kernel NAME | break FORMULA | clear (all breaks)
std::string send_control(const std::string& log, const std::string& command);

}  // namespace warpsight::log
