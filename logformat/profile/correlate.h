#pragma once

#include <string>
#include <vector>

#include "logformat/profile/profile.h"
#include "logformat/reader.h"

// A log against what Nsight Compute measured on a real card.

namespace warpsight::log {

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

  /// How one of a launch's rates follows the card's.
  struct Course {
    std::size_t launch = 0;
    double simulated = 0, measured = 0;  ///< The totals.
    double gaps = 0;                     ///< The absolute differences in each of the card's samples, added up.
    double stretched_gaps = 0;           ///< The same, with our launch stretched to the length of the card's.
    bool negligible = false;             ///< Both curves stay near 0, so that an error would be one of noise.
  };

  struct Timeline {
    std::string name, profiler_name;
    std::vector<Course> courses;

    /// Of all launches: their gaps over their measured totals. NaN if those are 0, or all are negligible.
    double error() const;
    double stretched_error() const;
  };

  std::vector<Launch> launches;
  std::vector<Counter> counters;    ///< Cycles first.
  std::vector<Timeline> timelines;  ///< Empty unless the profile has PM samples.
  std::vector<std::string> notes;

  /// Pairs the launches of each kernel in order. Throws InputError, naming `profile_path`, if nothing can be compared.
  void add(Reader& reader, const std::vector<ProfiledLaunch>& profile, const std::string& profile_path);
};

std::string correlation_text(const Correlation& correlation);
std::string correlation_json(const Correlation& correlation);
/// Simulated against measured, one column wide, for the counter of that name. Throws InputError if there is none.
std::string correlation_svg(const Correlation& correlation, const std::string& counter);

}  // namespace warpsight::log
