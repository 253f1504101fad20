#include "engine/api/dram_policies.h"

namespace warpsight::timing {
namespace {

/// With no hash, a stride that is a multiple of the number of slices camps on one of them.
class InterleavedMapping final : public AddressMapping {
 public:
  explicit InterleavedMapping(PolicyContext& context)
      : channels_(context.config.dram.channels),
        slices_(context.config.l2.slices_per_channel),
        banks_(context.config.dram.banks),
        lines_in_row_(context.config.dram.row_bytes / config::line_bytes) {}

  Place place(LineNumber line) const override {
    return {static_cast<std::uint32_t>(line / slices_ % channels_), static_cast<std::uint32_t>(line % slices_),
            line / slices_ / channels_};
  }

  RowAddress row_of(const Place& place) const override {
    const std::uint64_t row = (place.index * slices_ + place.slice) / lines_in_row_;
    return {static_cast<std::uint32_t>(row % banks_), row / banks_};
  }

  void serialize(Archive& /*archive*/) override {}

 private:
  std::uint64_t channels_, slices_, banks_, lines_in_row_;
};

const Registration<AddressMapping, InterleavedMapping> interleaved{
    "interleaved", "Consecutive lines in consecutive slices, and consecutive rows in consecutive banks"};

}  // namespace
}  // namespace warpsight::timing
