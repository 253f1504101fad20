#include "engine/explain/report.h"

#include <fmt/core.h>

#include "logformat/analysis/text.h"
#include "logformat/report/json.h"
#include "support/shell_word.h"

namespace warpsight::explain {
namespace {

std::string what_ran(const Verdict& verdict) {
  const Measurement& measurement = verdict.measurement;
  const std::size_t ran = measurement.simulated.size(), all = verdict.finding.launches.size();
  const std::string launches =
      all == 1    ? "its launch took"
      : ran < all ? fmt::format("{} of its {} launches took", ran, log::format_number(static_cast<double>(all)))
                  : fmt::format("its {} launches took", log::format_number(static_cast<double>(all)));
  return fmt::format("With {}, {} {} cycles in place of {}.", verdict.finding.cure.description(), launches,
                     log::format_number(measurement.cycles_after), log::format_number(measurement.cycles_before));
}

void write_verdict(log::JsonWriter& json, const Verdict& verdict, bool kept) {
  const auto optional = [&](const char* name, const auto& value, bool has) {
    has ? json.field(name, value) : json.field(name, nullptr);
  };
  const log::Finding& finding = verdict.finding;
  const Measurement& measurement = verdict.measurement;
  const bool measured = measurement.problem.empty();
  json.begin_object();
  if (!finding.rule.empty()) {
    json.field("rule", finding.rule);
    json.field("kernel", finding.kernel);
    optional("file", finding.file, !finding.file.empty());
    optional("line", finding.line, !finding.file.empty());
    json.field("text", finding.title + ". " + finding.text + ' ' + finding.advice);
    json.count("cycles", std::floor(finding.cycles));
    json.field("share", finding.share);
    json.field("cut_short", finding.cut_short);
  }
  json.field("cure", finding.cure.description());
  json.field("measured_share", verdict.measured_share);
  json.key("measured_cycles").value(std::round(measurement.cycles));
  json.field("gain", measurement.gain);
  json.list("simulated_launches", measurement.simulated);
  json.count("cycles_before", measurement.cycles_before);
  json.count("cycles_after", measurement.cycles_after);
  optional("summary", measured ? what_ran(verdict) : "", measured);
  optional("log_before", measurement.log_before, kept && measured);
  optional("log_after", measurement.log_after, kept && measured);
  optional("problem", measurement.problem, !measured);
  json.list("notes", measurement.notes);
  json.end();
}

}  // namespace

std::string verdicts_text(const std::vector<Verdict>& verdicts, bool kept) {
  if (verdicts.empty()) return "Nothing stands out in this log, so there is nothing to measure.\n";
  std::string text;
  for (const Verdict& verdict : verdicts) {
    const log::Finding& finding = verdict.finding;
    const Measurement& measurement = verdict.measurement;
    const bool own = finding.rule.empty();
    const auto say = [&](const std::string& line) { text += (own ? "" : "   ") + log::printable(line) + '\n'; };
    if (!own)
      text += fmt::format("{}. {} ({})\n", &verdict - verdicts.data() + 1, log::printable(finding.title), finding.rule);
    const std::string estimate = own ? "" : "; the estimate was " + log::format_percent(finding.share);
    if (!measurement.problem.empty()) {
      say("Not measured: " + measurement.problem + estimate + '.');
      continue;
    }
    say(fmt::format("Measured: {} {} of kernel time{}.", verdict.measured_share < 0 ? "loses" : "saves",
                    log::format_percent(std::abs(verdict.measured_share)), estimate));
    say(what_ran(verdict));
    for (const std::string& note : measurement.notes) say(note);
    if (kept)
      say(fmt::format("See both with: warpsight view {} {}", shell_word(measurement.log_before),
                      shell_word(measurement.log_after)));
  }
  return text;
}

std::string verdicts_json(const std::vector<Verdict>& verdicts, bool kept) {
  log::JsonWriter json{3};
  json.begin_object();
  json.key("findings").begin_array();
  for (const Verdict& verdict : verdicts) {
    if (!verdict.finding.rule.empty()) write_verdict(json, verdict, kept);
  }
  json.end();
  if (!verdicts.empty() && verdicts[0].finding.rule.empty()) write_verdict(json.key("what_if"), verdicts[0], kept);
  json.end();
  return json.take();
}

}  // namespace warpsight::explain
