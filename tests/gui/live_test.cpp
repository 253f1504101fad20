// The real window with real runs of the shipped samples.

#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QProcess>
#include <QPushButton>
#include <fstream>

#include "gui/views/window/launcher.h"
#include "logformat/tables.h"
#include "tests/gui/scene.h"

namespace warpsight::gui {
namespace {

class Live : public Window {
 protected:
  bool reaches(log::Status status, std::optional<std::uint64_t> cycle = {}) {
    return eventually([&] {
      const Model* opened = window_->current() != nullptr ? window_->current()->opened() : nullptr;
      return opened != nullptr && opened->contents().catalog.status == status &&
             opened->contents().catalog.cycles == cycle.value_or(opened->contents().catalog.cycles);
    });
  }

  const std::string sample_ = testing::source_dir() / "samples/transpose/before.toml";
};

TEST_F(Live, PausingAndSteppingFromTheWindowChangeNoCounter) {
  const std::string watched = home_ / "watched.h5", alone = home_ / "alone.h5";
  QProcess run;
  run.start(simulator_path(), {"run", "--paused", "-o", text_of(watched), text_of(sample_)});
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(watched); }));
  // tests/live runs this once more through a real sshd.
  const char* host = std::getenv("WARPSIGHT_TEST_HOST");
  open(host != nullptr ? host + (':' + watched) : watched);
  ASSERT_TRUE(reaches(log::Status::Paused, 0));
  for (std::uint64_t step = 1; step <= 5; ++step) {
    click(find("Step"));
    ASSERT_TRUE(reaches(log::Status::Paused, 1000 * step));
  }
  EXPECT_EQ(model().viewport().axis().to(), 5000);
  ASSERT_TRUE(window_->current()->show_tab("snapshot"));
  window_->settle();
  EXPECT_TRUE(contains(csv_of("snapshot"), "transpose.cu:"));

  click(find("Pause"));
  ASSERT_TRUE(reaches(log::Status::Finished));
  EXPECT_THROW(find("Step"), std::runtime_error);
  EXPECT_TRUE(find<QLabel>("run state")->text().contains("FINISHED"));
  run.waitForFinished();
  window_.reset();
  ASSERT_EQ(log::run_tool("run -o " + alone + ' ' + sample_).status, 0);
  log::Reader first{watched}, second{alone};
  EXPECT_EQ(log::kernel_table(first).at(0).counts, log::kernel_table(second).at(0).counts);
  EXPECT_EQ(first.catalog().cycles, second.catalog().cycles);
}

TEST_F(Live, TheAttachListShowsARunAndOpensIt) {
  qputenv("WARPSIGHT_RUNTIME_DIR", home_.path().c_str());
  const std::string path = home_ / "listed.h5";
  QProcess run;
  run.start(simulator_path(), {"run", "--paused", "-o", text_of(path), text_of(sample_)});
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(path); }));
  click(find("Attach…"));
  ASSERT_TRUE(eventually([&] { return find<Table>("runs")->csv().contains("listed.h5,before.toml,paused"); }));
  EXPECT_TRUE(find("attach")->isEnabled());
  QTest::keyClick(find("runs"), Qt::Key_Return);
  EXPECT_TRUE(reaches(log::Status::Paused, 0));
  run.kill();
  run.waitForFinished();
  EXPECT_TRUE(eventually([&] { return find<QLabel>("run state")->text().contains("CRASHED"); }));
}

TEST_F(Live, TheAttachListsChoiceStaysWithItsRunWhenAnotherEnds) {
  qputenv("WARPSIGHT_RUNTIME_DIR", home_.path().c_str());
  click(find("Attach…"));
  EXPECT_FALSE(find("attach")->isEnabled());
  std::map<QString, QProcess> runs;
  for (const char* name : {"a.h5", "b.h5", "c.h5"}) {
    runs[name].start(simulator_path(), {"run", "--paused", "-o", text_of((home_ / name).string()), text_of(sample_)});
  }
  auto* table = find<Table>("runs");
  const auto log_in = [&](int row) { return table->model()->index(row, 0).data().toString(); };
  ASSERT_TRUE(eventually([&] { return table->model()->rowCount() == 3; }));
  click_row(table, 1);
  const QString chosen = log_in(1);
  runs[log_in(0)].terminate();
  ASSERT_TRUE(eventually([&] { return table->model()->rowCount() == 2; }));
  EXPECT_EQ(log_in(table->currentIndex().row()), chosen);
}

