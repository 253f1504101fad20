#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "engine/cli/command.h"
#include "engine/cli/run/program_target.h"
#include "engine/device/kernel_selection.h"
#include "engine/explain/prover.h"
#include "engine/explain/report.h"
#include "engine/explain/runner.h"
#include "engine/explain/sample.h"
#include "logformat/analysis/text.h"
#include "logformat/remote/remote.h"
#include "logformat/report/stats.h"
#include "support/error.h"
#include "support/process.h"
#include "support/shell_word.h"
#include "support/text.h"

namespace warpsight::cli {
namespace {

using explain::Question;

/// A folder for one command's captures and logs, which goes with it.
class TemporaryFolder {
 public:
  TemporaryFolder() : path_(std::filesystem::temp_directory_path() / "warpsight-explain-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "cannot make " + path_);
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

std::shared_ptr<const sys::OpenRange> ranges_around(const log::Catalog& catalog, std::uint32_t id) {
  const log::RangeInfo* range = catalog.range(id);
  if (range == nullptr) return nullptr;
  return std::make_shared<sys::OpenRange>(sys::OpenRange{id, range->name, ranges_around(catalog, range->parent)});
}

bool has_code_for(const log::ProgramInfo& program, const log::Ideal& ideal) {
  return ideal.places.empty() ||
         std::ranges::any_of(program.instructions, [&](const log::InstructionInfo& instruction) {
           return ideal.is_for(program, instruction);
         });
}

class ExplainCommand final : public Command {
 public:
  Syntax syntax() override {
    return {{{"LOG", "", &path_, "A log that `run` made, with its program still in place", true},
             {"--yes", "", &yes_, "Agree to run the log's command, without being asked"},
             {"--json", "", &json_, "Print JSON"},
             {"--finding", "WHICH", &wanted_, "Measure only these findings, by number, rule or title"},
             {"--ideal", "CHANGE[@FILE:LINE]", &ideals_, "Measure this what-if in place of the findings, as for `run`"},
             {"--set", "KEY=VALUE", &settings_, "Measure what this setting would change, in place of the findings"},
             {"--kernels", "LIST", &kernels_, "Only these launches, or the findings about them, as for `run`"},
             {"--range", "FROM:TO", &range_text_, "Only the launches in these cycles"},
             {"--keep", "DIR", &kept_, "Keep both logs of each measurement here, and use its captures again"},
             {"--progress", "", &progress_, "Report progress on standard error in lines, for another program"}},
            {"warpsight explain add.h5 --yes", "warpsight explain add.h5 --yes --ideal l1_hits",
             "warpsight explain add.h5 --yes --set l1.latency=16 --keep what-if"}};
  }

  int run() override {
    const bool own_question = !ideals_.empty() || !settings_.empty();
    if (own_question && !wanted_.empty()) throw InputError("--finding cannot go with --ideal or --set");
    if (!range_text_.empty()) range_ = log::parse_range(range_text_);
    const std::optional<log::RemotePath> remote = log::split_remote(path_);
    log::Reader reader{remote ? path_ : std::filesystem::absolute(path_).string()};
    if (remote) return run_there(reader.catalog(), *remote);

    std::vector<explain::Verdict> verdicts;
    for (log::Finding& finding : own_question ? std::vector{what_if(reader.catalog())} : chosen_findings(reader))
      verdicts.push_back({std::move(finding)});
    try {
      if (!verdicts.empty()) measure(reader, verdicts);
    } catch (const explain::Cancelled&) {
      std::fputs("warpsight: cancelled\n", stderr);
      return exit_stopped;
    }
    fmt::print("{}", (json_ ? explain::verdicts_json : explain::verdicts_text)(verdicts, !kept_.empty()));
    const auto failed = [](const explain::Verdict& verdict) { return !verdict.measurement.problem.empty(); };
    return !verdicts.empty() && std::ranges::all_of(verdicts, failed) ? exit_failure : exit_success;
  }

 private:
  /// The timed ones that `--kernels` and `--range` leave.
  std::vector<std::uint32_t> chosen_launches(const log::Catalog& catalog) const {
    device::KernelSelection selection;
    if (!kernels_.empty()) selection = device::KernelSelection{join(kernels_, ",")};
    std::vector<std::uint32_t> ids;
    for (const log::LaunchRecord& launch : catalog.kernels) {
      const bool meant =
          selection.empty() || selection.includes(KernelId{launch.id}, {launch.mangled_name, launch.name},
                                                  ranges_around(catalog, launch.range).get());
      if (meant && launch.timed && launch.start_cycle < range_.to && launch.end.end_cycle > range_.from)
        ids.push_back(launch.id);
    }
    if (const auto unmatched = selection.unmatched(); !unmatched.empty())
      throw InputError(fmt::format("--kernels: no launch matches \"{}\"", unmatched[0]));
    return ids;
  }

  std::vector<log::Finding> chosen_findings(log::Reader& reader) const {
    const std::vector<log::Finding> all = log::find_findings(reader, range_);
    const std::vector<std::uint32_t> launches = chosen_launches(reader.catalog());
    const auto is_called = [&](const log::Finding& finding, const std::string& name) {
      return name == finding.rule || name == std::to_string(&finding - all.data() + 1) || name == finding.title;
    };
    for (const std::string& name : wanted_) {
      if (std::ranges::none_of(all, [&](const log::Finding& finding) { return is_called(finding, name); }))
        throw InputError(
            fmt::format("this log has no finding \"{}\"; `warpsight stats` lists those that it has", name));
    }
    std::vector<log::Finding> chosen;
    for (const log::Finding& finding : all) {
      const bool named =
          wanted_.empty() || std::ranges::any_of(wanted_, [&](auto& name) { return is_called(finding, name); });
      const auto is_chosen = [&](std::uint32_t id) { return std::ranges::binary_search(launches, id); };
      if (named && std::ranges::any_of(finding.launches, is_chosen)) chosen.push_back(finding);
    }
    return chosen;
  }

  log::Finding what_if(const log::Catalog& catalog) const {
    log::Finding own{.cure = {.settings = settings_}, .launches = chosen_launches(catalog)};
    if (own.launches.empty()) throw InputError("no launch here was timed, so there is nothing to measure");
    std::vector<bool> touched(catalog.programs.size(), !settings_.empty());
    for (const std::string& text : ideals_) {
      const log::Ideal& ideal = own.cure.ideals.emplace_back(log::parse_ideal(text));
      std::vector<bool> has(touched.size());
      for (std::size_t program = 0; program < has.size(); ++program) {
        has[program] = has_code_for(catalog.programs[program], ideal);
        touched[program] = touched[program] || has[program];
      }
      if (std::ranges::none_of(own.launches, [&](std::uint32_t id) { return has.at(catalog.kernel(id)->program); }))
        throw InputError(fmt::format(
            "--ideal \"{}\": no timed launch has code there; `warpsight stats --by line` lists the lines", text));
    }
    std::erase_if(own.launches, [&](std::uint32_t id) { return !touched.at(catalog.kernel(id)->program); });
    return own;
  }

  void require_agreement(const log::HostInfo& host) const {
    if (yes_) return;
    const std::string command = fmt::format("in {}:\n  {}\n", log::printable(shell_word(host.directory)),
                                            log::printable(shell_line(host.command)));
    if (isatty(STDIN_FILENO) == 0 || isatty(STDERR_FILENO) == 0) {
      throw InputError("measuring runs the log's command again, " + command +
                       "If you trust where the log came from, agree with --yes.");
    }
    fmt::print(stderr, "Measuring runs the log's command again, {}Run it? [y/N] ", command);
    std::string answer;
    std::getline(std::cin, answer);
    if (const std::string word = lowercase(trim(answer)); word != "y" && word != "yes")
      throw InputError("nothing was run");
  }

  void measure(log::Reader& reader, std::vector<explain::Verdict>& verdicts) const {
    const log::Catalog& catalog = reader.catalog();
    const log::HostInfo& host = catalog.run.host;
    if (host.command.empty()) throw InputError({path_}, "it does not record a command that could be run again");
    if (!std::filesystem::is_directory(host.directory)) {
      throw InputError(
          {path_},
          fmt::format("it was made in {}, which is not on this machine; run the program here, and explain that log",
                      log::printable(shell_word(host.directory))));
    }
    require_agreement(host);
    std::vector<Question> questions;
    for (const explain::Verdict& verdict : verdicts) {
      const log::Finding& finding = verdict.finding;
      questions.push_back({finding.cure, finding.launches,
                           finding.rule == "copies" ? Question::Method::Copies
                           : settings_.empty()      ? Question::Method::Sample
                                                    : Question::Method::Exact});
    }
    const TemporaryFolder temporary;
    const explain::ProofOptions options{own_executable(), build_name(),
                                        std::filesystem::absolute(kept_.empty() ? temporary.path() : kept_), range_,
                                        [this](double done, const std::string& doing) { show_progress(done, doing); }};
    std::filesystem::current_path(host.directory);
    const std::vector<explain::Measurement> measurements = explain::measure(reader, questions, options);
    if (!progress_ && isatty(STDERR_FILENO) != 0) std::fputs("\r\033[K", stderr);

    std::vector<std::uint32_t> timed;
    for (const log::LaunchRecord& launch : catalog.kernels) {
      if (launch.timed) timed.push_back(launch.id);
    }
    const double all_cycles = explain::cycles_of(catalog, timed, range_);
    for (std::size_t index = 0; index < verdicts.size(); ++index) {
      const log::Finding& finding = verdicts[index].finding;
      verdicts[index].measurement = measurements[index];
      verdicts[index].measured_share =
          measurements[index].cycles / (finding.share > 0 ? finding.cycles / finding.share : all_cycles);
    }
  }

  void show_progress(double done, const std::string& doing) const {
    constexpr std::size_t room = 70;
    if (progress_) {
      std::fputs(fmt::format("progress {:.3f} {}\n", done, log::printable(doing)).c_str(), stderr);
    } else if (isatty(STDERR_FILENO) != 0) {
      std::fputs(fmt::format("\r\033[K{:3.0f}%  {}", 100 * done, log::shortened(log::printable(doing), room)).c_str(),
                 stderr);
    }
  }

  /// The program is where its log is.
  int run_there(const log::Catalog& catalog, const log::RemotePath& remote) const {
    require_agreement(catalog.run.host);
    std::vector<std::string> words{command_line().begin() + 1, command_line().end()};
    std::ranges::replace(words, path_, remote.path);
    words.insert(words.begin() + 1, "--yes");
    throw std::system_error(become({.words = log::remote_command(remote.host, words)}), "cannot start ssh");
  }

  std::string path_, range_text_, kept_;
  std::vector<std::string> wanted_, ideals_, settings_, kernels_;
  bool yes_ = false, json_ = false, progress_ = false;
  log::Range range_;
};

const Registration<ExplainCommand> explain_registration{
    "explain", "Measure what each finding costs, by simulating again without its cause"};

}  // namespace
}  // namespace warpsight::cli
