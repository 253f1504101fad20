// Address maps and pipelines: as the store keeps them, and as real runs of the samples record them.

#include <numeric>
#include <random>
#include <set>

#include "logformat/analysis/formula.h"
#include "logformat/store/share.h"
#include "logformat/tracks.h"
#include "tests/logformat/rig.h"

namespace warpsight::log {
namespace {

using SpanKind = PipelineSpan::Kind;

/// Sample N spans 10 cycles, and touches 4 sectors of line N of buffer 0. Every third is idle.
class MapLog {
 public:
  explicit MapLog(const WriterOptions& options = {}) { writer_.emplace(path(), small_run(), schema(), options); }

  static Schema schema() {
    Schema with_planes = small_schema();
    with_planes.address_planes = {{"accesses"}, {"misses"}};
    return with_planes;
  }
  std::string path() const { return folder / "maps.h5"; }

  void add(std::uint64_t samples, std::vector<AddressFrame> more = {}) {
    for (const std::uint64_t end = next_ + samples; next_ < end; ++next_) {
      Sample sample{.end_cycle = 10 * (next_ + 1), .values = Counts(writer_->layout().values()), .addresses = more};
      if (next_ % 3 != 2) sample.addresses.push_back({0, 7, next_, 1, {4, 1}});
      writer_->record(sample);
    }
  }
  void finish() { writer_->finish(10 * next_, Status::Finished); }

  testing::ScratchFolder folder;
  std::optional<Writer> writer_;
  std::uint64_t next_ = 0;
};

double sum_of(const AddressMap& map) { return std::accumulate(map.sectors.begin(), map.sectors.end(), 0.0); }

TEST(AddressStore, EveryZoomShowsAllTrafficWhereItWas) {
  MapLog log;
  log.add(3000);
  log.finish();
  Reader reader{log.path()};
  ASSERT_GE(reader.catalog().address_levels.size(), 3);
  std::mt19937 dice{1};
  for (int trial = 0; trial < 40; ++trial) {
    const std::uint64_t first = 3 * (dice() % 900), samples = 3 * (1 + dice() % (1000 - first / 3));
    const Edges edges = even_edges({10 * first, 10 * (first + samples)}, 1 + dice() % 300);
    const AddressMap map = reader.addresses({.edges = edges});
    ASSERT_NEAR(sum_of(map), double(samples) * 2 / 3 * 4, 0.1);
    for (std::size_t cell = 0; cell < map.sectors.size(); ++cell) {
      if (map.sectors[cell] == 0) continue;
      // Line N is touched at cycle 10 N, and a frame may blur that into the next bin.
      const std::size_t bin = cell / map.rows;
      const std::uint64_t line = (map.first_offset + cell % map.rows * map.row_bytes) / 128,
                          lines = map.row_bytes / 128;
      ASSERT_GE(10 * (line + lines), edges[bin - std::min<std::size_t>(bin, 1)]);
      ASSERT_LE(10 * line, edges[std::min(bin + 2, edges.size() - 1)]);
    }
  }
}

TEST(AddressStore, APlaneAndSomeOffsetsCanBeChosen) {
  MapLog log;
  log.add(6);
  log.finish();
  Reader reader{log.path()};
  const AddressMap map = reader.addresses({.plane = 1, .edges = {0, 30, 60}, .from_offset = 128, .to_offset = 512});
  EXPECT_EQ(map.first_offset, 128);
  EXPECT_EQ(map.sectors, (std::vector<float>{1, 0, 0, 0, 0, 1}));
  EXPECT_EQ(reader.addresses({.buffer = 1, .edges = {0, 60}}).rows, 0);
  EXPECT_THROW(reader.addresses({.plane = 2, .edges = {0, 60}}), std::invalid_argument);
}

TEST(AddressStore, ASmallBudgetCoarsensTheMapsAndLosesNoSector) {
  constexpr std::uint64_t budget = 1 << 20, samples = 3000;
  std::mt19937 dice{2};
  AddressFrame noise{1, 7, 0, 512, Counts(1024)};
  for (std::uint64_t& count : noise.counts) count = dice() % 50;
  MapLog log{{.budget_bytes = budget}};
  log.add(samples, {noise});
  log.finish();
  Reader reader{log.path()};
  std::uint64_t bytes = 0;
  for (const auto& level : reader.catalog().address_levels) {
    for (const BatchInfo& batch : level) bytes += batch.size;
  }
  EXPECT_LT(bytes, budget / 6);
  const double each = std::accumulate(noise.counts.begin(), noise.counts.begin() + 512, 0.0);
  EXPECT_NEAR(sum_of(reader.addresses({.buffer = 1, .edges = {0, 10 * samples}})) / samples, each, each / 1000);
}

TEST(AddressStore, ResumingOrSharingKeepsThem) {
  const Edges edges = even_edges({0, 9000}, 100);
  MapLog whole, resumed;
  whole.add(900);
  whole.finish();
  resumed.add(400);
  const std::string mark = resumed.writer_->checkpoint(4000);
  resumed.add(200);
  resumed.finish();
  resumed.writer_.emplace(resumed.path(), mark, HostInfo{}, WriterOptions{});
  resumed.next_ = 400;
  resumed.add(500);
  resumed.finish();
  const std::string shared = whole.folder / "shared.h5";
  write_for_sharing(whole.path(), shared);
  const AddressMap expected = Reader{whole.path()}.addresses({.edges = edges});
  for (const std::string& path : {resumed.path(), shared}) {
    const AddressMap map = Reader{path}.addresses({.edges = edges});
    ASSERT_EQ(map.sectors.size(), expected.sectors.size());
    for (std::size_t cell = 0; cell < map.sectors.size(); ++cell)
      ASSERT_NEAR(map.sectors[cell], expected.sectors[cell], 1e-3);
  }
}

TEST(PipelineStore, SpansEndWithTheirAllowanceAndSaySo) {
  testing::ScratchFolder folder;
  const std::string path = folder / "spans.h5";
  Writer writer{path, small_run(), small_schema(), {.budget_bytes = 1 << 20}};
  for (std::uint64_t end = 10; end <= 2000; end += 10) {
    const PipelineSpan span{
        .kind = SpanKind::BulkLoad, .warp = 3, .bytes = 4096, .from = end - 9, .to = end - 1, .begun = end - 9};
    writer.record({.end_cycle = end, .values = Counts(writer.layout().values()), .pipeline = std::vector(100, span)});
  }
  writer.finish(2000, Status::Finished);
  Reader reader{path};
  const std::uint64_t until = reader.catalog().pipelines_until;
  ASSERT_LT(until, 2000);
  EXPECT_EQ(reader.pipeline({}, 1 << 20).spans.size(), 10 * until);
  EXPECT_TRUE(contains(reader.catalog().messages.at(0).text, "the pipelines end at cycle"));
  const std::vector<PipelineSpan> found = reader.pipeline({10, 20}, 1000).spans;
  ASSERT_EQ(found.size(), 100);
  EXPECT_EQ(std::tuple(found[0].warp, found[0].barrier, found[0].bytes, found[0].from, found[0].to),
            std::tuple(3, none, 4096, 11, 19));
  EXPECT_TRUE(reader.pipeline({}, 1000).too_many);
}

class PipelineSample : public ::testing::Test {
 protected:
  std::string run(const std::string& name, const std::string& options) {
    const std::string path = folder_ / name;
    const std::string sample = testing::source_dir() / "samples/pipeline/before.toml";
    EXPECT_EQ(run_tool("run --quiet -o " + path + ' ' + options + ' ' + sample).status, 0);
    return path;
  }

