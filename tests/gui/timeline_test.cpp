#include <QClipboard>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QMimeData>

#include "gui/model/warp_states.h"
#include "gui/views/panels/chip_map.h"
#include "gui/views/panels/formula_dialog.h"
#include "gui/views/style.h"
#include "tests/gui/scene.h"

namespace warpsight::gui {
namespace {

using Titles = std::vector<std::string>;

TEST_F(Window, OpensOnTheUsualTracksWithTheCopyFoldedAndValuesOnHover) {
  const Scene scene;
  open(scene.path());
  EXPECT_EQ(titles(),
            (Titles{"Kernels", "IPC", "Warp states", "IPC by SM", "L2 read sectors by slice", "DRAM bandwidth"}));
  EXPECT_LT(model().viewport().axis().fraction(100'000), 0.05);
  EXPECT_TRUE(contains(hover(track("IPC"), at(track("IPC"), 103'000)), "IPC 2 instructions / cycle"));
  EXPECT_TRUE(contains(hover(track("IPC by SM"), at(track("IPC by SM"), 108'000, 0.6)), "SM 2 0.3 instructions"));
  EXPECT_TRUE(contains(hover(track("Warp states"), at(track("Warp states"), 103'000)), "memory 50 %"));
  EXPECT_TRUE(contains(hover(track("Kernels"), at(track("Kernels"), 108'000)), "launch latency 1,000 cycles"));
  press(Qt::Key_F);
  EXPECT_GT(model().viewport().axis().fraction(100'000), 0.9);
}

TEST_F(Window, WheelZoomsEveryTrackAboutThePointerAndHistoryGoesBack) {
  const Scene scene;
  open(scene.path());
  const QPoint point = at(track("IPC"), 107'000);
  wheel(track("IPC"), point, 6);
  const TimeAxis zoomed = model().viewport().axis();
  EXPECT_NEAR(zoomed.to() - zoomed.from(), 10'400 / std::pow(1.3, 6), 5);
  EXPECT_NEAR(at(track("IPC"), 107'000).x(), point.x(), 3);
  EXPECT_EQ(track("DRAM bandwidth")->shown()->axis, zoomed);

  press(Qt::Key_Left, Qt::AltModifier);
  EXPECT_EQ(model().viewport().axis(), model().viewport().whole_axis());
  press(Qt::Key_Right, Qt::AltModifier);
  drag(track("IPC"), at(track("IPC"), 107'000), at(track("IPC"), 106'500), Qt::ShiftModifier);
  EXPECT_NEAR(model().viewport().axis().from(), zoomed.from() + 500, 5);
}

TEST_F(Window, TracksAreAddedChangedMovedResizedAndRemoved) {
  const Scene scene;
  open(scene.path());
  press(Qt::Key_F, Qt::ControlModifier);
  QTest::keyClicks(QApplication::focusWidget(), "load sect");
  press(Qt::Key_Return);
  ASSERT_EQ(titles().back(), "L1 load sectors");

  choose(track("L1 load sectors"), "Cumulative");
  EXPECT_EQ(track("L1 load sectors")->shown()->track.values.back(), 40 * 4 * (20 + 160));
  choose(track("IPC by SM"), "Busiest rows first");
  EXPECT_EQ(track("IPC by SM")->shown()->track.rows[0].label, "SM 3");
  choose(track("IPC by SM"), "Copy as CSV");
  EXPECT_TRUE(QApplication::clipboard()->text().contains("\n106000,106100,0.4,0.3,0.2,0.1\n"));

  drag(track("Warp states"), {40, 12}, {40, -20});
  EXPECT_EQ(titles()[1], "Warp states");
  const int height = track("IPC")->height();
  drag(track("IPC"), {40, height - 2}, {40, height + 18});
  EXPECT_NEAR(track("IPC")->height(), height + 20, 2);
  click(track("IPC"), {TimeStrip::header_width - 14, 12});
  EXPECT_EQ(titles()[2], "IPC by SM");
}

TEST_F(Window, AShortTrackStillHasRoomForAllWarpStatesInItsLegend) {
  const Scene scene;
  open(scene.path());
  TrackView* states = track("Warp states");
  drag(states, {40, states->height() - 2}, {40, 5});
  std::vector<LegendEntry> all;
  for (const char* group : state_groups) all.push_back({group});
  QImage scratch{1, 1, QImage::Format_RGB32};
  QPainter painter{&scratch};
  painter.setFont(scaled_font(states->font(), 0.86));
  EXPECT_LE(22 + paint_legend(painter, {0, 0, TimeStrip::header_width - 16, 0}, all, {&dark_theme()}),
            states->height());
}

TEST_F(Window, ABadFormulaIsMarkedAndAGoodOneBecomesATrack) {
  const Scene scene;
  open(scene.path());
  click(find("new formula"));
  QTest::keyClicks(find("formula"), "l2.read_sector / 2 ");
  EXPECT_TRUE(find<QLabel>("formula error")->text().contains("did you mean \"l2.read_sectors\""));
  QTest::keyClick(find("formula"), Qt::Key_Return);
  EXPECT_TRUE(model().formulas().empty());

  find<QLineEdit>("formula")->clear();
  QTest::keyClicks(find("formula"), "1000 * l2.read_sectors / sm.warp_instructions");
  QTest::keyClicks(find("formula name"), "per kinst");
  QTest::keyClick(find("formula name"), Qt::Key_Return);
  window_->settle();
  EXPECT_TRUE(contains(hover(track("per kinst"), at(track("per kinst"), 103'000)), "per kinst 100\n"));
  EXPECT_TRUE(contains(csv_of("statistics"), "per kinst,800,800"));  // 28,800 sectors in 36,000 instructions.
}

TEST_F(Window, AnEditedFormulasTrackKeepsItsPlaceAndFormAndTheMetricsOwnStays) {
  const Scene scene;
  open(scene.path());
  model().set_formulas({{"sm.ipc", "sm.ipc"}});
  model().set_tracks({{.formula = "sm.ipc", .title = "sm.ipc", .log_scale = true}, {.formula = "sm.ipc"}});
  edit_formula(window_.get(), model(), 0);
  QTest::keyClicks(find("formula"), " * 2");
  QTest::keyClick(find("formula"), Qt::Key_Return);
  window_->settle();
  ASSERT_EQ(titles(), (Titles{"sm.ipc * 2", "IPC"}));
  EXPECT_EQ(model().tracks()[0].formula, "sm.ipc * 2");
  EXPECT_TRUE(model().tracks()[0].log_scale);
}

TEST_F(Window, ARatesScaleGoesToOtherRatesButNotToTotals) {
  const Scene scene;
  open(scene.path());
  model().set_tracks({{.formula = "l1.load_sectors"},
                      {.formula = "l2.read_sectors"},
                      {.formula = "l2.read_sectors", .cumulative = true}});
  window_->settle();
  choose(track("L1 load sectors"), "Use this scale for all tracks like it");
  EXPECT_EQ(model().tracks()[1].high, track("L1 load sectors")->shown()->scale.high);
  EXPECT_FALSE(model().tracks()[2].high);
}

TEST_F(Window, NextKernelVisitsLaunchesThatStartTogether) {
  log::LogRig rig;
  rig.writer().start_kernel({.id = 0, .name = "long", .start_cycle = 100});
  rig.writer().start_kernel({.id = 1, .name = "short", .stream = 1, .start_cycle = 100});
  rig.end_sample(1000);
  rig.writer().end_kernel({1, 100, 400});
  rig.writer().end_kernel({0, 100, 1000});
  rig.finish();
  open(rig.path());
  model().viewport().set_cursor(0);
  for (const auto& [key, end] :
       {std::pair{Qt::Key_BracketRight, 400U}, {Qt::Key_BracketRight, 1000U}, {Qt::Key_BracketLeft, 400U}}) {
    press(key);
    EXPECT_EQ(model().viewport().selection(), (log::Range{100, end}));
  }
}

TEST_F(Window, ThePalettePutsMatchingNamesBeforeMatchingHints) {
  const Scene scene;
  open(scene.path());
  press(Qt::Key_P, Qt::ControlModifier);
  QTest::keyClicks(find("command"), "l1 load sectors");  // Also in the formula of "Traffic by buffer".
  QTest::keyClick(find("command"), Qt::Key_Return);
  EXPECT_EQ(titles().back(), "L1 load sectors");
}

TEST_F(Window, ASavedLayoutAppliesToAnotherLog) {
  const Scene scene, other{"renamed"};
  const QString path = text_of((home_ / "mine.toml").string());
  const auto name_the_file = [&](QWidget* dialog) {
    dialog->findChild<QLineEdit*>("fileNameEdit")->setText(path);
    if (auto* description = dialog->findChild<QLineEdit*>("layout description")) description->setText("for R&D");
    static_cast<QDialog*>(dialog)->accept();
  };
  open(scene.path());
  choose(track("IPC"), "Remove");
  choose(track("IPC by SM"), "Log scale");
  choose(track("DRAM bandwidth"), "Line");
  choose(track("DRAM bandwidth"), "As points");
  refocus();
  when_asked(name_the_file);
  press(Qt::Key_S, Qt::ControlModifier);
  const Titles saved = titles();

  open(other.path());
  ASSERT_NE(titles(), saved);
  refocus();
  when_asked(name_the_file);
  press(Qt::Key_L, Qt::ControlModifier);
  EXPECT_EQ(titles(), saved);
  EXPECT_TRUE(track("IPC by SM")->shown()->scale.log);
  EXPECT_TRUE(track("DRAM bandwidth")->spec().points);

  const QList<QMenu*> menus = window_->findChildren<QMenu*>();
  const auto listed =
      std::find_if(menus.begin(), menus.end(), [](QMenu* menu) { return menu->title() == "Saved layouts"; });
  ASSERT_NE(listed, menus.end());
  Q_EMIT(*listed)->aboutToShow();
  ASSERT_EQ((*listed)->actions().size(), 1);
  EXPECT_EQ((*listed)->actions()[0]->text(), "mine: for R&&D");
}

TEST_F(Window, ALineThatGoesNegativeIsFilledToZero) {
  const Scene scene;
  open(scene.path());
  choose(track("IPC"), "First");
  TrackView* view = track("IPC");
  ASSERT_LT(view->shown()->scale.low, 0);
  EXPECT_EQ(view->grab().toImage().pixelColor(at(view, 103'000, 0.9)), dark_theme().base);
}

TEST_F(Window, PointsLeaveGapsBetweenSamples) {
  const Scene scene;
  open(scene.path());
  const auto inked = [&](double cycle) {
    const TrackView* view = track("IPC");
    const QImage image = track("IPC")->grab().toImage();
    int count = 0;
    for (int y = view->plot().top(); y <= view->plot().bottom(); ++y) {
      count += image.pixelColor(at(view, cycle).x(), y).blue() > 150 ? 1 : 0;
    }
    return count > 0;
  };
  wheel(track("IPC"), at(track("IPC"), 103'000), 8);
  EXPECT_TRUE(inked(103'120));
  choose(track("IPC"), "As points");
  EXPECT_FALSE(inked(103'120));
  EXPECT_TRUE(inked(103'150));
}

TEST_F(Window, OneSampleOfWarpStatesIsMarkedAmongThousands) {
  log::LogRig rig;
  rig.launch("k");
  for (int sample = 0; sample < 8000; ++sample) {
    rig.count(sample == 5000 ? "sm.warp_states:long_scoreboard" : "sm.warp_states:selected", 400);
    rig.end_sample(100);
  }
  rig.finish();
  open(rig.path());
  TrackView* states = track("Warp states");
  ASSERT_TRUE(eventually([&] { return !states->shown()->marks.empty(); }));
  const auto top_at = [&](double cycle) {
    return states->grab().toImage().pixelColor(at(states, cycle, 0) + QPoint{0, 1});
  };
  EXPECT_NE(top_at(500'050), top_at(300'000));
  EXPECT_TRUE(contains(hover(states, at(states, 500'050)), "spike in memory"));
  EXPECT_FALSE(contains(hover(states, at(states, 300'000)), "spike"));
}

TEST_F(Window, ReplayMovesTheCursorAndTheChipMapLeadsToAUnitsOwnTracks) {
  const Scene scene;
  open(scene.path());
  click(track("IPC"), at(track("IPC"), 105'500));
  press(Qt::Key_Period);
  EXPECT_EQ(model().viewport().cursor(), 106'050);
  auto* chip = find<ChipMap>("chip");
  EXPECT_TRUE(contains(hover(chip, chip->cell(0, 3).center().toPoint()), "IPC 0.4 "));
  click(chip, chip->cell(0, 3).center().toPoint());
  EXPECT_TRUE(contains(hover(track("SM 3: IPC"), at(track("SM 3: IPC"), 108'000)), "0.4 instructions"));

  press(Qt::Key_Space);
  EXPECT_TRUE(eventually([&] { return model().viewport().cursor() > 106'100; }));
  press(Qt::Key_Space);
  EXPECT_FALSE(model().playing());
  press(Qt::Key_Escape);
  EXPECT_EQ(titles()[1], "IPC");
}

TEST_F(Window, ABookmarkOutlivesTheLogsTabAndThePaletteFindsIt) {
  const Scene scene;
  open(scene.path());
  click(track("IPC"), at(track("IPC"), 107'000));
  const std::uint64_t marked = model().viewport().cursor();
  when_asked([](QWidget* dialog) {
    QTest::keyClicks(dialog->findChild<QLineEdit*>(), "the dip");
    QTest::keyClick(dialog, Qt::Key_Return);
  });
  press(Qt::Key_B);
  refocus();
  press(Qt::Key_F5);
  ASSERT_NE(model().viewport().cursor(), marked);
  press(Qt::Key_P, Qt::ControlModifier);
  QTest::keyClicks(find("command"), "dip");
  QTest::keyClick(find("command"), Qt::Key_Return);
  EXPECT_EQ(model().viewport().cursor(), marked);
}

TEST_F(Window, ADroppedLogOpensAndTheThemeSwitches) {
  const Scene scene;
  QMimeData dragged;
  dragged.setUrls({QUrl::fromLocalFile(text_of(scene.path()))});
  QDragEnterEvent enter{{300, 300}, Qt::CopyAction, &dragged, Qt::LeftButton, {}};
  QDropEvent drop{{300, 300}, Qt::CopyAction, &dragged, Qt::LeftButton, {}};
  QApplication::sendEvent(window_.get(), &enter);
  QApplication::sendEvent(window_.get(), &drop);
  window_->settle();
  EXPECT_EQ(window_->size(), QSize(1366, 768));
  press(Qt::Key_T, Qt::ControlModifier);
  EXPECT_EQ(track("IPC")->grab().toImage().pixelColor(at(track("IPC"), 100'500, 0.2)), light_theme().base);
  press(Qt::Key_T, Qt::ControlModifier);
  press(Qt::Key_W, Qt::ControlModifier);
  EXPECT_NO_THROW(find("start page"));
  EXPECT_EQ(settings_.value("recent").toStringList().size(), 1);
}

TEST_F(Window, AForeignOrDamagedFileGivesAMessage) {
  const Scene scene;
  std::filesystem::resize_file(scene.path(), std::filesystem::file_size(scene.path()) / 4);
  for (const std::string& path : {home_.write("<b>notes.h5", "hello").string(), scene.path()}) {
    open(path);
    EXPECT_TRUE(contains(find<QLabel>("problem")->text().toStdString(), path + ": "));
    EXPECT_EQ(find<QLabel>("problem")->textFormat(), Qt::PlainText);
    EXPECT_FALSE(find("Export figure…")->isEnabled());
  }
}

}  // namespace
}  // namespace warpsight::gui
