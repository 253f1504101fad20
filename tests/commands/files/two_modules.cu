// Loads two texts of PTX, which have no names, and runs the kernel of each.
#include <cuda.h>

#include <string>

int main() {
  void* data;
  cudaMalloc(&data, 4);
  for (const char* name : {"first", "second"}) {
    const std::string text = std::string{".version 8.0\n.target sm_80\n.address_size 64\n.entry "} + name +
                             "(.param .u64 p) {\n.reg .u64 a;\n.reg .u32 x;\nld.param.u64 a, [p];\nld.global.u32 x, [a];\n"
                             "add.u32 x, x, 1;\nst.global.u32 [a], x;\nret;\n}\n";
    CUmodule module;
    CUfunction kernel;
    void* arguments[] = {&data};
    if (cuModuleLoadData(&module, text.c_str()) || cuModuleGetFunction(&kernel, module, name)) return 1;
    cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  }
  return cudaDeviceSynchronize();
}