  testing::ScratchFolder folder_;
};

TEST_F(PipelineSample, EachStepHasItsCopiesProductsAndPhases) {
  Reader reader{run("one.h5", "--threads 1")};
  const std::vector<PipelineSpan> spans = reader.pipeline({}, 1 << 20).spans;
  std::map<SpanKind, int> counts;
  std::map<std::uint32_t, std::set<std::uint64_t>> phase_ends, copy_ends;
  for (const PipelineSpan& span : spans) {
    ++counts[span.kind];
    EXPECT_EQ(span.block, 0);
    if (span.kind == SpanKind::Phase) phase_ends[span.barrier].insert(span.to);
    if (span.kind != SpanKind::BulkLoad) continue;
    copy_ends[span.barrier].insert(span.to);
    EXPECT_EQ(std::pair(span.warp, span.bytes), std::pair(8U, std::uint64_t{16384}));
  }
  constexpr int steps = 24;
  EXPECT_EQ(counts[SpanKind::Warp], 9);
  EXPECT_EQ(counts[SpanKind::BulkLoad], 2 * steps);
  EXPECT_EQ(counts[SpanKind::Products], 8 * steps);
  EXPECT_EQ(counts[SpanKind::Phase], 2 * steps);
  EXPECT_EQ(counts[SpanKind::Arrival], 3 * steps);
  ASSERT_GT(counts[SpanKind::PhaseWait], steps);
  for (const PipelineSpan& span : spans) {
    // A consumer's wait ends with a phase, which ends as a copy lands. If it polls, it finds out a little later.
    if (span.kind != SpanKind::PhaseWait || span.warp == 8) continue;
    const auto phase = phase_ends[span.barrier].lower_bound(span.from);
    ASSERT_NE(phase, phase_ends[span.barrier].end());
    ASSERT_TRUE(copy_ends[span.barrier].contains(*phase));
    ASSERT_LT(span.to - *phase, 100);
  }

  for (const MemoryLink& link : reader.layout().schema().memory_links) {
    const double bytes = Formula{link.bytes, reader.layout(), 1}.total_of_columns(reader.totals().counts, 1);
    EXPECT_GE(bytes, 0) << link.bytes;
    if (link.name == "TMA loads") EXPECT_EQ(bytes, 16 * steps * 2 * 16384);
  }
}

TEST_F(PipelineSample, ThreadsChangeNeitherSpansNorMaps) {
  Reader one{run("one.h5", "--threads 1 --max-cycles 30000")}, three{run("three.h5", "--threads 3 --max-cycles 30000")};
  const auto ends_of = [](Reader& reader) {
    std::vector<std::uint64_t> ends;
    for (const PipelineSpan& span : reader.pipeline({}, 1 << 20).spans) ends.insert(ends.end(), {span.from, span.to});
    return ends;
  };
  ASSERT_FALSE(ends_of(one).empty());
  EXPECT_EQ(ends_of(one), ends_of(three));
  for (std::uint32_t plane = 0; plane < 4; ++plane) {
    const AddressQuery query{.plane = plane, .edges = even_edges({0, 30'000}, 300)};
    ASSERT_GT(one.addresses(query).rows, 0);
    EXPECT_EQ(one.addresses(query).sectors, three.addresses(query).sectors);
  }
}

}  // namespace
}  // namespace warpsight::log
