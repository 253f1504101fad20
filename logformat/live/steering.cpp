#include "logformat/live/steering.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "logformat/analysis/text.h"
#include "logformat/live/breaks.h"
#include "logformat/live/registry.h"
#include "support/shell_word.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

using SteadyTime = std::chrono::steady_clock::time_point;

constexpr Milliseconds poll_period{5};
constexpr Milliseconds status_period{250};
constexpr Milliseconds heartbeat_period{5000};
constexpr std::size_t most_clients = 64;
constexpr std::uint64_t no_cycle = Range{}.to;

/// What a client waits for before it gets its answer.
enum class Await : std::uint8_t { Request, Publication, Pause, End };

struct Client {
  Socket channel;
  std::string request;
  Await await = Await::Request;
};

double seconds_between(SteadyTime from, SteadyTime to) { return std::chrono::duration<double>(to - from).count(); }

}  // namespace

class Steering::State final : public WriterObserver {
 public:
  State(const std::string& log_path, const RunInfo& info, const Schema& schema, SteeredRun& run)
      : run_(run),
        status_{std::filesystem::absolute(log_path).lexically_normal().string(), info.target, process_id()},
        entry_(std::in_place, status_),
        breaks_(schema, info.chip.core_hz) {}

  ~State() {
    for (const BreakInfo& left : shown_.breaks) {
      if (!left.warning.empty()) run_.tell("break " + left.condition + " never paused the run: " + left.warning);
    }
    // Those who have connected get an answer, and whoever asks next no longer finds the run.
    accept_clients();
    entry_.reset();
    for (const Await await : {Await::Request, Await::Publication, Await::Pause, Await::End})
      answer(await, "the run has ended");
  }

  void watch(Writer& writer) {
    writer_ = &writer;
    writer.set_observer(*this);
  }

  Await carry_out(std::string_view text) {
    text = trim(text);
    const std::string verb = lowercase(text.substr(0, text.find(' ')));
    const std::string argument{trim(text.substr(verb.size()))};
    if (verb == "step") return step(argument);
    if (verb == "detail") return switch_detail(argument);
    if (verb == "break") {
      breaks_.add(argument, status_.cycle);
      breaks_changed_ = true;
      return Await::Publication;
    }
    if (verb == "clear") {
      argument.empty() ? breaks_.clear() : breaks_.remove(argument);
      breaks_changed_ = true;
      return Await::Publication;
    }
    const std::vector<std::string> verbs{"pause", "resume", "step", "next", "stop", "detail", "break", "clear"};
    if (std::find(verbs.begin(), verbs.end(), verb) == verbs.end()) {
      throw InputError(fmt::format("there is no command \"{}\"; choose one of: {}", verb, join(verbs)));
    }
    if (!argument.empty()) throw InputError(fmt::format("`{}` takes no argument", verb));
    if (verb == "stop") {
      stopping_ = true;
      return Await::End;
    }
    pause_cycle_ = verb == "pause" ? status_.cycle : no_cycle;
    pause_at_launch_ = verb == "next";
    if (verb != "pause") status_.pause_reason.clear();
    if (verb == "resume") answer(Await::Pause, "resumed by another request");
    return verb == "resume" ? Await::Publication : Await::Pause;
  }

  std::optional<std::uint64_t> attend(std::uint64_t cycle) {
    status_.cycle = cycle;
    const SteadyTime now = std::chrono::steady_clock::now();
    if (now - polled_ >= poll_period) {
      polled_ = now;
      hear_clients(Milliseconds{0});
    }
    while (!stopping_) {
      if (const std::optional<std::string> hit = breaks_.take_hit(cycle)) {
        pause_cycle_ = cycle;
        status_.pause_reason = "break " + *hit;
        breaks_changed_ = true;
      }
      if (cycle < pause_cycle_) break;
      wait_paused();
    }
    if (stopping_) return {};
    if (status_.status == Status::Paused) show(Status::Running);
    if (now - published_ >= status_period || waits_for(Await::Publication) || breaks_changed_) publish();
    return std::min(pause_cycle_, breaks_.next_check(cycle, writer_->interval()));
  }

  void on_kernel(const KernelInfo& kernel) override {
    breaks_changed_ |= breaks_.on_kernel(kernel);
    kernel_names_[kernel.id] = LaunchRecord{kernel}.short_name();
    if (!std::exchange(pause_at_launch_, false)) return;
    pause_cycle_ = kernel.start_cycle;
    status_.pause_reason = fmt::format("launch {}, {}", kernel.id, kernel_names_[kernel.id]);
  }

