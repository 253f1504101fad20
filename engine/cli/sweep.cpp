#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <utility>

#include "engine/checkpoint/interval.h"
#include "engine/cli/command.h"
#include "engine/cli/run/program_target.h"
#include "engine/sweep/local.h"
#include "engine/sweep/results.h"
#include "engine/sweep/slurm.h"
#include "engine/sweep/warnings.h"
#include "engine/timing/policy.h"
#include "logformat/analysis/text.h"
#include "support/cores.h"
#include "support/options/run.h"
#include "support/process.h"
#include "support/reach.h"
#include "support/text.h"

namespace warpsight::cli {
namespace {

using PointState = sweep::PointResult::State;

void tell_sweeper(const std::string& text) { fmt::print(stderr, "{}\n", log::printable(text)); }

/// Checks the options as `run` would. Points share the cores, so each gets one unless the options say otherwise.
RunArguments checked_run_options(sweep::SweepFile& file) {
  RunArguments run;
  try {
    parse_arguments("run", "", run.syntax(), file.options);
    if (!run.checkpoint_interval.empty()) checkpoint::parse_interval(run.checkpoint_interval);
  } catch (const InputError& error) {
    throw InputError(file.options_at, error.what());
  }
  if (!run.threads) file.options.insert(file.options.begin(), {"--threads", "1"});
  return run;
}

/// A cluster ends jobs, so its points have checkpoints without being asked to.
sweep::Words default_checkpoints() {
  for (const timing::PolicyEntry& entry : timing::registered_policies()) {
    if (entry.serializable) continue;
    tell_sweeper(
        fmt::format("warpsight: warning: {} has no `serialize`, so points get no checkpoints, and one that is "
                    "requeued begins again; see docs/checkpoints.md",
                    timing::title_of(entry)));
    return {};
  }
  return {"--checkpoint-every", "10min"};
}

class SweepCommand final : public Command {
 public:
  Syntax syntax() override {
    return {
        {{"SWEEP", "", &path_, "A TOML file of benchmarks, configurations and settings to vary", true},
         {"-o,--output", "DIR", &output_, "Gets a folder for each point, and results.csv", true},
         {"--jobs", "N", &jobs_, "Points that run at once (default: as many as the cores allow; in Slurm, any number)"},
         {"--slurm", "", &slurm_, "Submit the points as job arrays; call it again to collect the results"},
         {"--partition", "NAME", &partition_, "For sbatch"},
         {"--account", "NAME", &account_, "For sbatch"},
         {"--time", "TIME", &time_, "For sbatch: the limit of one point"},
         {"--mem,--memory", "SIZE", &memory_, "For sbatch: the memory of one point"},
         {"--sbatch", "OPTION", &sbatch_, "Any other option of sbatch, as in --sbatch=--qos=long; repeatable"},
         {"--retry-failed", "", &retry_, "Submit failed points again too; on local cores they always run again"},
         plugin_option(plugin_files_),
         allow_option()},
        {"warpsight sweep schedulers.toml -o results",
         "warpsight sweep schedulers.toml -o results --slurm --partition cpu --time 2:00:00 --mem 4G"}};
  }

  int run() override {
    check_usage();
    sweep::SweepFile file = sweep::read_sweep_file(path_);
    allowed_places().insert(allowed_places().end(), file.allowed.begin(), file.allowed.end());
    const RunArguments options = checked_run_options(file);
    const auto threads = static_cast<unsigned>(std::clamp<std::uint64_t>(options.threads.value_or(1), 1, 1024));
    file.plugin_files.insert(file.plugin_files.end(), plugin_files_.begin(), plugin_files_.end());
    file.plugins = plugins::load(file.plugin_files);
    sweep::Words notices;
    points_ = sweep::points_of(file, notices);
    for (const std::string& notice : notices) tell_sweeper("warpsight: " + notice);
    sweep::Workspace workspace{output_, own_executable(), file, points_};

    const std::vector<const sweep::Point*> wanted = take_stock(workspace);
    drop_old_builds(workspace);
    sweep::write_results(workspace, file, points_, results_);
    bool stopped = false;
    if (slurm_ && !wanted.empty() && options.checkpoint_interval.empty()) workspace.add_options(default_checkpoints());
    if (slurm_ && !wanted.empty()) submit(workspace, wanted, threads);
    if (!slurm_ && !wanted.empty()) stopped = !run_here(workspace, wanted, threads);
    sweep::write_results(workspace, file, points_, results_);
    summarize(workspace);
    if (stopped) return exit_stopped;
    return count(PointState::Failed) + count(PointState::Interrupted) > 0 ? exit_failure : exit_success;
  }

