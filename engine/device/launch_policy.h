#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/device/kernel_selection.h"
#include "engine/isa/grid.h"
#include "engine/system/observer.h"
#include "engine/system/workload.h"

namespace warpsight::device {

/// How a launch is run.
enum class LaunchMode : std::uint8_t {
  Timed,       ///< Through the timing model, cycle by cycle.
  Functional,  ///< For its results alone. Only for a launch that has results.
  Skipped,     ///< Not at all. Only for a launch that has none.
  Warm,        ///< Like Functional, and it leaves in the caches what a timed one would.
  Estimated,   ///< Like Warm, and it lasts as long as the policy says. Only for one that has been rehearsed.
};

/// A launch whose turn in its stream has come.
struct StartingLaunch {
  KernelId id{};
  StreamId stream{};
  Moment now{};
  const sys::KernelCode& code;  ///< A trace's has only its names, as it is read only if it is timed.
  const isa::LaunchShape& shape;
  bool has_results = true;  ///< False for a trace, which replays instructions and computes nothing.
  bool profiled = true;     ///< False if the host queued it between cudaProfilerStop and cudaProfilerStart.
  const sys::OpenRange* range = nullptr;  ///< The innermost named range that it was queued in.
  std::optional<LaunchMode> parent_mode;  ///< If a kernel launched it.
  Address code_address = 0;               ///< Tells kernels apart, if it has results.
  bool follows_in_graph = false;
  /// Runs it untimed, to see what it does; that is taken back unless the answer is Estimated. It gives nothing for a
  /// launch that cannot be taken back, and is null for one that may overlap other work. At most one call.
  std::function<std::optional<sys::Workload>()> rehearse;
};

/// Chooses how each launch is run. It is asked as late as can be, so it may go by all that has happened until then.
class LaunchPolicy {
 public:
  virtual ~LaunchPolicy() = default;

  /// Asked once for each launch, when all that it waits for is done. The child of a timed launch must be timed, since
  /// its parent's time includes it.
  virtual LaunchMode at_start(const StartingLaunch& launch) = 0;

  /// Of the launch that it was last asked about.
  virtual sys::Likeness likeness() const { return {}; }
  /// A timed launch of that group has run to its end.
  virtual void at_end(std::uint32_t /*group*/, Cycle /*cycles*/, double /*steady_cycles*/) {}

  /// Whether it uses StartingLaunch::rehearse.
  virtual bool rehearses() const { return false; }
  /// Whether StartingLaunch::profiled makes a difference.
  virtual bool heeds_profiler() const { return false; }
  /// What the user should know once the run has finished.
  virtual std::vector<std::string> final_warnings() const { return {}; }
  /// For a checkpoint: all that it has learnt. A resumed run does not ask it about the launches before that.
  virtual void serialize(Archive& /*archive*/) {}
};

/// The policy's answer. Throws std::logic_error if that is not a mode in which the launch can run.
LaunchMode checked_mode(LaunchPolicy& policy, const StartingLaunch& launch);

/// Times what `--functional`, `--kernels` and the program's calls to the profiler ask for: by default, everything.
/// The other launches warm the caches, as long as a timed one may follow.
class DefaultLaunchPolicy final : public LaunchPolicy {
 public:
  struct Options {
    bool functional = false;    ///< Time no launch.
    KernelSelection kernels;    ///< If not empty, it says which launches are timed, in place of the profiler's calls.
    bool always_warms = false;  ///< Even if no launch is left to time: a capture saves the caches.
  };

  DefaultLaunchPolicy() = default;
  explicit DefaultLaunchPolicy(Options options) : options_(std::move(options)) {}

  LaunchMode at_start(const StartingLaunch& launch) override;
  bool heeds_profiler() const override { return !options_.functional && options_.kernels.empty(); }
  std::vector<std::string> final_warnings() const override;
  void serialize(Archive& archive) override { archive(options_.kernels); }

 private:
  Options options_;
};

}  // namespace warpsight::device
