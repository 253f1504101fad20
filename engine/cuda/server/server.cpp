#include "engine/cuda/server/server.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <list>

#include "engine/cuda/server/code_advice.h"
#include "engine/cuda/server/executable.h"
#include "engine/cuda/server/notices.h"
#include "engine/cuda/server/session.h"
#include "engine/device/watcher.h"
#include "support/process_tree.h"

namespace warpsight::cuda {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Kind = log::Message::Kind;

constexpr auto idle_tick = 20ms;
/// How long a program may keep silent before its queued work goes on without it. It is long the first time, because
/// that costs the run its repeatability and a busy machine may merely have delayed the program.
constexpr auto first_patience = 1s, later_patience = 0s;
constexpr auto callback_patience = 2s;
constexpr auto warning_delay = 2s;
constexpr auto flush_patience = 300ms;

/// How long a condition has held without a break.
class Stopwatch {
 public:
  bool exceeds(bool condition, Clock::duration limit) {
    if (condition && !running_) start_ = Clock::now();
    running_ = condition;
    return condition && Clock::now() - start_ >= limit;
  }
  void reset() { running_ = false; }

 private:
  bool running_ = false;
  Clock::time_point start_;
};

std::string prepended(const std::string& item, const char* variable) {
  const char* list = std::getenv(variable);
  return list == nullptr || *list == '\0' ? item : item + ':' + list;
}

/// The stand-ins are among them because a program's RPATH comes before the search path, and would find NVIDIA's.
std::string preloads_in(const std::filesystem::path& folder) {
  std::string list;
  for (const char* name :
       {"libcuda.so.1", "libwarpsight_stand_ins.so", "libwarpsight_cublas.so.12", "libwarpsight_cublas.so.13",
        "libwarpsight_cublasLt.so.12", "libwarpsight_cublasLt.so.13", "libwarpsight_cudnn.so.9"}) {
    const std::string path = folder / name;
    if (!std::filesystem::exists(path))
      throw std::runtime_error(path + " is missing; build or install Warpsight again");
    // The loader splits its list of preloads at blanks too, but not its search path.
    list += (list.empty() ? "" : ":") + (path.find(' ') == std::string::npos ? path : name);
  }
  return list;
}

Invocation with_client(Invocation command, const std::filesystem::path& folder, const std::string& socket) {
  command.environment["LD_PRELOAD"] = prepended(preloads_in(folder), "LD_PRELOAD");
  command.environment["LD_LIBRARY_PATH"] = prepended(folder, "LD_LIBRARY_PATH");
  command.environment["PYTHONPATH"] = prepended(folder / "python", "PYTHONPATH");
  command.environment["NVTX_INJECTION64_PATH"] = folder / "libcuda.so.1";
  command.environment["ASAN_OPTIONS"] = prepended("verify_asan_link_order=0:protect_shadow_gap=0", "ASAN_OPTIONS");
  // The shell's choice among the machine's real GPUs does not concern the simulated one.
  if (std::getenv("CUDA_VISIBLE_DEVICES") != nullptr) command.environment["CUDA_VISIBLE_DEVICES"] = "0";
  command.environment[protocol::socket_variable] = socket;
  return command;
}

/// Decides when simulated time moves: while a host thread waits, and never during an upcall.
class Server {
 public:
  Server(const Invocation& command, const std::filesystem::path& library_folder, device::Device& device)
      : device_(device),
        name_(command.words.front()),
        executable_(command.executable),
        processes_(with_client(command, library_folder, listener_.name())) {
    device_.supervisor().follow_program([this] {
      processes_.alive();
      return processes_.status().value_or(0) != 0;
    });
  }
  ~Server() { device_.supervisor().follow_program({}); }

  int run() {
    try {
      while (!is_over()) turn();
    } catch (...) {
      end_sessions();
      throw;
    }
    device_.idle();  // Ctrl-C reaches the program too, and may have ended it first.
    if (device_.stopping()) device_.stop(log::Status::Interrupted);
    if (device_.stopped()) {
      end_sessions();
      return 0;
    }
    conclude();
    return *processes_.status();
  }

 private:
  template <class Predicate>
  bool any_session(const Predicate& predicate) {
    return std::any_of(sessions_.begin(), sessions_.end(), predicate);
  }

