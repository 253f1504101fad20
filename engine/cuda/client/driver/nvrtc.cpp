// NVRTC's cubins carry their PTX.

#include "engine/cuda/client/driver/carried_ptx.h"
#include "engine/cuda/client/driver/compilers.h"
#include "engine/cuda/client/entry.h"

namespace warpsight::cuda::client {
namespace {

/// Empty if there is none, or if anything fails.
std::string nvrtc_output(Compiler nvrtc, void* program, const std::string& getter) {
  std::size_t bytes = 0;
  if (nvrtc.call((getter + "Size").c_str(), program, &bytes) != Compiler::success || bytes == 0) return "";
  std::string output(bytes, '\0');
  return nvrtc.call(getter.c_str(), program, output.data()) == Compiler::success ? output : "";
}

std::vector<std::byte> compiled_cubin(Compiler nvrtc, void* program) {
  const std::string cubin = nvrtc_output(nvrtc, program, "nvrtcGetCUBIN");
  const std::string ptx = nvrtc_output(nvrtc, program, "nvrtcGetPTX");
  if (cubin.empty() || ptx.size() <= 1) return {};
  return carrying(protocol::text_payload(cubin), std::string_view{ptx}.substr(0, ptx.find('\0')));
}

int get_compiled_size(Compiler nvrtc, void* program, std::size_t* bytes) {
  const std::vector<std::byte> cubin = compiled_cubin(nvrtc, program);
  if (cubin.empty() || bytes == nullptr) return nvrtc.call("nvrtcGetCUBINSize", program, bytes);
  *bytes = cubin.size();
  return Compiler::success;
}

int get_compiled(Compiler nvrtc, void* program, std::byte* result) {
  const std::vector<std::byte> cubin = compiled_cubin(nvrtc, program);
  if (cubin.empty() || result == nullptr) return nvrtc.call("nvrtcGetCUBIN", program, result);
  std::ranges::copy(cubin, result);
  return Compiler::success;
}

}  // namespace

std::span<const CompilerFunction> nvrtc_functions() {
  static const std::array functions{in_place_of<get_compiled_size>("nvrtcGetCUBINSize"),
                                    in_place_of<get_compiled>("nvrtcGetCUBIN")};
  return functions;
}

CUDA_API int nvrtcGetCUBINSize(void* program, std::size_t* bytes) {
  return get_compiled_size(Compiler::for_caller(__builtin_return_address(0), "nvrtcVersion"), program, bytes);
}

CUDA_API int nvrtcGetCUBIN(void* program, std::byte* cubin) {
  return get_compiled(Compiler::for_caller(__builtin_return_address(0), "nvrtcVersion"), program, cubin);
}

}  // namespace warpsight::cuda::client
