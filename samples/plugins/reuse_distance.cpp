// An observer that adds the histogram `reuse_distance.l2` to the log.
//
//   warpsight run --plugin reuse_distance.cpp -o app.h5 ./app
//   warpsight plot app.h5 -m reuse_distance.l2 -o reuse.pdf
//
// The reuse distance of an access is the amount of other data that was used since its line last was (Mattson and
// others, 1970). A fully associative LRU cache of any larger size would hit, so one run tells what each size would
// gain. Each slice measures its own lines, and that is scaled to the whole of L2.

#include <bit>
#include <ext/pb_ds/assoc_container.hpp>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/api/observers.h"

namespace warpsight::timing {
namespace {

constexpr Bytes smallest_bin = 64_KiB;
constexpr unsigned sized_bins = 15, farther = sized_bins, first_use = sized_bins + 1;

std::vector<std::string> bin_names() {
  std::vector<std::string> names;
  for (unsigned bin = 0; bin < sized_bins; ++bin) {
    const Bytes limit = smallest_bin << bin;
    names.push_back(limit < 1_MiB ? "<" + std::to_string(limit / 1_KiB) + " KiB"
                                  : "<" + std::to_string(limit / 1_MiB) + " MiB");
  }
  names.insert(names.end(), {"farther", "first use"});
  return names;
}

class ReuseDistance final : public L2Observer {
 public:
  explicit ReuseDistance(PolicyContext& context)
      : bytes_for_a_line_(Bytes{config::line_bytes} * context.config.l2_slices()),
        histogram_(context.metrics, "l2", "requests", "SMs' requests to L2, by the data used since their line last was",
                   {.breakdown = by_both, .categories = bin_names()}),
        tally_(context.tally) {}

  void accessed(const CacheAccess& access, bool /*hit*/) override {
    const auto [last_use, is_new] = last_uses_.try_emplace(access.line);
    unsigned bin = first_use;
    if (!is_new) {
      const Bytes distance = (uses_.size() - 1 - uses_.order_of_key(last_use->second)) * bytes_for_a_line_;
      bin = std::min(static_cast<unsigned>(std::bit_width(distance / smallest_bin)), farther);
      uses_.erase(last_use->second);
    }
    uses_.insert(last_use->second = ++clock_);
    // A request that goes on to the other partition takes room in both, but is one request. Code is left out.
    const bool is_data = access.kind != AccessKind::Instruction && access.kind != AccessKind::Constant;
    if (is_data && !access.forwarded) tally_.add(histogram_[bin], access.origin);
  }

  void serialize(Archive& archive) override {
    archive(clock_, last_uses_);
    if (!archive.loading()) return;
    for (const auto& [line, use] : last_uses_) uses_.insert(use);
  }

 private:
  /// A sorted set that can also tell how many members lie below one.
  using RankedSet = __gnu_pbds::tree<std::uint64_t, __gnu_pbds::null_type, std::less<>, __gnu_pbds::rb_tree_tag,
                                     __gnu_pbds::tree_order_statistics_node_update>;

  Bytes bytes_for_a_line_;
  Counter histogram_;
  Tally& tally_;
  std::uint64_t clock_ = 0;  ///< Counts the accesses.
  std::unordered_map<LineNumber, std::uint64_t> last_uses_;
  RankedSet uses_;  ///< The values of `last_uses_`.
};

const Registration<L2Observer, ReuseDistance> reuse_distance{"reuse_distance", "A histogram of reuse distances in L2"};

}  // namespace
}  // namespace warpsight::timing
