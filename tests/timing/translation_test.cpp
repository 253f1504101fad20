#include <gtest/gtest.h>

#include "tests/timing/rig.h"

namespace warpsight::testing {
namespace {

/// One page of 4 KiB to an entry, and walks of 500 cycles.
std::vector<std::string> small_pages(std::vector<std::string> more = {}) {
  more.insert(more.begin(), {"tlb.ideal=false", "tlb.page_bytes=4KiB", "tlb.entry_pages=1",
                             "tlb.fixed_walk_latency=500", "tlb.l2_latency=20"});
  return more;
}

/// Loads from these pages, each waiting for the one before.
Script visiting(const std::vector<Address>& pages) {
  Script script;
  for (const Address page : pages) script.load_past_l1(1, strided(data + page * 4_KiB)).use(1);
  return script;
}

TEST(Tlbs, ALoopOverMoreThanAnSmsTlbHoldsHitsInTheSharedOne) {
  for (const unsigned entries : {3U, 2U}) {
    Rig rig(small_pages({"tlb.l1_entries=" + std::to_string(entries)}));
    rig.run(visiting({0, 1, 2, 0, 1, 2}));
    const unsigned again = entries == 3 ? 0 : 3;
    EXPECT_EQ(rig.total("tlb.lookups"), 6);
    EXPECT_EQ(rig.total("tlb.misses"), 3 + again);
    EXPECT_EQ(rig.total("tlb.l2_misses"), 3);
    EXPECT_EQ(rig.total("tlb.wait_cycles"), 3 * 500 + again * 20);
  }
}

TEST(Tlbs, ALoopOverMoreThanBothHoldWalksEveryTime) {
  Rig rig(small_pages({"tlb.l1_entries=1", "tlb.l2_entries=2"}));
  rig.run(visiting({0, 1, 2, 0, 1, 2}));
  EXPECT_EQ(rig.total("tlb.walks"), 6);
}

TEST(Tlbs, TheReplacementPolicyChoosesWhichEntryGoes) {
  for (const std::string& policy : {std::string{"lru"}, std::string{"fifo"}}) {
    Rig rig(small_pages({"tlb.l1_entries=2", "tlb.l1_replacement=" + policy}));
    rig.run(visiting({0, 1, 0, 2, 0}));
    EXPECT_EQ(rig.total("tlb.misses"), policy == "lru" ? 3 : 4);
  }
}

TEST(Tlbs, LargerPagesAndEntriesReachFurther) {
  for (const auto& [setting, walks] : {std::pair{"tlb.entry_pages=4", 2}, {"tlb.page_bytes=64KiB", 1}}) {
    Rig rig(small_pages({setting}));
    rig.run(visiting({0, 1, 2, 3, 4, 5, 6, 7}));
    EXPECT_EQ(rig.total("tlb.walks"), walks);
  }
}

TEST(Tlbs, APrefetcherWalksAhead) {
  Rig rig(small_pages({"tlb.l2_prefetcher=next_line"}));
  rig.run(visiting({0, 1, 2, 3}));
  EXPECT_EQ(rig.total("tlb.l2_misses"), 2);
  EXPECT_EQ(rig.total("tlb.prefetches"), 2);
  EXPECT_EQ(rig.total("tlb.prefetches_useful"), 2);
}

TEST(Tlbs, SmsThatMissTogetherShareAWalk) {
  Rig rig(small_pages());
  Script script = visiting({0});
  script.blocks = 8;
  rig.run(script);
  EXPECT_EQ(rig.total("tlb.l2_misses"), 8);
  EXPECT_EQ(rig.total("tlb.walks"), 1);
}

TEST(Tlbs, WalkersAndMshrsBoundTheMissesThatOverlap) {
  for (const auto& [setting, at_once] :
       {std::pair{"tlb.walkers=32", 32}, {"tlb.walkers=8", 8}, {"tlb.l1_mshrs=4", 4}}) {
    Rig rig(small_pages({"tlb.hit_under_miss=true", "tlb.l2_latency=0", setting}));
    rig.run(Script{}.load_past_l1(1, strided(data, 4_KiB)).use(1));
    const double mean_rounds = (32.0 / at_once + 1) / 2;
    EXPECT_NEAR(static_cast<double>(rig.total("tlb.wait_cycles")) / 32, 500 * mean_rounds, 10) << setting;
  }
}

TEST(Tlbs, AHitPassesAMissOnlyIfAllowed) {
  for (const bool passes : {false, true}) {
    Rig rig(
        small_pages({"tlb.fixed_walk_latency=5000", passes ? "tlb.hit_under_miss=true" : "tlb.hit_under_miss=false"}));
    rig.run(visiting({0}).load_past_l1(2, strided(data + 4_KiB)).load_past_l1(3, strided(data)).use(3).use(2));
    EXPECT_EQ(rig.gap(3, 4) < 1000, passes);
  }
}

TEST(Walkers, ReadEachLevelThatTheirCacheLacksThroughL2) {
  // A table of 4 KiB pages lies under directories of 2 MiB, 1 GiB, 512 GiB and 256 TiB.
  for (const auto& [entries, reads] : {std::pair{"0", 5 + 5}, {"16", 2 + 1}}) {
    Rig rig(small_pages({"tlb.fixed_walk_latency=0", std::string{"tlb.walk_cache_entries="} + entries}));
    rig.run(visiting({0, 1}));
    EXPECT_EQ(rig.total("tlb.walk_reads"), reads);
    EXPECT_EQ(rig.total("tlb.walk_cache_hits"), 10 - reads);
    EXPECT_EQ(rig.total("l2.hub_sectors"), reads);
  }
}

TEST(Walkers, AreQuickerWhenL2HoldsTheirEntry) {
  Rig rig(small_pages({"tlb.fixed_walk_latency=0"}));
  rig.run(visiting({0}));
  rig.run(visiting({1}));    // In the sector that the first has read.
  rig.run(visiting({256}));  // In another line of the same table.
  EXPECT_EQ(rig.by_kernel[1]["tlb.walk_cycles"],
            20 + 2 * rig.config.xbar.latency + rig.config.l2.latency + rig.config.tlb.walk_overhead);
  EXPECT_GT(rig.by_kernel[2]["tlb.walk_cycles"], rig.by_kernel[1]["tlb.walk_cycles"] + 200);
  EXPECT_EQ(rig.by_kernel[2]["dram.read_bytes"], rig.by_kernel[1]["dram.read_bytes"] + 64);
}

TEST(Walkers, TakeAsLongAsTheH100s) {
  Rig rig({"tlb.ideal=false"});
  Script script;
  for (Address region = 0; region < 16; ++region) script.load(1, strided(data + region * 32_MiB)).use(1);
  rig.run(script);
  EXPECT_EQ(rig.total("tlb.walks"), 16);
  EXPECT_NEAR(static_cast<double>(rig.total("tlb.wait_cycles")) / 16, 850, 50);  // cold.load.every_32768KiB.1_sms
}

}  // namespace
}  // namespace warpsight::testing
