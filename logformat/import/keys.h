#pragma once

#include <cstdint>
#include <string_view>

namespace warpsight::log {

/// What is known of one of GPGPU-Sim's keys.
struct KeyMeaning {
  enum class Shape : std::uint8_t { Unknown, List, PerSm, PerChannel, PerBank, LinesOfSm };
  /// What a value covers. A level is a state or a mean, which cannot be summed.
  enum class Span : std::uint8_t { Interval, Run, Kernel, Level };

  std::string_view name;  ///< In lower case.
  Shape shape = Shape::Unknown;
  Span span = Span::Interval;
  const char* unit = "counts";
  const char* description = "A key that Warpsight does not know, with each sample's value as it was written";
  std::string_view categories;  ///< Separated by spaces.
};

const KeyMeaning& meaning_of(std::string_view lower_case_name);

}  // namespace warpsight::log
