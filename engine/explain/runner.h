#pragma once

#include <csignal>
#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "logformat/live/run_status.h"
#include "support/descriptor.h"

namespace warpsight::explain {

/// The user has stopped the measurement.
struct Cancelled {};

/// A run has not given its result. The text ends in what it printed last.
class RunFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Starts one `warpsight run` after another, with no shell. While it lives, a signal to end this process stops the run
/// and throws Cancelled, so that nothing is left behind.
class Runner {
 public:
  /// Called a few times a second; with null if the run has no log, or not yet.
  using Watch = std::function<void(const log::RunStatus* status)>;

  /// What the runs print goes to the file `output`.
  Runner(std::filesystem::path simulator, std::filesystem::path output);
  ~Runner();
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  /// `words` follow `run`. Returns the exit status.
  int run(std::vector<std::string> words, const Watch& watch);
  /// The last lines that the last run printed.
  std::string last_words() const;

 private:
  std::filesystem::path simulator_, output_;
  sigset_t blocked_before_{};
  Descriptor signals_;
};

}  // namespace warpsight::explain
