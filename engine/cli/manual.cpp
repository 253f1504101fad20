#include <fmt/core.h>

#include "engine/cli/command.h"

namespace warpsight::cli {
namespace {

/// Safe anywhere in a line of roff.
std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    escaped += letter == '\\'   ? "\\e"
               : letter == '-'  ? "\\-"
               : letter == '\'' ? "\\(aq"
               : letter == '`'  ? "\\(ga"
                                : std::string(1, letter);
  }
  return escaped;
}

void print_manual_section(const CommandInfo& info) {
  const std::unique_ptr<Command> command = info.make();
  const Syntax syntax = command->syntax();
  std::string usage = info.name;
  std::string options;
  for (const Option& option : syntax.options) {
    if (!option.names.starts_with('-')) usage += option.required ? ' ' + option.names : " [" + option.names + ']';
    options +=
        fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(option.names), roff(option.value_name), roff(option.help));
  }
  if (syntax.rest != nullptr) usage += (syntax.options.empty() ? " " : " [OPTIONS] ") + syntax.rest_name;
  fmt::print(".SS \"warpsight {}\"\n{}.\n{}", roff(usage), roff(info.summary), options);
  if (syntax.examples.empty()) return;
  fmt::print(".PP\n.EX\n");
  for (const std::string& example : syntax.examples) fmt::print("{}\n", roff(example));
  fmt::print(".EE\n");
}

class ManualCommand final : public Command {
 public:
  Syntax syntax() override { return {{}, {"warpsight manual | man -l -"}}; }

  int run() override {
    fmt::print(R"(.TH WARPSIGHT 1 "" "{}" "User Commands"
.SH NAME
warpsight \- a cycle-level GPU simulator built to be looked at
.SH SYNOPSIS
.B warpsight
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
Warpsight runs an unmodified CUDA program on a simulated GPU, and samples its counters into an HDF5 log.
A viewer replays the log, and leads from a slow moment to its source line.
.SH COMMANDS
)",
               build_name());
    for (const CommandInfo& info : commands()) print_manual_section(info);
    fmt::print(R"(.SH EXIT STATUS
The simulated program's own, if that is not 0. Otherwise 3 if the simulation faulted, hung or was stopped;
2 for bad usage or input; 1 for any other failure; and else 0.
.SH SEE ALSO
The manual, in \fIshare/doc/warpsight\fR beside the program's \fIbin\fR folder.
)");
    return exit_success;
  }
};

const Registration<ManualCommand> manual_registration{"manual", "Print the man page, with every command and option"};

}  // namespace
}  // namespace warpsight::cli
