#include "engine/plugins/crash_report.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <span>
#include <vector>

namespace warpsight::plugins {
namespace {

struct Suspect {
  std::string library, name;
};

std::vector<Suspect> suspects;
bool loading = false;

void say(std::initializer_list<const char*> parts) {
  for (const char* part : parts) {
    if (write(STDERR_FILENO, part, std::strlen(part)) < 0) return;
  }
}

/// The plug-in whose code is innermost on this thread's stack, or null.
const Suspect* culprit() {
  if (loading) return &suspects.back();
  std::array<void*, 64> frames{};
  const int depth = backtrace(frames.data(), frames.size());
  for (const void* frame : std::span{frames}.first(static_cast<std::size_t>(depth))) {
    Dl_info place{};
    if (dladdr(frame, &place) == 0) continue;
    for (const Suspect& suspect : suspects) {
      if (suspect.library == place.dli_fname) return &suspect;
    }
  }
  return nullptr;
}

void report(int signal) {
  // Several threads often crash at once, and the first ends the process.
  static std::atomic_flag reporting;
  while (reporting.test_and_set()) pause();
  if (const Suspect* plugin = culprit()) {
    say({"\nwarpsight: the plug-in ", plugin->name.c_str(), " crashed", loading ? " while it was being loaded" : "",
         " (", strsignal(signal), "). To find where, set CXXFLAGS='-g -O0 -D_GLIBCXX_ASSERTIONS' and run under gdb\n"});
    _exit(1);
  }
  say({"\nwarpsight: crashed (", strsignal(signal), ") outside any plug-in, but one may have damaged its memory:"});
  for (const Suspect& suspect : suspects) say({" ", suspect.name.c_str()});
  say({"\n"});
  std::signal(signal, SIG_DFL);
  raise(signal);
}

void catch_crashes() {
  // The first call loads a library, which a signal's handler must not do.
  void* frame = nullptr;
  backtrace(&frame, 1);
  // For a crash that has used up the stack.
  static std::array<char, 1 << 17> spare_stack;
  const stack_t stack{.ss_sp = spare_stack.data(), .ss_size = spare_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_handler = report;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigaction(signal, &action, nullptr);
}

}  // namespace

void report_crashes_of(const std::filesystem::path& library, const std::string& name) {
  if (suspects.empty()) catch_crashes();
  suspects.push_back({library, name});
  loading = true;
}

void note_loaded() { loading = false; }

}  // namespace warpsight::plugins
