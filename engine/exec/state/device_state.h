#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <set>

#include "engine/exec/machine.h"
#include "engine/exec/runtime/heap.h"
#include "engine/exec/state/context.h"
#include "engine/exec/state/row_pool.h"

namespace warpsight::exec {

/// What all SMs share: global memory, textures, the heap and the output. Within a window they only read it, but for
/// `edge_requests`, `triggered` and `has_reports`.
struct DeviceState {
  explicit DeviceState(const MachineOptions& machine_options);

  /// An SM's context, made at its first use by its own thread.
  Context& context(unsigned sm);
  /// The one for runs with no timing.
  Context& untimed_context() { return context(options.sm_count); }
  /// Sets aside addresses for `count` instructions or functions, and returns the first.
  Address reserve_code(std::size_t count);

  /// Changes global memory, and notes whether that made a difference.
  void store(Address address, const std::byte* data, Bytes bytes) {
    std::byte* to = memory.host(address);
    if (!memory_changed) memory_changed = std::memcmp(to, data, bytes) != 0;
    std::memcpy(to, data, bytes);
    memory.stored(address, bytes);
  }
  /// Likewise for a window's entry of the kind Scatter.
  void store(const WindowLog::Entry& entry, const LaneAddresses& addresses, const std::byte* data);

  MachineOptions options;
  /// See isa::Environment::set_clock.
  struct {
    double from = 0, steady_cycle = 0, slowness = 1;
  } clock;
  Limits limits;
  DeviceMemory memory;
  std::deque<Texture> textures;
  std::set<Address> constant_variables;
  /// By block size. They take up to 12 KiB, so the launches that are queued share them.
  std::map<std::array<u32, 3>, std::weak_ptr<const std::vector<Row>>> thread_ids;
  RowPool rows;  ///< Outlives the contexts' blocks.
  std::vector<std::unique_ptr<Context>> contexts;
  std::vector<std::atomic<u32>> edge_requests;  ///< A bit for each context that has something for the edge.

  std::mutex triggered_mutex;
  std::set<KernelId> triggered;          ///< The launches whose last block has triggered since the last edge.
  bool has_ended_prerequisites = false;  ///< Since the last edge.

  std::atomic<bool> has_reports = false;  ///< Some context may have.

  bool at_edge = false;
  std::vector<Block*> woken_blocks;  ///< At this edge.
  bool memory_changed = true;        ///< Cleared by the hang prover alone; while it is set, stores need not compare.

  std::string output;
  std::vector<DeviceCall> device_calls;
  Heap device_heap;
  Heap runtime_buffers;
  std::map<Address, LaunchRequest> prepared_launches;  ///< By their parameter buffers.
  std::map<std::string, Address> runtime_texts;
  u64 next_runtime_handle = 256;
  Address next_code_address;
  std::vector<Imprint> lowerings;  ///< That kernels have caused.
};

}  // namespace warpsight::exec
