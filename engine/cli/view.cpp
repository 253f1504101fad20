#include "engine/cli/viewer.h"

namespace warpsight::cli {
namespace {

class ViewCommand final : public Command {
 public:
  Syntax syntax() override {
    return {{{"LOG", "", &logs_, "Finished, live or crashed logs, HOST:PATH, a sweep's folder, or an AerialVision log"},
             {"--screenshot", "FILE.png", &screenshot_, "Save a picture of the window and exit; needs no display"},
             {"--range", "FROM:TO", &range_, "Zoom to these cycles"},
             {"--select", "FROM:TO", &selection_, "Select these cycles"},
             {"--layout", "FILE", &layout_, "Show the tracks of a saved layout or recipe"},
             {"--tab", "NAME", &tab_, "source, kernels, buffers, pipeline, roofline, config, snapshot or compare"},
             {"--compare", "", &compare_, "Compare the logs, with the first as the baseline"},
             {"--side-by-side", "", &side_by_side_, "With --compare: give each log its own strip of every track"},
             {"--align", "HOW", &align_, "With --compare: kernel (each; the default), launch (the first) or cycle"},
             {"--pair", "A=B", &pairs_, "With --compare: match two kernels whose names differ; repeatable"},
             {"--theme", "NAME", &theme_, "dark or light"},
             {"--size", "WIDTHxHEIGHT", &size_, "The window's size, in pixels"},
             allow_option()},
            {"warpsight view spmv.h5", "warpsight view spmv.h5 --screenshot spmv.png",
             "warpsight view --compare before.h5 after.h5"}};
  }

  int run() override { become_viewer({}, syntax()); }

 private:
  std::vector<std::string> logs_, pairs_;
  std::string screenshot_, range_, selection_, layout_, tab_, align_, theme_, size_;
  bool compare_ = false, side_by_side_ = false;
};

const Registration<ViewCommand> view_registration{"view", "Open logs in the desktop viewer"};

}  // namespace
}  // namespace warpsight::cli
