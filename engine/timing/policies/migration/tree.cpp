#include <algorithm>

#include "engine/api/paging.h"

namespace warpsight::timing {
namespace {

/// As NVIDIA's driver is known to do. A block is a binary tree whose leaves are groups of pages. A fault brings its
/// leaf, and also the largest subtree around that of which more than a threshold is on the GPU or has faulted.
class TreePrefetcher final : public Migration {
 public:
  explicit TreePrefetcher(PolicyContext& context)
      : leaf_bytes_(
            static_cast<Bytes>(context.setting({"leaf_bytes", "The least that a fault brings", 65536, 1, 0x1p30}))),
        threshold_(context.setting({"threshold", "The share of a subtree that brings the rest", 0.51, 0, 1})) {}

  void faulted(const PageBlock& block, std::span<const PageFault> faults, std::vector<AddressRange>& wanted) override {
    const std::size_t pages = block.pages.size(), leaf = ceil_div(leaf_bytes_, block.page_bytes);
    std::vector<bool> there(pages);
    for (std::size_t page = 0; page < pages; ++page) there[page] = block.pages[page].on_device;
    for (const PageFault& fault : faults) {
      for (std::size_t page = fault.page / leaf * leaf; page < std::min((fault.page / leaf + 1) * leaf, pages); ++page)
        there[page] = true;
    }
    std::vector<std::size_t> before(pages + 1);
    for (std::size_t page = 0; page < pages; ++page) before[page + 1] = before[page] + there[page];

    for (const PageFault& fault : faults) {
      AddressRange largest;
      for (std::size_t size = leaf; size < 2 * pages || size == leaf; size *= 2) {
        const std::size_t first = fault.page / size * size, count = std::min(size, pages - first);
        const auto held = static_cast<double>(before[first + count] - before[first]);
        if (size == leaf || held > threshold_ * static_cast<double>(count)) largest = block.range(first, count);
      }
      if (wanted.empty() || wanted.back().address != largest.address) wanted.push_back(largest);
    }
  }

  void serialize(Archive& /*archive*/) override {}

 private:
  Bytes leaf_bytes_;
  double threshold_;
};

const Registration<Migration, TreePrefetcher> tree{
    "tree", "A fault brings 64 KiB, and the rest of any part of its block that is over half there"};

}  // namespace
}  // namespace warpsight::timing
