#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "logformat/reader.h"
#include "tests/helpers/errors.h"
#include "tests/helpers/files.h"

namespace warpsight::testing {

struct Outcome {
  int status = -1;
  std::string out, err;
};
std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

using Words = std::vector<std::string>;

/// Runs commands as a user would, in a folder of their own. `run` writes the log that `log` reads.
class UserTest : public ::testing::Test {
 protected:
  pid_t start(const Words& words) const;
  Outcome finish(pid_t process) const;
  Outcome execute(const Words& words) const { return finish(start(words)); }

  Words run_command(const Words& arguments) const;
  Outcome run(const Words& arguments) const { return execute(run_command(arguments)); }

  std::string log_path() const { return folder / "run.h5"; }
  log::Catalog catalog() const { return log::Reader{log_path()}.catalog(); }
  std::uint64_t total(const std::string& metric) const;
  bool repeatable() const;
  /// Returns once the live log has a kernel.
  void await_kernel() const;

  ScratchFolder folder;
};

/// One of the CUDA programs that the build made.
std::string cuda_program(const std::string& name);
std::string sample(const std::string& path);

/// "FILE:LINE" of the line in `source` that ends in `comment`.
std::string line_marked(const std::filesystem::path& source, const std::string& comment);

/// For the tests that need those programs.
class CudaTest : public UserTest {
 protected:
  void SetUp() override;
};

}  // namespace warpsight::testing
