#pragma once

#include <vector>

#include "engine/explain/question.h"

namespace warpsight::explain {

/// The launches that are simulated again for a question.
struct Sample {
  struct Pick {
    std::uint32_t launch = 0;
    double weight = 0;  ///< The part of all the question's cycles that it stands for.
  };

  std::vector<Pick> picks;           ///< By id. Empty if no launch ran to its end.
  std::vector<std::uint32_t> timed;  ///< Those, and any that shared the chip with them.
};

Sample sample_for(const log::Catalog& catalog, const Question& question, log::Range range);

/// Of these launches and the estimated ones of their kernels, as far as they lie in `range`.
double cycles_of(const log::Catalog& catalog, const std::vector<std::uint32_t>& launches, log::Range range);

/// "0-3,7".
std::string id_list(const std::vector<std::uint32_t>& ids);

}  // namespace warpsight::explain
