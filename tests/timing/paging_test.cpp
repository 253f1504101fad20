#include <gtest/gtest.h>

#include <numeric>

#include "engine/timing/paging/managed_memory.h"
#include "tests/timing/rig.h"

namespace warpsight::testing {
namespace {

/// 8 MiB of managed memory that the host has written. A cycle is a nanosecond, in which the link carries 64 bytes. The
/// driver takes 1,000 to wake and 2,000 for a batch, and no other time.
struct PagingRig {
  explicit PagingRig(std::vector<std::string> settings = {}, bool written = true) : rig(with(std::move(settings))) {
    rig.gpu.map_buffer(BufferId{0}, DeviceAddress{data}, ByteCount{8_MiB});
    rig.gpu.allocate(timing::Residence::Managed, BufferId{0}, DeviceAddress{data}, ByteCount{8_MiB});
    if (written) managed.host_used(all, true);
  }

  static std::vector<std::string> with(std::vector<std::string> more) {
    more.insert(more.begin(), {"clock.core_mhz=1000", "copy.host_gb_per_second=64", "link.latency_ns=1000",
                               "managed.wake_ns=1000", "managed.batch_ns=2000", "sm.count=8"});
    for (const char* time : {"first", "setup", "fault", "block", "page", "unmap", "host_page", "prefetch"})
      more.insert(more.begin(), std::string{"managed."} + time + "_ns=0");
    return more;
  }

  /// Reads these places, each after the one before, and gives the faults of that launch.
  std::uint64_t read(const std::vector<Bytes>& offsets) {
    Script script;
    for (const Bytes offset : offsets) script.load_past_l1(1, strided(data + offset)).use(1);
    return faults_of(script);
  }
  std::uint64_t faults_of(const Script& script) { return rig.by_kernel[rig.run(script).id]["memory.page_faults"]; }

  Cycle prefetch(Bytes bytes, bool to_device = true) {
    using Direction = timing::Copy::Direction;
    const Cycle start = rig.gpu.now() + 1;  // No event comes in the cycle that causes it.
    rig.gpu.copy({.direction = to_device ? Direction::PrefetchToDevice : Direction::PrefetchToHost,
                  .destination = DeviceAddress{data},
                  .bytes = ByteCount{bytes}});
    EXPECT_EQ(rig.gpu.run(end_of_time).copies.size(), 1);
    rig.gpu.flush_sample();
    return rig.gpu.now() - start;
  }

