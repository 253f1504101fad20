#include <zlib.h>

#include <random>

#include "logformat/store/chunk.h"
#include "logformat/store/levels.h"
#include "support/files.h"
#include "tests/logformat/rig.h"

namespace warpsight::log {
namespace {

Reader& numbered_log(LogRig& rig, std::uint64_t samples) {
  rig.launch("k");
  for (std::uint64_t index = 0; index < samples; ++index)
    rig.writer().record(numbered_sample(rig.writer().layout(), index));
  return rig.finish();
}

TEST(Store, AnyRangeSumsItsSamplesAcrossEveryLevel) {
  LogRig rig;
  const std::uint64_t samples = 64 * 64 + 700;
  Reader& reader = numbered_log(rig, samples);
  std::mt19937 random{1};
  for (int trial = 0; trial < 60; ++trial) {
    const std::uint64_t from = trial == 0 ? 0 : random() % (samples * 10);
    const Range range{from, trial == 0 ? samples * 10 : from + random() % (samples * 10)};
    Counts by_unit(4), by_instruction(4), stored(4);
    for (std::uint64_t index = 0; index < samples; ++index) {
      if (index * 10 + 9 < range.from || index * 10 + 9 >= range.to) continue;
      for (std::uint32_t unit = 0; unit < 4; ++unit) {
        by_unit[unit] += numbered_count(index, unit);
        by_instruction[index % 4] += numbered_count(index, unit);
      }
    }
    for (const SparseCount& count : reader.totals_by(Subject::Instruction, range)) stored[count.subject] = count.value;
    ASSERT_EQ(reader.totals_by_unit({0}, range), by_unit);
    ASSERT_EQ(stored, by_instruction);
    ASSERT_EQ(reader.totals(range).counts[0], by_unit[0] + by_unit[1] + by_unit[2] + by_unit[3]);
  }
}

TEST(Store, ALevelWhosePagesWouldGrowWithTheLaunchesIsGivenUp) {
  const Layout layout{small_schema()};
  const Counts chip(layout.columns()), values(layout.values());
  const auto pages_by_level = [&](std::uint32_t launches_per_sample) {
    std::map<unsigned, unsigned> pages;
    SummaryLevels levels{layout, [&](unsigned level, PageParts&) { ++pages[level]; }};
    for (std::uint32_t sample = 0; sample < 2 * 4096; ++sample) {
      const SparseRow kernels{{sample * launches_per_sample, 0, 0, 1}};
      levels.add({chip, {}, {kernels}, values});
    }
    return pages;
  };
  // A page of level 1 spans 512 samples, and one of level 2 spans 4,096.
  EXPECT_EQ(pages_by_level(1), (std::map<unsigned, unsigned>{{1, 16}, {2, 2}}));
  EXPECT_EQ(pages_by_level(2), (std::map<unsigned, unsigned>{{1, 16}}));
}

TEST(Store, H5pyReadsEveryValueOfAFinishedLog) {
  LogRig rig;
  numbered_log(rig, 150);
  const ShellResult result = python(rig.folder, R"(
import h5py
log = h5py.File("run.h5")
assert log.attrs["format"] == "warpsight" and log.attrs["format_version"] == 1
assert list(log["samples/end_cycle"]) == list(range(10, 1501, 10))
want = [[0 if i % 7 == 3 else (i * 4 + u + 1) * 0x9e3779b97f4a7c15 % 2**64 >> (56 if i % 50 else 24) for u in range(4)]
        for i in range(150)]
assert log["metrics/sm.warp_instructions"][:].tolist() == want
states = log["metrics/sm.warp_states"]
assert states.shape == (150, 4, 5) and states[:].sum() == 0 and states.attrs["unit"] == "warp-cycles"
)");
  if (contains(result.output, "No module named")) GTEST_SKIP() << "needs h5py";
  EXPECT_EQ(result.status, 0) << result.output;
}

TEST(Store, TheExampleInTheManualRuns) {
  LogRig rig;
  rig.launch("add(float*)");
  rig.count("sm.warp_instructions", 600);
  rig.count("sm.warp_states:barrier", 7);
  rig.end_sample(100);
  rig.end_kernel();
  rig.finish();
  const std::string manual = read_file(testing::source_dir() / "docs/log-format.md", 1 << 20);
  const std::size_t start = manual.find("```python\n") + 10;
  const ShellResult result = python(rig.folder, manual.substr(start, manual.find("```", start) - start));
  if (contains(result.output, "No module named")) GTEST_SKIP() << "needs h5py and pandas";
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_TRUE(contains(result.output, "1.5"));  // 600 instructions in 100 cycles of 4 SMs.
  EXPECT_TRUE(contains(result.output, "add(float*)"));
}

TEST(Store, ZlibInflatesAChunkToItsShuffledValuesAndSoDoWe) {
  std::mt19937_64 random{2};
  RunDeflater deflater;
  for (const std::size_t width : {1, 3, 8, 132, 700}) {
    ChunkBuilder chunk{width};
    for (int page = 0; page < 6; ++page) {
      std::vector<std::uint8_t> expected(width * 64 * 8);
      Counts written(width * 64), unpacked(width * 64);
      for (std::size_t row = 0; row < 64; row += 1 + random() % 2) {
        const int shift = page == 0 ? 0 : static_cast<int>(random() % 64);
        Counts values(width, random() >> shift);
        for (std::size_t at = 0; at < width; ++at) {
          if (page % 2 == 0 || random() % 40 == 0) values[at] = random() >> shift;
          for (std::size_t plane = 0; plane < 8; ++plane)
            expected[(plane * 64 + row) * width + at] = values[at] >> 8 * plane & 0xff;
        }
        chunk.set_row(row, values);
        std::copy(values.begin(), values.end(), &written[row * width]);
      }
      const std::string_view packed = chunk.take(deflater);
      std::vector<std::uint8_t> inflated(expected.size() + 1);
      uLongf size = inflated.size();
      ASSERT_EQ(uncompress(inflated.data(), &size, reinterpret_cast<const Bytef*>(packed.data()), packed.size()), Z_OK);
      inflated.resize(size);
      ASSERT_TRUE(inflated == expected) << "width " << width << ", page " << page;
      ASSERT_TRUE(unpack_chunk(packed, unpacked) && unpacked == written) << "width " << width << ", page " << page;
      EXPECT_FALSE(unpack_chunk(packed.substr(0, packed.size() - 1), unpacked));
    }
  }
}

TEST(Store, TheIntervalDoublesAsTheBudgetIsSpent) {
  LogRig rig{"", small_run(), {.sample_interval = 10, .budget_bytes = 100'000}};
  std::uint64_t index = 0;
  while (rig.writer().interval() == 10) rig.writer().record(numbered_sample(rig.writer().layout(), index++));
  const std::uint64_t first_half = index;
  EXPECT_EQ(rig.writer().interval(), 20);
  while (rig.writer().interval() == 20) rig.writer().record(numbered_sample(rig.writer().layout(), index++));
  EXPECT_EQ(rig.writer().interval(), 40);
  EXPECT_LT(index - first_half, first_half);  // A quarter of the budget, after a half.
}

TEST(Store, BlocksAreFoundByTheTimeThatTheyWereResident) {
  LogRig rig;
  rig.launch("k");
  for (std::uint64_t index = 0; index < 9000; ++index) rig.block(index % 4, index * 10, index * 10 + 25);
  rig.block(0, 0, 100'000);
  rig.end_sample(100'000);
  Reader& reader = rig.finish();
  for (int pass = 0; pass < 2; ++pass) {  // The second uses the index that the first made.
    std::vector<std::uint64_t> found;
    for (const BlockRecord& block : reader.blocks({50'000, 50'010}, 100).blocks) found.push_back(block.block);
    EXPECT_EQ(found, (std::vector<std::uint64_t>{4998, 4999, 5000, 9000}));
  }
  EXPECT_TRUE(reader.blocks({}, 9000).too_many);
}

TEST(Store, DetailGivesARequestInFlightWithItsInstructionAndAddresses) {
  LogRig rig;
  Detail early, late;
  early.addresses = {0x7000'0000'1000, 0x7000'0000'0ff0};
  early.issues = {{.cycle = 10, .sm = 1, .warp = 2, .space = IssueRecord::Space::Global, .address_lanes = 0b101},
                  {.cycle = 11, .sm = 1, .warp = 3}};
  late.issues = {{.cycle = 500, .sm = 1, .warp = 2, .waited = 489}, {.cycle = 300, .sm = 2}};
  late.requests = {{.issue_cycle = 10, .sm = 1, .warp = 2, .slice = 3, .done_cycle = 480}};
  rig.writer().add_detail(early);
  rig.writer().commit(20);
  rig.writer().add_detail(late);
  Reader& reader = rig.finish();

  const Detail found = reader.detail({300, 310}, 1);
  ASSERT_EQ(found.issues.size(), 2);
  EXPECT_EQ(found.issues[0].cycle, 10);
  EXPECT_EQ(found.issues[1].cycle, 500);
  EXPECT_EQ(found.addresses, early.addresses);
  ASSERT_EQ(found.requests.size(), 1);
  EXPECT_EQ(found.requests[0].slice, 3);
  EXPECT_EQ(reader.detail({}, none).issues.size(), 4);
}

TEST(Store, ALogOfVersion1KeepsItsBlocksSourceDetailAndSnapshot) {
  Reader reader{testing::source_dir() / "tests/compatibility/v1/run.h5"};
  EXPECT_EQ(reader.blocks({}, 1000).blocks.size(), 32 + 128);
  EXPECT_EQ(reader.source(reader.catalog().sources.at(0).path).value_or("").size(), reader.catalog().sources[0].size);
  EXPECT_EQ(reader.snapshot(0).cycle, 1024);
  EXPECT_FALSE(reader.snapshot(0).warps.empty());
  // Detail covers cycles 512 to 1,024, and a warp's lanes read neighbouring floats.
  const Detail detail = reader.detail({}, none);
  EXPECT_EQ(detail.issues.size(), reader.layout().sum(reader.totals({512, 1024}).counts, "sm.warp_instructions"));
  EXPECT_EQ(detail.addresses.at(31) - detail.addresses.at(0), 31 * 4);
  EXPECT_GT(detail.requests.at(0).done_cycle, detail.requests[0].issue_cycle);
}

TEST(Store, OnlyAnOldLogIsReplaced) {
  LogRig rig;
  const std::string notes = rig.folder.write("notes.h5", "my notes");
  EXPECT_TRUE(contains(input_error_of([&] {
                         Writer writer{notes, small_run(), small_schema()};
                       }),
                       "not a Warpsight log"));
  EXPECT_EQ(read_file(notes, 100), "my notes");
  EXPECT_TRUE(contains(input_error_of([&] { check_replaceable(rig.path()); }), "still writing"));
  rig.writer().finish(0, Status::Finished);
  EXPECT_EQ(input_error_of([&] { check_replaceable(rig.path()); }), "no error");
}

TEST(Store, ForeignAndNewerFilesAreRefusedByName) {
  LogRig rig;
  rig.writer().finish(0, Status::Finished);
  const auto error_of = [&](const char* name) { return input_error_of([&] { Reader reader{rig.folder / name}; }); };
  rig.folder.write("empty.h5", "");
  EXPECT_TRUE(contains(error_of("empty.h5"), "empty.h5: not a Warpsight log"));
  EXPECT_TRUE(contains(error_of("missing.h5"), "missing.h5: cannot open it"));
  EXPECT_TRUE(contains(error_of("."), "not a regular file"));
  const ShellResult made = python(
      rig.folder,
      "import h5py\nh5py.File('other.h5', 'w')['x'] = 1\nh5py.File('run.h5', 'r+').attrs['format_version'] = 99");
  if (contains(made.output, "No module named")) GTEST_SKIP() << "needs h5py";
  EXPECT_TRUE(contains(error_of("other.h5"), "some other HDF5 file"));
  EXPECT_TRUE(contains(error_of("run.h5"), "format version 99"));
}

TEST(Store, ALogWhoseTextHeapIsDamagedStillOpens) {
  LogRig rig;
  numbered_log(rig, 10);
  std::string bytes = read_file(rig.path(), 1 << 24);
  bytes.replace(bytes.find("GCOL") + 16, 64, 64, '\0');
  const std::string path = rig.folder.write("damaged.h5", bytes);
  EXPECT_EQ(input_error_of([&] { check_replaceable(path); }), "no error");
  Reader reader{path};
  EXPECT_TRUE(holds_numbered_samples(reader));
}

TEST(Store, ADamagedLogGivesAnErrorOrTheRightValues) {
  LogRig rig;
  numbered_log(rig, 600);
  const std::string good = read_file(rig.path(), 1 << 24);
  std::mt19937 random{3};
  int refused = 0;
  for (int trial = 0; trial < 120; ++trial) {
    std::string bytes = good;
    if (trial % 10 == 0) bytes.resize(random() % bytes.size());
    // Most of a small log is room to grow.
    for (std::size_t at = 0, flips = 0; trial % 10 != 0 && flips < 3;) {
      if (bytes[at = random() % bytes.size()] != 0 && ++flips > 0)
        bytes[at] = static_cast<char>(bytes[at] ^ 1 << random() % 8);
    }
    const std::string path = rig.folder.write("damaged" + std::to_string(trial), bytes);
    const std::string error = input_error_of([&] {
      Reader reader{path};
      EXPECT_EQ(reader.catalog().samples, 600);
      EXPECT_TRUE(holds_numbered_samples(reader, 600));
    });
    refused += error.starts_with(path);
  }
  EXPECT_GT(refused, 60);
}

}  // namespace
}  // namespace warpsight::log
