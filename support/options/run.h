#pragma once

#include "support/options/syntax.h"

namespace warpsight {

/// The command line of `warpsight run`. Sweeps, the viewer and `correlate` read such lines too.
struct RunArguments {
  std::vector<std::string> words;  ///< The target, and its own arguments.
  std::vector<std::string> gpus, settings, plugin_files, kernels, nvcc_flags, breaks, captures, ideals, ideal_launches;
  std::vector<std::string> checks, suppression_files;
  std::string log_path, log_budget, report, detail, save_folder, checkpoint_interval, resumed_log;
  std::optional<std::uint64_t> threads, sample_interval, max_cycles, max_instructions, max_kernels, seed;
  bool no_log = false, cold_caches = false, functional = false, estimate = false, strict = false;
  bool no_address_maps = false, gui = false, quiet = false, paused = false;

  Syntax syntax();
  /// Splits a whole command line, as a log records it. The result is empty unless that is one of `run`.
  SplitArguments split_recorded(std::span<const std::string> command);
  /// Whether an option chooses the log or saves something beside it, or has a person watch or steer the run. A run that
  /// is repeated on somebody's behalf must not inherit those.
  bool is_for_one_run(const GivenOption& option) const {
    return option.sets(log_path, no_log, gui, paused, breaks, checkpoint_interval, resumed_log, captures);
  }
};

}  // namespace warpsight
