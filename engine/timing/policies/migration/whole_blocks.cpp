#include "engine/api/paging.h"

namespace warpsight::timing {
namespace {

class WholeBlocks final : public Migration {
 public:
  explicit WholeBlocks(PolicyContext& context)
      : ahead_bytes_(static_cast<Bytes>(context.setting({"ahead", "Further blocks that it brings", 0, 0, 1024})) *
                     context.config.managed.block_bytes) {}

  void faulted(const PageBlock& block, std::span<const PageFault> /*faults*/,
               std::vector<AddressRange>& wanted) override {
    wanted.push_back({block.address, block.whole().bytes + ahead_bytes_});
  }

  void serialize(Archive& /*archive*/) override {}

 private:
  Bytes ahead_bytes_;
};

const Registration<Migration, WholeBlocks> whole_blocks{"whole_blocks", "A fault brings all of its block"};

}  // namespace
}  // namespace warpsight::timing
