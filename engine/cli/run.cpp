#include <fmt/core.h>
#include <unistd.h>

#include <chrono>

#include "engine/capture/capturer.h"
#include "engine/cli/command.h"
#include "engine/cli/run/checkpoints.h"
#include "engine/cli/run/checks.h"
#include "engine/cli/run/console.h"
#include "engine/cli/run/gpgpusim_report.h"
#include "engine/cli/run/huge_heap.h"
#include "engine/cli/run/program_target.h"
#include "engine/cli/run/remote_control.h"
#include "engine/config/load.h"
#include "engine/cuda/server/welcome.h"
#include "engine/device/estimator.h"
#include "engine/plugins/plugin.h"
#include "engine/timing/policy_catalog.h"
#include "logformat/report/stats.h"
#include "logformat/report/summary.h"
#include "support/cores.h"
#include "support/options/run.h"
#include "support/shell_word.h"
#include "support/text.h"

namespace warpsight::cli {
namespace {

using RunCount = std::optional<std::uint64_t>;

constexpr std::uint64_t max_host_threads = 1024, max_sample_interval = 1U << 30;

std::uint64_t checked_count(const RunCount& count, std::string_view option, std::uint64_t otherwise,
                            std::uint64_t most = never) {
  if (!count) return otherwise;
  if (*count > 0 && *count <= most) return *count;
  throw InputError(
      fmt::format("{} must be {}", option, most == never ? "1 or more" : fmt::format("from 1 to {}", most)));
}

class RunCommand final : public Command {
 public:
  Syntax syntax() override { return given_.syntax(); }

  int run() override {
    if (!checkpoints_.prepare(given_)) return exit_success;
    check_log_options();
    prefer_huge_pages_for_heap();
    log::WriterOptions log_options = writer_options();
    Console console{given_.quiet};
    log_options.warn = [&console](const std::string& text) { console.tell("warning: " + text); };
    for (const plugins::Plugin& plugin : plugins::load(given_.plugin_files))
      plugins_.push_back({plugin.name, plugin.hash});
    if (given_.seed) given_.settings.push_back(fmt::format("seed={}", *given_.seed));
    config::ImportReport imported;
    const config::GpuConfig config = config::load(given_.gpus, given_.settings, &imported);
    for (const std::string& note : imported.all_notes()) console.tell(note);
    adopt(imported.run);
    checks_ = check_options(given_);
    device::DeviceOptions options = device_options(config);  // First, as a mistake in them is quicker to find.
    if (std::string notice = options.ideals.notice(); !notice.empty()) imported.warnings.push_back(std::move(notice));
    sys::System system{config, system_options(config)};
    device::Device device{system, std::move(options), console};
    if (!given_.detail.empty()) {
      const log::Range range = log::parse_range(given_.detail);
      system.gpu().set_detail(Moment{range.from}, Moment{range.to});
    }
    for (const std::string& condition : given_.breaks) log::check_break(condition, system.gpu().schema());
    std::optional<GpgpusimReport> report;
    if (wants_report()) report.emplace(system, console, !given_.checkpoint_interval.empty());
    checkpoints_.check(system, plugins_);
    const std::unique_ptr<Target> target =
        open_target({given_.words, join(given_.nvcc_flags, " "), device, given_.save_folder, given_.functional,
                     !given_.captures.empty()});
    if (device.stopped()) return exit_stopped;
    std::optional<capture::Capturers> capturers;
    if (!given_.captures.empty()) capturers.emplace(device, given_.captures, given_.words.front());

    start_ = std::chrono::steady_clock::now();
    // The name is chosen only now, since another run may have taken one while this one compiled.
    if (!given_.no_log && given_.log_path.empty()) given_.log_path = log::default_log_path(given_.words.front());
    std::unique_ptr<RemoteControl> control = open_control(device, console);
    const auto begin = [&](bool from_start) {
      if (from_start) warn_of_settings(device, imported);
      if (given_.gui) open_viewer();
      if (control != nullptr) control->start(given_.paused);
    };
    given_.no_log ? begin(true) : checkpoints_.open_log(device, given_.log_path, run_info(), log_options, begin);
    const int program_status = device.stopped() ? 0 : run_to_end(*target, device);
    console.make_way();
    checkpoints_.require_arrival();
    if (device.replaying()) return exit_stopped;
    const log::Status status = device.finish();
    control.reset();
    const std::string next_steps = checkpoints_.finish(status) + (capturers ? capturers->finish(status) : "");
    if (report && (status == log::Status::Finished || status == log::Status::Limited)) report->print_exit(status);
    if (!given_.quiet) summarize(device, status, next_steps);
    const bool is_wrong = status == log::Status::Failed || !system.checker().reports().all().empty();
    if (is_wrong && (checks_.thorough || given_.strict)) return exit_stopped;
    if (program_status != 0) return program_status;
    return status == log::Status::Failed || status == log::Status::Interrupted ? exit_stopped : exit_success;
  }

