// What the log costs. Each figure is of one process, so that its peak memory means something.
//
//   log_benchmark write FILE N    N samples of an H100 with 100 counters in each unit, half of them in use
//   log_benchmark make FILE N     the same with only the viewer's first tracks in use, for a long log
//   log_benchmark frame FILE      opens a log, and reads eight tracks at 1,920 pixels while zooming in
//   log_benchmark deflate FILE    compresses a log's first pages with our deflater and with zlib

#include <fmt/core.h>
#include <sys/resource.h>
#include <zlib.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <random>

#include "logformat/analysis/findings.h"
#include "logformat/store/chunk.h"
#include "logformat/store/local_source.h"
#include "logformat/store/writer.h"
#include "logformat/tracks.h"

namespace {

using namespace warpsight;
using namespace warpsight::log;

template <class Action>
double milliseconds_of(const Action& action) {
  const std::clock_t start = std::clock();
  action();
  return 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

long peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024;
}

constexpr std::uint32_t shown_metrics = 8;

Schema h100_schema() {
  const std::vector<std::string> states{"selected", "long_scoreboard",  "barrier",
                                        "wait",     "short_scoreboard", "not_selected"};
  Schema schema{{{"sm.warp_instructions", "instructions", "", "", domains::sm, 132, {}, true},
                 {"sm.warp_states", "warp-cycles", "", "", domains::sm, 132, states, true},
                 {"l1.load_sectors", "sectors", "", "", domains::sm, 132},
                 {"l1.load_hits", "sectors", "", "", domains::sm, 132},
                 {"l2.read_sectors", "sectors", "", "", domains::l2_slice, 80},
                 {"l2.read_hits", "sectors", "", "", domains::l2_slice, 80},
                 {"dram.read_bytes", "bytes", "", "", domains::dram_channel, 40},
                 {"dram.write_bytes", "bytes", "", "", domains::dram_channel, 40}},
                {{"sm.ipc", "instructions/cycle", "", {"sm.warp_instructions"}, {}, 1, true, 4},
                 {"l1.hit_rate", "share", "", {"l1.load_hits"}, {"l1.load_sectors"}},
                 {"dram.bandwidth", "B/s", "", {"dram.read_bytes", "dram.write_bytes"}, {}, 2e9}}};
  for (const std::size_t metric : {0, 4, 6}) {
    const MetricInfo like = schema.metrics[metric];
    for (int index = 0; index < 24; ++index) {
      const std::size_t categories = index < 4 ? 19 : 0;
      schema.metrics.push_back({fmt::format("{}_{}", like.name, index), "events", "", "", like.domain, like.units});
      for (std::size_t bin = 0; bin < categories; ++bin)
        schema.metrics.back().categories.push_back(std::to_string(bin));
    }
  }
  return schema;
}

Sample noisy_sample(const Layout& layout, bool all_in_use, std::mt19937& random) {
  Sample sample{0, Counts(layout.values()), {{0, 0, Counts(layout.columns())}}};
  for (std::uint32_t metric = 0; metric < layout.metrics(); ++metric) {
    if (metric >= shown_metrics && (!all_in_use || metric % 2 == 0)) continue;
    const Layout::Place& place = layout.place(metric);
    std::poisson_distribution<std::uint64_t> counts{metric == 1 && all_in_use ? 900.0 : metric % 3 == 0 ? 60.0 : 6.0};
    for (std::uint32_t at = 0; at < place.values(); ++at) {
      sample.kernels[0].columns[place.first_column + at % place.columns] += sample.values[place.first_value + at] =
          counts(random);
    }
  }
  for (std::uint32_t instruction = 0; instruction < (all_in_use ? 300 : 10); ++instruction) {
    for (std::uint32_t column = 0; column < 4; ++column)
      sample.instructions.push_back({0, instruction, column, random() % 500 + 1});
  }
  return sample;
}

void write(const std::string& path, std::uint64_t count, bool all_in_use) {
  const Layout layout{h100_schema()};
  std::mt19937 random{1};
  std::vector<Sample> samples;  // More than a page, so that a compressor finds no repeats.
  while (samples.size() < 67) samples.push_back(noisy_sample(layout, all_in_use, random));
  const RunInfo run{"benchmark", {"h100", 2e9, 132, 8, {}, 4, 64, 80, 2, 50 << 20, 40, 3.35e12}};

  std::optional<Writer> writer;
  const double opening = milliseconds_of([&] { writer.emplace(path, run, layout.schema()); });
  ProgramInfo program{{"benchmark.cu"}};
  for (std::uint32_t line = 1; line <= 300; ++line) program.instructions.push_back({"OP", {0, line}, {0, line}});
  writer->start_kernel({.name = "noise", .program = writer->add_program(program)});
  const double writing = milliseconds_of([&] {
    for (std::uint64_t index = 1; index <= count; ++index) {
      Sample& sample = samples[index % samples.size()];
      sample.end_cycle = index * 256;
      writer->record(sample);
    }
  });
  const double closing = milliseconds_of([&] { writer->finish(count * 256, Status::Finished); });
  fmt::print("{} values a sample: open {:.1f} ms, {:.1f} us and {} bytes a sample, close {:.1f} ms, peak {} MB\n",
             layout.values(), opening, 1e3 * writing / static_cast<double>(count),
             std::filesystem::file_size(path) / count, closing, peak_megabytes());
}

void read_frame(Reader& reader, Range range) {
  using Rows = TrackQuery::Rows;
  const Edges edges = even_edges(range, 1920);
  for (const char* line : {"sm.ipc", "dram.bandwidth", "l1.hit_rate", "l2.read_hits / l2.read_sectors"})
    read_track(reader, {line, edges});
  for (const char* heatmap : {"sm.ipc", "l2.read_sectors", "dram.read_bytes"})
    read_track(reader, {heatmap, edges, Rows::Units});
  read_track(reader, {"sm.warp_states", edges, Rows::Categories});
}

void frames(const std::string& path) {
  std::optional<Reader> reader;
  const double first = milliseconds_of([&] {
    reader.emplace(path);
    read_frame(*reader, {0, reader->catalog().cycles});
    find_findings(*reader);
  });
  fmt::print("{} samples: first frame {:.0f} ms, peak {} MB\n", reader->catalog().samples, first, peak_megabytes());
  std::vector<double> times;
  for (Range range{0, reader->catalog().cycles}; range.cycles() > 100;) {
    range = {range.from + range.cycles() / 20, range.to - range.cycles() / 10};
    times.push_back(milliseconds_of([&] { read_frame(*reader, range); }));
  }
  std::sort(times.begin(), times.end());
  fmt::print("zooming: median {:.1f} ms, worst {:.1f} ms, peak {} MB\n", times[times.size() / 2], times.back(),
             peak_megabytes());
}

void compare_deflaters(const std::string& path) {
  LocalSource log{path};
  RunDeflater deflater;
  double times[2] = {};
  std::size_t sizes[2] = {};
  for (std::uint64_t first = 0; first + page_rows <= std::min<std::uint64_t>(log.catalog().samples, 1024);
       first += page_rows) {
    std::vector<Sample> page;
    while (page.size() < page_rows) page.push_back(log.sample(first + page.size()));
    for (std::uint32_t metric = 0; metric < log.layout().metrics(); ++metric) {
      const Layout::Place& place = log.layout().place(metric);
      ChunkBuilder chunk{place.values()};
      for (std::size_t row = 0; row < page_rows; ++row)
        chunk.set_row(row, {&page[row].values[place.first_value], place.values()});
      if (chunk.all_zero()) continue;
      std::string_view ours;
      times[0] += milliseconds_of([&] { ours = chunk.take(deflater); });
      sizes[0] += ours.size();

      uLongf size = sizeof(std::uint64_t) * page_rows * place.values();
      uLongf packed_size = compressBound(size);
      std::vector<Bytef> shuffled(size), packed(packed_size);
      uncompress(shuffled.data(), &size, reinterpret_cast<const Bytef*>(ours.data()), ours.size());
      times[1] += milliseconds_of([&] { compress2(packed.data(), &packed_size, shuffled.data(), size, 1); });
      sizes[1] += packed_size;
    }
  }
  fmt::print("ours {:.1f} ms, {} bytes; zlib at level 1 {:.1f} ms, {} bytes\n", times[0], sizes[0], times[1], sizes[1]);
}

}  // namespace

int main(int count, char** words) {
  const std::string mode = count > 2 ? words[1] : "";
  if ((mode == "write" || mode == "make") && count == 4) {
    write(words[2], std::max(std::stoul(words[3]), 1UL), mode == "write");
  } else if (mode == "frame") {
    frames(words[2]);
  } else if (mode == "deflate") {
    compare_deflaters(words[2]);
  } else {
    fmt::print(stderr, "usage: log_benchmark write FILE N | make FILE N | frame FILE | deflate FILE\n");
    return 2;
  }
}
