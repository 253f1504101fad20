// Gives each stream an equal share of the SMs: the spatial multitasking of Adriaens, Compton, Kim and Schulte (HPCA
// 2012). By default a large kernel fills the chip, and a kernel of another stream waits until it has no blocks left.
//
//   warpsight run --plugin partition.cpp --set launch.placement=partition ./app
//
// Shares follow the streams that have work. No block is ever moved, so an SM changes hands as its blocks end.

#include <algorithm>
#include <optional>

#include "engine/api/placement.h"

namespace warpsight::timing {
namespace {

class Partition final : public Placement {
 public:
  explicit Partition(PolicyContext& context)
      : least_shares_(static_cast<unsigned>(
            context.setting({"shares", "The least number of shares, even while fewer streams have work", 1, 1, 4096}))),
        gpcs_(context.config.sm.clusters) {}

  /// Streams take turns, so that none waits for another's blocks to be handed out.
  std::size_t next_launch(const SmRoom& /*sms*/, std::span<const LaunchState* const> ready) override {
    const auto turns_away = [&](const LaunchState* launch) { return launch->stream - last_stream_ - 1; };
    return static_cast<std::size_t>(std::ranges::min_element(ready, {}, turns_away) - ready.begin());
  }

  unsigned quota(const SmRoom& sms, unsigned sm) const override {
    const std::span<const StreamId> streams = sms.busy_streams();
    const auto rank = static_cast<unsigned>(std::ranges::find(streams, sms.launch().stream) - streams.begin());
    // A cluster of blocks needs several SMs of one GPC, so its launch gets whole GPCs. SM N lies in GPC N % gpcs.
    const bool by_gpc = sms.launch().blocks_in_cluster > 1;
    const unsigned parts = by_gpc ? std::min(gpcs_, sms.count()) : sms.count(), part = by_gpc ? sm % gpcs_ : sm;
    const unsigned shares = std::min(std::max(static_cast<unsigned>(streams.size()), least_shares_), parts);
    return part % shares == rank % shares ? no_quota : 0;
  }

  /// The emptiest SM of the share.
  std::optional<unsigned> place(const SmRoom& sms, std::uint64_t /*block*/) override {
    std::optional<unsigned> best;
    for (unsigned sm = 0; sm < sms.count(); ++sm) {
      if ((!best || sms.resident_warps(sm) < sms.resident_warps(*best)) && sms.fits(sm)) best = sm;
    }
    if (best) last_stream_ = sms.launch().stream;
    return best;
  }

  void serialize(Archive& archive) override { archive(last_stream_); }

 private:
  unsigned least_shares_, gpcs_;
  StreamId last_stream_{};
};

const Registration<Placement, Partition> partition{"partition", "An equal share of the SMs for each stream"};

}  // namespace
}  // namespace warpsight::timing
