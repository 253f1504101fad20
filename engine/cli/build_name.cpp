#include <fmt/core.h>
#include <link.h>

#include "engine/cli/command.h"

namespace warpsight::cli {
namespace {

/// Appends the start of the id that the linker gave this program, which any change to its code changes.
int append_build_id(dl_phdr_info* program, std::size_t /*size*/, void* name) {
  constexpr std::size_t shown_bytes = 6;
  const auto padded = [](std::size_t bytes) { return (bytes + 3) / 4 * 4; };
  for (const ElfW(Phdr) & segment : std::span{program->dlpi_phdr, program->dlpi_phnum}) {
    const auto* start = reinterpret_cast<const unsigned char*>(program->dlpi_addr + segment.p_vaddr);
    for (std::size_t at = 0; segment.p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
      const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(start + at);
      const unsigned char* id = start + at + sizeof note + padded(note.n_namesz);
      at += sizeof note + padded(note.n_namesz) + padded(note.n_descsz);
      if (note.n_type != NT_GNU_BUILD_ID || note.n_descsz < shown_bytes) continue;
      std::string& text = *static_cast<std::string*>(name);
      text += ", build ";
      for (const unsigned char byte : std::span{id, shown_bytes}) text += fmt::format("{:02x}", byte);
      return 1;
    }
  }
  return 1;  // The program comes first, and its libraries do not matter.
}

}  // namespace

std::string build_name() {
#ifdef __clang__
  std::string name = "warpsight " WARPSIGHT_VERSION " (" __VERSION__;
#else
  std::string name = "warpsight " WARPSIGHT_VERSION " (GCC " __VERSION__;
#endif
  dl_iterate_phdr(append_build_id, &name);
  return name + ')';
}

}  // namespace warpsight::cli
