// What happens between L1's tags and the crossbar: the write buffer, byte masks and address translation.

#include <gtest/gtest.h>

#include "engine/timing/sm/coalescer.h"
#include "tests/timing/rig.h"

namespace warpsight::testing {
namespace {

/// Each lane stores the eight words of its own sector, one after the other.
Script fields_of_structures() {
  Script script;
  for (Address field = 0; field < 8; ++field) script.store(strided(data + 4 * field, 32));
  return script;
}

TEST(WriteBuffer, FieldsOfAStructureLeaveAsWholeSectors) {
  Rig rig({"l1.write_buffer_lines=8"});
  rig.run(fields_of_structures());
  EXPECT_EQ(rig.total("l1.store_sectors"), 8 * 32);
  EXPECT_EQ(rig.total("l1.merged_store_sectors"), 7 * 32);
  EXPECT_EQ(rig.total("l2.write_sectors"), 32);
  EXPECT_EQ(rig.total("l2.partial_writes"), 0);
}

TEST(WriteBuffer, NothingMergesIfEachLineIsPushedOutBeforeItsNextStore) {
  Rig rig({"l1.write_buffer_lines=7"});
  rig.run(fields_of_structures());
  EXPECT_EQ(rig.total("l2.write_sectors"), 8 * 32);
}

TEST(WriteBuffer, ALineLeavesOnceItHasBeenQuiet) {
  for (const auto& [pause, sectors] : {std::pair{20U, 1}, {40U, 2}}) {
    Rig rig({"l1.write_buffer_lines=16", "l1.write_buffer_wait=32"});
    Script script;
    script.store(strided(data, 0)).special("NANOSLEEP", isa::Kind::Sleep).lines.back().bytes = pause;
    rig.run(script.store(strided(data, 0)));
    EXPECT_EQ(rig.total("l2.write_sectors"), sectors) << pause;
  }
}

TEST(WriteBuffer, ALineStaysOpenWhileThereIsNoCredit) {
  Rig rig({"l1.write_buffer_lines=16", "l1.write_buffer_wait=8", "l1.write_credits=4"});
  Script script;
  script.store(strided(data)).store(strided(data + 128));
  script.special("NANOSLEEP", isa::Kind::Sleep).lines.back().bytes = 100;
  rig.run(script.store(strided(data + 128)));
  EXPECT_EQ(rig.total("l1.merged_store_sectors"), 4);
}

TEST(WriteBuffer, AFenceWaitsForAStoreThatJoinedAnotherWarps) {
  Rig rig({"l1.write_buffer_lines=16"});
  Script script{.warps = 2};
  script.store(strided(data)).special("MEMBAR", isa::Kind::Fence).last().scope = isa::Scope::Device;
  rig.run(script.compute("NOP"));
  ASSERT_EQ(rig.total("l2.write_sectors"), 4);
  EXPECT_EQ(rig.issued(2, 1), rig.issued(2, 0));
}

TEST(Link, AStoreOfIncompleteSectorsAlsoSendsItsByteMask) {
  const auto interval = [](std::uint32_t bytes) {
    Rig rig({"xbar.byte_mask_bytes=32", "l2.partitions=1"});
    rig.run(Script{}.store(strided(data, 16), bytes));
    const auto [first, last] = std::ranges::minmax(rig.detail.requests, {}, &log::RequestRecord::l2_cycle);
    return (last.l2_cycle - first.l2_cycle) / 3;
  };
  EXPECT_EQ(interval(16), 4);
  EXPECT_EQ(interval(4), 5);
}

TEST(Translation, OnlyTheChipsFirstAccessToARegionWaitsForAWalk) {
  Rig rig({"tlb.region_bytes=1MiB", "tlb.walk_latency=900", "tlb.l2_latency=0"});
  rig.run(Script{}.load(1, strided(data)).use(1).load(1, strided(data + 4096)).use(1));
  EXPECT_EQ(rig.by_kernel[0]["xbar.translation_cycles"], 900);
  rig.run(Script{.blocks = 4}.load(1, strided(data + 8192)).use(1));
  EXPECT_EQ(rig.by_kernel[1]["xbar.translation_cycles"], 0);
  rig.run(Script{}.load(1, strided(data + 1_MiB)).use(1));
  EXPECT_EQ(rig.by_kernel[2]["xbar.translation_cycles"], 900);
}

TEST(Translation, ACopyWalksForTheKernelsUnlessCachesAreCold) {
  for (const bool cold : {false, true}) {
    Rig rig({"tlb.walk_latency=900", "tlb.l2_latency=0"}, {.cold_caches = cold});
    rig.gpu.copy({.destination = DeviceAddress{data}, .bytes = ByteCount{128}});
    rig.gpu.run(end_of_time);
    rig.run(Script{}.load(1, strided(data)).use(1));
    EXPECT_EQ(rig.total("xbar.translation_cycles"), cold ? 900 : 0);
  }
}

TEST(SectorRequests, EachHasItsOwnLanesAndBytes) {
  using Part = std::tuple<unsigned, std::uint32_t, LaneMask>;
  const auto parts_of = [](LaneMask lanes) {
    isa::Access access{isa::Space::Global, lanes, 2};
    for (unsigned lane = 0; lane < warp_size; ++lane) access.addresses[lane] = data + 24 + 2 * Address{lane};
    timing::Coalescer coalescer;
    const timing::LineAccess line = coalescer.plain(access).front();
    const timing::CacheAccess parent{.line = line.line, .sectors = line.sectors, .footprint = &line.footprint};
    std::vector<Part> parts;
    parent.split(parent.sectors,
                 [&](const timing::SectorRequest& part) { parts.emplace_back(part.sector, part.bytes, part.lanes); });
    return parts;
  };
  EXPECT_EQ(parts_of(all_lanes),
            (std::vector<Part>{{1, 0xff000000, 0xf}, {2, 0xffffffff, 0xffff0}, {4, 0x00ffffff, 0xfff00000}}));
  EXPECT_EQ(parts_of(0x11), (std::vector<Part>{{1, 0x03000000, 0x1}, {2, 0x3, 0x10}}));
}

}  // namespace
}  // namespace warpsight::testing
