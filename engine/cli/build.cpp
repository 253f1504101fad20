#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "engine/cli/run/program_target.h"
#include "engine/cli/viewer.h"
#include "support/error.h"
#include "support/options/viewer.h"
#include "support/process.h"
#include "support/reach.h"

namespace warpsight::cli {
namespace {

class BuildCommand final : public Command {
 public:
  Syntax syntax() override { return given_.syntax(); }

  int run() override {
    if (given_.sweeps && given_.check) throw InputError("--check writes nothing, so it cannot go with --sweeps");
    if (given_.jobs && !given_.sweeps) throw InputError("--jobs needs --sweeps");
    if (const int status = given_.sweeps ? run_sweeps() : exit_success; status != exit_success) return status;
    become_viewer({"--build"});
  }

 private:
  /// Stops at one that fails, since figures of half a sweep would pass for results.
  int run_sweeps() const {
    constexpr std::string_view ending = ".sweep.toml";
    const std::filesystem::path folder = given_.folder.empty() ? "." : given_.folder;
    if (!std::filesystem::is_directory(folder)) throw InputError({folder}, "there is no such folder");
    std::set<std::string> names;
    for (const std::filesystem::path& file : std::filesystem::directory_iterator{folder}) {
      const std::string name = file.filename();
      if (name.ends_with(ending) && name[0] != '.') names.insert(name.substr(0, name.size() - ending.size()));
    }
    if (names.empty())
      throw InputError({folder}, "--sweeps runs files called NAME.sweep.toml, and this folder has none");
    for (const std::string& name : names) {
      std::vector<std::string> words{"warpsight", "sweep",
                                     "--output=" + (folder / "results" / name).lexically_normal().string()};
      if (given_.jobs) words.push_back(fmt::format("--jobs={}", *given_.jobs));
      for (const std::string& place : allowed_places()) words.push_back("--allow=" + place);
      words.insert(words.end(), {"--", (folder / name).lexically_normal().concat(ending)});
      const pid_t sweep =
          start_process({.words = words, .executable = own_executable(), .signal_if_orphaned = SIGTERM});
      if (const int status = wait_for_exit(sweep); status != exit_success) return status;
    }
    return exit_success;
  }

  BuildArguments given_;
};

const Registration<BuildCommand> build_registration{"build", "Make every figure and table of a folder of recipes"};

}  // namespace
}  // namespace warpsight::cli
