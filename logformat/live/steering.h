#pragma once

#include <memory>
#include <optional>
#include <string>

#include "logformat/store/writer.h"

namespace warpsight::log {

/// What Steering needs of a simulation.
class SteeredRun {
 public:
  struct Progress {
    std::uint64_t warp_instructions = 0;
    std::uint32_t kernel = none;  ///< The oldest launch that is running.
    std::uint64_t blocks_done = 0;
    std::uint64_t blocks = 0;
  };

  virtual Progress progress() = 0;
  /// Gives the writer all that was counted up to now, and a snapshot.
  virtual void prepare_pause() = 0;
  virtual void record_detail(bool on) = 0;
  /// Whether a signal ends a pause.
  virtual bool must_stop() = 0;
  /// Whether the simulated program has died or failed, which lets a paused run go on to its end.
  virtual bool program_failed() = 0;
  virtual void tell(std::string_view text) = 0;
  /// The kernels of the code that the program has loaded so far, mangled and demangled.
  virtual std::vector<std::string> loaded_kernels() { return {}; }

 protected:
  ~SteeredRun() = default;
};

/// Throws InputError if `condition` is not one that `break` takes.
void check_break(const std::string& condition, const Schema& schema);

/// The run's end of the control channel: it shows the run to `ps`, and carries out what `ctl` asks.
///
/// Make it before the log, so that any log that opens can be steered, and destroy it after the log is finished, which
/// answers those who wait for that.
class Steering {
 public:
  /// Throws std::runtime_error if the channel cannot be made.
  Steering(const std::string& log_path, const RunInfo& info, const Schema& schema, SteeredRun& run);
  ~Steering();

  /// Call it before the first `attend`, and keep `writer` until the last.
  void watch(Writer& writer);
  /// Carries out one of send_control's commands, from the next `attend` on. Throws InputError if it is wrong.
  void command(const std::string& text);

  /// Call it before each step, and now and then while idle. It blocks during a pause, and otherwise never waits.
  /// Returns the cycle that the next step must not pass, or nothing if the run is to stop.
  std::optional<std::uint64_t> attend(std::uint64_t cycle);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace warpsight::log
