#pragma once

#include <vector>

#include "engine/exec/device_memory.h"
#include "engine/pack/pack.h"

namespace warpsight::pack {

/// A range of device memory in a pack. What no chunk holds is zero.
struct MemoryImage {
  struct Chunk {
    Address address = 0;
    Blob blob;
  };

  Address begin = 0, end = 0;
  std::vector<Chunk> chunks;
};
WARPSIGHT_WIRE_FIELDS(MemoryImage::Chunk, it.address, it.blob)
WARPSIGHT_WIRE_FIELDS(MemoryImage, it.begin, it.end, it.chunks)

/// The parts of `span` that are not all zeros, cut at fixed addresses so that equal data gives equal chunks.
std::vector<exec::Span> chunks_in(const exec::DeviceMemory& memory, exec::Span span);

std::string_view bytes_at(const exec::DeviceMemory& memory, exec::Span span);

MemoryImage save_memory(const exec::DeviceMemory& memory, exec::Span span, Writer& pack);
void restore_memory(const MemoryImage& image, const Reader& pack, exec::DeviceMemory& memory);

}  // namespace warpsight::pack
