#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "engine/explain/question.h"

namespace warpsight::explain {

struct ProofOptions {
  std::filesystem::path simulator;
  std::string build;  ///< The simulator's, as a log records it.
  /// Gets the captures and logs. What an earlier call left there for the same log is used again.
  std::filesystem::path folder;
  log::Range range;  ///< Only cycles in it count.
  /// `done` runs from 0 to 1.
  std::function<void(double done, const std::string& doing)> progress;
};

/// Simulates launches of the log again, once as they were and once with each question's cure. This runs the command
/// that the log records, in the current folder, so the user must have agreed. Throws InputError and Cancelled
/// (runner.h).
std::vector<Measurement> measure(log::Reader& reader, const std::vector<Question>& questions,
                                 const ProofOptions& options);

}  // namespace warpsight::explain
