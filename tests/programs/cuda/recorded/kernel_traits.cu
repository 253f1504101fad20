// nvcc: -lcuda
// What a kernel's directives and the assembler's options make of its attributes, its occupancy and its launches.

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <string>
#include <vector>

using Options = std::vector<std::pair<CUjit_option, size_t>>;

CUfunction load(const std::string& directives, const std::string& body, const Options& options = {},
                const std::string& top = "") {
  const std::string text = ".version 9.0\n.target sm_90\n.address_size 64\n" + top + "\n.entry k(.param .u64 out) " +
                           directives + " {\n.reg .b32 r<100>; .reg .b64 d; .reg .pred p;\nld.param.u64 d, [out];\n" +
                           body + "\nret;\n}\n";
  std::vector<CUjit_option> names;
  std::vector<void*> values;
  for (const auto& [name, value] : options) names.push_back(name), values.push_back(reinterpret_cast<void*>(value));
  CUmodule module;
  CUfunction kernel = nullptr;
  if (!cuModuleLoadDataEx(&module, text.c_str(), names.size(), names.data(), values.data()))
    cuModuleGetFunction(&kernel, module, "k");
  return kernel;
}

int attribute(CUfunction kernel, CUfunction_attribute which) {
  int value = -1;
  cuFuncGetAttribute(&value, which, kernel);
  return value;
}

void barriers() {
  const std::string function = ".func f() { bar.sync 7; ret; }";
  for (const char* body : {"", "bar.sync 0;", "bar.sync 2;", "bar.sync 0; bar.sync 15;", "bar.arrive 4, 64;",
                           "bar.red.popc.u32 r0, 5, p; st.u32 [d], r0;", "ld.u32 r0, [d]; bar.sync r0;", "call f;",
                           "mov.u32 r0, 3; bar.sync r0;", "barrier.cluster.arrive; barrier.cluster.wait;"}) {
    int blocks = 0;
    cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, load("", body, {}, function), 32, 0);
    printf("blocks with \"%s\": %d\n", body, blocks);
  }
}

