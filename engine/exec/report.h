#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/base/units.h"
#include "support/error.h"

// What a check has found. Unlike a fault, it does not end the kernel.

namespace warpsight::exec {

/// An access that has a part in a mistake.
struct Culprit {
  std::string what;    ///< "4-byte store"
  std::string kernel;  ///< Demangled. Empty for a call of the host's, which has none of what follows.
  KernelId launch{};
  Dim3 block, thread;
  Location line;
};

struct Report {
  /// Reports are alike if they break one rule at the same instructions.
  struct Key {
    std::string_view check, rule;  ///< Literals.
    KernelId launch{};
    std::uint32_t instruction = 0, other_instruction = 0;

    bool operator==(const Key&) const = default;
  };

  Key key;
  std::string title;  ///< "a race in shared memory"
  std::string buffer, remedy;
  std::vector<Culprit> culprits;  ///< The one that showed the mistake comes first.
  Cycle cycle = never;            ///< `never` in a launch with no timing.
  std::uint64_t count = 1;
};

class ReportList {
 public:
  /// Returns a report to fill in, or null if one like it is there, which then counts one more.
  Report* add(const Report::Key& key);
  /// Empties `later`.
  void absorb(ReportList& later);

  std::vector<Report> items;
};

}  // namespace warpsight::exec
