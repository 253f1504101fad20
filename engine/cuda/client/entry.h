#pragma once

#include <mutex>

#include "engine/cuda/client/error.h"

// What every exported function goes through: the lock, the context, and errors.

#define CUDA_API extern "C" __attribute__((visibility("default")))

/// Exports `name` as another way into `target`, which has the same arguments. `mode` says what differs.
#define CUDA_VARIANT(name, target, mode)                                                            \
  asm(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name                    \
      ":\nmovq warpsight_entry_mode@gottpoff(%rip), %r11\norb $" #mode ", %fs:(%r11)\njmp " #target \
      "@PLT\n.popsection")

/// The same function under another name.
#define CUDA_ALIAS(name, target) CUDA_VARIANT(name, target, 0)
/// A driver function that differs from one of the runtime only in leaving the thread's last error alone.
#define CUDA_DRIVER_TWIN(name, target) CUDA_VARIANT(name, target, 1)
/// A way into `target` in which stream 0 is the calling thread's own.
#define CUDA_PER_THREAD(name, target) CUDA_VARIANT(name, target, 2)
/// A function whose arguments differ between two major versions of the runtime.
#define CUDA_VERSIONED(name, in_12, in_13) \
  asm(".symver " #in_12 ", " #name         \
      "@libcudart.so.12\n"                 \
      ".symver " #in_13 ", " #name "@@libcudart.so.13")

namespace warpsight::cuda::client {

struct Context;
class Modules;

/// A reference to a lambda that takes the Context, so that one function can guard them all.
class GuardedCall {
 public:
  template <class Lambda>
  GuardedCall(const Lambda& lambda)
      : lambda_(&lambda),
        call_([](const void* self, Context& context) { (*static_cast<const Lambda*>(self))(context); }) {}

  void operator()(Context& context) const { call_(lambda_, context); }

 private:
  const void* lambda_;
  void (*call_)(const void*, Context&);
};

/// Whether a call fails once a kernel has faulted, as those that use the GPU do.
enum class AfterFault : bool { Fails, Works };

/// Runs `body` under the library's lock, connecting to the simulator first if need be.
Status runtime(GuardedCall body, AfterFault after_fault = AfterFault::Fails);
Status driver(GuardedCall body, AfterFault after_fault = AfterFault::Fails);

/// A runtime call that still works after a fault, and makes no context current.
inline Status query(GuardedCall body) { return runtime(body, AfterFault::Works); }

/// For our own code, which may run in a callback while another thread waits. Does nothing if there is no context.
void with_context(GuardedCall body);

/// Makes this thread's next `runtime` a driver call.
void enter_driver();
/// Until this, or a call of the runtime, the driver's calls fail with NotInitialized.
Status initialize_driver();

/// Calls code that may call CUDA itself, between the start of an exported function and its `runtime` or `driver`.
void keeping_entry_mode(void (*function)());

/// Ends a call that needs no simulator.
Status local(Status status = Status::Success);

/// As on the card, reading clears even a sticky error, until the next call fails with it.
Status last_error(bool reset);

/// Whether the current call came through a `_ptsz` or `_ptds` name, for which stream 0 is the thread's own.
bool wants_per_thread_stream();
bool in_driver_call();

/// The registry of code, for the calls that precede `main` and so must not connect.
struct LockedModules {
  std::unique_lock<std::mutex> lock;
  Modules& modules;
};
LockedModules lock_modules();

}  // namespace warpsight::cuda::client
