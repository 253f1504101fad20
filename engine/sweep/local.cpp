#include "engine/sweep/local.h"

#include <sys/wait.h>

#include <csignal>
#include <map>

#include "support/process.h"

namespace warpsight::sweep {
namespace {

/// While this lives, the signals that the sweep waits for come only through `next`.
class AwaitedSignals {
 public:
  AwaitedSignals() {
    std::signal(SIGCHLD, SIG_DFL);
    sigemptyset(&awaited_);
    for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction action {};
      sigaction(number, nullptr, &action);
      // A signal that is ignored, as SIGHUP is under nohup, stays so.
      if (action.sa_handler != SIG_IGN) sigaddset(&awaited_, number);
    }
    sigprocmask(SIG_BLOCK, &awaited_, &before_);
  }
  ~AwaitedSignals() { sigprocmask(SIG_SETMASK, &before_, nullptr); }
  AwaitedSignals(const AwaitedSignals&) = delete;
  AwaitedSignals& operator=(const AwaitedSignals&) = delete;

  const sigset_t& blocked_before() const { return before_; }
  int next() const { return sigwaitinfo(&awaited_, nullptr); }

 private:
  sigset_t awaited_{}, before_{};
};

pid_t start_script(const Path& script, const AwaitedSignals& signals) {
  // No run outlives a sweep that was killed.
  return start_process({.words = {"sh", script},
                        .executable = "/bin/sh",
                        .signal_if_orphaned = SIGTERM,
                        .blocked_signals = &signals.blocked_before()});
}

}  // namespace

bool run_locally(Workspace& workspace, const std::vector<const Point*>& points, unsigned jobs,
                 const std::function<void(const Point&)>& ended) {
  const AwaitedSignals signals;
  std::map<pid_t, const Point*> running;
  bool stopping = false;
  for (auto next = points.begin();;) {
    for (; !stopping && next != points.end() && running.size() < jobs; ++next) {
      workspace.set_up(**next);
      running[start_script(workspace.folder_of(**next) / Workspace::script, signals)] = *next;
    }
    if (running.empty()) return !stopping;
    if (const int number = signals.next(); number > 0 && number != SIGCHLD) {
      stopping = true;
      for (const auto& process : running) kill(process.first, SIGTERM);
    }
    int state = 0;
    for (pid_t process = 0; (process = waitpid(-1, &state, WNOHANG)) > 0;) {
      const auto entry = running.extract(process);
      if (!entry) continue;
      workspace.record_exit(*entry.mapped(), exit_status_of(state));
      ended(*entry.mapped());
    }
  }
}

}  // namespace warpsight::sweep
