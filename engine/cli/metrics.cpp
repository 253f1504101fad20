#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/cli/command.h"
#include "engine/config/load.h"
#include "engine/plugins/plugin.h"
#include "engine/timing/gpu.h"

namespace warpsight::cli {
namespace {

/// For a chip that never runs.
class NoEnvironment final : public isa::Environment {
 public:
  Edge at_edge(Cycle) override { return {}; }
};

class MetricsCommand final : public Command {
 public:
  Syntax syntax() override {
    return {{{"--json", "", &json_, "Print a JSON list, with categories and the profiler's names"},
             {"--gpu", "NAME|FILE", &gpus_, "The GPU, whose units and banks are categories (default h100)"},
             {"--set", "KEY=VALUE", &settings_, "Override one setting, such as a policy that has counters"},
             plugin_option(plugin_files_)},
            {"warpsight metrics | grep l2"}};
  }

  int run() override {
    plugins::load(plugin_files_);
    NoEnvironment environment;
    const config::GpuConfig config = config::load(gpus_, settings_);
    const timing::Gpu gpu{config, {}, environment};
    if (json_) {
      print_json(gpu.schema());
    } else {
      print_table(gpu.schema());
    }
    return exit_success;
  }

 private:
  static void print_json(const log::Schema& schema) {
    nlohmann::ordered_json list = nlohmann::ordered_json::array();
    for (const log::MetricInfo& metric : schema.metrics) {
      list.push_back({{"name", metric.name},
                      {"unit", metric.unit},
                      {"description", metric.description},
                      {"derived", false},
                      {"domain", metric.domain.name},
                      {"categories", metric.categories},
                      {"profiler_name", metric.profiler_name}});
    }
    for (const log::RatioInfo& ratio : schema.ratios) {
      list.push_back(
          {{"name", ratio.name}, {"unit", ratio.unit}, {"description", ratio.description}, {"derived", true}});
    }
    fmt::print("{}\n", list.dump(2));
  }

  static void print_table(const log::Schema& schema) {
    std::vector<std::array<std::string, 3>> rows;
    for (const log::MetricInfo& metric : schema.metrics) rows.push_back({metric.name, metric.unit, metric.description});
    for (const log::RatioInfo& ratio : schema.ratios)
      rows.push_back({ratio.name, ratio.unit, ratio.description + " (derived)"});
    std::sort(rows.begin(), rows.end());
    std::size_t name_width = 0, unit_width = 0;
    for (const auto& row : rows) {
      name_width = std::max(name_width, row[0].size());
      unit_width = std::max(unit_width, row[1].size());
    }
    for (const auto& row : rows) fmt::print("{:<{}}  {:<{}}  {}\n", row[0], name_width, row[1], unit_width, row[2]);
  }

  bool json_ = false;
  std::vector<std::string> gpus_, settings_, plugin_files_;
};

const Registration<MetricsCommand> metrics_registration{"metrics", "List every metric with its unit and meaning"};

}  // namespace
}  // namespace warpsight::cli
