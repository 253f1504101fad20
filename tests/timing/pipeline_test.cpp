// Hopper's asynchronous pipeline: wgmma, bulk copies, and the network between SMs.

#include <gtest/gtest.h>

#include <set>

#include "engine/config/gpcs.h"
#include "tests/timing/rig.h"

namespace warpsight::testing {
namespace {

using isa::Kind;
using isa::Space;

Script& add_products(Script& script, unsigned count, unsigned columns, bool a_in_registers = false) {
  for (unsigned made = 0; made < count; ++made) {
    isa::Instruction& product = script.special("HGMMA", Kind::AsyncMath).last();
    product.count = static_cast<std::uint16_t>(columns / 8);
    product.operand_bytes = isa::product_operand_bytes(columns, false, a_in_registers);
  }
  return script;
}

Script& add_wait(Script& script, isa::Group group) {
  script.special("WARPGROUP", Kind::Commit).last().group = group;
  script.special("WARPGROUP", Kind::Wait).last().group = group;
  return script;
}

Cycle time_of_products(unsigned count, unsigned columns, bool a_in_registers) {
  Rig rig;
  Script script;
  rig.run(add_wait(add_products(script, count, columns, a_in_registers), isa::Group::AsyncMath));
  return rig.gap(0, count + 2);
}

TEST(Products, NarrowOnesTakeAsLongAsReadingTheirOperands) {
  // With 32 columns there are 16 cycles of arithmetic, but A and B are 24 passes of 128 bytes.
  EXPECT_EQ(time_of_products(5, 32, false) - time_of_products(4, 32, false), 24);
  EXPECT_EQ(time_of_products(5, 32, true) - time_of_products(4, 32, true), 16);
  EXPECT_EQ(time_of_products(5, 256, false) - time_of_products(4, 256, false), 128);
}

TEST(Products, AWarpRunsAheadOfThemUntilItsQueueIsFull) {
  Rig rig({"sm.product_queue=3", "sm.units.warpgroup.interval=4"});
  Script script;
  rig.run(add_products(script, 5, 256));
  EXPECT_EQ(rig.gap(0, 3), 3 * 4);
  EXPECT_EQ(rig.gap(0, 4), 128);
  EXPECT_EQ(rig.gap(0, 5), 2 * 128);
  EXPECT_EQ(rig.by_instruction[2]["sm.tensor_active_cycles"], 128);
  EXPECT_EQ(rig.by_instruction[2]["shared.product_bytes"], (64 + 256) * 32 / 4);
}

TEST(Products, OnlyResultsThatShareTheirPortAreSlowed) {
  const auto time_of_five = [](const char* opcode, unsigned products) {
    Rig rig({"sm.result_interval_beside_products=13"});
    Script script;
    add_products(script, products, 256);
    for (isa::Register result = 1; result <= 5; ++result) script.compute(opcode, {result});
    rig.run(script.use(5));
    return rig.gap(products, products + 5);
  };
  EXPECT_EQ(time_of_five("IADD3", 2), time_of_five("IADD3", 0));
  EXPECT_EQ(time_of_five("IMAD", 2) - time_of_five("IMAD", 0), 4 * (13 - 2));
  EXPECT_EQ(time_of_five("MUFU", 2) - time_of_five("MUFU", 0), 4 * (13 - 8));
}

TEST(Products, StoresGetTheBanksTimeThatIsLeft) {
  const auto time_of_store = [](unsigned products) {
    Rig rig;
    Script script;
    add_products(script, products, 64, true);  // B takes half of the banks' time.
    script.memory("STS", Kind::Store, Space::Shared, {}, strided(0, 128)).special("SHFL", Kind::Compute);
    script.last().writes = {1};
    rig.run(script.use(1));
    return rig.gap(products, products + 2);
  };
  EXPECT_EQ(time_of_store(5) - time_of_store(0), 32);
}

Script& add_copies(Script& script, unsigned count, Space to, std::uint32_t bytes) {
  for (unsigned made = 0; made < count; ++made)
    script.memory("UBLKCP", Kind::BulkCopy, to, {}, strided(data + Address{made} * bytes), bytes);
  return script;
}

TEST(BulkCopies, AWarpWaitsOnlyOnceTheQueueIsFull) {
  Rig rig({"tma.queue=2"});
  Script script;
  rig.run(add_copies(script, 4, Space::Shared, 100 * 128));
  EXPECT_LT(rig.gap(0, 2), 10);
  EXPECT_EQ(rig.gap(0, 3), 100);  // The unit asks for one line in a cycle.
  EXPECT_EQ(rig.gap(0, 4), 200);
  EXPECT_EQ(rig.by_instruction[3]["tma.busy_cycles"], 100);
  EXPECT_EQ(rig.total("tma.copies"), 4);
}

TEST(BulkCopies, WarpsWhoseGuardIsFalsePassAFullQueue) {
  Rig rig({"tma.queue=1"});
  Script script;
  add_copies(script, 5, Space::Shared, 100 * 128);
  for (unsigned copy = 2; copy < 5; ++copy) script.lines[copy].bytes = 0;
  script.warps = 4;
  rig.run(script);
  EXPECT_EQ(rig.total("tma.copies"), 4 * 2);
  EXPECT_LT(rig.gap(2, 5), 20);
}

TEST(BulkCopies, AStoresGroupEndsWhenItHasLeftTheSm) {
  Rig rig({"tma.store_latency=36", "xbar.sm_write_bytes=32"});
  Script script;
  rig.run(add_wait(add_copies(script, 1, Space::Global, 2048), isa::Group::BulkCopy));
  EXPECT_EQ(rig.gap(0, 3), 2048 / 32 + 36);
}

TEST(BulkCopies, AStoreOfWholeSectorsCarriesNoMask) {
  const auto time_of_store = [](std::uint32_t bytes) {
    Rig rig({"tma.store_latency=36", "xbar.sm_write_bytes=1", "xbar.byte_mask_bytes=32"});
    Script script;
    rig.run(add_wait(add_copies(script, 1, Space::Global, bytes), isa::Group::BulkCopy));
    return rig.gap(0, 3);
  };
  EXPECT_EQ(time_of_store(64) - time_of_store(32), 32);
  EXPECT_EQ(time_of_store(16) - time_of_store(32), 32);
}

TEST(BulkCopies, AMulticastReadsL2OnceAndFillsEachReceiversLink) {
  Rig rig({"xbar.sm_read_bytes=16"});
  Script script{.blocks = 4, .cluster = 4};
  script.memory("UBLKCP", Kind::BulkCopy, Space::Shared, {}, own(data, 4096), 4096).lines.back().receivers = 0b1111;
  const Cycle active = rig.run(script).active_cycles;
  EXPECT_EQ(rig.total("l2.read_sectors"), 4 * 4096 / 32);
  EXPECT_EQ(rig.total("tma.multicast_bytes"), 4 * 3 * 4096);
  EXPECT_GT(active, 4 * 4096 / 16);
}

TEST(BulkCopies, ALoadFillsSharedMemoryAtTheUnitsRate) {
  const auto cycles = [](std::uint32_t bytes) {
    Rig rig({"tma.load_bytes=4", "dram.refresh_ns=0"});
    Script script;
    script.memory("UBLKCP", Kind::BulkCopy, Space::Shared, {}, strided(data), bytes);
    rig.run(script);
    return rig.total("tma.busy_cycles");
  };
  EXPECT_EQ(cycles(8192) - cycles(4096), 4096 / 4);
}

TEST(BulkCopies, EqualMulticastsAreNotMerged) {
  const auto merged = [](std::uint16_t receivers) {
    Rig rig({"sm.count=2", "sm.clusters=1", "sm.lone_sms=0"});
    Script script{.blocks = 2, .cluster = 2};
    script.memory("UBLKCP", Kind::BulkCopy, Space::Shared, {}, strided(data), 4096).lines.back().receivers = receivers;
    rig.run(script);
    return rig.total("l2.merged_sectors");
  };
  EXPECT_EQ(merged(0), 4096 / 32);
  EXPECT_EQ(merged(0b11), 0);
}

/// Every block of one cluster accesses block 0, `accesses` times 512 bytes.
Cycle time_of_remote(Kind kind, unsigned blocks, unsigned accesses, const std::vector<std::string>& settings) {
  Rig rig(settings);
  Script script{.blocks = blocks, .cluster = blocks};
  for (unsigned made = 0; made < accesses; ++made)
    script.memory("LD", kind, Space::RemoteShared, {}, strided(0, 16), 16);
  const Cycle active = rig.run(script).active_cycles;
  EXPECT_EQ(rig.total("shared.remote_bytes"), blocks * accesses * 512);
  return active;
}

/// The network is served at the edges of windows, so a block's end is known only to within one.
void expect_ten_more_to_take(unsigned cycles, Kind kind, unsigned blocks, const std::vector<std::string>& links) {
  constexpr double window = 64;
  const Cycle more = time_of_remote(kind, blocks, 20, links) - time_of_remote(kind, blocks, 10, links);
  EXPECT_NEAR(static_cast<double>(more), cycles, window);
}

TEST(SmNetwork, ReadersShareTheOwnersWayOutAndWritersItsWayIn) {
  const std::vector<std::string> links{"shared.remote_out_bytes=16", "shared.remote_in_bytes=32"};
  expect_ten_more_to_take(4 * 10 * 512 / 16, Kind::Load, 4, links);
  expect_ten_more_to_take(4 * 10 * 512 / 32, Kind::Store, 4, links);
}

TEST(SmNetwork, AGpcsTransfersShareOneWay) {
  expect_ten_more_to_take(2 * 10 * 512 / 8, Kind::Store, 2, {"shared.remote_gpc_bytes=8"});
}

TEST(Gpcs, HoldAsManyClustersAsTheCards) {
  const Rig rig;
  for (const auto& [size, clusters] : {std::pair{1, 132}, {2, 66}, {4, 30}, {8, 15}})
    EXPECT_EQ(config::resident_clusters(rig.config.sm, size, 1), clusters);
}

TEST(Gpcs, TheSchedulerStartsAsManyAsOccupancyPromises) {
  for (const auto& [size, clusters] : {std::pair{2U, 66U}, {4U, 30U}, {8U, 15U}}) {
    Rig rig;
    Script script{.blocks = 136, .cluster = size, .shared_bytes = 200_KiB};
    script.special("NANOSLEEP", Kind::Sleep).lines.back().bytes = 5000;
    rig.run(script);
    EXPECT_EQ(std::ranges::count_if(rig.blocks, [](const auto& block) { return block.start_cycle < 5000; }),
              size * clusters);
  }
}

TEST(Gpcs, NoneIsEmptyOnAChipThatIsCutDown) {
  for (unsigned count = 1; count <= 40; ++count) {
    const config::SmConfig sm{.count = count, .clusters = std::min(count, 8U), .lone_sms = 8};
    for (const std::vector<unsigned>& sms : config::sms_for_clusters(sm, 4)) EXPECT_FALSE(sms.empty()) << count;
  }
}

TEST(Gpcs, NeighbouringBlocksShareOneWhileALaunchFillsTheChip) {
  Rig rig;
  rig.run(Script{.blocks = 32});
  const std::vector<unsigned> gpc_of = config::gpc_of_each_sm(rig.config.sm);
  std::set<unsigned> sms;
  for (const log::BlockRecord& block : rig.blocks) {
    EXPECT_EQ(gpc_of[block.sm], block.block / 4);
    sms.insert(block.sm);
  }
  EXPECT_EQ(sms.size(), 32);
}

}  // namespace
}  // namespace warpsight::testing
