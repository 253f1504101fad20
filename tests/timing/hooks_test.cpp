// What policies are told, what they may choose, and how a wrong answer is refused.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "engine/api/observers.h"
#include "engine/api/placement.h"
#include "tests/helpers/errors.h"
#include "tests/timing/rig.h"

namespace warpsight::testing {
namespace {

using namespace timing;
using ::testing::ElementsAre;

/// What the policies below do or have seen. Each test starts with a new one.
struct Probe {
  std::vector<std::string> events;
  std::vector<Cycle> moments;
  std::vector<Address> code_addresses;
  std::function<WarpId(const SchedulerView&)> pick = [](const SchedulerView& warps) {
    return warps.oldest(warps.ready);
  };
  std::function<Line*(std::span<Line>)> victim = [](std::span<Line> set) { return &set.back(); };
  std::function<std::size_t(std::span<const LaunchState* const>)> next_launch = [](auto) { return 0; };
  std::function<unsigned(const SmRoom&, unsigned)> quota = [](const SmRoom&, unsigned) { return Placement::no_quota; };
  std::optional<unsigned> forced_sm;
  std::uint32_t answer = 0;  ///< For the set, the channel and the index in DRAM's queue.
} probe;

struct ProbeReplacement : Replacement, CacheWatcher {
  explicit ProbeReplacement(PolicyContext& context) : cache(context.cache()), launches(context.launches) {}
  void note(const std::string& what) {
    probe.events.push_back(what + ' ' + std::to_string(cache.set()) + '/' + std::to_string(cache.way()));
    probe.moments.push_back(cache.now());
  }
  void inserted(Line&, const CacheAccess& access) override {
    note("inserted");
    probe.code_addresses.push_back(launches.code_address(access.origin));
  }
  void hit(Line&, const CacheAccess&) override { note("hit"); }
  Line* victim(std::span<Line> set) override { return probe.victim(set); }
  void filled(const Line&, Sectors) override { note("filled"); }
  void evicted(const Line&) override { note("evicted"); }
  void flushed() override { probe.events.emplace_back("flushed"); }
  const CacheView& cache;
  const Launches& launches;
};

struct ProbeScheduler : WarpPolicy, CacheWatcher {
  explicit ProbeScheduler(PolicyContext& context) : gpu(context.config), sub_core(context.sub_core) {}
  WarpId pick(const SchedulerView& warps) override { return probe.pick(warps); }
  void accessed(const CacheAccess& access, bool hit) override {
    if (sub_core_of(access.origin, gpu) == sub_core) probe.events.emplace_back(hit ? "hit" : "miss");
  }
  const config::GpuConfig& gpu;
  unsigned sub_core;
};

struct ProbePlacement : Placement {
  std::size_t next_launch(const SmRoom&, std::span<const LaunchState* const> ready) override {
    return probe.next_launch(ready);
  }
  unsigned quota(const SmRoom& sms, unsigned sm) const override { return probe.quota(sms, sm); }
  std::optional<unsigned> place(const SmRoom& sms, std::uint64_t) override {
    for (unsigned sm = 0; !probe.forced_sm && sm < sms.count(); ++sm) {
      if (sms.fits(sm)) return sm;
    }
    return probe.forced_sm;
  }
};

struct ProbeIndexing : Indexing {
  void resize(std::uint32_t) override {}
  std::uint32_t set_of(LineNumber) const override { return probe.answer; }
};

struct ProbeMapping : AddressMapping {
  Place place(LineNumber line) const override { return {probe.answer, 0, line}; }
  RowAddress row_of(const Place&) const override { return {}; }
};

struct ProbeDramScheduler : DramScheduler {
  std::size_t pick(std::span<const DramAccess>, const Banks&, Ticks) override { return probe.answer; }
};

struct CountingPrefetcher : Prefetcher {
  explicit CountingPrefetcher(PolicyContext& context)
      : step(static_cast<unsigned>(context.setting({"step", "", 1, 1, 1000}))),
        reads(context.metrics, "reads", "reads", "", {.categories = {"miss", "hit"}}),
        tally(context.tally) {}
  void read(const CacheAccess& access, bool hit, std::vector<LineNumber>&) override {
    tally.add(reads[probe.answer + hit], access.origin, step);
  }
  unsigned step;
  Counter reads;
  Tally& tally;
};

const Registration<Replacement, ProbeReplacement> probe_replacement{"probe", ""};
const Registration<WarpPolicy, ProbeScheduler> probe_scheduler{"probe", ""};
const Registration<Placement, ProbePlacement> probe_placement{"probe", ""};
const Registration<Indexing, ProbeIndexing> probe_indexing{"probe", ""};
const Registration<AddressMapping, ProbeMapping> probe_mapping{"probe", ""};
const Registration<DramScheduler, ProbeDramScheduler> probe_dram_scheduler{"probe", ""};
const Registration<Prefetcher, CountingPrefetcher> counting_prefetcher{"counting", ""};

class Hooks : public ::testing::Test {
 protected:
  void SetUp() override { probe = {}; }

