#include "engine/cli/run/checkpoints.h"

#include <fmt/core.h>
#include <sys/personality.h>

#include <set>

#include "engine/cli/command.h"
#include "engine/cli/run/console.h"
#include "engine/cli/run/program_target.h"
#include "engine/config/load.h"
#include "engine/sweep/fingerprint.h"
#include "logformat/analysis/text.h"
#include "logformat/store/local_source.h"
#include "support/draft.h"
#include "support/reach.h"
#include "support/shell_word.h"
#include "support/text.h"

namespace warpsight::cli {
namespace {

namespace fs = std::filesystem;

std::string this_build() { return sweep::fingerprint_of_contents("/proc/self/exe"); }

/// The options that decide what a run counts. The GPU and the plug-ins are compared by their contents.
std::map<std::string, std::string> options_that_count(const std::vector<std::string>& command) {
  RunArguments run;
  std::map<std::string, std::string> values;
  for (const GivenOption& option : run.split_recorded(command).options) {
    const bool is_free = run.is_for_one_run(option) ||
                         option.sets(run.threads, run.quiet, run.detail, run.save_folder, run.suppression_files) ||
                         option.sets(run.max_cycles, run.max_instructions, run.max_kernels, allowed_places()) ||
                         option.sets(run.gpus, run.settings, run.seed, run.plugin_files, run.nvcc_flags);
    if (!is_free) values[option.name] += option.value.value_or("") + '\n';
  }
  return values;
}

/// The host's addresses, which programs also put in the GPU's memory, and the order of Python's sets. A container may
/// forbid the first.
void take_chance_out_of_programs() {
  personality(static_cast<unsigned>(personality(0xffffffff)) | ADDR_NO_RANDOMIZE);
  setenv("PYTHONHASHSEED", "0", 0);
}

log::Status status_of(const std::string& log_path) try {
  return log::LocalSource{log_path}.catalog().status;
} catch (const InputError& error) {
  if (fs::exists(checkpoint::Folder{log_path}.state())) throw checkpoint::refusal(log_path, error.what());
  throw;
}

}  // namespace

bool Checkpoints::prepare(RunArguments& given) {
  origin_.command = command_line();
  if (!given.resumed_log.empty()) {
    const std::string path = given.resumed_log;
    if (!given.log_path.empty() && real_path(given.log_path) != real_path(path))
      throw InputError("--resume appends to its log, so -o cannot name another");
    if (given.gui)
      throw InputError("--gui cannot go with --resume; open the log once the run has got to its checkpoint");
    const log::Status status = status_of(path);
    if (status == log::Status::Running || status == log::Status::Paused)
      throw InputError({path}, "a run is still writing this log");
    if (status == log::Status::Finished) {
      checkpoint::Folder{path}.remove();
      fmt::print(stderr, "warpsight: {}: the run has finished, so there is nothing to resume\n", path);
      return false;
    }
    inherit_command(given, status);
  }
  if (given.checkpoint_interval.empty()) return true;
  interval_ = checkpoint::parse_interval(given.checkpoint_interval);
  if (given.no_log) throw InputError("a checkpoint belongs to a log, so --no-log cannot go with one");
  if (!given.captures.empty()) throw InputError("--capture cannot go with --checkpoint-every or --resume");
  quiet_ = given.quiet;
  return true;
}

/// What is typed now takes the place of what was typed then.
void Checkpoints::inherit_command(RunArguments& given, log::Status status) {
  std::string path = given.resumed_log;
  resumed_ = folder_.emplace(fs::absolute(path)).open(this_build());
  RunArguments run;
  const SplitArguments typed = run.split_recorded(command_line()), first = run.split_recorded(resumed_->origin.command);
  const bool is_own = folder_->is_own(*resumed_);
  std::vector<std::string> inherited, words;
  for (const GivenOption& option : first.options) {
    const bool is_limit = option.sets(run.max_cycles, run.max_instructions, run.max_kernels);
    const bool is_needed = option.sets(run.checkpoint_interval) ||
                           !(run.is_for_one_run(option) || (is_limit && status == log::Status::Limited));
    if (!is_needed || std::ranges::count(typed.options, option.target, &GivenOption::target) != 0) continue;
    inherited.insert(inherited.end(), option.words.begin(), option.words.end());
    if (is_own || !option.sets(run.plugin_files, run.nvcc_flags, run.save_folder, allowed_places()))
      words.insert(words.end(), option.words.begin(), option.words.end());
  }
  if (!is_own && typed.rest.empty()) {
    inherited.insert(inherited.begin(), {"warpsight", "run", "--resume", path});
    inherited.insert(inherited.end(), first.rest.begin(), first.rest.end());
    throw InputError({path},
                     "its checkpoint is a copy or another user's, so its command is not run unseen. If you trust "
                     "it, type: " +
                         log::printable(shell_line(inherited)));
  }
  for (const GivenOption& option : typed.options) {
    if (!option.sets(run.resumed_log, run.log_path))
      words.insert(words.end(), option.words.begin(), option.words.end());
  }
  if (std::error_code missing; typed.rest.empty() && !fs::equivalent(".", resumed_->origin.directory, missing)) {
    path = folder_->log();
    fs::current_path(resumed_->origin.directory, missing);
  }
  words.insert(words.begin(), {"-o", path});
  const std::vector<std::string>& target = typed.rest.empty() ? first.rest : typed.rest;
  words.insert(words.end(), target.begin(), target.end());
  given = {};
  allowed_places().clear();
  parse_arguments("run", "", given.syntax(), words);
  words.insert(words.begin(), {"warpsight", "run"});
  origin_.command = std::move(words);
}

void Checkpoints::check(const sys::System& system, const std::vector<log::PluginInfo>& plugins) {
  if (!interval_) return;
  system.gpu().require_serializable();
  std::error_code ignored;
  origin_.build = resumed_ ? resumed_->origin.build : this_build();
  origin_.directory = fs::current_path(ignored);
  origin_.setup = options_that_count(origin_.command);
  origin_.setup["the GPU"] = config::to_toml(system.config());
  for (const log::PluginInfo& plugin : plugins) origin_.setup["a plug-in"] += plugin.hash;
  if (!resumed_) return;
  for (const auto* setup : {&origin_.setup, &resumed_->origin.setup}) {
    for (const auto& entry : *setup) {
      const std::string& name = entry.first;
      if (origin_.setup.contains(name) && resumed_->origin.setup.contains(name) &&
          origin_.setup.at(name) == resumed_->origin.setup.at(name))
        continue;
      throw checkpoint::refusal(folder_->log(), name + " is not as it was in the first run");
    }
  }
  try {
    if (!resumed_->is_at_start()) log::check_resumable(folder_->log(), resumed_->log_mark);
  } catch (const InputError& error) {
    throw checkpoint::refusal(folder_->log(), error.what());
  }
}

checkpoint::Checkpointer& Checkpoints::begin(device::Device& device, checkpoint::Checkpoint last) {
  last.origin = origin_;
  return checkpointer_.emplace(device, *folder_, std::move(last), *interval_, Console::interrupted);
}

void Checkpoints::open_log(device::Device& device, const std::string& path, const log::RunInfo& run,
                           const log::WriterOptions& options, const std::function<void(bool)>& opened) {
  if (interval_) take_chance_out_of_programs();
  if (resumed_ && !resumed_->is_at_start()) {
    if (!quiet_) {
      device.supervisor().tell(fmt::format("resuming at cycle {}, after {} launches", format_count(resumed_->cycle),
                                           format_count(resumed_->launches)));
    }
    replayer_.emplace(device, *folder_, *resumed_, [=, this, &device]() -> checkpoint::Checkpointer& {
      device.system().recorder().reopen(path, resumed_->log_mark, run.host, options);
      checkpoint::Checkpointer& checkpointer = begin(device, *resumed_);
      opened(false);
      return checkpointer;
    });
  } else {
    if (!folder_) folder_.emplace(path);
    if (interval_) folder_->check_free();
    device.open_log(path, run, options);
    if (interval_) {
      folder_->create();
      begin(device, {});
    } else {
      folder_->remove();  // It belongs to the log that has just been replaced.
    }
    opened(true);
  }
  if (interval_) device.note_call(checkpoint::first_call(device.system()));
}

void Checkpoints::require_arrival() const {
  if (replayer_) replayer_->require_arrival();
}

std::string Checkpoints::finish(log::Status status) const {
  if (!checkpointer_) return "";
  if (status == log::Status::Finished) folder_->remove();
  if (status == log::Status::Finished || status == log::Status::Failed) return "";
  return fmt::format("Go on from cycle {} with: warpsight run --resume {}\n", format_count(checkpointer_->last().cycle),
                     shell_word(folder_->log()));
}

}  // namespace warpsight::cli