  bool is_over() {
    if (device_.stopped()) return true;
    if (any_session([](Session& session) { return session.channel().open(); })) return false;
    if (!processes_.alive()) return processes_.signal() != 0 || !device_.busy();
    if (stragglers_.exceeds(processes_.status().has_value(), warning_delay) &&
        !std::exchange(told_of_stragglers_, true)) {
      device_.report(Kind::Note, name_ + " has ended; waiting for the processes that it left running");
    }
    return false;
  }

  void turn() {
    contain_fault();
    // Work starts only at moments that the program chooses, however early its requests arrive.
    if (any_session([](Session& session) { return session.waits_until().has_value(); })) device_.settle();
    if (device_.stopped()) return;
    for (Session& session : sessions_) session.answer_waits();
    const std::optional<Cycle> limit = step_limit();
    if (limit) {
      device_.step(Moment{*limit});
      judge_hang();
      contain_fault();
    } else {
      device_.idle();
    }
    listen(limit ? 0ms : idle_tick);
    warn_of_host_clock();
    retire_sessions();
  }

  void warn_of_host_clock() {
    if (told_of_host_clock_ || !any_session([](Session& session) { return session.timed_on_host(); })) return;
    told_of_host_clock_ = true;
    device_.report(Kind::Note,
                   "the program reads the host's clock around a kernel. That is host time, which shows how long the "
                   "simulation took; for the GPU's time, use events (cudaEventElapsedTime) or this run's statistics");
  }

  /// As on a card, a fault is that of one process. The device stays as it was then, unless another process needs it.
  void contain_fault() {
    if (device_.faulty_streams().empty()) return;
    std::set<StreamId> dropped;
    for (Session& session : sessions_) {
      session.notice_fault();
      if (session.has_failed()) dropped.insert(session.streams().begin(), session.streams().end());
    }
    if (!device_.stopped() && any_session([](Session& session) { return !session.has_failed(); }))
      device_.go_on_without(dropped);
  }

  /// How far time may pass now, if at all.
  std::optional<Cycle> step_limit() {
    std::optional<Cycle> limit;
    for (const Session& session : sessions_) {
      if (const auto until = session.waits_until()) limit = std::min(limit.value_or(never), *until);
    }
    if (any_session([](Session& session) { return !session.channel().open() && session.has_work(); })) {
      limit = limit.value_or(never);
    }
    if (host_is_silent(limit.has_value())) limit = never;
    if (!device_.busy() || upcall_holds_time()) return std::nullopt;
    return limit;
  }

  /// A program that shares memory with the GPU may be waiting for it without a call.
  bool host_is_silent(bool waits) {
    if (batch_interval_.exceeds(!waits, needs_silent_progress_ ? 2ms : idle_tick)) {
      batch_interval_.reset();
      for (Session& session : sessions_) {
        if (session.exposed()) session.ask_for_batch();
      }
    }
    const bool may_be_watching = !waits && !device_.ending() &&
                                 any_session([](Session& session) { return session.exposed() && session.has_work(); });
    if (!silence_.exceeds(may_be_watching, needs_silent_progress_ ? later_patience : first_patience)) return false;
    device_.settle();
    if (device_.replaying()) return false;
    if (!any_session([](Session& session) { return session.has_work(); })) return false;  // Only events and frees.
    needs_silent_progress_ = true;
    device_.report(Kind::Unrepeatable, "the GPU went on while the program made no CUDA calls");
    return true;
  }

  /// A callback takes no time, unless it seems to be waiting for other work.
  bool upcall_holds_time() {
    if (callback_.exceeds(any_session([](Session& session) { return session.in_callback(); }), callback_patience)) {
      device_.report(Kind::Unrepeatable, "the GPU went on during a long host callback");
      return false;
    }
    return any_session([](Session& session) { return session.in_upcall(); });
  }

  void judge_hang() {
    if (!device_.stuck()) return;
    if (!any_session([](Session& session) { return session.has_work() && session.can_step_in(); })) {
      // The host may have written after the proof began, just before its last free thread ended.
      if (std::exchange(host_was_free_, false)) {
        device_.host_wrote();
      } else {
        device_.declare_hang();
      }
      return;
    }
    host_was_free_ = true;
    if (needs_silent_progress_ && device_.watcher() != nullptr) device_.watcher()->talking_with_host();
    const std::vector<device::RunningKernel> running = device_.running();
    const KernelId kernel = running.empty() ? KernelId{} : running.front().id;
    if (stuck_kernel_ != kernel) stuck_.reset();
    stuck_kernel_ = kernel;
    if (!running.empty() && stuck_.exceeds(true, warning_delay) && warned_kernel_ != kernel) {
      warned_kernel_ = kernel;
      device_.report(Kind::Warning, fmt::format("{} (kernel {}) waits for something that only the host can change, and "
                                                "the program has a thread that still could; going on",
                                                running.front().code->name, kernel));
    }
    device_.host_wrote();
    listen(warned_kernel_ == kernel ? idle_tick : 1ms);
  }

