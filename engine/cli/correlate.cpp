#include "logformat/profile/correlate.h"

#include <fmt/core.h>

#include "engine/cli/command.h"
#include "support/error.h"
#include "support/output.h"

namespace warpsight::cli {
namespace {

class CorrelateCommand final : public Command {
 public:
  Syntax syntax() override {
    return {{{"FILES", "", &files_,
              "LOG PROFILE.csv: a log, and what `ncu --csv` measured of the same program. Repeatable", true},
             {"--json", "", &json_, "Print JSON"},
             {"--where", "COLUMN=VALUE", &where_, "Use only these rows of the CSV; repeatable"},
             {"-o,--output", "FILE.svg", &output_, "Draw simulated against measured"},
             {"-m,--metric", "METRIC", &metric_, "The one to draw; by default the first, which is cycles"}},
            {"ncu --csv --set full --page raw --clock-control none ./add > add.csv",
             "warpsight run --cold-caches -o add.h5 ./add", "warpsight correlate add.h5 add.csv -o add.svg"}};
  }

  int run() override {
    if (files_.size() % 2 != 0) throw InputError("`correlate` needs a profile's CSV after each log");
    if (!output_.empty() && !output_.ends_with(".svg"))
      throw InputError(Location{output_}, "the plot's name must end in .svg");
    if (output_.empty() && !metric_.empty()) throw InputError("-m chooses what -o draws, so it needs -o");
    std::map<std::string, std::string> where;
    for (const std::string& condition : where_) {
      const std::size_t equals = condition.find('=');
      if (equals == std::string::npos) throw InputError("--where needs COLUMN=VALUE, not \"" + condition + '"');
      where[condition.substr(0, equals)] = condition.substr(equals + 1);
    }
    log::Correlation correlation;
    for (std::size_t index = 0; index < files_.size(); index += 2) {
      log::Reader reader{files_[index]};
      correlation.add(reader, log::read_profile(files_[index + 1], where), files_[index + 1]);
    }
    if (!output_.empty() && correlation.counters.empty())
      throw InputError(
          "-o draws totals, and the profile has only samples; to draw those, use `warpsight plot LOG PROFILE.csv`");
    if (!output_.empty())
      write_output(output_, files_marked_by("an SVG figure", "<svg"),
                   log::correlation_svg(correlation, metric_.empty() ? correlation.counters[0].name : metric_));
    fmt::print("{}", json_ ? log::correlation_json(correlation) : log::correlation_text(correlation));
    return exit_success;
  }

 private:
  std::vector<std::string> files_, where_;
  std::string output_, metric_;
  bool json_ = false;
};

const Registration<CorrelateCommand> correlate_registration{"correlate",
                                                            "Compare a log with Nsight Compute's measurements"};

}  // namespace
}  // namespace warpsight::cli
