#include <fmt/core.h>

#include "engine/cli/command.h"
#include "logformat/remote/control.h"
#include "support/error.h"
#include "support/text.h"

namespace warpsight::cli {
namespace {

class CtlCommand final : public Command {
 public:
  Syntax syntax() override {
    return {
        {},
        {"warpsight ctl add.h5 pause             # also: resume, stop",
         "warpsight ctl add.h5 step 1000         # exactly this many cycles",
         "warpsight ctl add.h5 next              # run to the next kernel's launch",
         "warpsight ctl add.h5 detail on         # or off", "warpsight ctl add.h5 break 50000       # pause at a cycle",
         "warpsight ctl add.h5 break kernel 3    # or at a launch, by its id or its kernel's name",
         "warpsight ctl add.h5 break 'sm.ipc < 0.1'", "warpsight ctl add.h5 clear             # drop all breaks",
         "warpsight ctl server:runs/add.h5 stop  # through ssh"},
        &words_,
        "LOG COMMAND"};
  }

  int run() override {
    if (words_.size() < 2) throw InputError("`ctl` needs a log and a command; see `warpsight ctl --help`");
    fmt::print("{}\n", log::send_control(words_[0], join(std::span{words_}.subspan(1), " ")));
    return exit_success;
  }

 private:
  std::vector<std::string> words_;
};

const Registration<CtlCommand> ctl_registration{"ctl", "Pause, step, resume or stop a live run"};

}  // namespace
}  // namespace warpsight::cli
