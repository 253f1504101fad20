// The real window with real runs of the shipped samples.

#include <QLineEdit>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QProcess>
#include <QPushButton>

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
  open(watched);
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
  run.waitForFinished();
  window_.reset();
  ASSERT_EQ(log::run_tool("run -o " + alone + ' ' + sample_).status, 0);
  log::Reader first{watched}, second{alone};
  EXPECT_EQ(log::kernel_table(first).at(0).counts, log::kernel_table(second).at(0).counts);
  EXPECT_EQ(first.catalog().cycles, second.catalog().cycles);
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
