#pragma once

#include <gtest/gtest.h>

#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "logformat/reader.h"
#include "logformat/store/writer.h"
#include "tests/helpers/errors.h"
#include "tests/helpers/files.h"

namespace warpsight::log {

using testing::contains;
using testing::input_error_of;

/// 4 SMs with 4 schedulers and 64 warps each, 4 slices and 4 channels. At 1 GHz, DRAM moves up to 100 bytes a cycle.
RunInfo small_run();
Schema small_schema();

/// Where something is counted. Instruction N is on line N + 1 of k.cu, and line N + 101 of k.ptx.
struct At {
  std::uint32_t unit = 0;
  std::uint32_t instruction = none;
  std::uint32_t buffer = none;
};

/// Writes a log from a script of counts, and keeps their sums by unit, kernel, instruction and buffer in step.
class LogRig {
 public:
  explicit LogRig(const std::string& source = "zero\none\ntwo\nthree\n", const RunInfo& run = small_run(),
                  const WriterOptions& options = {}, Schema schema = small_schema());

  Writer& writer() { return *writer_; }
  std::string path() const { return (folder / "run.h5").string(); }

  /// A kernel that fills the chip, unless `kernel` says otherwise. Counts go to it from now on.
  void launch(const std::string& name, KernelInfo kernel = {}, std::uint64_t latency = 0);
  void end_kernel();
  /// `name` is a metric, or "metric:category".
  void count(const std::string& name, std::uint64_t value, At at = {});
  void block(std::uint32_t sm, std::uint64_t from, std::uint64_t to);
  void end_sample(std::uint64_t cycles);
  /// Closes the log, and opens it.
  Reader& finish();

  testing::ScratchFolder folder;

 private:
  using Sparse = std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, std::uint64_t>;

  std::optional<Writer> writer_;
  std::optional<Reader> reader_;
  Layout layout_;
  Sample sample_;
  Sparse instructions_, buffers_;
  std::vector<BlockRecord> blocks_;
  KernelInfo kernel_{.id = none};
  std::uint64_t first_block_ = 0;
};

/// A sample that follows from its number alone, so that a reader can check any. It spans 10 cycles, and its SM `u`
/// issues `numbered_count(index, u)` instructions, all of kernel 0's instruction `index % 4`.
Sample numbered_sample(const Layout& layout, std::uint64_t index);
std::uint64_t numbered_count(std::uint64_t index, std::uint32_t unit);
/// Whether the log's last `count` samples, and its total, are those.
::testing::AssertionResult holds_numbered_samples(Reader& reader, std::uint64_t count = 200);

struct ShellResult {
  int status = 0;
  std::string output;  ///< Standard output and error.
};

ShellResult shell(const std::string& command);
ShellResult run_tool(const std::string& arguments);
/// Runs the system's Python in `folder`.
ShellResult python(const testing::ScratchFolder& folder, const std::string& script);

}  // namespace warpsight::log
