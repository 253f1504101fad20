#include "engine/cli/viewer.h"
#include "support/options/viewer.h"

namespace warpsight::cli {
namespace {

class PlotCommand final : public Command {
 public:
  Syntax syntax() override { return given_.syntax(); }

  int run() override { become_viewer({"--plot"}); }

 private:
  PlotArguments given_;
};

const Registration<PlotCommand> plot_registration{"plot", "Draw a figure for a paper, with no display"};

}  // namespace
}  // namespace warpsight::cli