  static constexpr timing::AddressRange all{data, 8_MiB};
  Rig rig;
  timing::ManagedMemory& managed = rig.gpu.managed();
};

TEST(PageFaults, HoldALoadUntilTheDriverHasMovedItsPage) {
  PagingRig paging({"managed.migration=on_demand"});
  EXPECT_EQ(paging.read({0, 128}), 1);
  const Rig& rig = paging.rig;
  EXPECT_EQ(rig.total("link.to_device_bytes"), 4_KiB);
  const Cycle served = 1000 + 2000 + 1000 + 4_KiB / 64;
  EXPECT_GT(rig.total("memory.fault_cycles"), served);
  EXPECT_LT(rig.total("memory.fault_cycles"), served + 500);  // The page's last line has to reach L2.
  EXPECT_GT(rig.gap(0, 1), rig.total("memory.fault_cycles"));
  EXPECT_LT(rig.gap(2, 3), 1000);
  EXPECT_EQ(paging.rig.by_buffer[0]["memory.page_faults"], 1);
}

TEST(PageFaults, OfMemoryThatNobodyHasTouchedMoveNothing) {
  PagingRig paging({}, false);
  EXPECT_EQ(paging.faults_of(Script{}.store(strided(data))), 1);
  EXPECT_EQ(paging.rig.total("link.bytes"), 0);
}

TEST(PageFaults, AreServedInBatchesAndThoseLeftOverComeAgain) {
  for (const unsigned most : {32U, 8U}) {
    PagingRig paging({"managed.migration=on_demand", "managed.batch_faults=" + std::to_string(most)});
    EXPECT_EQ(paging.faults_of(Script{}.load(1, strided(data, 4_KiB)).use(1)), 32);
    EXPECT_EQ(paging.rig.total("memory.fault_batches"), 32 / most);
    EXPECT_EQ(paging.rig.total("memory.raised_faults"), most == 32 ? 32 : 32 + 24 + 16 + 8);
  }
}

TEST(PageFaults, OfSeveralSmsForOnePageCountOnce) {
  PagingRig paging;
  EXPECT_EQ(paging.faults_of(Script{.blocks = 8}.load(1, strided(data)).use(1)), 1);
  EXPECT_EQ(paging.rig.total("memory.raised_faults"), 8);
}

TEST(Migration, TheTreeDoublesWhatAWalkThroughABlockHas) {
  PagingRig paging;
  std::vector<Bytes> offsets;
  for (Bytes at = 0; at < 2_MiB; at += 64_KiB) offsets.push_back(at);
  EXPECT_EQ(paging.read(offsets), 6);  // At 0, 64, 128, 256, 512 and 1,024 KiB.
  EXPECT_EQ(paging.rig.total("memory.migrated_in_bytes"), 2_MiB);
  EXPECT_EQ(paging.rig.total("memory.unasked_bytes"), 2_MiB - 6 * 4_KiB);
}

TEST(Migration, APolicyCanBringOtherBlocks) {
  PagingRig paging({"managed.migration=whole_blocks", "policies.whole_blocks.ahead=1", "managed.block_bytes=64KiB"});
  EXPECT_EQ(paging.read({0, 64_KiB, 128_KiB, 192_KiB}), 2);
}

TEST(Migration, AccessCountersLeaveAPageOnTheHostUntilItIsUsedOften) {
  PagingRig paging(
      {"managed.migration=access_counter", "policies.access_counter.threshold=3", "managed.block_bytes=8KiB"});
  EXPECT_EQ(paging.read({0, 0}), 1);
  EXPECT_EQ(paging.rig.total("link.requests"), 2);
  EXPECT_EQ(paging.rig.total("memory.migrated_in_bytes"), 0);
  paging.read({0});
  paging.rig.gpu.run(end_of_time);
  EXPECT_EQ(paging.read({0, 4_KiB}), 0);
  EXPECT_EQ(paging.rig.total("link.requests"), 3);
}

TEST(Migration, TheHostTakesBackWhatItUses) {
  PagingRig paging({"managed.migration=on_demand"});
  paging.read({0, 4_KiB});
  paging.managed.host_used({data, 4_KiB}, false);
  EXPECT_EQ(paging.read({0, 4_KiB}), 1);
  EXPECT_EQ(paging.rig.total("memory.host_fault_bytes"), 4_KiB);
}

TEST(Prefetches, MoveAtTheLinksRateAndSpareTheFaults) {
  PagingRig paging;
  EXPECT_EQ(paging.prefetch(8_MiB), 1000 + 8_MiB / 64);
  EXPECT_EQ(paging.read({0, 5_MiB}), 0);
  EXPECT_LE(paging.prefetch(8_MiB), 1000);
  EXPECT_EQ(paging.prefetch(1_MiB, false), 1000 + 1_MiB / 64);
  EXPECT_EQ(paging.read({0, 5_MiB}), 1);
  EXPECT_EQ(paging.rig.total("copy.bytes"), 0);
}

TEST(Eviction, ThePolicyChoosesTheBlockThatGoes) {
  for (const auto& [policy, gone] : {std::pair{"first_in", 0}, {"least_used", 1}, {"last_in", 2}}) {
    for (const int block : {0, 1, 2}) {
      PagingRig paging(
          {"managed.block_bytes=64KiB", "managed.capacity=192KiB", std::string{"managed.eviction="} + policy});
      EXPECT_EQ(paging.read({0, 64_KiB, 128_KiB, 0, 192_KiB}), 4);
      EXPECT_EQ(paging.rig.total("memory.evictions"), 1);
      EXPECT_EQ(paging.rig.total("link.to_host_bytes"), 64_KiB);
      EXPECT_EQ(paging.read({block * 64_KiB}), block == gone ? 1 : 0) << policy;
      EXPECT_EQ(paging.rig.total("memory.evicted_returns"), block == gone ? 1 : 0);
    }
  }
}

TEST(Eviction, DeviceAllocationsTakeRoomFromManagedMemory) {
  PagingRig paging({"dram.size=64MiB"});
  paging.rig.gpu.allocate(timing::Residence::Device, BufferId{1}, DeviceAddress{data + 8_MiB}, ByteCount{60_MiB});
  paging.prefetch(8_MiB);
  EXPECT_EQ(paging.rig.total("memory.evictions"), 2);
  paging.rig.gpu.free(DeviceAddress{data + 8_MiB});
  paging.prefetch(8_MiB);
  EXPECT_EQ(paging.rig.total("memory.evictions"), 2);
}

TEST(Eviction, OneLoadMayNeedMoreBlocksThanFit) {
  PagingRig paging({"managed.block_bytes=4KiB", "managed.capacity=4KiB"});
  paging.rig.run(Script{}.load(1, strided(data, 4_KiB)).use(1));
  EXPECT_EQ(paging.rig.total("memory.evictions"), 31);
}

TEST(Advice, DataThatAreMostlyReadStayInBothPlacesUntilOneSideWrites) {
  PagingRig paging;
  paging.managed.advise(PagingRig::all, PageAdvice::ReadMostly);
  EXPECT_EQ(paging.read({0}), 1);
  paging.managed.host_used(PagingRig::all, false);
  EXPECT_EQ(paging.read({0}), 0);
  EXPECT_EQ(paging.faults_of(Script{}.store(strided(data))), 1);
  EXPECT_EQ(paging.rig.total("link.bytes"), 64_KiB);
  paging.managed.host_used(PagingRig::all, true);
  EXPECT_EQ(paging.read({4_KiB}), 1);
}

TEST(Advice, KeepsPagesOnTheHostWithOrWithoutAFault) {
  for (const PageAdvice advice : {PageAdvice::PreferHost, PageAdvice::AccessedByDevice}) {
    PagingRig paging;
    paging.managed.advise(PagingRig::all, advice);
    EXPECT_EQ(paging.read({0, 0}), advice == PageAdvice::PreferHost ? 1 : 0);
    EXPECT_EQ(paging.rig.total("link.read_bytes"), 256);
    EXPECT_EQ(paging.rig.total("memory.migrated_in_bytes"), 0);
  }
}

TEST(Residence, TheAddressMapCountsEachSectorInEveryCycleWhereItIs) {
  PagingRig paging;
  paging.prefetch(2_MiB);
  const Cycle arrival = paging.rig.gpu.now();
  paging.rig.gpu.run(Moment{arrival + 1000});
  paging.rig.gpu.flush_sample();
  const auto& planes = paging.rig.gpu.schema().address_planes;
  const auto sum_of = [&](const std::string& name) {
    const auto plane = std::ranges::find(planes, name, &log::AddressPlane::name) - planes.begin();
    std::uint64_t sum = 0;
    for (const log::AddressFrame& frame : paging.rig.addresses) {
      const auto first = frame.counts.begin() + plane * frame.rows;
      sum = std::accumulate(first, first + frame.rows, sum);
    }
    return sum;
  };
  EXPECT_EQ(sum_of("on_device"), 2_MiB / 32 * 1000);
  EXPECT_EQ(sum_of("on_host"), 8_MiB / 32 * arrival + 6_MiB / 32 * 1000);
}

TEST(Residence, OutlivesACheckpoint) {
  PagingRig first, second;
  first.prefetch(4_MiB);
  Archive saving;
  first.rig.gpu.serialize(saving);
  const std::string saved = saving.take();
  Archive loading{saved};
  second.rig.gpu.serialize(loading);
  for (PagingRig* paging : {&first, &second}) EXPECT_EQ(paging->read({0, 3_MiB, 5_MiB}), 1);
  EXPECT_EQ(second.rig.gpu.now(), first.rig.gpu.now());
}

}  // namespace
}  // namespace warpsight::testing
