#include "logformat/report/stats.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/cli/command.h"
#include "support/error.h"
#include "support/text.h"

namespace warpsight::cli {
namespace {

class StatsCommand final : public Command {
 public:
  Syntax syntax() override {
    return {{{"LOG", "", &path_, "A finished, live or crashed log", true},
             {"--json", "", &json_, "Print JSON"},
             {"--csv", "", &csv_, "Print CSV"},
             {"--range", "FROM:TO", &range_, "Count only the samples that end in these cycles, without TO"},
             {"--by", "WHAT", &by_, "kernel, stream, line, buffer, range, operator or layer"}},
            {"warpsight stats add.h5", "warpsight stats add.h5 --by line --range 4000:9000"}};
  }

  int run() override {
    if (json_ && csv_) throw InputError("choose one of --json and --csv");
    const log::StatsQuery query{range_.empty() ? log::Range{} : log::parse_range(range_), grouping()};
    log::Reader reader{path_};
    fmt::print("{}", (json_ ? log::stats_json : csv_ ? log::stats_csv : log::stats_text)(reader, query));
    return exit_success;
  }

 private:
  log::StatsQuery::By grouping() const {
    if (by_.empty()) return log::StatsQuery::By::Run;
    const std::vector<std::string> names{"kernel", "stream", "line", "buffer", "range", "operator", "layer"};
    const auto found = std::find(names.begin(), names.end(), by_);
    if (found == names.end()) throw InputError(fmt::format("--by is \"{}\"; choose one of: {}", by_, join(names)));
    return static_cast<log::StatsQuery::By>(found - names.begin() + 1);
  }

  std::string path_, range_, by_;
  bool json_ = false;
  bool csv_ = false;
};

const Registration<StatsCommand> stats_registration{"stats", "Print a log's totals, kernels and findings"};

}  // namespace
}  // namespace warpsight::cli
