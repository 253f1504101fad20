#include <QComboBox>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QTabWidget>

#include "tests/gui/scene.h"

namespace warpsight::gui {
namespace {

/// Each launch takes so many samples of 100 cycles, at an IPC of 1.
std::unique_ptr<log::LogRig> launches(std::initializer_list<std::pair<const char*, int>> kernels) {
  auto rig = std::make_unique<log::LogRig>();
  std::uint64_t cycles = 0;
  for (const auto& [name, samples] : kernels) {
    rig->launch(name);
    for (int sample = 0; sample < samples; ++sample, cycles += 100) {
      rig->count("sm.warp_instructions", 400);
      rig->end_sample(100);
    }
    rig->end_kernel();
  }
  rig->writer().finish(cycles, log::Status::Finished);
  return rig;
}

class Comparison : public Window {
 protected:
  void compare(const std::string& before, const std::string& after) {
    window_->compare({text_of(before), text_of(after)}, {}, {"old", "new"});
    window_->settle();
  }

  void pick(const QString& box, int index) {
    auto* choices = find<QComboBox>(box);
    for (int step = 0; step < index; ++step) QTest::keyClick(choices, Qt::Key_Down);
    window_->settle();
  }

  std::string hover_at(const QString& title, double across, double depth) {
    const QRect plot = track(title)->plot();
    return hover(track(title), plot.topLeft() + QPointF{across * plot.width(), depth * plot.height()}.toPoint());
  }
};

TEST_F(Comparison, ACardsSamplesBringTheirOwnTracks) {
  const auto run = launches({{"first", 50}});
  const std::string card = run->folder.write("card.csv",
                                             "metric,ns,value\npmsampling:sm__inst_executed_realtime.sum,0,8000\n"
                                             "pmsampling:sm__inst_executed_realtime.sum,1000,8000\n");
  compare(card, run->path());
  EXPECT_EQ(model().label(), "new");
  EXPECT_EQ(titles(), (std::vector<std::string>{"Kernels", "IPC"}));
  EXPECT_EQ(model().baseline()->contents().name_of(0), "first");
}

TEST_F(Comparison, OverlaysTheBaselineAndTakesItFromAHeatmapUntilItIsClosed) {
  const Scene before, after{"stream", 20};
  compare(before.path(), after.path());
  EXPECT_TRUE(contains(csv_of("compare"), "gather,,5000,5000,0"));
  const std::string values = hover(track("IPC"), at(track("IPC"), 108'000));
  EXPECT_TRUE(contains(values, "new 0.5 ") && contains(values, "old 0.25 "));
  choose(track("IPC by SM"), "Less the baseline's");
  EXPECT_TRUE(contains(hover(track("IPC by SM"), at(track("IPC by SM"), 108'000, 0.9)), "SM 3 0.4 "));

  Q_EMIT find<QTabWidget>("logs")->tabCloseRequested(0);
  window_->settle();
  EXPECT_EQ(track("IPC")->frame()->layers.size(), 1);
}

TEST_F(Comparison, SideBySideGivesEachLogAStripOnOneScale) {
  const Scene before, after{"stream", 100};
  compare(before.path(), after.path());
  pick("compare layout", 1);
  TrackView* heatmap = track("IPC by SM");
  EXPECT_TRUE(contains(hover(heatmap, at(heatmap, 108'000, 0.43)), "SM 3 0.4 "));
  EXPECT_TRUE(contains(hover(heatmap, at(heatmap, 108'000, 0.97)), "SM 3 4 "));
  EXPECT_EQ(heatmap->frame()->layers[0].scale.high, 4);
}

TEST_F(Comparison, OutlivesAReload) {
  const Scene before, after;
  compare(before.path(), after.path());
  pick("compare layout", 1);
  press(Qt::Key_F5);
  EXPECT_EQ(model().label(), "new");
  ASSERT_NE(model().baseline(), nullptr);
  EXPECT_EQ(model().baseline()->label(), "old");
  EXPECT_TRUE(model().comparing().side_by_side);
}

TEST_F(Comparison, TheLogThatWasOpenedFirstIsTheBaselineUntilTheyAreSwapped) {
  const auto slow = launches({{"k", 160}}), cure = launches({{"k", 10}});
  window_->open(text_of(slow->path()), {}, "slow");
  window_->open(text_of(cure->path()), {}, "cure");
  open(slow->path());
  click(find("Compare…"));
  QWidget* menu = QApplication::activePopupWidget();
  QTest::keyClick(menu, Qt::Key_Down);
  QTest::keyClick(menu, Qt::Key_Return);
  window_->settle();
  EXPECT_EQ(find<QLabel>("compare headline")->text(),
            "“cure” takes " + format_share(15.0 / 16) + " fewer kernel cycles than “slow”: 1,000 in place of 16,000.");
  EXPECT_TRUE(contains(csv_of("statistics"), "slow,cure\nKernel cycles,16000,1000\n"));

  click(find("swap logs"));
  EXPECT_EQ(model().label(), "slow");
  EXPECT_TRUE(contains(csv_of("compare"), "k,,1000,16000"));
  EXPECT_EQ(model().baseline()->baseline(), nullptr);
}

TEST_F(Comparison, StatisticsOfASelectedLaunchStandBesideItsPartners) {
  const auto before = launches({{"a", 30}, {"b", 20}}), after = launches({{"a", 10}, {"b", 10}});
  compare(before->path(), after->path());
  model().viewport().select(log::Range{1000, 2000});
  window_->settle();
  EXPECT_TRUE(contains(csv_of("statistics"), "Kernel cycles,2000,1000\n"));
}

TEST_F(Comparison, TheAlignedRulersTicksAreEven) {
  const auto before = launches({{"a", 37}, {"b", 5}, {"c", 41}}), after = launches({{"a", 3}, {"b", 22}, {"c", 7}});
  compare(before->path(), after->path());
  const std::vector<Tick> ticks = model().viewport().axis().ticks({}, 0.09);
  ASSERT_EQ(ticks.size(), 11);  // For 3,700 + 2,200 + 4,100 cycles.
  for (std::size_t index = 0; index < ticks.size(); ++index)
    EXPECT_NEAR(ticks[index].fraction, 0.1 * double(index), 1e-4);
}

TEST_F(Comparison, ALongerBaselineKeepsItsLengthByKernelAndByCycle) {
  const auto before = launches({{"a", 30}, {"b", 10}}), after = launches({{"a", 10}, {"b", 10}});
  compare(before->path(), after->path());
  EXPECT_TRUE(contains(hover_at("IPC", 0.4, 0.5), "old 1 instructions / cycle\nnew –"));
  EXPECT_TRUE(contains(hover_at("Kernels", 0.85, 0.75), "b \n"));
  pick("compare alignment", 2);
  EXPECT_TRUE(contains(hover_at("IPC", 0.4, 0.5), "new 1 "));
  EXPECT_TRUE(contains(hover_at("IPC", 0.85, 0.5), "new –"));
}

TEST_F(Comparison, KernelsOfOtherNamesArePairedByHand) {
  const auto before = launches({{"setup", 10}, {"naive", 30}}), after = launches({{"tiled", 10}});
  compare(before->path(), after->path());
  EXPECT_TRUE(find<QLabel>("compare notes")->text().contains("no partner"));
  click(find("pair kernels"));
  pick("partner of tiled", 2);
  QTest::keyClick(find("partner of tiled")->window(), Qt::Key_Return);
  window_->settle();
  EXPECT_TRUE(contains(csv_of("compare"), "naive → tiled,,3000,1000"));
  EXPECT_NEAR(model().viewport().axis().fraction(0), 0.25, 1e-3);
}

TEST_F(Comparison, ASweepOpensAsRunsByBenchmarkThatLeadToTheirBaselines) {
  const auto slow = launches({{"k", 30}}), quick = launches({{"k", 15}}), other = launches({{"j", 10}});
  const auto point = [&](const char* benchmark, const char* label, const log::LogRig& rig) {
    const std::string log = std::string{benchmark} + label + ".h5";
    std::filesystem::copy_file(rig.path(), home_ / log);
    return QString{R"({"benchmark": "%1", "label": "%2", "log": "%3", "baseline": %4})"}
        .arg(benchmark, label, text_of(log), label[0] == 's' ? "true" : "false")
        .toStdString();
  };
  home_.write("points.json", '[' + point("a", "wide", *quick) + ',' + point("a", "stock", *slow) + ',' +
                                 point("b", "stock", *other) + ']');
  open(home_.path());
  EXPECT_TRUE(contains(csv_of("sweep"), "\na,stock,3000,1\na,wide,1500,0.5\nb,stock,1000,1\n"));
  find<QLineEdit>("sweep metric")->setText("cylces");
  EXPECT_TRUE(find<QLabel>("problem")->text().contains("did you mean \"cycles\""));
  press(Qt::Key_E, Qt::ControlModifier);
  EXPECT_NO_THROW(find("figure path"));
  refocus();
  click(find("compare runs"));
  EXPECT_EQ(model().label(), "a / wide");
  EXPECT_EQ(model().baseline()->label(), "a / stock");
}

}  // namespace
}  // namespace warpsight::gui
