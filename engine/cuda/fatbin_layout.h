#pragma once

#include <cstdint>

// The layout of the fat binaries that nvcc embeds in programs, as observed with CUDA 12 and 13.

namespace warpsight::cuda::fatbin {

inline constexpr std::uint32_t wrapper_magic = 0x466243b1;
inline constexpr std::uint32_t container_magic = 0xba55ed50;
inline constexpr std::uint32_t elf_magic = 0x464c457f;
inline constexpr std::uint32_t linked_version = 2;
/// A linker's result may be another's input, and be loaded with options.
inline constexpr unsigned most_nested_links = 8;

/// What a program registers.
struct Wrapper {
  std::uint32_t magic;
  std::uint32_t version;
  const void* container;
  /// With `-rdc`, `container` has only the linked machine code, and the PTX is in these. A null pointer ends them.
  const void* const* parts;
};

/// Its entries follow back to back.
struct Container {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t entry_bytes;
};

/// Where a text lies in an entry's header.
struct Text {
  std::uint32_t offset, bytes;
};

struct Entry {
  static constexpr std::uint16_t ptx = 1, cubin = 2;
  /// Not NVIDIA's: what our cuLinkComplete gives holds each of its inputs, whole, in an entry of this kind.
  static constexpr std::uint16_t link_input = 0x5753;
  static constexpr std::uint64_t lz4 = 0x2000, zstd = 0x8000, architecture_specific = 0x100000,
                                 family_specific = 0x200000;

  std::uint16_t kind;
  std::uint16_t unknown;
  std::uint32_t header_bytes;  ///< Varies: names and options may follow these fields.
  std::uint64_t payload_bytes;
  std::uint32_t compressed_bytes;
  std::uint32_t options_offset;  ///< Of the Text with the assembler's options, or 0.
  std::uint16_t minor, major;
  std::uint32_t architecture;
  Text source_name;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t uncompressed_bytes;
};
static_assert(sizeof(Entry) == 64);

}  // namespace warpsight::cuda::fatbin
