#include "engine/cuda/client/redirect.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <span>
#include <string_view>

#include "engine/cuda/client/entry.h"
#include "engine/cuda/client/shared_memory.h"

// This runs before any constructor, ours included, so it uses nothing that needs one.

namespace warpsight::cuda::client {
namespace {

std::atomic<bool> starts_profiler = false, uses_cuda_12 = false;

struct SymbolTable {
  std::span<const Elf64_Sym> symbols;
  std::string_view names;

  std::string_view name(const Elf64_Sym& symbol) const { return names.data() + symbol.st_name; }

  bool mentions(std::string_view text) const {
    return !names.empty() && memmem(names.data(), names.size(), text.data(), text.size()) != nullptr;
  }

  const Elf64_Sym* find(std::string_view wanted) const {
    if (!mentions(wanted)) return nullptr;
    const auto found = std::find_if(symbols.begin(), symbols.end(), [&](const auto& s) { return name(s) == wanted; });
    return found == symbols.end() ? nullptr : &*found;
  }
};

/// The file of an object that the loader has accepted.
class ObjectFile {
 public:
  explicit ObjectFile(const char* path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    struct stat status {};
    if (fstat(file, &status) == 0) {
      const auto size = static_cast<std::size_t>(status.st_size);
      void* mapping = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
      if (mapping != MAP_FAILED) bytes_ = {static_cast<const char*>(mapping), size};
    }
    close(file);
  }
  ~ObjectFile() { munmap(const_cast<char*>(bytes_.data()), bytes_.size()); }
  ObjectFile(const ObjectFile&) = delete;
  ObjectFile& operator=(const ObjectFile&) = delete;

  std::span<const Elf64_Shdr> sections() const {
    const auto header = array<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr));
    return header.empty() ? std::span<const Elf64_Shdr>{}
                          : array<Elf64_Shdr>(header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
  }

  std::span<const char> contents(const Elf64_Shdr& section) const {
    return array<char>(section.sh_offset, section.sh_size);
  }

  SymbolTable table(Elf64_Word type) const {
    const auto all = sections();
    for (const Elf64_Shdr& section : all) {
      if (section.sh_type != type || section.sh_link >= all.size()) continue;
      const auto names = contents(all[section.sh_link]);
      return {array<Elf64_Sym>(section.sh_offset, section.sh_size), {names.data(), names.size()}};
    }
    return {};
  }

 private:
  template <class T>
  std::span<const T> array(Bytes offset, Bytes bytes) const {
    if (offset > bytes_.size() || bytes > bytes_.size() - offset) return {};
    return {reinterpret_cast<const T*>(bytes_.data() + offset), bytes / sizeof(T)};
  }

  std::string_view bytes_;
};

/// Whether the object's code has an x86-64 `call` or `jmp` to `target`.
bool calls(const ObjectFile& file, Address target) {
  constexpr unsigned char call = 0xe8, jump = 0xe9;
  constexpr Bytes length = 5;
  for (const Elf64_Shdr& section : file.sections()) {
    if ((section.sh_flags & SHF_EXECINSTR) == 0) continue;
    const auto code = file.contents(section);
    for (Bytes at = 0; at + length <= code.size(); ++at) {
      const auto opcode = static_cast<unsigned char>(code[at]);
      if (opcode != call && opcode != jump) continue;
      std::int32_t distance = 0;
      std::memcpy(&distance, &code[at + 1], sizeof distance);
      if (section.sh_addr + at + length + distance == target) return true;
    }
  }
  return false;
}

/// `movabs $target, %r11; jmp *%r11`. The runtime's functions are 16-byte aligned, so even the shortest has room.
void write_jump(Address function, const void* target) {
  std::array<unsigned char, 13> code{0x49, 0xbb, 0, 0, 0, 0, 0, 0, 0, 0, 0x41, 0xff, 0xe3};
  std::memcpy(&code[2], &target, sizeof target);
  std::memcpy(as_pointer(function), code.data(), code.size());
}

bool is_runtime_function(const SymbolTable& table, const Elf64_Sym& symbol) {
  if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) return false;
  const std::string_view name = table.name(symbol);
  const std::size_t prefix = name.starts_with("__cuda") ? 6 : name.starts_with("cuda") ? 4 : 0;
  return prefix != 0 && name.size() > prefix && name[prefix] >= 'A' && name[prefix] <= 'Z';
}

void redirect_runtime(const SymbolTable& table, Address base, const char* path) {
  Address first = ~Address{0}, last = 0;
  for (const Elf64_Sym& symbol : table.symbols) {
    if (!is_runtime_function(table, symbol)) continue;
    first = std::min(first, (base + symbol.st_value) / page_bytes * page_bytes);
    last = std::max(last, base + symbol.st_value + 16);
  }
  if (mprotect(as_pointer(first), last - first, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
    std::fprintf(stderr, "warpsight: %s: cannot redirect its CUDA runtime; link it with `-cudart shared`\n", path);
    return;
  }
  const bool is_12 = table.find("cudaGetDeviceProperties_v2") != nullptr;
  if (is_12) uses_cuda_12 = true;
  for (const Elf64_Sym& symbol : table.symbols) {
    if (!is_runtime_function(table, symbol)) continue;
    const void* ours = exported_function(table.name(symbol).data(), is_12 ? "libcudart.so.12" : "libcudart.so.13");
    if (ours != nullptr) write_jump(base + symbol.st_value, ours);
  }
  mprotect(as_pointer(first), last - first, PROT_READ | PROT_EXEC);
}

void adopt_object(const void* address_in_it) {
  Dl_info info{}, own{};
  link_map* object = nullptr;
  dladdr(reinterpret_cast<const void*>(&adopt_object), &own);
  if (dladdr1(address_in_it, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0) return;
  if (info.dli_fbase == own.dli_fbase) return;
  const ObjectFile file{object->l_name[0] == '\0' ? "/proc/self/exe" : object->l_name};

  const SymbolTable imports = file.table(SHT_DYNSYM);
  if (imports.mentions("libcudart.so.12")) uses_cuda_12 = true;
  for (const char* name : {"cudaProfilerStart", "cuProfilerStart"}) {
    const Elf64_Sym* symbol = imports.find(name);
    if (symbol != nullptr && symbol->st_shndx == SHN_UNDEF) starts_profiler = true;
  }

  const SymbolTable table = file.table(SHT_SYMTAB);
  const Elf64_Sym* registration = table.find("__cudaRegisterFatBinary");
  if (registration == nullptr || registration->st_shndx == SHN_UNDEF) return;
  const Elf64_Sym* profiler = table.find("cudaProfilerStart");
  if (profiler != nullptr && calls(file, profiler->st_value)) starts_profiler = true;
  redirect_runtime(table, object->l_addr, info.dli_fname);
}

}  // namespace

bool program_starts_profiler() { return starts_profiler; }
bool program_uses_cuda_12() { return uses_cuda_12; }

void* exported_function(const char* name, const char* version) {
  static void* const self = [] {
    Dl_info own{};
    dladdr(reinterpret_cast<const void*>(&adopt_object), &own);
    return dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  }();
  void* function = dlvsym(self, name, version);
  if (function == nullptr) function = dlsym(self, name);
  dlerror();  // A miss is not the program's error to find.
  return function;
}

/// The C library's start-up code in every executable and shared library calls this profiling hook, if anyone defines
/// it, just before that object's constructors. It is the one moment that also exists for a library from `dlopen`.
CUDA_API void __gmon_start__() { adopt_object(__builtin_return_address(0)); }

}  // namespace warpsight::cuda::client
