#include "engine/cli/run/target.h"

#include <fmt/core.h>

#include "engine/cli/run/program_target.h"

namespace warpsight::cli {

void TargetRequest::refuse_arguments(std::string_view kind) const {
  if (words.size() == 1) return;
  throw InputError(fmt::format("{} takes no arguments, but \"{}\" follows it{}", kind, words[1],
                               words[1].starts_with('-') ? "; options go before " + path() : ""));
}

std::vector<TargetKind>& target_kinds() {
  static std::vector<TargetKind> registered;
  return registered;
}

std::unique_ptr<Target> open_target(const TargetRequest& request) {
  if (!request.nvcc_flags.empty() && !request.path().ends_with(".cu")) {
    throw InputError({request.path()}, "--nvcc is for a .cu file, and this is not one");
  }
  if (!request.save_folder.empty() && !request.path().ends_with(".toml")) {
    throw InputError({request.path()}, "--save-to is for a launch file, and this is not one");
  }
  for (const TargetKind& kind : target_kinds()) {
    if (kind.recognizes(request.path())) return kind.open(request);
  }
  return std::make_unique<ProgramTarget>(request);
}

}  // namespace warpsight::cli
