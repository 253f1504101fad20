#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// What Nsight Compute measured on a real card.

namespace warpsight::log {

/// What a metric counted from this time until its next sample.
struct PmSample {
  std::int64_t nanoseconds = 0;
  double value = 0;

  bool operator==(const PmSample&) const = default;
};

struct ProfiledLaunch {
  std::string kernel;                     ///< Empty if the file has only one launch's samples, and no name.
  std::vector<std::uint32_t> grid;        ///< Empty if the file does not give it, like `block`.
  std::map<std::string, double> metrics;  ///< By the profiler's names, in base units: bytes, seconds, cycles.
  std::vector<std::uint32_t> block;
  std::string device;
  std::map<std::string, double> attributes;  ///< Some of the device's, by what follows `device__attribute_`.
  /// In order of time, by names without `pmsampling:` or a Triage group. Empty for one that was printed with no times.
  std::map<std::string, std::vector<PmSample>> samples;
};

/// Reads the CSV of `ncu --csv`, long or `--page raw`, or a table of samples with the columns `metric`, `ns` and
/// `value`. Only rows that have each value of `where` in the column of that name count. Throws InputError.
std::vector<ProfiledLaunch> read_profile(const std::string& path, const std::map<std::string, std::string>& where = {});

}  // namespace warpsight::log
