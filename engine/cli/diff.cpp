#include "logformat/analysis/diff.h"

#include <fmt/core.h>

#include <filesystem>
#include <optional>

#include "engine/cli/command.h"
#include "logformat/report/comparison.h"

namespace warpsight::cli {
namespace {

class DiffCommand final : public Command {
 public:
  Syntax syntax() override {
    return {{{"A", "", &a_, "The log to compare with", true},
             {"B", "", &b_, "The log that changed", true},
             {"--pair", "A=B", &pairs_, "Compare two kernels whose names differ; repeatable"},
             {"--json", "", &json_, "Print JSON, with every change"}},
            {"warpsight diff before.h5 after.h5", "warpsight diff before.h5 after.h5 --pair naive=tiled"}};
  }

  int run() override {
    log::NamePairs pairs;
    for (const std::string& pair : pairs_) pairs.push_back(log::parse_pair(pair));
    log::Reader a{a_};
    std::optional<log::Reader> b;  // One file must not have two readers.
    std::error_code ignored;
    if (!std::filesystem::equivalent(a_, b_, ignored)) b.emplace(b_);
    const log::Comparison comparison = log::compare(a, b ? *b : a, pairs);
    fmt::print("{}", json_ ? log::comparison_json(comparison) : log::comparison_text(comparison));
    return exit_success;
  }

 private:
  std::string a_, b_;
  std::vector<std::string> pairs_;
  bool json_ = false;
};

const Registration<DiffCommand> diff_registration{"diff", "Compare two runs, the largest effect first"};

}  // namespace
}  // namespace warpsight::cli
