#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/exec/driver/driver.h"
#include "tests/helpers/errors.h"

namespace warpsight::testing {

using Words = std::vector<std::uint32_t>;

struct TestKernel {
  /// It has %t (the thread in its block), %b (the block), %out, %own (the thread's word of `out`), %in, and the
  /// registers %r0-9, %x0-9, %f0-9 and %p0-9. Its first line is line 1 of test.cu.
  std::string body;
  unsigned threads = 32, blocks = 1, cluster = 1;
  std::string declarations;
  bool cooperative = false;
};

/// Each test runs with no timing and in windows.
class ExecTest : public ::testing::TestWithParam<Mode> {
 protected:
  static constexpr std::size_t out_words = 1024;

  exec::Machine& machine();
  /// The next machine is made with `options` as they are then.
  void forget_machine() { machine_.reset(); }
  Address upload(const void* data, Bytes bytes, const std::string& name = "in");
  Address upload(const Words& words) { return upload(words.data(), 4 * words.size()); }

  /// Returns the first `count` words of `out`, which starts as zeros.
  Words run(const TestKernel& kernel, std::size_t count, std::uint64_t in = 0);
  /// The same where a fault is expected. Returns its message.
  std::string fault_of(const TestKernel& kernel, exec::FaultKind kind, std::uint64_t in = 0);

  exec::MachineOptions options;
  StepObserver observer;

 private:
  Address launch(const TestKernel& kernel, std::uint64_t in);
  std::optional<exec::Machine> machine_;
};

#define IN_BOTH_MODES(Suite) \
  using Suite = ExecTest;    \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Values(Mode::Untimed, Mode::Windowed), mode_name)

inline std::string mode_name(const ::testing::TestParamInfo<Mode>& info) {
  return info.param == Mode::Untimed ? "Untimed" : "Windowed";
}

template <class Function>
Words words_by(std::uint32_t count, Function function) {
  Words words;
  for (std::uint32_t i = 0; i < count; ++i) words.push_back(function(i));
  return words;
}

/// A `.global` string for a kernel's declarations.
std::string ptx_text(const std::string& name, const std::string& text);

}  // namespace warpsight::testing
