#include "engine/cuda/client/fat_binaries.h"

#include <dlfcn.h>
#include <elf.h>

#include "support/read_at.h"

namespace warpsight::cuda::client {
namespace {

bool starts_with(const void* image, std::uint32_t magic) {
  return std::strncmp(static_cast<const char*>(image), reinterpret_cast<const char*>(&magic), sizeof magic) == 0;
}

protocol::Payload whole_image(const void* image) {
  const auto* start = static_cast<const std::byte*>(image);
  if (starts_with(image, fatbin::container_magic)) {
    const auto container = read_at<fatbin::Container>(image);
    return {start, container.header_bytes + container.entry_bytes};
  }
  if (starts_with(image, fatbin::elf_magic)) {
    const auto header = read_at<Elf64_Ehdr>(image);
    return {start, std::max(header.e_shoff + Bytes{header.e_shnum} * header.e_shentsize,
                            header.e_phoff + Bytes{header.e_phnum} * header.e_phentsize)};
  }
  return {start, std::strlen(static_cast<const char*>(image))};
}

/// With `-rdc`, the linked machine code and then each object's code.
std::vector<protocol::Payload> parts_of(const void* image) {
  if (!starts_with(image, fatbin::wrapper_magic)) return {whole_image(image)};
  const auto wrapper = read_at<fatbin::Wrapper>(image);
  std::vector<protocol::Payload> parts{whole_image(wrapper.container)};
  if (wrapper.version == fatbin::linked_version && wrapper.parts != nullptr) {
    for (const void* const* part = wrapper.parts; *part != nullptr; ++part) parts.push_back(whole_image(*part));
  }
  return parts;
}

/// Damage only ends the list here; the simulator reports it.
void list_builds(protocol::Payload bytes, unsigned depth, std::vector<Builds>& all) {
  if (bytes.size() < sizeof(fatbin::Container) || depth > fatbin::most_nested_links) return;
  const auto container = read_at<fatbin::Container>(bytes.data());
  if (container.magic != fatbin::container_magic || container.header_bytes > bytes.size()) return;
  Builds builds;
  for (bytes = bytes.subspan(container.header_bytes); bytes.size() >= sizeof(fatbin::Entry);) {
    const auto entry = read_at<fatbin::Entry>(bytes.data());
    if (entry.header_bytes < sizeof entry || entry.header_bytes > bytes.size()) break;
    bytes = bytes.subspan(entry.header_bytes);
    if (entry.payload_bytes > bytes.size()) break;
    if (entry.kind == fatbin::Entry::link_input) list_builds(bytes.first(entry.payload_bytes), depth + 1, all);
    builds.add(entry);
    bytes = bytes.subspan(entry.payload_bytes);
  }
  all.push_back(std::move(builds));
}

}  // namespace

std::vector<std::byte> image_bytes(const void* image) {
  std::vector<std::byte> bytes;
  for (const protocol::Payload part : parts_of(image)) protocol::append(bytes, part);
  return bytes;
}

std::vector<Builds> builds_with_ptx(const void* image) {
  const std::vector<protocol::Payload> parts = parts_of(image);
  std::vector<Builds> all;
  for (const protocol::Payload part : parts) list_builds(part, 0, all);
  // NVIDIA's device runtime, whose place our built-in functions take, has machine code for more cards than were linked.
  const std::size_t most_cubins = parts.size() > 1 && !all.empty() ? all.front().cubins.size() : SIZE_MAX;
  std::erase_if(all, [&](const Builds& builds) { return builds.ptx.empty() || builds.cubins.size() > most_cubins; });
  return all;
}

std::string file_holding(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 && info.dli_fname != nullptr ? info.dli_fname : "";
}

bool is_closed_library(std::string_view name) {
  constexpr std::array prefixes{"libcublas",   "libcudnn",    "libcudss",    "libcufft", "libcurand",
                                "libcusolver", "libcusparse", "libcutensor", "libnccl",  "libnpp",
                                "libnvjpeg",   "libnvinfer",  "libnvshmem"};
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

std::vector<std::byte> FatBinaryWriter::empty() {
  std::vector<std::byte> bytes;
  protocol::append(bytes, protocol::bytes_of(fatbin::Container{fatbin::container_magic, 1, sizeof(fatbin::Container)}));
  return bytes;
}

void FatBinaryWriter::add(std::uint16_t kind, protocol::Payload payload, std::string_view options) {
  const fatbin::Text place{sizeof(fatbin::Entry) + sizeof(fatbin::Text), static_cast<std::uint32_t>(options.size())};
  const fatbin::Entry entry{.kind = kind,
                            .header_bytes = place.offset + place.bytes,
                            .payload_bytes = payload.size(),
                            .options_offset = sizeof entry};
  for (const protocol::Payload part :
       {protocol::bytes_of(entry), protocol::bytes_of(place), protocol::text_payload(options), payload}) {
    protocol::append(bytes_, part);
  }
  const std::uint64_t entry_bytes = bytes_.size() - sizeof(fatbin::Container);
  std::memcpy(&bytes_[offsetof(fatbin::Container, entry_bytes)], &entry_bytes, sizeof entry_bytes);
}

}  // namespace warpsight::cuda::client
