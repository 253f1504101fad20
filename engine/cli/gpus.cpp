#include <fmt/core.h>

#include <cstdio>

#include "engine/cli/command.h"
#include "engine/config/load.h"
#include "engine/config/settings.h"
#include "engine/plugins/plugin.h"
#include "engine/timing/policy_catalog.h"
#include "logformat/analysis/text.h"
#include "support/text.h"

namespace warpsight::cli {
namespace {

/// What a setting takes, for the reference.
struct AllowedValues {
  const config::Setting& setting;

  std::string operator()(const auto* /*number*/) const { return fmt::format("{} to {}", setting.least, setting.most); }
  std::string operator()(const Bytes* /*size*/) const {
    return format_size(static_cast<Bytes>(setting.least)) + " to " + format_size(static_cast<Bytes>(setting.most));
  }
  std::string operator()(const bool* /*flag*/) const { return "true or false"; }
  std::string operator()(const std::string* /*text*/) const { return "text"; }
  std::string operator()(const config::Choice* /*policy*/) const { return "a policy"; }
  std::string operator()(const std::vector<std::string>* /*names*/) const { return "a list of names"; }
  std::string operator()(const std::vector<Bytes>* /*sizes*/) const { return "a list of sizes"; }
};

void print_setting_reference() {
  config::GpuConfig blank;
  blank.sm.units.push_back({.name = "NAME"});
  fmt::print("| setting | values | meaning |\n| --- | --- | --- |\n");
  for (const config::Setting& setting : config::settings_of(blank)) {
    fmt::print("| `{}` | {} | {} |\n", setting.key, std::visit(AllowedValues{setting}, setting.field),
               setting.description);
  }
}

void print_policy_reference() {
  const std::vector<timing::PolicyInfo> policies = timing::checked_policies(config::load());
  fmt::print("| chosen by | policy | what it picks |\n| --- | --- | --- |\n");
  for (const timing::PolicyInfo& policy : policies) {
    fmt::print("| {} | `{}` | {} |\n", policy.chosen_by.empty() ? "loading it" : join(policy.chosen_by), policy.name,
               policy.description);
  }
  fmt::print("\n| setting | default | values | meaning |\n| --- | --- | --- | --- |\n");
  for (const timing::PolicyInfo& policy : policies) {
    for (const timing::PolicySetting& setting : policy.settings) {
      fmt::print("| `policies.{}.{}` | {} | {} to {} | {} |\n", policy.name, setting.name, setting.fallback,
                 setting.minimum, setting.maximum, setting.description);
    }
  }
}

void print_presets(bool as_json) {
  std::vector<std::string> objects;
  log::TextTable table{"llrrrrrl"};
  table.add({"preset", "card", "capability", "SMs", "MHz", "L2", "DRAM GB/s", "validated against hardware"});
  for (const std::string& name : config::preset_names()) {
    const config::GpuConfig gpu = config::load({name});
    objects.push_back(config::to_json(gpu));
    table.add({name, gpu.device.name, fmt::format("{:.1f}", gpu.device.architecture / 10.0),
               std::to_string(gpu.sm.count), fmt::format("{:.0f}", gpu.clock.core_mhz), format_size(gpu.l2.size),
               fmt::format("{:.0f}", gpu.dram_peak_bytes_per_second() / 1e9),
               gpu.device.validated ? fmt::format("yes: {:.1f}% mean error in cycles", gpu.device.cycle_error_percent)
                                    : "no"});
  }
  fmt::print("{}", as_json ? "[\n" + join(objects, ",\n") + "\n]\n" : table.text());
}

class GpusCommand final : public Command {
 public:
  Syntax syntax() override {
    return {{{"GPU", "", &sources_, "A preset, a TOML file or a gpgpusim.config; later ones override earlier ones"},
             {"--set", "KEY=VALUE", &overrides_, "Override one setting; repeatable"},
             plugin_option(plugin_files_),
             {"--json", "", &json_, "Print JSON"},
             {"--settings", "", &settings_, "Print every setting's key, range and meaning"},
             {"--policies", "", &policies_, "Print every policy and its own settings"}},
            {"warpsight gpus", "warpsight gpus a100 --set sm.count=64 > small.toml",
             "warpsight gpus gpgpusim.config --json"}};
  }

  int run() override {
    plugins::load(plugin_files_);
    if (settings_ || policies_) {
      if (json_ || !sources_.empty() || !overrides_.empty()) {
        throw InputError("--settings and --policies print the reference, and take no GPU, --set or --json");
      }
      if (settings_) print_setting_reference();
      if (policies_) print_policy_reference();
    } else if (sources_.empty() && overrides_.empty()) {
      print_presets(json_);
    } else {
      config::ImportReport imported;
      const config::GpuConfig gpu = config::load(sources_, overrides_, &imported);
      std::vector<std::string> warnings = imported.warnings;
      for (const auto& unused : timing::unused_policy_settings(gpu)) warnings.push_back(unused.second);
      for (const std::string& note : imported.all_notes()) fmt::print(stderr, "warpsight: {}\n", log::printable(note));
      for (const std::string& text : warnings) fmt::print(stderr, "warpsight: warning: {}\n", log::printable(text));
      fmt::print("{}", json_ ? config::to_json(gpu) + '\n' : imported.comment() + config::to_toml(gpu));
    }
    return exit_success;
  }

 private:
  std::vector<std::string> sources_, overrides_, plugin_files_;
  bool json_ = false;
  bool settings_ = false;
  bool policies_ = false;
};

const Registration<GpusCommand> gpus_registration{"gpus", "List the GPU presets, or show one configuration resolved"};

}  // namespace
}  // namespace warpsight::cli
