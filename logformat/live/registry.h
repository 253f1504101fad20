#pragma once

#include <cstdio>
#include <memory>
#include <optional>

#include "logformat/live/run_status.h"
#include "logformat/store/platform.h"
#include "logformat/store/wire.h"
#include "support/socket.h"

// Each live run keeps a status file and a socket in its user's private folder. `ps` reads only the files, so it works
// while a run is busy or suspended, and costs the run nothing.

namespace warpsight::log {

WARPSIGHT_WIRE_FIELDS(RunStatus, it.log, it.target, it.process, it.status, it.cycle, it.kernel, it.kernel_name,
                      it.blocks_done, it.blocks, it.seconds, it.cycles_per_second, it.instructions_per_second,
                      it.seconds_left, it.detail, it.pause_reason, it.breaks)

class RunEntry {
 public:
  /// Throws std::runtime_error.
  explicit RunEntry(const RunStatus& status);
  ~RunEntry();

  const Socket& listener() const { return listener_; }
  void publish(const RunStatus& status);

 private:
  std::string stem_;
  Socket listener_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::optional<LiveLock> lock_;
};

std::vector<RunStatus> list_local_runs();

/// A request is a line of text. Its answer is a line that starts with one of these.
inline constexpr std::string_view answer_done = "ok ";
inline constexpr std::string_view answer_refused = "no ";
inline constexpr std::size_t longest_request = 8192;

std::string send_local_control(const std::string& log, const std::string& command);

}  // namespace warpsight::log
