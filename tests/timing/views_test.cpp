// What the timing model records for the viewer: address maps, and the memory chart's counters.

#include <gtest/gtest.h>

#include <numeric>

#include "tests/timing/rig.h"

namespace warpsight::testing {
namespace {

enum Plane : std::uint8_t { Accesses, L1Misses, L2Misses, Dram };

/// Sectors by the first offset of their row.
std::map<Bytes, std::uint64_t> map_of(const Rig& rig, std::uint32_t buffer, Plane plane) {
  std::map<Bytes, std::uint64_t> sectors;
  for (const log::AddressFrame& frame : rig.addresses) {
    for (std::uint32_t row = 0; frame.buffer == buffer && row < frame.rows; ++row) {
      if (const std::uint64_t count = frame.counts[plane * frame.rows + row]; count != 0)
        sectors[(frame.first_row + row) << frame.row_bits] += count;
    }
  }
  return sectors;
}

using ByOffset = std::map<Bytes, std::uint64_t>;

TEST(AddressMaps, ASecondReadOfALineIsAnAccessButNoMiss) {
  Rig rig({"l2.partitions=1"});
  rig.gpu.map_buffer(BufferId{3}, DeviceAddress{data}, ByteCount{1_MiB});
  rig.run(Script{}.load(1, strided(data + 4096)).use(1).load(2, strided(data + 4096)).use(2).store(strided(data, 0)));
  EXPECT_EQ(map_of(rig, 3, Accesses), (ByOffset{{0, 1}, {4096, 8}}));
  EXPECT_EQ(map_of(rig, 3, L1Misses), (ByOffset{{4096, 4}}));
  EXPECT_EQ(map_of(rig, 3, L2Misses), (ByOffset{{4096, 4}}));
  EXPECT_EQ(map_of(rig, 3, Dram).at(4096), 4);
}

TEST(AddressMaps, RowsWidenUntilTheTouchedOffsetsFit) {
  Rig rig({}, {}, 1 << 20);
  rig.gpu.map_buffer(BufferId{0}, DeviceAddress{data}, ByteCount{1_GiB});
  // The lanes span 31 MiB, which 512 rows hold if each has 64 KiB.
  rig.run(Script{}.load(1, strided(data + 100_MiB, 1_MiB)).use(1));
  ASSERT_EQ(rig.addresses.size(), 1);
  EXPECT_EQ(rig.addresses[0].row_bits, 16);
  ByOffset expected;
  for (Bytes lane = 0; lane < 32; ++lane) expected[100_MiB + lane * 1_MiB] = 1;
  EXPECT_EQ(map_of(rig, 0, Accesses), expected);
}

TEST(AddressMaps, OffsetsCountFromWhereABufferWasPlacedWhateverLiesWithinIt) {
  Rig rig;
  rig.gpu.map_buffer(BufferId{0}, DeviceAddress{data}, ByteCount{8192});
  rig.gpu.map_buffer(BufferId{1}, DeviceAddress{data + 1024}, ByteCount{1024});
  rig.run(Script{}.load(1, strided(data + 1152)).load(2, strided(data + 4096)).use(1).use(2));
  rig.gpu.map_buffer(BufferId{1}, DeviceAddress{data + 4096 - 256}, ByteCount{1024});
  rig.run(Script{}.load(1, strided(data + 4096)).use(1));
  EXPECT_EQ(map_of(rig, 0, Accesses), (ByOffset{{4096, 4}}));
  EXPECT_EQ(map_of(rig, 1, Accesses), (ByOffset{{128, 4}, {256, 4}}));
}

TEST(AddressMaps, TheyAddUpToTheCountersAndChangeNone) {
  Script script;
  script.blocks = 40;
  script.warps = 8;
  script.load(1, own(data, 1024, 32)).use(1).store(own(data + 4_MiB)).load(2, own(data, 1024, 32)).use(2);
  Rig with({}, {.threads = 3}), without({}, {.address_maps = false});
  for (Rig* rig : {&with, &without}) {
    rig->gpu.map_buffer(BufferId{0}, DeviceAddress{data}, ByteCount{8_MiB});
    rig->run(script);
  }
  const auto sum = [&](Plane plane) {
    const ByOffset map = map_of(with, 0, plane);
    return std::accumulate(map.begin(), map.end(), std::uint64_t{0},
                           [](auto total, auto entry) { return total + entry.second; });
  };
  EXPECT_EQ(sum(Accesses), 40 * 8 * (32 + 4 + 32));
  EXPECT_EQ(sum(L1Misses), with.total("l1.load_misses"));
  EXPECT_EQ(sum(L2Misses), with.total("l2.read_misses"));
  EXPECT_EQ(32 * sum(Dram), with.by_buffer[0]["dram.read_bytes"] + with.by_buffer[0]["dram.write_bytes"]);
  EXPECT_EQ(with.totals, without.totals);
  EXPECT_TRUE(without.addresses.empty());
  EXPECT_TRUE(without.gpu.schema().address_planes.empty());
}

TEST(MemoryChart, SharedMemoryCountsThePassesOfLoadsAndOfStores) {
  Rig rig;
  Script script;
  script.load_shared(1, strided(0, 8)).use(1).memory("STS", isa::Kind::Store, isa::Space::Shared, {}, strided(0, 16));
  rig.run(script);
  EXPECT_EQ(rig.total("shared.load_passes"), 2);
  EXPECT_EQ(rig.total("shared.store_passes"), 4);
  EXPECT_TRUE(rig.pipeline.empty());
}

TEST(MemoryChart, CopiesAreCountedByTheirDirection) {
  using Direction = timing::Copy::Direction;
  Rig rig;
  std::uint64_t id = 0;
  for (const Direction direction : {Direction::ToDevice, Direction::ToHost, Direction::Fill}) {
    ++id;
    rig.gpu.copy({timing::CopyId{id}, StreamId{0}, direction, DeviceAddress{data}, ByteCount{1000 * id}});
    rig.gpu.run(end_of_time);
  }
  rig.gpu.flush_sample();
  EXPECT_EQ(rig.total("copy.to_device_bytes"), 1000);
  EXPECT_EQ(rig.total("copy.to_host_bytes"), 2000);
}

}  // namespace
}  // namespace warpsight::testing
