#pragma once

#include <list>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "logformat/analysis/formula.h"
#include "logformat/schema/catalog.h"

namespace warpsight::log {

/// Reads "1000000", "1e6", or "1,000,000" as the commands print it.
std::optional<std::uint64_t> parse_cycles(std::string_view text);

/// Conditions that pause a run. Each does so once, and is then dropped.
class Breaks {
 public:
  Breaks(const Schema& schema, double core_hz) : layout_(schema), core_hz_(core_hz) {}

  /// `text` is a cycle, "kernel ID", "kernel NAME" or a formula. Throws InputError.
  void add(const std::string& text, std::uint64_t cycle);
  void clear() { breaks_.clear(); }
  /// Throws InputError if there is no such break.
  void remove(const std::string& text);
  std::vector<std::string> texts() const;
  /// With a warning for each kernel that neither a launch so far nor one of `loaded`, demangled, is named like.
  std::vector<BreakInfo> describe(const std::vector<std::string>& loaded) const;
  bool names_kernels() const;

  /// The cycle at which `take_hit` must next be asked.
  std::uint64_t next_check(std::uint64_t cycle, std::uint64_t interval) const;
  /// The text of a break that has been reached.
  std::optional<std::string> take_hit(std::uint64_t cycle);

  /// Returns whether `describe` may now say something else.
  bool on_kernel(const KernelInfo& kernel);
  void on_sample(CountsView counts, std::uint64_t cycles, double slowness);

 private:
  struct Break {
    std::string text;
    std::optional<std::uint64_t> cycle;
    std::string kernel;
    std::optional<Formula> formula;
    bool hit = false;
  };

  Layout layout_;
  double core_hz_;
  std::list<Break> breaks_;
  std::set<std::string> launched_;  ///< The kernels' names, demangled and mangled.
  std::vector<bool> launched_ids_;
};

}  // namespace warpsight::log
