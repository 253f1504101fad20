#pragma once

#include <string>
#include <vector>

#include "engine/explain/question.h"

namespace warpsight::explain {

/// A finding or a user's own question, with its answer.
struct Verdict {
  log::Finding finding;  ///< A user's question has no rule, and no estimate.
  Measurement measurement;
  double measured_share = NAN;  ///< Of the same time as Finding::share.
};

/// The logs' paths are left out unless they are `kept`.
std::string verdicts_text(const std::vector<Verdict>& verdicts, bool kept);
std::string verdicts_json(const std::vector<Verdict>& verdicts, bool kept);

}  // namespace warpsight::explain
