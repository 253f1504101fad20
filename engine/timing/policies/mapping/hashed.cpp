#include <bit>

#include "engine/api/dram_policies.h"

namespace warpsight::timing {
namespace {

/// Deals short runs of lines to the channels and their slices, and a channel's rows to its banks. Any number
/// of each gets an even load. The H100's counters for atomics on small tables show runs of 512 bytes.
class HashedMapping final : public AddressMapping {
 public:
  explicit HashedMapping(PolicyContext& context)
      : run_bits_(std::bit_width(static_cast<unsigned>(context.setting(
                                     {"run_bytes", "Consecutive bytes in one slice; rounded down to a power of two",
                                      512, 128, 1 << 16})) /
                                 config::line_bytes) -
                  1),
        row_bits_(std::countr_zero(context.config.dram.row_bytes / config::line_bytes)),
        channels_(context.config.dram.channels),
        slices_(context.config.l2.slices_per_channel),
        all_slices_(context.config.l2_slices()),
        banks_(context.config.dram.banks),
        pages_(std::uint64_t{context.config.seed} << 32) {}

  Place place(LineNumber line) const override {
    const std::uint64_t run = line >> run_bits_, round = all_slices_.quotient(run);
    auto hand = static_cast<std::uint32_t>(run - round * all_slices_.value()) + first_hand(round);
    if (hand >= all_slices_.value()) hand -= all_slices_.value();
    const auto slice = static_cast<std::uint32_t>(channels_.quotient(hand));
    return {hand - slice * channels_.value(), slice, round << run_bits_ | in_run(line)};
  }

  RowAddress row_of(const Place& place) const override {
    const std::uint64_t run = (place.index >> run_bits_) * slices_.value() + place.slice;
    const std::uint64_t line = run << run_bits_ | in_run(place.index);
    // Two rows fill up side by side.
    const Divisor::Dealt row =
        banks_.deal((line >> row_bits_ & ~std::uint64_t{1}) | (line >> std::min(piece_bits, row_bits_) & 1));
    return {row.hand, row.round};
  }

  void serialize(Archive& /*archive*/) override {}

 private:
  /// Moves on by an irrational share of the slices, which spreads a column of a matrix nearly as evenly as the card's
  /// hash does; chance would give some slice half as much again. Like pages, stretches of rounds start anywhere.
  std::uint32_t first_hand(std::uint64_t round) const {
    constexpr std::uint32_t step = 0xc13fa9a9;  // 2^32 over the plastic number.
    constexpr unsigned stretch_bits = 6;
    const std::uint32_t turn =
        static_cast<std::uint32_t>(round) * step + scatter(pages_ + (round >> stretch_bits), UINT32_MAX);
    return static_cast<std::uint32_t>(std::uint64_t{turn} * all_slices_.value() >> 32);
  }

  LineNumber in_run(LineNumber line) const { return line & ((1U << run_bits_) - 1); }

  /// Each 256 bytes change the bank: on the card, a read of 512 bytes meets a refresh twice as often as one of 128.
  static constexpr unsigned piece_bits = 1;

  unsigned run_bits_, row_bits_;
  Divisor channels_, slices_, all_slices_, banks_;
  std::uint64_t pages_;  ///< A seed gives the program other pages.
};

const Registration<AddressMapping, HashedMapping> hashed{"hashed",
                                                         "Spreads any stride over all channels, slices and banks"};

}  // namespace
}  // namespace warpsight::timing
