#include "engine/explain/prover.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/explain/commands.h"
#include "engine/explain/gain.h"
#include "engine/explain/runner.h"
#include "support/error.h"
#include "support/fingerprint.h"
#include "support/text.h"

namespace warpsight::explain {
namespace {

namespace fs = std::filesystem;

/// Removes what it names, however its scope ends.
struct Scratch {
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

/// Modules that have one name are numbered as they are loaded, so a capture's PTX may have other names than the log's.
log::Cure with_files_of(const log::Catalog& capture, log::Cure cure, const log::Catalog& original,
                        const Sample& sample) {
  for (log::Ideal& ideal : cure.ideals) {
    const log::Ideal asked = ideal;
    for (const Sample::Pick& pick : sample.picks) {
      const auto partner = std::ranges::find(capture.kernels, original.kernel(pick.launch)->mangled_name,
                                             &log::LaunchRecord::mangled_name);
      if (asked.places.empty() || partner == capture.kernels.end()) continue;
      const log::ProgramInfo &old = *original.program_of(pick.launch), &same = *capture.program_of(partner->id);
      for (std::size_t index = 0; index < std::min(old.instructions.size(), same.instructions.size()); ++index) {
        const log::InstructionInfo& instruction = same.instructions[index];
        if (!asked.is_for(old, old.instructions[index]) || ideal.is_for(same, instruction)) continue;
        ideal.places.push_back({same.file_of(instruction.ptx), instruction.ptx.line});
      }
    }
  }
  return cure;
}

class Prover {
 public:
  Prover(log::Reader& reader, const ProofOptions& options, std::size_t questions)
      : reader_(reader),
        catalog_(reader.catalog()),
        options_(options),
        scratch_{options.folder / fmt::format("scratch-{}", getpid())},
        commands_(catalog_, scratch_.path),
        runner_(options.simulator, scratch_.path / "output.txt"),
        steps_(1 + 2 * static_cast<double>(questions)) {
    fs::create_directories(scratch_.path);
    // A live log changes all the time, but its launches do not.
    const auto written = catalog_.live() ? 0 : fs::last_write_time(reader.path()).time_since_epoch().count();
    stamp_ =
        fmt::format("{} {} {} {}", options.build, written, join(catalog_.run.host.command), commands_.files_stamp());
    if (catalog_.live()) stamp_ += std::to_string(getpid());
  }

  /// One run of the program, which times nothing, makes all the captures.
  void capture(const std::vector<Question>& questions, const std::vector<Sample>& samples) {
    std::set<std::string> wanted;
    std::uint32_t last = 0;
    for (std::size_t index = 0; index < questions.size(); ++index) {
      const Sample& sample = samples[index];
      if (!uses_capture(questions[index]) || sample.picks.empty() || is_captured(sample)) continue;
      wanted.insert(id_list(sample.timed) + '=' + capture_of(sample).string());
      last = std::max(last, sample.timed.back());
    }
    if (!wanted.empty()) {
      runner_.run(commands_.capturing({wanted.begin(), wanted.end()}, last),
                  [&](const log::RunStatus*) { options_.progress(0, "Running the program up to its launches"); });
    }
    step_ = 1;
  }

  Measurement answer(const Question& question, const Sample& sample) {
    Measurement measurement;
    for (const Sample::Pick& pick : sample.picks) measurement.simulated.push_back(pick.launch);
    const double first_step = std::exchange(next_question_, next_question_ + 2);
    if (sample.picks.empty()) measurement.problem = "none of its launches ran to its end";
    // A kernel that talks to the host while it runs cannot do so in a capture.
    for (const bool from_capture : {true, false}) {
      if (sample.picks.empty() || (from_capture && !(uses_capture(question) && is_captured(sample)))) continue;
      step_ = first_step;
      try {
        compare(question, sample, from_capture, measurement);
        measurement.problem.clear();
        break;
      } catch (const RunFailure& failure) {
        measurement = {failure.what(), measurement.simulated};
      }
    }
    return measurement;
  }

 private:
  bool uses_capture(const Question& question) const {
    return question.method != Question::Method::Exact && commands_.can_capture();
  }
  fs::path name_for(const char* kind, const std::string& contents) const {
    return options_.folder / fmt::format("{}-{}", kind, fingerprint_of_text(stamp_ + contents).substr(0, 10));
  }
  fs::path capture_of(const Sample& sample) const { return name_for("launches", id_list(sample.timed)); }
  bool is_captured(const Sample& sample) const { return fs::exists(capture_of(sample) / "capture.pack"); }

