#include "engine/explain/runner.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <fstream>
#include <iterator>

#include "logformat/analysis/text.h"
#include "logformat/remote/control.h"
#include "support/process.h"
#include "support/text.h"

namespace warpsight::explain {

Runner::Runner(std::filesystem::path simulator, std::filesystem::path output)
    : simulator_(std::move(simulator)), output_(std::move(output)) {
  sigset_t watched;
  sigemptyset(&watched);
  // Over ssh, a reader that has gone is the only sign of a cancel.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGCHLD}) sigaddset(&watched, signal);
  sigprocmask(SIG_BLOCK, &watched, &blocked_before_);
  signals_ = Descriptor{signalfd(-1, &watched, SFD_CLOEXEC)};
}

Runner::~Runner() { sigprocmask(SIG_SETMASK, &blocked_before_, nullptr); }

int Runner::run(std::vector<std::string> words, const Watch& watch) {
  constexpr int between_looks_ms = 200;
  const Descriptor output = Descriptor::open(output_, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  if (!output) throw std::system_error(errno, std::generic_category(), "cannot write " + output_.string());
  words.insert(words.begin(), {"warpsight", "run"});
  const pid_t process = start_process({.words = words,
                                       .executable = simulator_,
                                       .input = Invocation::empty_input,
                                       .output = output.get(),
                                       .errors = output.get(),
                                       .signal_if_orphaned = SIGTERM,
                                       .blocked_signals = &blocked_before_});
  bool cancelled = false;
  int state = 0;
  do {
    const std::vector<log::RunStatus> runs = log::list_runs();
    const auto own = std::ranges::find(runs, static_cast<std::uint64_t>(process), &log::RunStatus::process);
    if (!cancelled) watch(own != runs.end() ? &*own : nullptr);
    pollfd interest{signals_.get(), POLLIN, 0};
    for (int patience = between_looks_ms; poll(&interest, 1, patience) > 0; patience = 0) {
      signalfd_siginfo signal{};
      if (read(signals_.get(), &signal, sizeof signal) <= 0 || signal.ssi_signo == SIGCHLD) continue;
      cancelled = true;
      kill(process, SIGTERM);
    }
  } while (waitpid(process, &state, WNOHANG) == 0);
  if (cancelled) throw Cancelled{};
  return exit_status_of(state);
}

std::string Runner::last_words() const {
  constexpr std::streamoff most_bytes = 1024;
  constexpr std::size_t most_lines = 3;
  std::ifstream file{output_, std::ios::ate};
  file.seekg(std::max<std::streamoff>(file.tellg() - most_bytes, 0));
  const std::string text{std::istreambuf_iterator<char>{file}, {}};
  std::vector<std::string> lines;
  for (const std::string_view line : log::trimmed_lines(text)) {
    if (!line.empty()) lines.push_back(log::printable(line));
  }
  return join(std::span{lines}.last(std::min(lines.size(), most_lines)), " / ");
}

}  // namespace warpsight::explain
