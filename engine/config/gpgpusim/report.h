#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace warpsight::config {

/// What GPGPU-Sim's options ask of a run, and not of the GPU. A limit of 0 is none.
struct RunOptions {
  std::uint64_t max_cycles = 0, max_instructions = 0;
  bool functional = false, cold_caches = false;

  /// As options of `run`.
  std::vector<std::string> words() const;
};

/// What became of those of GPGPU-Sim's options that did not simply become settings.
struct ImportReport {
  /// Names, in lower case and without their dash.
  std::vector<std::string> inert;    ///< Nothing here corresponds to them.
  std::vector<std::string> unknown;  ///< GPGPU-Sim is not known to have them either.
  RunOptions run;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;  ///< The run is not the experiment that was asked for.

  /// `notice`, if there is one, and then `notes`.
  std::vector<std::string> all_notes() const;
  /// One short line, which names a few options and gives the topics of many. Empty if there are none.
  std::string notice() const;
  /// Lines of TOML comments that name every one, by topic.
  std::string comment() const;
};

}  // namespace warpsight::config
