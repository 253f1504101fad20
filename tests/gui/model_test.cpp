#include <future>
#include <random>

#include "gui/model/alignment.h"
#include "gui/model/rerun.h"
#include "gui/render/tracks.h"
#include "tests/gui/scene.h"

namespace warpsight::gui {
namespace {

log::Catalog catalog_of(std::initializer_list<log::Range> launches, std::uint64_t cycles) {
  log::Catalog catalog{.cycles = cycles};
  for (const log::Range range : launches) {
    log::LaunchRecord& kernel = catalog.kernels.emplace_back();
    kernel.id = std::uint32_t(catalog.kernels.size() - 1);
    kernel.name = "k";
    kernel.start_cycle = kernel.end.first_block_cycle = range.from;
    kernel.end.end_cycle = range.to;
  }
  return catalog;
}

TEST(Folds, SqueezeLongGapsAndLeaveKernelsAndShortGapsAlone) {
  const Folds folds{catalog_of({{1'000'000, 1'000'600}, {1'000'610, 1'001'010}}, 3'000'000)};
  ASSERT_EQ(folds.all().size(), 2);
  EXPECT_DOUBLE_EQ(folds.position(1'000'000), 30);  // 3 % of the kernels' 1,000 cycles.
  EXPECT_DOUBLE_EQ(folds.position(1'001'010) - folds.position(1'000'000), 1010);
  std::mt19937 random{1};
  for (int trial = 0; trial < 1000; ++trial) {
    const double cycle = random() % 3'000'000;
    EXPECT_NEAR(folds.cycle(folds.position(cycle)), cycle, 1e-4);
  }
}

TEST(TimeAxis, BinsAreNeverNarrowerThanACycleAndTicksAreRound) {
  EXPECT_EQ((TimeAxis{nullptr, 10, 14}.edges(1000)), (log::Edges{10, 11, 12, 13, 14}));
  QStringList labels;
  for (const Tick& tick : TimeAxis{nullptr, 115'000, 205'000}.ticks({}, 0.2)) labels << tick.label;
  EXPECT_EQ(labels.join(' '), "120k 140k 160k 180k 200k");
  EXPECT_EQ(Clock{}.tick(1'234'500, 100), "1,234,500");
  EXPECT_EQ(Clock{2e9}.duration(40'000), "20 µs");
  log::Timebase halved;
  halved.add({.cycle = 20'000, .steady_cycle = 20'000, .slowness = 2});
  const Clock lowered{2e9, 0, std::make_shared<log::Timebase>(halved)};
  EXPECT_EQ(lowered.between(0, 40'000), "30 µs");
  EXPECT_DOUBLE_EQ(lowered.cycle_at(20), 30'000);
}

TEST(TimeAxis, ShortLaunchesBetweenFoldsStillGetTicks) {
  const auto folds =
      std::make_shared<Folds>(catalog_of({{10'100, 10'400}, {20'100, 20'400}, {30'100, 30'400}}, 30'400));
  EXPECT_EQ((TimeAxis{folds, 0, 30'400}.ticks({}, 0.3).size()), 3);
}

TEST(Viewport, FollowsAGrowingLogUntilTheUserLooksAway) {
  Viewport viewport;
  viewport.set_log(1000, nullptr, {});
  viewport.set_log(2000, nullptr, {});
  EXPECT_EQ(viewport.axis().range(), (log::Range{0, 2000}));
  viewport.show({1500, 2000});
  viewport.set_log(3000, nullptr, {});
  EXPECT_EQ(viewport.axis().range(), (log::Range{2500, 3000}));
  viewport.pan(-1);
  viewport.set_log(4000, nullptr, {});
  EXPECT_EQ(viewport.axis().range(), (log::Range{2000, 2500}));
  viewport.follow();
  EXPECT_EQ(viewport.axis().range(), (log::Range{3500, 4000}));
}

TEST(Worker, DropsAQuestionThatWasAskedAgainBeforeItStarted) {
  start_application();
  Worker worker;
  std::promise<void> gate;
  std::vector<int> answers;
  const int first_key = 0, second_key = 0;
  worker.submit(&first_key, Worker::Priority::Track, [&] {
    gate.get_future().wait();
    return [] {};
  });
  for (const int question : {1, 2, 3}) {
    worker.submit(&second_key, Worker::Priority::Panel,
                  [&answers, question] { return [&answers, question] { answers.push_back(question); }; });
  }
  gate.set_value();
  ASSERT_TRUE(QTest::qWaitFor([&] { return worker.idle(); }));
  EXPECT_EQ(answers, std::vector{3});
}

TEST(Document, AnotherLogsQuestionDoesNotReopenItOnceItIsClosed) {
  start_application();
  const Scene scene;
  Worker worker;
  Document::Access access;
  {
    const Document document{worker, text_of(scene.path())};
    access = document.access();
  }
  ASSERT_TRUE(QTest::qWaitFor([&] { return worker.idle(); }));
  EXPECT_TRUE(contains(testing::input_error_of(access), "has been closed"));
}

TEST(Format, ValuesCarryTheirUnitsAndTextNeverBecomesASpreadsheetFormula) {
  EXPECT_EQ(format_value(2.1e12, "B/s"), "2.1 TB/s");
  EXPECT_EQ(format_value(0.41, "share"), "41 %");
  EXPECT_EQ(format_number(999.7), "1k");
  EXPECT_EQ(metric_title("l1.mshrs_in_use"), "L1 MSHRs in use");
  EXPECT_EQ(csv_text("=SUM(A1,\"x\")"), "\"'=SUM(A1,\"\"x\"\")\"");
}

/// SM 2 issues 4 instructions a cycle in sample 12,345, and otherwise all SMs issue at random up to 1.
class Spiky : public ::testing::Test {
 protected:
  Spiky() {
    start_application();
    rig_.launch("k");
    std::mt19937 random{5};
    for (int sample = 0; sample < 20'000; ++sample) {
      for (std::uint32_t sm = 0; sm < 4; ++sm) {
        rig_.count("sm.warp_instructions", sample == 12'345 && sm == 2 ? 400 : 50 + random() % 50, {sm});
      }
      rig_.end_sample(100);
    }
  }

  /// How many pixels of one line of the picture are `lit`: in the middle, where the spike is, and elsewhere.
  std::pair<int, int> count_lit(log::Reader& reader, const TrackSpec& spec, double reach, int y, bool (*lit)(QColor)) {
    TrackData data = read_track_data(reader, spec, {nullptr, 1'234'550 - reach, 1'234'550 + reach}, 300);
    while (!find_spikes(reader, data, 100)) continue;
    choose_scale({&data, 1});
    QImage image{300, 100, QImage::Format_RGB32};
    image.fill(dark_theme().base);
    QPainter painter{&image};
    paint_track(painter, image.rect(), data, Contents{reader}, {&dark_theme()});
    std::pair<int, int> counts;
    for (int x = 0; x < 300; ++x)
      (std::abs(x - 150) < 30 ? counts.first : counts.second) += lit(image.pixelColor(x, y));
    return counts;
  }

  log::LogRig rig_;
};

TEST_F(Spiky, OneSampleShowsAtEveryZoomInMetricsFormulasUnitsAndHeatmaps) {
  log::Reader& reader = rig_.finish();
  const auto blue = [](QColor colour) { return colour.blue() > 90; };
  const auto yellow = [](QColor colour) { return colour.red() > 200; };
  const TrackSpec heatmap{.kind = TrackSpec::Kind::Heatmap, .formula = "sm.ipc", .rows = Rows::Units};
  for (const double reach : {760'000, 200'000, 30'000, 4'000, 300}) {
    for (const TrackSpec& line : {TrackSpec{.formula = "sm.ipc"}, TrackSpec{.formula = "2 * sm.warp_instructions"},
                                  TrackSpec{.formula = "sm.ipc", .scope = {log::Scope::Kind::Unit, 2}}}) {
      const auto [near, far] = count_lit(reader, line, reach, 22, blue);
      EXPECT_GT(near, 0) << line.formula << ' ' << reach;
      EXPECT_EQ(far, 0) << line.formula << ' ' << reach;
    }
    EXPECT_GT(count_lit(reader, heatmap, reach, 62, yellow).first, 0) << reach;
    EXPECT_EQ(count_lit(reader, heatmap, reach, 62, yellow).second, 0) << reach;
  }

  TrackData whole = read_track_data(reader, heatmap, {nullptr, 0, 2'000'000}, 300);
  while (!find_spikes(reader, whole, 100)) continue;
  ASSERT_EQ(whole.spikes.size(), 1);  // Noise has none.
  EXPECT_FLOAT_EQ(whole.top_of(whole.spikes[0]), 4);
}

TEST_F(Spiky, ADerivativeADifferenceAndATotalMarkTheSample) {
  log::Reader& reader = rig_.finish();
  const TimeAxis axis{nullptr, 0, 2'000'000};
  const TrackSpec heatmap{.kind = TrackSpec::Kind::Heatmap, .formula = "sm.ipc", .rows = Rows::Units};
  std::vector<TrackData> tracks{
      read_track_data(reader, {.formula = "sm.ipc", .derivative = 1}, axis, 300),
      read_track_data(reader, heatmap, axis, 300),
      read_track_data(reader, {.formula = "sm.warp_instructions", .cumulative = true}, axis, 300)};
  subtract(tracks[1], read_track_data(reader, heatmap, axis, 300));
  for (TrackData& data : tracks) {
    while (!find_spikes(reader, data, 100)) continue;
    ASSERT_EQ(data.marks.size(), 1);
    EXPECT_TRUE(data.track.bins[data.marks[0].bin].overlaps({1'234'500, 1'234'600}));
    EXPECT_TRUE(data.spikes.empty() && data.track.band.empty());  // They would be in the wrong unit.
  }
}

TEST(Tracks, ReadsAndWritesAsSharesMarkABurst) {
  log::LogRig rig;
  rig.launch("k");
  for (int sample = 0; sample < 2000; ++sample) {
    rig.count("dram.read_bytes", 100);
    rig.count("dram.write_bytes", sample == 1234 ? 2000 : 100);
    rig.end_sample(100);
  }
  log::Reader& reader = rig.finish();
  const TrackSpec spec{.kind = TrackSpec::Kind::Stack, .formula = "dram.bandwidth", .share = true};
  TrackData data = read_track_data(reader, spec, {nullptr, 0, 200'000}, 50);
  while (!find_spikes(reader, data, 100)) continue;
  EXPECT_EQ(data.track.value(0, 1), 0.5);
  ASSERT_FALSE(data.marks.empty());
  for (const Spike& mark : data.marks) EXPECT_TRUE(data.track.bins[mark.bin].overlaps({123'400, 123'500}));
}

TEST(Tracks, TheOnlyStreamHasTheWholeShare) {
  const Scene scene;
  log::Reader reader{scene.path()};
  const TrackSpec spec{
      .kind = TrackSpec::Kind::Stack, .formula = "sm.warp_instructions", .rows = Rows::Streams, .share = true};
  EXPECT_EQ(read_track_data(reader, spec, {nullptr, 102'000, 104'000}, 1).track.values, std::vector<float>{1});
}

TEST(Tracks, AStacksDerivativeGrowsBothWaysFromZeroOnItsOwnScale) {
  start_application();
  log::LogRig rig;
  rig.launch("k");
  for (const int reads : {300, 300, 100}) {
    rig.count("dram.read_bytes", reads);
    rig.count("dram.write_bytes", 400 - reads);
    rig.end_sample(100);
  }
  log::Reader& reader = rig.finish();
  const TrackSpec spec{.kind = TrackSpec::Kind::Stack, .formula = "dram.bandwidth", .share = true, .derivative = 1};
  TrackData data = read_track_data(reader, spec, {nullptr, 0, 300}, 30);
  choose_scale({&data, 1});
  EXPECT_NEAR(data.scale.high, 0.005, 1e-6);  // Half of the traffic changes sides in 100 cycles.
  EXPECT_NEAR(data.scale.low, -0.005, 1e-6);
  const Theme& theme = dark_theme();
  QImage image{30, 100, QImage::Format_RGB32};
  image.fill(theme.base);
  QPainter painter{&image};
  paint_track(painter, image.rect(), data, Contents{reader}, {&theme});
  EXPECT_EQ(image.pixelColor(15, 75), theme.base);
  EXPECT_EQ(image.pixelColor(25, 75), row_colour(data, 0, theme));
  EXPECT_EQ(image.pixelColor(25, 25), row_colour(data, 1, theme));
  std::vector<LegendEntry> legend;
  add_to_legend(legend, data, theme);
  EXPECT_EQ(legend.size(), 2);
}

TEST(Tracks, OneSmsLinesComeFromItsDetail) {
  const Scene scene;
  log::Reader reader{scene.path()};
  TrackSpec spec = split_track("sm.warp_states", Rows::Lines);
  spec.scope = {log::Scope::Kind::Unit, 0};
  // The warp is on line 3 until it issues in cycle 110,020, and then on line 4.
  const TrackData data = read_track_data(reader, spec, {nullptr, 110'020, 110'040}, 2);
  ASSERT_EQ(data.track.rows.size(), 2);
  EXPECT_EQ(data.track.rows[1].label, "k.cu:4");
  EXPECT_EQ(data.track.values, (std::vector<float>{0.1F, 0.9F, 0, 1}));
  const TrackData wider = read_track_data(reader, spec, {nullptr, 110'085, 110'100}, 15);
  EXPECT_EQ(wider.track.value(5), 1);
  EXPECT_TRUE(std::isnan(wider.track.value(6)));  // After its last recorded issue.

  const auto refusal = [&](log::Reader& from) {
    return testing::input_error_of([&] { read_track_data(from, spec, {nullptr, 0, 200'000}, 10); });
  };
  spec.scope.id = 1;
  EXPECT_TRUE(contains(refusal(reader), "Nothing of this SM was recorded"));
  log::LogRig plain;
  plain.end_sample(100);
  EXPECT_TRUE(contains(refusal(plain.finish()), "need a run with --detail"));
}

TEST(Tracks, ADerivativeIsTheChangeForEachCycle) {
  log::LogRig rig;
  rig.launch("k");
  for (const int issues : {100, 300, 900}) {
    rig.count("sm.warp_instructions", issues);
    rig.end_sample(100);
  }
  const TrackData data =
      read_track_data(rig.finish(), {.formula = "sm.warp_instructions", .derivative = 1}, {nullptr, 0, 300}, 6);
  EXPECT_TRUE(std::isnan(data.track.value(1)));
  EXPECT_FLOAT_EQ(data.track.value(3), 0.02F);  // From 1 instruction a cycle to 3, in 100 cycles.
  EXPECT_FLOAT_EQ(data.track.value(4), 0.06F);
}

TEST(Tracks, BandwidthStacksReadsAndWritesAndBlocksAreCountedBySm) {
  const Scene scene;
  log::Reader reader{scene.path()};
  const Contents contents{reader};
  const TimeAxis axis{nullptr, 100'000, 102'000};
  const TrackData dram = read_track_data(reader, track_for(contents, "dram.bandwidth"), axis, 2);
  ASSERT_EQ(dram.track.rows.size(), 2);
  EXPECT_FLOAT_EQ(dram.track.value(1, 0), 30e9);  // 4 channels read 750 bytes in 100 ns.
  EXPECT_FLOAT_EQ(dram.track.value(1, 1), 10e9);

  const TrackData blocks = read_track_data(reader, blocks_track(), axis, 1);
  EXPECT_EQ(blocks.track.values, (std::vector<float>{0, 0.5, 0, 0}));
}

TEST(Alignment, MatchingLaunchesStartTogetherAndTheLongerKeepsItsLength) {
  const log::Catalog before = catalog_of({{50, 450}, {500, 550}}, 550), after = catalog_of({{0, 100}, {100, 300}}, 300);
  const auto folds = align_logs({&before, &after}, {}, false);
  const TimeAxis own{folds[1], folds[1]->first_cycle(), 300}, other = own.on(folds[0]);
  const auto place = [&](double fraction) { return std::round(fraction * own.width()); };
  EXPECT_EQ(place(1), 50 + 400 + 50 + 200);
  EXPECT_EQ(place(own.fraction(0)), 50);
  EXPECT_EQ(place(other.fraction(50)), 50);
  EXPECT_EQ(place(own.end_fraction(100)), 150);
  EXPECT_EQ(place(other.end_fraction(450)), 450);
  EXPECT_EQ(place(own.fraction(100)), 500);
  EXPECT_EQ(place(other.fraction(500)), 500);
  EXPECT_TRUE(own.pauses_at(own.cycle_at(0.5)));
  EXPECT_FALSE(other.pauses_at(other.cycle_at(0.5)));

  const auto by_cycle = align_logs({&before, &after}, {Align::Cycle}, true);
  EXPECT_EQ(by_cycle[0]->position(200), by_cycle[1]->position(200));
  EXPECT_DOUBLE_EQ(by_cycle[1]->position(300), 550);
}

TEST(Alignment, APauseBesideAFoldKeepsPositionsAndCyclesInStep) {
  const log::Catalog before = catalog_of({{90'000, 91'000}, {95'000, 99'000}}, 200'000);
  const log::Catalog after = catalog_of({{10'000, 13'000}, {13'000, 13'500}}, 13'500);
  const auto folds = align_logs({&before, &after}, {}, true);
  EXPECT_NEAR(folds[0]->position(90'000), folds[1]->position(10'000), 1e-6);
  EXPECT_NEAR(folds[0]->position(95'000), folds[1]->position(13'000), 1e-6);
  EXPECT_NEAR(folds[0]->position(200'000), folds[1]->position(13'500), 1e-6);
  for (int position = 0; position < 7500; position += 7) {
    for (const auto& own : folds) EXPECT_NEAR(own->position(own->cycle(position)), position, 1e-3);
  }
}

TEST(Rerun, KeepsTheSettingsAndTheProgramsOwnArgumentsButNotTheOldLog) {
  log::Catalog catalog;
  catalog.run.host = {{"/evil/warpsight", "run", "--quiet", "-o", "old.h5", "--set", "l2.size=1M", "--detail=1:2",
                       "--gui", "--break", "7", "--checkpoint-every", "1h", "--plugin", "p.cpp", "./a b", "-o", "out"}};
  const std::optional<DetailPlan> plan = plan_detail(catalog, {5, 9}, "x");
  ASSERT_TRUE(plan);
  EXPECT_EQ(quote_command(plan->arguments), "--detail 5:9 --quiet --set l2.size=1M --plugin p.cpp './a b' -o out");
  EXPECT_FALSE(quote_command({"a\n\n\nb"}).contains('\n'));
  catalog.run.host.command[1] = "import";
  EXPECT_FALSE(plan_detail(catalog, {5, 9}, "x"));
}

TEST(Rerun, LaterLaunchesAreCapturedWithoutTimingAndThenRunAlone) {
  log::Catalog catalog{.programs = {{{"a.ptx"}}}};
  catalog.run.host = {{"warpsight", "run", "--gpu", "a100", "--kernels", "1-", "--nvcc", "-G", "a.cu", "7"}};
  for (std::uint32_t id = 0; id < 4; ++id)
    catalog.kernels.push_back({{.id = id, .program = 0, .start_cycle = 1000 * id}, {id, 0, 1000 * (id + 1)}, true});
  const DetailPlan plan = *plan_detail(catalog, {1900, 2100}, "x");
  EXPECT_EQ(quote_command(plan.capturing),
            "--no-log --functional --capture 1,2=x-launches-1-2 --max-kernels 3 --gpu a100 --nvcc -G a.cu 7");
  EXPECT_EQ(quote_command(plan.arguments), "--detail 900:1100 --gpu a100 x-launches-1-2");
  EXPECT_EQ(plan.range, (log::Range{900, 1100}));

  EXPECT_EQ(plan_detail(catalog, {900, 1100}, "x")->capture, "");
  catalog.programs[0].files = {"a.sass", "a.pc"};
  EXPECT_EQ(plan_detail(catalog, {1900, 2100}, "x")->capture, "");
}

TEST(Recipe, EveryFieldSurvivesSavingAndLoading) {
  const testing::ScratchFolder folder;
  const TrackSpec track{TrackSpec::Kind::Heatmap,
                        "a / b",
                        Rows::Lines,
                        {log::Scope::Kind::Line, 7, "k \"1\".cu"},
                        "µ <b>",
                        true,
                        true,
                        true,
                        true,
                        true,
                        ColourMap::Cividis,
                        -1.5,
                        2.0,
                        123,
                        false,
                        false,
                        2};
  const Recipe recipe{{{track, kernels_track()}, {{"mine", "2 * a"}}, true, false},
                      ChartSpec{ChartSpec::Kind::Bars, "cycles", "", true},
                      {folder.write("a.h5", "")},
                      {"A / B / C"},
                      {"A / B"},
                      log::Range{3, 9},
                      "ieee",
                      3.1,
                      2.2,
                      "Title",
                      false,
                      {{5, "here"}},
                      {Align::Cycle, true, {{"a", "b"}}},
                      "x",
                      "y",
                      0.5,
                      2.5,
                      9,
                      1000};
  save_recipe(folder / "r.toml", recipe);
  EXPECT_TRUE(load_recipe(folder / "r.toml") == recipe);
}

TEST(Recipe, PanelsSelectionsAndNumbersSurviveSavingAndLoading) {
  const testing::ScratchFolder folder;
  const ChartSpec chart{ChartSpec::Kind::Heatmap,
                        "a",
                        "b",
                        false,
                        "c",
                        {{"z", {"x", "y"}}, {"a", {"w"}}},
                        {"k=K"},
                        ChartSpec::Mean::Harmonic,
                        ChartSpec::Errors::Range,
                        ChartSpec::Better::Lower,
                        ChartSpec::Better::Higher,
                        true,
                        4};
  const Selection selection{{"b", "a"}, {"c"}, "d", {{"l2.size", {"1 MiB", "2"}}}, {{"S", {"a"}}}, {{"k.x=1", "one"}}};
  Recipe panels{.logs = {folder.write("a.h5", "")},
                .greyscale = true,
                .explain_errors = false,
                .selection = selection,
                .each = Recipe::Each::Suite,
                .columns = 2,
                .share_axes = false,
                .macros = true,
                .outputs = {"f/a.pdf"}};
  panels.panels = {
      {.chart = chart, .title = "Heat", .high = 2, .selection = selection, .span = 2},
      {.arrangement = {.tracks = {kernels_track()}, .microseconds = true}, .logs = {folder.write("b.h5", "")}}};
  const Recipe numbers{.logs = panels.logs,
                       .numbers = {{"A", "a", "", "b", "c", true, NumberSpec::Form::Gain, NumberSpec::Pick::Lowest,
                                    NumberSpec::Of::High, ChartSpec::Mean::Arithmetic, 1},
                                   {.name = "B", .setting = "s"}}};
  for (const Recipe& recipe : {panels, numbers}) {
    save_recipe(folder / "r.toml", recipe);
    EXPECT_TRUE(load_recipe(folder / "r.toml") == recipe);
  }
}

TEST(Layout, WhatIsSavedOpensAgainAndWhatWouldNotLeavesTheOldFile) {
  const testing::ScratchFolder folder;
  const std::string path = folder / "l.toml";
  const Arrangement formulas{.formulas = {{"mine", "2 * a"}}};
  save_layout(path, formulas);
  const Arrangement crowded{std::vector<TrackSpec>(65, kernels_track())};
  EXPECT_TRUE(contains(testing::input_error_of([&] { save_layout(path, crowded); }), "64 tracks"));
  EXPECT_TRUE(contains(testing::input_error_of([&] { save_layout(path, {}); }), "needs a track"));
  EXPECT_TRUE(load_layout(path) == formulas);
  const std::string chart = folder.write("c.toml", "[chart]\nmetric = 'cycles'");
  EXPECT_TRUE(contains(testing::input_error_of([&] { load_layout(chart); }), "needs a track"));
}

TEST(Recipe, AMistakeIsNamedWithItsLine) {
  const testing::ScratchFolder folder;
  const auto error_of = [&](const char* text) {
    return testing::input_error_of([&] { load_recipe(folder.write("r.toml", text)); });
  };
  EXPECT_TRUE(
      contains(error_of("[[track]]\nmetirc = 'a'"), "r.toml:2: there is no key \"metirc\"; did you mean \"metric\""));
  EXPECT_TRUE(contains(error_of("[[track]]\nkind = 'pie'"), "r.toml:2: kind is \"pie\"; choose one of"));
  EXPECT_TRUE(contains(error_of("[[track]]\nmetric = 'a'\nheight = nan"), "r.toml:3: height must be"));
  EXPECT_TRUE(contains(error_of("base = 'r.toml'"), "r.toml:1: the chain of `base` files leads in a circle"));
  EXPECT_TRUE(contains(error_of("[[panel]]\ntitle = 'a'"), "r.toml:1: a panel needs either a chart or tracks"));
  EXPECT_TRUE(contains(error_of("version = 2"), "newer Warpsight"));
  EXPECT_TRUE(contains(error_of("track = ["), "r.toml:1"));
}

}  // namespace
}  // namespace warpsight::gui
