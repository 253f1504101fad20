// The coalescer and the count of bank conflicts take short cuts for common patterns. These tests hold them to the plain
// definitions.

#include "engine/timing/sm/coalescer.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

namespace warpsight::timing {
namespace {

/// Runs of lanes with a small stride, or none, that start anywhere in a few lines or in many.
isa::Access random_access(std::mt19937& random, std::uint32_t bytes) {
  isa::Access access{isa::Space::Global, random() % 2 == 0 ? all_lanes : static_cast<LaneMask>(random()) | 1, bytes};
  const unsigned run = 1U << random() % 6, stride = random() % 3, room = 4U << random() % 12;
  const unsigned alignment = random() % 2 == 0 ? bytes : config::line_bytes;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    access.addresses[lane] =
        lane % run == 0 ? random() % room * alignment : access.addresses[lane - 1] + stride * bytes;
  }
  return access;
}

TEST(Coalescer, GivesEachLineOnceInTheOrderOfItsFirstLaneWithAllItsBytesAndLanes) {
  std::mt19937 random{1};
  Coalescer coalescer;
  for (unsigned trial = 0; trial < 3000; ++trial) {
    const isa::Access access = random_access(random, 1U << trial % 5);
    std::vector<LineAccess> expected;
    for_each_bit(access.lanes, [&](unsigned lane) {
      const LineNumber number = line_of(access.addresses[lane]);
      auto line = std::ranges::find(expected, number, &LineAccess::line);
      if (line == expected.end()) line = expected.insert(line, {.line = number});
      for (unsigned byte = 0; byte < access.bytes; ++byte)
        line->add(access.addresses[lane] + byte, 1, LaneMask{1} << lane);
    });
    const std::span<const LineAccess> lines = coalescer.plain(access);
    ASSERT_TRUE(std::ranges::equal(lines, expected,
                                   [](const LineAccess& a, const LineAccess& b) {
                                     return a.line == b.line && a.sectors == b.sectors &&
                                            a.footprint.bytes == b.footprint.bytes &&
                                            a.footprint.lanes == b.footprint.lanes;
                                   }))
        << "trial " << trial;
  }
}

TEST(BankUse, WordsTakeAsManyPassesAsTheBusiestBankHasDifferentWordsOrWithoutBroadcastLanes) {
  std::mt19937 random{2};
  for (unsigned trial = 0; trial < 3000; ++trial) {
    const isa::Access access = random_access(random, 4);
    std::map<Address, std::multiset<Address>> by_bank;
    for_each_bit(access.lanes,
                 [&](unsigned lane) { by_bank[access.addresses[lane] / 4 % 32].insert(access.addresses[lane]); });
    std::size_t most_lanes = 0, most_words = 0;
    for (const auto& [bank, wanted] : by_bank) {
      most_lanes = std::max(most_lanes, wanted.size());
      most_words = std::max(most_words, std::set(wanted.begin(), wanted.end()).size());
    }
    ASSERT_EQ(bank_use(access, 32, true).passes, most_words) << "trial " << trial;
    ASSERT_EQ(bank_use(access, 32, false).passes, most_lanes) << "trial " << trial;
  }
}

}  // namespace
}  // namespace warpsight::timing
