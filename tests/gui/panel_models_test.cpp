#include <QAbstractItemModelTester>

#include "gui/model/panels/buffers_model.h"
#include "gui/model/panels/chip_reading.h"
#include "gui/model/panels/compare_model.h"
#include "gui/model/panels/kernels_model.h"
#include "gui/model/panels/listing_model.h"
#include "gui/model/panels/snapshot_models.h"
#include "gui/model/panels/statistics_model.h"
#include "tests/gui/scene.h"

namespace warpsight::gui {
namespace {

/// A model whose every change Qt checks against the rules for item models. A breach ends the test.
template <class Checked>
struct Tested {
  template <class... Arguments>
  explicit Tested(Arguments... arguments) : rows(arguments...) {}

  std::string text(int position, int column) const {
    return rows.index(position, column).data().toString().toStdString();
  }
  double value(int position, int column) const { return rows.cell_at(rows.index(position, column)).value; }

  Checked rows;
  QAbstractItemModelTester tester{&rows, QAbstractItemModelTester::FailureReportingMode::Fatal};
};

class PanelModels : public ::testing::Test {
 protected:
  /// Line 3 of the scene's source, which has the scattered load, as `contents` describes its counters.
  ListingModel::Content gathering_line(const std::shared_ptr<const Contents>& contents) {
    ListingModel::Content content{contents, "/src/k.cu"};
    for (const RankedLine& line : read_source_profile(reader_, Scene::gather, "sm.warp_instructions", {}).source) {
      if (line.line == 3) content.lines.emplace(line.line, line);
    }
    return content;
  }

  std::shared_ptr<const Contents> contents_with(const std::string& counter,
                                                const std::function<void(log::MetricInfo&)>& change) {
    log::Schema schema = reader_.layout().schema();
    schema.ratios.clear();
    change(schema.metrics.at(reader_.layout().find_metric(counter)));
    auto changed = std::make_shared<Contents>(reader_);
    changed->layout = log::Layout{schema};
    return changed;
  }

