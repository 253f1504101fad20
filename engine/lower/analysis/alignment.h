#pragma once

#include <vector>

#include "engine/lower/analysis/graph.h"

namespace warpsight::lower {

/// What is known of the lowest four bits of each integer register.
class Alignment {
 public:
  Alignment(const Routine& routine, const Graph& graph);

  /// Whether `address`, with its offset, is always a multiple of `bytes`, which is at most 16.
  bool is_multiple(const Arg& address, unsigned bytes) const;

 private:
  /// The lowest `known` bits are those of `value`.
  struct LowBits {
    unsigned known = 0, value = 0;
    bool reached = true;  ///< False until some write has been seen, which lets a loop's pointer keep its alignment.

    friend bool operator==(const LowBits&, const LowBits&) = default;
  };

  LowBits of(const Arg& arg) const;
  LowBits result_of(const Node& node) const;

  const Tables& tables_;
  std::vector<LowBits> registers_;
};

}  // namespace warpsight::lower
