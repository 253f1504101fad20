#pragma once

#include <span>
#include <string>
#include <vector>

namespace warpsight::check {

/// One line of a file of suppressions.
struct Suppression {
  std::string check;  ///< "all" for any.
  /// Shell patterns, all of which must match: FILE, FILE:LINE, kernel:NAME or buffer:NAME.
  std::vector<std::string> patterns;
};

/// Which checks run. As it stands, those that run by default.
struct Options {
  bool races = true, async = true, uninitialised = false, bounds = true, streams = false;
  /// They were asked for by name. They may then take their time, and report what is only very likely a fault.
  bool thorough = false;
  std::vector<Suppression> suppressions;

  bool any() const { return races || async || uninitialised || bounds || streams; }
  bool has(std::string_view check) const;
  bool keeps_shared_history() const { return races || async; }
  bool keeps_global_history() const { return thorough && (races || async || streams); }
  /// Whether a check relates what different clusters do, so that the run has one thread.
  bool spans_blocks() const { return keeps_global_history() || uninitialised; }
};

/// From the values of `--check` and `--suppress`. Throws InputError.
Options parse_options(std::span<const std::string> lists, std::span<const std::string> suppression_files);

}  // namespace warpsight::check
