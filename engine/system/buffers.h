#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_set>

#include "engine/exec/address_space.h"
#include "engine/system/code/module_library.h"
#include "engine/system/recorder.h"

namespace warpsight::sys {

/// The GPU's address space as named buffers. It allocates them, and tells the timing model and the log of each, so that
/// traffic is credited to the buffer that it reaches.
class Buffers {
 public:
  Buffers(exec::DeviceMemory& memory, timing::Gpu& gpu, Recorder& recorder)
      : memory_(memory), gpu_(gpu), recorder_(recorder) {}

  /// 0 if it does not fit. A buffer without a name takes that of the first kernel parameter that points into it.
  DeviceAddress allocate(ByteCount bytes, exec::MemoryKind kind, std::string name = "",
                         ByteCount alignment = ByteCount{1});
  /// See DeviceMemory::allocate_at. One that is `divided` has parts.
  bool allocate_at(DeviceAddress address, ByteCount bytes, exec::MemoryKind kind, std::string name, bool divided);
  /// Does nothing if no buffer is there.
  void free(DeviceAddress address);

  /// Gives unnamed buffers the names of the launch's parameters that point into them.
  void note_arguments(const LoadedKernel& kernel, std::span<const std::byte> parameters, int process);

  /// Makes a buffer of memory that lies within others, as a tensor lies in its allocator's segment. Parts of one name
  /// and size are one buffer, wherever they lie. Returns a piece for each allocation that it touches.
  std::vector<BufferPart> name_part(const exec::AddressSpace& space, Address address, Bytes bytes,
                                    const std::string& name);
  /// The buffer for the parts of this name and size, the first of which lies at `address`.
  BufferId part_named(const std::string& name, Bytes bytes, DeviceAddress address);
  const std::map<std::pair<std::string, Bytes>, BufferId>& parts() const { return parts_; }
  bool is_divided(BufferId id) const { return divided_.contains(id); }
  /// From now on, traffic to those addresses is the part's.
  void place(const BufferPart& part) { gpu_.map_buffer(part.id, part.address, part.bytes); }

  /// Announces the buffers that the executor has made by itself, such as modules' variables and the heap.
  void announce_new();
  /// For a log that has just been opened.
  void log_all();

 private:
  void announce(const exec::Allocation& allocation);
  void log(const exec::Allocation& allocation);

  exec::DeviceMemory& memory_;
  timing::Gpu& gpu_;
  Recorder& recorder_;
  std::unordered_set<BufferId> announced_, unnamed_, divided_;
  std::map<std::pair<std::string, Bytes>, BufferId> parts_;
  std::map<std::string, unsigned> name_uses_;
};

}  // namespace warpsight::sys
