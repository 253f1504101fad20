#include "engine/cuda/server/executable.h"

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <fstream>

namespace warpsight::cuda {

bool is_linked_statically(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  const auto read_at = [&](std::uint64_t offset, auto& record) {
    return file.seekg(static_cast<std::streamoff>(offset)).read(reinterpret_cast<char*>(&record), sizeof record).good();
  };
  Elf64_Ehdr header{};
  if (!read_at(0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_EXEC)
    return false;
  for (std::uint64_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    if (!read_at(header.e_phoff + index * header.e_phentsize, segment) || segment.p_type == PT_INTERP) return false;
  }
  return true;
}

}  // namespace warpsight::cuda
