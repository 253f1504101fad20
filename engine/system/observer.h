#pragma once

#include "engine/base/archive.h"
#include "engine/base/units.h"
#include "engine/system/code/kernel_code.h"
#include "logformat/schema/records.h"

namespace warpsight::sys {

/// What `--estimate` has found a launch to be like.
struct Likeness {
  std::uint32_t group = log::none;
  double unlikeness = 0;  ///< See log::KernelInfo.
  Cycle cycles = 0;       ///< If it is estimated.
  double slowness = 1;    ///< Likewise: see log::ClockChange.
};

/// A launch that has started, as the log and observers know it.
struct StartedLaunch {
  KernelId id{};
  StreamId stream{};
  KernelId parent{log::none};  ///< If a kernel launched it.
  const KernelCode* code = nullptr;
  bool timed = true;
  Moment start{};
  std::uint32_t range = log::none;  ///< The innermost named range that it was queued in.
  Likeness likeness;
};

/// Follows the counts of a run, whether or not it has a log.
class RunObserver {
 public:
  virtual void counted(const log::Sample& sample) = 0;
  /// For a timed launch that ran to its end, once all its counts have been passed to `counted`.
  virtual void kernel_ended(const StartedLaunch& launch, Moment end) = 0;
  /// For a checkpoint.
  virtual void serialize(Archive& /*archive*/) {}

 protected:
  ~RunObserver() = default;
};

}  // namespace warpsight::sys
