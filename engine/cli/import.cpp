#include "logformat/import/import.h"

#include <fmt/core.h>

#include "engine/cli/command.h"
#include "logformat/store/writer.h"

namespace warpsight::cli {
namespace {

class ImportCommand final : public Command {
 public:
  Syntax syntax() override {
    return {{{"FILE", "", &path_,
              "GPGPU-Sim's visualizer log; its PTX and gpgpu_inst_stats.txt are read if they lie beside it", true},
             {"-o,--output", "LOG.h5", &output_, "The log to write; by default FILE's name + .h5, here"}},
            {"warpsight import gpgpusim_visualizer.log.gz -o old.h5"}};
  }

  int run() override {
    if (output_.empty())
      output_ = log::default_log_path(path_.ends_with(".gz") ? path_.substr(0, path_.size() - 3) : path_);
    for (const std::string& warning : log::import_aerialvision(path_, output_))
      fmt::print(stderr, "warpsight: warning: {}\n", warning);
    fmt::print(stderr, "warpsight: wrote {}\n", output_);
    return exit_success;
  }

 private:
  std::string path_, output_;
};

const Registration<ImportCommand> import_registration{"import", "Convert an AerialVision log from GPGPU-Sim"};

}  // namespace
}  // namespace warpsight::cli
