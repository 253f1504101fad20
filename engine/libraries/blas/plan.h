#pragma once

#include <optional>
#include <vector>

#include "engine/libraries/blas/problem.h"

// Which kernel computes a product, and in how many stretches of k.

namespace warpsight::libraries::blas {

struct Gpu {
  int device = 0;
  unsigned architecture = 0;
  int sms = 0, shared_per_sm = 0, shared_per_block = 0;
};

/// What cuBLASLt's callers may insist on.
struct Choice {
  int algorithm = 0;  ///< From 1 to `algorithm_count()`, or 0 for the best.
  int splits = 0;     ///< 0 for the best.
};
int algorithm_count();

struct Plan {
  Form form;
  int splits = 1;
  std::int64_t split_depth = 0;
  std::size_t workspace_bytes = 0;
  double cycles = 0;  ///< An estimate, which only serves to compare plans.
};

/// `problem` is a normalized product. There is always a plan unless `choice` rules it out.
std::optional<Plan> plan_product(const Problem& problem, const Gpu& gpu, std::size_t workspace_bytes,
                                 Choice choice = {});

/// The problem that a split product leaves to its first launch: bare sums in `workspace`, one batch for each stretch.
Problem partial_sums_of(const Problem& problem, Address workspace);

constexpr std::int64_t divided_up(std::int64_t number, std::int64_t divisor) {
  return (number + divisor - 1) / divisor;
}

}  // namespace warpsight::libraries::blas
