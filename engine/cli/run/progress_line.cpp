#include "engine/cli/run/progress_line.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <utility>

#include "support/text.h"

namespace warpsight::cli {
namespace {

constexpr std::chrono::milliseconds progress_interval{250};
constexpr std::size_t longest_progress_name = 28;

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

bool can_redraw_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view{kind} != "dumb");
}

}  // namespace

std::string format_duration(double seconds) {
  const auto whole = static_cast<std::uint64_t>(std::ceil(seconds));
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

ProgressLine::ProgressLine(bool wanted)
    : enabled_(wanted && can_redraw_terminal()), next_update_(Clock::now() + progress_interval) {}

void ProgressLine::update(const device::Device& device) {
  if (!enabled_) return;
  const Clock::time_point now = Clock::now();
  if (now < next_update_) return;
  next_update_ = now + progress_interval;
  const std::string text = describe(device, now).substr(0, terminal_columns() - 1);
  if (text.empty()) return clear();
  // The cursor is put back, so that the line never erases what the program has written before it.
  std::fputs(fmt::format("\0337\033[?7l\033[K{}\033[?7h\0338", text).c_str(), stderr);
  shown_ = true;
}

void ProgressLine::clear() {
  if (std::exchange(shown_, false)) std::fputs("\033[K", stderr);
}

std::string ProgressLine::describe(const device::Device& device, Clock::time_point now) {
  const std::vector<device::RunningKernel> kernels = device.running();
  if (kernels.empty()) return "";
  const device::RunningKernel& kernel = kernels.front();
  std::string text =
      fmt::format("kernel {} {}", kernel.id, sys::bare_name(kernel.code->name).substr(0, longest_progress_name));
  if (kernels.size() > 1) text += fmt::format(" (+{})", kernels.size() - 1);
  if (!kernel.timed)
    return text +
           fmt::format(": untimed, {} warp instructions", format_count(device.system().clock().warp_instructions()));

  text += fmt::format(": {} of {} blocks", format_count(kernel.blocks_done), format_count(kernel.blocks));
  if (!baseline_ || baseline_->kernel != kernel.id) baseline_ = {kernel.id, kernel.blocks_done, now};
  if (kernel.blocks_done > baseline_->blocks_done) {
    const double rate = static_cast<double>(kernel.blocks_done - baseline_->blocks_done) /
                        std::chrono::duration<double>(now - baseline_->time).count();
    text += fmt::format(", {} left", format_duration(static_cast<double>(kernel.blocks - kernel.blocks_done) / rate));
  }
  return text + fmt::format(", cycle {}", format_count(device.system().now()));
}

}  // namespace warpsight::cli
