#include "logformat/store/share.h"

#include <fmt/core.h>

#include "engine/cli/command.h"

namespace warpsight::cli {
namespace {

class ShareCommand final : public Command {
 public:
  Syntax syntax() override {
    return {{{"LOG", "", &path_, "A finished or crashed log on this machine", true},
             {"-o,--output", "LOG.h5", &output_, "The copy to write", true}},
            {"warpsight share add.h5 -o public.h5"}};
  }

  int run() override {
    log::write_for_sharing(path_, output_);
    fmt::print(stderr,
               "warpsight: wrote {}; it still has the kernels' names and opcodes, any operators' names and shapes, and "
               "the GPU's settings\n",
               output_);
    return exit_success;
  }

 private:
  std::string path_, output_;
};

const Registration<ShareCommand> share_registration{"share", "Copy a log without its command, paths, host or source"};

}  // namespace
}  // namespace warpsight::cli
