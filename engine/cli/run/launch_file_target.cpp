#include <filesystem>

#include "engine/cli/run/target.h"
#include "engine/launch/plan.h"

namespace warpsight::cli {
namespace {

/// With `--save-to`, each array goes there under its file's name.
launch::LaunchFile launch_file_of(const TargetRequest& request) {
  launch::LaunchFile file = launch::read_launch_file(request.path());
  if (request.save_folder.empty()) return file;
  for (launch::BufferEntry& buffer : file.buffers) {
    if (!buffer.save.empty()) buffer.save = request.save_folder / std::filesystem::path{buffer.save}.filename();
  }
  return file;
}

class LaunchFileTarget final : public Target {
 public:
  static bool recognizes(const std::string& path) { return path.ends_with(".toml"); }

  explicit LaunchFileTarget(const TargetRequest& request) : plan_(launch_file_of(request), request.device) {
    request.refuse_arguments("a launch file");
  }

  int run() override {
    plan_.run();
    return 0;
  }

 private:
  launch::Plan plan_;
};

const TargetRegistration<LaunchFileTarget> launch_file_registration;

}  // namespace
}  // namespace warpsight::cli
