#include <gtest/gtest.h>

#include "tests/timing/rig.h"

namespace warpsight::testing {
namespace {

using timing::Copy;
using Way = Copy::Direction;

/// A cycle is a nanosecond, and the link carries 10 bytes in it.
std::vector<std::string> plain_link(std::vector<std::string> more = {}) {
  more.insert(more.begin(), {"clock.core_mhz=1000", "copy.host_gb_per_second=10", "copy.latency=500",
                             "link.latency_ns=1000", "link.header_bytes=0", "link.least_bytes=0"});
  return more;
}

void map_host_memory(Rig& rig) {
  rig.gpu.allocate(timing::Residence::Host, BufferId{0}, DeviceAddress{data}, ByteCount{16_MiB});
}

Copy copy_of(Way way, Bytes bytes, Copy::HostMemory host = Copy::HostMemory::Pinned) {
  return {timing::CopyId{1},
          StreamId{0},
          way,
          DeviceAddress{data + 64_MiB},
          ByteCount{bytes},
          DeviceAddress{data + 128_MiB},
          host};
}

double time_until_a_copy_ends(Rig& rig) {
  while (rig.gpu.run(end_of_time).copies.empty()) continue;
  rig.gpu.flush_sample();
  return static_cast<double>(rig.gpu.now());
}

Script napping(Cycles cycles) {
  Script script;
  script.special("NANOSLEEP", isa::Kind::Sleep).lines.back().bytes = cycles;
  return script.compute("NOP");
}

/// Reads 100 KiB, in 800 lines.
Script streaming() { return Script{.blocks = 25, .warps = 32}.load(1, own(data)).use(1); }

TEST(HostMemory, EveryReadCrossesTheLinkAndNoneStaysInL2) {
  Rig rig(plain_link());
  map_host_memory(rig);
  rig.run(Script{}.load_past_l1(1, strided(data)).use(1).load_past_l1(1, strided(data)).use(1));
  EXPECT_EQ(rig.total("link.read_bytes"), 256);
  EXPECT_EQ(rig.total("link.bytes"), 256);
  EXPECT_EQ(rig.total("l2.read_hits"), 0);
  const Cycles chip = rig.config.l1.latency + 2 * (2 * rig.config.xbar.latency + rig.config.l2.latency);
  EXPECT_NEAR(static_cast<double>(rig.gap(2, 3)), chip + 1000 + 12.8, 10);
}

TEST(HostMemory, IsReadNoFasterThanTheLinkCarriesIt) {
  Rig rig(plain_link());
  map_host_memory(rig);
  rig.run(streaming());
  EXPECT_GT(rig.gpu.now(), 100_KiB / 10);
  EXPECT_LT(rig.gpu.now(), 100_KiB / 10 + 4000);
}

TEST(HostMemory, APartOfASectorIsWrittenInAPacketOfItsOwn) {
  const auto time_of = [](Bytes stride) {
    Rig rig(plain_link({"link.least_bytes=128"}));
    map_host_memory(rig);
    Script script = Script{.blocks = 25, .warps = 32}.store(own(data, 128, stride));
    script.lines[0].lanes = stride == 4 ? all_lanes : 0xf;
    rig.run(script);
    EXPECT_EQ(rig.total("link.write_bytes"), 100_KiB);
    return static_cast<double>(rig.gpu.now());
  };
  EXPECT_NEAR(time_of(32) - time_of(4), 3 * 100_KiB / 10.0, 300);
}

TEST(HostMemory, ItsNeighboursStayOnTheGpu) {
  Rig rig(plain_link());
  rig.run(Script{}.load(1, strided(data - 128)).use(1));
  map_host_memory(rig);
  rig.run(Script{}.load(1, strided(data - 128)).load(2, strided(data)).load(3, strided(data + 16_MiB)));
  EXPECT_EQ(rig.total("link.requests"), 1);
}

TEST(CopyEngines, PageableMemoryGoesAtTheHostsRateAndUntouchedMemoryFaultsThere) {
  const auto time_of = [](Copy::HostMemory host) {
    Rig rig(plain_link({"copy.pageable_ns=2000", "copy.pageable_in_gb_per_second=2", "copy.staging_bytes=10000",
                        "copy.untouched_in_ns=4096"}));
    rig.gpu.copy(copy_of(Way::ToDevice, 100'000, host));
    return time_until_a_copy_ends(rig);
  };
  EXPECT_EQ(time_of(Copy::HostMemory::Pinned), 500 + 10'000);
  EXPECT_EQ(time_of(Copy::HostMemory::Pageable), 500 + 2000 + 1000 + 50'000);
  EXPECT_EQ(time_of(Copy::HostMemory::Untouched), 500 + 2000 + 1000 + 50'000 + 100'000);
}

TEST(CopyEngines, PassThroughL2AndDramOnlyBesideAKernelAndSayWhatDidNot) {
  Rig rig(plain_link());
  rig.gpu.copy(copy_of(Way::ToHost, 1'000'000));
  rig.gpu.run(Moment{20'500});
  rig.run(napping(30'000));
  const auto beside = static_cast<double>(rig.gpu.now() - 20'500);
  EXPECT_NEAR(time_until_a_copy_ends(rig), 100'500, 100);
  const auto by_line = static_cast<double>(1'000'000 - rig.total("copy.bulk_bytes"));
  EXPECT_NEAR(by_line, 10 * beside, 1000);
  EXPECT_NEAR(static_cast<double>(32 * rig.total("l2.hub_sectors")), by_line, 64);
  EXPECT_NEAR(static_cast<double>(rig.by_kernel[log::none]["dram.read_bytes"]), by_line, 128);
  EXPECT_EQ(rig.total("copy.bytes"), 1'000'000);
  EXPECT_EQ(rig.total("link.to_host_bytes"), 1'000'000);
}

TEST(CopyEngines, ByLineTakeAboutAsLongAsInBulk) {
  for (const Way way : {Way::ToDevice, Way::ToHost}) {
    Rig rig(plain_link({"copy.always_by_line=true"}));
    rig.gpu.copy(copy_of(way, 200'001));
    EXPECT_NEAR(time_until_a_copy_ends(rig), 20'500 + 500, 500);
    EXPECT_EQ(rig.total("copy.bulk_bytes"), 0);
    EXPECT_EQ(rig.total("l2.hub_sectors"), ceil_div(200'001U, 32U));
  }
}

TEST(CopyEngines, WithinTheDeviceReadAndWriteEachLine) {
  for (const Way way : {Way::WithinDevice, Way::Fill}) {
    Rig rig({"copy.always_by_line=true"});
    rig.gpu.copy(copy_of(way, 64_KiB));
    time_until_a_copy_ends(rig);
    EXPECT_EQ(rig.total("l2.hub_sectors") * 32, way == Way::Fill ? 64_KiB : 128_KiB);
    EXPECT_EQ(rig.total("link.bytes") + rig.total("l2.write_sectors") + rig.total("l2.read_sectors"), 0);
  }
}

TEST(CopyEngines, TakeTurnsWithAKernelOnTheLinkUnlessCachesAreCold) {
  const auto time_of = [](std::optional<Way> copy, bool cold) {
    Rig rig(plain_link(), {.cold_caches = cold});
    map_host_memory(rig);
    if (copy) rig.gpu.copy(copy_of(*copy, 1_MiB));
    rig.run(streaming());
    return static_cast<double>(rig.gpu.now());
  };
  const double alone = time_of({}, false);
  EXPECT_NEAR(time_of(Way::ToDevice, false) - alone, 100_KiB / 10.0, 500);
  EXPECT_EQ(time_of(Way::ToDevice, true), alone);
}

TEST(CopyEngines, KeepTheirTimeWhenTheSmsClockFalls) {
  Rig rig(plain_link());
  rig.gpu.copy(copy_of(Way::ToDevice, 1'000'000));
  rig.gpu.run(Moment{10'000});
  rig.gpu.slow_clock(2, Moment{30'000});
  EXPECT_EQ(time_until_a_copy_ends(rig), 100'500 - 20'000);
  EXPECT_EQ(rig.gpu.steady_now(), 100'500);
}

}  // namespace
}  // namespace warpsight::testing
