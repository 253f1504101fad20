#include "logformat/profile/correlate.h"

#include "tests/logformat/rig.h"

namespace warpsight::log {
namespace {

using Metrics = std::map<std::string, double>;

class Correlate : public ::testing::Test {
 protected:
  Correlate() {
    for (const char* name : {"void tile<0>(float*)", "other(int)", "void tile<1>(float*)"}) {
      rig.launch(name);
      rig.count("sm.warp_instructions", 100);
      rig.count("sm.warp_states:barrier", 300);
      rig.end_sample(1100);
      rig.end_kernel();
    }
    reader = &rig.finish();
  }

  std::vector<ProfiledLaunch> read(const std::string& text) { return read_profile(rig.folder.write("ncu.csv", text)); }
  std::string error_of(const std::string& text) {
    return input_error_of([&] { Correlation{}.add(*reader, read(text), "ncu.csv"); });
  }

  LogRig rig;
  Reader* reader;
};

TEST_F(Correlate, EveryLayoutAndLocaleGivesTheSameBaseValues) {
  const Metrics expected{{"dram__bytes_read.sum", 2.5e6}, {"gpc__cycles_elapsed.max", 11'030}};
  const std::vector<std::string> files{
      R"csv(==PROF== Connected to process 6 (/a, "b)
the program's own line on a "kernel, with a quote
"ID","Kernel Name","Grid Size","Metric Name","Metric Unit","Metric Value","Rule Description"
"0","k(int, int)","(32, 1, 1)","dram__bytes_read.sum","Mbyte","2.50",
==WARNING== "in between
"0","k(int, int)","(32, 1, 1)","","","","A ""rule"",
on two lines"
"0","k(int, int)","(32, 1, 1)","Elapsed Cycles","cycle","11,030"
"0","k(int, int)","(32, 1, 1)","l1tex__t_sectors.sum","","n/a"
)csv",
      "\xef\xbb\xbf\"ID\",\"Kernel "
      "Name\",\"dram__bytes_read.sum\",\"gpc__cycles_elapsed.max\"\r\n\"\",\"\",\"byte\",\"cycle\"\r\n\r\n"
      "\"0\",\"k(int, int)\",\"2,500,000\",\"11,030\"",
      "ID;Kernel Name;dram__bytes_read.sum;gpc__cycles_elapsed.max\n;;Kbyte;cycle\n0;k(int, int);2.500,00;11.030\n",
      "ID\tFunction Name\tdram__bytes_read.sum [Mbyte]\tgpc__cycles_elapsed.max [cycle]\n0\tk(int, "
      "int)\t2,500\t11.030\n"};
  for (const std::string& file : files) {
    const std::vector<ProfiledLaunch> launches = read(file);
    ASSERT_EQ(launches.size(), 1) << file;
    EXPECT_EQ(launches[0].kernel, "k(int, int)");
    EXPECT_EQ(launches[0].metrics, expected) << file;
  }
}

TEST_F(Correlate, LaunchesPairByNameInOrderAndOppositeErrorsDoNotCancel) {
  const std::string csv = rig.folder.write(
      "ncu.csv",
      "kernel,size,gpc__cycles_elapsed.max,smsp__average_warps_issue_stalled_barrier_per_issue_active.ratio\n"
      "tile,big,9,9\nvoid tile<(int)0>(float *),small,1000,3.0\ntile,small,1200,2.0\n");
  Correlation correlation;
  correlation.add(*reader, read_profile(csv, {{"size", "small"}}), csv);
  ASSERT_EQ(correlation.launches.size(), 2);
  EXPECT_EQ(correlation.launches[1].id, 2);
  EXPECT_DOUBLE_EQ(correlation.counters.at(0).error(), 200.0 / 2200);
  EXPECT_DOUBLE_EQ(correlation.counters.at(1).error(), 1.0 / 5);
  EXPECT_TRUE(contains(correlation.notes.at(0), "and 1 of " + rig.path() + " have no partner"));

  const ShellResult shown =
      run_tool("correlate " + rig.path() + ' ' + csv + " --where size=small -o " + (rig.folder / "plot.svg").string());
  EXPECT_TRUE(contains(shown.output, "+10.0%"));
  rig.folder.write("out.json", correlation_json(correlation));
  const ShellResult parsed = python(rig.folder, R"(
import json, xml.dom.minidom
assert json.load(open("out.json"))["counters"][0]["launches"][0]["error"] == 0.1
first, second = xml.dom.minidom.parse("plot.svg").getElementsByTagName("circle")
assert first.firstChild.firstChild.data.endswith("tile<0>")
assert first.getAttribute("cy") == second.getAttribute("cy") and float(first.getAttribute("cx")) < float(second.getAttribute("cx"))
)");
  EXPECT_EQ(parsed.status, 0) << parsed.output;
}

TEST_F(Correlate, AProfileOfOneInstanceOfATemplatePairsWithThatInstance) {
  Correlation correlation;
  correlation.add(*reader, read("kernel,gpc__cycles_elapsed.max\nvoid\u00a0tile<(int)1>(float *),1000\n"), "ncu.csv");
  EXPECT_EQ(correlation.launches.at(0).id, 2);
}

TEST_F(Correlate, WhatCannotBeComparedSaysWhy) {
  const std::string header = "ID,Kernel Name,Grid Size,dram__bytes_read.sum\n";
  EXPECT_TRUE(contains(error_of("==ERROR== No kernels were profiled\n"), "make the file with `ncu --csv`"));
  EXPECT_TRUE(contains(error_of(header), "no launches"));
  EXPECT_TRUE(contains(error_of(header + "0,gemm,1x1x1,5\n"), "its first is gemm, and the log has: other, tile"));
  EXPECT_TRUE(contains(error_of(header + "0,tile,64x1x1,5\n"), "name and grid"));
  EXPECT_TRUE(contains(error_of(header + "0,tile,32x1x1,5\n"), "no metric that Warpsight counts"));
  EXPECT_TRUE(contains(error_of(header + "0,tile,32x1x1,\"5"), "ncu.csv:2: a quote is not closed"));
  EXPECT_TRUE(contains(error_of(header + "0,tile,32x1x1,5x\n"), "ncu.csv:2: the value of dram__bytes_read.sum"));
  EXPECT_TRUE(contains(error_of(header + "0,tile,32x1x1,#REF!\n"), "ncu.csv:2: the value of dram__bytes_read.sum"));
  EXPECT_TRUE(contains(error_of(header + "0\",tile,32x1x1,5\n1\",tile,32x1x1,5\n"), "ncu.csv:2: a quote stands in"));
  EXPECT_TRUE(contains(error_of("\xff\xfeI"), "ncu.csv: is UTF-16 text"));
  EXPECT_TRUE(contains(error_of(header + ",,,Mbyte\n0,tile,32x1x1,1.234\n"),
                       "ncu.csv:3: 1.234 could be a fraction or thousands"));
}

}  // namespace
}  // namespace warpsight::log