  void on_sample(CountsView counts, std::uint64_t cycles, double slowness) override {
    breaks_.on_sample(counts, cycles, slowness);
  }

 private:
  Await step(const std::string& argument) {
    const std::optional<std::uint64_t> cycles = parse_cycles(argument);
    if (!cycles) throw InputError(fmt::format("`step` needs a whole number of cycles, not \"{}\"", argument));
    // A step that is asked for during another adds to it.
    const std::uint64_t from = pause_cycle_ == no_cycle ? status_.cycle : std::max(pause_cycle_, status_.cycle);
    pause_cycle_ = from + std::min(*cycles, no_cycle - 1 - from);
    status_.pause_reason.clear();
    return Await::Pause;
  }

  Await switch_detail(const std::string& argument) {
    if (argument != "on" && argument != "off") throw InputError("`detail` needs `on` or `off`");
    status_.detail = argument == "on";
    run_.record_detail(status_.detail);
    return Await::Publication;
  }

  void wait_paused() {
    if (status_.status != Status::Paused) {
      pause_cycle_ = status_.cycle;
      pause_at_launch_ = false;
      run_.prepare_pause();
      show(Status::Paused);
      if (!waits_for(Await::Pause))
        run_.tell(description() + "; go on with `warpsight ctl " + shell_word(status_.log) + " resume`");
    } else if (std::chrono::steady_clock::now() - published_ >= heartbeat_period) {
      show(Status::Paused);
    }
    if (waits_for(Await::Publication) || breaks_changed_) publish();
    answer(Await::Pause, description());
    hear_clients(status_period);
    stopping_ |= run_.must_stop();
    if (!stopping_ && run_.program_failed()) {
      run_.tell("the program has failed, so the pause is over");
      carry_out("clear");
      carry_out("resume");
    }
  }

  /// Puts the breaks and the reason for a pause into the log, for the viewer. Returns whether they have changed.
  bool log_steering(Status status) {
    SteeringInfo now{shown_.breaks, status == Status::Paused ? status_.pause_reason : ""};
    if (std::exchange(breaks_changed_, false))
      now.breaks = breaks_.describe(breaks_.names_kernels() ? run_.loaded_kernels() : std::vector<std::string>{});
    if (now == shown_) return false;
    for (const BreakInfo& condition : now.breaks) {
      const auto old = std::ranges::find(shown_.breaks, condition.condition, &BreakInfo::condition);
      if (!condition.warning.empty() && (old == shown_.breaks.end() || old->warning.empty()))
        run_.tell("break " + condition.condition + " may never pause the run: " + condition.warning);
    }
    writer_->set_steering(shown_ = std::move(now));
    return true;
  }

  void show(Status status) {
    log_steering(status);
    writer_->commit(status_.cycle, status);
    if (std::exchange(status_.status, status) != status) {
      measured_ = {std::chrono::steady_clock::now(), status_.cycle, run_.progress().warp_instructions};
      status_.kernel = none;  // The estimate of the time left must not count the pause.
    }
    publish();
  }

  std::string description() const {
    std::string text = fmt::format("{} at cycle {}", status_name(status_.status), format_count(status_.cycle));
    if (status_.status == Status::Paused && !status_.pause_reason.empty()) text += " (" + status_.pause_reason + ')';
    if (status_.detail) text += ", recording detail";
    if (!status_.breaks.empty()) text += "; breaks: " + join(status_.breaks);
    for (const BreakInfo& condition : shown_.breaks) {
      if (!condition.warning.empty()) text += "; warning: " + condition.warning;
    }
    return text;
  }

