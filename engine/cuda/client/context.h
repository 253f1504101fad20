#pragma once

#include <algorithm>
#include <array>
#include <set>
#include <string>

#include "engine/cuda/client/abi.h"
#include "engine/cuda/client/connection.h"
#include "engine/cuda/client/driver/jit_options.h"
#include "engine/cuda/client/entry.h"
#include "engine/cuda/client/fat_binaries.h"
#include "engine/cuda/client/graph_memory.h"
#include "engine/cuda/client/memory.h"
#include "engine/cuda/client/modules.h"
#include "engine/cuda/client/streams.h"
#include "engine/cuda/client/virtual_ranges.h"

namespace warpsight::cuda::client {

/// A CUDA array: an ordinary allocation, row after row.
struct Array {
  exec::Image image;
  abi::Extent extent;  ///< As the program gave it, with 0 for a dimension that it lacks.
  unsigned flags = 0;
  bool is_level = false;  ///< Of a Mipmap, which owns its memory.
};

struct Mipmap {
  std::vector<Array*> levels;
};

struct TextureReference {
  std::uint32_t module = 0;
  std::string name;
  exec::Texture texture;
  bool reads_integers = false;
};

struct Linker {
  JitOptions options;
  FatBinaryWriter inputs;
};

struct TextureObject {
  abi::ResourceDescription resource;
  abi::TextureDescription sampling;
  std::optional<abi::ResourceView> view;
};

inline void require_device(int ordinal) { require(ordinal == 0, Status::InvalidDevice); }

/// Everything that this process has on the GPU, through the runtime and in all of the driver's contexts.
struct Context {
  Context(std::mutex& mutex, Modules& registered) : connection(mutex), modules(registered) {}

  int attribute(Attribute which);

  /// A kernel, by its host stub or its handle, ready to launch.
  KernelFunction& kernel(const void* function);
  /// A variable by the host's stand-in for it, with its address.
  const Variable& variable(const void* symbol);
  void locate(Variable& variable);
  void unload_removed_modules();
  /// A graph that the program made, or one inside a node.
  Graph& graph(const Graph* handle);

  /// Memory of the current context. Gives 0 for no bytes.
  Address allocate(Bytes bytes, Allocation::Kind kind = Allocation::Kind::Device, unsigned flags = 0);
  /// If memory is short, it waits for queued frees and tries again.
  Address allocate(const Allocation& wanted);
  /// Waits for all work, and frees an allocation.
  void free(Address address, bool on_host);

  /// Waits for all work, and frees what the context owns. The primary one can become active again.
  void destroy(DriverContext& doomed);
  /// Makes the current context's limits those of the launches that follow.
  void send_limits();

  void warn_once(const std::string& text);
  /// Tells the user that `feature` is not simulated, and fails with NotSupported.
  [[noreturn]] void refuse(std::string_view feature);

  Connection connection;
  Modules& modules;
  Memory memory{connection};
  DriverContexts contexts;
  Streams streams{connection, memory, contexts};
  GraphAllocations graph_allocations{memory, streams};
  VirtualRanges virtual_ranges{connection, memory, streams};
  Handles<Linker> linkers;
  Handles<Pool> pools;
  Pool* const default_pool = pools.add();
  Pool* current_pool = default_pool;
  Handles<Array> arrays;
  Handles<Mipmap> mipmaps;
  Handles<TextureReference> references;
  std::map<std::pair<std::uint32_t, std::string>, TextureReference*> references_by_name;
  std::unordered_map<std::uint64_t, TextureObject> textures;

  std::unordered_map<const Graph*, std::weak_ptr<Graph>> child_graphs;  ///< Those that the program has asked for.
  std::set<std::string> warnings;
  std::optional<protocol::SetLimits> sent_limits;
  std::uint32_t persisting_resets = 0;
};

}  // namespace warpsight::cuda::client
