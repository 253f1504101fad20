#include "engine/cuda/client/driver/compilers.h"

#include <dlfcn.h>

#include <atomic>
#include <string>

#include "engine/cuda/client/entry.h"
#include "engine/cuda/client/fat_binaries.h"

namespace warpsight::cuda::client {
namespace {

using SymbolLookup = void* (*)(void*, const char*);

std::array<std::atomic<void*>, compiler_slots> compilers_by_slot{};

/// Sanitizers and allocators look up symbols before any constructor has run, and before their own `strlen` works.
SymbolLookup libc_dlsym() {
  static constinit std::atomic<SymbolLookup> found = nullptr;
  if (found == nullptr) found = reinterpret_cast<SymbolLookup>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"));
  return found;
}

bool is_ours(const void* function) {
  return file_holding(function) == file_holding(reinterpret_cast<const void*>(&is_ours));
}

/// A handle that is never closed, so that the library stays. Null for the executable.
void* library_holding(const void* address) {
  const std::string file = file_holding(address);
  return file.empty() ? nullptr : dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
}

/// nvJitLink's header turns a call of nvJitLinkCreate into one of __nvJitLinkCreate_13_0.
std::string_view documented_name(std::string_view name) {
  return name.starts_with("__") ? name.substr(2, name.find('_', 2) - 2) : name;
}

const CompilerFunction* replacement_for(std::string_view name) {
  for (const std::span<const CompilerFunction> functions : {nvrtc_functions(), nvjitlink_functions()}) {
    const auto found = std::ranges::find(functions, documented_name(name), &CompilerFunction::name);
    if (found != functions.end()) return &*found;
  }
  return nullptr;
}

void* find_compiler_function(void* handle, const char* name) {
  void* function = libc_dlsym()(handle, name);
  if (function != nullptr && is_ours(function)) function = libc_dlsym()(RTLD_NEXT, name);
  void* library = function == nullptr ? nullptr : library_holding(function);
  for (std::size_t slot = 0; library != nullptr && slot < compiler_slots; ++slot) {
    void* held = nullptr;
    if (compilers_by_slot[slot].compare_exchange_strong(held, library) || held == library)
      return replacement_for(name)->by_slot[slot];
  }
  return function;
}

}  // namespace

Compiler Compiler::in_slot(std::size_t slot) { return Compiler{compilers_by_slot.at(slot)}; }

Compiler Compiler::for_caller(const void* caller, const char* name) {
  void* function = libc_dlsym()(RTLD_NEXT, name);
  // One that came with a plug-in is not in the global scope. After a tail call, `caller` is not that plug-in.
  if (void* plugin = function == nullptr ? library_holding(caller) : nullptr) function = libc_dlsym()(plugin, name);
  for (const char* file : {"libnvrtc.so.13", "libnvrtc.so.12", "libnvJitLink.so.13", "libnvJitLink.so.12"}) {
    if (function != nullptr && !is_ours(function)) break;
    void* library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    function = library == nullptr ? nullptr : libc_dlsym()(library, name);
  }
  dlerror();  // A miss is not the program's error to find.
  return Compiler{function == nullptr ? nullptr : library_holding(function)};
}

void* Compiler::function(const char* name) const {
  if (handle_ == nullptr) return nullptr;
  void* found = libc_dlsym()(handle_, name);
  // Before CUDA 12.3, nvJitLink had only the names with a version.
  return found != nullptr ? found : libc_dlsym()(handle_, ("__" + std::string{name} + "_12_0").c_str());
}

/// Which function is to answer this call of `dlsym`.
extern "C" __attribute__((used)) SymbolLookup warpsight_lookup_for(void* handle, const char* name) {
  const char* bare = name[0] == '_' && name[1] == '_' ? name + 2 : name;
  const bool is_replaced = handle != RTLD_NEXT && bare[0] == 'n' && bare[1] == 'v' && replacement_for(name) != nullptr;
  return is_replaced ? &find_compiler_function : libc_dlsym();
}

// The C library's answer depends on the address that it returns to, so it is reached by a jump and not a call.
asm(R"(.pushsection .text
.globl dlsym
.type dlsym, @function
dlsym:
  push %rdi
  push %rsi
  push %rsi
  call warpsight_lookup_for
  pop %rsi
  pop %rsi
  pop %rdi
  jmp *%rax
.popsection)");

}  // namespace warpsight::cuda::client
