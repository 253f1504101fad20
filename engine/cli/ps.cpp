#include <fmt/core.h>

#include "engine/cli/command.h"
#include "logformat/analysis/text.h"
#include "logformat/remote/control.h"
#include "logformat/report/json.h"
#include "support/text.h"

namespace warpsight::cli {
namespace {

std::string clock_time(double seconds) {
  if (seconds < 0) return "-";
  const auto whole = static_cast<std::uint64_t>(seconds);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string runs_text(const std::vector<log::RunStatus>& runs) {
  if (runs.empty()) return "No live runs.\n";
  log::TextTable table{"rlllrrrrrl"};
  table.add({"pid", "program", "status", "kernel", "blocks", "cycle", "cycles/s", "elapsed", "kernel left", "log"});
  for (const log::RunStatus& run : runs) {
    const bool idle = run.kernel == log::none;
    table.add({std::to_string(run.process), run.target, std::string{log::status_name(run.status)},
               idle ? "-" : fmt::format("{} {}", run.kernel, run.kernel_name),
               idle ? "-" : fmt::format("{}/{}", run.blocks_done, run.blocks), format_count(run.cycle),
               log::format_number(run.cycles_per_second), clock_time(run.seconds), clock_time(run.seconds_left),
               run.log});
  }
  return table.text();
}

std::string runs_json(const std::vector<log::RunStatus>& runs) {
  log::JsonWriter json{2};
  json.begin_array();
  for (const log::RunStatus& run : runs) {
    json.begin_object();
    json.field("log", run.log);
    json.field("program", run.target);
    json.field("pid", run.process);
    json.field("status", log::status_name(run.status));
    json.field("cycle", run.cycle);
    run.kernel == log::none ? json.field("kernel", nullptr) : json.field("kernel", run.kernel);
    json.field("kernel_name", run.kernel_name);
    json.field("blocks_done", run.blocks_done);
    json.field("blocks", run.blocks);
    json.field("seconds", run.seconds);
    json.field("cycles_per_second", run.cycles_per_second);
    json.field("instructions_per_second", run.instructions_per_second);
    run.seconds_left < 0 ? json.field("seconds_left", nullptr) : json.field("seconds_left", run.seconds_left);
    json.field("detail", run.detail);
    json.field("pause_reason", run.pause_reason);
    json.list("breaks", run.breaks);
    json.end();
  }
  json.end();
  return json.take();
}

class PsCommand final : public Command {
 public:
  Syntax syntax() override {
    return {{{"HOST", "", &host_, "List another machine's, through ssh"}, {"--json", "", &json_, "Print JSON"}},
            {"warpsight ps", "warpsight ps server"}};
  }

  int run() override {
    const std::size_t colon = host_.find(':');
    std::vector<log::RunStatus> runs = log::list_runs(host_.substr(0, colon));
    if (colon != std::string::npos) {  // HOST:PATH keeps the logs that are at or under PATH.
      const std::string path = host_.substr(host_.compare(colon + 1, 2, "~/") == 0 ? colon + 2 : colon + 1);
      std::erase_if(runs, [&](const log::RunStatus& run) { return run.log.find(path, colon) == std::string::npos; });
    }
    fmt::print("{}", json_ ? runs_json(runs) : runs_text(runs));
    return exit_success;
  }

 private:
  std::string host_;
  bool json_ = false;
};

const Registration<PsCommand> ps_registration{"ps", "List your live runs"};

}  // namespace
}  // namespace warpsight::cli
