#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "tests/timing/one_channel.h"

namespace warpsight::testing {
namespace {

Settings tiny_l1(const Settings& more = {}) {
  Settings all =
      one_channel({"l1.adaptive_carveout=false", "l1.carveout=8KiB", "l1.reserved=0", "l1.size=8448", "l1.ways=2"});
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

TEST(L1, AHitTakesItsLatency) {
  Rig rig({"l1.latency=45"});
  rig.run(reads_in_turn({0, 0}));
  EXPECT_EQ(rig.gap(2, 3), 45);
  EXPECT_EQ(rig.total("l1.load_sectors"), 8);
  EXPECT_EQ(rig.total("l1.load_hits"), 4);
  EXPECT_EQ(rig.total("mem.load_latency:0-63"), 1);
  EXPECT_EQ(rig.total("mem.load_cycles"), rig.gap(0, 1) + 45);
}

TEST(L1, AWideLoadTakesAllItsPassesEvenIfTheLanesWantTheSame) {
  Rig rig({"l1.latency=32", "shared.wide_latency=3"});
  Script script;
  script.load(1, strided(data, 0), 16).use(1).load(1, strided(data, 0), 16).use(1);
  script.load(1, strided(data, 0), 16).lines.back().lanes = 0xff;
  rig.run(script.use(1));
  EXPECT_EQ(rig.gap(2, 3), 32 + 3 * 3);
  EXPECT_EQ(rig.gap(4, 5), 32);
}

TEST(L1, ALoadThatMissedReadsTheBanksWhenItsDataIsThere) {
  const auto latency = [](Bytes stride) {
    Rig rig(one_channel({"dram.banks=16"}));
    rig.run(Script{}.load_past_l1(1, strided(data, stride)).use(1).load(1, strided(data, stride)).use(1));
    return rig.gap(2, 3);
  };
  // Both get one sector of each of 32 lines from L2; the first wants them all from one bank. Seven of its 31 further
  // passes go by during its eight cycles of lookups.
  EXPECT_EQ(latency(256), latency(260) + 31 - 7);
}

TEST(L1, MissesHoldTheQueueOnlyForTheirLookups) {
  // All 32 lines miss, and want the same bank. The load from shared memory waits for 8 cycles of lookups alone.
  Rig rig({"l1.lookups_per_cycle=4", "shared.latency=23"});
  Script script{.shared_bytes = 128};
  rig.run(script.load(1, strided(data, 128)).load_shared(2, strided(0)).use(2).use(1));
  EXPECT_EQ(rig.gap(0, 2), 8 + 23);
}

TEST(L1, TwoLoadsOfOneColdSectorShareOneFetch) {
  Rig rig;
  rig.run(Script{}.load(1, strided(data, 0)).load(2, strided(data + 4, 0)).use(2));
  EXPECT_EQ(rig.total("l1.load_misses"), 1);
  EXPECT_EQ(rig.total("l1.pending_hits"), 1);
  EXPECT_EQ(rig.total("l2.read_sectors"), 1);
  EXPECT_GT(rig.gap(1, 2), 500);
}

TEST(L1, OnlyTheTouchedSectorsAreFetched) {
  Rig rig;
  rig.run(Script{}.load(1, strided(data, 128)).load(2, strided(data + 8196)).load(3, strided(data + 16384, 16), 16));
  EXPECT_EQ(rig.by_instruction[0]["l1.load_sectors"], 32);
  EXPECT_EQ(rig.by_instruction[0]["l1.ideal_sectors"], 4);
  EXPECT_EQ(rig.by_instruction[1]["l1.load_sectors"], 5);
  EXPECT_EQ(rig.by_instruction[2]["l1.load_sectors"], 16);
  EXPECT_EQ(rig.total("xbar.reply_bytes") - 32 * rig.total("l2.fetch_sectors"), 53 * 32);
}

// gather.32_lines.l1_latency is 7 cycles more than gather.1_lines.l1_latency.
TEST(L1, LooksUpFourLinesInACycle) {
  Rig rig;
  rig.run(Script{}.load(1, strided(data, 132)).use(1).load(1, strided(data, 132)).use(1));
  EXPECT_EQ(rig.gap(2, 3), rig.config.l1.latency + 7);
}

TEST(L1, WordsAtTheSamePlaceInDifferentLinesShareABank) {
  Rig rig;
  rig.run(Script{}.load(1, strided(data, 128)).use(1).load(1, strided(data, 128)).use(1));
  EXPECT_EQ(rig.gap(2, 3), rig.config.l1.latency + 31);
}

TEST(L1, ReplacementPoliciesDifferOnALineThatWasHit) {
  for (const auto& [policy, hits] : {std::pair{"lru", 2}, {"srrip", 2}, {"fifo", 1}}) {
    Rig rig(tiny_l1({std::string("l1.replacement=") + policy}));
    rig.run(reads_in_turn({0, 1, 0, 2, 0}));
    EXPECT_EQ(rig.total("l1.load_hits"), 4 * hits) << policy;
  }
}

TEST(L1, EachKindOfReservationFailureHoldsUpTheQueueForARoundTrip) {
  const Script gather = Script{}.load(1, strided(data, 12));
  Rig few_mshrs(one_channel({"l1.mshrs=2"}));
  few_mshrs.run(gather);
  EXPECT_GT(few_mshrs.total("l1.reservation_stalls:mshr"), 400);
  Rig few_ways(tiny_l1());
  few_ways.run(gather);
  EXPECT_GT(few_ways.total("l1.reservation_stalls:way"), 400);
  Rig few_credits(one_channel({"l1.write_credits=4"}));
  few_credits.run(Script{}.store(strided(data, 8), 8));
  EXPECT_GT(few_credits.total("l1.reservation_stalls:write_credit"), 200);
}

TEST(L1, StoresWriteThroughAndAllocateIfAsked) {
  const Script script = Script{}.store(strided(data)).load(1, strided(data));
  for (const bool allocates : {false, true}) {
    Rig rig({allocates ? "l1.write_allocate=true" : "l1.write_allocate=false"});
    rig.run(script);
    EXPECT_EQ(rig.total("l2.write_sectors"), 4);
    EXPECT_EQ(rig.total("l1.load_hits"), allocates ? 4 : 0);
    EXPECT_EQ(rig.total("dram.read_bytes"), 0);
  }
}

TEST(L1, ALoadHitsTheWrittenBytesOfAnIncompleteSectorAndNoOthers) {
  Rig rig;
  rig.run(Script{}.store(strided(data, 32)).load(1, strided(data, 32)).load(2, strided(data + 4, 32)));
  EXPECT_EQ(rig.by_instruction[1]["l1.load_hits"], 32);
  EXPECT_EQ(rig.by_instruction[2]["l1.load_hits"], 0);
}

TEST(L1, SharedMemoryTakesTheCachesRoom) {
  Script script;
  for (unsigned pass = 0; pass < 2; ++pass) {
    for (unsigned part = 0; part < 16; ++part) script.load(1, strided(data + Bytes{part} * 4096, 128)).use(1);
  }
  Rig rig;
  EXPECT_EQ(rig.run(script).shared_carveout_bytes, 32_KiB);
  EXPECT_EQ(rig.by_kernel[0]["l1.load_hits"], 512);
  script.shared_bytes = 220_KiB;
  EXPECT_EQ(rig.run(script).shared_carveout_bytes, 228_KiB);
  EXPECT_EQ(rig.by_kernel[1]["l1.load_hits"], 0);
}

TEST(L1, LocalMemoryIsInterleavedAndTexturesShareTheCache) {
  Rig rig;
  Script script;
  script.memory("STL", isa::Kind::Store, isa::Space::Local, {}, strided(8, 0));
  script.memory("LDL", isa::Kind::Load, isa::Space::Local, {1}, strided(8, 0), 8).load(2, strided(data)).use(2);
  script.memory("TEX", isa::Kind::Texture, isa::Space::Global, {3}, strided(data)).use(3);
  rig.run(script);
  EXPECT_EQ(rig.total("l1.local_store_sectors"), 4);
  EXPECT_EQ(rig.total("l1.local_load_sectors"), 8);
  EXPECT_EQ(rig.total("l1.local_load_hits"), 4);
  EXPECT_EQ(rig.total("tex.hits"), rig.total("tex.sectors"));
  EXPECT_EQ(rig.gap(4, 5), rig.config.l1.latency + rig.config.l1.texture_latency);
}

TEST(L1, BulkCopiesPassByTheCache) {
  Rig rig;
  Script script;
  script.memory("UBLKCP", isa::Kind::BulkCopy, isa::Space::Shared, {}, strided(data), 1024);
  script.memory("UBLKCP", isa::Kind::BulkCopy, isa::Space::Global, {}, strided(data + 4096), 512);
  rig.run(script);
  EXPECT_EQ(rig.total("l1.bulk_load_sectors"), 32);
  EXPECT_EQ(rig.total("l2.read_sectors"), 32);
  EXPECT_EQ(rig.total("l1.bulk_store_sectors"), 16);
  EXPECT_EQ(rig.total("l1.load_sectors"), 0);
}

TEST(Prefetch, LinesAreUsefulLateOrUnused) {
  Rig useful(one_channel({"l1.prefetcher=next_line"}));
  useful.run(reads_in_turn({0, 5, 1}));
  EXPECT_EQ(useful.total("l1.prefetches"), 2);
  EXPECT_EQ(useful.total("l1.prefetches_useful"), 1);
  Rig late(one_channel({"l1.prefetcher=next_line"}));
  late.run(Script{}.load(1, strided(data)).load(2, strided(data + 128)));
  EXPECT_EQ(late.total("l1.prefetches_late"), 1);
  Rig unused(tiny_l1({"l1.prefetcher=next_line"}));
  unused.run(reads_in_turn({0, 5, 9}));
  EXPECT_EQ(unused.total("l1.prefetches_unused"), 2);
}

TEST(Prefetch, L2FetchesIntoWhicheverSliceIsHome) {
  Rig rig({"l2.prefetcher=next_line", "l2.partitions=1", "policies.next_line.distance=100"});
  rig.run(reads_in_turn({0, 1, 100}));
  EXPECT_EQ(rig.total("l2.prefetches_useful"), 1);
  EXPECT_EQ(rig.total("l2.read_hits"), 4);
  EXPECT_EQ(rig.total("dram.read_bytes"), 4 * 128);
}

TEST(Bypass, AnInstructionWhoseLinesDieUnusedStopsGettingThem) {
  Rig rig(tiny_l1({"l1.bypass=dead_pc", "policies.dead_pc.threshold=4"}));
  rig.run(Script{}.load(1, strided(data, 128)));
  // Two lines fill the cache, and four more evict as many.
  EXPECT_EQ(rig.total("l1.bypassed_sectors"), 32 - 6);
}

TEST(Bypass, AlwaysSendsEveryReadToDram) {
  Rig rig({"l1.bypass=always", "l2.bypass=always"});
  rig.run(reads_in_turn({0, 0}));
  EXPECT_EQ(rig.total("dram.read_bytes"), 2 * 128);
}

TEST(L2, AHitTakesTwoCrossingsAndBothPipelines) {
  Rig rig(one_channel({"xbar.latency=70", "l2.latency=20", "l1.latency=30"}));
  rig.run(Script{}.load_past_l1(1, strided(data)).use(1).load_past_l1(1, strided(data)).use(1));
  EXPECT_EQ(rig.gap(2, 3), 70 + 20 + 70 + 30);
  EXPECT_EQ(rig.total("l2.read_hits"), 4);
  EXPECT_EQ(rig.total("mem.miss_cycles:to_l2"), 2 * 70);
}

TEST(L2, AFarLineCostsTheLinkOnceAndIsNearAfterwards) {
  Rig rig(one_channel({"dram.channels=2", "l2.partitions=2", "l2.partition_latency=90"}));
  Script script;
  for (const Address address : {data, data + 128, data, data + 128}) script.load_past_l1(1, strided(address)).use(1);
  rig.run(script);
  EXPECT_EQ(rig.gap(2, 3), rig.gap(0, 1) + 180);
  EXPECT_EQ(rig.gap(6, 7), rig.gap(4, 5));
  EXPECT_EQ(rig.total("l2.far_sectors"), 4);
}

TEST(L2, AStoreAtHomeTakesTheOtherPartitionsCopyAway) {
  Rig rig(one_channel({"sm.count=2", "dram.channels=2", "l2.partitions=2"}));
  const Script read = Script{.blocks = 2}.load(1, strided(data));
  rig.run(read);
  rig.run(Script{}.store(strided(data)));
  rig.run(read);
  EXPECT_EQ(rig.by_kernel[2]["l2.read_misses"], 4);
  EXPECT_EQ(rig.by_kernel[2]["dram.read_bytes"], 0);
}

TEST(L2, ACopyOfAFarLineIsFilledInTheSameUnitsAsItsHome) {
  Rig rig(one_channel({"dram.channels=2", "l2.partitions=2", "l2.fetch_bytes=64"}));
  rig.run(Script{}.load_past_l1(1, strided(data + 128, 0)).use(1).load_past_l1(1, strided(data + 160, 0)).use(1));
  EXPECT_EQ(rig.total("l2.far_sectors"), 2);
  EXPECT_EQ(rig.total("l2.read_hits"), 1);
}

TEST(L2, AnIncompleteSectorIsReadBeforeItIsWrittenBack) {
  Script script;
  script.store(strided(data, 0)).store(strided(data + 128, 8)).store(strided(data + 132, 8));
  script.load(1, strided(data + 65536, 128)).use(1);
  Rig rig(one_channel({"l2.size=1KiB", "l2.ways=8", "l2.fetch_bytes=32", "l2.fetch_on_write=false"}));
  rig.gpu.map_buffer(BufferId{7}, DeviceAddress{data}, ByteCount{1024});
  rig.run(script);
  EXPECT_EQ(rig.total("l2.partial_writes"), 1 + 8);
  EXPECT_EQ(rig.total("l2.writeback_sectors"), 9);
  EXPECT_EQ(rig.by_buffer[7]["dram.write_bytes"], 9 * 32);
  EXPECT_EQ(rig.by_buffer[7]["dram.read_bytes"], 32);
  EXPECT_GT(rig.total("l2.reservation_stalls:way"), 0);

  Rig eager(one_channel({"l2.fetch_on_write=true"}));
  eager.run(Script{}.store(strided(data, 0)));
  EXPECT_EQ(eager.total("dram.read_bytes"), 32);
}

TEST(L2, TooManyDirtyLinesInASetAreWrittenBackButKept) {
  Rig rig(one_channel({"l2.size=1KiB", "l2.ways=8", "l2.dirty_ways=2"}));
  rig.run(Script{}.store(strided(data, 16), 16).load_past_l1(1, strided(data)));
  EXPECT_EQ(rig.total("dram.write_bytes"), 2 * 128);
  EXPECT_EQ(rig.total("l2.read_hits"), 4);
}

TEST(L2, TooManyPartlyWrittenLinesInASetAreCompletedFromDram) {
  const auto completed = [](const Addresses& lanes_in_lines) {
    Rig rig(one_channel({"l2.size=1KiB", "l2.ways=8", "l2.partial_ways=2"}));
    rig.run(Script{}.store(lanes_in_lines));
    rig.gpu.run(end_of_time);
    rig.gpu.flush_sample();
    EXPECT_EQ(rig.total("dram.write_bytes"), rig.total("dram.read_bytes"));
    return rig.total("dram.read_bytes") / 32;
  };
  EXPECT_EQ(completed([](const Thread& thread) { return data + Address{thread.lane % 5} * 128; }), 5 - 2);
  // Whole sectors of four lines.
  EXPECT_EQ(completed([](const Thread& thread) { return data + Address{thread.lane / 8} * 128 + thread.lane % 8 * 4; }),
            0);
}

TEST(Crossbar, SlicesLieAtDifferentDistancesRoundTheSameMean) {
  const auto hit_latencies = [](const std::string& spread) {
    Rig rig(one_channel({"l2.slices_per_channel=16", "xbar.latency=100", "xbar.slice_spread=" + spread}));
    Script script;
    for (unsigned at = 0; at < 32; ++at) script.load_past_l1(1, strided(data + Bytes{at % 16} * 128)).use(1);
    rig.run(script);
    std::vector<double> latencies;
    for (unsigned at = 16; at < 32; ++at) latencies.push_back(static_cast<double>(rig.gap(2 * at, 2 * at + 1)));
    return latencies;
  };
  const double plain = hit_latencies("0").front();
  const std::vector<double> latencies = hit_latencies("0.3");
  EXPECT_NEAR(std::ranges::min(latencies), plain - 27, 3);
  EXPECT_NEAR(std::ranges::max(latencies), plain + 27, 3);
  EXPECT_NEAR(std::reduce(latencies.begin(), latencies.end()) / 16, plain, 2);
}

TEST(L2, AnAtomicThatMissedTakesTheSliceAgainWhenItsDataCome) {
  const auto next_hit = [](const std::string& clocks) {
    Rig rig(one_channel({"clock.l2_mhz=1000", "l2.atomic_miss_clocks=" + clocks}));
    Script script;
    script.memory("ATOM", isa::Kind::Atomic, isa::Space::Global, {1}, strided(data)).use(1);
    rig.run(script.load_past_l1(2, strided(data)).use(2));
    return rig.gap(1, 3);
  };
  // The slice is busy for four sectors from when the atomic's reply left it, a round trip before the load came.
  EXPECT_NEAR(static_cast<double>(next_hit("500")), 4 * 500, 16);
  EXPECT_LT(next_hit("0"), 400);
}

TEST(L2, StoresToTheSameBytesFollowEachOtherSlowly) {
  Rig rig(one_channel({"clock.l2_mhz=1000", "l2.rewrite_clocks=50"}));
  rig.run(Script{}.store(strided(data, 0)).store(strided(data, 0)).store(strided(data, 0)));
  ASSERT_EQ(rig.detail.requests.size(), 3);
  EXPECT_EQ(rig.detail.requests[2].reply_cycle - rig.detail.requests[1].reply_cycle, 50);
}

TEST(L2, AnotherStoreInBetweenDoesNotSpareThatWait) {
  Rig rig(one_channel({"clock.l2_mhz=1000", "l2.rewrite_clocks=50"}));
  rig.run(Script{}
              .store(strided(data, 0))
              .store(strided(data + 128, 0))
              .store(strided(data, 0))
              .store(strided(data + 256, 0)));
  ASSERT_EQ(rig.detail.requests.size(), 4);
  EXPECT_EQ(rig.detail.requests[3].reply_cycle - rig.detail.requests[2].reply_cycle, 50);
}

TEST(L2, APartialStoreAfterAReadTurnsTheArrayRound) {
  const auto delay_after = [](const Addresses& stored) {
    Rig rig(one_channel({"clock.l2_mhz=1000", "l2.turnaround_clocks=50"}));
    rig.run(Script{}.load(1, strided(data)).store(stored).store(strided(data + 1024)).use(1));
    const auto arrival = [&](Address address) {
      return std::ranges::find(rig.detail.requests, address, &log::RequestRecord::address)->reply_cycle;
    };
    return arrival(data + 1024) - arrival(data + 512);
  };
  EXPECT_EQ(delay_after(strided(data + 512, 0)), 50);
  EXPECT_LT(delay_after(strided(data + 512)), 10);
}

TEST(L2, FillsTakeTimeOfTheDataPort) {
  // 256 sectors come from DRAM, while more reads than the slice has MSHRs wait their turn.
  const auto cycles = [](const std::string& clocks) {
    Rig rig(one_channel({"clock.l2_mhz=1000", "l2.mshrs=2", "dram.latency=1", "l2.fill_clocks=" + clocks}));
    return static_cast<double>(rig.run(Script{.warps = 16}.load(1, own(data, 512, 16), 16).use(1)).active_cycles);
  };
  EXPECT_NEAR(cycles("200") - cycles("100"), 256 * 100, 1000);
}

TEST(L2, FarReadsAndFarWritesShareTheLinkBetweenPartitions) {
  // One SM in each partition. Odd lines are far from the first, and even ones from the second.
  const auto cycles = [](bool second_stores) {
    Rig rig(one_channel({"sm.count=2", "sm.clusters=2", "dram.channels=2", "l2.partitions=2", "clock.l2_mhz=1000",
                         "l2.link_bytes_per_clock=1"}));
    Script reads, stores{.stream = 1};
    for (Address line = 0; line < 16; ++line) {
      reads.load(static_cast<isa::Register>(line), strided(data + 128 + 256 * line));
      stores.store(strided(data + 65536 + 256 * line));
    }
    const KernelId reader = rig.launch(reads.use(15));
    if (second_stores) rig.launch(stores);
    rig.finish();
    return rig.end_cycles[reader];
  };
  // The second SM's stores go the same way as the first one's data.
  EXPECT_NEAR(static_cast<double>(cycles(true) - cycles(false)), 16 * 128, 600);
}

TEST(L2, AWrittenLineGoesFirstOnlyOnceItIsClean) {
  // Eight lines fill the set, the last of them by a store that is to go first. Then a ninth comes.
  const auto hits_in_oldest = [](bool cleaned) {
    Rig rig(one_channel({"l2.size=1KiB", "l2.ways=8", "l2.dirty_ways=1"}));
    Script script;
    for (Address line = 0; line < 7; ++line) script.load_past_l1(1, strided(data + 128 * line)).use(1);
    script.store(strided(data + 896)).last().advice.eviction = Eviction::First;
    if (cleaned) script.store(strided(data + 768));
    script.load_past_l1(1, strided(data + 1024)).use(1).load_past_l1(1, strided(data)).use(1);
    rig.run(script);
    return rig.total("l2.read_hits");
  };
  EXPECT_EQ(hits_in_oldest(false), 0);
  EXPECT_EQ(hits_in_oldest(true), 4);
}

TEST(L1, ALineThatIsToGoLastOutlivesAStream) {
  for (const auto& [caching, hits] : {std::pair{isa::Caching::Lasting, 4}, {isa::Caching::Normal, 0}}) {
    Rig rig(tiny_l1());
    Script script;
    script.load(1, strided(data)).last().caching = caching;
    for (Address line = 1; line < 6; ++line) script.use(1).load(1, strided(data + 128 * line));
    rig.run(script.use(1).load(1, strided(data)).use(1));
    EXPECT_EQ(rig.total("l1.load_hits"), hits);
  }
}

TEST(EvictionPolicy, ItsHandlesAreThoseThatAnH200Makes) {
  using enum Eviction;
  EXPECT_EQ(EvictionPolicy::fractional(First, Unchanged, 1).handle(), 0x12f0000000000000);
  EXPECT_EQ(EvictionPolicy::fractional(Last, First, 0.5F).handle(), 0x1570000000000000);
  EXPECT_EQ(EvictionPolicy::fractional(Normal, Unchanged, 0.3F).handle(), 0x1640000000000000);
  EXPECT_EQ(EvictionPolicy::fractional(Last, Unchanged, 0.01F).handle(), 0x1400000000000000);
  EXPECT_EQ(EvictionPolicy::ranged(Last, First, 0x12340000, 1 << 20, 4 << 20).handle(), 0x1d36840000000000);
  EXPECT_EQ(EvictionPolicy::ranged(Last, First, 0x7f0012345000, 5000, 100000).handle(), 0x1d04504000000000);
  EXPECT_EQ(EvictionPolicy::ranged(Last, First, 0x7f0010000000, 1 << 24, 1 << 24).handle(), 0x1d500fe000000000);
  EXPECT_EQ(EvictionPolicy::ranged(Last, First, 0x7f0010300000, 3000000, 50000000).handle(), 0x1d7060c000000000);
}

TEST(L2, AStoreToAPartOfASectorCostsAsMuchAsAnAtomic) {
  for (const auto& [bytes, interval] : {std::pair{16U, 4}, {4U, 40}}) {
    Rig rig(one_channel({"clock.l2_mhz=1000", "l2.atomic_sector_clocks=10"}));
    rig.run(Script{}.store(strided(data, 16), bytes));
    ASSERT_EQ(rig.detail.requests.size(), 4);
    EXPECT_EQ(rig.detail.requests[3].reply_cycle - rig.detail.requests[2].reply_cycle, interval);
  }
}

TEST(L2, FullMshrsOrAFullDramQueueHoldUpTheSlice) {
  const Script gather = Script{}.load(1, strided(data, next_row_of_bank));
  Rig few_mshrs(one_channel({"l2.mshrs=2"}));
  few_mshrs.run(gather);
  EXPECT_GT(few_mshrs.total("l2.reservation_stalls:mshr"), 15 * few_mshrs.config.dram.latency);
  Rig short_queue(one_channel({"dram.queue=1"}));
  short_queue.run(gather);
  EXPECT_GT(short_queue.total("l2.reservation_stalls:dram_queue"), 28 * short_queue.config.dram.row_cycle_ns);
}

TEST(L2, AtomicsOnOneWordTakeTurns) {
  const auto cycles = [](Bytes stride) {
    Rig rig(one_channel({"clock.l2_mhz=1000", "l2.atomic_conflict_clocks=2", "l2.atomic_sector_clocks=1"}));
    Script script;
    for (isa::Register into = 0; into < 3; ++into) {
      script.memory("ATOMG", isa::Kind::Atomic, isa::Space::Global, {into}, strided(data, stride));
      if (into == 0) script.use(0);
    }
    rig.run(script.use(1).use(2));
    EXPECT_EQ(rig.total("l2.atomic_sectors"), rig.total("l1.atomic_sectors"));
    return rig.gap(4, 5);
  };
  EXPECT_EQ(cycles(4), 4);
  EXPECT_EQ(cycles(0), 32 * 2);
}

TEST(L2, AtomicsOnOneSectorWaitForEachOtherAndLongerIfTheyAreReal) {
  const auto interval = [](const std::string& opcode, Bytes apart) {
    Rig rig(one_channel({"clock.l2_mhz=1000", "l2.atomic_sector_clocks=5", "l2.atomic_conflict_clocks=10",
                         "l2.atomic_real_clocks=30"}));
    Script script;
    script.load_past_l1(0, strided(data)).use(0);
    for (isa::Register into = 1; into <= 3; ++into)
      script.memory(opcode, isa::Kind::Atomic, isa::Space::Global, {into}, strided(data + into * apart))
          .lines.back()
          .lanes = 1;
    rig.run(script.use(2).use(3));
    return rig.gap(5, 6);
  };
  EXPECT_EQ(interval("ATOMG.F32", 32), 5);
  EXPECT_EQ(interval("ATOMG", 4), 10);
  EXPECT_EQ(interval("ATOMG.F32", 4), 30);
}

}  // namespace
}  // namespace warpsight::testing
