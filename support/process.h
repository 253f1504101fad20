#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

// Finding programs and starting them.

namespace warpsight {

/// A line from which a POSIX shell gets exactly these words.
std::string shell_line(const std::vector<std::string>& words);

/// The executable file that a shell would run for `command`. One with a slash is a path, and is not searched for.
std::optional<std::filesystem::path> find_on_path(const std::string& command);
/// The same, or else the executable file of that name in the current folder.
std::optional<std::filesystem::path> find_on_path_or_here(const std::string& command);

/// A program to start, and what it starts with.
struct Invocation {
  static constexpr int inherited = -1, empty_input = -2;

  std::vector<std::string> words;                  ///< From the program's own name on.
  std::string executable;                          ///< If it is empty, the first word is looked for on PATH.
  std::map<std::string, std::string> environment;  ///< Besides, or in place of, our own variables.
  int input = inherited, output = inherited, errors = inherited;  ///< Descriptors of ours, for its standard streams.
  int signal_if_orphaned = 0;                 ///< It gets this signal when the thread that started it ends.
  const sigset_t* blocked_signals = nullptr;  ///< In place of those that we block.

  const std::string& program() const { return executable.empty() ? words.front() : executable; }
};

/// Throws std::system_error if the program cannot be started. The caller must wait for the process.
pid_t start_process(const Invocation& invocation);
/// Starts a program that outlives this process and is no part of any ProcessTree. Call it while there is none.
/// Of our descriptors, it can be given only the three standard ones.
void start_detached(const Invocation& invocation);
/// Replaces this process with the program. It returns only if that fails, with the cause.
std::error_code become(const Invocation& invocation);

/// What a shell would report for a state from waitpid(2): 128 + N after signal N.
int exit_status_of(int state);
/// Returns the exit status, or -1 if the system did not keep it.
int wait_for_exit(pid_t process);

struct Answer {
  bool succeeded = false;
  std::string text;  ///< What it printed, with its errors; or why it could not be started.
};

/// Runs a command to its end.
Answer answer_of(const std::vector<std::string>& command);
/// Throws std::runtime_error, with the text, if the command fails.
std::string output_of(const std::vector<std::string>& command);

}  // namespace warpsight
