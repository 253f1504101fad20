#include "tests/logformat/rig.h"

#include <sys/wait.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace warpsight::log {

RunInfo small_run() {
  return {"k.cu",
          {"tiny", 1e9, 4, 1, {}, 4, 64, 4, 1, 1 << 20, 4, 100e9, 1024, 4096},
          "[l2]\nsize = \"1 MiB\"\nways = 16\n"};
}

Schema small_schema() {
  Schema schema;
  const auto add = [&](const char* name, const char* unit, Domain domain, std::vector<std::string> categories = {}) {
    schema.metrics.push_back(
        {name, unit, "A count", "", domain, 4, std::move(categories), domain == domains::sm, name[0] != 's'});
  };
  add("sm.warp_instructions", "instructions", domains::sm);
  add("sm.warp_states", "warp-cycles", domains::sm,
      {"selected", "long_scoreboard", "short_scoreboard", "lg_throttle", "barrier"});
  add("sm.active_lanes", "instructions", domains::sm, {"1-16", "17-32"});
  for (const char* name : {"sm.thread_instructions", "sm.stalls_caused", "sm.flops", "shared.accesses",
                           "shared.bank_conflicts", "l1.load_requests", "l1.store_requests"})
    add(name, "events", domains::sm);
  for (const char* name : {"l1.load_sectors", "l1.load_hits", "l1.store_sectors", "l1.ideal_sectors"})
    add(name, "sectors", domains::sm);
  for (const char* name : {"l2.read_sectors", "l2.atomic_sectors"}) add(name, "sectors", domains::l2_slice);
  for (const char* name : {"dram.read_bytes", "dram.write_bytes"}) add(name, "bytes", domains::dram_channel);
  schema.ratios = {{"sm.ipc", "instructions / cycle", "", {"sm.warp_instructions"}, {}, 1, true, 4},
                   {"l1.hit_rate", "share", "", {"l1.load_hits"}, {"l1.load_sectors"}},
                   {"dram.bandwidth", "B/s", "", {"dram.read_bytes", "dram.write_bytes"}, {}, 1e9}};
  return schema;
}

LogRig::LogRig(const std::string& source, const RunInfo& run, const WriterOptions& options, Schema schema)
    : layout_(std::move(schema)) {
  writer_.emplace(path(), run, layout_.schema(), options);
  writer_->add_source("/src/k.cu", source);
  ProgramInfo program{{"/src/k.cu", "k.ptx"}};
  for (std::uint32_t index = 0; index < 8; ++index)
    program.instructions.push_back({"OP", {1, index + 101}, {0, index + 1}, {{0, index + 1}}});
  writer_->add_program(program);
  writer_->add_buffer({0, "x", 0x1000, 4096});
  writer_->add_buffer({1, "y", 0x2000, 1024});
  sample_.values.resize(layout_.values());
}

void LogRig::launch(const std::string& name, KernelInfo kernel, std::uint64_t latency) {
  kernel.id = kernel_.id + 1;
  kernel.name = name;
  kernel.program = 0;
  kernel.start_cycle = sample_.end_cycle;
  if (kernel.grid.empty()) kernel.grid = {32, 1, 1};
  if (kernel.block.empty()) kernel.block = {256, 1, 1};
  if (kernel.blocks_per_sm == 0) kernel.blocks_per_sm = 8;
  kernel_ = kernel;
  first_block_ = kernel.start_cycle + latency;
  writer_->start_kernel(kernel);
}

void LogRig::end_kernel() {
  writer_->end_kernel({kernel_.id, first_block_, sample_.end_cycle, sample_.end_cycle - first_block_});
}