  void compare(const Question& question, const Sample& sample, bool from_capture, Measurement& measurement) {
    const auto timed = static_cast<std::size_t>(std::ranges::count(catalog_.kernels, true, &log::LaunchRecord::timed));
    const bool whole =
        !commands_.can_select() || (sample.timed.size() == timed && catalog_.status == log::Status::Finished);
    const Words words = from_capture ? commands_.from_capture(capture_of(sample))
                        : whole      ? commands_.whole()
                                     : commands_.timing_only(sample.timed);
    std::set<std::string> kernels;
    for (const Sample::Pick& pick : sample.picks) kernels.insert(catalog_.kernel(pick.launch)->mangled_name);

    const auto run_unchanged = [&] {
      measurement.log_before = simulate("unchanged", words, sample.timed.size(), "Simulating the launches unchanged");
    };
    log::Cure cure = question.cure;
    if (from_capture) {
      run_unchanged();
      cure = with_files_of(log::Reader{measurement.log_before}.catalog(), cure, catalog_, sample);
    }
    measurement.log_after = simulate("what-if", with_cure(words, cure, {kernels.begin(), kernels.end()}),
                                     sample.timed.size(), "Simulating with " + question.cure.description());
    log::Reader after{measurement.log_after};
    for (const log::Message& message : after.catalog().messages) {
      if (message.text.starts_with("--ideal")) measurement.notes.push_back(message.text + '.');
    }
    if (!from_capture && whole && is_same_run(after)) {
      measurement.log_before = reader_.path();
      return work_out_gain(catalog_, options_.range, question, sample, {reader_}, {after}, measurement);
    }
    if (!from_capture) run_unchanged();
    log::Reader before{measurement.log_before};
    work_out_gain(catalog_, options_.range, question, sample, {before, from_capture}, {after, from_capture},
                  measurement);
  }

  /// Whether the log itself is what the command would give today: the same simulator ran the same instructions.
  bool is_same_run(log::Reader& after) const {
    const auto issued = [](log::Reader& reader) {
      return reader.layout().sum(reader.totals().counts, "sm.warp_instructions");
    };
    return catalog_.run.host.build == options_.build && !catalog_.live() && issued(reader_) == issued(after) &&
           catalog_.run.plugins.empty() && !commands_.has_gpu_file();
  }

  /// Returns the log's path. It gets that name only once it is whole.
  std::string simulate(const char* kind, Words words, std::size_t launches, const std::string& doing) {
    const fs::path log = name_for(kind, commands_.identity_of(words)) += ".h5", draft = scratch_.path / "run.h5";
    const double step = step_++;
    if (fs::exists(log)) return log;
    fs::remove(draft);
    words.insert(words.begin(), {"-o", draft});
    std::set<std::uint32_t> seen;
    double done = 0;
    const int status = runner_.run(words, [&](const log::RunStatus* run) {
      if (run != nullptr && run->blocks != 0) {
        seen.insert(run->kernel);
        const double within = static_cast<double>(run->blocks_done) / static_cast<double>(run->blocks);
        const std::size_t passed = launches == catalog_.kernels.size() ? run->kernel : seen.size() - 1;
        done = std::clamp((static_cast<double>(passed) + within) / static_cast<double>(launches), done, 1.0);
      }
      options_.progress((step + done) / steps_, doing);
    });
    // The program's own status does not matter: it may well complain of being stopped.
    const log::Status ending = fs::exists(draft) ? log::Reader{draft}.catalog().status : log::Status::Failed;
    if (ending != log::Status::Finished && ending != log::Status::Limited)
      throw RunFailure(fmt::format("the run ended with status {}: {}", status, runner_.last_words()));
    fs::rename(draft, log);
    return log;
  }

  log::Reader& reader_;
  const log::Catalog& catalog_;
  const ProofOptions& options_;
  Scratch scratch_;
  Commands commands_;
  Runner runner_;
  std::string stamp_;
  double steps_, step_ = 0, next_question_ = 1;
};

}  // namespace

std::vector<Measurement> measure(log::Reader& reader, const std::vector<Question>& questions,
                                 const ProofOptions& options) {
  std::vector<Sample> samples;
  samples.reserve(questions.size());
  for (const Question& question : questions) samples.push_back(sample_for(reader.catalog(), question, options.range));
  Prover prover{reader, options, questions.size()};
  prover.capture(questions, samples);
  std::vector<Measurement> measurements;
  measurements.reserve(questions.size());
  for (std::size_t index = 0; index < questions.size(); ++index)
    measurements.push_back(prover.answer(questions[index], samples[index]));
  return measurements;
}

}  // namespace warpsight::explain
