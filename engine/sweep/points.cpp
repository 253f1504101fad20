#include "engine/sweep/points.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <span>

#include "engine/config/load.h"
#include "engine/sweep/fingerprint.h"
#include "engine/sweep/index.h"
#include "engine/timing/policy_catalog.h"
#include "support/process.h"
#include "support/text.h"

namespace warpsight::sweep {
namespace {

constexpr std::size_t most_points = 100'000, longest_folder_name = 120;

/// Safe in any shell and file system, and not yet in `taken`.
std::string folder_name(std::string_view title, std::set<std::string>& taken) {
  std::string name;
  for (const char character : title.substr(0, longest_folder_name)) {
    const bool kept = std::isalnum(static_cast<unsigned char>(character)) != 0 ||
                      (!name.empty() && std::string_view{".-+=,"}.find(character) != std::string_view::npos);
    if (character != ' ' || !name.ends_with(',')) name += kept ? character : '_';
  }
  std::string unique = name;
  for (unsigned number = 2; !taken.insert(lowercase(unique)).second; ++number)
    unique = fmt::format("{}-{}", name, number);
  return unique;
}

std::size_t combinations_of(const SweepFile& sweep) {
  std::size_t combinations = 1;
  for (const Axis& axis : sweep.axes) combinations = std::min(combinations * axis.values.size(), most_points + 1);
  if (combinations * sweep.machines.size() * sweep.benchmarks.size() <= most_points) return combinations;
  throw InputError({sweep.machines.front().where.file}, "the limit is 100,000 points in a sweep");
}

void add_once(const std::string& text, Words& notices) {
  if (std::ranges::count(notices, text) == 0) notices.push_back(text);
}

Variant variant_of(const SweepFile& sweep, MachineEntry machine, std::size_t combination, Words& notices) {
  Variant variant{.machine = machine.name.empty() ? "default" : machine.name, .values = Words(sweep.axes.size())};
  for (std::size_t axis = sweep.axes.size(); axis-- > 0; combination /= sweep.axes[axis].values.size()) {
    variant.values[axis] = sweep.axes[axis].values[combination % sweep.axes[axis].values.size()];
  }
  Words label;
  if (!machine.name.empty() || sweep.axes.empty()) label.push_back(variant.machine);
  for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis) {
    label.push_back(sweep.axes[axis].key + '=' + variant.values[axis]);
    if (sweep.axes[axis].key == "gpu") {
      machine.gpus = {sweep.gpu_source(variant.values[axis])};
    } else {
      machine.settings.push_back(label.back());
    }
  }
  variant.label = join(label);
  try {
    config::ImportReport imported;
    const config::GpuConfig gpu = config::load(machine.gpus, machine.settings, &imported);
    variant.unused_settings = timing::unused_policy_settings(gpu);
    for (const auto& setting : gpu.policies) {
      const std::string key = "policies." + setting.first;
      if (!variant.unused_settings.contains(key)) variant.used_settings.push_back(key);
    }
    variant.options = imported.run.words();
    for (const std::string& note : imported.all_notes()) add_once(note, notices);
    for (const std::string& warning : imported.warnings) add_once("warning: " + warning, notices);
    variant.gpu_name = gpu.name;
    variant.gpu_toml = config::to_toml(gpu);
  } catch (const InputError& error) {
    for (const Axis& axis : sweep.axes) {
      if (std::string_view{error.what()}.starts_with("--set " + axis.key + '=')) machine.where = axis.where;
    }
    throw InputError(machine.where, error.what());
  }
  return variant;
}

/// A sweep over policies may give all of their settings to every point, so one is idle only if it is so wherever it
/// goes.
void warn_of_idle_settings(const SweepFile& sweep, std::span<const std::shared_ptr<Variant>> variants, Words& notices) {
  const std::size_t each = variants.size() / sweep.machines.size();
  std::set<std::string> used;
  for (const std::shared_ptr<Variant>& variant : variants)
    used.insert(variant->used_settings.begin(), variant->used_settings.end());
  for (std::size_t index = 0; index < sweep.machines.size(); ++index) {
    const MachineEntry& machine = sweep.machines[index];
    const auto own = variants.subspan(index * each, each);
    std::set<std::string> used_here;
    for (const std::shared_ptr<Variant>& variant : own)
      used_here.insert(variant->used_settings.begin(), variant->used_settings.end());
    for (const std::shared_ptr<Variant>& variant : own) {
      for (const auto& [key, warning] : variant->unused_settings) {
        const bool is_own = std::ranges::count(machine.own_keys, key) != 0;
        if (!(is_own ? used_here : used).contains(key))
          add_once("warning: " + (is_own ? machine.name + ": " : "") + warning, notices);
      }
    }
  }
}

void mark_baseline(const SweepFile& sweep, const std::vector<std::shared_ptr<Variant>>& variants) {
  Words names;
  for (const std::shared_ptr<Variant>& variant : variants) {
    variant->baseline = variant->machine == sweep.baseline || variant->label == sweep.baseline;
    if (variant->baseline) return;
    names.insert(names.end(), {variant->machine, variant->label});
  }
  throw InputError(sweep.baseline_at, fmt::format("no [[config]] is called \"{}\"{}", sweep.baseline,
                                                  did_you_mean(sweep.baseline, names)));
}

}  // namespace

std::vector<Point> points_of(const SweepFile& sweep, Words& notices) {
  std::vector<std::shared_ptr<Variant>> variants;
  for (const MachineEntry& machine : sweep.machines) {
    for (std::size_t combination = 0, count = combinations_of(sweep); combination < count; ++combination) {
      variants.push_back(std::make_shared<Variant>(variant_of(sweep, machine, combination, notices)));
    }
  }
  warn_of_idle_settings(sweep, variants, notices);
  if (!sweep.baseline.empty()) mark_baseline(sweep, variants);

  std::vector<Point> points;
  std::set<std::string> benchmark_folders{"results.csv", index_file};
  for (const Benchmark& benchmark : sweep.benchmarks) {
    std::string inputs = shell_line(sweep.options);
    for (const plugins::Plugin& plugin : sweep.plugins) inputs += plugin.hash;
    try {
      inputs += fingerprint_of(benchmark);
    } catch (const InputError& error) {
      notices.push_back(fmt::format("{}: {} will fail: {}", benchmark.where.text(), benchmark.name, error.what()));
    }
    const Path folder = folder_name(benchmark.name, benchmark_folders);
    std::set<std::string> folders;
    for (const std::shared_ptr<Variant>& variant : variants) {
      points.push_back({&benchmark, variant, folder / folder_name(variant->label, folders),
                        fingerprint_of_text(inputs + variant->gpu_toml + shell_line(variant->options))});
    }
  }
  return points;
}

}  // namespace warpsight::sweep
