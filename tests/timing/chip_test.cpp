#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "engine/base/bits.h"
#include "engine/timing/buffer_map.h"
#include "tests/timing/rig.h"

namespace warpsight::testing {
namespace {

using Direction = timing::Copy::Direction;

Script sleeping(std::uint32_t cycles, std::uint32_t blocks = 1, std::uint32_t warps = 1) {
  Script script{.blocks = blocks, .warps = warps};
  script.special("NANOSLEEP", isa::Kind::Sleep).lines.back().bytes = cycles;
  return script;
}

Cycle first_start(const Rig& rig, std::uint32_t kernel) {
  Cycle first = never;
  for (const log::BlockRecord& block : rig.blocks)
    first = std::min(first, block.kernel == kernel ? block.start_cycle : never);
  return first;
}

TEST(Launch, TheProfilersDelayComesOnlyWithColdCaches) {
  const auto first_block = [](bool cold) {
    return Rig({"launch.profiler_latency=500"}, {.cold_caches = cold}).run(Script{}).first_block_cycle;
  };
  EXPECT_EQ(first_block(true) - first_block(false), 500);
}

TEST(Launch, TheFirstBlockWaitsForTheKernelsLatencyAndEachBlocks) {
  Rig rig({"launch.kernel_latency=5000", "launch.block_latency=10", "launch.dispatch_latency=70"});
  EXPECT_EQ(rig.run(Script{.blocks = 30}).first_block_cycle, 5000 + 30 * 10 + 70);
  EXPECT_EQ(first_start(rig, 0), 5370);
}

TEST(Launch, BlocksStartAtTheSchedulersRate) {
  Rig rig({"launch.block_interval=2.5"});
  rig.run(sleeping(1000, 101));
  EXPECT_EQ(std::ranges::max(rig.blocks, {}, &log::BlockRecord::start_cycle).start_cycle - first_start(rig, 0), 250);
}

TEST(Launch, RegistersLimitTheResidentBlocks) {
  Rig rig({"sm.count=1"});
  Script script = sleeping(10000, 6, 8);
  script.registers = 128;  // Two blocks of 256 threads fill 65,536 registers, so there are three waves.
  EXPECT_EQ(rig.run(script).active_cycles / 10000, 3);
}

TEST(Launch, AKernelEndsOnlyWhenL2HasItsStores) {
  Rig quiet({"launch.end_latency=0"}), storing({"launch.end_latency=0"});
  quiet.run(Script{}.compute("NOP"));
  storing.run(Script{}.store(strided(data)));
  EXPECT_GE(storing.end_cycles[0], quiet.end_cycles[0] + 2 * Cycle{storing.config.xbar.latency});
}

TEST(Launch, AClusterSharesAGpc) {
  Rig rig;
  rig.run(Script{.blocks = 64, .cluster = 4});
  std::map<std::uint64_t, std::set<unsigned>> gpcs, sms;
  for (const log::BlockRecord& block : rig.blocks) {
    gpcs[block.block / 4].insert(block.sm % rig.config.sm.clusters);
    sms[block.block / 4].insert(block.sm);
  }
  for (unsigned cluster = 0; cluster < 16; ++cluster) {
    EXPECT_EQ(gpcs[cluster].size(), 1);
    EXPECT_EQ(sms[cluster].size(), 4);
  }
}

TEST(Launch, PackedPlacementFillsOneSmFirst) {
  Rig rig({"launch.placement=packed"});
  rig.run(sleeping(1000, 10, 8));
  EXPECT_EQ(rig.by_unit["sm.blocks_completed"][0], 8);
  EXPECT_EQ(rig.by_unit["sm.blocks_completed"][1], 2);
}

TEST(Streams, TwoKernelsShareAnSmAndKeepTheirOwnCounts) {
  Rig rig({"sm.count=1"});
  Script reader = sleeping(2000), writer = sleeping(2000);
  writer.stream = 1;
  rig.launch(reader.load(1, strided(data)));
  rig.launch(writer.store(strided(data + 4096, 8), 8));
  rig.finish();
  EXPECT_LT(first_start(rig, 1), first_start(rig, 0) + 10);
  EXPECT_EQ(rig.by_stream[0]["dram.read_bytes"], 128);
  EXPECT_EQ(rig.by_stream[0]["l2.write_sectors"], 0);
  EXPECT_EQ(rig.by_stream[1]["dram.read_bytes"], 0);
  EXPECT_EQ(rig.by_stream[1]["l2.write_sectors"], 8);
}

TEST(Streams, AMoreUrgentKernelGetsThePlacesThatComeFree) {
  for (const int priority : {0, -1}) {
    Rig rig({"sm.count=1"});
    rig.launch(sleeping(1000, 8, 32));
    rig.gpu.run(Moment{500});
    Script late = sleeping(1000, 1, 32);
    late.priority = priority;
    rig.launch(late);
    rig.finish();
    EXPECT_EQ(rig.end_cycles[1] < rig.end_cycles[0], priority < 0);
  }
}

TEST(Copies, TakeLatencyAndBandwidthAndLeaveTheirDataInL2) {
  Rig rig({"clock.core_mhz=1000", "copy.host_gb_per_second=10", "copy.latency=500", "l2.partitions=1"});
  rig.gpu.copy({timing::CopyId{3}, StreamId{2}, Direction::ToDevice, DeviceAddress{data}, ByteCount{1'000'000}});
  EXPECT_EQ(rig.gpu.run(end_of_time).copies, std::vector{timing::CopyId{3}});
  EXPECT_EQ(rig.gpu.now(), 500 + 100'000);
  rig.run(Script{}.load(1, strided(data)));
  EXPECT_EQ(rig.by_stream[2]["copy.bytes"], 1'000'000);
  EXPECT_EQ(rig.total("l2.read_hits"), 4);
  EXPECT_EQ(rig.total("l2.write_sectors") + rig.total("dram.write_bytes"), 0);
}

TEST(Caches, StayWarmBetweenLaunchesUnlessAskedToBeCold) {
  for (const bool cold : {false, true}) {
    Rig rig({}, {.cold_caches = cold});
    rig.run(Script{}.load(1, strided(data)));
    rig.run(Script{}.load(1, strided(data)));
    EXPECT_EQ(rig.by_kernel[1]["dram.read_bytes"], cold ? 128 : 0);
  }
}

TEST(Samples, AnIdleStretchIsOneAndTheRestEndAtMultiplesOfTheInterval) {
  Rig rig({"launch.kernel_latency=100000"}, {}, 37);
  rig.run(sleeping(370));
  EXPECT_EQ(rig.sample_ends.front(), 100000 / 37 * 37);
  EXPECT_EQ(rig.sample_ends.back(), rig.end_cycles[0]);
  EXPECT_GT(rig.sample_ends.size(), 10);
  for (std::size_t index = 0; index + 1 < rig.sample_ends.size(); ++index) EXPECT_EQ(rig.sample_ends[index] % 37, 0);
}

TEST(Snapshot, NamesTheLoadThatAWarpWaitsFor) {
  Rig rig;
  rig.launch(Script{}.compute("NOP").load(1, strided(data)).use(1));
  while (rig.gpu.warp_instructions() < 2) rig.gpu.run(Moment{rig.gpu.now() + 50});
  rig.gpu.run(Moment{rig.gpu.now() + 50});
  const log::Snapshot snapshot = rig.gpu.snapshot();
  ASSERT_EQ(snapshot.warps.size(), 1);
  EXPECT_EQ(snapshot.warps[0].instruction, 2);
  EXPECT_EQ(snapshot.warps[0].waits_for, 1);
  EXPECT_EQ(std::ranges::find(snapshot.queues, "L1 MSHRs", &log::QueueSnapshot::name)->fill[0], 1);
}

TEST(Detail, FollowsARequestThroughEachStage) {
  Rig rig;
  rig.run(Script{}.load(1, strided(data)).use(1));
  ASSERT_EQ(rig.detail.requests.size(), 1);
  const log::RequestRecord& request = rig.detail.requests[0];
  EXPECT_EQ(request.l1_cycle, rig.issued(0) + 1);
  EXPECT_EQ(request.l2_cycle, request.l1_cycle + rig.config.xbar.latency);
  EXPECT_GE(request.dram_cycle, request.l2_cycle);
  EXPECT_GT(request.reply_cycle, request.dram_cycle + rig.config.dram.latency);
  EXPECT_EQ(request.done_cycle, rig.issued(1));
}

TEST(Buffers, ANewOneTakesOverWhatItOverlaps) {
  timing::BufferMap buffers;
  buffers.add(BufferId{0}, 0, 1280);
  buffers.add(BufferId{1}, 256, 256);
  buffers.add(BufferId{2}, 1152, 256);
  std::vector<std::uint32_t> owners;
  for (unsigned line = 0; line < 12; ++line) owners.push_back(buffers.find(line).id);
  EXPECT_EQ(owners, (std::vector<std::uint32_t>{0, 0, 1, 1, 0, 0, 0, 0, 0, 2, 2, no_buffer}));
}

TEST(Divisor, IsExactAtTheEndsOfItsRange) {
  for (const std::uint32_t divisor : {1U, 2U, 3U, 40U, 641U, 1U << 20}) {
    const std::uint64_t top = ((1ULL << 44) - 1) / divisor * divisor;
    for (const std::uint64_t value :
         {std::uint64_t{0}, std::uint64_t{divisor} - 1, std::uint64_t{divisor}, top - 1, top}) {
      EXPECT_EQ(Divisor(divisor).quotient(value), value / divisor);
    }
  }
}

TEST(Blocks, WarpsThatHaveExitedMakeRoomBeforeTheirBlockEnds) {
  const auto third_starts_first = [](const std::string& early, unsigned schedulers) {
    Rig rig({"sm.count=1", "sm.max_warps=4", "sm.schedulers=" + std::to_string(schedulers), "dram.latency=5000",
             "launch.frees_warps_early=" + early});
    // Warp 0 of each block reads from DRAM, and warp 1 what the launch before has left in L2.
    rig.run(Script{}.load(1, strided(data)).use(1).use(1));
    rig.blocks.clear();
    const Addresses uneven = [](const Thread& thread) {
      return thread.warp == 1 ? data : data + 4096 * (thread.block + 1);
    };
    rig.run(Script{.blocks = 3, .warps = 2}.load(1, uneven).use(1));
    return std::ranges::find(rig.blocks, 2, &log::BlockRecord::block)->start_cycle < rig.blocks.front().end_cycle;
  };
  EXPECT_TRUE(third_starts_first("true", 1));
  EXPECT_FALSE(third_starts_first("false", 1));
  // Here both free slots are in one sub-core, and a block needs one in each.
  EXPECT_FALSE(third_starts_first("true", 2));
}

}  // namespace
}  // namespace warpsight::testing
