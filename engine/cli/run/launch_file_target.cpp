#include "engine/cli/run/target.h"
#include "engine/launch/plan.h"

namespace warpsight::cli {
namespace {

class LaunchFileTarget final : public Target {
 public:
  static bool recognizes(const std::string& path) { return path.ends_with(".toml"); }

  explicit LaunchFileTarget(const TargetRequest& request)
      : plan_(launch::read_launch_file(request.path(), request.save_folder), request.device) {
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
