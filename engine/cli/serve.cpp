#include "engine/cli/command.h"
#include "logformat/remote/remote.h"

namespace warpsight::cli {
namespace {

class ServeCommand final : public Command {
 public:
  Syntax syntax() override { return {{}, {"warpsight view server:runs/add.h5  # runs `ssh server warpsight serve`"}}; }

  int run() override {
    log::serve();
    return exit_success;
  }
};

const Registration<ServeCommand> serve_registration{"serve",
                                                    "Answer another machine's viewer; ssh starts this for HOST:PATH"};

}  // namespace
}  // namespace warpsight::cli
