#include <fmt/core.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <tuple>

#include "engine/base/units.h"
#include "engine/cuda/fatbin_layout.h"
#include "engine/cuda/image/image.h"
#include "support/error.h"

namespace warpsight::cuda {
namespace {

constexpr Bytes max_entry_bytes = 256_MiB;
/// Defined only by NVIDIA's device runtime, whose place our built-in functions take.
constexpr std::string_view device_runtime_symbol = "cudartErrorCnpMap";

bool has_magic(std::string_view bytes, std::uint32_t magic) {
  return bytes.size() >= sizeof magic && std::memcmp(bytes.data(), &magic, sizeof magic) == 0;
}

struct StoredEntry {
  fatbin::Entry fields;
  std::string_view header, payload;
};

class ImageReader {
 public:
  ImageReader(unsigned architecture, const std::string& file) : architecture_(architecture), file_(file) {}

  void read(std::string_view bytes, bool is_link_input) {
    if (has_magic(bytes, fatbin::elf_magic)) {
      image.registers.merge(read_register_counts(std::string{bytes}));
    } else if (!has_magic(bytes, fatbin::container_magic)) {
      add_text("", std::string{bytes});
    } else {
      while (has_magic(bytes, fatbin::container_magic)) read_container(bytes, is_link_input);
    }
  }

  Image image;

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError({file_}, fmt::format("its fat binary is damaged: {}", cause));
  }

  std::string_view take(std::string_view& bytes, Bytes count, std::string_view what) const {
    if (count > bytes.size()) refuse(fmt::format("{} needs {} bytes, and {} are left", what, count, bytes.size()));
    const std::string_view taken = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return taken;
  }

  /// Takes a header that begins with a T and says how long it is.
  template <class T>
  std::string_view take_header(std::string_view& bytes, T& fields, std::string_view what) const {
    std::string_view ahead = bytes;
    std::memcpy(&fields, take(ahead, sizeof fields, what).data(), sizeof fields);
    if (fields.header_bytes < sizeof fields) refuse(fmt::format("{} has only {} bytes", what, fields.header_bytes));
    return take(bytes, fields.header_bytes, what);
  }

  /// Like the driver, we want the newest code that is not too new, but any will do.
  auto rank(const fatbin::Entry& entry) const {
    const bool fits = entry.architecture <= architecture_;
    const std::int64_t version = entry.architecture;
    return std::tuple{fits, fits ? version : -version, (entry.flags & fatbin::Entry::architecture_specific) != 0};
  }

  void read_container(std::string_view& bytes, bool is_link_input) {
    fatbin::Container container{};
    take_header(bytes, container, "a container's header");
    std::string_view entries = take(bytes, container.entry_bytes, "a container");
    std::optional<StoredEntry> ptx, cubin;
    while (!entries.empty()) {
      StoredEntry entry{};
      entry.header = take_header(entries, entry.fields, "an entry's header");
      entry.payload = take(entries, entry.fields.payload_bytes, "an entry");
      const std::uint16_t kind = entry.fields.kind;
      if (kind == fatbin::Entry::link_input && !is_link_input) read(entry.payload, true);
      if (kind == fatbin::Entry::cubin) image.machine_code.push_back(entry.fields.architecture);
      if (kind != fatbin::Entry::ptx && kind != fatbin::Entry::cubin) continue;
      std::optional<StoredEntry>& best = kind == fatbin::Entry::ptx ? ptx : cubin;
      if (!best || rank(entry.fields) > rank(best->fields)) best = entry;
    }
    if (ptx && !add_text(source_name(*ptx), unpack(*ptx))) return;
    // With -rdc the linked cubin comes first, and its counts cover the functions that a kernel calls.
    if (cubin) image.registers.merge(read_register_counts(unpack(*cubin)));
  }

  bool add_text(std::string source, std::string text) {
    text.resize(std::strlen(text.c_str()));
    if (text.find(device_runtime_symbol) != std::string::npos) return false;
    image.texts.push_back({std::move(source), std::move(text)});
    return true;
  }

  static std::string source_name(const StoredEntry& entry) {
    const std::size_t offset = std::min<std::size_t>(entry.fields.name_offset, entry.header.size());
    const std::string_view name = entry.header.substr(offset, entry.fields.name_bytes);
    return std::string{name.substr(0, name.find('\0'))};
  }

  std::string unpack(const StoredEntry& entry) const {
    const fatbin::Entry& fields = entry.fields;
    if ((fields.flags & (fatbin::Entry::lz4 | fatbin::Entry::zstd)) == 0) return std::string{entry.payload};
    if (std::max<Bytes>(fields.uncompressed_bytes, fields.compressed_bytes) > max_entry_bytes) {
      throw InputError({file_}, "a module in its fat binary is larger than the limit of 256 MiB");
    }
    std::string_view payload = entry.payload;
    const std::string_view packed = take(payload, fields.compressed_bytes, "a compressed entry");
    std::string text(fields.uncompressed_bytes, '\0');
    std::size_t size = 0;
    if ((fields.flags & fatbin::Entry::zstd) != 0) {
      size = ZSTD_decompress(text.data(), text.size(), packed.data(), packed.size());
      if (ZSTD_isError(size) != 0) refuse(fmt::format("an entry cannot be unpacked ({})", ZSTD_getErrorName(size)));
    } else {
      const int count = LZ4_decompress_safe(packed.data(), text.data(), static_cast<int>(packed.size()),
                                            static_cast<int>(text.size()));
      if (count < 0) refuse("an entry cannot be unpacked (bad LZ4 data)");
      size = static_cast<std::size_t>(count);
    }
    text.resize(size);
    return text;
  }

  unsigned architecture_;
  const std::string& file_;
};

}  // namespace

Image read_image(std::string_view bytes, unsigned architecture, const std::string& file) {
  ImageReader reader{architecture, file};
  reader.read(bytes, false);
  return std::move(reader.image);
}

}  // namespace warpsight::cuda
