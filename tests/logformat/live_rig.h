#pragma once

#include <sys/types.h>

#include <functional>

#include "tests/logformat/rig.h"

namespace warpsight::log {

/// Whether `condition` comes true within half a minute.
bool eventually(const std::function<bool()>& condition);

/// How many runs a test kills: WARPSIGHT_KILLS, or else `quick`.
int kills_wanted(int quick);

/// A process that writes numbered samples, and launches a kernel "kN" every 1,000 cycles, until it is stopped.
class FakeRun {
 public:
  struct Options {
    bool paused = false;
    std::uint64_t commit_every = 0;  ///< Samples, besides the writer's own commits.
    std::uint64_t file_limit = 0;
    std::string host;
  };

  /// Returns once the log opens. The run is listed in this object's own folder.
  explicit FakeRun(const Options& options);
  ~FakeRun();

  std::string path() const { return folder / "live.h5"; }
  pid_t process() const { return process_; }
  void kill();
  int exit_status();

  testing::ScratchFolder folder;

 private:
  pid_t process_ = 0;
};

}  // namespace warpsight::log
