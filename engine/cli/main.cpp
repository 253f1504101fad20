#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "engine/cli/command.h"
#include "support/error.h"
#include "support/text.h"

namespace warpsight::cli {

std::vector<CommandInfo>& commands() {
  static std::vector<CommandInfo> registered;
  return registered;
}

std::vector<std::string>& command_line() {
  static std::vector<std::string> words{"warpsight"};
  return words;
}

namespace {

void print_overview(std::FILE* stream) {
  fmt::print(stream,
             "Warpsight, a cycle-level GPU simulator built to be looked at.\n\n"
             "Usage: warpsight COMMAND [OPTIONS]\n\nCommands:\n");
  for (const CommandInfo& command : commands()) fmt::print(stream, "  {:<10}{}\n", command.name, command.summary);
  fmt::print(stream,
             "\nExamples:\n"
             "  warpsight run -o add.h5 add.cu\n"
             "  warpsight view add.h5\n\n"
             "`warpsight COMMAND --help` lists a command's options; `warpsight --version` names this build.\n");
}

const CommandInfo& find_command(const std::string& name) {
  std::vector<std::string> names;
  for (const CommandInfo& command : commands()) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  const std::string suggestion = did_you_mean(name, names);
  throw InputError(fmt::format("there is no command \"{}\"{}", name,
                               suggestion.empty() ? "; choose one of: " + join(names) : suggestion));
}

int dispatch(std::vector<std::string> arguments) {
  std::sort(commands().begin(), commands().end(), [](const auto& a, const auto& b) { return a.name < b.name; });
  if (arguments.empty()) {
    print_overview(stderr);
    return exit_bad_input;
  }
  if (arguments[0] == "--version") {
    fmt::print("warpsight {}\n", WARPSIGHT_VERSION);
    return exit_success;
  }
  if (arguments[0] == "--help" || arguments[0] == "-h" || arguments[0] == "help") {
    if (arguments.size() == 1) {
      print_overview(stdout);
      return exit_success;
    }
    arguments = {arguments[1], "--help"};
  }
  const CommandInfo& info = find_command(arguments[0]);
  const std::unique_ptr<Command> command = info.make();
  arguments.erase(arguments.begin());
  return parse_arguments(info.name, info.summary, command->syntax(), std::move(arguments)) ? command->run()
                                                                                           : exit_success;
}

}  // namespace
}  // namespace warpsight::cli

int main(int count, char** words) {
  using namespace warpsight;
  try {
    cli::command_line().insert(cli::command_line().end(), words + 1, words + count);
    const int status = cli::dispatch({words + 1, words + count});
    if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "cannot write the output");
    return status;
  } catch (const InputError& error) {
    std::fprintf(stderr, "warpsight: %s\n", error.what());
    return cli::exit_bad_input;
  } catch (const std::bad_alloc&) {
    std::fputs("warpsight: out of memory\n", stderr);
    return cli::exit_failure;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "warpsight: %s\n", error.what());
    return cli::exit_failure;
  }
}
