#include "support/process_tree.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "support/error.h"

namespace warpsight {
namespace {

namespace fs = std::filesystem;

/// A field of /proc/PID/stat, numbered as in proc(5), from 4 on. 0 if the process has gone.
long process_field(const std::string& process, int number) {
  std::string line, field;
  std::getline(std::ifstream{"/proc/" + process + "/stat"}, line, '\0');
  std::istringstream fields{line.substr(line.rfind(')') + 1)};
  for (int index = 3; index <= number; ++index) fields >> field;
  return std::atol(field.c_str());
}

void kill_children() {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator{"/proc", ignored}) {
    const std::string name = entry.path().filename();
    const pid_t process = std::atoi(name.c_str());
    if (process > 0 && process_field(name, 4) == getpid()) kill(process, SIGKILL);
  }
}

}  // namespace

unsigned thread_count(pid_t process) { return static_cast<unsigned>(process_field(std::to_string(process), 20)); }

ProcessTree::ProcessTree(Invocation command) {
  std::signal(SIGCHLD, SIG_DFL);  // If our own parent ignored it, no exit status would be kept.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  command.signal_if_orphaned = SIGKILL;
  try {
    first_ = start_process(command);
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::resource_unavailable_try_again || error.code() == std::errc::not_enough_memory)
      throw;
    throw InputError({command.program()}, "cannot be started: " + error.code().message());
  }
  handle_ = Descriptor{static_cast<int>(syscall(SYS_pidfd_open, first_, 0))};
}

ProcessTree::~ProcessTree() {
  // Each round's orphans become our children for the next. The bound is for a process that cannot be killed.
  for (int round = 0; round < 2000 && alive(); ++round) {
    if (!status_) kill(first_, SIGKILL);
    kill_children();
    usleep(1000);
  }
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

bool ProcessTree::alive() {
  while (true) {
    int state = 0;
    const pid_t ended = waitpid(-1, &state, WNOHANG);
    if (ended <= 0) return ended == 0;
    if (ended != first_ || status_) continue;
    signal_ = WIFSIGNALED(state) ? WTERMSIG(state) : 0;
    status_ = exit_status_of(state);
  }
}

}  // namespace warpsight
