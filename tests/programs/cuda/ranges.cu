// nvcc: -arch=sm_90 -rdc=true -ldl
// Names its work in the way that its argument chooses. Each launch has as many blocks as its number, counted from 1.
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include <cstdint>
#include <cstdio>
#include <string>
#include <thread>

__global__ void touch(float* data) { data[threadIdx.x] += 1; }
__global__ void parent(float* data) { touch<<<1, 32>>>(data); }

namespace {

float* data;
cudaStream_t stream;
int launches = 0;

void launch(int offset = 0) { touch<<<++launches, 32, 0, stream>>>(data + offset); }

template <class Work>
void within(const char* name, Work work) {
  nvtxRangePushA(name);
  work();
  nvtxRangePop();
}

void nested() {
  within("upload", [] { cudaMemsetAsync(data, 0, 4096, stream); });
  for (int step = 0; step < 2; ++step) {
    within("step", [] {
      within("forward", [] { launch(), launch(); });
      within("idle", [] {});
      launch();
    });
  }
  launch();
}

void forms() {
  printf("%d", nvtxRangePop());
  printf(" %d", nvtxRangePushW(L"gr\u00f6\u00dfe"));
  const nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
  nvtxEventAttributes_t event{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringA(domain, "=kept, once");
  printf(" %d", nvtxDomainRangePushEx(domain, &event));
  launch();
  printf(" %d\n", nvtxRangePop());  // Each domain has its own stack.
  launch();
  nvtxDomainRangePop(domain);
}

void overlapping() {
  const nvtxRangeId_t early = nvtxRangeStartA("early");
  launch();
  const nvtxRangeId_t late = nvtxRangeStartA("late");
  std::thread{[] { launch(); }}.join();
  nvtxRangeEnd(early);
  launch();
  nvtxRangeEnd(late);
}

void graph() {
  cudaGraph_t captured;
  cudaGraphExec_t executable;
  within("capture", [&] {
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    within("node", [] { launch(), launch(); });
    cudaStreamEndCapture(stream, &captured);
  });
  cudaGraphInstantiate(&executable, captured);
  for (int step = 0; step < 3; ++step) within("replay", [&] { cudaGraphLaunch(executable, stream); });
}

template <class... Arguments>
void call(const char* name, Arguments... arguments) {
  reinterpret_cast<void (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name))(arguments...);
}

// What PyTorch and the start-up hook say for a forward and a backward pass through one layer.
void framework() {
  static thread_local bool in_layer = false;
  const auto describe = +[] {
    if (in_layer) call("warpsight_see_layer", std::uint64_t{1}, "head", "Linear", "<model>", 9U);
    if (in_layer) call("warpsight_see_line", "<model>", 4U);
  };
  call("warpsight_follow_python", describe, +[]() -> void* { return &data; });
  in_layer = true;
  call("warpsight_name_memory", data, std::uint64_t{128}, "head.weight");
  within("aten::linear, seq = 5, op_id = 1, sizes = [[8, 4], [2, 4], []], input_op_ids = [(0,-1)]", [] {
    within("aten::addmm, seq = 6, op_id = 2, sizes = [[8, 4], [4, 2]]", [] {
      launch();
      constexpr std::int16_t on_first_gpu = 1;
      call("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE", data + 128, 256L, 0UL, 0UL, on_first_gpu);
      launch(128);
    });
  });
  launch();
  in_layer = false;
  call("warpsight_begin_backward");
  std::thread{[] {
    within("autograd::engine::evaluate_function: AddmmBackward0, op_id = 3", [] {
      within("AddmmBackward0, seq = 6, op_id = 4, sizes = [[8, 2]]",
             [] { within("aten::mm, op_id = 5, sizes = [[8, 2], [2, 4]]", [] { launch(); }); });
    });
  }}.join();
  call("warpsight_end_backward");
}

}  // namespace

int main(int, char** arguments) {
  const std::string way = arguments[1];
  nvtxRangePushA("before CUDA has started");
  nvtxRangePop();
  cudaMalloc(&data, 4096);
  cudaStreamCreate(&stream);
  if (way == "nested") nested();
  if (way == "forms") forms();
  if (way == "overlapping") overlapping();
  if (way == "graph") graph();
  if (way == "framework") framework();
  if (way == "child") within("outer", [] { parent<<<1, 1>>>(data); });
  for (int push = 0; way == "unbalanced" && push < 100; ++push) nvtxRangePushA("again"), launch();
  return cudaDeviceSynchronize();
}
