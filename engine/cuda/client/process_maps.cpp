#include "engine/cuda/client/process_maps.h"

#include <array>
#include <climits>
#include <cstdio>
#include <memory>

namespace warpsight::cuda::client {

std::vector<MappedRange> mapped_ranges(Address begin, Address end) {
  // Not iostreams, since this may run before any constructor.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen("/proc/self/maps", "re"), &std::fclose};
  std::vector<MappedRange> ranges;
  std::array<char, PATH_MAX + 128> line{};
  while (file != nullptr && std::fgets(line.data(), line.size(), file.get()) != nullptr) {
    char* rest = nullptr;
    MappedRange range{std::strtoull(line.data(), &rest, 16)};
    range.end = std::strtoull(rest + 1, &rest, 16);
    if (range.begin >= end) break;
    if (range.end <= begin) continue;
    const std::string_view fields = rest;
    range.readable = fields[1] == 'r';
    range.writable = fields[2] == 'w';
    if (const std::size_t path = fields.find('/'); path != std::string_view::npos)
      range.path = fields.substr(path, fields.size() - path - 1);
    ranges.push_back(std::move(range));
  }
  return ranges;
}

}  // namespace warpsight::cuda::client
