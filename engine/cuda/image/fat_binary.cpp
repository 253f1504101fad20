#include <fmt/core.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <optional>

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
  ImageReader(unsigned capability, const std::string& file) : capability_(capability), file_(file) {}

  /// `options` are those of the call that gave these bytes to CUDA.
  void read(std::string_view bytes, std::string_view options, unsigned depth) {
    if (depth > fatbin::most_nested_links) refuse("its parts are nested too deeply");
    if (has_magic(bytes, fatbin::elf_magic)) {
      image.registers.merge(read_cubin(std::string{bytes}).registers);
    } else if (!has_magic(bytes, fatbin::container_magic)) {
      image.texts.push_back({"", std::string{bytes.substr(0, bytes.find('\0'))}, std::string{options}});
    } else {
      while (has_magic(bytes, fatbin::container_magic)) read_container(bytes, options, depth);
    }
  }

  std::optional<Builds> machine_code;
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

  void read_container(std::string_view& bytes, std::string_view options, unsigned depth) {
    fatbin::Container container{};
    take_header(bytes, container, "a container's header");
    std::string_view entries = take(bytes, container.entry_bytes, "a container");
    Builds builds;
    std::map<Target, StoredEntry> texts, cubins;
    while (!entries.empty()) {
      StoredEntry entry{};
      entry.header = take_header(entries, entry.fields, "an entry's header");
      entry.payload = take(entries, entry.fields.payload_bytes, "an entry");
      const std::uint16_t kind = entry.fields.kind;
      if (kind == fatbin::Entry::link_input) read(entry.payload, options_in(entry), depth + 1);
      if (kind == fatbin::Entry::ptx) texts.emplace(Target::of(entry.fields), entry);
      if (kind == fatbin::Entry::cubin) cubins.emplace(Target::of(entry.fields), entry);
      builds.add(entry.fields);
    }
    const std::optional<Target> suited = builds.ptx_for(capability_), native = builds.cubin_for(capability_);
    std::optional<Image::Ptx> ptx;
    if (!texts.empty()) {
      const StoredEntry& entry = suited ? texts.at(*suited) : texts.begin()->second;
      ptx = {std::string{text_in(entry, entry.fields.source_name)}, unpack(entry), std::string{options_in(entry)}};
      if (ptx->text.find(device_runtime_symbol) != std::string::npos) return;
      ptx->text.resize(std::strlen(ptx->text.c_str()));
      if (!suited) image.unsuited = builds;
    }
    if (!cubins.empty()) {
      const int wanted = static_cast<int>(suited ? suited->architecture : capability_);
      const auto distance = [&](const Target& cubin) {
        return std::abs(static_cast<int>(cubin.architecture) - wanted);
      };
      Cubin cubin = read_cubin(unpack(cubins.at(native.value_or(std::ranges::min(builds.cubins, {}, distance)))));
      // With -rdc the linked cubin comes first, and its counts cover the functions that a kernel calls.
      image.registers.merge(cubin.registers);
      if (ptx && ptx->options.empty()) ptx->options = std::move(cubin.options);
      machine_code = builds;
    }
    if (!ptx) return;
    // A card assembles nothing if it has machine code.
    if (!native) ptx->options += ' ' + std::string{options};
    image.texts.push_back(std::move(*ptx));
  }

  static std::string_view text_in(const StoredEntry& entry, fatbin::Text place) {
    const std::string_view text =
        entry.header.substr(std::min<std::size_t>(place.offset, entry.header.size()), place.bytes);
    return text.substr(0, text.find('\0'));
  }

  static std::string_view options_in(const StoredEntry& entry) {
    fatbin::Text place{};
    const std::size_t at = entry.fields.options_offset;
    if (at != 0 && at + sizeof place <= entry.header.size()) std::memcpy(&place, &entry.header[at], sizeof place);
    return text_in(entry, place);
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

  unsigned capability_;
  const std::string& file_;
};

}  // namespace

Image read_image(std::string_view bytes, unsigned capability, const std::string& file) {
  ImageReader reader{capability, file};
  reader.read(bytes, "", 0);
  if (reader.image.texts.empty()) reader.image.unsuited = reader.machine_code.value_or(Builds{});
  return std::move(reader.image);
}

}  // namespace warpsight::cuda
