#include "logformat/store/packing.h"

#include <zlib.h>

#include <new>

#include "logformat/store/format.h"

namespace warpsight::log {
namespace {

constexpr std::string_view base64_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

}  // namespace

std::string pack_lines(std::string_view lines) {
  uLongf size = compressBound(lines.size());
  std::vector<Bytef> deflated(size);
  if (compress(deflated.data(), &size, reinterpret_cast<const Bytef*>(lines.data()), lines.size()) != Z_OK)
    throw std::bad_alloc{};
  deflated.resize(size);
  std::string text;
  unsigned bits = 0, held = 0;
  for (const Bytef byte : deflated) {
    bits = bits << 8 | byte;
    for (held += 8; held >= 6; held -= 6) text += base64_digits[bits >> (held - 6) & 63];
  }
  if (held > 0) text += base64_digits[bits << (6 - held) & 63];
  return text.append((4 - text.size() % 4) % 4, '=');
}

std::string unpack_lines(std::string_view text, std::size_t size) {
  std::vector<Bytef> deflated;
  unsigned bits = 0, held = 0;
  for (const char digit : text.substr(0, text.find('='))) {
    bits = bits << 6 | (base64_digits.find(digit) & 63);
    if ((held += 6) >= 8) deflated.push_back(static_cast<Bytef>(bits >> (held -= 8)));
  }
  std::string lines(std::min(size, most_packed_bytes), '\0');
  uLongf got = lines.size();
  if (uncompress(reinterpret_cast<Bytef*>(lines.data()), &got, deflated.data(), deflated.size()) != Z_OK || got != size)
    throw StoreError("packed events cannot be unpacked");
  return lines;
}

}  // namespace warpsight::log
