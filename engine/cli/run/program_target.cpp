#include "engine/cli/run/program_target.h"

#include "engine/cuda/server/server.h"

namespace warpsight::cli {
namespace {

std::string why_not_a_command(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) return "there is no such file or command";
  if (path.extension() == ".ptx")
    return "PTX needs a launch file, which gives its grid and arguments; see docs/running.md";
  if (path.extension() == ".h5") return "this is a log; open it with `warpsight view` or `warpsight stats`";
  if (path.extension() == ".py") return "it is not executable; put `python3` before it";
  return "it is not an executable, a .cu file, a launch file or a trace";
}

}  // namespace

std::filesystem::path own_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::filesystem::path client_library_folder() { return own_executable().parent_path().parent_path() / "lib/warpsight"; }

ProgramTarget::ProgramTarget(const TargetRequest& request) : device_(request.device) {
  const std::optional<std::filesystem::path> executable = find_on_path_or_here(request.path());
  if (!executable) throw InputError({request.path()}, why_not_a_command(request.path()));
  command_ = {.words = request.words, .executable = *executable};
}

int ProgramTarget::run() { return cuda::serve_program(command_, client_library_folder(), device_); }

}  // namespace warpsight::cli
