#include "engine/cuda/client/entry.h"

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <utility>

#include "engine/cuda/client/context.h"
#include "engine/cuda/client/host_clock.h"
#include "engine/cuda/client/python_process.h"

/// Set by CUDA_VARIANT's code on the way to a function, and taken by that function's guard.
extern "C" {
__attribute__((tls_model("initial-exec"), used)) thread_local std::uint8_t warpsight_entry_mode = 0;
}

namespace warpsight::cuda::client {
namespace {

constexpr std::uint8_t driver_mode = 1, per_thread_mode = 2, initializing_mode = 4;

std::atomic<unsigned> calls_in_progress = 0;
thread_local std::uint8_t current_mode = 0;
thread_local Status thread_error = Status::Success;

struct Process {
  std::mutex mutex;
  Modules modules;
  Context* context = nullptr;
  bool has_overlapped = false;
  Status failure = Status::Success;  ///< Why there can be no context.
};

/// Made on first use and never destroyed: programs call CUDA from their static constructors and destructors.
Process& process() {
  static auto* const instance = new Process;
  return *instance;
}

void finish_queued_work() {
  driver([](Context& context) { context.streams.synchronize_all(); }, AfterFault::Works);
}

/// As with a card, a child cannot use the context of its parent.
void disown_context() {
  process().mutex.unlock();
  process().context->connection.abandon();
  process().failure = Status::NotInitialized;
}

/// Programs that must not use a GPU set this variable to nothing, or to -1.
bool hides_device() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible != nullptr && (*visible == '\0' || *visible == '-');
}

Context& connected_context() {
  Process& self = process();
  require(self.failure == Status::Success, self.failure);
  if (self.context != nullptr) return *self.context;
  require(!in_driver_call() || (current_mode & initializing_mode) != 0, Status::NotInitialized);
  require(!hides_device(), Status::NoDevice);
  try {
    self.context = new Context{self.mutex, self.modules};
  } catch (const Error& error) {
    self.failure = error.status;
    throw;
  }
  check_python_hook();
  std::atexit(finish_queued_work);
  pthread_atfork([] { process().mutex.lock(); }, [] { process().mutex.unlock(); }, disown_context);
  return *self.context;
}

Status guard(GuardedCall body, AfterFault after_fault, std::uint8_t mode) {
  current_mode = mode | std::exchange(warpsight_entry_mode, 0);
  Status status = Status::Success;
  const bool overlaps = calls_in_progress++ > 0;
  try {
    const std::lock_guard lock{process().mutex};
    Context& context = connected_context();
    if (overlaps && !std::exchange(process().has_overlapped, true)) context.connection.post(protocol::Concurrent{});
    if (has_just_timed_on_host()) context.connection.post(protocol::TimedOnHost{});
    if (after_fault == AfterFault::Fails) status = context.connection.sticky_error();
    if (after_fault == AfterFault::Fails && !in_driver_call()) context.contexts.current();
    if (status == Status::Success) body(context);
  } catch (const Error& error) {
    status = error.status;
  } catch (const std::bad_alloc&) {
    status = Status::OutOfMemory;
  }
  --calls_in_progress;
  if (status != Status::Success && status != Status::NotReady && !in_driver_call()) thread_error = status;
  return status;
}

}  // namespace

Status runtime(GuardedCall body, AfterFault after_fault) { return guard(body, after_fault, 0); }
Status driver(GuardedCall body, AfterFault after_fault) { return guard(body, after_fault, driver_mode); }

void with_context(GuardedCall body) {
  const std::lock_guard lock{process().mutex};
  if (process().context != nullptr && process().failure == Status::Success) body(*process().context);
}

void enter_driver() { warpsight_entry_mode |= driver_mode; }
Status initialize_driver() {
  return guard([](Context&) {}, AfterFault::Works, driver_mode | initializing_mode);
}

void keeping_entry_mode(void (*function)()) {
  const std::uint8_t mode = std::exchange(warpsight_entry_mode, 0);
  function();
  warpsight_entry_mode = mode;
}

Status local(Status status) {
  const bool in_driver = (std::exchange(warpsight_entry_mode, 0) & driver_mode) != 0;
  if (status != Status::Success && !in_driver) thread_error = status;
  return status;
}

Status last_error(bool reset) { return reset ? std::exchange(thread_error, Status::Success) : thread_error; }

bool wants_per_thread_stream() { return (current_mode & per_thread_mode) != 0; }
bool in_driver_call() { return (current_mode & driver_mode) != 0; }

LockedModules lock_modules() { return {std::unique_lock{process().mutex}, process().modules}; }

/// Where every exported name that has no function of its own leads.
extern "C" __attribute__((used)) Status warpsight_unsupported(const char* name) {
  const bool is_runtime = std::string_view{name}.find("cuda") <= 2;
  return guard([&](Context& context) { context.refuse(name); }, AfterFault::Works,
               is_runtime ? 0 : driver_mode | initializing_mode);
}

}  // namespace warpsight::cuda::client
