#include "logformat/analysis/diff.h"
#include "logformat/report/comparison.h"
#include "logformat/report/stats.h"
#include "logformat/report/summary.h"
#include "support/files.h"
#include "tests/logformat/rig.h"

namespace warpsight::log {
namespace {

void run_kernel(LogRig& rig, const std::string& name, std::uint32_t instruction, std::uint64_t cycles) {
  rig.launch(name);
  for (int sample = 0; sample < 2; ++sample) {
    rig.count("sm.warp_instructions", 100, {1, instruction});
    rig.count("sm.warp_states:barrier", cycles, {1, instruction});
    rig.count("l1.load_sectors", 8, {1, instruction, 1});
    rig.block(0, 0, 10);
    rig.end_sample(cycles / 2);
  }
  rig.end_kernel();
}

TEST(Stats, JsonHasTheDocumentedShapeAndRangesAddUp) {
  LogRig rig;
  run_kernel(rig, "add<\"\x01\xff\">(float*)", 2, 200);
  rig.finish();
  const auto save = [&](const std::string& name, const std::string& options) {
    ASSERT_EQ(run_tool("stats " + rig.path() + " --json " + options + " > " + (rig.folder / name).string()).status, 0);
  };
  save("all", "--by buffer");
  save("early", "--by line --range 0:150");
  save("late", "--by line --range 150:");
  const ShellResult result = python(rig.folder, R"(
import json
whole, early, late = (json.load(open(name)) for name in ("all", "early", "late"))
assert [whole[key] for key in ("format_version", "status", "gpu", "cycles", "samples")] == [1, "finished", "tiny", 200, 2]
kernel, = whole["kernels"]
assert kernel["parent"] is None and kernel["cycles"] == 200 and kernel["name"].startswith('add<"\x01')
assert whole["totals"] == kernel["metrics"] == whole["streams"][0]["metrics"]
assert whole["totals"]["sm.warp_states"]["barrier"] == 400 and whole["totals"]["dram.read_bytes"] == 0
assert whole["totals"]["sm.ipc"] == 0.25 and whole["host"]["repeatable"] is True
assert [(b["name"], b["bytes"], b["metrics"]["l1.load_sectors"]) for b in whole["buffers"]] == [("x", 4096, 0), ("y", 1024, 16)]
for half in early, late:
    line, = half["lines"]
    assert (line["kernel"], line["file"], line["line"], half["cycles"]) == (0, "/src/k.cu", 3, 100)
    assert line["metrics"]["sm.warp_instructions"] == half["totals"]["sm.warp_instructions"] == 100
)");
  EXPECT_EQ(result.status, 0) << result.output;
}

TEST(Stats, NamesStayTextInCsvAndOnATerminal) {
  LogRig rig;
  run_kernel(rig, "=cmd\x1b[2J(int, \"x\")", 0, 200);
  Reader& reader = rig.finish();
  EXPECT_TRUE(contains(stats_csv(reader, {.by = StatsQuery::By::Kernel}),
                       "\n0,\"'=cmd\x1b[2J(int, \"\"x\"\")\",0,0,200,200,200,timed,false,false,2e-07,200,"));
  EXPECT_FALSE(contains(stats_text(reader, {}), "\x1b"));
}

TEST(Stats, TextShowsEachLineWithItsSource) {
  LogRig rig;
  run_kernel(rig, "k", 2, 200);
  const std::string text = stats_text(rig.finish(), {.by = StatsQuery::By::Line});
  EXPECT_TRUE(contains(text, "k.cu:3       100%  barrier"));
  EXPECT_TRUE(text.ends_with("  two\n")) << text;
}

TEST(Stats, TheClosingSummaryPutsTheCostliestKernelFirst) {
  LogRig rig;
  run_kernel(rig, "void space::quick(int)", 0, 300);
  run_kernel(rig, "slow(int)", 0, 200);
  run_kernel(rig, "slow(int)", 0, 200);
  rig.writer().finish(700, Status::Finished);
  const std::string summary = closing_summary(rig.path());
  EXPECT_TRUE(contains(summary, "  slow           2     400  0.25"));
  EXPECT_LT(summary.find("slow"), summary.find("  quick "));
}

TEST(Stats, BadUsageGivesStatusTwo) {
  LogRig rig;
  rig.finish();
  for (const char* options : {"--range 9:3", "--range 5", "--range a:b", "--by warp", "--json --csv"}) {
    EXPECT_EQ(run_tool("stats " + rig.path() + ' ' + options).status, 2) << options;
  }
  EXPECT_EQ(run_tool("stats " + rig.path()).status, 0);
}

TEST(Diff, LinesAreMatchedAcrossInsertionsEditsAndRemovals) {
  using Partners = std::vector<std::uint32_t>;
  EXPECT_EQ(match_lines("a\nb\nc\n", "new\na\n  b\nc\n"), (Partners{0, 2, 3, 4}));
  EXPECT_EQ(match_lines("a\nb\nc\nd\ne", "a\nB\nc\ne\nf"), (Partners{0, 1, 2, 3, 0, 4}));
  EXPECT_EQ(match_lines("a\nb", ""), (Partners{0, 0, 0}));
}

TEST(Diff, SettingsKeepTheirOrderAndEveryCharacterOfTheirText) {
  using Settings = std::vector<std::pair<std::string, std::string>>;
  EXPECT_EQ(settings_of("[sm]\nname = \"my \\\"big\\\" # GPU\"\nclock = 1.19\nunits.ops = [\n\"A\",\n\"B\"\n]\n"
                        "[l2]\nhash = []\nmhz = 1705.0  # measured\n"),
            (Settings{{"sm.name", "my \"big\" # GPU"},
                      {"sm.clock", "1.19"},
                      {"sm.units.ops", R"([ "A", "B" ])"},
                      {"l2.hash", "[]"},
                      {"l2.mhz", "1705.0"}}));
  EXPECT_TRUE(contains(settings_of("[sm").at(0).second, "cannot be read"));
}

TEST(Diff, GivesSettingsKernelsAndMovedLinesWithTheLargestEffectFirst) {
  RunInfo bigger = small_run();
  bigger.configuration = "[l2]\nsize = \"2 MiB\"\nways = 16\nhash = [\n  1,\n  2\n]\n";
  LogRig before;
  LogRig after{"// new\nzero\none\ntwo\nthree\n", bigger};
  run_kernel(before, "same", 0, 200);
  run_kernel(before, "naive", 2, 1000);
  run_kernel(after, "same", 1, 220);
  run_kernel(after, "tiled", 3, 400);
  const Comparison changes = compare(before.finish(), after.finish());

  ASSERT_EQ(changes.settings.size(), 2);
  EXPECT_EQ(changes.settings[0].b, "[ 1, 2 ]");
  EXPECT_EQ(changes.settings[1].key + ' ' + changes.settings[1].b, "l2.size 2 MiB");
  ASSERT_EQ(changes.kernels.size(), 2);
  EXPECT_EQ(changes.kernels[0].a.name + ' ' + changes.kernels[0].b.name, "naive tiled");
  ASSERT_EQ(changes.lines.size(), 2);
  EXPECT_EQ(std::tuple(changes.lines[0].a.line, changes.lines[0].b.line, changes.lines[0].text),
            std::tuple(3, 4, "two"));
  EXPECT_EQ(changes.lines[0].b.cycles - changes.lines[0].a.cycles, -600);
  EXPECT_TRUE(contains(comparison_text(changes), "-60.0%"));
  before.folder.write("diff.json", comparison_json(changes));
  EXPECT_EQ(
      python(before.folder, "import json\nprint(json.load(open('diff.json'))['kernels'][0]['b']['cycles'])").output,
      "400\n");
}

TEST(Diff, KernelsThatCannotBePairedSaySoUntilTheUserPairsThem) {
  LogRig before, after;
  run_kernel(before, "fused", 0, 200);
  run_kernel(after, "part1", 0, 200);
  run_kernel(after, "part2", 0, 300);
  before.finish();
  after.finish();
  const std::string command = "diff " + before.path() + ' ' + after.path();
  EXPECT_TRUE(contains(run_tool(command).output, "1 of A's kernels and 2 of B's have no partner"));
  EXPECT_TRUE(contains(run_tool(command + " --pair fused=part2").output, "fused -> part2"));
  EXPECT_TRUE(contains(run_tool(command + " --pair fussed=part2").output, "did you mean \"fused\""));
  EXPECT_TRUE(contains(run_tool("diff " + before.path() + ' ' + before.path()).output, "No metric differs"));
}

TEST(ChromeTrace, HasKernelsBlocksOnRowsOfTheirOwnAndCounters) {
  LogRig rig;
  run_kernel(rig, "k", 0, 2000);
  rig.finish();
  const std::string trace = rig.folder / "trace.json";
  ASSERT_EQ(run_tool("export " + rig.path() + " -o " + trace).status, 0);
  const ShellResult result = python(rig.folder, R"(
import json
events = json.load(open("trace.json"))["traceEvents"]
kernel, *blocks = [e for e in events if e["ph"] == "X"]
assert (kernel["name"], kernel["ts"], kernel["dur"]) == ("k", 0, 2)
assert len({block["tid"] for block in blocks}) == 2
assert [(e["ts"], round(e["args"]["value"], 6)) for e in events if e["name"] == "sm.ipc"] == [(0, 0.025), (1, 0.025)]
)");
  EXPECT_EQ(result.status, 0) << result.output;

  const std::string good = read_file(trace, 1 << 20);
  EXPECT_EQ(run_tool("export " + rig.path() + " -m sm.icp -o " + trace).status, 2);
  EXPECT_EQ(read_file(trace, 1 << 20), good);
}

}  // namespace
}  // namespace warpsight::log
