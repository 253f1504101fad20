// The only file that includes CLI11, which is slow to compile.

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <charconv>

#include "support/error.h"
#include "support/options/syntax.h"
#include "support/text.h"

namespace warpsight {
namespace {

std::uint64_t parse_count(const Option& option, const std::string& text) {
  std::uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  if (result.ec != std::errc{} || result.ptr != end) {
    throw InputError(fmt::format("{} needs a whole number, not \"{}\"", option.names, text));
  }
  return value;
}

void store(const Option& option, const std::vector<std::string>& values) {
  if (auto* const* text = std::get_if<std::string*>(&option.target)) {
    **text = values.back();
  } else if (auto* const* list = std::get_if<std::vector<std::string>*>(&option.target)) {
    **list = values;
  } else {
    *std::get<std::optional<std::uint64_t>*>(option.target) = parse_count(option, values.back());
  }
}

void declare(CLI::App& app, const Option& option) {
  if (auto* const* flag = std::get_if<bool*>(&option.target)) {
    app.add_flag_callback(
        option.names, [target = *flag] { *target = true; }, option.help);
    return;
  }
  const CLI::callback_t callback = [&option](const CLI::results_t& values) {
    store(option, values);
    return true;
  };
  CLI::Option* added = app.add_option(option.names, callback, option.help)->take_all()->required(option.required);
  if (!option.value_name.empty()) added->option_text(option.value_name);
  if (!option.names.starts_with('-') && std::holds_alternative<std::vector<std::string>*>(option.target)) {
    added->expected(0, -1)->allow_extra_args();
  }
}

[[noreturn]] void refuse(const CLI::App& app, const std::string& word) {
  if (!word.starts_with('-')) {
    throw InputError(fmt::format("unexpected argument \"{}\"; see `{} --help`", word, app.get_name()));
  }
  std::vector<std::string> known;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  const std::string name = word.substr(0, word.find('='));
  throw InputError(fmt::format("`{}` has no option {}{}", app.get_name(), name, did_you_mean(name, known)));
}

/// Moves the words that follow the options to `syntax.rest`.
void split_off_rest(const Syntax& syntax, std::vector<std::string>& arguments) {
  std::vector<std::string> rest = split_arguments(syntax, arguments).rest;
  arguments.resize(arguments.size() - rest.size());
  if (!rest.empty() && rest.front() == "--") rest.erase(rest.begin());
  *syntax.rest = std::move(rest);
}

void print_help(const CLI::App& app, const Syntax& syntax) {
  std::string help = app.help();
  const std::string options = "[OPTIONS]";
  if (syntax.rest != nullptr) help.insert(help.find(options) + options.size(), ' ' + syntax.rest_name);
  fmt::print("{}\n", trim(help));
  if (!syntax.examples.empty()) fmt::print("\nExamples:\n  {}\n", join(syntax.examples, "\n  "));
}

}  // namespace

bool parse_arguments(const std::string& command, const std::string& summary, const Syntax& syntax,
                     std::vector<std::string> arguments) {
  CLI::App app{summary, "warpsight " + command};
  app.allow_extras();
  for (const Option& option : syntax.options) declare(app, option);
  if (syntax.rest != nullptr) split_off_rest(syntax, arguments);

  std::reverse(arguments.begin(), arguments.end());  // CLI11 takes them from the back.
  try {
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    print_help(app, syntax);
    return false;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see `{} --help`", error.what(), app.get_name()));
  }
  for (const std::string& word : app.remaining()) {
    if (word != "--") refuse(app, word);
  }
  return true;
}

}  // namespace warpsight
