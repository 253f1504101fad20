#include "engine/exec/observer.h"

#include <algorithm>
#include <iterator>

#include "engine/lower/program.h"
#include "tests/exec/cases/rig.h"
#include "tests/exec/driver/whole_observer.h"

namespace warpsight::testing {
namespace {

using exec::SyncEvent;
using exec::Verb;
using exec::WarpAccess;
using isa::Space;
using Kind = SyncEvent::Kind;
using Kinds = std::vector<Kind>;

/// A WarpAccess, whose pointers last only for the call.
struct Seen : WarpAccess {
  std::uint64_t block = 0;
  std::array<Address, warp_size> addresses{};
  unsigned tile_pieces = 0;
};

/// Keeps every event. A launch is gone by the time that a test looks, so source lines are looked up at once.
class Observed : public ExecTest, private WholeObserver {
 protected:
  Observed() {
    options.observer = this;
    options.optimize = false;
  }

  std::vector<Seen> accesses_on(unsigned line) const {
    std::vector<Seen> found;
    for (const auto& [at, access] : accesses) {
      if (at == line) found.push_back(access);
    }
    return found;
  }

  std::vector<SyncEvent> all(Kind kind) const {
    std::vector<SyncEvent> found;
    for (const auto& [block, event] : syncs) {
      if (event.kind == kind) found.push_back(event);
    }
    return found;
  }

  /// What happened in the first block.
  Kinds kinds() const {
    Kinds found;
    for (const auto& [block, event] : syncs) {
      if (block == 0) found.push_back(event.kind);
    }
    return found;
  }

  std::vector<std::pair<unsigned, Seen>> accesses;
  std::vector<std::pair<std::uint64_t, SyncEvent>> syncs;
  unsigned edges = 0;