void shapes() {
  unsigned* out;
  cudaMalloc(&out, 16);
  const std::string body = "red.global.add.u32 [d], 1; mov.pred p, %is_explicit_cluster; selp.u32 r0, 1, 0, p;"
                           "mov.u32 r1, %nctaid.x; mov.u32 r2, %cluster_nctarank;"
                           "st.u32 [d+4], r0; st.u32 [d+8], r1; st.u32 [d+12], r2;";
  for (const char* directives : {"", ".reqntid 64", ".maxntid 32", ".explicitcluster", ".maxclusterrank 2", ".reqnctapercluster 2",
                                 ".explicitcluster .reqnctapercluster 2", ".reqnctapercluster 1",
                                 ".blocksareclusters .reqntid 64 .reqnctapercluster 2",
                                 ".blocksareclusters .reqntid 64 .reqnctapercluster 1"}) {
    const CUfunction kernel = load(directives, body);
    CUlaunchAttribute cluster{CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
    CUlaunchConfig launch{4, 1, 1, 64, 1, 1, 0, nullptr, &cluster, 0};
    printf("\"%s\": threads %d, needs a cluster %d, of %d\n", directives,
           attribute(kernel, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
           attribute(kernel, CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET),
           attribute(kernel, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH));
    for (const unsigned threads : {1, 32, 64}) {
      printf("  block %u:", threads);
      for (const unsigned blocks : {0, 1, 2, 4}) {
        cluster.value.clusterDim = {blocks, 1, 1};
        launch.blockDimX = threads;
        launch.numAttrs = blocks != 0;
        void* arguments[] = {&out};
        unsigned seen[4];
        cudaMemset(out, 0, sizeof seen);
        if (const CUresult error = cuLaunchKernelEx(&launch, kernel, arguments, nullptr)) {
          printf(" error %d;", error);
          continue;
        }
        cudaMemcpy(seen, out, sizeof seen, cudaMemcpyDeviceToHost);
        printf(" %u %u %u %u;", seen[0], seen[1], seen[2], seen[3]);
      }
      puts("");
    }
  }
}

void limits() {
  std::string crowded;
  for (int i = 0; i < 100; ++i) crowded += "ld.volatile.global.u32 r" + std::to_string(i) + ", [d];\n";
  for (int i = 0; i < 100; ++i) crowded += "st.volatile.global.u32 [d], r" + std::to_string(i) + ";\n";
  const std::pair<const char*, Options> choices[] = {
      {"nothing", {}},
      {"40 registers", {{CU_JIT_MAX_REGISTERS, 40}}},
      {"8 registers", {{CU_JIT_MAX_REGISTERS, 8}}},
      {"80 registers", {{CU_JIT_MAX_REGISTERS, 80}}},
      {"40 registers, overriding", {{CU_JIT_MAX_REGISTERS, 40}, {CU_JIT_OVERRIDE_DIRECTIVE_VALUES, 1}}},
      {"at least 1024 threads", {{CU_JIT_THREADS_PER_BLOCK, 1024}}},
      {"at most 1024 threads", {{CU_JIT_MAX_THREADS_PER_BLOCK, 1024}}},
      {"4 blocks", {{CU_JIT_MIN_CTA_PER_SM, 4}}},
      {"4 blocks of 512", {{CU_JIT_MAX_THREADS_PER_BLOCK, 512}, {CU_JIT_MIN_CTA_PER_SM, 4}}},
      {"4 blocks of 512, overriding",
       {{CU_JIT_MAX_THREADS_PER_BLOCK, 512}, {CU_JIT_MIN_CTA_PER_SM, 4}, {CU_JIT_OVERRIDE_DIRECTIVE_VALUES, 1}}}};
  for (const char* directives : {"", ".maxnreg 56", ".maxntid 1024", ".maxntid 256", ".maxntid 256 .minnctapersm 5", ".reqntid 256"}) {
    for (const auto& [name, options] : choices) {
      const CUfunction kernel = load(directives, crowded, options);
      const bool spills = attribute(kernel, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES) > 0;
      printf("\"%s\" with %s: ", directives, name);
      // Without spills, the count is the assembler's own choice.
      if (!kernel || !spills) puts(kernel ? "no spills" : "refused");
      if (kernel && spills)
        printf("%d registers, %d threads\n", attribute(kernel, CU_FUNC_ATTRIBUTE_NUM_REGS),
               attribute(kernel, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
    }
  }
}

void others() {
  const std::string tables = ".const .u32 used[100]; .const .u32 unused[1000];";
  for (const char* body : {"", "ld.u32 r0, [d]; ld.const.u32 r0, used[r0]; st.u32 [d], r0;"})
    printf("constant bytes with \"%s\": %d\n", body, attribute(load("", body, {}, tables), CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES));
  for (const size_t mode : {CU_JIT_CACHE_OPTION_NONE, CU_JIT_CACHE_OPTION_CG, CU_JIT_CACHE_OPTION_CA})
    printf("cache mode %zu: %d\n", mode, attribute(load("", "", {{CU_JIT_CACHE_MODE, mode}}), CU_FUNC_ATTRIBUTE_CACHE_MODE_CA));

  // (1 + 2^-12)^2 - 1 keeps its last term only if the product is not rounded.
  unsigned* out;
  cudaMalloc(&out, 4);
  void* arguments[] = {&out};
  const std::pair<const char*, Options> choices[] = {{"nothing", {}},
                                                     {"level 0", {{CU_JIT_OPTIMIZATION_LEVEL, 0}}},
                                                     {"level 1", {{CU_JIT_OPTIMIZATION_LEVEL, 1}}},
                                                     {"debugging", {{CU_JIT_GENERATE_DEBUG_INFO, 1}}}};
  for (const auto& [name, options] : choices) {
    unsigned value = 0x3f800800;
    cudaMemcpy(out, &value, 4, cudaMemcpyHostToDevice);
    cuLaunchKernel(load("", "ld.u32 r0, [d]; mul.f32 r1, r0, r0; add.f32 r1, r1, 0fBF800000; st.u32 [d], r1;", options),
                   1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
    cudaMemcpy(&value, out, 4, cudaMemcpyDeviceToHost);
    printf("product and sum with %s: %#x\n", name, value);
  }
}

int main() {
  cudaFree(nullptr);
  barriers();
  shapes();
  limits();
  others();
}
