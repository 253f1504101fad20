#include "engine/cuda/client/driver/carried_ptx.h"

#include <elf.h>

#include "engine/cuda/client/entry.h"

namespace warpsight::cuda::client {
namespace {

/// In the range that ELF leaves to applications. The section is the last one, and has no name.
constexpr Elf64_Word carried_section_type = SHT_LOUSER + 0x5753;

std::optional<protocol::Payload> part_of(protocol::Payload file, Bytes offset, Bytes bytes) {
  if (offset > file.size() || bytes > file.size() - offset) return std::nullopt;
  return file.subspan(offset, bytes);
}

/// Empty unless `image` is a whole ELF file.
protocol::Payload section_table(protocol::Payload image) {
  if (image.size() < sizeof(Elf64_Ehdr) || !protocol::text_of(image).starts_with(ELFMAG)) return {};
  protocol::Payload start = image;
  const auto header = protocol::take<Elf64_Ehdr>(start);
  return part_of(image, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)).value_or(protocol::Payload{});
}

void pad_for_table(std::vector<std::byte>& file) {
  file.resize((file.size() + alignof(Elf64_Shdr) - 1) / alignof(Elf64_Shdr) * alignof(Elf64_Shdr));
}

}  // namespace

std::vector<std::byte> carrying(protocol::Payload cubin, FatBinaryWriter sources) {
  std::vector<std::byte> file{cubin.begin(), cubin.end()};
  const protocol::Payload table = section_table(cubin);
  if (table.empty() || table.size() / sizeof(Elf64_Shdr) + 1 >= SHN_LORESERVE) return file;
  pad_for_table(file);
  const Elf64_Shdr section{
      .sh_type = carried_section_type, .sh_offset = file.size(), .sh_size = sources.bytes().size(), .sh_addralign = 1};
  protocol::append(file, sources.bytes());
  pad_for_table(file);
  // The table goes last, since whoever is given only a cubin's start takes the table's end for the file's.
  auto header = protocol::take<Elf64_Ehdr>(cubin);
  header.e_shoff = file.size();
  ++header.e_shnum;
  std::memcpy(file.data(), &header, sizeof header);
  protocol::append(file, table);
  protocol::append(file, protocol::bytes_of(section));
  return file;
}

std::vector<std::byte> carrying(protocol::Payload cubin, std::string_view ptx) {
  FatBinaryWriter sources;
  sources.add(fatbin::Entry::ptx, protocol::text_payload(ptx));
  return carrying(cubin, std::move(sources));
}

std::optional<std::vector<std::byte>> with_carried_ptx(protocol::Payload image) {
  const protocol::Payload table = section_table(image);
  if (table.empty()) return std::nullopt;
  protocol::Payload last = table.last(sizeof(Elf64_Shdr));
  const auto section = protocol::take<Elf64_Shdr>(last);
  const auto sources = part_of(image, section.sh_offset, section.sh_size);
  if (section.sh_type != carried_section_type || !sources || sources->size() < sizeof(fatbin::Container))
    return std::nullopt;
  FatBinaryWriter both;
  both.bytes().assign(sources->begin(), sources->end());
  both.add(fatbin::Entry::cubin, image);  // It has the register counts and the assembler's options.
  return std::move(both.bytes());
}

/// For Python's hook, where a framework runs `ptxas` itself. Gives the size, and fills `result` unless that is null.
CUDA_API Bytes warpsight_carry_ptx(const std::byte* cubin, Bytes cubin_bytes, const char* ptx, std::byte* result) {
  const std::vector<std::byte> file = carrying({cubin, cubin_bytes}, ptx);
  if (result != nullptr) std::ranges::copy(file, result);
  return file.size();
}

}  // namespace warpsight::cuda::client
