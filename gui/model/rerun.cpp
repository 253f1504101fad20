#include "gui/model/rerun.h"

#include <QRegularExpression>

#include "gui/model/format.h"
#include "logformat/schema/program_counters.h"
#include "support/options/run.h"
#include "support/reach.h"

namespace warpsight::gui {
namespace {

using Launches = std::vector<const log::LaunchRecord*>;

QStringList texts_of(const std::vector<std::string>& words) {
  QStringList texts;
  for (const std::string& word : words) texts << text_of(word);
  return texts;
}

/// The host's launches in `range`, and all that overlap those before it, in order of their starts.
Launches launches_around(const log::Catalog& catalog, log::Range range) {
  Launches all, chosen;
  for (const log::LaunchRecord& launch : catalog.kernels) {
    if (launch.parent == log::none && launch.start_cycle < range.to) all.push_back(&launch);
  }
  std::ranges::sort(all, std::greater{}, [](const log::LaunchRecord* launch) { return launch->end.end_cycle; });
  for (const log::LaunchRecord* launch : all) {
    if (launch->end.end_cycle <= range.from) break;
    chosen.push_back(launch);
    range.from = std::min(range.from, launch->start_cycle);
  }
  std::ranges::sort(chosen, {}, [](const log::LaunchRecord* launch) {
    return std::pair{launch->start_cycle, launch->id};
  });
  return chosen;
}

/// A trace cannot be captured. With nothing to skip, repeating the run is as quick, and exact.
bool can_skip_to(const log::Catalog& catalog, const Launches& chosen) {
  if (chosen.empty()) return false;
  const log::ProgramInfo* program = catalog.program_of(chosen.front()->id);
  const auto is_traced = [](const std::string& file) { return file.ends_with(log::program_counter_suffix); };
  const auto is_earlier = [&](const log::LaunchRecord& one) { return one.start_cycle < chosen.front()->start_cycle; };
  return program != nullptr && std::ranges::none_of(program->files, is_traced) &&
         std::ranges::any_of(catalog.kernels, is_earlier);
}

/// Then they do so without timing too.
bool starts_in_order_of_ids(const log::Catalog& catalog) {
  return std::ranges::is_sorted(catalog.kernels, {}, &log::LaunchRecord::start_cycle) &&
         std::ranges::all_of(catalog.kernels, [&](const log::LaunchRecord& launch) {
           return launch.parent == log::none && launch.stream == catalog.kernels.front().stream;
         });
}

}  // namespace

QString quote_command(const QStringList& words) {
  static const QRegularExpression plain{R"(\A[\w@%+=:,./-]+\z)"};
  static const QRegularExpression unseen{R"([\p{C}\p{Zl}\p{Zp}])"};
  QStringList quoted;
  for (QString word : words) {
    // Line breaks and marks that reorder text could hide part of a command that the user is asked to approve.
    word.replace(unseen, "\uFFFD");
    quoted << (plain.match(word).hasMatch() ? word : '\'' + word.replace('\'', "'\\''") + '\'');
  }
  return quoted.join(' ');
}

std::optional<DetailPlan> plan_detail(const log::Catalog& catalog, log::Range range, const QString& stem) {
  RunArguments run;
  const SplitArguments recorded = run.split_recorded(catalog.run.host.command);
  if (recorded.rest.empty()) return {};
  const auto words_of = [&](const auto& is_kept) {
    QStringList words;
    for (const GivenOption& option : recorded.options) {
      if (!run.is_for_one_run(option) && !option.sets(run.detail) && is_kept(option)) words << texts_of(option.words);
    }
    return words;
  };
  const auto detail = [](log::Range cycles) {
    return QStringList{"--detail", QString{"%1:%2"}.arg(cycles.from).arg(cycles.to)};
  };
  const Launches chosen = launches_around(catalog, range);
  if (!can_skip_to(catalog, chosen)) {
    const QStringList all = words_of([](const GivenOption&) { return true; });
    return DetailPlan{.arguments = detail(range) + all + texts_of(recorded.rest), .range = range};
  }

  const auto is_for_gpu = [&](const GivenOption& option) {
    return option.sets(run.gpus, run.settings, run.plugin_files, run.threads, run.cold_caches, run.strict, run.quiet,
                       run.checks, run.suppression_files, run.sample_interval, run.log_budget, run.seed);
  };
  const auto is_for_program = [&](const GivenOption& option) {
    return is_for_gpu(option) || option.sets(run.nvcc_flags, run.save_folder, allowed_places());
  };
  const std::uint64_t start = chosen.front()->start_cycle;
  DetailPlan plan{.range = {range.from - std::min(range.from, start), range.to - start}};
  QStringList ids;
  for (const log::LaunchRecord* launch : chosen) ids << QString::number(launch->id);
  plan.capture = QString{"%1-launches-%2-%3"}.arg(stem, ids.front(), ids.back());
  plan.capturing = QStringList{"--no-log", "--functional", "--capture", ids.join(',') + '=' + plan.capture};
  if (starts_in_order_of_ids(catalog)) plan.capturing << "--max-kernels" << QString::number(chosen.back()->id + 1);
  plan.capturing << words_of(is_for_program) << texts_of(recorded.rest);
  plan.arguments = detail(plan.range) << words_of(is_for_gpu) << plan.capture;
  return plan;
}

}  // namespace warpsight::gui