 private:
  void check_log_options() const {
    if (given_.words.empty())
      throw InputError(
          "`run` needs a TARGET: a command, a .cu file, a launch file, a capture or a trace; see `warpsight run "
          "--help`");
    if (given_.no_log &&
        (!given_.log_path.empty() || given_.gui || !given_.detail.empty() || given_.paused || !given_.breaks.empty()))
      throw InputError("--no-log cannot go with -o, --gui, --detail, --paused or --break");
    if (!given_.log_path.empty()) log::check_replaceable(given_.log_path, given_.words);
  }

  /// The command line wins over a gpgpusim.config.
  void adopt(const config::RunOptions& asked) {
    if (!given_.max_cycles && asked.max_cycles != 0) given_.max_cycles = asked.max_cycles;
    if (!given_.max_instructions && asked.max_instructions != 0) given_.max_instructions = asked.max_instructions;
    given_.functional = given_.functional || (asked.functional && given_.kernels.empty() && !given_.estimate);
    given_.cold_caches = given_.cold_caches || asked.cold_caches;
  }

  static void warn_of_settings(device::Device& device, const config::ImportReport& imported) {
    for (const std::string& text : imported.warnings) device.report(log::Message::Kind::Warning, text);
    const config::GpuConfig& config = device.system().config();
    if (config.policies.empty()) return;
    for (const auto& unused : timing::unused_policy_settings(config))
      device.report(log::Message::Kind::Warning, unused.second);
  }

  void open_viewer() const {
    start_detached({.words = {"warpsight", "view", std::filesystem::absolute(given_.log_path)},
                    .executable = own_executable(),
                    .input = Invocation::empty_input,
                    .output = STDERR_FILENO});
  }

  bool wants_report() const {
    if (given_.estimate && !given_.report.empty())
      throw InputError("--report has no way to mark an estimate, so it cannot go with --estimate");
    if (given_.report.empty() || lowercase(given_.report) == "gpgpusim") return !given_.report.empty();
    throw InputError(fmt::format("--report is \"{}\"; the only kind is gpgpusim", given_.report));
  }

  log::WriterOptions writer_options() const {
    log::WriterOptions options;
    options.sample_interval =
        checked_count(given_.sample_interval, "--sample-interval", options.sample_interval, max_sample_interval);
    if (given_.log_budget.empty()) return options;
    options.budget_bytes = parse_size(given_.log_budget).value_or(0);
    if (options.budget_bytes == 0)
      throw InputError(fmt::format("--log-budget needs a size such as 200MiB, not \"{}\"", given_.log_budget));
    return options;
  }

  sys::SystemOptions system_options(const config::GpuConfig& config) const {
    return {.gpu = {.threads = host_threads(),
                    .cold_caches = given_.cold_caches,
                    .address_maps = !given_.no_log && !given_.no_address_maps},
            .strict = given_.strict,
            .attributes = cuda::device_attributes(config),
            .checks = checks_};
  }

  device::DeviceOptions device_options(const config::GpuConfig& config) const {
    if (given_.functional && (!given_.kernels.empty() || given_.estimate)) {
      throw InputError(fmt::format("--functional times no kernel, so it cannot go with {}",
                                   given_.estimate ? "--estimate" : "--kernels"));
    }
    device::DefaultLaunchPolicy::Options timed{.functional = given_.functional,
                                               .always_warms = !given_.captures.empty()};
    if (!given_.kernels.empty()) timed.kernels = device::KernelSelection{join(given_.kernels, ",")};
    std::unique_ptr<device::LaunchPolicy> policy = std::make_unique<device::DefaultLaunchPolicy>(std::move(timed));
    if (given_.estimate) policy = std::make_unique<device::Estimator>(std::move(policy), config.sm.count);
    return {.policy = std::move(policy),
            .max_cycles = Moment{checked_count(given_.max_cycles, "--max-cycles", never)},
            .max_instructions = checked_count(given_.max_instructions, "--max-instructions", never),
            .max_kernels = checked_count(given_.max_kernels, "--max-kernels", never),
            .ideals = {given_.ideals, given_.ideal_launches}};
  }

