#include "engine/pack/memory_image.h"

#include <algorithm>
#include <cstring>

namespace warpsight::pack {
namespace {

constexpr Bytes chunk_bytes = 128_KiB;

bool is_all_zeros(std::string_view bytes) {
  return bytes.front() == 0 && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
}

}  // namespace

std::string_view bytes_at(const exec::DeviceMemory& memory, exec::Span span) {
  return {reinterpret_cast<const char*>(memory.host(span.begin)), span.bytes()};
}

std::vector<exec::Span> chunks_in(const exec::DeviceMemory& memory, exec::Span span) {
  std::vector<exec::Span> chunks;
  Address next = span.begin;
  for (const exec::Span& part : memory.written_parts(span)) {
    for (next = std::max(next, part.begin / chunk_bytes * chunk_bytes); next < part.end;) {
      const exec::Span chunk{next, std::min(round_up(next + 1, chunk_bytes), span.end)};
      if (!is_all_zeros(bytes_at(memory, chunk))) chunks.push_back(chunk);
      next = chunk.end;
    }
  }
  return chunks;
}

MemoryImage save_memory(const exec::DeviceMemory& memory, exec::Span span, Writer& pack) {
  MemoryImage image{span.begin, span.end};
  for (const exec::Span& chunk : chunks_in(memory, span)) {
    image.chunks.push_back({chunk.begin, pack.add(bytes_at(memory, chunk))});
    pack.flush_if_due();
  }
  return image;
}

void restore_memory(const MemoryImage& image, const Reader& pack, exec::DeviceMemory& memory) {
  if (!exec::is_physical(image.begin) || image.end < image.begin || image.end > exec::device_base + exec::device_span)
    pack.refuse("it has memory outside the GPU's");
  Address done = image.begin;
  const auto clear_to = [&](Address end) {
    for (const exec::Span& part : memory.written_parts({done, end})) memory.clear(part.begin, part.end);
  };
  for (const MemoryImage::Chunk& chunk : image.chunks) {
    if (chunk.address < done || chunk.address > image.end || chunk.blob.bytes > image.end - chunk.address)
      pack.refuse("its memory is out of order");
    if (done < chunk.address) clear_to(chunk.address);
    pack.read(chunk.blob, {memory.host(chunk.address), chunk.blob.bytes});
    done = chunk.address + chunk.blob.bytes;
  }
  clear_to(image.end);
}

}  // namespace warpsight::pack
