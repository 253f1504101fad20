#pragma once

#include <string>
#include <vector>

#include "logformat/live/run_status.h"

// Finding live runs, and steering them. Neither call opens a log, so both are safe beside a Reader on any thread.

namespace warpsight::log {

/// This user's live runs on this machine, or through ssh on `host`, the oldest first.
std::vector<RunStatus> list_runs(const std::string& host = "");

/// Has the run that writes `log` (PATH or HOST:PATH) carry out `command`, and returns its answer in words once the log
/// shows the effect, which may take long. Throws InputError if there is no such run or the command is wrong.
///
///   pause | resume | stop | step N | next (to the next kernel's launch) | detail on | detail off
///   break CYCLE | break kernel ID | break kernel NAME | break FORMULA | clear (all breaks) | clear CONDITION
std::string send_control(const std::string& log, const std::string& command);

}  // namespace warpsight::log
