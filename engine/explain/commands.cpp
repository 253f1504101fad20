#include "engine/explain/commands.h"

#include <algorithm>

#include "engine/explain/sample.h"
#include "logformat/schema/program_counters.h"
#include "support/error.h"
#include "support/process.h"
#include "support/reach.h"

namespace warpsight::explain {
namespace {

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

Commands::Commands(const log::Catalog& catalog, std::filesystem::path scratch)
    : catalog_(catalog), scratch_(std::move(scratch)), recorded_(run_.split_recorded(catalog.run.host.command)) {
  if (recorded_.rest.empty()) throw InputError("this log does not record a command that could be run again");
}

bool Commands::can_select() const {
  return std::ranges::all_of(catalog_.kernels, [](const auto& launch) { return launch.parent == log::none; });
}

bool Commands::can_capture() const {
  const auto is_traced = [](const log::ProgramInfo& program) {
    return std::ranges::any_of(program.files, [](auto& file) { return file.ends_with(log::program_counter_suffix); });
  };
  return can_select() && std::ranges::none_of(catalog_.programs, is_traced);
}

/// Those of each part up to `last`.
Words Commands::options(Part last) const {
  Words words{"--quiet"};
  for (const GivenOption& option : recorded_.options) {
    if (run_.is_for_one_run(option) || option.sets(run_.detail, run_.report, run_.quiet, run_.save_folder)) continue;
    if (option.sets(run_.checks, run_.suppression_files, run_.strict)) continue;  // A report would fail the run.
    const Part part = option.sets(run_.kernels, run_.estimate, run_.functional, run_.max_cycles, run_.max_instructions,
                                  run_.max_kernels)
                          ? Part::Selection
                      : option.sets(run_.nvcc_flags, allowed_places()) ? Part::Program
                                                                       : Part::Gpu;
    if (part <= last) words = words + option.words;
  }
  return words;
}

/// A program that is stopped may leave its own files half written, so it runs to its end unless that takes long.
Words Commands::ending_after(std::uint32_t last) const {
  constexpr std::uint64_t long_cycles = 5'000'000;
  std::uint64_t later = 0;
  for (const log::LaunchRecord& launch : catalog_.kernels) later += launch.id > last ? launch.cycles() : 0;
  if (catalog_.status == log::Status::Finished && later < long_cycles) return {};
  // With several streams, launches need not start in the order of their ids.
  const bool one_stream = std::ranges::all_of(
      catalog_.kernels, [&](auto& launch) { return launch.stream == catalog_.kernels.front().stream; });
  return {"--max-kernels", std::to_string(one_stream ? std::size_t{last} + 1 : catalog_.kernels.size())};
}

Words Commands::target() const {
  const std::string& path = recorded_.rest[recorded_.rest[0] == "--" && recorded_.rest.size() > 1 ? 1 : 0];
  return (path.ends_with(".toml") ? Words{"--save-to", scratch_} : Words{}) + recorded_.rest;
}

Words Commands::capturing(const Words& captures, std::uint32_t last) const {
  Words words{"--no-log", "--functional"};
  for (const std::string& capture : captures) words = words + Words{"--capture", capture};
  return words + ending_after(last) + options(Part::Program) + target();
}

Words Commands::from_capture(const std::filesystem::path& folder) const { return options(Part::Gpu) + Words{folder}; }

Words Commands::timing_only(const std::vector<std::uint32_t>& launches) const {
  return Words{"--kernels", id_list(launches)} + ending_after(launches.back()) + options(Part::Program) + target();
}

Words Commands::whole() const { return options(Part::Selection) + target(); }

std::string Commands::files_stamp() const {
  std::string stamp;
  for (const GivenOption& option : recorded_.options) {
    if (!option.sets(run_.gpus, run_.plugin_files) || !option.value) continue;
    std::error_code is_a_preset;
    stamp += std::to_string(std::filesystem::last_write_time(*option.value, is_a_preset).time_since_epoch().count());
  }
  return stamp;
}

bool Commands::has_gpu_file() const {
  return std::ranges::any_of(recorded_.options, [&](const GivenOption& option) {
    return option.sets(run_.gpus) && option.value && std::filesystem::exists(*option.value);
  });
}

std::string Commands::identity_of(Words words) const {
  std::erase(words, scratch_.string());
  return shell_line(words);
}

Words with_cure(const Words& words, const log::Cure& cure, const Words& kernels) {
  RunArguments run;
  const SplitArguments split = split_arguments(run.syntax(), words);
  Words cured;
  for (const GivenOption& option : split.options) cured = cured + option.words;
  for (const std::string& setting : cure.settings) cured = cured + Words{"--set", setting};
  for (const log::Ideal& ideal : cure.ideals) cured = cured + Words{"--ideal", ideal.text()};
  for (const std::string& kernel : cure.ideals.empty() ? Words{} : kernels) cured = cured + Words{"--ideal-in", kernel};
  return cured + split.rest;
}

}  // namespace warpsight::explain
