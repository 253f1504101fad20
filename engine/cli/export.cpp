#include <fmt/core.h>

#include "engine/cli/command.h"
#include "logformat/report/chrome_trace.h"
#include "logformat/report/stats.h"
#include "support/error.h"

namespace warpsight::cli {
namespace {

class ExportCommand final : public Command {
 public:
  Syntax syntax() override {
    return {{{"LOG", "", &path_, "A finished, live or crashed log", true},
             {"-o,--output", "FILE.json", &output_, "The trace to write", true},
             {"-m,--metric", "METRIC", &formulas_,
              "A metric or formula to include; by default all ratios and the warp states"},
             {"--range", "FROM:TO", &range_, "Only these cycles"}},
            {"warpsight export add.h5 -o add.json"}};
  }

  int run() override {
    if (!output_.ends_with(".json")) throw InputError(Location{output_}, "a trace's name must end in .json");
    const log::ChromeTraceQuery query{range_.empty() ? log::Range{} : log::parse_range(range_), formulas_};
    log::Reader reader{path_};
    for (const std::string& warning : log::write_chrome_trace(reader, query, output_))
      fmt::print(stderr, "warpsight: warning: {}\n", warning);
    return exit_success;
  }

 private:
  std::string path_, output_, range_;
  std::vector<std::string> formulas_;
};

const Registration<ExportCommand> export_registration{"export", "Write a Chrome JSON trace, for Perfetto"};

}  // namespace
}  // namespace warpsight::cli
