#include "engine/launch/npy.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <limits>

#include "support/error.h"
#include "support/text.h"

namespace warpsight::launch {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::string_view kind_letters = "uif";  ///< By Element::Kind.
constexpr std::uint32_t max_header_bytes = 1 << 16;

std::uint64_t saturating_product(std::uint64_t a, std::uint64_t b) {
  std::uint64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? std::numeric_limits<std::uint64_t>::max() : product;
}

/// The header is a Python dictionary. This gives the text from `key`'s value on.
std::string_view header_value(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  return colon == std::string_view::npos ? "" : trim(header.substr(colon + 1));
}

/// From the quote that opens a type such as '<f4'.
std::optional<Element> read_type(std::string_view text) {
  if (text.size() < 5 || text[0] != text[4] || (text[1] != '<' && text[1] != '|')) return std::nullopt;
  const std::size_t kind = kind_letters.find(text[2] == 'b' ? 'u' : text[2]);
  if (kind == std::string_view::npos) return std::nullopt;
  return Element::named(Element{static_cast<Element::Kind>(kind), static_cast<unsigned>(text[3] - '0')}.name());
}

std::optional<std::vector<std::uint64_t>> read_shape(std::string_view text) {
  if (!text.starts_with('(')) return std::nullopt;
  std::vector<std::uint64_t> shape;
  for (text = trim(text.substr(1)); !text.starts_with(')'); text = trim(text.substr(text.starts_with(',')))) {
    const auto result = std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
    if (result.ec != std::errc{}) return std::nullopt;
    text = trim(text.substr(static_cast<std::size_t>(result.ptr - text.data())));
  }
  return shape;
}

std::string header_for(const Element& element, const std::vector<std::uint64_t>& shape) {
  std::string sizes;
  for (const std::uint64_t size : shape) sizes += fmt::format("{}, ", size);
  std::string text =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}), }}", element.bytes == 1 ? '|' : '<',
                  kind_letters[static_cast<std::size_t>(element.kind)], element.bytes, sizes);
  constexpr std::size_t prefix_bytes = 10, alignment = 64;
  text.append(alignment - 1 - (prefix_bytes + text.size()) % alignment, ' ') += '\n';
  return std::string{npy_magic} + '\1' + '\0' + static_cast<char>(text.size() % 256) +
         static_cast<char>(text.size() / 256) + text;
}

}  // namespace

std::uint64_t ArrayType::count() const {
  std::uint64_t product = 1;
  for (const std::uint64_t size : shape) product = saturating_product(product, size);
  return product;
}

std::uint64_t ArrayType::bytes() const { return saturating_product(count(), element.bytes); }

NpyReader::NpyReader(std::string path) : path_(std::move(path)) {
  std::error_code error;
  const std::uint64_t file_bytes = std::filesystem::file_size(path_, error);
  if (!error) file_.open(path_, std::ios::binary);
  if (!file_.is_open())
    throw InputError({path_}, "cannot be read: " + (error ? error.message() : std::strerror(errno)));

  const std::string header = read_header();
  const std::optional<Element> element = read_type(header_value(header, "descr"));
  const auto shape = read_shape(header_value(header, "shape"));
  if (!shape) throw InputError({path_}, "its header gives no shape");
  if (!element)
    throw InputError({path_}, "its elements are not little-endian integers or floats; convert it with astype()");
  if (shape->size() > 1 && !header_value(header, "fortran_order").starts_with("False")) {
    throw InputError({path_}, "it is in column-major order; save it through numpy.ascontiguousarray()");
  }
  type_ = {*element, *shape};
  const std::uint64_t left = file_bytes - static_cast<std::uint64_t>(file_.tellg());
  if (left < type_.bytes()) {
    throw InputError({path_},
                     fmt::format("it is cut short: its shape needs {} bytes, and it has {}", type_.bytes(), left));
  }
}

std::string NpyReader::read_header() {
  std::array<char, 8> start{};
  std::uint32_t length = 0;
  file_.read(start.data(), start.size());
  file_.read(reinterpret_cast<char*>(&length), start[npy_magic.size()] == 1 ? 2 : 4);
  std::string header(std::min(length, max_header_bytes), '\0');
  file_.read(header.data(), static_cast<std::streamsize>(header.size()));
  if (!file_ || length > max_header_bytes || std::string_view{start.data(), npy_magic.size()} != npy_magic) {
    throw InputError({path_}, "it is not a NumPy array (.npy)");
  }
  return header;
}

void NpyReader::read(Element element, std::byte* destination) {
  if (element == type_.element) {
    file_.read(reinterpret_cast<char*>(destination), static_cast<std::streamsize>(type_.bytes()));
  } else {
    std::array<std::byte, 8> stored{};
    for (std::uint64_t index = 0, count = type_.count(); index < count; ++index) {
      file_.read(reinterpret_cast<char*>(stored.data()), type_.element.bytes);
      const Number value = type_.element.load(stored.data());
      if (!element.holds(value)) {
        throw InputError(
            {path_}, fmt::format("element {} is {}, which {} cannot hold", index, as_double(value), element.name()));
      }
      element.store(value, destination + index * element.bytes);
    }
  }
  if (!file_) throw InputError({path_}, "cannot be read to its end");
}

FileKind npy_kind() { return files_starting_with("a NumPy array", {std::string{npy_magic}}); }

void write_npy(const std::string& path, const ArrayType& type, const std::byte* data) {
  const Element stored =
      type.element.kind == Element::Kind::BrainFloat ? Element{Element::Kind::Float, 4} : type.element;
  check_output(path, npy_kind());
  Draft draft{path};
  std::ofstream file{draft.path(), std::ios::binary};
  file << header_for(stored, type.shape);
  if (stored == type.element) {
    file.write(reinterpret_cast<const char*>(data), static_cast<std::streamsize>(type.bytes()));
  } else {
    for (std::uint64_t offset = 0, end = type.bytes(); offset < end; offset += 2) {
      file.write("\0", 2).write(reinterpret_cast<const char*>(data + offset), 2);
    }
  }
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  draft.publish();
}

}  // namespace warpsight::launch
