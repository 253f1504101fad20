#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

// How a command declares its options. The parser, the help and the man page all follow from the declaration.

namespace warpsight {

struct Option {
  /// A flag, one value (the last one given wins), every value given, or a whole number.
  using Target = std::variant<bool*, std::string*, std::vector<std::string>*, std::optional<std::uint64_t>*>;

  std::string names;       ///< "--gpu" or "-o,--output". Without a dash, such as "LOG", it is positional.
  std::string value_name;  ///< Shown in the help; empty for flags and positionals.
  Target target;
  std::string help;
  bool required = false;
};

/// `--allow`, for each command that follows the paths in a file. It fills allowed_places() (reach.h).
Option allow_option();
Option plugin_option(std::vector<std::string>& files);

/// All that one command takes. The targets point into the object that gave it.
struct Syntax {
  std::vector<Option> options;
  std::vector<std::string> examples;  ///< Whole command lines.
  /// If set, options end at the first other word: it and all that follows are stored here untouched.
  std::vector<std::string>* rest = nullptr;
  std::string rest_name;
};

/// Fills the targets of `syntax`. Returns false if it printed the help instead. Throws InputError on bad usage.
/// `command` is the word after `warpsight`, and `summary` heads the help.
bool parse_arguments(const std::string& command, const std::string& summary, const Syntax& syntax,
                     std::vector<std::string> arguments);

/// One option of a command line, as it was typed.
struct GivenOption {
  std::string name;                  ///< "-o" for `-olog.h5`, and "--set" for `--set=a=1`.
  std::optional<std::string> value;  ///< None for a flag, or if the line ends too soon.
  std::vector<std::string> words;    ///< One or two.
  const void* target = nullptr;      ///< Null if the command has no such option.

  /// Whether it is for one of these members of the object that gave the Syntax.
  template <class... Members>
  bool sets(const Members&... members) const {
    return ((target == &members) || ...);
  }
};

struct SplitArguments {
  std::vector<GivenOption> options;
  std::vector<std::string> rest;  ///< From `--`, or else from the first word that is no option and no option's value.
};

/// For code that passes a command line on with changes. It checks nothing, and fills no target.
SplitArguments split_arguments(const Syntax& syntax, std::span<const std::string> arguments);

}  // namespace warpsight
