#include "logformat/import/import.h"

#include <zlib.h>

#include <algorithm>

#include "logformat/tables.h"
#include "logformat/tracks.h"
#include "tests/logformat/rig.h"

namespace warpsight::log {
namespace {

class Import : public ::testing::Test {
 protected:
  void import(const std::string& path) {
    warnings = import_aerialvision(path, folder / "out.h5");
    reader.emplace(folder / "out.h5");
  }

  /// Returns false if GPGPU-Sim's sample logs are not there.
  bool import_sample(const char* name) {
    std::error_code missing;
    for (const auto& file :
         std::filesystem::directory_iterator{testing::source_dir() / "../shared/gpgpusim/logs" / name, missing}) {
      if (file.path().extension() == ".gz") import(file.path());
    }
    return reader.has_value();
  }

  double total(const std::string& formula) {
    return Formula{formula, reader->layout(), 0}.total_of_columns(reader->totals().counts, 1);
  }

  testing::ScratchFolder folder;
  std::optional<Reader> reader;
  std::vector<std::string> warnings;
};

constexpr const char* all_l2_keys = "Ltworeadhit + Ltworeadmiss + Ltwowritehit + Ltwowritemiss";

TEST_F(Import, ThePhasesSampleGivesItsCheckValues) {
  if (!import_sample("phases_SM7_QV100")) GTEST_SKIP() << "needs ../shared/gpgpusim";
  const Catalog& catalog = reader->catalog();
  EXPECT_EQ(catalog.samples, 106);
  EXPECT_EQ(catalog.cycles, 21'200);
  ASSERT_EQ(catalog.kernels.size(), 3);
  EXPECT_EQ(catalog.kernels[1].cycles(), 42 * 200);
  EXPECT_EQ(catalog.kernels[1].short_name(), "conflicts");
  EXPECT_EQ(total("sm.thread_instructions"), 9'774'640);
  EXPECT_EQ(total("sm.warp_instructions"), 412'056);
  EXPECT_EQ(total(all_l2_keys), 46'080);
  EXPECT_EQ(total("inst_stats.count"), 9'850'114);
  EXPECT_EQ(catalog.run.chip.sms, 80);
  EXPECT_TRUE(warnings.empty());

  const std::vector<LineRow> lines = line_table(*reader);
  const auto by_passes = [&](const LineRow& a, const LineRow& b) {
    return reader->layout().sum(a.counts, "inst_stats.smem_bk_conflicts") <
           reader->layout().sum(b.counts, "inst_stats.smem_bk_conflicts");
  };
  const LineRow& worst = *std::max_element(lines.begin(), lines.end(), by_passes);
  EXPECT_TRUE(worst.file.ends_with("phases.cu"));
  EXPECT_TRUE(contains(reader->source(worst.file).value_or(""), "__shared__"));
}

TEST_F(Import, TheVaddSampleGivesItsCheckValues) {
  if (!import_sample("vadd_SM86_RTX3070")) GTEST_SKIP() << "needs ../shared/gpgpusim";
  EXPECT_EQ(reader->catalog().samples, 180);
  EXPECT_EQ(reader->catalog().cycles, 18'000);
  EXPECT_EQ(total("sm.thread_instructions"), 11'010'048);
  EXPECT_EQ(total("sm.warp_instructions"), 360'448);
  EXPECT_EQ(total(all_l2_keys), 196'561);
  EXPECT_EQ(total("dramglobal_acc_r"), 84'088);
  EXPECT_EQ(total("inst_stats.count"), 11'534'336);
}

TEST_F(Import, KeysMayComeLateGrowWrapOrBeTheUsersOwn) {
  import(
      folder.write("log",
                   "shaderWarpInsnCount: 4294967290 1\nWarpIssueSlotBreakdown: 0\nGlobalCycleCount :  100\nmy/key: 7\n"
                   "mine: 0 1\nmine: 1 2\nload: 0.5 0.25\r\n"
                   "shaderwarpinsncount: 4 3\nWarpIssueSlotBreakdown: 1 2 3\nglobalcyclecount: 200\naveragemflatency: "
                   "300\nmy/key: 8\n"
                   "mine: 0 0\nmine: 1 5\n"));
  EXPECT_EQ(reader->catalog().samples, 2);
  EXPECT_EQ(reader->totals_by_unit({reader->layout().find_metric("sm.warp_instructions")}, {100, 200}),
            (Counts{10, 2}));
  EXPECT_EQ(total("WarpIssueSlotBreakdown[2]"), 3);
  EXPECT_EQ(total("my_key"), 15);
  EXPECT_EQ(reader->totals_by_unit({reader->layout().find_metric("mine")}), (Counts{1, 7}));
  EXPECT_EQ(rate_by_unit(*reader, "load", {0, 100}), (std::vector{0.5, 0.25}));
  EXPECT_EQ(read_track(*reader, {"averagemflatency", {100, 200}}).values[0], 300);
}

TEST_F(Import, ALogCutWithinAGzipMemberImportsItsWholeSamples) {
  const std::string path = folder / "log.gz";
  for (int sample = 1; sample <= 5; ++sample) {
    gzFile member = gzopen(path.c_str(), "ab0");
    gzprintf(member, "globalcyclecount: %d\nctas_completed: 1\nLtworeadhit: 123456789\n", sample * 100);
    gzclose(member);
  }
  EXPECT_TRUE(is_aerialvision_log(path));
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 12);
  import(path);
  EXPECT_EQ(total("ctas_completed"), 4);
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_TRUE(contains(warnings[0], "first 4 samples"));
}

TEST_F(Import, BadInputIsLocatedAndLeavesNoLog) {
  const auto error_of = [&](const std::string& text) {
    return input_error_of([&] { import(folder.write("log", text)); });
  };
  EXPECT_TRUE(contains(error_of("globalcyclecount: 100\ndramnact: 1 x\n"), "log:2: the key dramnact"));
  EXPECT_TRUE(
      contains(error_of("globalcyclecount: 100\ndramnact: 99999999 1\n"), "log:2: a key may have at most 4,096"));
  EXPECT_TRUE(contains(error_of("a: " + std::string(2 << 20, '1')), "log:1: a line may have at most 1 MiB"));
  EXPECT_TRUE(contains(error_of("dramglobal_acc_r: 0 4000000 1\n"), "log:1: a key may have at most 4,096 banks"));
  EXPECT_TRUE(contains(error_of(std::string(2 << 20, '\n')), "the limit is 1 MiB of blank lines in a row"));
  EXPECT_TRUE(contains(error_of("hello\n"), "not an AerialVision log"));
  EXPECT_TRUE(contains(error_of(""), "not an AerialVision log"));
  EXPECT_FALSE(std::filesystem::exists(folder / "out.h5"));
}

}  // namespace
}  // namespace warpsight::log
