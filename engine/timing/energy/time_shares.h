#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "engine/base/archive.h"
#include "engine/base/units.h"
#include "logformat/schema/records.h"

namespace warpsight::timing {

/// Says who pays for the power that the chip draws whatever it does. The timed launches that are under way share each
/// moment equally. If there are none, the oldest copy has it. Times are whole cycles of the full clock.
class TimeShares {
 public:
  struct Payer {
    std::uint32_t kernel = log::none;
    std::uint32_t stream = 0;

    auto operator<=>(const Payer&) const = default;
  };
  struct Share {
    Payer payer;
    Cycle from = 0, to = 0;
    std::uint64_t among = 1;
  };

  /// Launches that have to wait behind so many others pay nothing.
  explicit TimeShares(std::size_t most_launches) : most_launches_(most_launches) {}

  void begin(Payer payer, Cycle now) {
    settle(now);
    list_of(payer).push_back(payer);
  }

  void end(Payer payer, Cycle now) {
    settle(now);
    std::deque<Payer>& list = list_of(payer);
    const auto found = std::ranges::find(list, payer);
    if (found != list.end()) list.erase(found);
  }

  /// Moves what lies before `end` into `shares`. A sample may end before the latest of the calls above.
  void take(Cycle end, std::vector<Share>& shares) {
    settle(end);
    for (Share& share : settled_) {
      if (share.from >= end) continue;
      shares.push_back(share);
      share.from = shares.back().to = std::min(share.to, end);
    }
    std::erase_if(settled_, [](const Share& share) { return share.from == share.to; });
  }

  void serialize(Archive& archive) { archive(launches_, copies_, settled_, since_); }

 private:
  std::deque<Payer>& list_of(Payer payer) { return payer.kernel == log::none ? copies_ : launches_; }

  void settle(Cycle now) {
    if (now <= since_) return;
    const std::size_t among = std::min(launches_.size(), most_launches_);
    for (std::size_t index = 0; index < among; ++index) settled_.push_back({launches_[index], since_, now, among});
    if (among == 0 && !copies_.empty()) settled_.push_back({copies_.front(), since_, now});
    since_ = now;
  }

  std::size_t most_launches_;
  std::deque<Payer> launches_, copies_;  ///< The oldest first.
  std::vector<Share> settled_;
  Cycle since_ = 0;
};

}  // namespace warpsight::timing