  Scene scene_;
  log::Reader reader_{scene_.path()};
  std::shared_ptr<const Contents> contents_ = std::make_shared<Contents>(reader_);
};

TEST_F(PanelModels, BuffersShareTheL1TrafficAndSortByIt) {
  Tested<BuffersModel> buffers;
  buffers.rows.set_rows(contents_, log::buffer_table(reader_));
  ASSERT_EQ(buffers.rows.rowCount(), 2);
  EXPECT_DOUBLE_EQ(buffers.value(0, 2), 20.0 / (20 + 160));
  EXPECT_EQ(buffers.value(1, 3), 40 * 4 * 160 * 32);  // Samples, SMs, sectors and bytes.
  buffers.rows.sort_by(3);
  EXPECT_EQ(buffers.text(0, 0), "y");
  EXPECT_EQ(buffers.rows.position_of(1), 0);
  buffers.rows.set_rows(contents_, {});
  EXPECT_EQ(buffers.rows.rowCount(), 0);
}

TEST_F(PanelModels, ABuffersCounterThatTheLogLacksIsAbsentAndOneThatCountedNothingIsZero) {
  Tested<BuffersModel> buffers;
  buffers.rows.set_rows(contents_, log::buffer_table(reader_));
  EXPECT_EQ(buffers.text(0, 5), "0 %");
  buffers.rows.set_rows(contents_with("l1.load_hits", [](auto& hits) { hits.name = "other"; }),
                        log::buffer_table(reader_));
  EXPECT_EQ(buffers.text(0, 5), "–");
  buffers.rows.set_rows(contents_with("l1.load_hits", [](auto& hits) { hits.by_buffer = false; }),
                        log::buffer_table(reader_));
  EXPECT_EQ(buffers.text(0, 5), "–");
}

TEST_F(PanelModels, ALineGivesItsSectorsPerRequestAndWarnsOfWaste) {
  Tested<ListingModel> listing{true};
  listing.rows.set_content(gathering_line(contents_));
  ASSERT_EQ(listing.rows.rowCount(), 1);
  EXPECT_EQ(listing.value(0, ListingModel::SectorsColumn), 160 / 5);
  EXPECT_EQ(listing.rows.cell(0, ListingModel::SectorsColumn).tone, Cell::Tone::Warning);
  EXPECT_EQ(listing.value(0, ListingModel::LanesColumn), 32);
  EXPECT_EQ(listing.text(0, ListingModel::HitsColumn), "0 %");
}

TEST_F(PanelModels, ALineHasNoFigureThatNeedsACounterThatTheLogLacks) {
  Tested<ListingModel> listing{true};
  listing.rows.set_content(gathering_line(contents_with("l1.load_hits", [](auto& hits) { hits.name = "other"; })));
  EXPECT_EQ(listing.text(0, ListingModel::HitsColumn), "");
  EXPECT_FALSE(listing.rows.has_figures_in(ListingModel::HitsColumn));
  EXPECT_TRUE(listing.rows.has_figures_in(ListingModel::SectorsColumn));
  listing.rows.set_content(
      gathering_line(contents_with("sm.thread_instructions", [](auto& lanes) { lanes.by_instruction = false; })));
  EXPECT_FALSE(listing.rows.has_figures_in(ListingModel::LanesColumn));
}

TEST_F(PanelModels, KernelsAreTimedByTheChosenClock) {
  Tested<KernelsModel> kernels;
  kernels.rows.set_rows(contents_, log::kernel_table(reader_), {});
  EXPECT_EQ(kernels.text(0, 2), "5,000");
  EXPECT_DOUBLE_EQ(kernels.value(0, 3), 2 * 4000.0 / 5000);  // Nothing issues during the launch latency.
  kernels.rows.set_rows(contents_, log::kernel_table(reader_), {.hz = 1e9});
  EXPECT_DOUBLE_EQ(kernels.value(0, 2), 5);
  EXPECT_EQ(kernels.rows.columns()[2].title, "µs");
}

TEST_F(PanelModels, StatisticsCoverTheSelectionAndLeaveOutWhatTheLogLacks) {
  Tested<StatisticsModel> statistics;
  statistics.rows.set_rows(read_statistics(reader_, Scene::stream, {}), Scene::stream, {});
  const std::string csv = statistics.rows.csv().toStdString();
  EXPECT_TRUE(contains(csv, "\nKernel cycles,5000,10000\n"));
  EXPECT_TRUE(contains(csv, "\nIPC,1.6,0.9\n"));  // The second kernel's is 0.25 * 0.8.
  EXPECT_TRUE(contains(csv, "\nActive lanes,32,32\n"));
  EXPECT_FALSE(contains(csv, "L2 hit rate"));
}

TEST_F(PanelModels, AComparisonListsOneSubjectAtATime) {
  const Scene busier{"stream", 20};
  log::Reader other{busier.path()};
  const log::Comparison comparison = log::compare(reader_, other);
  Tested<CompareModel> changes;
  changes.rows.set_rows(comparison, CompareModel::Subject::Kernels);
  ASSERT_EQ(changes.rows.rowCount(), 2);
  EXPECT_EQ(changes.text(0, 4), "same");
  changes.rows.set_rows(comparison, CompareModel::Subject::Metrics);
  EXPECT_TRUE(contains(changes.rows.csv().toStdString(), ",sm.warp_instructions,36000,40000,0.111"));
  changes.rows.set_rows(comparison, CompareModel::Subject::Settings);
  EXPECT_EQ(changes.rows.rowCount(), 0);
}

TEST_F(PanelModels, APausedWarpNamesTheLineThatItWaitsFor) {
  Tested<PausedWarpsModel> warps;
  warps.rows.set_rows(contents_, {{.kernel = 1, .instruction = 3, .lanes = 0xff, .stall = 1, .waits_for = 2}}, 7);
  EXPECT_EQ(warps.text(0, 3), "8");
  EXPECT_EQ(warps.text(0, 4), "k.cu:4");
  EXPECT_EQ(warps.text(0, 5), "waiting for global memory (line 3)");
}

TEST_F(PanelModels, AQueueGivesItsMeanAndItsGreatestFill) {
  Tested<QueuesModel> queues;
  queues.rows.set_rows({{"L1 MSHRs", domains::sm, 8, {1, 3}}});
  EXPECT_EQ(queues.value(0, 1), 0.25);
  EXPECT_EQ(queues.text(0, 2), "3 of 8");
}

TEST_F(PanelModels, APlainTableSortsTextUpwardsAndThenDownwards) {
  Tested<PlainTableModel> plain{std::vector<Column>{{"name", 0, false}}};
  plain.rows.set_rows(3, [](std::size_t row, int) { return Cell{QString{QChar{"bca"[row]}}}; });
  plain.rows.sort_by(0);
  EXPECT_EQ(plain.rows.csv(), "name\na\nb\nc\n");
  plain.rows.sort_by(0);
  EXPECT_EQ(plain.rows.csv(), "name\nc\nb\na\n");
}

TEST_F(PanelModels, TheChipsScaleShrinksOnlyOutsideAReplay) {
  const ChipReading streaming = read_chip(reader_, usual_chip_reading(*contents_), 103'000, false);
  EXPECT_EQ(streaming.levels[0].values, std::vector<double>(4, 2));
  EXPECT_TRUE(std::isnan(streaming.replies));  // The scene has no crossbar.
  EXPECT_EQ(read_chip(reader_, streaming, 108'000, true).levels[0].top, 2);
  EXPECT_NEAR(read_chip(reader_, streaming, 108'000, false).levels[0].top, 0.4, 0.11);  // It is rounded up.
}

}  // namespace
}  // namespace warpsight::gui
