#include <algorithm>

#include "engine/exec/tensor_map.h"
#include "tests/exec/cases/rig.h"

namespace warpsight::testing {
namespace {

IN_BOTH_MODES(Memory);

std::uint32_t counting(std::uint32_t i) { return i + 1; }

TEST_P(Memory, AWarpSeesItsOwnStoresAtOnceWhateverTheirPattern) {
  const Words out = run({R"(xor.b32 %r1, %t, 21; mad.wide.u32 %x0, %r1, 4, %out;
    st.volatile.global.u32 [%x0], %t; st.volatile.global.u8 [%own+1], 5; ld.volatile.global.u32 %r2, [%own];
    st.global.u32 [%own+128], %r2;)"},
                        64);
  EXPECT_EQ(out, words_by(64, [](unsigned i) { return ((i % 32) ^ 21) + 0x500; }));
}

TEST_P(Memory, ALoadAfterTheSmsOwnReductionSeesIt) {
  const Words out = run(
      {R"(red.global.add.u32 [%out+128], 2; ld.volatile.global.u32 %r1, [%out+128]; st.global.u32 [%own], %r1;)"}, 33);
  EXPECT_EQ(out, Words(33, 64));
}

TEST_P(Memory, AtomicsOfAllSmsTakeTurns) {
  Words out = run({.body = "atom.global.add.u32 %r1, [%in], 1; st.global.u32 [%own], %r1;", .threads = 64, .blocks = 4},
                  256, upload({1}));
  std::ranges::sort(out);
  EXPECT_EQ(out, words_by(256, counting));
}

TEST_P(Memory, OneGenericLoadMayReachThreeSpaces) {
  const Words out = run({R"(.shared .b32 common; .local .b32 mine; st.shared.u32 [common], 2; st.local.u32 [mine], %t;
    mov.u64 %x0, common; cvta.shared.u64 %x0, %x0; mov.u64 %x1, mine; cvta.local.u64 %x1, %x1;
    setp.lt.u32 %p0, %t, 10; setp.lt.u32 %p1, %t, 20; selp.b64 %x2, %x0, %x1, %p1; selp.b64 %x2, %in, %x2, %p0;
    ld.u32 %r1, [%x2]; st.global.u32 [%own], %r1;)"},
                        32, upload({1}));
  EXPECT_EQ(out, words_by(32, [](unsigned i) { return i < 10 ? 1 : i < 20 ? 2 : i; }));
}

TEST_P(Memory, EachLaneIndexesALocalArrayOfItsOwn) {
  const Words out = run({R"(.local .align 4 .b8 array[32]; mov.u64 %x0, array; st.volatile.local.u32 [array+28], 0;
    and.b32 %r1, %t, 7; mad.wide.u32 %x1, %r1, 4, %x0; st.volatile.local.u32 [%x1], %t; st.volatile.local.u8 [%x1+3], 200;
    ld.volatile.local.u32 %r2, [%x1]; ld.volatile.local.s8 %r3, [array+31]; add.u32 %r2, %r2, %r3; st.global.u32 [%own], %r2;)"},
                        32);
  EXPECT_EQ(out, words_by(32, [](unsigned i) { return (200U << 24) + i - (i % 8 == 7 ? 56 : 0); }));
}

TEST_P(Memory, AnAsynchronousCopyFillsWithZerosForLanesThatReadNothing) {
  const Words out = run({R"(.shared .align 16 .b8 tile[512]; mov.u32 %r1, tile; mad.lo.u32 %r1, %t, 16, %r1;
    st.volatile.shared.u32 [%r1+12], 9; setp.lt.u32 %p0, %t, 2; selp.u32 %r2, 16, 0, %p0; mad.wide.u32 %x0, %t, 16, %in;
    cp.async.cg.shared.global [%r1], [%x0], 16, %r2; cp.async.wait_all; ld.shared.u32 %r3, [%r1+12]; st.global.u32 [%own], %r3;)"},
                        4, upload(words_by(8, counting)));
  EXPECT_EQ(out, (Words{4, 8, 0, 0}));
  EXPECT_TRUE(machine().take_reports().empty());
}

TEST_P(Memory, AStoreByARunOfLanesLeavesItsNeighboursAlone) {
  const Words out = run({R"(sub.u32 %r1, %t, 5; setp.lt.u32 %p0, %r1, 9; @%p0 ld.global.u32 %r2, [%in];
    @%p0 add.u32 %r2, %r2, %t; @%p0 st.global.u32 [%own], %r2;)"},
                        32, upload({100}));
  EXPECT_EQ(out, words_by(32, [](unsigned i) { return i - 5 < 9 ? 100 + i : 0; }));
}

constexpr const char* mbarrier_setup = R"(.shared .align 1024 .b8 tile[1024]; .shared .b64 full; setp.eq.u32 %p0, %t, 0;
    @%p0 mbarrier.init.shared.b64 [full], 1; barrier.cluster.arrive; barrier.cluster.wait;)";
constexpr const char* wait_and_copy_out = R"(
    WAIT: mbarrier.try_wait.parity.shared.b64 %p1, [full], 0; @!%p1 bra WAIT;
    mov.u32 %r8, tile; mad.lo.u32 %r8, %t, 4, %r8; ld.shared.u32 %r9, [%r8]; st.global.u32 [%own], %r9;
    barrier.cluster.arrive; barrier.cluster.wait;)";

