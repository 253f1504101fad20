#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "logformat/analysis/findings.h"

namespace warpsight::explain {

/// What would these launches gain from this change?
struct Question {
  enum class Method : std::uint8_t {
    Sample,  ///< A few launches stand for all, and run from a capture if they can.
    Copies,  ///< A stretch of launches runs with the copies between them, and the time between launches counts.
    Exact,   ///< The program runs again, as a setting may change what it launches and what the caches keep.
  };

  log::Cure cure;
  std::vector<std::uint32_t> launches;  ///< Timed ones of the log, in order.
  Method method = Method::Sample;
};

struct Measurement {
  std::string problem;                             ///< Why there are no figures, if there are none.
  std::vector<std::uint32_t> simulated;            ///< The launches of the log that ran again.
  double cycles_before = NAN, cycles_after = NAN;  ///< Of those.
  double gain = NAN;                               ///< The part of the time of all the question's launches that goes.
  double cycles = NAN;  ///< The same in cycles, with the estimated launches of their kernels.
  std::string log_before, log_after;
  std::vector<std::string> notes;
};

}  // namespace warpsight::explain
