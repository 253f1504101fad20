#include "support/process.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "support/shell_word.h"
#include "support/socket.h"
#include "support/text.h"

namespace warpsight {
namespace {

bool is_executable_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

void redirect(int from, int to) {
  if (from == Invocation::inherited) return;
  if (from == Invocation::empty_input) from = open("/dev/null", O_RDONLY | O_CLOEXEC);
  dup2(from, to);
  fcntl(to, F_SETFD, 0);  // If the two were the same, dup2 did nothing, and exec would close it.
}

/// An invocation in the form that `exec` takes, made beforehand because the child of a fork may not allocate.
class PreparedInvocation {
 public:
  explicit PreparedInvocation(const Invocation& invocation) : invocation_(invocation) {
    for (const std::string& word : invocation.words) words_.push_back(const_cast<char*>(word.c_str()));
    for (char** variable = environ; *variable != nullptr; ++variable) {
      if (!invocation.environment.contains({*variable, std::strcspn(*variable, "=")})) variables_.push_back(*variable);
    }
    for (const auto& variable : invocation.environment) added_.push_back(variable.first + '=' + variable.second);
    for (std::string& variable : added_) variables_.push_back(variable.data());
    words_.push_back(nullptr);
    variables_.push_back(nullptr);
  }

  /// Returns only if it fails, with errno.
  int execute() const {
    if (invocation_.signal_if_orphaned != 0) prctl(PR_SET_PDEATHSIG, invocation_.signal_if_orphaned);
    if (invocation_.blocked_signals != nullptr) sigprocmask(SIG_SETMASK, invocation_.blocked_signals, nullptr);
    redirect(invocation_.input, STDIN_FILENO);
    redirect(invocation_.output, STDOUT_FILENO);
    redirect(invocation_.errors, STDERR_FILENO);
    execvpe(invocation_.program().c_str(), words_.data(), variables_.data());
    return errno;
  }

 private:
  const Invocation& invocation_;
  std::vector<std::string> added_;
  std::vector<char*> words_, variables_;
};

/// vfork, because the simulator's memory is large and a copy of its page tables would double a short run's time.
/// The child shares our memory until it has started the program, which is how it can set `error`.
[[gnu::noinline]] pid_t start_child(const PreparedInvocation& invocation, volatile int& error) {
  const pid_t child = vfork();
  if (child != 0) return child;
  error = invocation.execute();
  _exit(127);
}

}  // namespace

std::string shell_line(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) quoted.push_back(shell_word(word));
  return join(quoted, " ");
}

std::optional<std::filesystem::path> find_on_path(const std::string& command) {
  if (command.find('/') != std::string::npos) {
    if (is_executable_file(command)) return command;
    return std::nullopt;
  }
  const char* variable = std::getenv("PATH");
  std::istringstream folders{variable != nullptr ? variable : "/usr/bin:/bin"};
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path candidate = std::filesystem::path{folder.empty() ? "." : folder} / command;
    if (is_executable_file(candidate)) return candidate;
  }
  return std::nullopt;
}

std::optional<std::filesystem::path> find_on_path_or_here(const std::string& command) {
  const std::optional<std::filesystem::path> found = find_on_path(command);
  return found ? found : find_on_path(std::filesystem::path{"."} / command);
}

pid_t start_process(const Invocation& invocation) {
  const PreparedInvocation prepared{invocation};
  volatile int error = 0;
  const pid_t child = start_child(prepared, error);
  const int cause = child < 0 ? errno : error;
  if (cause == 0) return child;
  if (child > 0) wait_for_exit(child);
  throw std::system_error(cause, std::generic_category(), "cannot start " + invocation.program());
}

void start_detached(const Invocation& invocation) {
  const PreparedInvocation prepared{invocation};
  // The process in the middle ends at once, which leaves the program with no parent among us.
  const pid_t middle = fork();
  if (middle == 0) {
    if (setsid() >= 0 && fork() == 0) {
      closefrom(STDERR_FILENO + 1);
      prepared.execute();
    }
    _exit(EXIT_SUCCESS);
  }
  if (middle > 0) wait_for_exit(middle);
}

std::error_code become(const Invocation& invocation) {
  return {PreparedInvocation{invocation}.execute(), std::generic_category()};
}

int exit_status_of(int state) { return WIFSIGNALED(state) ? 128 + WTERMSIG(state) : WEXITSTATUS(state); }

int wait_for_exit(pid_t process) {
  int state = 0;
  while (waitpid(process, &state, 0) < 0) {
    if (errno != EINTR) return -1;
  }
  return exit_status_of(state);
}

Answer answer_of(const std::vector<std::string>& command) try {
  // A pipe, since a script cannot open /dev/stdout if that is a socket.
  int ends[2] = {-1, -1};
  if (pipe2(ends, O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  const Socket ours{ends[0]};
  Descriptor theirs{ends[1]};
  const pid_t process = start_process({.words = command, .output = theirs.get(), .errors = theirs.get()});
  theirs = Descriptor{};
  std::string text;
  while (ours.receive(text)) continue;
  return {wait_for_exit(process) == 0, text};
} catch (const std::system_error& error) {
  return {false, std::string{error.what()} + '\n'};
}

std::string output_of(const std::vector<std::string>& command) {
  const Answer answer = answer_of(command);
  if (answer.succeeded) return answer.text;
  throw std::runtime_error(shell_line(command) + " failed: " + std::string{trim(answer.text)});
}

}  // namespace warpsight
