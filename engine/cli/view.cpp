#include "engine/cli/viewer.h"
#include "support/options/viewer.h"

namespace warpsight::cli {
namespace {

class ViewCommand final : public Command {
 public:
  Syntax syntax() override { return given_.syntax(); }

  int run() override { become_viewer({}); }

 private:
  ViewArguments given_;
};

const Registration<ViewCommand> view_registration{"view", "Open logs in the desktop viewer"};

}  // namespace
}  // namespace warpsight::cli
