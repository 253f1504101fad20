#include "tests/programs/running.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "support/files.h"

namespace warpsight::testing {

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "exit status " << outcome.status << '\n' << outcome.out << outcome.err;
}

pid_t UserTest::start(const Words& words) const {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  const pid_t process = fork();
  if (process != 0) return process;
  std::filesystem::current_path(folder.path());
  dup2(open("stdout", O_WRONLY | O_CREAT | O_TRUNC, 0600), STDOUT_FILENO);
  dup2(open("stderr", O_WRONLY | O_CREAT | O_TRUNC, 0600), STDERR_FILENO);
  execvp(pointers[0], pointers.data());
  _exit(127);
}

Outcome UserTest::finish(pid_t process) const {
  int state = 0;
  waitpid(process, &state, 0);
  return {WIFEXITED(state) ? WEXITSTATUS(state) : -WTERMSIG(state), read_file(folder / "stdout", 1 << 24),
          read_file(folder / "stderr", 1 << 24)};
}

Words UserTest::run_command(const Words& arguments) const {
  Words words{binary_dir() / "bin/warpsight", "run", "-o", log_path()};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

std::uint64_t UserTest::total(const std::string& metric) const {
  log::Reader reader{log_path()};
  return static_cast<std::uint64_t>(reader.layout().sum(reader.totals().counts, metric));
}

bool UserTest::repeatable() const {
  const std::vector<log::Message> messages = catalog().messages;
  return std::none_of(messages.begin(), messages.end(),
                      [](const log::Message& message) { return message.kind == log::Message::Kind::Unrepeatable; });
}

void UserTest::await_kernel() const {
  for (int attempt = 0; attempt < 3000; ++attempt) {
    try {
      if (!catalog().kernels.empty()) return;
    } catch (const InputError&) {
      // The log is not there yet.
    }
    usleep(20'000);
  }
  ADD_FAILURE() << "no kernel has started";
}

std::string cuda_program(const std::string& name) { return binary_dir() / "tests/programs/cuda" / name; }
std::string sample(const std::string& path) { return source_dir() / "samples" / path; }

std::string line_marked(const std::filesystem::path& source, const std::string& comment) {
  std::ifstream file{source_dir() / source};
  int number = 1;
  for (std::string line; std::getline(file, line) && !line.ends_with(comment);) ++number;
  return source.filename().string() + ':' + std::to_string(number);
}

void CudaTest::SetUp() {
  if (!std::filesystem::exists(cuda_program("scenarios"))) GTEST_SKIP() << "needs nvcc, which the build did not find";
}

}  // namespace warpsight::testing
