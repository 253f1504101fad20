#pragma once

#include <string>
#include <vector>

namespace warpsight::config {

/// The options of GPGPU-Sim's that were given and had no effect, in lower case and without their dash.
struct IgnoredOptions {
  std::vector<std::string> inert;    ///< Nothing here corresponds to them.
  std::vector<std::string> unknown;  ///< GPGPU-Sim is not known to have them either.

  /// One short line, which names a few options and gives the topics of many. Empty if there are none.
  std::string notice() const;
  /// Lines of TOML comments that name every one, by topic.
  std::string comment() const;
};

}  // namespace warpsight::config
