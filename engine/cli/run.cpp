#include <fmt/core.h>

#include <chrono>

#include "engine/cli/command.h"
#include "engine/cli/run/console.h"
#include "engine/cli/run/gpgpusim_report.h"
#include "engine/cli/run/huge_heap.h"
#include "engine/cli/run/program_target.h"
#include "engine/cli/run/remote_control.h"
#include "engine/config/load.h"
#include "engine/cuda/server/welcome.h"
#include "engine/plugins/plugin.h"
#include "engine/timing/policy_catalog.h"
#include "logformat/report/stats.h"
#include "logformat/report/summary.h"
#include "support/cores.h"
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
  Syntax syntax() override {
    return {
        .options =
            {
                {"--gpu", "NAME|FILE", &gpus_,
                 "A preset (default h100), a GPU file or a gpgpusim.config; later ones override earlier ones"},
                {"--set", "KEY=VALUE", &settings_, "Override one setting"},
                plugin_option(plugin_files_),
                {"-o,--output", "LOG.h5", &log_path_, "The log (default: TARGET's name + .h5, numbered if taken)"},
                {"--no-log", "", &no_log_, "Write no log"},
                {"--threads", "N", &threads_,
                 "Host threads (default: one for each core, up to 16); never changes a result"},
                {"--sample-interval", "N", &sample_interval_, "Cycles per sample (default 256)"},
                {"--log-budget", "SIZE", &log_budget_, "The log gets coarser to stay near this size (default 2 GiB)"},
                {"--cold-caches", "", &cold_caches_, "Empty all caches before each launch, as the profiler does"},
                {"--functional", "", &functional_, "Results only, with no timing"},
                {"--kernels", "LIST", &kernels_, "Time only these launches: ids, ranges such as 3-7, or names"},
                {"--detail", "FROM:TO", &detail_,
                 "Also record each warp instruction and memory request in these cycles"},
                {"--max-cycles", "N", &max_cycles_, "End at this cycle"},
                {"--max-instructions", "N", &max_instructions_, "End after this many warp instructions"},
                {"--max-kernels", "N", &max_kernels_, "End after this many launches"},
                {"--report", "gpgpusim", &report_, "Also print GPGPU-Sim's statistics lines after each kernel"},
                {"--strict", "", &strict_, "An overrun that a real GPU would hide is a fault"},
                {"--paused", "", &paused_, "Wait at cycle 0 for `warpsight ctl` or the viewer"},
                {"--break", "CONDITION", &breaks_,
                 "Pause at a cycle, at `kernel ID` or `kernel NAME`, or when a formula holds"},
                {"--gui", "", &gui_, "Open the viewer on the live log"},
                {"--quiet", "", &quiet_, "No progress line or summary"},
                {"--save-to", "DIR", &save_folder_, "Where a launch file's `save` arrays go (default: beside it)"},
                {"--nvcc", "FLAGS", &nvcc_flags_, "More flags for compiling a .cu file"},
                allow_option(),
            },
        .examples = {"warpsight run -o add.h5 add.cu",
                     "warpsight run --set l2.size=25MiB --kernels 3-7 ./solver input.txt",
                     "warpsight run --max-cycles 10000 samples/tour/tour.toml"},
        .rest = &words_,
        .rest_name = "TARGET [ARGS...]"};
  }

  int run() override {
    check_log_options();
    prefer_huge_pages_for_heap();
    log::WriterOptions log_options = writer_options();
    Console console{quiet_};
    log_options.warn = [&console](const std::string& text) { console.tell("warning: " + text); };
    for (const plugins::Plugin& plugin : plugins::load(plugin_files_)) plugins_.push_back({plugin.name, plugin.hash});
    config::ImportReport imported;
    const config::GpuConfig config = config::load(gpus_, settings_, &imported);
    for (const std::string& note : imported.all_notes()) console.tell(note);
    adopt(imported.run);
    device::Device device{config, device_options(config), console};
    if (!detail_.empty()) {
      const log::Range range = log::parse_range(detail_);
      device.gpu().set_detail(range.from, range.to);
    }
    for (const std::string& condition : breaks_) log::check_break(condition, device.gpu().schema());
    std::optional<GpgpusimReport> report;
    if (wants_report()) report.emplace(device, console);
    const std::unique_ptr<Target> target = open_target({words_, join(nvcc_flags_, " "), device, save_folder_});
    if (device.stopped()) return exit_stopped;

    start_ = std::chrono::steady_clock::now();
    // Only now, since another run may have taken a name while this one compiled.
    if (!no_log_ && log_path_.empty()) log_path_ = log::default_log_path(words_.front());
    std::unique_ptr<RemoteControl> control = open_control(device, console);
    if (!no_log_) device.open_log(log_path_, run_info(), log_options);
    for (const std::string& text : imported.warnings) device.report(log::Message::Kind::Warning, text);
    if (!config.policies.empty()) {
      for (const auto& unused : timing::unused_policy_settings(config))
        device.report(log::Message::Kind::Warning, unused.second);
    }
    if (gui_)
      cuda::start_detached({own_executable(), {"warpsight", "view", std::filesystem::absolute(log_path_)}, {}, true});
    if (control != nullptr) control->start(paused_);
    const int program_status = device.stopped() ? 0 : run_to_end(*target, device);
    console.make_way();
    const log::Status status = device.finish();
    control.reset();
    if (report && (status == log::Status::Finished || status == log::Status::Limited)) report->print_exit(status);
    if (!quiet_) summarize(device, status);
    if (program_status != 0) return program_status;
    return status == log::Status::Failed || status == log::Status::Interrupted ? exit_stopped : exit_success;
  }

 private:
  void check_log_options() const {
    if (words_.empty())
      throw InputError(
          "`run` needs a TARGET: a command, a .cu file, a launch file or a trace; see `warpsight run --help`");
    if (no_log_ && (!log_path_.empty() || gui_ || !detail_.empty() || paused_ || !breaks_.empty()))
      throw InputError("--no-log cannot go with -o, --gui, --detail, --paused or --break");
    if (!log_path_.empty()) log::check_replaceable(log_path_, words_);
  }

  /// The command line wins over a gpgpusim.config.
  void adopt(const config::RunOptions& asked) {
    if (!max_cycles_ && asked.max_cycles != 0) max_cycles_ = asked.max_cycles;
    if (!max_instructions_ && asked.max_instructions != 0) max_instructions_ = asked.max_instructions;
    functional_ = functional_ || (asked.functional && kernels_.empty());
    cold_caches_ = cold_caches_ || asked.cold_caches;
  }

  bool wants_report() const {
    if (report_.empty() || lowercase(report_) == "gpgpusim") return !report_.empty();
    throw InputError(fmt::format("--report is \"{}\"; the only kind is gpgpusim", report_));
  }

  log::WriterOptions writer_options() const {
    log::WriterOptions options;
    options.sample_interval =
        checked_count(sample_interval_, "--sample-interval", options.sample_interval, max_sample_interval);
    if (log_budget_.empty()) return options;
    options.budget_bytes = parse_size(log_budget_).value_or(0);
    if (options.budget_bytes == 0)
      throw InputError(fmt::format("--log-budget needs a size such as 200MiB, not \"{}\"", log_budget_));
    return options;
  }

  device::DeviceOptions device_options(const config::GpuConfig& config) const {
    if (functional_ && !kernels_.empty())
      throw InputError("--functional times no kernel, so it cannot go with --kernels");
    return {.gpu = {.threads = host_threads(), .cold_caches = cold_caches_},
            .functional = functional_,
            .strict = strict_,
            .attributes = cuda::device_attributes(config),
            .kernels = kernels_.empty() ? device::Selection{} : device::Selection{join(kernels_, ",")},
            .max_cycles = checked_count(max_cycles_, "--max-cycles", never),
            .max_instructions = checked_count(max_instructions_, "--max-instructions", never),
            .max_kernels = checked_count(max_kernels_, "--max-kernels", never)};
  }

  unsigned host_threads() const {
    // Beyond this, each has too few SMs to be worth a window's hand-over.
    constexpr unsigned most_by_default = 16;
    return static_cast<unsigned>(
        checked_count(threads_, "--threads", std::min(usable_cores(), most_by_default), max_host_threads));
  }

  log::RunInfo run_info() const {
    std::error_code ignored;
    const std::filesystem::path target = std::filesystem::path{words_.front()}.lexically_normal();
    return {.target = (target.has_filename() ? target : target.parent_path()).filename(),
            .host = {.command = command_line(),
                     .directory = std::filesystem::current_path(ignored),
                     .build = build_name(),
                     .threads = host_threads()},
            .plugins = plugins_};
  }

  /// A run that nobody has asked to steer can do without.
  std::unique_ptr<RemoteControl> open_control(device::Device& device, Console& console) const {
    if (no_log_) return nullptr;
    try {
      return std::make_unique<RemoteControl>(device, console, log_path_, run_info().target, breaks_);
    } catch (const std::runtime_error& error) {
      if (paused_ || !breaks_.empty()) throw;
      console.tell(fmt::format("warning: `ps` and `ctl` will not find this run: {}", error.what()));
      return nullptr;
    }
  }

  /// A run that cannot go on still leaves a whole log, which says why.
  static int run_to_end(Target& target, device::Device& device) {
    try {
      return target.run();
    } catch (const InputError& error) {
      if (log::Writer* writer = device.writer())
        writer->add_message({log::Message::Kind::Fault, device.now(), error.what()});
      device.stop(log::Status::Failed);
      device.finish();
      throw;
    }
  }

  void summarize(const device::Device& device, log::Status status) const {
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    const std::uint64_t kernels = device.kernels_started(), untimed = kernels - device.kernels_timed();
    // Untimed launches move the clock by a guess.
    const std::string time =
        untimed > 0
            ? fmt::format(" ({} untimed) on {}", format_count(untimed), device.config().name)
            : fmt::format(", {} cycles ({:.1f} µs on {})", format_count(device.now()),
                          static_cast<double>(device.now()) / device.config().clock.core_mhz, device.config().name);
    std::string text =
        fmt::format("warpsight: {}: {} kernel{}{}, {} warp instructions, in {}\n", log::status_name(status),
                    format_count(kernels), kernels == 1 ? "" : "s", time, format_count(device.warp_instructions()),
                    seconds < 10 ? fmt::format("{:.2f} s", seconds) : format_duration(seconds));
    if (!no_log_)
      text += log::closing_summary(log_path_) + fmt::format("See it with: warpsight view {}\n", shell_word(log_path_));
    std::fputs(text.c_str(), stderr);
  }

  std::vector<std::string> words_, gpus_, settings_, kernels_, nvcc_flags_, breaks_, plugin_files_;
  std::vector<log::PluginInfo> plugins_;
  std::string log_path_, log_budget_, report_, detail_, save_folder_;
  RunCount threads_, sample_interval_, max_cycles_, max_instructions_, max_kernels_;
  bool no_log_ = false, cold_caches_ = false, functional_ = false, strict_ = false, gui_ = false, quiet_ = false;
  bool paused_ = false;
  std::chrono::steady_clock::time_point start_;
};

const Registration<RunCommand> run_registration{"run", "Simulate a CUDA program, a launch file or a trace"};

}  // namespace
}  // namespace warpsight::cli
