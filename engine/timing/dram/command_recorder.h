#pragma once

#include <vector>

#include "engine/api/launches.h"
#include "engine/timing/dram/rules.h"
#include "logformat/schema/records.h"

namespace warpsight::timing {

/// Keeps a channel's commands for `--detail`.
class CommandRecorder {
 public:
  CommandRecorder(unsigned channel, const BankLayout& layout, const DramRules& rules, const Launches& launches)
      : channel_(channel), layout_(layout), rules_(rules), launches_(launches) {}

  void set_range(Cycle from, Cycle to) {
    on_ = from < to;
    from_ = from;
    to_ = to;
  }
  bool on() const { return on_; }
  /// Whether a command between these two moments could be recorded.
  bool covers(Ticks first, Ticks last) const { return on_ && cycle_of(last) >= from_ && cycle_of(first) < to_; }

  void served(const DramAccess& access, const Banks::Preparation& made, Ticks first);
  void refreshed(unsigned bank, const Banks::Preparation& made, Ticks start);

  std::vector<log::DramCommand> commands;

 private:
  void add(log::DramCommand command, const DramAccess* access);

  bool on_ = false;
  Cycle from_ = 0, to_ = 0;
  unsigned channel_;
  const BankLayout& layout_;
  const DramRules& rules_;
  const Launches& launches_;
};

}  // namespace warpsight::timing
