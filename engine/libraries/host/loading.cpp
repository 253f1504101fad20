// Sends `dlopen` to a stand-in, by whatever path a program asks for NVIDIA's library. What a program is linked with
// needs no help: the stand-ins are preloaded, and the loader takes no second library of one soname.

#include <dlfcn.h>

#include <atomic>
#include <string>
#include <string_view>

#include "engine/libraries/host/driver.h"

// This may run before any constructor, so it uses nothing that needs one.

namespace warpsight::libraries {
namespace {

/// A name with no version gets the first that fits.
constexpr std::string_view sonames[] = {"libcublas.so.13",   "libcublas.so.12", "libcublasLt.so.13",
                                        "libcublasLt.so.12", "libcudnn.so.9",   "libnvidia-ml.so.1"};

std::string_view stand_in_for(std::string_view path) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  for (const std::string_view soname : sonames) {
    const bool has_more_digits = file.starts_with(soname) && file.substr(soname.size()).starts_with('.');
    if (file == soname || has_more_digits || file == soname.substr(0, soname.rfind('.'))) return soname;
  }
  return {};
}

struct Opening {
  const char* path;
  void* next_dlopen;
};

}  // namespace

extern "C" __attribute__((used)) Opening warpsight_choose_library(const char* path) {
  static std::atomic<void*> next = nullptr;
  if (next == nullptr) next = dlsym(RTLD_NEXT, "dlopen");
  const std::string_view soname = path == nullptr || warpsight_notice == nullptr ? "" : stand_in_for(path);
  Dl_info self{};
  if (soname.empty() || dladdr(&next, &self) == 0) return {path, next};
  const std::string_view own_path = self.dli_fname;
  thread_local std::string beside;
  beside.assign(own_path.substr(0, own_path.rfind('/') + 1)).append(soname);
  return {beside.c_str(), next};
}

// The C library searches the RUNPATH of whoever called it, so this must end in a jump and not a call.
asm(R"(
  .pushsection .text
  .globl dlopen
  .type dlopen, @function
dlopen:
  .cfi_startproc
  pushq %rsi
  .cfi_adjust_cfa_offset 8
  call warpsight_choose_library
  popq %rsi
  .cfi_adjust_cfa_offset -8
  movq %rax, %rdi
  jmp *%rdx
  .cfi_endproc
  .popsection
)");

}  // namespace warpsight::libraries
