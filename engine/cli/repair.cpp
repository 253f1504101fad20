#include "logformat/store/repair.h"

#include <fmt/core.h>

#include "engine/cli/command.h"

namespace warpsight::cli {
namespace {

class RepairCommand final : public Command {
 public:
  Syntax syntax() override {
    return {{{"LOG", "", &path_, "The log of a run that died", true}}, {"warpsight repair add.h5"}};
  }

  int run() override {
    fmt::print("{}: {}\n", path_, log::repair(path_) ? "repaired" : "needs no repair");
    return exit_success;
  }

 private:
  std::string path_;
};

const Registration<RepairCommand> repair_registration{"repair", "Make a killed run's log an ordinary HDF5 file"};

}  // namespace
}  // namespace warpsight::cli
