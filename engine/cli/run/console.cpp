#include "engine/cli/run/console.h"

#include <fmt/core.h>

#include <csignal>
#include <cstdio>

#include "engine/cli/run/remote_control.h"

namespace warpsight::cli {
namespace {

volatile std::sig_atomic_t stop_signals = 0, stops_at_once = 0;

/// The log needs a moment to be finished. A user who keeps pressing Ctrl-C does not want to wait for it.
void count_stop_signal(int number) {
  constexpr int impatient = 3;
  stop_signals = stop_signals + 1;
  if (stop_signals > 1 && number == SIGINT) stops_at_once = 1;
  if (stop_signals >= impatient && number == SIGINT) std::signal(number, SIG_DFL);
}

void ignore_signal(int) {}

void handle_signal(int number, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(number, &action, nullptr);
}

}  // namespace

Console::Console(bool quiet) : progress_(!quiet) {
  handle_signal(SIGINT, count_stop_signal);
  handle_signal(SIGTERM, count_stop_signal);
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) handle_signal(SIGHUP, count_stop_signal);  // Unless under nohup.
  // The writes that cause these fail, and say so. Unlike SIG_IGN, a handler is not passed on to the program.
  handle_signal(SIGPIPE, ignore_signal);
  handle_signal(SIGXFSZ, ignore_signal);
}

bool Console::interrupted() { return stop_signals > 0; }

Cycle Console::attend(device::Device& device) {
  if (stops_at_once != 0) device.stop(log::Status::Interrupted);
  if (interrupted()) device.interrupt();
  progress_.update(device);
  return control_ != nullptr && !device.stopped() ? control_->attend() : never;
}

void Console::tell(std::string_view text) {
  progress_.clear();
  std::fputs(fmt::format("warpsight: {}\n", text).c_str(), stderr);
}

}  // namespace warpsight::cli
