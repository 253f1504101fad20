#pragma once

#include "engine/cuda/client/context.h"

// Checks the arguments of launches, copies and fills, for streams and graphs alike.

namespace warpsight::cuda::client {

/// `arguments` points at each value. Without it, `extra` is the driver's list that gives them all in one buffer.
Task launch_task(Context& context, const void* function, protocol::Launch launch, void** arguments,
                 void** extra = nullptr);

Task launch_task(Context& context, const abi::KernelNode& node);

/// A kernel node's parameters do not include its attributes, so `changed` takes those of `old`.
void keep_attributes(Context& context, const Task& old, Task& changed);

/// Fails as CUDA does for a launch that the GPU cannot take.
void check_launch(Context& context, const KernelFunction& kernel, const protocol::Launch& launch);

void apply_attributes(Context& context, std::span<const abi::LaunchAttribute> attributes, protocol::Launch& launch);

template <class Size>
protocol::Launch configured_launch(Context& context, const abi::LaunchConfiguration<Size>& configuration) {
  protocol::Launch launch{
      .geometry = {configuration.grid, configuration.block, unspecified, configuration.shared_bytes}};
  require(configuration.attribute_count == 0 || configuration.attributes != nullptr);
  apply_attributes(context, {configuration.attributes, configuration.attribute_count}, launch);
  return launch;
}

int function_attribute(Context& context, const KernelFunction& kernel, abi::FunctionAttribute attribute);

/// The share of shared memory, in percent, that a cudaFuncCache stands for; -1 for no preference.
int carveout_for(int cache_preference);

/// How many blocks fit on one SM; or, given a cluster's size, how many clusters fit on the chip.
int occupancy(Context& context, const KernelFunction& kernel, std::uint64_t threads, Bytes dynamic_shared_bytes,
              std::uint32_t blocks_in_cluster = 0);

/// How many clusters fit on the GPU.
int active_clusters(Context& context, const KernelFunction& kernel, const LaunchGeometry& geometry);

protocol::Copy make_copy(Context& context, protocol::Region to, protocol::Region from, protocol::Extent extent,
                         abi::CopyKind kind);
protocol::Copy make_copy(Context& context, const abi::Copy3D& parameters);
protocol::Copy make_copy(Context& context, const abi::DriverCopy3D& copy);

enum class Blocking : bool { No, Yes };

/// Queues the copy, and waits for it where CUDA would.
void issue_copy(Context& context, protocol::Copy copy, const Stream* stream, Blocking blocking);

void issue_fill(Context& context, const protocol::Fill& fill, const Stream* stream, Blocking blocking);

/// Between `other` and the `bytes` from `offset` on in a variable.
protocol::Copy copy_with_symbol(Context& context, const void* symbol, Address other, Bytes bytes, Bytes offset,
                                abi::CopyKind kind, bool to_symbol);

/// The part of an array that starts at `position`, whose x is in bytes.
protocol::Region array_region(Context& context, const Array* handle, abi::Position position, protocol::Extent extent);

protocol::Fill make_fill(Context& context, protocol::Region to, protocol::Extent extent, std::uint32_t value,
                         std::uint32_t value_bytes);

}  // namespace warpsight::cuda::client
