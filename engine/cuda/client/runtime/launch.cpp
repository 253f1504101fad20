// Launches, and what a program can ask or say about a kernel.

#include "engine/cuda/client/names/python_frames.h"
#include "engine/cuda/client/tasks.h"

namespace warpsight::cuda::client {
namespace {

using RuntimeLaunch = abi::LaunchConfiguration<Bytes>;

struct FunctionAttributes {
  Bytes shared_bytes, constant_bytes, local_bytes;
  int max_threads, registers, ptx_architecture, architecture, caches_in_l1, max_dynamic_shared_bytes, carveout_percent;
  int needs_cluster;
  Dim3 cluster;
  int cluster_policy, allows_large_clusters;
};

Status launch_plainly(const void* function, const protocol::Launch& launch, void** arguments, const Stream* stream) {
  look_at_python();
  return runtime([&](Context& context) {
    Stream& queue = context.streams.at(stream);
    context.streams.submit(queue, launch_task(context, function, launch, arguments));
  });
}

}  // namespace

CUDA_API Status cudaLaunchKernel(const void* function, Dim3 grid, Dim3 block, void** arguments, Bytes shared_bytes,
                                 const Stream* stream) {
  return launch_plainly(function, {.geometry = {grid, block, unspecified, shared_bytes}}, arguments, stream);
}
CUDA_ALIAS(__cudaLaunchKernel, cudaLaunchKernel);

CUDA_API Status cudaLaunchCooperativeKernel(const void* function, Dim3 grid, Dim3 block, void** arguments,
                                            Bytes shared_bytes, const Stream* stream) {
  return launch_plainly(function, {.geometry = {grid, block, unspecified, shared_bytes}, .cooperative = true},
                        arguments, stream);
}

CUDA_API Status cudaLaunchKernelExC(const RuntimeLaunch* configuration, const void* function, void** arguments) {
  look_at_python();
  return runtime([&](Context& context) {
    Stream& stream = context.streams.at(need(configuration).stream);
    context.streams.submit(stream,
                           launch_task(context, function, configured_launch(context, *configuration), arguments));
  });
}

CUDA_API Status cudaFuncGetAttributes(FunctionAttributes* attributes, const void* function) {
  return runtime([&](Context& context) {
    const KernelFunction& kernel = context.kernel(function);
    const auto read = [&](abi::FunctionAttribute attribute) { return function_attribute(context, kernel, attribute); };
    using enum abi::FunctionAttribute;
    need(attributes) = {kernel.traits.static_shared_bytes,
                        kernel.traits.constant_bytes,
                        kernel.traits.local_bytes,
                        read(MaxThreads),
                        read(Registers),
                        read(PtxArchitecture),
                        read(Architecture),
                        kernel.traits.caches_loads_in_l1,
                        read(MaxDynamicShared),
                        read(Carveout),
                        read(NeedsCluster),
                        kernel.traits.required_cluster,
                        0,
                        read(AllowsLargeClusters)};
  });
}

CUDA_API Status cudaFuncSetAttribute(const void* function, abi::FunctionAttribute attribute, int value) {
  return runtime([&](Context& context) {
    KernelFunction& kernel = context.kernel(function);
    const auto count = static_cast<std::uint32_t>(value);
    Dim3& cluster = kernel.traits.required_cluster;
    using enum abi::FunctionAttribute;
    switch (attribute) {
      case MaxDynamicShared:
        require(count <= kernel.most.max_dynamic_shared_bytes);
        kernel.traits.max_dynamic_shared_bytes = count;
        break;
      case Carveout:
        require(value >= -1 && value <= 100);
        kernel.carveout_percent = value;
        break;
      case ClusterWidth:
      case ClusterHeight:
      case ClusterDepth:
        require(kernel.most.required_cluster == unspecified, Status::NotPermitted);
        (attribute == ClusterWidth ? cluster.x : attribute == ClusterHeight ? cluster.y : cluster.z) = count;
        break;
      case AllowsLargeClusters:
        kernel.traits.max_cluster_blocks =
            std::min(kernel.most.max_cluster_blocks, value != 0 ? max_cluster_blocks : portable_cluster_blocks);
        break;
      default: require(attribute == ClusterPolicy);
    }
  });
}

CUDA_API Status cudaKernelSetAttributeForDevice(const void* kernel, abi::FunctionAttribute attribute, int value,
                                                int device) {
  return device != 0 ? local(Status::InvalidDevice) : cudaFuncSetAttribute(kernel, attribute, value);
}

CUDA_API Status cudaFuncSetCacheConfig(const void* function, int preference) {
  return runtime([&](Context& context) { context.kernel(function).carveout_percent = carveout_for(preference); });
}

/// Banks are four bytes wide on every GPU since Maxwell, where this has no effect either.
CUDA_API Status cudaFuncSetSharedMemConfig(const void* function) {
  return runtime([&](Context& context) { context.kernel(function); });
}

CUDA_API Status cudaFuncGetName(const char** name, const void* function) {
  return runtime([&](Context& context) { need(name) = context.kernel(function).name.c_str(); });
}

CUDA_API Status cudaFuncGetParamInfo(const void* function, std::size_t index, Bytes* offset, Bytes* bytes) {
  return runtime([&](Context& context) {
    const KernelFunction& kernel = context.kernel(function);
    require(index < kernel.parameters.size());
    give(offset, kernel.parameters[index].offset);
    give(bytes, kernel.parameters[index].bytes);
  });
}

CUDA_API Status cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                              Bytes shared_bytes) {
  return runtime([&](Context& context) {
    require(threads > 0);
    need(blocks) = occupancy(context, context.kernel(function), static_cast<std::uint64_t>(threads), shared_bytes);
  });
}
CUDA_ALIAS(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, cudaOccupancyMaxActiveBlocksPerMultiprocessor);

CUDA_API Status cudaOccupancyAvailableDynamicSMemPerBlock(Bytes* bytes, const void* function, int blocks, int threads) {
  return runtime([&](Context& context) {
    const KernelFunction& kernel = context.kernel(function);
    const auto fits = [&](Bytes size) {
      return occupancy(context, kernel, static_cast<std::uint64_t>(threads), size) >= blocks;
    };
    require(blocks > 0 && threads > 0 && fits(0));
    Bytes most = 0;
    for (Bytes more = 1_MiB; more > 0; more /= 2) most += fits(most + more) ? more : 0;
    need(bytes) = most;
  });
}

CUDA_API Status cudaOccupancyMaxActiveClusters(int* clusters, const void* function,
                                               const RuntimeLaunch* configuration) {
  return runtime([&](Context& context) {
    need(clusters) =
        active_clusters(context, context.kernel(function), configured_launch(context, need(configuration)).geometry);
  });
}

CUDA_API Status cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* function) {
  return runtime([&](Context& context) {
    const KernelTraits& traits = context.kernel(function).traits;
    const bool is_free = traits.required_cluster == unspecified;
    need(blocks) = static_cast<int>(is_free ? traits.max_cluster_blocks : traits.required_cluster.volume());
  });
}

}  // namespace warpsight::cuda::client
