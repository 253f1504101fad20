#pragma once

#include "engine/explain/sample.h"

namespace warpsight::explain {

/// One of the two runs of a question.
struct Rerun {
  log::Reader& reader;
  bool is_capture = false;  ///< Then it has only Sample::timed, under other numbers.
};

/// Fills in the figures. Throws RunFailure if a run lacks a launch.
void work_out_gain(const log::Catalog& original, log::Range range, const Question& question, const Sample& sample,
                   const Rerun& before, const Rerun& after, Measurement& measurement);

}  // namespace warpsight::explain
