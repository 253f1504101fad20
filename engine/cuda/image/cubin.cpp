#include <gelf.h>

#include <cstring>
#include <memory>
#include <span>

#include "engine/cuda/image/image.h"

namespace warpsight::cuda {
namespace {

/// `.nv.info` is a list of these. If `format` is `sized`, `value` bytes follow.
struct InfoRecord {
  static constexpr std::uint8_t sized = 4, register_count = 0x2f;

  std::uint8_t format, attribute;
  std::uint16_t value;
};

struct RegisterRecord {
  std::uint32_t symbol, count;
};

constexpr std::uint32_t max_registers = 255;

/// The note about the tool ends with its name, its version, its build and its arguments.
std::string tool_arguments(const Elf_Data* note) {
  if (note == nullptr || note->d_buf == nullptr) return "";
  std::string_view text{static_cast<const char*>(note->d_buf), note->d_size};
  text = text.substr(0, text.find_last_not_of('\0') + 1);
  return std::string{text.substr(text.rfind('\0') + 1)};
}

}  // namespace

Cubin read_cubin(std::string cubin) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf{elf_memory(cubin.data(), cubin.size()), &elf_end};
  std::size_t section_names = 0;
  if (!elf || elf_getshdrstrndx(elf.get(), &section_names) != 0) return {};

  Elf_Data *symbols = nullptr, *info = nullptr, *tool = nullptr;
  std::size_t symbol_names = 0;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) return {};
    const char* name = elf_strptr(elf.get(), section_names, header.sh_name);
    if (name != nullptr && std::strcmp(name, ".nv.info") == 0) info = elf_rawdata(section, nullptr);
    if (name != nullptr && std::strcmp(name, ".note.nv.tkinfo") == 0) tool = elf_rawdata(section, nullptr);
    if (header.sh_type != SHT_SYMTAB) continue;
    symbols = elf_getdata(section, nullptr);
    symbol_names = header.sh_link;
  }
  if (symbols == nullptr || info == nullptr || info->d_buf == nullptr) return {};

  RegisterCounts counts;
  for (std::span rest{static_cast<const char*>(info->d_buf), info->d_size}; rest.size() >= sizeof(InfoRecord);) {
    InfoRecord record{};
    std::memcpy(&record, rest.data(), sizeof record);
    rest = rest.subspan(sizeof record);
    if (record.format != InfoRecord::sized) continue;
    if (record.value > rest.size()) break;
    if (record.attribute == InfoRecord::register_count && record.value == sizeof(RegisterRecord)) {
      RegisterRecord registers{};
      std::memcpy(&registers, rest.data(), sizeof registers);
      GElf_Sym symbol;
      const bool known = gelf_getsym(symbols, static_cast<int>(registers.symbol), &symbol) != nullptr;
      const char* name = known ? elf_strptr(elf.get(), symbol_names, symbol.st_name) : nullptr;
      if (name != nullptr && registers.count <= max_registers) counts[name] = registers.count;
    }
    rest = rest.subspan(record.value);
  }
  return {std::move(counts), tool_arguments(tool)};
}

}  // namespace warpsight::cuda