void LogRig::count(const std::string& name, std::uint64_t value, At at) {
  const std::size_t colon = name.find(':');
  const Layout::Place& place = layout_.place(layout_.find_metric(name.substr(0, colon)));
  const std::uint32_t column = colon == std::string::npos
                                   ? place.first_column
                                   : layout_.find_column(name.substr(0, colon), name.substr(colon + 1));
  sample_.values.at(place.first_value + at.unit * place.columns + column - place.first_column) += value;
  if (sample_.kernels.empty() || sample_.kernels.back().kernel != kernel_.id)
    sample_.kernels.push_back({kernel_.id, kernel_.stream, Counts(layout_.columns())});
  sample_.kernels.back().columns.at(column) += value;
  if (at.instruction != none) instructions_[{kernel_.id, at.instruction, column}] += value;
  if (at.buffer != none) buffers_[{kernel_.id, at.buffer, column}] += value;
}

void LogRig::block(std::uint32_t sm, std::uint64_t from, std::uint64_t to) {
  blocks_.push_back({kernel_.id, sm, blocks_.size(), from, to});
}

void LogRig::end_sample(std::uint64_t cycles) {
  const auto flatten = [](const Sparse& counts) {
    std::vector<SparseCount> flat;
    for (const auto& [key, value] : counts)
      flat.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key), value});
    return flat;
  };
  sample_.end_cycle += cycles;
  sample_.instructions = flatten(std::exchange(instructions_, {}));
  sample_.buffers = flatten(std::exchange(buffers_, {}));
  writer_->record(sample_, std::exchange(blocks_, {}));
  sample_ = {sample_.end_cycle, Counts(layout_.values())};
}

Reader& LogRig::finish() {
  writer_->finish(sample_.end_cycle, Status::Finished);
  return reader_.emplace(path());
}

std::uint64_t numbered_count(std::uint64_t index, std::uint32_t unit) {
  const std::uint64_t mixed = (index * 4 + unit + 1) * 0x9e3779b97f4a7c15;
  return index % 7 == 3 ? 0 : mixed >> (index % 50 == 0 ? 24 : 56);
}

Sample numbered_sample(const Layout& layout, std::uint64_t index) {
  Sample sample{(index + 1) * 10, Counts(layout.values()), {{0, 0, Counts(layout.columns())}}};
  std::uint64_t& sum = sample.kernels[0].columns[0];
  for (std::uint32_t unit = 0; unit < 4; ++unit) sum += sample.values[unit] = numbered_count(index, unit);
  if (sum != 0) sample.instructions = {{0, static_cast<std::uint32_t>(index % 4), 0, sum}};
  return sample;
}

::testing::AssertionResult holds_numbered_samples(Reader& reader, std::uint64_t count) {
  const std::uint64_t samples = reader.catalog().samples;
  const std::uint64_t first = samples - std::min(samples, count);
  SeriesQuery query{{}, {{0}}, SeriesQuery::Split::Units};
  for (std::uint64_t index = first; index <= samples; ++index) query.edges.push_back(index * 10);
  const Series series = reader.series(query);
  std::uint64_t total = 0;
  for (std::uint64_t index = 0; index < samples; ++index) {
    for (std::uint32_t unit = 0; unit < 4; ++unit) {
      total += numbered_count(index, unit);
      if (index >= first && series.counts_of(index - first, unit)[0] != numbered_count(index, unit)) {
        return ::testing::AssertionFailure() << "sample " << index << " of " << samples << " is wrong";
      }
    }
  }
  if (reader.totals().counts[0] != total)
    return ::testing::AssertionFailure() << "the total of " << samples << " samples is wrong";
  return ::testing::AssertionSuccess();
}

ShellResult shell(const std::string& command) {
  ShellResult result;
  std::FILE* pipe = popen(("(" + command + ") 2>&1").c_str(), "r");
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) result.output += static_cast<char>(letter);
  const int status = pclose(pipe);
  result.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  return result;
}

ShellResult run_tool(const std::string& arguments) {
  return shell('"' + (testing::binary_dir() / "bin/warpsight").string() + "\" " + arguments);
}

ShellResult python(const testing::ScratchFolder& folder, const std::string& script) {
  folder.write("script.py", script);
  return shell("cd " + folder.path().string() + " && /usr/bin/python3 script.py");
}

}  // namespace warpsight::log
