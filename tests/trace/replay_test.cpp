#include "logformat/report/stats.h"
#include "logformat/tables.h"
#include "tests/trace/replaying.h"

namespace warpsight::testing {
namespace {

const std::string cold_load = "0000 ffffffff 1 R4 LDG.E.128 1 R2 16 1 0x10000 16";

TEST_F(TraceReplay, TheLastRegisterOfAQuadWaitsForItsLoad) {
  ASSERT_EQ(replay({{{{cold_load, "0010 ffffffff 1 R9 FADD 1 R8 0", "0020 ffffffff 1 R9 FADD 1 R7 0"}}}}).status, 0);
  EXPECT_LT(issued(0x10) - issued(0), 10);
  EXPECT_GT(issued(0x20) - issued(0), dram_trip);
  EXPECT_EQ(total("l1.load_sectors"), 16);
}

TEST_F(TraceReplay, DepbarWaitsForAllButTheLatestGroups) {
  ASSERT_EQ(replay({{{{"0000 ffffffff 0 LDGSTS.E.BYPASS.128 2 R0 R2 16 1 0x10000 16 0",
                       "0010 ffffffff 0 LDGDEPBAR 0 0 0", "0020 ffffffff 0 DEPBAR.LE 0 0 1",
                       "0030 ffffffff 0 NOP 0 0 0", "0040 ffffffff 0 DEPBAR.LE 0 0 0", "0050 ffffffff 0 EXIT 0 0 0"}}}})
                .status,
            0);
  EXPECT_LT(issued(0x30) - issued(0), 20);
  EXPECT_GT(issued(0x50) - issued(0), dram_trip);
}

TEST_F(TraceReplay, ABarrierHoldsLiveWarpsOnly) {
  const std::string use = "0010 ffffffff 1 R9 FADD 1 R4 0", end = "0040 ffffffff 0 EXIT 0 0";
  const std::string sync = "0020 ffffffff 0 BAR.SYNC 0 0";
  ASSERT_EQ(replay({{{{cold_load, use, sync, end},
                      {sync, end},
                      {end},
                      {},
                      {"0020 00000000 0 BAR.SYNC 0 0", end},
                      {"0030 ffffffff 0 BAR.ARV 0 0", end},
                      {"0020 0000ffff 0 BAR.SYNC 0 0", "0020 ffff0000 0 BAR.SYNC 0 0", end}}}})
                .status,
            0);
  for (const unsigned warp : {1, 6}) EXPECT_GT(issued(0x40, warp), issued(0x20, 0)) << warp;
  for (const unsigned warp : {2, 4, 5}) EXPECT_LT(issued(0x40, warp), issued(0x20, 0)) << warp;
  EXPECT_EQ(total("sm.warp_instructions"), 14);
}

TEST_F(TraceReplay, ExitEndsOnlyItsLanesAndEachSpaceIsCounted) {
  ASSERT_EQ(replay({{{{"0000 ffff0000 0 EXIT 0 0", "0010 0000ffff 0 RED.E.ADD 2 R2 R4 4 1 0x10000 4",
                       "0020 0000ffff 0 STL 2 R1 R4 4 1 0xfffc80 0", "0030 0000ffff 0 STL 2 R1 R4 4 1 0xfffc80 0",
                       "0040 0000ffff 1 R5 LDS 1 R0 4 1 0x0 128", "0050 0000ffff 0 STG.E 2 R2 R4 4 1 0x20000 4",
                       "0060 0000ffff 0 STG.E 2 R2 R4 4 1 0x20000 4", "0070 0000ffff 0 EXIT 0 0"}}}},
                   {"--set", "l2.partitions=1"}, "MemcpyHtoD,0x20000,64\n")
                .status,
            0);
  EXPECT_EQ(total("sm.thread_instructions"), 8 * 16);
  EXPECT_EQ(total("l2.atomic_sectors"), 2);
  EXPECT_EQ(total("l1.local_store_sectors"), 4);
  EXPECT_EQ(total("shared.bank_conflicts"), 15);
  // The second of two equal stores finds its line.
  EXPECT_EQ(total("l1.local_store_hits"), 2);
  EXPECT_EQ(total("l1.store_hits"), 2);
  // The two leave the SM as one, and the copy left their sectors in L2.
  EXPECT_EQ(total("l2.write_hits"), 2);
}

TEST_F(TraceReplay, AnAtomicsResultComesFromL2OrFromSharedMemory) {
  ASSERT_EQ(replay({{{{"0000 ffffffff 1 R4 ATOMS.ADD 2 R0 R1 4 1 0x0 4", "0010 ffffffff 1 R5 FADD 1 R4 0",
                       "0020 ffffffff 0 ATOMG.E.ADD.STRONG.GPU 3 R6 R2 R1 4 1 0x10000 4",
                       "0030 ffffffff 1 R7 FADD 1 R6 0"}}}})
                .status,
            0);
  EXPECT_GT(issued(0x10) - issued(0), 20);
  EXPECT_LT(issued(0x10) - issued(0), 100);
  EXPECT_GT(issued(0x30) - issued(0x20), dram_trip);
  EXPECT_EQ(total("l2.atomic_sectors"), 4);
}

TEST_F(TraceReplay, AMatrixProductRunsOnTheTensorUnitAndFillsAQuad) {
  ASSERT_EQ(replay({{{{"0000 ffffffff 1 R8 HMMA.16816.F32 3 R0 R4 R8 0", "0010 ffffffff 1 R20 FADD 1 R12 0",
                       "0020 ffffffff 1 R21 FADD 1 R11 0"}}}},
                   {"--set", "sm.units.tensor.latency=200"})
                .status,
            0);
  EXPECT_LT(issued(0x10) - issued(0), 20);
  EXPECT_GE(issued(0x20) - issued(0), 200);
  EXPECT_EQ(total("sm.tensor_flops"), 2 * 16 * 8 * 16);
}

TEST_F(TraceReplay, HopperCopiesMoveTheirBytesAndProductsAreWaitedFor) {
  const Outcome outcome =
      replay({{.warps = {{"0000 ffffffff 0 UTMALDG.2D 0 32 0x400 0 128 0 4 0x10000 4 32 32 4096 0 0 NoVal",
                          "0010 ffffffff 1 R24 HGMMA.64x256x16.F32 1 UR4 1 0 0 0 NoVal",
                          "0020 ffffffff 0 WARPGROUP.DEPBAR.LE 0 0 0 0 NoVal", "0030 ffffffff 0 EXIT 0 0 0 0 NoVal"}},
               .version = 6}});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(total("l1.bulk_load_sectors"), 4);
  EXPECT_EQ(total("sm.tensor_flops"), 2 * 16 * 256 * 16);
  EXPECT_GE(issued(0x30) - issued(0x10), 128);  // 32 groups of 8 columns, 4 cycles each
}

TEST_F(TraceReplay, StreamsRunInOrderAndOverlapEachOther) {
  const KernelText first{.warps = {{cold_load}}, .stream = "94000000000001"},
      other{.warps = {{cold_load}}, .stream = "7"};
  ASSERT_EQ(replay({first, first, other}, {}, "MemcpyHtoD,0x10000,512\n").status, 0);
  const log::Catalog run = catalog();
  ASSERT_EQ(run.kernels.size(), 3);
  EXPECT_EQ(run.kernels[0].name, "demo()");
  EXPECT_EQ(run.kernels[0].start_cycle, run.copies.at(0).end_cycle);
  EXPECT_EQ(run.kernels[1].start_cycle, run.kernels[0].end.end_cycle);
  EXPECT_EQ(run.kernels[2].start_cycle, run.kernels[0].start_cycle);
  EXPECT_EQ(run.kernels[2].stream, 2);
  EXPECT_EQ(run.programs.size(), 1);
  EXPECT_EQ(total("copy.bytes"), 512);
  log::Reader reader{log_path()};
  EXPECT_EQ(reader.layout().sum(log::buffer_table(reader).at(0).counts, "l1.load_sectors"), 3 * 16);
}

TEST_F(TraceReplay, LinesAreProgramCounters) {
  ASSERT_EQ(replay({{.warps = {{cold_load, "01a0 0000000f 1 R9 FADD 1 R4 0"}}, .blocks = 3}}).status, 0);
  log::Reader reader{log_path()};
  const std::vector<log::LineRow> lines = log::line_table(reader);
  ASSERT_EQ(lines.size(), 2);
  EXPECT_EQ(lines[1].line, 0x1a0);
  EXPECT_EQ(reader.layout().sum(lines[1].counts, "sm.thread_instructions"), 3 * 4);
  const std::string text = log::stats_text(reader, {.by = log::StatsQuery::By::Line});
  EXPECT_TRUE(contains(text, "demo+0x01a0") && contains(text, "FADD R9, R4")) << text;
}

TEST_F(TraceReplay, AKernelThatIsLeftOutIsNotReadAndABadOneEndsTheRun) {
  const std::vector<KernelText> kernels{{{{cold_load}}}, {{{"0000 ffffffff 0 TTU 0 0"}}}};
  EXPECT_EQ(replay(kernels, {"--kernels", "0"}).status, 0);
  EXPECT_EQ(replay(kernels, {"--max-kernels", "1"}).status, 0);
  EXPECT_EQ(catalog().status, log::Status::Limited);

  const Outcome refused = replay(kernels);
  EXPECT_EQ(refused.status, 2);
  EXPECT_TRUE(contains(refused.err, "kernel-1.traceg:18: no execution unit takes the opcode TTU"));
  EXPECT_EQ(catalog().status, log::Status::Failed);
  EXPECT_EQ(total("sm.warp_instructions"), 1);

  const std::string advice = refused.err.substr(refused.err.find("  [sm.units"));
  EXPECT_EQ(replay(kernels, {"--gpu", folder.write("unit.toml", advice)}).status, 0);
}

TEST_F(TraceReplay, NeedsNoDeviceMemory) {
  Words words{"sh", "-c", "ulimit -v 4000000 && exec \"$@\"", "sh"};
  const Words command = run_command({folder.write("kernel.traceg", KernelText{{{cold_load}}}.text())});
  words.insert(words.end(), command.begin(), command.end());
  const Outcome outcome = execute(words);
  if (contains(outcome.err, "Sanitizer")) GTEST_SKIP() << "a sanitizer needs more address space";
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST_F(TraceReplay, TheGpgpusimReportAgreesWithTheLog) {
  const Outcome outcome = replay({{{{cold_load}}}, {{{cold_load}}}},
                                 {"--report", "gpgpusim", "--set", "l2.partitions=1"}, "MemcpyHtoD,0x0,64\n");
  const log::Catalog run = catalog();
  const std::string last = outcome.out.substr(outcome.out.rfind("kernel_name"));
  for (const std::string& line :
       Words{"kernel_name = _Z4demov \nkernel_launch_uid = 2 \n",
             "gpu_sim_cycle = " + std::to_string(run.kernels[1].cycles()) + '\n',
             "gpu_tot_sim_cycle = " + std::to_string(run.kernels[0].cycles() + run.kernels[1].cycles()) + '\n',
             "gpu_sim_insn = 32\n", "gpu_tot_sim_insn = 64\n", "gpu_occupancy = 1.5625%",
             "\tTotal_core_cache_stats_breakdown[GLOBAL_ACC_R][TOTAL_ACCESS] = 32\n",
             "\tL2_cache_stats_breakdown[GLOBAL_ACC_R][HIT] = 16\n"}) {
    EXPECT_TRUE(contains(last, line));
  }
  EXPECT_TRUE(outcome.out.ends_with("GPGPU-Sim: *** exit detected ***\n"));
  EXPECT_EQ(replay({{{{cold_load}}}}, {"--report", "nsight"}).status, 2);
}

TEST_F(TraceReplay, ThePublishedTracesHaveTheirCountsOnThePublishedConfigurations) {
  const auto shared = source_dir() / "../shared";
  if (!std::filesystem::exists(shared / "traces")) GTEST_SKIP() << "needs ../shared";
  const std::tuple<const char*, const char*, unsigned, unsigned, unsigned> cases[] = {
      {"sm61-matmul", "SM6_TITANX", 1, 4416, 139264},    {"sm70-pytorch-step", "SM7_QV100", 11, 63054, 1362942},
      {"sm61-matmul", "SM7_TITANV", 1, 4416, 139264},    {"sm61-matmul", "SM75_RTX2060", 1, 4416, 139264},
      {"sm80-vectoradd", "SM80_A100", 1, 26601, 801056}, {"sm80-vectoradd", "SM86_RTX3070", 1, 26601, 801056},
      {"sm90-mlp", "SM90_H100", 33, 79040, 2318848}};
  for (const auto& [name, gpu, kernels, warp_instructions, thread_instructions] : cases) {
    const Outcome outcome = run(
        {"--threads", "2", "--gpu", shared / "gpgpusim/configs" / gpu / "gpgpusim.config", shared / "traces" / name});
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_TRUE(contains(outcome.err, "have no effect here"));
    EXPECT_EQ(catalog().kernels.size(), kernels) << name;
    EXPECT_EQ(total("sm.warp_instructions"), warp_instructions) << name;
    EXPECT_EQ(total("sm.thread_instructions"), thread_instructions) << name;
  }
}

}  // namespace
}  // namespace warpsight::testing
