#pragma once

#include <algorithm>
#include <cstdint>

#include "engine/base/units.h"

// Which launches CUDA refuses. It has no dependencies, so that the client library can answer without asking.

namespace warpsight {

inline constexpr std::uint32_t max_block_threads = 1024;
inline constexpr Dim3 max_block{1024, 1024, 64};
inline constexpr Dim3 max_grid{0x7fffffff, 65535, 65535};
inline constexpr Bytes default_shared_limit = 48_KiB;  ///< For each block, unless the kernel opts in to more.
inline constexpr std::uint32_t portable_cluster_blocks = 8;
inline constexpr std::uint32_t max_cluster_blocks = 16;
inline constexpr Dim3 unspecified{0, 0, 0};

/// What a kernel needs and allows on the simulated GPU.
struct KernelTraits {
  std::uint32_t ptx_architecture = 0;  ///< 90 for `.target sm_90`.
  std::uint32_t registers = 0;
  std::uint32_t static_shared_bytes = 0;
  std::uint32_t local_bytes = 0;
  std::uint32_t constant_bytes = 0;
  std::uint32_t barriers = 0;
  std::uint32_t threads_by_registers = max_block_threads;  ///< The largest block whose registers fit.
  std::uint32_t threads_by_bounds = max_block_threads;     ///< From `__launch_bounds__`.
  std::uint32_t max_dynamic_shared_bytes = 0;
  std::uint32_t max_cluster_blocks = 1;
  Dim3 required_block = unspecified;
  Dim3 required_cluster = unspecified;
  bool needs_cluster = false;         ///< From the launch, if not from `required_cluster`.
  bool grid_counts_clusters = false;  ///< From `__block_size__`.
  bool caches_loads_in_l1 = false;    ///< By the assembler's option.
};

struct LaunchGeometry {
  Dim3 grid, block;
  Dim3 cluster = unspecified;
  Bytes dynamic_shared_bytes = 0;
};

enum class Refusal : std::uint8_t { None, Grid, Block, Bounds, Registers, SharedMemory, Cluster };

constexpr bool is_within(Dim3 size, Dim3 limit) {
  return size.x > 0 && size.y > 0 && size.z > 0 && size.x <= limit.x && size.y <= limit.y && size.z <= limit.z;
}

constexpr bool has_cluster(const KernelTraits& kernel, const LaunchGeometry& launch) {
  return launch.cluster != unspecified || kernel.required_cluster != unspecified;
}

/// The cluster that a launch runs with: its own, the one that its kernel requires, or a single block.
constexpr Dim3 cluster_of(const KernelTraits& kernel, const LaunchGeometry& launch) {
  if (launch.cluster != unspecified) return launch.cluster;
  return kernel.required_cluster != unspecified ? kernel.required_cluster : Dim3{};
}

/// A block of one thread stands for the block that the kernel requires, and some kernels' grids count clusters.
constexpr LaunchGeometry as_launched(const KernelTraits& kernel, LaunchGeometry launch) {
  if (kernel.required_block != unspecified && launch.block == Dim3{1, 1, 1}) launch.block = kernel.required_block;
  if (kernel.grid_counts_clusters) {
    const Dim3 cluster = cluster_of(kernel, launch);
    const auto times = [](std::uint64_t clusters, std::uint32_t blocks) {
      return static_cast<std::uint32_t>(std::min<std::uint64_t>(clusters * blocks, UINT32_MAX));
    };
    launch.grid = {times(launch.grid.x, cluster.x), times(launch.grid.y, cluster.y), times(launch.grid.z, cluster.z)};
  }
  return launch;
}

/// Why CUDA refuses a launch, given as `as_launched` returned it.
constexpr Refusal refusal_of(const KernelTraits& kernel, const LaunchGeometry& launch) {
  const std::uint64_t threads = launch.block.volume();
  if (!is_within(launch.grid, max_grid)) return Refusal::Grid;
  if (!is_within(launch.block, max_block) || threads > max_block_threads) return Refusal::Block;
  if (threads > kernel.threads_by_bounds) return Refusal::Bounds;
  if (kernel.required_block != unspecified && launch.block != kernel.required_block) return Refusal::Bounds;
  if (threads > kernel.threads_by_registers) return Refusal::Registers;
  if (launch.dynamic_shared_bytes > kernel.max_dynamic_shared_bytes) return Refusal::SharedMemory;

  if (kernel.needs_cluster && !has_cluster(kernel, launch)) return Refusal::Cluster;
  const Dim3 cluster = cluster_of(kernel, launch);
  const bool divides = is_within(cluster, launch.grid) && launch.grid.x % cluster.x == 0 &&
                       launch.grid.y % cluster.y == 0 && launch.grid.z % cluster.z == 0;
  const bool as_required = kernel.required_cluster == unspecified || cluster == kernel.required_cluster;
  return divides && as_required && cluster.volume() <= kernel.max_cluster_blocks ? Refusal::None : Refusal::Cluster;
}

}  // namespace warpsight
