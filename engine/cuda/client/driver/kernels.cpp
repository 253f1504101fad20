// The driver's launches, and its questions about kernels.

#include "engine/cuda/client/names/python_frames.h"
#include "engine/cuda/client/nodes.h"

namespace warpsight::cuda::client {
namespace {

using DriverLaunch = abi::LaunchConfiguration<unsigned>;

/// CUDA_KERNEL_NODE_PARAMS_v2: the kernel may be given in a field of its own.
struct DriverKernelNode {
  abi::KernelNode node;
  const void* kernel;
  const void* context;
};

Status submit_launch(const void* function, const protocol::Launch& launch, const Stream* handle, void** arguments,
                     void** extra) {
  look_at_python();
  return driver([&](Context& context) {
    Stream& stream = context.streams.at(handle);
    context.streams.submit(stream, launch_task(context, function, launch, arguments, extra));
  });
}

auto driver_kernel_node(const DriverKernelNode* parameters) {
  return [=](Context& context) {
    abi::KernelNode node = need(parameters).node;
    if (node.function == nullptr) node.function = parameters->kernel;
    return node_for(launch_task(context, node));
  };
}

}  // namespace

CUDA_API Status cuLaunchKernel(const void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                               unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                               const Stream* stream, void** arguments, void** extra) {
  const LaunchGeometry geometry{{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, unspecified, shared_bytes};
  return submit_launch(function, {.geometry = geometry}, stream, arguments, extra);
}

CUDA_API Status cuLaunchCooperativeKernel(const void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                          unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                          const Stream* stream, void** arguments) {
  const LaunchGeometry geometry{{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, unspecified, shared_bytes};
  return submit_launch(function, {.geometry = geometry, .cooperative = true}, stream, arguments, nullptr);
}

CUDA_API Status cuLaunchKernelEx(const DriverLaunch* configuration, const void* function, void** arguments,
                                 void** extra) {
  look_at_python();
  return driver([&](Context& context) {
    Stream& stream = context.streams.at(need(configuration).stream);
    context.streams.submit(
        stream, launch_task(context, function, configured_launch(context, *configuration), arguments, extra));
  });
}

CUDA_API Status cuFuncGetAttribute(int* value, abi::FunctionAttribute attribute, const void* function) {
  return driver(
      [&](Context& context) { need(value) = function_attribute(context, context.kernel(function), attribute); });
}
CUDA_ALIAS(cuKernelGetAttribute, cuFuncGetAttribute);

extern "C" Status cuFuncSetAttribute(const void* function, abi::FunctionAttribute attribute, int value);

CUDA_API Status cuKernelSetAttribute(abi::FunctionAttribute attribute, int value, const void* kernel) {
  return cuFuncSetAttribute(kernel, attribute, value);
}

CUDA_API Status cuFuncLoad(const void* function) {
  return driver([&](Context& context) { context.kernel(function); });
}

CUDA_API Status cuOccupancyMaxActiveClusters(int* clusters, const void* function, const DriverLaunch* configuration) {
  return driver([&](Context& context) {
    need(clusters) =
        active_clusters(context, context.kernel(function), configured_launch(context, need(configuration)).geometry);
  });
}

/// The largest of the blocks that put the most threads on an SM.
CUDA_API Status cuOccupancyMaxPotentialBlockSize(int* grid, int* block, const void* function, Bytes (*shared_for)(int),
                                                 Bytes shared_bytes, int limit) {
  return driver([&](Context& context) {
    const KernelFunction& kernel = context.kernel(function);
    const int allowed = function_attribute(context, kernel, abi::FunctionAttribute::MaxThreads);
    constexpr int warp = warp_size;
    int best_blocks = 0, best_threads = 0;
    for (int threads = limit > 0 ? std::min(limit, allowed) : allowed; threads > 0;
         threads = (threads - 1) / warp * warp) {
      const int blocks =
          occupancy(context, kernel, threads, shared_for != nullptr ? shared_for(threads) : shared_bytes);
      if (blocks * threads <= best_blocks * best_threads) continue;
      best_blocks = blocks;
      best_threads = threads;
    }
    need(grid) = best_blocks * context.attribute(Attribute::SmCount);
    need(block) = best_threads;
  });
}
CUDA_ALIAS(cuOccupancyMaxPotentialBlockSizeWithFlags, cuOccupancyMaxPotentialBlockSize);

CUDA_API Status cuGraphAddKernelNode_v2(Node** result, const Graph* graph, Node* const* after, std::size_t count,
                                        const DriverKernelNode* parameters) {
  enter_driver();
  return add_node({result, graph, after, count}, driver_kernel_node(parameters));
}

CUDA_API Status cuGraphExecKernelNodeSetParams_v2(const Graph* executable, Node* node,
                                                  const DriverKernelNode* parameters) {
  enter_driver();
  return set_node(executable, node, driver_kernel_node(parameters));
}

CUDA_API Status cuGraphKernelNodeSetParams_v2(Node* node, const DriverKernelNode* parameters) {
  return cuGraphExecKernelNodeSetParams_v2(nullptr, node, parameters);
}

extern "C" Status cuGraphKernelNodeGetParams(Node* node, abi::KernelNode* parameters);

CUDA_API Status cuGraphKernelNodeGetParams_v2(Node* node, DriverKernelNode* parameters) {
  give(parameters, DriverKernelNode{});
  return cuGraphKernelNodeGetParams(node, parameters == nullptr ? nullptr : &parameters->node);
}

}  // namespace warpsight::cuda::client
