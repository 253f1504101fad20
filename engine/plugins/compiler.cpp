#include "engine/plugins/compiler.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <sstream>

#include "engine/api/registry.h"
#include "support/draft.h"
#include "support/files.h"
#include "support/fingerprint.h"
#include "support/process.h"
#include "support/text.h"

namespace warpsight::plugins {
namespace {

using Path = std::filesystem::path;

constexpr Bytes largest_source = 64_MiB;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::vector<std::string> words_in(const std::string& text) {
  std::istringstream stream{text};
  return {std::istream_iterator<std::string>{stream}, {}};
}

Path cache_folder(const std::string& source) {
  const Path chosen = variable("XDG_CACHE_HOME"), home = variable("HOME");
  if (!chosen.is_absolute() && !home.is_absolute())
    throw InputError({source}, "a compiled plug-in is kept in a cache folder, so set HOME or XDG_CACHE_HOME");
  return (chosen.is_absolute() ? chosen : home / ".cache") / "warpsight/plugins";
}

/// The files after the colon of a rule for make, as a compiler writes it.
std::vector<std::string> prerequisites(std::string_view rule) {
  std::vector<std::string> files(1);
  for (std::size_t at = rule.find(':') + 1; at < rule.size(); ++at) {
    const std::string_view next = rule.substr(at, 2);
    const bool is_escape = next == "\\ " || next == "\\#" || next == "$$";
    if (is_escape) ++at;
    if (is_escape || (std::isspace(static_cast<unsigned char>(rule[at])) == 0 && next != "\\\n")) {
      files.back() += rule[at];
    } else {
      files.emplace_back();
    }
  }
  std::erase(files, "");
  return files;
}

/// Changes with any of the files that the rule names.
std::string fingerprint_of_inputs(std::string_view rule) {
  std::string all;
  for (const std::string& file : prerequisites(rule)) {
    std::error_code missing;
    all +=
        file +
        (std::filesystem::is_regular_file(file, missing) ? fingerprint_of_text(read_file(file, largest_source)) : "");
  }
  return fingerprint_of_text(all);
}

std::vector<std::string> compiler_command(const Path& source) {
  std::vector<std::string> command = words_in(variable("CXX"));
  if (command.empty()) command.emplace_back("c++");
  const std::string headers = kit_folder() / "include";
  // As for Warpsight itself, nothing is fused that could make results depend on the host. With no paths in the
  // library, its hash stays the same when a study or the installation is moved.
  command.insert(command.end(),
                 {"-std=c++20", "-O2", "-ffp-contract=off", "-shared", "-fPIC", "-isystem", headers,
                  "-ffile-prefix-map=" + source.parent_path().string() + "=.", "-ffile-prefix-map=" + headers + "=."});
  for (std::string& flag : words_in(variable("CXXFLAGS"))) command.push_back(std::move(flag));
  command.insert(command.end(), {source, "-L" + kit_folder().string(), "-lwarpsight_api", "-Wl,--no-undefined"});
  return command;
}

/// Returns what the compiler says of the files that it read.
std::string compile(const std::string& source, std::vector<std::string> command, const Path& library) {
  if (!find_on_path(command.front())) {
    throw InputError({source}, fmt::format("compiling a plug-in needs a C++20 compiler, and there is no `{}`; install "
                                           "g++, or name another in CXX",
                                           command.front()));
  }
  const Draft rule{library.string() + ".d"};
  command.insert(command.end(), {"-MMD", "-MT", "plugin", "-MF", rule.path(), "-o", library});
  const Answer answer = answer_of(command);
  std::fputs(answer.text.c_str(), stderr);
  if (!answer.succeeded) throw InputError({source}, "this plug-in does not compile; see the compiler's messages above");
  return read_file(rule.path(), largest_source);
}

}  // namespace

Path kit_folder() {
  Dl_info library{};
  dladdr(&timing::registered_policies(), &library);
  return std::filesystem::canonical(library.dli_fname).parent_path();
}

bool is_source(const Path& file) {
  const std::string extension = lowercase(file.extension().string());
  return extension == ".cpp" || extension == ".cc" || extension == ".cxx";
}

Path compiled(const std::string& source) {
  const std::string text = read_text_file(source, largest_source);
  const std::vector<std::string> command = compiler_command(std::filesystem::absolute(source).lexically_normal());
  const Path folder = cache_folder(source) / fingerprint_of_text(join(command, "\n") + api_stamp + text);
  const Path rule = folder / "inputs.d";
  const auto library_for = [&](std::string_view inputs) { return folder / (fingerprint_of_inputs(inputs) + ".so"); };
  std::error_code error;
  if (std::filesystem::exists(rule, error)) {
    Path kept = library_for(read_file(rule, largest_source));
    if (std::filesystem::exists(kept, error)) return kept;
  }
  std::filesystem::create_directories(folder, error);
  if (error) {
    throw InputError({source}, fmt::format("cannot make the cache folder {}: {}; set XDG_CACHE_HOME to another place",
                                           folder.string(), error.message()));
  }
  // Several runs may compile it at once, so each has a draft of its own, and files appear whole.
  const Draft output{folder / "library"};
  const std::string inputs = compile(source, command, output.path());
  Path library = library_for(inputs);
  std::filesystem::rename(output.path(), library);
  replace_file(rule, inputs);
  return library;
}

}  // namespace warpsight::plugins
