#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// A subcommand is one file: a class derived from Command and one Registration.

namespace warpsight::cli {

/// Exit statuses. `run` passes on the simulated program's own if that is not 0.
inline constexpr int exit_success = 0;
inline constexpr int exit_failure = 1;    ///< Any exception but InputError.
inline constexpr int exit_bad_input = 2;  ///< InputError.
inline constexpr int exit_stopped = 3;    ///< The simulation faulted, hung or was stopped.

struct Option {
  /// A flag, one value (the last one given wins), every value given, or a whole number.
  using Target = std::variant<bool*, std::string*, std::vector<std::string>*, std::optional<std::uint64_t>*>;

  std::string names;       ///< "--gpu" or "-o,--output". Without a dash, such as "LOG", it is positional.
  std::string value_name;  ///< Shown in the help; empty for flags and positionals.
  Target target;
  std::string help;
  bool required = false;
};

/// For each command that follows the paths in a file.
Option allow_option();
Option plugin_option(std::vector<std::string>& files);

struct Syntax {
  std::vector<Option> options;
  std::vector<std::string> examples;  ///< Whole command lines.
  /// If set, options end at the first other word: it and all that follows are stored here untouched.
  std::vector<std::string>* rest = nullptr;
  std::string rest_name;
};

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

/// "warpsight 1.0.0 (GCC 12.2.0)".
std::string build_name();
/// This process's, from "warpsight" on.
std::vector<std::string>& command_line();

/// Fills the targets of `syntax`. Returns false if it printed the help instead. Throws InputError on bad usage.
bool parse_arguments(const CommandInfo& command, const Syntax& syntax, std::vector<std::string> arguments);

}  // namespace warpsight::cli
