#include "engine/cli/viewer.h"
#include "engine/sweep/index.h"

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
             {"--tab", "NAME", &tab_, "source, kernels, buffers, pipeline, roofline, config or snapshot"},
             {"--compare", "", &compare_, "Compare the other logs with the first"},
             {"--theme", "NAME", &theme_, "dark or light"},
             {"--size", "WIDTHxHEIGHT", &size_, "The window's size, in pixels"}},
            {"warpsight view spmv.h5", "warpsight view spmv.h5 --screenshot spmv.png",
             "warpsight view --compare before.h5 after.h5"}};
  }

  int run() override {
    std::vector<std::string> logs;
    for (const std::string& given : logs_) {
      std::error_code ignored;
      const bool is_sweep = std::filesystem::exists(sweep::Path(given) / sweep::index_file, ignored);
      for (const std::string& log : is_sweep ? sweep::finished_logs(given) : sweep::Words{given}) logs.push_back(log);
    }
    logs_ = logs;
    become_viewer({}, syntax());
  }

 private:
  std::vector<std::string> logs_;
  std::string screenshot_, range_, selection_, layout_, tab_, theme_, size_;
  bool compare_ = false;
};

const Registration<ViewCommand> view_registration{"view", "Open logs in the desktop viewer"};

}  // namespace
}  // namespace warpsight::cli
