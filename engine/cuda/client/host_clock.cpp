#include "engine/cuda/client/host_clock.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <ctime>

#include "engine/cuda/client/entry.h"
#include "engine/cuda/client/python_process.h"

namespace warpsight::cuda::client {
namespace {

enum class StopwatchStage : std::uint8_t { ClockUnread, ClockRead, Launched, ClockReadAgain, Told };
std::atomic<StopwatchStage> host_timing = StopwatchStage::ClockUnread;

bool advance_timing(StopwatchStage from, StopwatchStage to) {
  return host_timing.load(std::memory_order_relaxed) == from && host_timing.compare_exchange_strong(from, to);
}

/// Null until this library's constructors have run. Allocators read clocks earlier, when `dlsym` is not safe to call.
const auto next_clock_gettime = reinterpret_cast<int (*)(clockid_t, timespec*)>(dlsym(RTLD_NEXT, "clock_gettime"));

int read_host_clock(clockid_t clock, timespec* time) {
  if (!advance_timing(StopwatchStage::ClockUnread, StopwatchStage::ClockRead))
    advance_timing(StopwatchStage::Launched, StopwatchStage::ClockReadAgain);
  return next_clock_gettime != nullptr ? next_clock_gettime(clock, time)
                                       : static_cast<int>(syscall(SYS_clock_gettime, clock, time));
}

}  // namespace

void note_launch_for_host_clock() {
  // An interpreter reads clocks all the time, so Python's hook looks at the script instead.
  if (!runs_python()) advance_timing(StopwatchStage::ClockRead, StopwatchStage::Launched);
}

bool has_just_timed_on_host() { return advance_timing(StopwatchStage::ClockReadAgain, StopwatchStage::Told); }

// These have other names here, since the C library's headers declare theirs.

CUDA_API int warpsight_clock_gettime(clockid_t clock, timespec* time) asm("clock_gettime");
CUDA_API int warpsight_gettimeofday(timeval* time, void* zone) asm("gettimeofday");
CUDA_API int warpsight_timespec_get(timespec* time, int base) asm("timespec_get");
CUDA_API clock_t warpsight_clock() asm("clock");

int warpsight_clock_gettime(clockid_t clock, timespec* time) { return read_host_clock(clock, time); }

int warpsight_gettimeofday(timeval* time, void* zone) {
  timespec now{};
  read_host_clock(CLOCK_REALTIME, &now);
  give(time, timeval{now.tv_sec, now.tv_nsec / 1000});
  return zone == nullptr ? 0 : static_cast<int>(syscall(SYS_gettimeofday, nullptr, zone));
}

int warpsight_timespec_get(timespec* time, int base) {
  return base == TIME_UTC && read_host_clock(CLOCK_REALTIME, time) == 0 ? base : 0;
}

clock_t warpsight_clock() {
  timespec used{};
  if (read_host_clock(CLOCK_PROCESS_CPUTIME_ID, &used) != 0) return -1;
  return used.tv_sec * CLOCKS_PER_SEC + used.tv_nsec / (1'000'000'000 / CLOCKS_PER_SEC);
}

}  // namespace warpsight::cuda::client
