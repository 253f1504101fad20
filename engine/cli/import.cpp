#include "logformat/import/import.h"

#include <fmt/core.h>

#include "engine/cli/command.h"
#include "logformat/profile/measured_log.h"
#include "logformat/store/writer.h"

namespace warpsight::cli {
namespace {

class ImportCommand final : public Command {
 public:
  Syntax syntax() override {
    return {{{"FILE", "", &path_,
              "GPGPU-Sim's visualizer log, with its PTX and gpgpu_inst_stats.txt if they lie beside it; or a .csv of "
              "Nsight Compute's PM samples",
              true},
             {"-o,--output", "LOG.h5", &output_, "The log to write; by default FILE's name + .h5, here"}},
            {"warpsight import gpgpusim_visualizer.log.gz -o old.h5"}};
  }

  int run() override {
    if (output_.empty())
      output_ = log::default_log_path(path_.ends_with(".gz") ? path_.substr(0, path_.size() - 3) : path_);
    if (log::is_profile(path_)) {
      log::import_profile(path_, output_);
    } else {
      for (const std::string& warning : log::import_aerialvision(path_, output_))
        fmt::print(stderr, "warpsight: warning: {}\n", warning);
    }
    fmt::print(stderr, "warpsight: wrote {}\n", output_);
    return exit_success;
  }

 private:
  std::string path_, output_;
};

const Registration<ImportCommand> import_registration{"import", "Convert GPGPU-Sim's log, or a real card's samples"};

}  // namespace
}  // namespace warpsight::cli
