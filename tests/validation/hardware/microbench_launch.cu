// What it costs to go from one kernel to the next: in a stream, in a graph, and as a programmatic dependent launch.
// Prints name,value,unit; README.md gives the method. `quick` takes single, shorter runs, which a simulator can afford.
//   nvcc -O3 -std=c++17 -arch=sm_90 microbench_launch.cu -o microbench_launch
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

using std::string;

static bool quick;
static cudaStream_t stream;

static void report(const string& name, double value, const char* unit) {
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess)
    std::fprintf(stderr, "%s: %s\n", name.c_str(), cudaGetErrorString(error));
  else
    std::printf("%s,%.3f,%s\n", name.c_str(), value, unit);
  std::fflush(stdout);
}

__device__ void spin(int cycles) {
  if (cycles == 0) return;
  for (const long long start = clock64(); clock64() - start < cycles;) {}
}

__global__ void hold(int cycles) { spin(cycles); }

// In this order: spin, wait for the kernel before, let the next one start, spin, store.
struct Link {
  int before = 0;
  bool waits = false, triggers = false;
  int after = 0;
  int* out = nullptr;
};

__global__ void relay(Link what) {
  spin(what.before);
  if (what.waits) cudaGridDependencySynchronize();
  if (what.triggers) cudaTriggerProgrammaticLaunchCompletion();
  spin(what.after);
  if (what.out != nullptr) what.out[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}

template <class... Arguments>
static void launch(bool programmatic, int blocks, void (*kernel)(Arguments...), Arguments... arguments) {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attribute.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3(blocks), dim3(32), 0, stream, &attribute, programmatic ? 1u : 0u};
  cudaLaunchKernelEx(&config, kernel, arguments...);
}

// The median time of `work`, queued behind a running kernel so that the host's speed does not count.
static double microseconds(bool as_graph, const std::function<void()>& work) {
  cudaGraphExec_t graph = nullptr;
  if (as_graph) {
    cudaGraph_t captured;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    work();
    if (cudaStreamEndCapture(stream, &captured) != cudaSuccess || cudaGraphInstantiate(&graph, captured) != cudaSuccess) return 0;
    cudaGraphDestroy(captured);
  }
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  std::vector<float> times(quick ? 1 : 9);
  for (float& time : times) {
    hold<<<1, 1, 0, stream>>>(quick ? 100 : 2'000'000);
    cudaEventRecord(start, stream);
    as_graph ? void(cudaGraphLaunch(graph, stream)) : work();
    cudaEventRecord(stop, stream);
    cudaEventSynchronize(stop);
    cudaEventElapsedTime(&time, start, stop);
  }
  if (as_graph) cudaGraphExecDestroy(graph);
  std::sort(times.begin(), times.end());
  return 1000.0 * times[times.size() / 2];
}

// The slope between two lengths of a chain, so that fixed costs cancel.
static double per_kernel(bool as_graph, bool programmatic, int blocks, Link what) {
  const auto chain = [&](int length) {
    return microseconds(as_graph, [&] {
      for (int i = 0; i < length; ++i) launch(programmatic, blocks, relay, what);
    });
  };
  const int length = quick ? 4 : 32;
  return (chain(2 * length) - chain(length)) / length;
}

__device__ int started, seen, flag;

// Each lets the next one start at once. The first notes how many have started by the time that it ends.
__global__ void run_ahead(int index, int cycles) {
  if (threadIdx.x == 0) atomicAdd(&started, 1);
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
  if (index != 0) return;
  spin(cycles);
  seen = atomicAdd(&started, 0);
}

__global__ void set_flag_late(int cycles) {
  cudaTriggerProgrammaticLaunchCompletion();
  spin(cycles);
  flag = 1;
}

__global__ void trigger_in_one_warp(int cycles) {
  if (threadIdx.x == 0) cudaTriggerProgrammaticLaunchCompletion();
  spin(cycles);
  flag = 1;
}

__global__ void read_flag(bool waits) {
  if (waits) cudaGridDependencySynchronize();
  seen = *static_cast<volatile int*>(&flag);
}

static int seen_after(bool as_graph, const std::function<void()>& work) {
  microseconds(as_graph, [&] {
    void *count, *mark;
    cudaGetSymbolAddress(&count, started);
    cudaGetSymbolAddress(&mark, flag);
    cudaMemsetAsync(count, 0, sizeof(int), stream);
    cudaMemsetAsync(mark, 0, sizeof(int), stream);
    work();
  });
  int value = -1;
  cudaMemcpyFromSymbol(&value, seen, sizeof value);
  return value;
}

