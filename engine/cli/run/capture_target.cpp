#include "engine/capture/player.h"
#include "engine/cli/run/target.h"

namespace warpsight::cli {
namespace {

class CaptureTarget final : public Target {
 public:
  static bool recognizes(const std::string& path) { return capture::is_capture(path); }

  explicit CaptureTarget(const TargetRequest& request) : player_(request.path(), request.device) {
    request.refuse_arguments("a capture");
  }

  int run() override {
    player_.run();
    return 0;
  }

 private:
  capture::Player player_;
};

const TargetRegistration<CaptureTarget> capture_registration;

}  // namespace
}  // namespace warpsight::cli
