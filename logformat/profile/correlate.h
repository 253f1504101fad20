#pragma once

#include <map>
#include <string>
#include <vector>

#include "logformat/reader.h"

// A log against what Nsight Compute measured on a real card.

namespace warpsight::log {

struct ProfiledLaunch {
  std::string kernel;
  std::vector<std::uint32_t> grid;        ///< Empty if the file does not give it.
  std::map<std::string, double> metrics;  ///< By the profiler's names, in base units: bytes, seconds, cycles.
};

/// Reads the CSV of `ncu --csv`, long or `--page raw`. Only rows that have each value of `where` in the column of that
/// name count. Throws InputError.
std::vector<ProfiledLaunch> read_profile(const std::string& path, const std::map<std::string, std::string>& where = {});

struct Correlation {
  struct Launch {
    std::string program;
    std::uint32_t id = 0;
    std::string name;
  };

  struct Point {
    std::size_t launch = 0;
    double simulated = 0, measured = 0;
  };

  struct Counter {
    std::string name, profiler_name;
    bool is_ratio = false;
    std::vector<Point> points;

    /// The sum of the launches' absolute errors, over the sum of their measured values. NaN if that is 0.
    double error() const;
  };

  std::vector<Launch> launches;
  std::vector<Counter> counters;  ///< Cycles first.
  std::vector<std::string> notes;

  /// Pairs the launches of each kernel in order. Throws InputError, naming `profile_path`, if nothing can be compared.
  void add(Reader& reader, const std::vector<ProfiledLaunch>& profile, const std::string& profile_path);
};

std::string correlation_text(const Correlation& correlation);
std::string correlation_json(const Correlation& correlation);
/// Simulated against measured, one column wide, for the counter of that name. Throws InputError if there is none.
std::string correlation_svg(const Correlation& correlation, const std::string& counter);

}  // namespace warpsight::log