  void listen(std::chrono::milliseconds timeout) {
    interests_ = {listener_.interest(), processes_.interest()};
    for (Session& session : sessions_) interests_.push_back(session.channel().interest());
    notices_.add_interests(interests_);
    if (poll(interests_.data(), interests_.size(), static_cast<int>(timeout.count())) <= 0) return;
    const pollfd* interest = interests_.data() + 2;
    for (Session& session : sessions_) {
      if (interest++->revents != 0 && session.serve()) silence_.reset();
    }
    const auto is_ready = [](const pollfd& each) { return each.revents != 0; };
    if (std::any_of(interest, std::to_address(interests_.cend()), is_ready)) notices_.serve(device_);
    if (interests_[1].revents != 0) processes_.alive();
    if (interests_[0].revents != 0) accept();
  }

  void accept() {
    std::optional<Channel> channel = listener_.accept();
    if (!channel) return;
    retire_sessions();
    if (any_session([](Session& session) { return !session.has_failed(); })) {
      device_.report(Kind::Unrepeatable, "several processes used the GPU at once");
    }
    const bool first_is_taken = any_session([](Session& session) { return session.default_stream() == 0; });
    sessions_.emplace_back(std::move(*channel), device_, first_is_taken ? device_.create_stream() : StreamId{0});
    was_reached_ = true;
    contain_fault();
    if (sessions_.size() == 1) device_.reset_limits();
  }

  void retire_sessions() {
    sessions_.remove_if([&](Session& session) {
      if (session.channel().open() || session.has_work()) return false;
      session.free_memory();
      return true;
    });
  }

  /// Lets the processes write out their buffered output before they are killed.
  void end_sessions() {
    for (Session& session : sessions_) session.end();
    const Clock::time_point deadline = Clock::now() + flush_patience;
    for (Session& session : sessions_) {
      Channel& channel = session.channel();
      while (channel.open() && Clock::now() < deadline) {
        pollfd interest = channel.interest();
        poll(&interest, 1, static_cast<int>(idle_tick.count()));
        channel.flush();
        channel.receive();
      }
    }
  }

  void conclude() {
    if (const int signal = processes_.signal()) {
      device_.report(Kind::Note, fmt::format("{} was ended by signal {} ({})", name_, signal, strsignal(signal)));
      device_.stop(log::Status::Interrupted);
    }
    if (was_reached_) return;
    device_.report(Kind::Warning,
                   name_ + " made no CUDA call that reached the simulator. If it uses CUDA, " + advice_on_silence());
  }

  const char* advice_on_silence() const {
    if (is_python_interpreter(executable_)) {
      return "see that its framework is not a build for the CPU alone, and that the script asks for the GPU; "
             "docs/python.md says what to install";
    }
    return is_linked_statically(executable_)
               ? "link it without -static, which keeps Warpsight's library out"
               : "see that nothing on the way clears LD_PRELOAD or WARPSIGHT_SOCKET, as sudo, env -i and containers do";
  }

  device::Device& device_;
  std::string name_, executable_;
  Listener listener_;
  Notices notices_{listener_};
  std::list<Session> sessions_;
  ProcessTree
      processes_;  ///< After the sessions, so that the processes are killed before they see their sockets close.
  std::vector<pollfd> interests_;

  Stopwatch silence_, batch_interval_, callback_, stuck_, stragglers_;
  std::optional<KernelId> stuck_kernel_, warned_kernel_;
  bool was_reached_ = false, needs_silent_progress_ = false;
  bool host_was_free_ = false, told_of_stragglers_ = false, told_of_host_clock_ = false;
};

}  // namespace

int serve_program(const Invocation& command, const std::filesystem::path& library_folder, device::Device& device) {
  return Server{command, library_folder, device}.run();
}

}  // namespace warpsight::cuda
