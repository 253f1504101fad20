#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/options/syntax.h"

// A subcommand is one file: a class derived from Command and one Registration.

namespace warpsight::cli {

/// Exit statuses. `run` passes on the simulated program's own if that is not 0.
inline constexpr int exit_success = 0;
inline constexpr int exit_failure = 1;    ///< Any exception but InputError.
inline constexpr int exit_bad_input = 2;  ///< InputError.
inline constexpr int exit_stopped = 3;    ///< The simulation faulted, hung or was stopped.

class Command {
 public:
  virtual ~Command() = default;

  /// The targets are filled in before `run` is called.
  virtual Syntax syntax() = 0;
  /// Returns the exit status.
  virtual int run() = 0;
};

struct CommandInfo {
  std::string name;
  std::string summary;
  std::unique_ptr<Command> (*make)();
};

std::vector<CommandInfo>& commands();

/// `const Registration<Stats> registration{"stats", "Print a log's totals"};`
template <class T>
struct Registration {
  Registration(const char* name, const char* summary) {
    commands().push_back({name, summary, []() -> std::unique_ptr<Command> { return std::make_unique<T>(); }});
  }
};

/// "warpsight 1.0.0 (GCC 12.2.0, build 3fa9c21b07d4)".
std::string build_name();
/// This process's, from "warpsight" on.
std::vector<std::string>& command_line();

}  // namespace warpsight::cli