static void order(bool graph, const string& name) {
  constexpr int long_spin = 200'000;
  report(name + "started_together", seen_after(graph, [] {
           for (int i = 0; i < 24; ++i) launch(i != 0, 1, run_ahead, i, long_spin);
         }), "kernels");
  // Whether the last kernel sees what the first writes as it ends.
  const auto sees = [&](const string& row, const std::function<void()>& rest) {
    report(name + "sees." + row, seen_after(graph, [&] { launch(false, 1, set_flag_late, long_spin), rest(); }), "truth");
  };
  const Link passes{0, false, true};
  sees("without_wait", [] { launch(true, 1, read_flag, false); });
  sees("with_wait", [] { launch(true, 1, read_flag, true); });
  sees("ordinary_after_one_that_never_waits", [&] { launch(true, 1, relay, passes), launch(false, 1, read_flag, false); });
  sees("wait_after_one_that_never_waits", [&] { launch(true, 1, relay, passes), launch(true, 1, read_flag, true); });
  report(name + "sees.without_wait_if_one_warp_of_two_triggers", seen_after(graph, [] {
           trigger_in_one_warp<<<1, 64, 0, stream>>>(long_spin);
           launch(true, 1, read_flag, false);
         }), "truth");
  for (const unsigned flags : {cudaEventDefault, cudaEventDisableTiming}) {
    cudaEvent_t event;
    cudaEventCreateWithFlags(&event, flags);
    sees(flags == cudaEventDefault ? "without_wait_after_timed_event" : "without_wait_after_event",
         [&] { cudaEventRecord(event, stream), launch(true, 1, read_flag, false); });
  }
}

// A kernel, then `width` beside each other, then one that joins them.
static void diamonds(int width) {
  std::vector<cudaStream_t> sides(width);
  for (cudaStream_t& side : sides) cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
  cudaEvent_t event;
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  const auto chain = [&](int length) {
    return microseconds(true, [&] {
      for (int i = 0; i < length; ++i) {
        hold<<<1, 32, 0, stream>>>(0);
        cudaEventRecord(event, stream);
        for (cudaStream_t side : sides) cudaStreamWaitEvent(side, event), hold<<<1, 32, 0, side>>>(0);
        for (cudaStream_t side : sides) cudaEventRecord(event, side), cudaStreamWaitEvent(stream, event);
      }
    });
  };
  const int length = quick ? 2 : 16;
  report("chain.graph.fork_and_join." + std::to_string(width) + "_wide", (chain(2 * length) - chain(length)) / length, "us");
}

int main(int argc, char** argv) {
  quick = argc > 1 && argv[1] == string{"quick"};
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  int* out;
  cudaMalloc(&out, 1 << 20);
  std::puts("name,value,unit");
  constexpr int work = 10'000;
  for (const bool graph : {false, true}) {
    const string name = graph ? "chain.graph." : "chain.stream.";
    for (const int blocks : {1, 132, 1056}) {
      if (quick && blocks > 132) continue;
      const auto row = [&](const string& kind, bool programmatic, Link what) {
        report(name + kind + "." + std::to_string(blocks) + "_blocks", per_kernel(graph, programmatic, blocks, what), "us");
      };
      row("ordinary.empty", false, {});
      row("ordinary.work", false, {work});
      row("ordinary.work_store", false, {work, false, false, 0, out});
      row("programmatic.empty", true, {0, true, true});
      row("programmatic.never_waits", true, {0, false, true});
      row("programmatic.work_exit", true, {work, true, false});
      row("programmatic.work_trigger", true, {work, true, true});
      row("programmatic.trigger_work", true, {0, true, true, work});
      row("programmatic.trigger_work_store", true, {0, true, true, work, out});
      row("programmatic.work_trigger_work", true, {work, true, true, work / 2});
    }
  }
  if (!quick) {
    report("events.nothing_between", microseconds(false, [] {}), "us");
    for (const bool graph : {false, true}) {
      for (const int count : {1, 2, 8}) {
        const auto kernels = [=] {
          for (int i = 0; i < count; ++i) hold<<<1, 32, 0, stream>>>(0);
        };
        report(string{"events."} + (graph ? "graph." : "stream.") + std::to_string(count) + "_kernels", microseconds(graph, kernels), "us");
      }
    }
  }
  // Graphs of one kernel and of eight, one after another.
  for (const int kernels : {1, 8}) {
    cudaGraph_t captured;
    cudaGraphExec_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int i = 0; i < kernels; ++i) hold<<<1, 32, 0, stream>>>(0);
    cudaStreamEndCapture(stream, &captured);
    cudaGraphInstantiate(&graph, captured);
    const auto chain = [&](int length) {
      return microseconds(false, [&] {
        for (int i = 0; i < length; ++i) cudaGraphLaunch(graph, stream);
      });
    };
    const int length = quick ? 2 : 16;
    report("chain.whole_graphs." + std::to_string(kernels) + "_kernels", (chain(2 * length) - chain(length)) / length, "us");
  }
  for (const int width : {2, 8}) diamonds(width);
  order(false, "order.stream.");
  order(true, "order.graph.");
}
