// nvcc: -lcuda
// Modules, libraries and the linker. Source: the comments of cuda.h (CUDA 13.0) on the call named in each check.
#include <string>

#include "check.h"

#define PTX ".version 8.0\n.target sm_75\n.address_size 64\n"

// The PTX manual on .attribute(.managed): the host can use the variable's address, which cuModuleGetGlobal gives.
TEST(managed_variable_of_a_module) {
  OK(cudaFree(0));
  CUmodule module;
  CUdeviceptr address;
  OK(cuModuleLoadData(&module, PTX ".visible .global .attribute(.managed) .align 4 .u32 total = 17;\n"));
  OK(cuModuleGetGlobal(&address, nullptr, module, "total"));
  want(*(volatile int*)address == 17, "it is not 17");
}

// cuLibraryGetManaged: either result may be left out.
TEST(managed_size_alone) {
  OK(cudaFree(0));
  CUlibrary library;
  size_t bytes = 0;
  OK(cuLibraryLoadData(&library, PTX ".visible .global .attribute(.managed) .align 4 .u32 total;\n", 0, 0, 0, 0, 0, 0));
  OK(cuLibraryGetManaged(nullptr, &bytes, library, "total"));
}

// cuLinkCreate, cuLinkAddData and cuLinkComplete: bad PTX fails there, and the linker's log says why.
TEST(linker_reports_bad_ptx) {
  OK(cudaFree(0));
  char log[1024] = "", text[] = PTX ".visible .entry k() { this is not PTX }\n";
  CUjit_option names[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, (void*)sizeof log}, *image;
  size_t bytes;
  CUlinkState state;
  OK(cuLinkCreate(2, names, values, &state));
  const bool failed = cuLinkAddData(state, CU_JIT_INPUT_PTX, text, sizeof text, "k", 0, 0, 0) || cuLinkComplete(state, &image, &bytes);
  want(failed && log[0] != 0, "%s, and the log is \"%s\"", failed ? "it failed" : "it linked", log);
}

// CU_JIT_MAX_REGISTERS: the most that a thread may use.
TEST(jit_register_limit) {
  OK(cudaFree(0));
  std::string text = PTX ".visible .entry k(.param .u64 p) {\n.reg .b64 a;\n.reg .b32 r<100>;\nld.param.u64 a, [p];\n";
  for (int index = 0; index < 100; ++index) text += "ld.volatile.global.u32 r" + std::to_string(index) + ", [a];\n";
  for (int index = 0; index < 100; ++index) text += "st.volatile.global.u32 [a], r" + std::to_string(index) + ";\n";
  text += "ret;\n}\n";
  CUjit_option name = CU_JIT_MAX_REGISTERS;
  void* value = (void*)32;
  CUmodule module;
  CUfunction kernel;
  int registers;
  OK(cuModuleLoadDataEx(&module, text.c_str(), 1, &name, &value));
  OK(cuModuleGetFunction(&kernel, module, "k"));
  OK(cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel));
  want(registers <= 32, "it has %d registers", registers);
}

// cuLinkComplete: a function that no input defines is an error there, and one that a later input defines is none.
TEST(linker_reports_a_missing_function) {
  OK(cudaFree(0));
  char caller[] = PTX ".extern .func absent();\n.visible .entry k() { call absent; ret; }\n";
  char callee[] = PTX ".visible .func absent() { ret; }\n";
  for (const bool complete : {false, true}) {
    void* image;
    size_t bytes;
    CUlinkState state;
    OK(cuLinkCreate(0, nullptr, nullptr, &state));
    OK(cuLinkAddData(state, CU_JIT_INPUT_PTX, caller, sizeof caller, "caller", 0, 0, 0));
    if (complete) OK(cuLinkAddData(state, CU_JIT_INPUT_PTX, callee, sizeof callee, "callee", 0, 0, 0));
    want((cuLinkComplete(state, &image, &bytes) == CUDA_SUCCESS) == complete, "complete: %d", complete);
  }
}

// cuModuleUnload: it frees the module's variables.
TEST(unloading_frees_variables) {
  OK(cudaFree(0));
  for (int turn = 0; turn < 50; ++turn) {
    CUmodule module;
    CUdeviceptr address;
    OK(cuModuleLoadData(&module, PTX ".visible .global .align 4 .u8 table[2000000000];\n"));
    OK(cuModuleGetGlobal(&address, nullptr, module, "table"));
    OK(cuModuleUnload(module));
  }
}

// cuModuleUnload: a launch that is queued still runs, with the module's variables.
TEST(unloading_spares_queued_launches) {
  int *out, seen = 0;
  OK(cudaMalloc(&out, 4));
  CUmodule module;
  CUfunction kernel;
  void* arguments[] = {&out};
  OK(cuModuleLoadData(&module, PTX ".global .u32 v = 5;\n.visible .entry k(.param .u64 p) { .reg .b64 a; .reg .b32 r;"
                                   "ld.param.u64 a, [p]; ld.global.u32 r, [v]; st.global.u32 [a], r; ret; }\n"));
  OK(cuModuleGetFunction(&kernel, module, "k"));
  OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  OK(cuModuleUnload(module));
  OK(cudaMemcpy(&seen, out, 4, cudaMemcpyDeviceToHost));
  want(seen == 5, "it wrote %d", seen);
}
