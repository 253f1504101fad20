// Programs that compile at run time mostly load NVRTC's cubin, and not its PTX. So the call that gives the cubin passes
// through here, unchanged, and the PTX is kept for when that cubin is loaded.

#include "engine/cuda/client/driver/nvrtc.h"

#include <dlfcn.h>

#include "engine/cuda/client/context.h"

namespace warpsight::cuda::client {
namespace {

/// Under the library's lock. Never destroyed, like all that programs may use from their static destructors.
std::map<std::string, FatBinaryWriter, std::less<>>& ptx_by_cubin() {
  static auto* const known = new std::map<std::string, FatBinaryWriter, std::less<>>;
  return *known;
}

/// Not 0 if it fails, or if there is no such function.
template <class Result>
int call_nvrtc(const char* name, void* program, Result* result) {
  constexpr int internal_error = 11;
  void* function = dlsym(RTLD_NEXT, name);
  // One that came with a plug-in is not in the global scope.
  for (const char* file : {"libnvrtc.so.13", "libnvrtc.so.12"}) {
    void* library = function == nullptr ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    if (library == nullptr) continue;
    function = dlsym(library, name);
    dlclose(library);
  }
  return function == nullptr ? internal_error : reinterpret_cast<int (*)(void*, Result*)>(function)(program, result);
}

}  // namespace

protocol::Payload with_ptx_for_cubin(protocol::Payload image) {
  const auto found = ptx_by_cubin().find(protocol::text_of(image));
  return found == ptx_by_cubin().end() ? image : found->second.bytes();
}

CUDA_API int nvrtcGetCUBIN(void* program, char* cubin) {
  const int result = call_nvrtc("nvrtcGetCUBIN", program, cubin);
  std::size_t cubin_bytes = 0, ptx_bytes = 0;
  call_nvrtc("nvrtcGetCUBINSize", program, &cubin_bytes);
  call_nvrtc("nvrtcGetPTXSize", program, &ptx_bytes);
  std::string ptx(ptx_bytes, '\0');
  if (result != 0 || cubin_bytes == 0 || ptx_bytes <= 1 || call_nvrtc("nvrtcGetPTX", program, ptx.data()) != 0)
    return result;
  ptx.pop_back();
  // The cubin has the register counts and the assembler's options.
  const std::vector<std::byte> machine_code = image_bytes(cubin);
  FatBinaryWriter both;
  both.add(fatbin::Entry::cubin, machine_code);
  both.add(fatbin::Entry::ptx, text_payload(ptx));
  const LockedModules locked = lock_modules();
  ptx_by_cubin().try_emplace(std::string{protocol::text_of(machine_code)}, std::move(both));
  return result;
}

}  // namespace warpsight::cuda::client