  static Script loads_of(std::initializer_list<unsigned> lines) {
    Script script;
    for (const unsigned line : lines) script.load(1, strided(data + Bytes{line} * 128)).use(1);
    return script;
  }

  static Script grid_of(std::uint32_t blocks, std::uint32_t stream) {
    Script script = loads_of({0});
    script.blocks = blocks;
    script.stream = stream;
    return script;
  }

  /// Of an L1 with two sets of two ways, in which one set fills up.
  static std::string refusal_with(const std::string& setting) {
    return input_error_of([&] {
      Rig({"sm.count=2", "l1.capacity=512", "l1.ways=2", "l1.indexing=modulo", setting}).run(loads_of({0, 2, 4}));
    });
  }
};

TEST_F(Hooks, ACachePolicyHearsWhenAndWhereLinesComeAndGo) {
  Rig rig({"sm.count=1", "l1.capacity=512", "l1.ways=2", "l1.indexing=modulo", "l1.replacement=probe"});
  rig.run(loads_of({1, 3, 1, 5}));
  EXPECT_THAT(probe.events, ElementsAre("inserted 1/0", "filled 1/0", "inserted 1/1", "filled 1/1", "hit 1/0",
                                        "evicted 1/1", "inserted 1/1", "filled 1/1"));
  EXPECT_TRUE(std::ranges::is_sorted(probe.moments));
  EXPECT_GE(probe.moments[0], rig.issued(0));
  EXPECT_GT(probe.moments[1], rig.issued(0) + rig.config.dram.latency);
  EXPECT_LT(probe.moments[1], rig.issued(1));
  probe.events.clear();
  rig.run(loads_of({0}));
  EXPECT_THAT(probe.events, ElementsAre("flushed", "inserted 0/0", "filled 0/0"));
}

TEST_F(Hooks, CodeAddressesTellInstructionsAndKernelsApart) {
  Rig rig({"sm.count=1", "l1.replacement=probe"});
  rig.run(loads_of({0, 1}));
  rig.run(loads_of({0, 1}));
  EXPECT_EQ(probe.code_addresses.at(1) - probe.code_addresses.at(0), 2 * isa::instruction_bytes);
  EXPECT_EQ(std::set(probe.code_addresses.begin(), probe.code_addresses.end()).size(), 4U);
}

TEST_F(Hooks, L1HasItsCapacityWhateverTheCarveOut) {
  for (const Bytes shared_bytes : {Bytes{0}, 200_KiB}) {
    for (const auto& [capacity, hits] : {std::pair{"l1.capacity=512", 4U}, {"l1.capacity=256", 0U}}) {
      Rig rig({"sm.count=1", capacity, "l1.ways=2", "l1.indexing=modulo"});
      Script script = loads_of({0, 1, 2, 3, 0});
      script.shared_bytes = shared_bytes;
      rig.run(script);
      EXPECT_EQ(rig.total("l1.load_hits"), hits) << capacity << ' ' << shared_bytes;
    }
  }
  EXPECT_TRUE(contains(input_error_of([] { Rig({"l1.capacity=1000"}); }), "multiple of one set"));
}

TEST_F(Hooks, ASchedulerSeesEachWarpsBlockAndNextInstruction) {
  std::set<std::tuple<std::uint64_t, unsigned, isa::Kind, Address>> seen;
  probe.pick = [&](const SchedulerView& warps) {
    const WarpState warp = warps[warps.oldest(warps.ready)];
    if (warp.next.kind == isa::Kind::Load)
      seen.emplace(warp.block, warp.warp_in_block, warp.next.kind, warp.code_address - warp.launch.code_address);
    return warps.oldest(warps.ready);
  };
  Script script;
  script.compute("NOP").load(1, strided(data)).use(1);
  script.blocks = script.warps = 2;
  Rig({"sm.count=1", "sm.scheduler=probe"}).run(script);
  const auto load_of = [](std::uint64_t block, unsigned warp) {
    return std::tuple{block, warp, isa::Kind::Load, Address{16}};
  };
  EXPECT_THAT(seen, ElementsAre(load_of(0, 0), load_of(0, 1), load_of(1, 0), load_of(1, 1)));
}

TEST_F(Hooks, ASchedulerHearsOfItsL1) {
  Rig({"sm.count=1", "sm.scheduler=probe"}).run(loads_of({0, 0, 1}));
  EXPECT_THAT(probe.events, ElementsAre("miss", "hit", "miss"));
}

TEST_F(Hooks, PlacementMasksSmsAndSetsQuotasByStream) {
  probe.quota = [](const SmRoom& sms, unsigned sm) { return sm == sms.launch().stream ? 1U : 0U; };
  Rig rig({"sm.count=4", "launch.placement=probe"});
  rig.launch(grid_of(3, 1));
  rig.launch(grid_of(3, 2));
  rig.finish();
  std::map<unsigned, Cycle> free_from;
  ASSERT_EQ(rig.blocks.size(), 6U);
  for (const log::BlockRecord& block : rig.blocks) {
    EXPECT_EQ(block.sm, block.kernel + 1);
    EXPECT_GE(block.start_cycle, std::exchange(free_from[block.sm], block.end_cycle));
  }
}

TEST_F(Hooks, PlacementChoosesWhichLaunchGoesNext) {
  probe.next_launch = [](std::span<const LaunchState* const> ready) { return ready.size() - 1; };
  Rig rig({"sm.count=1", "sm.max_blocks=1", "launch.placement=probe"});
  for (std::uint32_t stream = 0; stream < 3; ++stream) rig.launch(grid_of(1, stream));
  rig.finish();
  EXPECT_LT(rig.end_cycles[2], rig.end_cycles[1]);
  EXPECT_LT(rig.end_cycles[1], rig.end_cycles[0]);
}

TEST_F(Hooks, OnePolicyInBothCachesHasCountersAndSettingsForEach) {
  Rig rig({"l1.prefetcher=counting", "l2.prefetcher=counting", "policies.counting.step=10",
           "policies.l2.counting.step=100"});
  rig.run(loads_of({0, 0, 1}));
  EXPECT_EQ(rig.total("l1.counting.reads"), 3U * 10);
  EXPECT_EQ(rig.total("l2.counting.reads"), 2U * 100);
  EXPECT_EQ(rig.by_unit.at("l2.counting.reads").size(), rig.config.l2_slices());

  Rig alone({"l2.prefetcher=counting"});
  alone.run(loads_of({0, 0, 1}));
  EXPECT_EQ(alone.total("counting.reads"), 2U);
}

TEST_F(Hooks, AnAnswerThatIsOutOfRangeIsRefused) {
  probe.answer = 999;
  EXPECT_TRUE(contains(refusal_with("l1.indexing=probe"), "the indexing policy \"probe\" put a line in set 999"));
  EXPECT_TRUE(contains(refusal_with("dram.mapping=probe"), "put a line in channel 999"));
  EXPECT_TRUE(contains(refusal_with("dram.scheduler=probe"), "picked index 999"));
  EXPECT_TRUE(contains(refusal_with("l1.prefetcher=counting"), "has none with the number 999"));
  probe.forced_sm = 2;
  EXPECT_TRUE(contains(refusal_with("launch.placement=probe"), "to SM 2, which the chip does not have"));
  probe.next_launch = [](auto) { return 1; };
  EXPECT_TRUE(contains(refusal_with("launch.placement=probe"), "chose index 1 among 1"));
  probe.victim = [](std::span<Line> set) { return set.data() + set.size(); };
  EXPECT_TRUE(contains(refusal_with("l1.replacement=probe"), "outside the set"));
  probe.pick = [](const SchedulerView& warps) { return warps[7].warp_in_block; };
  EXPECT_TRUE(contains(refusal_with("sm.scheduler=probe"), "warp 7, which is not resident"));
}

TEST_F(Hooks, AnAnswerThatWouldHangTheRunIsRefused) {
  probe.pick = [](const SchedulerView&) { return no_warp; };
  EXPECT_TRUE(contains(refusal_with("sm.scheduler=probe"), "has let no warp of SM 0 issue"));
  probe.quota = [](const SmRoom&, unsigned) { return 0; };
  EXPECT_TRUE(contains(refusal_with("launch.placement=probe"), "though the chip is empty"));
  probe.victim = [](std::span<Line>) { return nullptr; };
  EXPECT_TRUE(contains(refusal_with("l1.replacement=probe"), "chose no victim"));
}

}  // namespace
}  // namespace warpsight::testing
