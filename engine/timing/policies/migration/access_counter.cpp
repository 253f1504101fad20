#include "engine/api/paging.h"

namespace warpsight::timing {
namespace {

class AccessCounter final : public Migration {
 public:
  explicit AccessCounter(PolicyContext& context)
      : threshold_(static_cast<std::uint64_t>(
            context.setting({"threshold", "Requests over the link that bring a block", 256, 1, 1e12}))) {}

  /// Pages that are nowhere yet may as well begin on the GPU.
  void faulted(const PageBlock& block, std::span<const PageFault> faults, std::vector<AddressRange>& wanted) override {
    for (const PageFault& fault : faults) {
      if (!block.pages[fault.page].on_host) wanted.push_back(block.range(fault.page));
    }
  }

  void reached(const PageBlock& block, std::uint32_t /*page*/, std::vector<AddressRange>& wanted) override {
    if (block.remote_accesses % threshold_ == 0) wanted.push_back(block.whole());
  }

  void serialize(Archive& /*archive*/) override {}

 private:
  std::uint64_t threshold_;
};

const Registration<Migration, AccessCounter> access_counter{
    "access_counter", "Pages are reached on the host, until their block has been used often enough to bring it"};

}  // namespace
}  // namespace warpsight::timing