 private:
  sweep::Words sbatch_options() const {
    sweep::Words options;
    const std::pair<const char*, const std::string&> named[] = {
        {"--partition=", partition_}, {"--account=", account_}, {"--time=", time_}, {"--mem=", memory_}};
    for (const auto& option : named) {
      if (!option.second.empty()) options.push_back(option.first + option.second);
    }
    options.insert(options.end(), sbatch_.begin(), sbatch_.end());
    return options;
  }

  void check_usage() const {
    constexpr std::uint64_t most_jobs = 100'000;
    if (output_.empty()) throw InputError("-o needs a folder");
    if (jobs_ && (*jobs_ == 0 || *jobs_ > most_jobs)) throw InputError("--jobs must be from 1 to 100,000");
    if (!slurm_ && !sbatch_options().empty()) {
      throw InputError("--partition, --account, --time, --mem and --sbatch go with --slurm");
    }
    if (slurm_ && !find_on_path("sbatch")) throw InputError("--slurm needs sbatch, which is not on the PATH");
  }

  /// A task that has ended badly may have been requeued.
  bool slurm_holds(const sweep::Workspace& workspace, const sweep::Point& point) {
    const sweep::FolderState progress = workspace.progress(point);
    if (progress.job.id.empty() || (progress.current && progress.exit_status == 0)) return false;
    if (can_see_queue_) return queue_.holds(progress.job);
    const bool may_be_held =
        !progress.exit_status || progress.exit_status == exit_stopped || progress.exit_status > 128;
    if (may_be_held && !std::exchange(told_of_no_queue_, true)) {
      tell_sweeper(
          fmt::format("warpsight: warning: without squeue, points that were submitted to Slurm count as "
                      "queued; remove one's folder, such as {}, to run it here",
                      (output_ / point.folder).string()));
    }
    return may_be_held;
  }

  void drop_old_builds(const sweep::Workspace& workspace) {
    const std::vector<sweep::Path> builds = workspace.old_builds();
    const auto may_be_held = [&](const sweep::SlurmTask& job) { return !can_see_queue_ || queue_.holds(job); };
    if (builds.empty() || std::ranges::any_of(workspace.all_jobs(), may_be_held)) return;
    std::error_code ignored;
    for (const sweep::Path& build : builds) std::filesystem::remove_all(build, ignored);
  }

  /// Fills `results_`, and returns the points that are still to be run.
  std::vector<const sweep::Point*> take_stock(const sweep::Workspace& workspace) {
    std::vector<const sweep::Point*> wanted;
    for (const sweep::Point& point : points_) {
      // In this order, or a task that ended in between would pass for one that was lost.
      const bool held = slurm_holds(workspace, point);
      const sweep::PointResult& result =
          results_.emplace_back(held ? sweep::PointResult{PointState::Queued} : sweep::result_of(workspace, point));
      const bool stays_failed = result.state == PointState::Failed && slurm_ && !retry_;
      if (stays_failed) tell_sweeper(outcome_line(workspace, point));
      if (!result.done() && result.state != PointState::Queued && !stays_failed) wanted.push_back(&point);
    }
    return wanted;
  }

  sweep::PointResult& result_for(const sweep::Point& point) {
    return results_[static_cast<std::size_t>(&point - points_.data())];
  }

