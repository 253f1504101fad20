#pragma once

#include <bit>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "logformat/store/format.h"

// Plain data as bytes. A number is LEB128, a list or text is its length and its items, and a struct is the fields that
// its WARPSIGHT_WIRE_FIELDS lists, in order.

#define WARPSIGHT_WIRE_FIELDS(Type, ...)     \
  template <class Coder>                     \
  void wire_fields(Coder& coder, Type& it) { \
    coder(__VA_ARGS__);                      \
  }

namespace warpsight::log {

class Encoder {
 public:
  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  std::string bytes;

 private:
  void put_number(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) bytes.push_back(static_cast<char>(number | 0x80));
    bytes.push_back(static_cast<char>(number));
  }
  void put(float value) { put_number(std::bit_cast<std::uint32_t>(value)); }
  void put(double value) { put_number(std::bit_cast<std::uint64_t>(value)); }
  void put(const std::string& text) {
    put_number(text.size());
    bytes += text;
  }
  void put(Domain domain) { put(std::string{domain.name}); }
  template <class T>
  void put(const std::vector<T>& items) {
    put_number(items.size());
    for (const T& item : items) put(item);
  }
  template <class First, class Second>
  void put(const std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }
  template <class Key, class T, class Less>
  void put(const std::map<Key, T, Less>& items) {
    put_number(items.size());
    for (const auto& item : items) put(item);
  }
  template <class T>
  void put(const std::optional<T>& item) {
    put(item.has_value());
    if (item) put(*item);
  }
  template <class T>
  void put(const T& value) {
    if constexpr (std::is_class_v<T>) {
      wire_fields(*this, const_cast<T&>(value));  // One list of fields serves both directions.
    } else {
      put_number(static_cast<std::uint64_t>(value));
    }
  }
};

/// Takes a LEB128 number off the front of `bytes`.
inline std::uint64_t take_number(std::string_view& bytes) {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    number |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
  throw StoreError("a number is malformed");
}

/// Throws StoreError if the bytes end too soon.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : bytes_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (take(values), ...);
  }
  template <class T>
  T next() {
    T value{};
    take(value);
    return value;
  }
  bool at_end() const { return bytes_.empty(); }

 private:
  /// Every item takes a byte or more, which bounds what a damaged length can allocate.
  std::size_t take_length() {
    const std::uint64_t length = take_number(bytes_);
    if (length > bytes_.size()) throw StoreError("a record is malformed");
    return length;
  }
  void take(float& value) { value = std::bit_cast<float>(static_cast<std::uint32_t>(take_number(bytes_))); }
  void take(double& value) { value = std::bit_cast<double>(take_number(bytes_)); }
  void take(std::string& text) {
    const std::size_t length = take_length();
    text = bytes_.substr(0, length);
    bytes_.remove_prefix(length);
  }
  void take(Domain& domain) { domain = Domain::named(next<std::string>()); }
  template <class T>
  void take(std::vector<T>& items) {
    items.resize(take_length());
    for (T& item : items) take(item);
  }
  template <class First, class Second>
  void take(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }
  template <class Key, class T, class Less>
  void take(std::map<Key, T, Less>& items) {
    items.clear();
    for (std::size_t left = take_length(); left > 0; --left) take(items[next<Key>()]);
  }
  template <class T>
  void take(std::optional<T>& item) {
    if (next<bool>()) take(item.emplace());
  }
  template <class T>
  void take(T& value) {
    if constexpr (std::is_class_v<T>) {
      wire_fields(*this, value);
    } else {
      value = static_cast<T>(take_number(bytes_));
    }
  }

  std::string_view bytes_;
};

template <class... Values>
std::string encode(const Values&... values) {
  Encoder encoder;
  encoder(values...);
  return std::move(encoder.bytes);
}

}  // namespace warpsight::log