TEST_F(Live, ADroppedConnectionIsShownAndWhatWasAskedMeanwhileIsAnswered) {
  const Scene scene;
  const std::string folder = home_.path();
  const std::string ssh = home_.write("ssh", "#!/bin/sh\ntest -e " + folder + "/down && exit 255\necho $$ > " + folder +
                                                 "/pid\nexec " + simulator_path().toStdString() + " serve\n");
  std::filesystem::permissions(ssh, std::filesystem::perms::owner_all);
  qputenv("WARPSIGHT_SSH", ssh.c_str());
  open("far:" + scene.path());
  home_.write("down", "");
  ASSERT_EQ(log::shell("kill -9 $(cat " + folder + "/pid)").status, 0);
  wheel(track("IPC"), at(track("IPC"), 107'000), 3);
  EXPECT_TRUE(find<QLabel>("problem")->text().contains("Trying again"));
  ASSERT_NE(track("IPC")->shown(), nullptr);

  std::filesystem::remove(home_ / "down");
  EXPECT_TRUE(eventually([&] { return track("IPC")->shown()->axis == model().viewport().axis(); }));
  EXPECT_THROW(find("problem"), std::runtime_error);
  qunsetenv("WARPSIGHT_SSH");
}

TEST_F(Live, ASampleRunsFromTheStartPageAndAgainInDetail) {
  click(find("transpose Before"));
  ASSERT_TRUE(reaches(log::Status::Finished));
  window_->settle();
  ASSERT_TRUE(find("finding")->accessibleName().startsWith("Bank conflicts at transpose.cu:"));

  const log::KernelEnd end = model().contents().catalog.kernels.at(0).end;
  const std::uint64_t middle = (end.first_block_cycle + end.end_cycle) / 2;
  model().viewport().select(log::Range{middle, middle + 500});
  when_asked([](QWidget* box) {
    for (QAbstractButton* button : static_cast<QMessageBox*>(box)->buttons()) {
      if (button->text() == "Run") return button->click();
    }
  });
  Q_EMIT model().detail_wanted();
  ASSERT_TRUE(eventually([&] { return model().document().path().endsWith("-detail.h5"); }));
  ASSERT_TRUE(reaches(log::Status::Finished));
  window_->settle();
  EXPECT_EQ(model().viewport().axis().range(), (log::Range{middle, middle + 500}));
  EXPECT_EQ(find("warp rows")->accessibleDescription(), "");
}

TEST_F(Live, ALaterLaunchIsCapturedOnceAndThenSimulatedAloneInDetail) {
  const std::string path = home_ / "twice.h5", launches = home_ / "twice.toml";
  std::ofstream{home_ / "k.ptx"} << ".version 8.0\n.target sm_80\n.address_size 64\n"
                                    ".entry first() { ret; }\n.entry second() { ret; }\n";
  std::ofstream{launches} << "ptx = 'k.ptx'\nlaunch = [{ kernel = 'first', grid = 1, block = 32 }, "
                             "{ kernel = 'second', grid = 1, block = 32 }]\n";
  ASSERT_EQ(log::run_tool("run -o " + path + ' ' + launches).status, 0);
  for (const char* ending : {"twice-detail.h5", "twice-detail-2.h5"}) {
    open(path);
    ASSERT_TRUE(reaches(log::Status::Finished));
    const log::LaunchRecord second = model().contents().catalog.kernels.at(1);
    model().viewport().select(log::Range{second.end.first_block_cycle, second.end.end_cycle});
    when_asked([](QWidget* box) {
      for (QAbstractButton* button : static_cast<QMessageBox*>(box)->buttons()) {
        if (button->text() == "Run") return button->click();
      }
    });
    Q_EMIT model().detail_wanted();
    ASSERT_TRUE(eventually([&] { return model().document().path().endsWith(ending); }));
    ASSERT_TRUE(reaches(log::Status::Finished));
    const log::Catalog& catalog = model().contents().catalog;
    ASSERT_EQ(catalog.kernels.size(), 1);
    EXPECT_EQ(catalog.kernels[0].name, "second");
    EXPECT_FALSE(catalog.details.empty());
    std::filesystem::remove(launches);  // The second time needs only the capture.
  }
}

TEST_F(Live, TheRunDialogShowsWhyARunWasRefused) {
  click(find("Run…"));
  find<QLineEdit>("target")->setText(text_of(sample_));
  find<QPlainTextEdit>("settings")->setPlainText("l2.sise=1");
  find<QLineEdit>("log")->setText(text_of((home_ / "refused.h5").string()));
  QTest::keyClick(find("log"), Qt::Key_Return);
  const auto output = [&] { return find("launcher")->findChild<QPlainTextEdit*>()->toPlainText(); };
  ASSERT_TRUE(eventually([&] { return output().contains("status 2"); }));
  EXPECT_TRUE(output().contains("l2.size"));
}

}  // namespace
}  // namespace warpsight::gui