  void publish() {
    if (log_steering(status_.status)) writer_->commit(status_.cycle, status_.status);
    published_ = std::chrono::steady_clock::now();
    const SteeredRun::Progress progress = run_.progress();
    if (const double seconds = seconds_between(measured_.time, published_);
        seconds >= (status_.cycles_per_second > 0 ? 1 : 0.2)) {
      status_.cycles_per_second = static_cast<double>(status_.cycle - measured_.cycle) / seconds;
      status_.instructions_per_second =
          static_cast<double>(progress.warp_instructions - measured_.instructions) / seconds;
      measured_ = {published_, status_.cycle, progress.warp_instructions};
    }
    if (status_.status == Status::Paused) status_.cycles_per_second = status_.instructions_per_second = 0;
    if (progress.kernel != status_.kernel) kernel_seen_ = {published_, progress.blocks_done};
    const auto done = static_cast<double>(progress.blocks_done - kernel_seen_.second);
    status_.seconds_left = done > 0 ? seconds_between(kernel_seen_.first, published_) / done *
                                          static_cast<double>(progress.blocks - progress.blocks_done)
                                    : -1;
    status_.kernel = progress.kernel;
    status_.kernel_name = kernel_names_.contains(progress.kernel) ? kernel_names_[progress.kernel] : "";
    kernel_names_.erase(kernel_names_.begin(), kernel_names_.lower_bound(progress.kernel));
    status_.blocks_done = progress.blocks_done;
    status_.blocks = progress.blocks;
    status_.seconds = seconds_between(started_, published_);
    status_.breaks = breaks_.texts();
    entry_->publish(status_);
    answer(Await::Publication, description());
  }

  bool waits_for(Await await) const {
    return std::any_of(clients_.begin(), clients_.end(),
                       [await](const Client& client) { return client.await == await; });
  }

  static void reply(Client& client, std::string_view verdict, const std::string& text) {
    client.channel.send(std::string{verdict} + printable(text) + '\n');
    client.channel = {};
    client.await = Await::Request;
  }

  void answer(Await await, const std::string& text) {
    for (Client& client : clients_) {
      if (client.await == await && client.channel) reply(client, answer_done, text);
    }
  }

  void accept_clients() {
    for (std::size_t count = 0; count < most_clients; ++count) {
      Socket channel = entry_->listener().accept();
      if (!channel) return;
      clients_.push_back({std::move(channel)});
    }
  }

  void hear(Client& client) {
    const bool open = client.channel.receive(client.request);
    const std::size_t end = client.request.find('\n');
    if (client.await == Await::Request && end != std::string::npos) {
      try {
        client.await = carry_out(std::string_view{client.request}.substr(0, end));
      } catch (const InputError& error) {
        reply(client, answer_refused, error.what());
      }
    } else if (!open || client.request.size() > longest_request) {
      reply(client, answer_refused, "a command is one line of less than 8,192 characters");
    }
  }

  void hear_clients(Milliseconds timeout) {
    std::erase_if(clients_, [](const Client& client) { return !client.channel; });
    while (clients_.size() > most_clients) clients_.pop_front();
    std::vector<const Socket*> channels{&entry_->listener()};
    for (const Client& client : clients_) channels.push_back(&client.channel);
    if (!wait_for(channels, timeout)) return;
    accept_clients();
    for (Client& client : clients_) {
      if (client.channel) hear(client);
    }
  }

  struct Measurement {
    SteadyTime time;
    std::uint64_t cycle = 0;
    std::uint64_t instructions = 0;
  };

  SteeredRun& run_;
  Writer* writer_ = nullptr;
  RunStatus status_;
  std::optional<RunEntry> entry_;
  std::list<Client> clients_;
  Breaks breaks_;
  bool breaks_changed_ = false;
  SteeringInfo shown_;
  std::uint64_t pause_cycle_ = no_cycle;
  bool pause_at_launch_ = false;
  bool stopping_ = false;

  std::map<std::uint32_t, std::string> kernel_names_;  ///< From the oldest that runs.
  SteadyTime started_ = std::chrono::steady_clock::now();
  SteadyTime polled_, published_;
  Measurement measured_{started_};
  std::pair<SteadyTime, std::uint64_t> kernel_seen_;  ///< When it was first seen, and its blocks done by then.
};

void check_break(const std::string& condition, const Schema& schema) { Breaks{schema, 1}.add(condition, 0); }

Steering::Steering(const std::string& log_path, const RunInfo& info, const Schema& schema, SteeredRun& run)
    : state_(std::make_unique<State>(log_path, info, schema, run)) {}
Steering::~Steering() = default;

void Steering::watch(Writer& writer) { state_->watch(writer); }
void Steering::command(const std::string& text) { state_->carry_out(text); }
std::optional<std::uint64_t> Steering::attend(std::uint64_t cycle) { return state_->attend(cycle); }

}  // namespace warpsight::log