  unsigned host_threads() const {
    // With more threads, each has so few SMs that waiting for the others costs more than it saves.
    constexpr unsigned most_by_default = 16;
    const auto threads = static_cast<unsigned>(
        checked_count(given_.threads, "--threads", std::min(usable_cores(), most_by_default), max_host_threads));
    return checks_.spans_blocks() ? 1 : threads;
  }

  log::RunInfo run_info() const {
    std::error_code ignored;
    const std::filesystem::path target = std::filesystem::path{given_.words.front()}.lexically_normal();
    return {.target = (target.has_filename() ? target : target.parent_path()).filename(),
            .host = {.command = checkpoints_.command(),
                     .directory = std::filesystem::current_path(ignored),
                     .build = build_name(),
                     .threads = host_threads()},
            .plugins = plugins_,
            .estimating = given_.estimate};
  }

  /// If the control socket cannot be made, that is only a warning, unless the run is to pause.
  std::unique_ptr<RemoteControl> open_control(device::Device& device, Console& console) const {
    if (given_.no_log) return nullptr;
    try {
      return std::make_unique<RemoteControl>(device, console, given_.log_path, run_info().target, given_.breaks);
    } catch (const std::runtime_error& error) {
      if (given_.paused || !given_.breaks.empty()) throw;
      console.tell(fmt::format("warning: `ps` and `ctl` will not find this run: {}", error.what()));
      return nullptr;
    }
  }

  /// A run that cannot go on still leaves a whole log, which says why.
  static int run_to_end(Target& target, device::Device& device) {
    try {
      return target.run();
    } catch (const InputError& error) {
      give_up(device, error);
      throw;
    } catch (const std::logic_error& broken_invariant) {
      give_up(device, broken_invariant);
      throw;
    }
  }

  static void give_up(device::Device& device, const std::exception& error) {
    device.system().recorder().add_message(log::Message::Kind::Fault, error.what());
    device.stop(log::Status::Failed);
    device.finish();
  }

  void summarize(const device::Device& device, log::Status status, const std::string& next_steps) const {
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    const std::uint64_t kernels = device.kernels_started(), estimated = device.kernels_estimated();
    const std::uint64_t untimed = kernels - device.kernels_timed() - estimated;
    const sys::System& system = device.system();
    // Untimed launches move the clock by a guess.
    const std::string about = estimated > 0 ? fmt::format(" ({} estimated), about", format_count(estimated)) : ",";
    const std::string time =
        untimed > 0 ? fmt::format(" ({} untimed) on {}", format_count(untimed), system.config().name)
                    : fmt::format("{} {} cycles ({:.1f} µs on {})", about, format_count(system.now()),
                                  system.gpu().steady_now() / system.config().clock.core_mhz, system.config().name);
    std::string text = checks_summary(system.checker());
    text += fmt::format("warpsight: {}: {} kernel{}{}, {} warp instructions, in {}\n", log::status_name(status),
                        format_count(kernels), kernels == 1 ? "" : "s", time,
                        format_count(system.clock().warp_instructions()),
                        seconds < 10 ? fmt::format("{:.2f} s", seconds) : format_duration(seconds));
    if (!given_.no_log)
      text += log::closing_summary(given_.log_path) +
              fmt::format("See it with: warpsight view {}\n", shell_word(given_.log_path));
    std::fputs((text + next_steps).c_str(), stderr);
  }

  RunArguments given_;
  check::Options checks_;
  Checkpoints checkpoints_;
  std::vector<log::PluginInfo> plugins_;
  std::chrono::steady_clock::time_point start_;
};

const Registration<RunCommand> run_registration{"run", "Simulate a CUDA program, a launch file, a capture or a trace"};

}  // namespace
}  // namespace warpsight::cli
