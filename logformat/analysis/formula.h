#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "logformat/schema/queries.h"
#include "support/error.h"

namespace warpsight::log {

class FormulaError : public InputError {
 public:
  FormulaError(const std::string& cause, std::size_t offset, std::size_t size)
      : InputError(cause), position(offset), length(size) {}

  std::size_t position;  ///< The bytes of the formula to mark.
  std::size_t length;
};

/// What labels a track.
struct Quantity {
  std::string name;
  std::string unit;        ///< Of Formula::rate: "sectors / cycle" for a counter. Empty for a user's formula.
  std::string total_unit;  ///< Of Formula::total: "sectors".
  std::string description;
  Domain domain;                        ///< The chip, if its terms share no other.
  std::uint32_t units = 1;              ///< How many of those the chip has.
  std::vector<std::string> categories;  ///< Only for the bare name of a counter that has them.
  double peak = 0;                      ///< The hardware's limit on the chip-wide rate, or 0.
  bool is_counter = false;
  bool by_instruction = false;  ///< Whether it can be split by line,
  bool by_buffer = false;       ///< or by buffer.
  double scale = 1;             ///< For a counter: what one count is worth.
  std::string mark;             ///< That of its terms: see MetricInfo.
};

/// The time in which something was counted.
struct ElapsedCycles {
  /// All of it is kernel time.
  ElapsedCycles(double all) : cycles(all), kernel_cycles(all) {}
  ElapsedCycles(double all, double in_kernels, double mean_slowness = 1, double mean_in_kernels = 1)
      : cycles(all), kernel_cycles(in_kernels), slowness(mean_slowness), kernel_slowness(mean_in_kernels) {}

  double cycles;
  double kernel_cycles;                      ///< With a timed launch running. A ratio such as IPC is over these.
  double slowness = 1, kernel_slowness = 1;  ///< Of each: see ClockChange.
};

/// From the mean slowness over all of it. The clock falls only for a launch, so the lag is that of the kernel time.
inline ElapsedCycles elapsed(double all, double in_kernels, double slowness) {
  return {all, in_kernels, slowness, in_kernels > 0 ? 1 + (slowness - 1) * all / in_kernels : 1};
}

/// What a formula may name besides metrics.
inline constexpr std::array built_in_names{"cycles", "seconds", "kernel_cycles", "kernel_seconds", "sms"};
/// So may it name this, in a log that has energy: joules times `kernel_seconds`.
inline constexpr const char* energy_delay_name = "energy_delay";

/// A metric's name, or arithmetic over such names and `built_in_names`. A category is written
/// `sm.warp_states.barrier` or `sm.active_lanes[1-4]`. Use one from one thread at a time.
class Formula {
 public:
  /// Throws FormulaError, which suggests the nearest name for one that is unknown. `layout` must outlive this.
  Formula(const std::string& text, const Layout& layout, double core_hz);
  Formula(Formula&&) noexcept;
  ~Formula();

  const Quantity& quantity() const;
  /// The counts that it needs.
  const std::vector<Term>& terms() const;
  /// Whose extremes are its own, or `none`.
  std::uint32_t signal() const;

  /// Over `counts` of its terms. NaN if it has no value. `one_unit` says that they are of one SM, slice or channel.
  double total(CountsView counts, ElapsedCycles time, bool one_unit = false) const;
  /// For a moment of a track: each count is divided by the cycles first, so that the value does not depend on the
  /// width of a bin, and a ratio is over all of them.
  double rate(CountsView counts, ElapsedCycles time, bool one_unit = false) const;
  /// If `rate` is its only term's count for each cycle times a factor, that factor, which spares evaluating it. Else 0.
  double factor(bool one_unit) const;
  /// `total`, from counts of every column.
  double total_of_columns(CountsView columns, ElapsedCycles time) const;
  /// Whether it is a share or a rate, which stays the same if the same work is done twice, unlike a count or a time.
  bool is_rate() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace warpsight::log
