#pragma once

#include <map>

#include "engine/base/archive.h"
#include "engine/check/options.h"
#include "engine/exec/report.h"
#include "logformat/schema/catalog.h"

namespace warpsight::check {

/// The reports of a run. Those that break one rule at the same lines of source are one.
class Reports {
 public:
  /// Further ones are only counted.
  static constexpr std::size_t most = 1000;

  /// Returns its message if it is the first of its group and not suppressed, or else null.
  const log::Message* add(const exec::Report& report, Cycle now, std::span<const Suppression> suppressions);

  const std::vector<log::Message>& all() const { return messages_; }
  /// How many groups were suppressed, and how many came past the limit.
  std::uint64_t suppressed() const { return suppressed_; }
  std::uint64_t left_out() const { return left_out_; }

  void serialize(Archive& archive);

 private:
  std::vector<log::Message> messages_;
  std::map<std::string, std::uint32_t> groups_;  ///< The number of each one's message, or log::none.
  std::uint64_t suppressed_ = 0, left_out_ = 0;
};

}  // namespace warpsight::check
