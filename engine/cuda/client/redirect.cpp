#include "engine/cuda/client/redirect.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <span>
#include <string_view>

#include "engine/cuda/client/entry.h"
#include "engine/cuda/client/process_maps.h"
#include "engine/cuda/client/shared_memory.h"

// This runs before any constructor, ours included, so it uses nothing that needs one.

namespace warpsight::cuda::client {
namespace {

std::atomic<bool> uses_cuda_12 = false;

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

/// The loader does not name the program itself.
std::string path_of(const link_map& object) {
  if (object.l_name[0] != '\0') return object.l_name;
  if (getauxval(AT_BASE) != 0) return "/proc/self/exe";
  // The loader was run as a command, so that name would be its own.
  const auto ranges = mapped_ranges(as_address(object.l_ld), as_address(object.l_ld) + 1);
  return ranges.empty() ? "" : ranges.front().path;
}

link_map* object_holding(const void* address) {
  Dl_info info{};
  link_map* object = nullptr;
  return dladdr1(address, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) != 0 ? object : nullptr;
}

link_map* own_object() { return object_holding(reinterpret_cast<const void*>(&own_object)); }

const Elf64_Sym* static_runtime_in(const SymbolTable& table) {
  const Elf64_Sym* registration = table.find("__cudaRegisterFatBinary");
  return registration != nullptr && registration->st_shndx != SHN_UNDEF ? registration : nullptr;
}

void adopt_object(const link_map* object) {
  if (object == nullptr || object == own_object()) return;
  const std::string path = path_of(*object);
  const ObjectFile file{path.c_str()};
  if (file.table(SHT_DYNSYM).mentions("libcudart.so.12")) uses_cuda_12 = true;
  // Python's packages open libcudart itself by its path. That is stripped, but exports the same functions.
  const bool is_runtime = path.substr(path.rfind('/') + 1).starts_with("libcudart");
  const SymbolTable table = file.table(is_runtime ? SHT_DYNSYM : SHT_SYMTAB);
  if (static_runtime_in(table) != nullptr) redirect_runtime(table, object->l_addr, path.c_str());
}

}  // namespace

bool program_uses_cuda_12() { return uses_cuda_12; }

std::string why_not_redirected(const void* address) {
  const link_map* object = object_holding(address);
  const ObjectFile file{object != nullptr ? path_of(*object).c_str() : ""};
  const std::string consequence = ", so its calls cannot be redirected. Link it with `-cudart shared`";
  if (file.sections().empty()) return "cannot be read, or has no table of sections" + consequence;
  if (static_runtime_in(file.table(SHT_SYMTAB)) == nullptr)
    return "is stripped of its symbols" + consequence + ", or do not strip it";
  return "was not seen as it was loaded, as happens with -nostartfiles, and with dlopen in a program built with -pg" +
         consequence;
}

void* exported_function(const char* name, const char* version) {
  static void* const self = dlopen(own_object()->l_name, RTLD_LAZY | RTLD_NOLOAD);
  void* function = dlvsym(self, name, version);
  if (function == nullptr) function = dlsym(self, name);
  dlerror();  // A miss is not the program's error to find.
  return function;
}

/// The C library's start-up code in every executable and shared library calls this profiling hook, if anyone defines
/// it, just before that object's constructors. It is the one moment that also exists for a library from `dlopen`.
CUDA_API void __gmon_start__() { adopt_object(object_holding(__builtin_return_address(0))); }

/// A program built with -pg has that hook itself, and calls this from it, once, before any constructor of its own.
CUDA_API void __monstartup(unsigned long low, unsigned long high) {
  const link_map* object = own_object();
  while (object->l_prev != nullptr) object = object->l_prev;
  for (; object != nullptr; object = object->l_next) adopt_object(object);
  reinterpret_cast<decltype(&__monstartup)>(dlsym(RTLD_NEXT, "__monstartup"))(low, high);
}

}  // namespace warpsight::cuda::client