TEST_P(Memory, AMulticastCopyFillsEveryBlockOfTheCluster) {
  const std::string copy = R"(@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [full], 256; setp.eq.and.u32 %p2, %b, 1, %p0;
    @%p2 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [tile], [%in], 256, [full], 3;)";
  const Words out = run({.body = mbarrier_setup + copy + wait_and_copy_out, .threads = 64, .blocks = 2, .cluster = 2},
                        128, upload(words_by(64, counting)));
  EXPECT_EQ(out, words_by(128, [](unsigned i) { return i % 64 + 1; }));
}

TEST_P(Memory, AnAsynchronousStoreSignalsTheBlockThatItReaches) {
  const std::string store = R"(@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [full], 128; xor.b32 %r1, %b, 1;
    mov.u32 %r2, tile; mad.lo.u32 %r2, %t, 4, %r2; mapa.shared::cluster.u32 %r2, %r2, %r1;
    mov.u32 %r3, full; mapa.shared::cluster.u32 %r3, %r3, %r1;
    st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%r2], %b, [%r3];)";
  const Words out = run({.body = mbarrier_setup + store + wait_and_copy_out, .blocks = 2, .cluster = 2}, 64);
  EXPECT_EQ(out, words_by(64, [](unsigned i) { return 1 - i / 32; }));
}

// As an H100 does it: a row of 32 bytes takes a span of 64, and every second pair of rows has its pieces exchanged.
TEST_P(Memory, ATensorCopySwizzlesItsRowsAndFillsWhatLiesOutside) {
  const exec::TensorMap map{.data_type = 7,
                            .rank = 2,
                            .swizzle = 2,
                            .fills_with_nan = true,
                            .address = upload(words_by(36, counting)),
                            .sizes = {12, 3},
                            .strides = {48},
                            .box = {8, 4},
                            .element_strides = {1, 1}};
  const std::string copy = R"(mov.u32 %r1, tile; mad.lo.u32 %r1, %t, 4, %r1; st.shared.u32 [%r1], 0; bar.sync 0;
    @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [full], 128; mov.u32 %r2, 8; mov.u32 %r3, 0;
    @%p0 cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%in, {%r2, %r3}], [full];)";
  const Words out =
      run({.body = mbarrier_setup + copy + wait_and_copy_out, .threads = 64}, 48, upload(&map, sizeof map));
  constexpr std::uint32_t n = 0x7ff77ff7;
  // clang-format off
  EXPECT_EQ(out, (Words{9, 10, 11, 12, n, n, n, n, 0, 0, 0, 0, 0, 0, 0, 0,
                        21, 22, 23, 24, n, n, n, n, 0, 0, 0, 0, 0, 0, 0, 0,
                        n, n, n, n, 33, 34, 35, 36, 0, 0, 0, 0, 0, 0, 0, 0}));
  // clang-format on
}

TEST_P(Memory, BulkReductionsOfSeveralBlocksAddUp) {
  const Words out = run({.body = R"(.shared .align 16 .b8 tile[128]; mov.u32 %r1, tile; mad.lo.u32 %r1, %t, 4, %r1;
    st.shared.u32 [%r1], %t; fence.proxy.async; bar.sync 0; setp.eq.u32 %p0, %t, 0;
    @%p0 cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%out], [tile], 128;
    cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;)",
                         .blocks = 3},
                        32);
  EXPECT_EQ(out, words_by(32, [](unsigned i) { return 3 * i; }));
}

