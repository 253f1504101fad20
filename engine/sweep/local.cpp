#include "engine/sweep/local.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <map>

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
      if (action.sa_handler != SIG_IGN) sigaddset(&awaited_, number);  // As SIGHUP is under nohup.
    }
    sigprocmask(SIG_BLOCK, &awaited_, &before_);
  }
  ~AwaitedSignals() { restore(); }
  AwaitedSignals(const AwaitedSignals&) = delete;
  AwaitedSignals& operator=(const AwaitedSignals&) = delete;

  void restore() const { sigprocmask(SIG_SETMASK, &before_, nullptr); }
  int next() const { return sigwaitinfo(&awaited_, nullptr); }

 private:
  sigset_t awaited_{}, before_{};
};

pid_t start_script(const Path& script, const AwaitedSignals& signals) {
  const pid_t process = fork();
  if (process < 0) throw std::system_error(errno, std::generic_category(), "cannot start a point");
  if (process > 0) return process;
  signals.restore();
  prctl(PR_SET_PDEATHSIG, SIGTERM);  // No run outlives a sweep that was killed.
  execl("/bin/sh", "sh", script.c_str(), nullptr);
  _exit(127);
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
      workspace.record_exit(*entry.mapped(), WIFEXITED(state) ? WEXITSTATUS(state) : 128 + WTERMSIG(state));
      ended(*entry.mapped());
    }
  }
}

}  // namespace warpsight::sweep