  std::string outcome_line(const sweep::Workspace& workspace, const sweep::Point& point) {
    const sweep::PointResult& result = result_for(point);
    const std::string line = point.title() + ": " + result.name();
    if (result.done()) return fmt::format("{}, {}", line, result.time);
    if (result.state != PointState::Failed) return line;
    return fmt::format("{} with status {}; see {}", line, workspace.progress(point).exit_status.value_or(0),
                       (output_ / point.folder / sweep::Workspace::errors).string());
  }

  bool run_here(sweep::Workspace& workspace, const std::vector<const sweep::Point*>& wanted, unsigned threads) {
    const auto jobs = static_cast<unsigned>(jobs_.value_or(std::max(usable_cores() / threads, 1U)));
    tell_sweeper(fmt::format("Running {} of {} points, {} at a time", wanted.size(), points_.size(), jobs));
    std::size_t ended = 0;
    return sweep::run_locally(workspace, wanted, jobs, [&](const sweep::Point& point) {
      result_for(point) = sweep::result_of(workspace, point);
      tell_sweeper(fmt::format("[{}/{}] {}", ++ended, wanted.size(), outcome_line(workspace, point)));
    });
  }

  void submit(sweep::Workspace& workspace, const std::vector<const sweep::Point*>& wanted, unsigned threads) {
    sweep::Words options = sbatch_options();
    options.insert(options.begin(), fmt::format("--cpus-per-task={}", threads));
    const sweep::Submission done = sweep::submit(workspace, wanted, static_cast<unsigned>(jobs_.value_or(0)), options);
    for (std::size_t index = 0; index < wanted.size(); ++index)
      result_for(*wanted[index]) = {index < done.points ? PointState::Queued : PointState::Pending};
    if (count(PointState::Queued) == 0) throw std::runtime_error("sbatch failed: " + done.refusal);
    if (done.points > 0)
      tell_sweeper(fmt::format("Submitted {} of {} points as job {}", done.points, points_.size(), join(done.arrays)));
    if (done.points == wanted.size()) return;
    tell_sweeper(fmt::format("The site has no room for {} more ({}); run this again when some have ended",
                             wanted.size() - done.points, done.refusal));
  }

  std::ptrdiff_t count(PointState state) const {
    return std::ranges::count(results_, state, &sweep::PointResult::state);
  }

  void summarize(const sweep::Workspace& workspace) const {
    sweep::WarningList warnings;
    for (std::size_t index = 0; index < points_.size(); ++index) {
      if (results_[index].state == PointState::Pending || results_[index].state == PointState::Queued) continue;
      warnings.add(points_[index], sweep::warnings_of(workspace, points_[index]));
    }
    for (const std::string& line : warnings.lines()) tell_sweeper("warpsight: " + line);
    std::map<std::string, std::size_t> by_state;
    for (const sweep::PointResult& result : results_) ++by_state[result.name()];
    sweep::Words parts;
    for (const auto& entry : by_state) parts.push_back(fmt::format("{} {}", entry.second, entry.first));
    tell_sweeper(fmt::format("{}: {}{}", (sweep::Path(output_) / "results.csv").string(), join(parts),
                             count(PointState::Queued) > 0 ? "; run this again to collect them" : ""));
  }

  std::string path_, output_, partition_, account_, time_, memory_;
  sweep::Words sbatch_, plugin_files_;
  std::optional<std::uint64_t> jobs_;
  bool slurm_ = false;
  bool retry_ = false;
  const bool can_see_queue_ = find_on_path("squeue").has_value();
  bool told_of_no_queue_ = false;
  sweep::SlurmQueue queue_;
  std::vector<sweep::Point> points_;
  std::vector<sweep::PointResult> results_;  ///< Beside `points_`.
};

const Registration<SweepCommand> sweep_registration{"sweep",
                                                    "Run benchmarks on many configurations, here or through Slurm"};

}  // namespace
}  // namespace warpsight::cli
