#include <gtest/gtest.h>

#include <algorithm>

#include "engine/config/load.h"
#include "tests/helpers/errors.h"
#include "tests/helpers/files.h"

namespace warpsight::testing {
namespace {

constexpr std::string_view small_chip = R"(# A comment, with a " in it
-gpgpu_compute_capability_major 7 -gpgpu_compute_capability_minor 5
-gpgpu_n_clusters 0x4
-gpgpu_n_cores_per_cluster 2
-gpgpu_n_mem 010
-gpgpu_n_sub_partition_per_mchannel 2
-gpgpu_clock_domains 1000:1000:900:2000.0
-gpgpu_cache:dl1 S:4:128:32,F:T:m:N:L,A:64:8,16:0,32
-gpgpu_shmem_size 49152
-gpgpu_cache:dl2 S:32:128:8,L:B:m:F:P,A:96:4,32:0,32
-gpgpu_dram_timing_opt "nbk=8:CCD=1:RRD=4:RCD=20: # a comment inside quotes
    RAS=28:RP=30:RC=80:CL=12:WL=2:CDLR=6:WR=10"
-gpgpu_gmem_skip_L1D
-gpgpu_num_sched_per_core 4
-gpgpu_num_dp_units 1
-ptx_opcode_latency_dp 10,19,8,8,330
-ptx_opcode_initiation_dp 4,4,4,4,130
-gpgpu_l2_rop_latency 101
-gpgpu_num_reg_banks 8 -icnt_subnets 2 -icnt_flit_size 40 -my_own_option 3)";

const config::UnitConfig& unit_named(const config::GpuConfig& gpu, const char* name) {
  return *std::ranges::find(gpu.sm.units, name, &config::UnitConfig::name);
}

config::GpuConfig import_small_chip(const std::vector<std::string>& overrides = {},
                                    config::ImportReport* ignored = nullptr) {
  const ScratchFolder folder;
  return config::load({folder.write("gpgpusim.config", small_chip)}, overrides, ignored);
}

TEST(GpgpusimImport, OptionsBecomeSettings) {
  const auto gpu = import_small_chip();
  EXPECT_EQ(gpu.device.architecture, 75);
  EXPECT_FALSE(gpu.device.validated);
  EXPECT_EQ(gpu.sm.count, 8);
  EXPECT_EQ(gpu.sm.max_warps, 32);  // GPGPU-Sim's default.
  EXPECT_EQ(gpu.dram.channels, 8);
  EXPECT_EQ(gpu.clock.l2_mhz, 900);
  EXPECT_EQ(gpu.l1.size, 16_KiB + 48_KiB);
  EXPECT_FALSE(gpu.l1.adaptive_carveout);
  EXPECT_EQ(gpu.l1.replacement.name, "fifo");
  EXPECT_EQ(gpu.l1.bypass.name, "always");
  EXPECT_EQ(gpu.l2.size, 16 * 32_KiB);
  EXPECT_TRUE(gpu.l2.fetch_on_write);
  EXPECT_EQ(2 * gpu.xbar.latency + gpu.l2.latency, 101);
  EXPECT_EQ(gpu.dram.banks, 8);
  EXPECT_EQ(gpu.dram.precharge_ns, 15);  // 30 clocks at 2 GHz
  EXPECT_EQ(gpu.launch.kernel_latency, 0);
  EXPECT_EQ(unit_named(gpu, "fp64").latency, 10);
  EXPECT_EQ(unit_named(gpu, "fp64").interval, 16);  // Four sub-cores share one unit.
}

TEST(GpgpusimImport, OneNoticeNamesWhatHasNoEffect) {
  config::ImportReport ignored;
  import_small_chip({}, &ignored);
  EXPECT_EQ(ignored.notice(),
            "these GPGPU-Sim options have no effect here: gpgpu_num_reg_banks, icnt_flit_size, icnt_subnets; "
            "these options are not known: my_own_option");
  import_small_chip({"power_trace_enabled=0", "-network_mode 2"}, &ignored);
  EXPECT_EQ(ignored.notice(),
            "5 GPGPU-Sim options have no effect here (network, power, register banks); "
            "these options are not known: my_own_option; `warpsight gpus FILE` names each");
  EXPECT_TRUE(contains(ignored.comment(), "# network: icnt_flit_size icnt_subnets network_mode\n"));
  config::load({"a100"}, {"gpgpu_l1_latency=20"}, &ignored);
  EXPECT_EQ(ignored.notice() + ignored.comment(), "");
}

TEST(GpgpusimImport, ANameWithALineBreakBelongsToNoFamily) {
  EXPECT_TRUE(contains(input_error_of([] { config::load({}, {"gpgpu_ptx_a\nb=1"}); }), "there is no setting or known"));
}

TEST(GpgpusimImport, SetTakesTheOldNames) {
  const auto gpu =
      import_small_chip({"gpgpu_n_clusters=10", "-gpgpu_n_mem 4", "-gpgpu_scheduler=two_level_active:6:0:1",
                         "gpgpu_clock_domains=1000:1000:1000:1000"});
  EXPECT_EQ(gpu.sm.count, 20);
  EXPECT_EQ(gpu.l2.size, 8 * 32_KiB);
  EXPECT_EQ(gpu.sm.scheduler.name, "two_level");
  EXPECT_EQ(gpu.policies.at("two_level.active_warps").value, 6);
  EXPECT_EQ(gpu.dram.precharge_ns, 30);

  const auto half = config::load({"h100"}, {"gpgpu_n_mem=20", "gpgpu_n_clusters=66"});
  EXPECT_EQ(half.l2.size, 25_MiB);
  EXPECT_EQ(half.sm.clusters, 4);
  EXPECT_FALSE(half.device.validated);
  EXPECT_TRUE(
      contains(input_error_of([] { config::load({}, {"gpgpu_n_clustres=2"}); }), "did you mean \"gpgpu_n_clusters\"?"));
}

TEST(GpgpusimImport, TraceConfigIncludesAndLaterFilesOverride) {
  const ScratchFolder folder;
  folder.write("gpgpusim.config", std::string(small_chip) + "\r\n-config more.txt");
  folder.write("more.txt", "\xef\xbb\xbf# A line may end with CR alone.\r-gpgpu_l1_latency 77\r\n");
  folder.write("trace.config",
               "-trace_opcode_latency_initiation_dp 30,2 -trace_opcode_latency_initiation_sp 7,1\n"
               "-specialized_unit_2 1,2,200,4,4,TEX -trace_opcode_latency_initiation_spec_op_2 200,4");
  const auto gpu =
      config::load({folder.path(), folder.write("last.config", "-trace_opcode_latency_initiation_sp 9,1")});
  EXPECT_EQ(gpu.l1.latency, 77);
  EXPECT_EQ(unit_named(gpu, "fp64").latency, 30);
  EXPECT_EQ(unit_named(gpu, "fp32").latency, 9);
  EXPECT_EQ(unit_named(gpu, "texture").interval, 8);
}

TEST(GpgpusimImport, ErrorsNameTheLineAndTheOption) {
  const std::pair<const char*, const char*> cases[] = {
      {"\n-gpgpu_n_mem many", "a.config:2: -gpgpu_n_mem must be a whole number, not \"many\""},
      {"-gpgpu_n_clusters 5000", "a.config:1: sm.count must be between 1 and 4096, not 5000 (from -gpgpu_n_clusters)"},
      {"-gpgpu_cache:dl2 S:32:128", "a.config:1: -gpgpu_cache:dl2 must be none or KIND:SETS"},
      {"-gpgpu_shader_core_pipeline 2048:64", "a warp has 32 threads"},
      {"-gpgpu_scheduler best", "must be lrr, rrr, gto"},
      {"\n\n-gpgpu_dram_timing_opt \"nbk=8", "a.config:3: this quote is never closed"},
      {"-gpgpu_n_mem 4 5", "a.config:1: expected an option"},
      {"-gpgpu_unified_l1d_size 64", "a.config:1: l1.size must hold the largest carve-out"},
      {"-config a.config", "leads in a circle"},
      {"-config absent", "a.config:1: -config names"},
  };
  for (const auto& entry : cases) {
    const ScratchFolder folder;
    EXPECT_TRUE(contains(input_error_of([&] { config::load({folder.write("a.config", entry.first)}); }), entry.second));
  }
  const ScratchFolder folder;
  EXPECT_TRUE(contains(input_error_of([&] { config::load({folder.write("gpgpusim.config", "# No more")}); }),
                       "has no options"));
}

TEST(GpgpusimImport, ThePublishedConfigurationsHaveTheirPublishedFigures) {
  const auto samples = source_dir() / "../shared/gpgpusim/configs";
  if (!std::filesystem::exists(samples)) GTEST_SKIP() << "needs ../shared";
  struct Figures {
    const char* folder;
    unsigned sms, l1_kib, l2_kib, channels;
    double gb_per_second, mhz;
  };
  for (const Figures& expected :
       {Figures{"SM6_TITANX", 28, 144, 3072, 12, 480.0, 1417}, Figures{"SM7_QV100", 80, 128, 6144, 32, 870.4, 1132},
        Figures{"SM7_TITANV", 80, 128, 4608, 24, 652.8, 1200}, Figures{"SM75_RTX2060", 30, 96, 3072, 12, 336.0, 1365},
        Figures{"SM80_A100", 108, 192, 40960, 40, 1935.4, 1410},
        Figures{"SM86_RTX3070", 46, 128, 4096, 16, 448.1, 1132},
        Figures{"SM90_H100", 132, 256, 51200, 40, 1987.8, 1980}}) {
    SCOPED_TRACE(expected.folder);
    config::ImportReport ignored;
    const auto gpu = config::load({samples / expected.folder / "gpgpusim.config"}, {}, &ignored);
    EXPECT_EQ(gpu.name, expected.folder);
    EXPECT_EQ(gpu.sm.count, expected.sms);
    EXPECT_EQ(gpu.sm.schedulers, 4);
    EXPECT_EQ(gpu.l1.size, expected.l1_kib * 1_KiB);
    EXPECT_EQ(gpu.l2.size, expected.l2_kib * 1_KiB);
    EXPECT_EQ(gpu.dram.channels, expected.channels);
    EXPECT_NEAR(gpu.dram_peak_bytes_per_second() / 1e9, expected.gb_per_second, 0.05);
    EXPECT_EQ(gpu.clock.core_mhz, expected.mhz);
    EXPECT_EQ(ignored.unknown, std::vector<std::string>{});
    EXPECT_LT(ignored.notice().size(), 200);

    const ScratchFolder folder;
    const std::string printed = config::to_toml(gpu);
    EXPECT_EQ(config::to_toml(config::load({folder.write("same.toml", ignored.comment() + printed)})), printed);
  }
}

}  // namespace
}  // namespace warpsight::testing