using Windows = ExecTest;
INSTANTIATE_TEST_SUITE_P(, Windows, ::testing::Values(Mode::Windowed), mode_name);

TEST_P(Windows, AnotherSmSeesAStoreOnlyFromTheEdge) {
  // The driver runs SM 0 first, so memory written at once would show through.
  const Words out = run({.body = R"(setp.eq.u32 %p0, %b, 0; @%p0 st.volatile.global.u32 [%in], 9;
    ld.volatile.global.u32 %r1, [%in]; st.global.u32 [%own], %r1;)",
                         .threads = 1,
                         .blocks = 2},
                        2, upload({1}));
  EXPECT_EQ(out, (Words{9, 1}));
}

TEST_P(Windows, TheLaterOfTwoStoresInAWindowWinsWhicheverSmMadeIt) {
  for (const std::string late : {"0", "1"}) {
    const std::string body = "setp.eq.u32 %p0, %b, " + late + R"(; add.u32 %r1, %b, 10;
      @!%p0 st.volatile.global.u32 [%out], %r1; @%p0 st.volatile.global.u32 [%out], %r1;)";
    EXPECT_EQ(run({.body = body, .threads = 1, .blocks = 2}, 1)[0], 10 + std::stoul(late));
  }
}

TEST_P(Windows, AnAccessReportsTheLanesWhoseGuardHoldsAndTheirAddresses) {
  std::vector<isa::Access> loads;
  observer = [&](const isa::Instruction& instruction, const isa::Step& step) {
    if (instruction.kind == isa::Kind::Load && step.access.space == isa::Space::Global) loads.push_back(step.access);
  };
  const Address in = upload(Words(256));
  run({R"(setp.lt.u32 %p0, %t, 4; mad.wide.u32 %x0, %t, 24, %in; @%p0 ld.u64 %x1, [%x0+8]; @%p0 st.global.u64 [%out], %x1;)"},
      0, in);
  ASSERT_EQ(loads.size(), 1);
  EXPECT_EQ(loads[0].lanes, 0xf);
  EXPECT_EQ(loads[0].bytes, 8);
  EXPECT_EQ(loads[0].addresses[3], in + 80);
}

TEST(DeviceMemory, FreedMemoryIsGivenOutAgainAsZeros) {
  exec::DeviceMemory memory{1_MiB};
  const Address first = memory.allocate(600_KiB, exec::MemoryKind::Device, "a")->address;
  EXPECT_EQ(memory.allocate(600_KiB, exec::MemoryKind::Device, "b"), nullptr);
  *memory.host(first + 300_KiB) = std::byte{1};
  ASSERT_TRUE(memory.free(first));
  EXPECT_FALSE(memory.free(first));
  EXPECT_EQ(memory.allocate(600_KiB, exec::MemoryKind::Device, "b")->address, first);
  EXPECT_EQ(*memory.host(first + 300_KiB), std::byte{0});
}

TEST_P(Memory, AnAtomicThroughAGenericAddressMayReachLocalMemory) {
  EXPECT_EQ(run({".local .u32 own; st.local.u32 [own], %t; cvta.local.u64 %x0, own; atom.add.u32 %r0, [%x0], 10;"
                 "ld.local.u32 %r1, [own]; mad.lo.u32 %r0, %r0, 100, %r1; st.global.u32 [%own], %r0;"},
                3),
            (Words{10, 111, 212}));
}

TEST_P(Memory, AMultimemAddressHasOneCopy) {
  const TestKernel kernel{
      ".reg .b16 h<8>; multimem.ld_reduce.global.add.v8.f16 {h0, h1, h2, h3, h4, h5, h6, h7}, [%in];"
      "multimem.st.global.v8.f16 [%out], {h4, h5, h6, h7, h0, h1, h2, h3};"
      "multimem.red.relaxed.sys.global.add.u32 [%out], 10;",
      1};
  EXPECT_EQ(run(kernel, 4, upload({1, 2, 3, 4})), (Words{13, 4, 1, 2}));
}

}  // namespace
}  // namespace warpsight::testing