 private:
  void access(const exec::ObservedBlock& block, const WarpAccess& made) override {
    Seen seen{made, block.launch_index()};
    for (unsigned lane = 0; made.tiles == nullptr && lane < warp_size; ++lane)
      seen.addresses[lane] = made.address(lane);
    if (made.tiles != nullptr) made.tiles->each_piece([&](Address) { ++seen.tile_pieces; });
    const lower::Program& program = block.observed_launch().request().kernel->program();
    accesses.emplace_back(program.instructions.at(made.site.instruction).shown.line, seen);
  }
  void sync(const exec::ObservedBlock& block, const SyncEvent& event) override {
    syncs.emplace_back(block.launch_index(), event);
  }
  void edge() override { ++edges; }
};
INSTANTIATE_TEST_SUITE_P(, Observed, ::testing::Values(Mode::Untimed, Mode::Windowed), mode_name);

/// What an access is, apart from its addresses.
auto outline(const WarpAccess& access) { return std::tuple{access.space, access.verb, access.lanes, access.bytes}; }
auto outline(Space space, Verb verb, LaneMask lanes, std::uint32_t bytes) {
  return std::tuple{space, verb, lanes, bytes};
}

TEST_P(Observed, AnAccessSaysWhoMadeItAndWhere) {
  const Address in = upload(Words(256));
  run({.body = "setp.eq.u32 %p0, %b, 1; setp.ge.and.u32 %p0, %t, 60, %p0; mad.wide.u32 %x0, %t, 16, %in;\n"
               "@%p0 ld.acquire.gpu.global.u64 %x1, [%x0+8];",
       .threads = 64,
       .blocks = 2},
      0, in);

  ASSERT_EQ(accesses.size(), 1);
  const auto& [line, load] = accesses[0];
  EXPECT_EQ(line, 2);
  EXPECT_EQ(outline(load), outline(Space::Global, Verb::Load, 0xf0000000, 8));
  EXPECT_EQ(load.addresses[29], in + 61 * 16 + 8);
  EXPECT_EQ(load.block, 1);
  EXPECT_EQ(load.site.warp, 1);
  EXPECT_EQ(edges != 0, GetParam() == Mode::Windowed);
}

TEST_P(Observed, OneGenericLoadGivesAnAccessForEachSpace) {
  run({"mov.u64 %x0, common; cvta.shared.u64 %x0, %x0; .local .b32 mine[2]; cvta.local.u64 %x1, mine;"
       "setp.lt.u32 %p0, %t, 8; setp.lt.u32 %p1, %t, 16; selp.b64 %x2, %x0, %x1, %p1; selp.b64 %x2, %in, %x2, %p0;\n"
       "ld.volatile.u32 %r1, [%x2+4];",
       32, 1, 1, ".shared .b32 common[2];"},
      0, upload({1, 2}));

  const auto loads = accesses_on(2);
  ASSERT_EQ(loads.size(), 3);
  EXPECT_EQ(outline(loads[0]), outline(Space::Global, Verb::Load, 0xff, 4));
  EXPECT_EQ(outline(loads[1]), outline(Space::Shared, Verb::Load, 0xff00, 4));
  EXPECT_EQ(outline(loads[2]), outline(Space::Local, Verb::Load, 0xffff0000, 4));
  EXPECT_EQ(loads[1].addresses[8], 4);
  EXPECT_EQ(loads[2].addresses[16], 4);
}

TEST_P(Observed, EachTripOfALoopIsAnAccessOfItsOwn) {
  run({"mov.u32 %r1, 0; AGAIN: setp.eq.u32 %p0, %t, %r1;\n@%p0 st.global.u32 [%own], 1;\n"
       "add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, 3; @%p1 bra AGAIN;"},
      0);

  Words lanes;
  for (const WarpAccess& store : accesses_on(2)) lanes.push_back(store.lanes);
  EXPECT_EQ(lanes, (Words{1, 2, 4}));
}

TEST_P(Observed, ALoadThatWaitsForTheEdgeIsReportedOnce) {
  run({"red.global.add.u32 [%out], 2;\nld.volatile.global.u32 %r1, [%out];"}, 0);

  ASSERT_EQ(accesses.size(), 2);
  EXPECT_EQ(outline(accesses[0].second), outline(Space::Global, Verb::Atomic, all_lanes, 4));
  EXPECT_EQ(outline(accesses[1].second), outline(Space::Global, Verb::Load, all_lanes, 4));
}

TEST_P(Observed, NeitherAnOverrunOfSharedMemoryNorAFaultIsReported) {
  fault_of({".shared .b32 word; st.shared.u32 [word+8], 1; st.shared.u32 [word], 1;\nst.global.u32 [%in], 1;"},
           exec::FaultKind::IllegalAddress);

  ASSERT_EQ(accesses.size(), 1);
  EXPECT_EQ(accesses[0].second.addresses[0], 0);
}

TEST_P(Observed, AnAsynchronousCopyReadsOnlyForSomeLanesAndThenIsAwaited) {
  for (const std::string bytes : {"16", "12"}) {  // Vector code takes only whole copies.
    accesses.clear();
    syncs.clear();
    run({".shared .align 16 .b8 tile[512]; mov.u32 %r1, tile; mad.lo.u32 %r1, %t, 16, %r1; setp.lt.u32 %p0, %t, 2;"
         "selp.u32 %r2, " +
         bytes +
         ", 0, %p0; mad.wide.u32 %x0, %t, 16, %in;\n"
         "cp.async.cg.shared.global [%r1], [%x0], 16, %r2; cp.async.commit_group; cp.async.wait_group 3; "
         "cp.async.wait_all;"},
        0, upload(Words(8)));

    const auto copy = accesses_on(2);
    ASSERT_EQ(copy.size(), 2);
    EXPECT_EQ(outline(copy[0]), outline(Space::Global, Verb::Load, 3, std::stoi(bytes)));
    EXPECT_EQ(outline(copy[1]), outline(Space::Shared, Verb::Store, all_lanes, 16));
    ASSERT_EQ(kinds(), (Kinds{Kind::Commit, Kind::Wait, Kind::Commit, Kind::Wait}));
    EXPECT_EQ(all(Kind::Wait)[0].count, 3);
    EXPECT_EQ(all(Kind::Wait)[1].count, 0);
  }
}

TEST_P(Observed, ABulkLoadIsTwoRangesAndTheLifeOfAnMbarrier) {
  const Address in = upload(Words(64));
  run({".shared .align 16 .b8 tile[256]; .shared .b64 full; mbarrier.init.shared.b64 [full], 1;"
       "mbarrier.arrive.expect_tx.shared.b64 _, [full], 256;\n"
       "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%in], 256, [full];\n"
       "WAIT: mbarrier.try_wait.parity.shared.b64 %p1, [full], 0; @!%p1 bra WAIT; mbarrier.inval.shared.b64 [full];",
       1},
      0, in);

  const auto copy = accesses_on(2);
  ASSERT_EQ(copy.size(), 2);
  EXPECT_EQ(outline(copy[0]), outline(Space::Global, Verb::Load, 1, 256));
  EXPECT_EQ(outline(copy[1]), outline(Space::Shared, Verb::Store, 1, 256));
  EXPECT_EQ(copy[0].addresses[0], in);
  ASSERT_EQ(kinds(), (Kinds{Kind::MbarrierInit, Kind::MbarrierArrive, Kind::MbarrierAttach, Kind::MbarrierSignal,
                            Kind::MbarrierComplete, Kind::MbarrierPass}));
  EXPECT_EQ(all(Kind::MbarrierAttach)[0].bytes, 256);
  EXPECT_EQ(copy[1].mbarrier.value().offset, all(Kind::MbarrierInit)[0].barrier);
  EXPECT_EQ(all(Kind::MbarrierComplete)[0].barrier, all(Kind::MbarrierInit)[0].barrier);
}

TEST_P(Observed, ABulkReductionIsReportedOnceThoughItWaitsForTheEdge) {
  run({".shared .align 16 .b8 tile[128]; fence.proxy.async;\n"
       "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%out], [tile], 128;"
       "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;",
       1},
      0);

  const auto copy = accesses_on(2);
  ASSERT_EQ(copy.size(), 2);
  EXPECT_EQ(outline(copy[0]), outline(Space::Shared, Verb::Load, 1, 128));
  EXPECT_EQ(outline(copy[1]), outline(Space::Global, Verb::Atomic, 1, 128));
  ASSERT_EQ(kinds(), (Kinds{Kind::Fence, Kind::Commit, Kind::Wait}));
  EXPECT_EQ(all(Kind::Wait)[0].group, isa::Group::BulkCopy);
}

TEST_P(Observed, AWarpgroupProductReadsItsTilesBeforeACommitAndAWait) {
  run({".shared .align 128 .b8 tile[128]; mov.u64 %x0, tile; wgmma.fence.sync.aligned;\n"
       "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3}, %x0, %x0, 0, 1, 1, 0, 0;\n"
       "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; st.global.f32 [%own], %f3;",
       128},
      0);

  // Each of the four warps reads its 16 x 16 halves of A, and all 16 x 8 of B.
  unsigned bytes = 0;
  for (const Seen& read : accesses_on(2)) bytes += read.tile_pieces * read.bytes;
  EXPECT_EQ(bytes, 4 * 2 * (16 * 16 + 16 * 8));
  for (const Kind kind : {Kind::Commit, Kind::Wait}) {
    ASSERT_EQ(all(kind).size(), 4);
    EXPECT_EQ(all(kind)[0].group, isa::Group::AsyncMath);
  }
}

TEST_P(Observed, MatricesAreMovedARowForEachLane) {
  run({".shared .align 16 .b8 tile[512]; mov.u32 %r1, tile; mad.lo.u32 %r1, %t, 16, %r1;\n"
       "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r2, %r3}, [%r1];\n"
       "stmatrix.sync.aligned.m8n8.x1.shared.b16 [%r1], {%r3};"},
      0);

  ASSERT_EQ(accesses.size(), 2);
  EXPECT_EQ(outline(accesses[0].second), outline(Space::Shared, Verb::Load, 0xffff, 16));
  EXPECT_EQ(outline(accesses[1].second), outline(Space::Shared, Verb::Store, 0xff, 16));
  EXPECT_EQ(accesses[0].second.addresses[15], 240);
}

TEST_P(Observed, AFilterReadsEachOfItsFourTexels) {
  const Address texels = upload(Words(8));
  const exec::Texture filtered{.image = {texels, 4, 2, 1, 16}, .linear_filter = true};
  run({"tex.2d.v4.f32.f32 {%f0, %f1, %f2, %f3}, [%in, {1.75, 1.0}];\nst.global.f32 [%own], %f0;"}, 0,
      machine().create_texture(filtered));

  Words offsets;
  for (const Seen& read : accesses_on(1)) offsets.push_back(read.addresses[31] - texels);
  EXPECT_EQ(offsets, (Words{4, 8, 20, 24}));
}

TEST_P(Observed, PrintfReadsItsFormat) {
  run({"cvta.global.u64 %x0, text; mov.u64 %x1, 0; call (%r1), vprintf, (%x0, %x1);", 1, 1, 1,
       ptx_text("text", "hi") + ".extern .func (.reg .b32 r) vprintf(.reg .b64 format, .reg .b64 values);"},
      0);

  EXPECT_EQ(accesses_on(1).size(), 3) << "two letters and their end";
}

TEST_P(Observed, ABarrierCompletesAfterItsArrivalsAndNamesWhoWaited) {
  run({"setp.lt.u32 %p0, %t, 32; @%p0 bar.arrive 3, 96; @!%p0 bar.sync 3, 96;", 96}, 0);

  ASSERT_EQ(kinds(), (Kinds{Kind::BarrierArrive, Kind::BarrierComplete}));
  EXPECT_EQ(all(Kind::BarrierArrive)[0].barrier, 3);
  EXPECT_EQ(all(Kind::BarrierComplete)[0].barrier, 3);
  EXPECT_EQ(all(Kind::BarrierComplete)[0].warps, 0b110);
}

TEST_P(Observed, EachHalfOfAWarpMeetsOnItsOwn) {
  run({"setp.lt.u32 %p0, %t, 16; selp.b32 %r1, 0xffff, 0xffff0000, %p0; shfl.sync.bfly.b32 %r2, %t, 1, 31, %r1;"
       "st.global.u32 [%own], %r2;",
       24},
      0);

  const auto meetings = all(Kind::PartialMeeting);
  ASSERT_EQ(meetings.size(), 2);
  EXPECT_EQ(meetings[0].lanes, 0xffff);
  EXPECT_EQ(meetings[1].named, 0xffff0000);
  EXPECT_EQ(meetings[1].present, 0x00ff0000);
}

TEST_P(Observed, TheNextEventSaysThatLanesOnTwoPathsHaveMet) {
  run({"st.global.u32 [%own], 1; setp.lt.u32 %p0, %t, 4; @%p0 bra FEW; bar.warp.sync -1; bra DONE; FEW: bar.warp.sync "
       "-1;"
       "DONE: st.global.u32 [%own], 2; st.global.u32 [%own+128], 3;"},
      0);

  EXPECT_EQ(kinds(), Kinds{});
  ASSERT_EQ(accesses.size(), 3);
  EXPECT_FALSE(accesses[0].second.site.has_met);
  EXPECT_TRUE(accesses[1].second.site.has_met);
  EXPECT_FALSE(accesses[2].second.site.has_met);
}

TEST_P(Observed, AStoreToAnotherBlockNamesItsOwnerAndComesBetweenTheClustersBarriers) {
  run({.body = ".shared .b32 word; barrier.cluster.arrive; barrier.cluster.wait; xor.b32 %r1, %b, 1; mov.u32 %r2, word;"
               "mapa.shared::cluster.u32 %r2, %r2, %r1;\nst.shared::cluster.u32 [%r2], 1;\n"
               "barrier.cluster.arrive; barrier.cluster.wait;",
       .threads = 1,
       .blocks = 2,
       .cluster = 2},
      0);

  ASSERT_EQ(accesses.size(), 2);
  for (const Seen& store : accesses_on(2)) {
    EXPECT_EQ(outline(store), outline(Space::RemoteShared, Verb::Store, 1, 4));
    EXPECT_EQ(store.owner_rank, 1 - store.block);
  }
  const Kind arrive = Kind::ClusterArrive, leave = Kind::ClusterLeave;
  EXPECT_EQ(kinds(), (Kinds{arrive, leave, arrive, leave, Kind::ClusterExit}));
}

/// What the timing model is told by a kernel that has the instructions which exist only for an observer.
Words steps_issued(exec::ExecObserver* watching) {
  exec::Machine own{{.observer = watching}};
  const char* text = R"(.version 8.5
      .target sm_90a
      .address_size 64
      .visible .entry test() { .reg .b32 %r<3>; .shared .b32 word; mov.u32 %r0, %tid.x; fence.proxy.async;
        add.u32 %r1, %r0, 1; st.shared.u32 [word], %r1; membar.gl; cp.async.wait_all; bar.sync 0; ret; })";
  exec::LaunchRequest request{.kernel = own.load_module({{"test.ptx", text}}).kernel("test")};
  request.shape = {.block = {64}, .shared_bytes = 4};
  Words seen;
  run_to_end(own, *own.make_launch(request), Mode::Windowed, [&](const isa::Instruction&, const isa::Step& step) {
    seen.insert(seen.end(), {step.next.instruction, step.next.executed_ahead, step.access.lanes, step.woken});
  });
  return seen;
}

TEST(Observer, AnObserverChangesNothingThatTheTimingModelIsTold) {
  struct Counting final : WholeObserver {
    void access(const exec::ObservedBlock& /*block*/, const WarpAccess& /*access*/) override {}
    void sync(const exec::ObservedBlock& /*block*/, const SyncEvent& event) override {
      fences += event.kind == Kind::Fence ? 1 : 0;
    }
    unsigned fences = 0;
  } counting;

  EXPECT_EQ(steps_issued(&counting), steps_issued(nullptr));
  EXPECT_EQ(counting.fences, 4);
}

}  // namespace
}  // namespace warpsight::testing
