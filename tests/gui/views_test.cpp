// The memory chart, address maps, asynchronous pipelines, groups of launches, and the window's size.

#include <QComboBox>
#include <QLabel>
#include <QListWidget>
#include <QProcess>
#include <QPushButton>

#include "gui/model/address_track.h"
#include "gui/model/launch_groups.h"
#include "gui/model/memory_reading.h"
#include "gui/model/panels/source_profile.h"
#include "gui/render/async_pipeline.h"
#include "gui/render/lanes.h"
#include "gui/render/memory_chart.h"
#include "gui/views/window/launcher.h"
#include "gui/views/window/view_command.h"
#include "support/files.h"
#include "tests/gui/scene.h"

namespace warpsight::gui {
namespace {

using SpanKind = log::PipelineSpan::Kind;

std::string pipeline_sample() { return testing::source_dir() / "samples/pipeline/before.toml"; }

/// 40 launches of `small` take 1,000 cycles each, but the eighth 3,000, and the last, with twice the grid, 2,000. They
/// wait on line 2. One launch of `wide` takes 10,000, and has far more warps, on line 3.
class ManyLaunches : public log::LogRig {
 public:
  ManyLaunches() {
    const auto program_at = [this](std::uint32_t line) {
      return writer().add_program({{"k.cu", "k.ptx"}, {{"FADD", {1, 100 + line}, {0, line}, {}}}});
    };
    const std::uint32_t small = program_at(2), wide = program_at(3);
    const log::Layout layout{log::small_schema()};
    const std::uint32_t column = layout.find_column("sm.warp_states", "selected");
    std::uint64_t cycle = 0;
    for (std::uint32_t id = 0; id <= 40; ++id) {
      const std::uint64_t end = cycle + (id == 7 ? 3000 : id == 39 ? 2000 : id == 40 ? 10'000 : 1000);
      if (id % 10 == 0) writer().add_range({id / 10, log::none, RangeKind::Marked, id < 40 ? "step" : "last"});
      writer().start_kernel({.id = id,
                             .name = id < 40 ? "small" : "wide",
                             .program = id < 40 ? small : wide,
                             .start_cycle = cycle,
                             .grid = {id < 39    ? 2U
                                      : id == 39 ? 4U
                                                 : 64U,
                                      1, 1},
                             .block = {32, 1, 1},
                             .blocks_per_sm = 2,
                             .occupancy_limit = "registers",
                             .range = id / 10});
      log::Sample sample{.end_cycle = end,
                         .values = log::Counts(layout.values()),
                         .instructions = {{id, 0, column, id < 40 ? 10U : 100'000U}}};
      sample.values[0] = end - cycle;
      writer().record(sample);
      writer().end_kernel({id, cycle, end, end - cycle, 0, log::KernelEnd::Ending::Whole});
      cycle = end;
    }
    writer().finish(cycle, log::Status::Finished);
  }
};

TEST(LaunchGroups, AnOutlierIsFarFromTheLaunchesWithItsGrid) {
  const ManyLaunches log;
  log::Reader reader{log.path()};
  const Contents contents{reader};
  const std::vector<log::KernelRow> rows = log::kernel_table(reader);
  const std::vector<LaunchGroup> groups = group_launches(contents, rows, Grouping::Kernel);
  ASSERT_EQ(groups.size(), 2);
  EXPECT_EQ(groups[0].name, "small");
  EXPECT_EQ(groups[0].cycles, 43'000);
  EXPECT_EQ(groups[0].share, 43'000 / 53'000.0);
  EXPECT_EQ(groups[0].spread, (std::array<double, 5>{1000, 1000, 1000, 1000, 3000}));
  EXPECT_EQ(groups[0].outliers, 1);
  EXPECT_EQ(groups[0].most_notable().range, (log::Range{7000, 10'000}));
  EXPECT_EQ(groups[0].limited_by, "grid");
  EXPECT_EQ(groups[1].limited_by, "registers");

  const LaunchGroup steps = group_launches(contents, rows, Grouping::Range).at(0);
  EXPECT_EQ(steps.name, "step");
  EXPECT_EQ(steps.members.size(), 4);
  EXPECT_EQ(steps.spread.back(), 12'000);
}

TEST(LaunchGroups, SourceOpensOnTheKernelWithMostTimeAndNotMostWarps) {
  const ManyLaunches log;
  log::Reader reader{log.path()};
  const SourceProfile whole = read_source_profile(reader, {}, "sm.warp_states", {});
  EXPECT_EQ(whole.line, 2);
  EXPECT_EQ(whole.kernel, "Costliest kernel: small, 81 % of the time");
  EXPECT_EQ(read_source_profile(reader, {40'000, 53'000}, "sm.warp_states", {}).line, 3);
}

TEST(AsyncPipeline, AConsumerIsStarvedOnlyWhileItHasNoProductUnderWay) {
  const auto span = [](SpanKind kind, std::uint32_t warp, std::uint64_t from, std::uint64_t to,
                       std::uint32_t barrier = log::none) {
    return log::PipelineSpan{.kind = kind, .warp = warp, .barrier = barrier, .from = from, .to = to, .begun = from};
  };
  const PipelineView view =
      lay_out_pipeline({span(SpanKind::Warp, 0, 0, 1000), span(SpanKind::Warp, 4, 0, 1000),
                        span(SpanKind::Products, 0, 100, 400), span(SpanKind::PhaseWait, 0, 300, 900, 64),
                        span(SpanKind::BulkLoad, 4, 200, 900, 64), span(SpanKind::BulkLoad, 4, 210, 700, 64),
                        span(SpanKind::Phase, log::none, 0, 900, 64), span(SpanKind::PhaseWait, 4, 0, 190, 72)},
                       {0, 1000}, {});
  QStringList headings;
  for (const PipelineView::Row& row : view.rows) headings << row.label;
  EXPECT_EQ(headings.join('|').toStdString(), "Producer, warp 4|TMA loads|mbarriers for data|Consumer, warp 0|wgmma");
  EXPECT_EQ(view.rows[3].starved, 0.5);
  EXPECT_EQ(view.rows[1].lanes.size(), 2);
  EXPECT_EQ(view.piece_at({3, 0}, 350, 0)->look, PipelineView::Look::AwaitsData);
  EXPECT_EQ(view.piece_at({3, 0}, 450, 0)->look, PipelineView::Look::Starved);
  EXPECT_EQ(view.piece_at({0, 0}, 100, 0)->look, PipelineView::Look::AwaitsWarps);
  ASSERT_EQ(view.links.size(), 1);
  EXPECT_EQ(view.spans[view.links[0].cause].from, 200);
}

TEST(MemoryChart, APartThatALogAddsGetsItsPlaceAndItsLinks) {
  start_application();
  MemoryReading reading;
  for (const auto& [name, column] : {std::pair{"SMs", 0U}, {"L2", 30U}, {"TLB", 15U}})
    reading.parts.push_back({{.name = name, .column = column}});
  for (const auto& [from, to] : {std::pair{"SMs", "TLB"}, {"L2", "TLB"}, {"L2", "nowhere"}})
    reading.links.push_back({{.from = from, .to = to}});
  const MemoryLayout level{reading, {0, 0, 900, 200}, QFontMetricsF{QApplication::font()}};
  EXPECT_LT(level.parts[2].right(), level.parts[1].left());
  EXPECT_EQ(level.links[0].left(), level.parts[0].right());
  EXPECT_NEAR(level.links[1].left(), level.parts[2].right(), 1e-9);
  EXPECT_EQ(level.outwards, (std::vector{true, false, false}));
  EXPECT_TRUE(level.links[2].isEmpty());
  const MemoryLayout upright{reading, {0, 0, 200, 0}, QFontMetricsF{QApplication::font()}};
  EXPECT_LT(upright.parts[2].bottom(), upright.parts[1].top());
}

TEST(MemoryChart, ALinkThatPassesAPartKeepsClearOfIt) {
  start_application();
  MemoryReading reading;
  for (const auto& [name, column, rows] : {std::tuple{"L2", 30U, 2U}, {"DRAM", 40U, 1U}, {"Host", 50U, 2U}})
    reading.parts.push_back({{.name = name, .column = column, .rows = rows}});
  reading.links.push_back({{.from = "Host", .to = "L2"}});
  const MemoryLayout layout{reading, {0, 0, 900, 200}, QFontMetricsF{QApplication::font()}};
  EXPECT_GT(layout.links[0].top(), layout.parts[1].bottom());
  EXPECT_NEAR(layout.links[0].bottom(), layout.parts[2].bottom(), 1e-9);
}

TEST(AddressMaps, OffsetsAreRoundAndToldApart) {
  EXPECT_EQ(format_offset(3 << 19, 1 << 19), "1.5 MiB");
  EXPECT_EQ(format_offset((1 << 20) + 4096, 4096), "1,028 KiB");
  EXPECT_EQ(zoomed_offsets({0, 65536}, 65536, 0.5, 2), (log::Range{16384, 49152}));
  EXPECT_EQ(zoomed_offsets({60000, 65536}, 65536, 0.5, 0.01), (log::Range{0, 65536}));
}

class Views : public Window {
 protected:
  void show(const QString& tab) {
    ASSERT_TRUE(window_->current()->show_tab(tab));
    window_->settle();
  }
  void add_from_browser(const QString& title) {
    auto* list = find("browser")->findChild<QListWidget*>();
    click(list->viewport(), list->visualItemRect(list->findItems(title, Qt::MatchExactly).at(0)).center());
  }
  bool reaches(log::Status status) {
    const bool reached = eventually(
        [&] { return window_->current()->opened() != nullptr && model().contents().catalog.status == status; });
    window_->settle();
    return reached;
  }
  /// Moves the pointer over the memory chart until its card names the link.
  QPoint link_named(const std::string& title) {
    QWidget* chart = find("memory");
    for (int y = 40; y < chart->height(); y += 20) {
      for (int x = 20; x < chart->width(); x += 40) {
        QMouseEvent move{QEvent::MouseMove, QPoint{x, y}, QPoint{}, Qt::NoButton, Qt::NoButton, {}};
        QApplication::sendEvent(chart, &move);
        const QWidget* card = window_->findChild<QWidget*>("hover");
        if (card != nullptr && card->isVisible() && contains(card->accessibleDescription().toStdString(), title))
          return {x, y};
      }
    }
    throw std::runtime_error("there is no link " + title);
  }
};

TEST_F(Views, ALiveRunShowsItsBreaksChartMapsAndPipeline) {
  const std::string path = home_ / "live.h5";
  QProcess run;
  run.start(simulator_path(), {"run", "--break", "15000", "--break", "kernel prodcut", "--break", "sm.ipc > 99", "-o",
                               text_of(path), text_of(pipeline_sample())});
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(path); }));
  // tests/live runs this once more through a real sshd.
  const char* host = std::getenv("WARPSIGHT_TEST_HOST");
  open(host != nullptr ? host + (':' + path) : path);
  ASSERT_TRUE(reaches(log::Status::Paused));
  EXPECT_EQ(find<QLabel>("pause reason")->text(), "Paused by break 15000");
  EXPECT_TRUE(contains(find<QLabel>("break warning")->text().toStdString(), "did you mean \"product\""));
  click(find("break sm.ipc > 99"));
  ASSERT_TRUE(eventually([&] { return model().contents().catalog.steering.breaks.size() == 1; }));
  EXPECT_LE(window_->minimumSizeHint().width(), 1200);

  add_from_browser("Async pipeline");
  add_from_browser("Address maps");
  show("memory");
  EXPECT_TRUE(find<QLabel>("memory summary")->text().contains("from cycle 14,848"));
  const std::size_t spans_so_far = track("Async pipeline")->shown()->pipeline->spans.size();
  const auto last_offset = [&] {
    const TrackData& map = *track("a: accesses by offset")->shown();
    return map.first_offset + map.row_bytes * map.track.rows.size();
  };
  EXPECT_LT(last_offset(), 512 * 1536 * 2);

  click(find("Pause"));
  ASSERT_TRUE(reaches(log::Status::Finished));
  run.waitForFinished();
  EXPECT_TRUE(run.readAllStandardError().contains("break kernel prodcut never paused the run"));
  EXPECT_EQ(last_offset(), 512 * 1536 * 2);
  TrackView* pipeline = track("Async pipeline");
  const std::shared_ptr<const PipelineView> view = pipeline->shown()->pipeline;
  EXPECT_GT(view->spans.size(), spans_so_far);
  const auto consumer = std::ranges::find(view->rows, "Consumer, warps 0–3", &PipelineView::Row::label);
  ASSERT_NE(consumer, view->rows.end());
  EXPECT_GT(consumer->starved, 0.2);
  const auto starved = std::ranges::find(consumer->lanes[1], PipelineView::Look::Starved, &PipelineView::Piece::look);
  const QRectF row = row_area(*view, pipeline->plot(), std::size_t(consumer - view->rows.begin()));
  const QPoint point{at(pipeline, double(starved->from + starved->to) / 2).x(), int(row.top() + row.height() * 3 / 8)};
  EXPECT_TRUE(contains(hover(pipeline, point), "ended by TMA load of warp 8, pipeline.cu:"));

  choose(track("a: accesses by offset"), "DRAM traffic");
  ASSERT_NE(track("a: DRAM traffic by offset")->shown(), nullptr);
  const TrackData& dram = *track("a: DRAM traffic by offset")->shown();
  double sectors = 0;
  for (std::size_t cell = 0; cell < dram.track.values.size(); ++cell)
    sectors += std::fmax(dram.track.values[cell], 0) * double(dram.track.bins[cell / dram.track.rows.size()].cycles());
  EXPECT_NEAR(32 * sectors, 512 * 1536 * 2, 100);

  click(track("Kernels"), at(track("Kernels"), 15'000));
  const QPoint link = link_named("TLBs to Shared: TMA loads");
  EXPECT_TRUE(contains(hover(find("memory"), link), "traffic 12.6 MB"));  // 16 blocks, 24 steps, 32 KiB.
  click(find("memory"), link);
  const TrackData* traffic = track("TLBs to Shared: TMA loads")->shown();
  ASSERT_NE(traffic, nullptr);
  EXPECT_EQ(traffic->unit, "B/s");
  EXPECT_GT(traffic->peak, 0);
}

TEST_F(Views, AnOlderLogSaysWhatItLacks) {
  const Scene scene;
  open(scene.path());
  show("memory");
  EXPECT_TRUE(find("memory")->accessibleDescription().contains("does not describe its memory system"));
  model().add_track(pipeline_track());
  model().add_track(address_track({}, model().contents().catalog.buffer(0)));
  window_->settle();
  EXPECT_TRUE(track("Async pipeline")->accessibleDescription().contains("has no pipelines"));
  EXPECT_TRUE(track("x: accesses by offset")->accessibleDescription().contains("has no address maps"));
}

TEST_F(Views, ManyLaunchesAreGroupedAndAGroupListsItsOutlierFirst) {
  const ManyLaunches log;
  open(log.path());
  show("kernels");
  auto* groups = find<Table>("groups");
  EXPECT_TRUE(contains(groups->csv().toStdString(), "\nsmall,40,43000,"));
  click_row(groups, 0);
  EXPECT_EQ(model().viewport().cursor(), 8500);
  QTest::keyClick(groups, Qt::Key_Return);
  window_->settle();
  EXPECT_TRUE(
      contains(find<Table>("launches")->csv().split('\n').at(1).toStdString(), "7,small (3× as long as usual),3000,"));
  click(find("all groups"));
  EXPECT_TRUE(groups->isVisible());
}

TEST_F(Views, TheOverviewIsDrawnForALogWithRanges) {
  const ManyLaunches log;
  open(log.path());
  const QImage bar = find("axis")->grab().toImage();
  // Its IPC is level, so the strip is filled near its foot.
  EXPECT_NE(bar.pixel(bar.width() / 2, 30), bar.pixel(2, 30));
}

TEST_F(Views, ASmallScreenHasRoomForAllPanelsAndWholeLinesOfSource) {
  std::string source;
  for (int line = 0; line < 60; ++line) source += line == 40 ? std::string(200, 'x') + '\n' : "x = y;\n";
  log::LogRig rig{source};
  rig.launch("k");
  rig.count("sm.warp_states:selected", 10, {0, 1});
  rig.end_sample(100);
  rig.finish();
  open(rig.path());
  EXPECT_EQ(window_->size(), QSize(1366, 768));
  EXPECT_LE(window_->minimumSizeHint().width(), 1200);
  EXPECT_LE(window_->minimumSizeHint().height(), 640);
  const auto* lines = find<Table>("cuda lines");
  EXPECT_GE(lines->viewport()->height() / lines->rowHeight(0), 12);
  EXPECT_GE(lines->rowHeight(40), 3 * lines->rowHeight(0));

  QWidget window;
  window.resize(1680, 1020);
  const QRect screen{0, 30, 1600, 970};
  fit_on_screen(window, screen);
  EXPECT_TRUE(screen.contains(window.normalGeometry().marginsAdded({2, 30, 2, 2})));
}

TEST(ViewFigures, EachExportsAndItsRecipeGivesTheSameAgain) {
  const testing::ScratchFolder folder;
  const std::string log = folder / "run.h5", recipe = folder / "recipe.toml";
  ASSERT_EQ(log::run_tool("run -o " + log + ' ' + pipeline_sample()).status, 0);
  const std::vector<std::array<std::string, 3>> figures{
      {"memory", "TMA loads", "TLBs to Shared: TMA loads,traffic,12582912,bytes"},
      {"l2_misses@b:addresses", "b: L2 misses by offset", ",sectors / cycle"},
      {"pipeline", "starved", "TMA load of warp 8"},
      {"launches", "Length of a launch", "\nproduct,1,"}};
  for (const auto& [metric, in_pdf, in_csv] : figures) {
    const std::string pdf = folder / "a.pdf", again = folder / "b.pdf", csv = folder / (metric + ".csv");
    ASSERT_EQ(log::run_tool("plot " + log + " -m " + metric + " --save-recipe " + recipe + " -o " + pdf).status, 0)
        << metric;
    EXPECT_TRUE(contains(log::shell("pdftotext " + pdf + " -").output, in_pdf));
    ASSERT_EQ(log::run_tool("plot " + recipe + " -o " + again).status, 0);
    EXPECT_TRUE(read_file(pdf, 1 << 26) == read_file(again, 1 << 26)) << metric;
    ASSERT_EQ(log::run_tool("plot " + recipe + " -o " + csv).status, 0);
    EXPECT_TRUE(contains(read_file(csv, 1 << 26), in_csv)) << metric;
  }
  const log::ShellResult wrong =
      log::run_tool("plot " + log + " -m misses@b:addresses -o " + (folder / "c.pdf").string());
  EXPECT_EQ(wrong.status, 2);
  EXPECT_TRUE(contains(wrong.output, "choose one of: accesses, l1_misses, l2_misses, dram"));
}

}  // namespace
}  // namespace warpsight::gui
