// Measure and What if in the real window, with real runs.

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QProgressBar>
#include <QPushButton>
#include <QStandardPaths>

#include "gui/model/proofs.h"
#include "logformat/tables.h"
#include "tests/gui/scene.h"

namespace warpsight::gui {
namespace {

class Measuring : public Window {
 protected:
  /// Runs `target`, and opens its log.
  void open_run(const std::string& target) {
    const log::ShellResult run = log::run_tool("run --threads 1 -o " + path_ + ' ' + target);
    ASSERT_EQ(run.status, 0) << run.output;
    open(path_);
  }

  void counted_click(QWidget* widget) {
    ++clicks_;
    click(widget);
  }

  /// Answers the next question of whether the log's command may run.
  void will_answer(const QString& answer) {
    when_asked([this, answer](QWidget* dialog) {
      auto* box = qobject_cast<QMessageBox*>(dialog);
      if (box == nullptr) return will_answer(answer);
      question_ = box->text();
      for (QAbstractButton* button : box->buttons()) {
        if (!button->text().remove('&').startsWith(answer)) continue;
        ++clicks_;
        return QTest::mouseClick(button, Qt::LeftButton);
      }
    });
  }

  bool shows_both_timelines() {
    const bool shown = QTest::qWaitFor(
        [&] { return window_->current()->opened() != nullptr && model().proofs().origin().has_value(); }, 600'000);
    window_->settle();
    return shown && model().baseline() != nullptr;
  }

  const std::string path_ = home_ / "run.h5", transpose_ = testing::source_dir() / "samples/transpose/before.toml";
  int clicks_ = 0;
  QString question_;
};

/// tests/frameworks runs this once more, with the log of PyTorch's block in WARPSIGHT_TEST_BLOCK.
TEST_F(Measuring, FiveClicksLeadFromATransformerBlockToItsSlowestLineAndAMeasuredGain) {
  if (const char* other = std::getenv("WARPSIGHT_TEST_BLOCK")) {
    open(other);
  } else {
    if (QStandardPaths::findExecutable("nvcc").isEmpty()) GTEST_SKIP() << "needs nvcc";
    open_run(testing::source_dir() / "tests/gui/files/block.cu");
  }
  log::Reader reader{model().document().path().toStdString()};
  const Table* source = find<Table>("cuda lines");
  const log::Ideal::Place marked = model().proofs().marked;
  EXPECT_EQ(source->currentIndex().row() + 1, marked.line);
  if (std::getenv("WARPSIGHT_TEST_BLOCK") == nullptr) {
    EXPECT_TRUE(
        text_of(*reader.source(marked.file)).section('\n', marked.line - 1, marked.line - 1).endsWith("// slowest"));
  }

  counted_click(find("What if…"));
  EXPECT_TRUE(
      find<QComboBox>("what-if line")->currentText().startsWith(text_of(log::line_label(marked.file, marked.line))));
  will_answer("Run");
  counted_click(find("measure what if"));
  ASSERT_TRUE(shows_both_timelines());
  EXPECT_LE(clicks_, 5);
  EXPECT_TRUE(find<QLabel>("verdict")->text().startsWith("Measured: saves "));
  EXPECT_TRUE(find<QLabel>("compare headline")->text().contains("fewer kernel cycles"));
  EXPECT_GT(model().proofs().origin()->share, 0);
}

TEST_F(Measuring, AFindingGetsItsMeasuredGainAndTheUserIsAskedOnce) {
  open_run(transpose_);
  Workspace* original = window_->current();
  will_answer("Run");
  click(find("measure finding"));
  EXPECT_TRUE(question_.contains(text_of(transpose_)));
  ASSERT_TRUE(shows_both_timelines());
  EXPECT_EQ(model().baseline()->label(), "unchanged");
  log::Reader changed{model().document().path().toStdString()};
  EXPECT_EQ(changed.layout().sum(changed.totals().counts, "shared.bank_conflicts"), 0);

  open(path_);
  ASSERT_EQ(window_->current(), original);
  EXPECT_TRUE(find("finding")->findChild<QLabel*>("verdict")->text().startsWith("Measured: saves "));
  click(find("measure finding"));
  EXPECT_TRUE(shows_both_timelines());
}

TEST_F(Measuring, NothingRunsIfTheUserDeclines) {
  open_run(transpose_);
  will_answer("Cancel");
  click(find("measure finding"));
  EXPECT_FALSE(question_.isEmpty());
  EXPECT_FALSE(model().proofs().running());
  EXPECT_FALSE(std::filesystem::exists(home_ / "run-what-if"));
}

TEST_F(Measuring, CancelStopsItAndLeavesNoAnswer) {
  open_run(transpose_);
  will_answer("Run");
  // As soon as it starts, so that the test does not depend on how long it takes.
  QObject::connect(
      &model().proofs(), &Proofs::progressed, window_.get(),
      [this] {
        EXPECT_TRUE(find("measuring")->findChild<QProgressBar*>()->isVisible());
        QTest::mouseClick(find("cancel measuring"), Qt::LeftButton);
      },
      Qt::SingleShotConnection);
  click(find("measure finding"));
  ASSERT_TRUE(eventually([&] { return !model().proofs().running(); }));
  EXPECT_TRUE(model().proofs().answers().empty());
  EXPECT_THROW(find("measuring"), std::runtime_error);
}

TEST_F(Measuring, ASettingIsComparedWithTheLogItselfAndAWrongOneSaysWhy) {
  open_run(transpose_);
  const auto ask = [&](const char* value) {
    press(Qt::Key_I, Qt::ControlModifier);
    find<QComboBox>("what-if setting")->setCurrentText("l1.latency");
    QTest::keyClicks(find("what-if value"), value);
    QTest::keyClick(find("what-if value"), Qt::Key_Return);
    window_->settle();
  };
  will_answer("Run");
  ask("soon");
  ASSERT_TRUE(eventually([&] { return !model().proofs().answers().empty(); }));
  window_->settle();
  EXPECT_TRUE(find<QLabel>("verdict")->text().contains("l1.latency"));
  refocus();
  ask("900");
  ASSERT_TRUE(shows_both_timelines());
  EXPECT_EQ(model().baseline()->label(), "run");
  EXPECT_TRUE(find<QLabel>("verdict")->text().startsWith("Measured: loses "));
}

TEST_F(Measuring, RunStartsFromTheOpenLogsCommand) {
  open_run("--gpu a100 --set l1.latency=40 --kernels 0 --quiet --cold-caches " + transpose_);
  click(find("Run…"));
  EXPECT_EQ(
      find<QLabel>("command")->text(),
      "warpsight run --gpu a100 --set l1.latency=40 --cold-caches --threads 1 --kernels 0 " + text_of(transpose_));
  EXPECT_EQ(find<QLineEdit>("log")->placeholderText().toStdString(),
            std::filesystem::canonical(home_.path()) / "run-2.h5");
}

}  // namespace
}  // namespace warpsight::gui
