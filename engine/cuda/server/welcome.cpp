#include "engine/cuda/server/welcome.h"

#include <algorithm>
#include <climits>
#include <cmath>

namespace warpsight::cuda {
namespace {

/// The cycles between a scheduler's issues of `opcode`.
double interval_of(const config::SmConfig& sm, const std::string& opcode) {
  const auto runs_it = [&](const config::UnitConfig& unit) { return std::ranges::count(unit.opcodes, opcode) > 0; };
  const auto unit = std::ranges::find_if(sm.units, runs_it);
  return unit == sm.units.end() ? 1 : static_cast<double>(unit->interval);
}

}  // namespace

protocol::Welcome describe_device(const config::GpuConfig& config) {
  protocol::Welcome welcome{.memory_bytes = config.dram.size, .core_hz = config.core_hz()};
  welcome.l2_way_bytes = config.l2.way_bytes();
  welcome.l2_set_aside = config.l2.way_bytes() * std::min(config.l2.default_persisting_ways, config.l2.persisting_ways);
  config.device.name.copy(welcome.name.data(), welcome.name.size() - 1);
  const auto set = [&](Attribute first, auto... values) {
    auto index = static_cast<std::size_t>(first);
    ((welcome.attributes.values[index++] = static_cast<int>(std::min<double>(values, INT_MAX))), ...);
  };
  using enum Attribute;
  const unsigned architecture = config.device.architecture;
  const config::SmConfig& sm = config.sm;

  set(Major, architecture / 10, architecture % 10);
  set(SmCount, sm.count);
  set(ClockKilohertz, config.clock.core_mhz * 1000);
  // Programs assume two transfers in each clock.
  set(MemoryClockKilohertz, config.clock.dram_mhz * 1000 * config.dram.transfers_per_clock / 2);
  set(MemoryBusBits, config.dram.channels * config.dram.bytes_per_clock * 8 / config.dram.transfers_per_clock);
  set(L2Bytes, config.l2.size);
  set(PersistingL2Bytes, config.l2.way_bytes() * std::min(config.l2.persisting_ways, config.l2.ways - 1));
  set(AccessWindowBytes, config.l2.persisting_ways != 0 ? 128_MiB : 0);
  set(WarpSize, warp_size);
  set(MaxThreadsPerBlock, sm.max_threads_per_block);
  set(MaxBlock, max_block.x, max_block.y, max_block.z);
  set(MaxGrid, max_grid.x, max_grid.y, max_grid.z);
  set(ThreadsPerSm, sm.max_warps * warp_size);
  set(BlocksPerSm, sm.max_blocks);
  set(RegistersPerBlock, sm.registers);
  set(RegistersPerSm, sm.registers);
  set(SharedPerBlock, std::min(default_shared_limit, config.max_shared_per_block()));
  set(SharedPerBlockOptIn, config.max_shared_per_block());
  set(SharedPerSm, config.shared.max_per_sm());
  set(ReservedSharedPerBlock, config.shared.reserved_per_block);
  set(ClusterLaunch, architecture >= 90);
  set(TensorMaps, architecture >= 90);
  set(SingleToDoubleRatio, std::max(1.0, std::round(interval_of(sm, "DFMA") / interval_of(sm, "FFMA"))));

  for (const Attribute feature :
       {CopyOverlap, CanMapHostMemory, ConcurrentKernels, UnifiedAddressing, StreamPriorities, GlobalL1, LocalL1,
        ManagedMemory, ConcurrentManagedAccess, ComputePreemption, CooperativeLaunch, HostRegister,
        HostPointerForRegistered, ReadOnlyHostRegister, MemoryPools, VirtualMemory}) {
    set(feature, 1);
  }
  set(CopyEngines, 2);

  // From CUDA's table of compute capabilities; these are the same on every GPU since 6.0.
  set(ConstantMemory, 64_KiB);
  set(MaxPitch, INT_MAX);
  set(TextureAlignment, 512);
  set(TexturePitchAlignment, 32);
  set(SurfaceAlignment, 512);
  set(Texture1D, 131072);
  set(Texture1DLinear, 1 << 28);
  set(Texture2D, 131072, 65536);
  set(Texture2DLinear, 131072, 65000, 2097120);
  set(Texture1DMipmapped, 32768);
  set(Texture2DMipmapped, 32768, 32768);
  set(Texture2DGather, 32768, 32768);
  set(Texture3D, 16384, 16384, 16384);
  set(Texture3DAlternate, 8192, 8192, 32768);
  set(Texture1DLayered, 32768, 2048);
  set(Texture2DLayered, 32768, 32768, 2048);
  set(TextureCubemap, 32768);
  set(TextureCubemapLayered, 32768, 2046);
  set(Surface1D, 32768);
  set(Surface2D, 131072, 65536);
  set(Surface3D, 16384, 16384, 16384);
  set(Surface1DLayered, 32768, 2048);
  set(Surface2DLayered, 32768, 32768, 2048);
  set(SurfaceCubemap, 32768);
  set(SurfaceCubemapLayered, 32768, 2046);
  return welcome;
}

std::map<int, int> device_attributes(const config::GpuConfig& config) {
  std::map<int, int> numbered;
  for (const int value : describe_device(config).attributes.values) numbered.emplace(numbered.size(), value);
  return numbered;
}

}  // namespace warpsight::cuda
