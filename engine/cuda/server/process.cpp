#include "engine/cuda/server/process.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "support/error.h"

namespace warpsight::cuda {
namespace {

namespace fs = std::filesystem;

bool is_executable_file(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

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

/// A command in the form that `exec` takes, made beforehand because the child of a fork may not allocate.
class PreparedCommand {
 public:
  explicit PreparedCommand(const Command& command) : command_(command) {
    for (const std::string& word : command.words) words_.push_back(const_cast<char*>(word.c_str()));
    for (char** variable = environ; *variable != nullptr; ++variable) {
      if (!command.environment.contains({*variable, std::strcspn(*variable, "=")})) variables_.push_back(*variable);
    }
    for (const auto& variable : command.environment) added_.push_back(variable.first + '=' + variable.second);
    for (std::string& variable : added_) variables_.push_back(variable.data());
    words_.push_back(nullptr);
    variables_.push_back(nullptr);
  }

  /// Returns only if it fails.
  void execute() const {
    if (command_.is_tool) {
      dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      const char* output = command_.output.c_str();
      dup2(*output == '\0' ? STDERR_FILENO : open(output, O_WRONLY | O_CREAT | O_CLOEXEC, 0600), STDOUT_FILENO);
    }
    execvpe(command_.executable.c_str(), words_.data(), variables_.data());
  }

 private:
  const Command& command_;
  std::vector<std::string> added_;
  std::vector<char*> words_, variables_;
};

/// vfork, because the simulator's memory is large and a copy of its page tables would double a short run's time.
[[gnu::noinline]] pid_t start_child(const PreparedCommand& command, volatile int& error) {
  const pid_t child = vfork();
  if (child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  command.execute();
  error = errno;
  _exit(EXIT_FAILURE);
}

}  // namespace

std::optional<std::string> find_executable(const std::string& command) {
  if (command.find('/') != std::string::npos)
    return is_executable_file(command) ? std::optional{command} : std::nullopt;
  const char* variable = std::getenv("PATH");
  std::istringstream folders{std::string{variable != nullptr ? variable : "/usr/bin:/bin"} + ":."};
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::string path = (folder.empty() ? "." : folder) + '/' + command;
    if (is_executable_file(path)) return path;
  }
  return std::nullopt;
}

bool is_linked_statically(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  const auto read_at = [&](std::uint64_t offset, auto& record) {
    return file.seekg(static_cast<std::streamoff>(offset)).read(reinterpret_cast<char*>(&record), sizeof record).good();
  };
  Elf64_Ehdr header{};
  if (!read_at(0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_EXEC)
    return false;
  for (std::uint64_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    if (!read_at(header.e_phoff + index * header.e_phentsize, segment) || segment.p_type == PT_INTERP) return false;
  }
  return true;
}

unsigned thread_count(pid_t process) { return static_cast<unsigned>(process_field(std::to_string(process), 20)); }

void start_detached(const Command& command) {
  const PreparedCommand prepared{command};
  const pid_t middle = fork();
  if (middle == 0) {
    if (setsid() >= 0 && fork() == 0) {
      closefrom(STDERR_FILENO + 1);
      prepared.execute();
    }
    _exit(EXIT_SUCCESS);
  }
  while (waitpid(middle, nullptr, 0) < 0 && errno == EINTR) continue;
}

ProcessTree::ProcessTree(const Command& command) {
  std::signal(SIGCHLD, SIG_DFL);  // If our own parent ignored it, no exit status would be kept.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  volatile int error = 0;
  first_ = start_child(PreparedCommand{command}, error);
  if (first_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start " + command.executable);
  if (error != 0) {
    waitpid(first_, nullptr, 0);
    throw InputError({command.executable}, fmt::format("cannot be started: {}", std::strerror(error)));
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
    status_ = signal_ != 0 ? 128 + signal_ : WEXITSTATUS(state);
  }
}

}  // namespace warpsight::cuda
