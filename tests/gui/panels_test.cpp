#include <QComboBox>
#include <QLabel>
#include <QMessageBox>
#include <QSpinBox>
#include <QTabBar>
#include <QTabWidget>

#include "gui/model/reports.h"
#include "tests/gui/scene.h"

namespace warpsight::gui {
namespace {

class Panels : public Window {
 protected:
  void open_tab(const QString& name) {
    QTabBar* bar = find<QTabWidget>("tabs")->tabBar();
    click(bar, bar->tabRect(int(window_->current()->tab_names().indexOf(name))).center());
  }

  int current_line(const QString& listing) { return find<Table>(listing)->currentIndex().row() + 1; }
};

TEST_F(Panels, EverythingAnswersForTheSelection) {
  const Scene scene;
  open(scene.path());
  EXPECT_EQ(current_line("cuda lines"), 4);
  drag(track("IPC"), at(track("IPC"), 102'050), at(track("IPC"), 104'050));
  EXPECT_TRUE(contains(csv_of("statistics"), "\nIPC,2,"));
  EXPECT_EQ(current_line("cuda lines"), 2);
  EXPECT_EQ(current_line("ptx lines"), 102);
  EXPECT_TRUE(contains(find<Table>("cuda lines")->csv().toStdString(), "\n2,1,  a = x[i];,4,0,,32\n"));

  open_tab("kernels");
  EXPECT_TRUE(contains(csv_of("kernels"), "\n0,stream,"));
  EXPECT_FALSE(contains(csv_of("kernels"), "gather"));
  open_tab("buffers");
  EXPECT_TRUE(contains(csv_of("buffers"), "\nx,4096,1,51200,"));  // 20 samples of 80 sectors.
  click(track("Kernels"), at(track("Kernels"), 108'000));
  EXPECT_EQ(model().viewport().selection(), Scene::gather);
  EXPECT_TRUE(contains(csv_of("buffers"), "\ny,1024,1,819200,"));
  open_tab("roofline");
  EXPECT_EQ(find("roofline")->accessibleDescription(), "");
  open_tab("config");
  EXPECT_TRUE(contains(csv_of("config"), "\nl2.ways,16\n"));
}

TEST_F(Panels, ASourceLineCountsTheSumOrTheMaxOfItsPtx) {
  log::LogRig rig;
  log::ProgramInfo program{{"k.cu", "k.ptx"}, {}};
  for (const std::uint32_t ptx : {1U, 2U, 3U})
    program.instructions.push_back({"FADD", {1, ptx}, {0, ptx < 3 ? 1U : 2U}, {}});
  rig.writer().start_kernel(
      {.name = "k", .program = rig.writer().add_program(program), .grid = {1, 1, 1}, .block = {32, 1, 1}});
  const log::Layout layout{log::small_schema()};
  const std::uint32_t column = layout.find_column("sm.warp_states", "selected");
  rig.writer().record({.end_cycle = 100,
                       .values = log::Counts(layout.values()),
                       .instructions = {{0, 0, column, 30}, {0, 1, column, 30}, {0, 2, column, 40}}});
  rig.writer().finish(100, log::Status::Finished);
  open(rig.path());
  EXPECT_EQ(current_line("cuda lines"), 1);
  EXPECT_TRUE(contains(find<Table>("cuda lines")->csv().toStdString(), "\n1,0.6,"));
  QTest::keyClick(find("aggregate"), Qt::Key_Down);
  window_->settle();
  EXPECT_EQ(current_line("cuda lines"), 2);
  EXPECT_TRUE(contains(find<Table>("cuda lines")->csv().toStdString(), "\n1,0.3,"));
}

TEST_F(Panels, LinesAreRankedByWarpTimeAgainOnceTheirFormulaIsDeleted) {
  const Scene scene;
  open(scene.path());
  const QString by_time = find<Table>("cuda lines")->csv();
  model().set_formulas({{"mine", "2 * l1.load_sectors"}});
  QTest::keyClick(find("measure"), Qt::Key_End);
  window_->settle();
  ASSERT_EQ(current_line("cuda lines"), 3);
  model().set_formulas({});
  window_->settle();
  EXPECT_EQ(current_line("cuda lines"), 4);
  EXPECT_TRUE(find<Table>("cuda lines")->csv() == by_time);
}

TEST_F(Panels, OneClickOnAFindingReachesTheGuiltyLineAndShowsWhenItRan) {
  const Scene scene;
  open(scene.path());
  open_tab("config");
  ASSERT_TRUE(contains(find("finding")->accessibleName().toStdString(), "k.cu:3"));
  click(find("finding"));
  EXPECT_EQ(current_line("cuda lines"), 3);
  EXPECT_EQ(current_line("ptx lines"), 103);
  EXPECT_EQ(model().viewport().selection(), (log::Range{106'000, 110'000}));  // From its first block.
  EXPECT_EQ(titles()[1], "k.cu:3: Warp states");

  click_row(find<Table>("cuda lines"), 3);
  const TrackView* waiting = track("k.cu:4: Warp states");
  EXPECT_TRUE(contains(hover(track("k.cu:4: Warp states"), at(waiting, 108'000)), "memory 240 warps"));
  open_tab("buffers");
  click_row(table_in("buffers"), 1);
  EXPECT_TRUE(contains(hover(track("y: L1 sectors"), at(track("y: L1 sectors"), 108'000)), " 6.4"));
}

TEST_F(Panels, AClickedLoadShowsItsLanesOnSectors) {
  const Scene scene;
  open(scene.path());
  open_tab("pipeline");
  EXPECT_TRUE(find("warp rows")->accessibleDescription().startsWith("Zoom in"));
  click(find("zoom to detail"));
  EXPECT_EQ(find<QLabel>("access")->text(), "32 lanes touch 32 sectors in 32 lines, where 4 would do.");
  const QPoint late_wait{find("warp rows")->width() * 3 / 4, 28};
  EXPECT_TRUE(contains(hover(find("warp rows"), late_wait), "waiting for global memory 69 cycles"));
  click(find("warp rows"), late_wait);
  EXPECT_EQ(find<QLabel>("access")->text(), "16 of 32 lanes are active.");
}

TEST_F(Panels, AChannelsCommandsAreShownOnTheirBusAndBank) {
  using Kind = log::DramCommand::Kind;
  constexpr std::uint64_t cycle = log::DramCommand::parts_of_cycle;
  const std::string path = home_ / "commands.h5";
  {
    log::Writer writer{path, log::small_run(), {{{.name = "mine", .unit = "things", .domain = domains::chip}}, {}}};
    log::Sample sample{.end_cycle = 100, .values = {0}};
    sample.detail.commands = {{.kind = Kind::Activate, .duration = 40 * cycle, .channel = 1, .bank = 5, .row = 77},
                              {.kind = Kind::Read,
                               .time = 40 * cycle,
                               .delay = 40 * cycle,
                               .duration = 19 * cycle,
                               .channel = 1,
                               .bank = 5,
                               .row = 77}};
    writer.record(sample);
  }
  open(path);
  open_tab("pipeline");
  find<QComboBox>("pipeline rows")->setCurrentText("DRAM commands");
  window_->settle();
  QWidget* rows = find("command rows");
  EXPECT_TRUE(rows->accessibleDescription().contains("no commands of this channel"));
  find<QSpinBox>("channel")->setValue(1);
  window_->settle();
  const auto at_share = [&](double share, int row) {
    return QPoint{112 + int(share * (rows->width() - 124)), 26 + 13 * row};
  };
  EXPECT_TRUE(contains(hover(rows, at_share(0.2, 1)), "activate"));
  EXPECT_TRUE(contains(hover(rows, at_share(0.5, 1)), "read"));
  EXPECT_THROW(hover(rows, at_share(0.5, 0)), std::runtime_error) << "the bus is idle until the data comes";
  EXPECT_TRUE(contains(hover(rows, at_share(0.9, 0)), "row 77"));
}

TEST_F(Panels, ALogsCommandIsShownAndNotRunUnlessTheUserAgrees) {
  log::RunInfo run = log::small_run();
  run.host = {{"warpsight", "run", "touch", "<b>owned"}, home_.path()};
  log::LogRig rig{"", run};
  rig.end_sample(1000);
  rig.finish();
  open(rig.path());
  QString shown;
  when_asked([&](QWidget* dialog) {
    shown = static_cast<QMessageBox*>(dialog)->text();
    QTest::keyClick(dialog, Qt::Key_Return);
  });
  Q_EMIT model().detail_wanted();
  EXPECT_TRUE(shown.endsWith("--detail 0:1000 touch '<b>owned'")) << shown.toStdString();
  EXPECT_EQ(window_->findChild<QWidget*>("launcher"), nullptr);
}

TEST_F(Panels, MissingDataIsExplainedInTheViewThatLacksIt) {
  const std::string path = home_ / "bare.h5";
  {
    log::Writer writer{path, {}, {{{.name = "mine", .unit = "things", .domain = domains::chip}}, {}}};
    writer.record({.end_cycle = 100, .values = {50}, .kernels = {{log::none, 0, {50}}}});
  }
  open(path);
  EXPECT_TRUE(contains(hover(track("mine"), at(track("mine"), 20)), "0.5 things / cycle"));
  EXPECT_TRUE(find("cuda lines")->accessibleDescription().contains("nothing by instruction"));
  open_tab("buffers");
  EXPECT_TRUE(table_in("buffers")->accessibleDescription().contains("no buffers"));
  open_tab("pipeline");
  EXPECT_TRUE(find("warp rows")->accessibleDescription().contains("--detail"));
  open_tab("roofline");
  EXPECT_TRUE(find("roofline")->accessibleDescription().contains("peak rates"));
  model().add_track({.formula = "sm.ipc"});
  window_->settle();
  EXPECT_TRUE(track("IPC")->accessibleDescription().contains("sm.ipc"));
}

TEST_F(Panels, ACounterOfTheWholeChipIsNotOfferedByUnit) {
  const std::string path = home_ / "imported.h5";
  {
    log::Writer writer{path, {}, {{{.name = "l2.read_sectors", .unit = "sectors", .domain = domains::chip}}, {}}};
    writer.record({.end_cycle = 100, .values = {50}, .kernels = {{log::none, 0, {50}}}});
  }
  open(path);
  EXPECT_EQ(titles(), (std::vector<std::string>{"Kernels", "L2 read sectors"}));
  EXPECT_EQ(find("chip")->accessibleDescription(), "");
}

TEST_F(Panels, AFaultOpensAtItsMomentAndLineAndComesBeforeAnyWarnings) {
  log::LogRig rig;
  rig.launch("k");
  rig.count("sm.warp_states:selected", 90, {0, 0});
  rig.count("sm.warp_states:selected", 1, {0, 2});
  rig.end_sample(1000);
  for (int nth = 0; nth < 12; ++nth) rig.writer().add_message({log::Message::Kind::Warning, 5, std::to_string(nth)});
  rig.writer().add_message({log::Message::Kind::Fault, 900, "a bad store", 0, "/src/k.cu", 3});
  rig.writer().finish(1000, log::Status::Failed);
  open(rig.path());
  EXPECT_EQ(model().viewport().cursor(), 900);
  EXPECT_EQ(current_line("cuda lines"), 3);
  EXPECT_EQ(find("finding")->accessibleName(), "Fault at k.cu:3");
}

TEST_F(Panels, AReportIsListedFirstAndMarksTheLinesOfBothAccesses) {
  log::LogRig rig;
  rig.launch("k");
  rig.count("sm.warp_states:selected", 90, {0, 0});
  rig.end_sample(1000);
  rig.writer().add_message({.kind = log::Message::Kind::Warning,
                            .cycle = 900,
                            .text = "a race",
                            .kernel = 0,
                            .file = "/src/k.cu",
                            .line = 3,
                            .check = "races",
                            .title = "a race on tile",
                            .remedy = "put a barrier between them",
                            .accesses = {{"a load", "/src/k.cu", 3}, {"a store", "/src/k.cu", 1}},
                            .report = 0});
  rig.writer().finish(1000, log::Status::Finished);
  open(rig.path());
  EXPECT_EQ(find("finding")->accessibleName(), "Mistake: a race on tile");
  const std::map<std::uint32_t, QString> marks = reports_by_line(model().contents().catalog, "/src/k.cu");
  EXPECT_EQ(marks.size(), 2);
  EXPECT_TRUE(marks.at(1).contains("k.cu:3: a load"));
}

TEST_F(Panels, ALogWhoseWriterDiedSaysSoAndOffersNoControls) {
  log::LogRig rig;
  rig.launch("k");
  rig.end_sample(100);
  rig.writer().commit(100);
  const std::string copy = home_ / "crashed.h5";
  std::filesystem::copy_file(rig.path(), copy);
  open(copy);
  EXPECT_TRUE(find<QLabel>("run state")->text().contains("CRASHED at cycle 100"));
  EXPECT_THROW(find("Pause"), std::runtime_error);
}

}  // namespace
}  // namespace warpsight::gui
