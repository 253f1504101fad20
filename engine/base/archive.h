#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace warpsight {

/// Saves state for a checkpoint, or loads it: `archive(a, b, c)` does either, so one list of members serves both.
///
/// It takes numbers and plain structures, the standard containers, and anything that has a `serialize(Archive&)`. Plain
/// data is copied as it lies in memory, so it must hold no pointer, and only the same build can load it.
class Archive {
 public:
  /// For saving.
  Archive() = default;
  /// For loading. It throws std::runtime_error if more is asked for than was saved.
  explicit Archive(std::string_view saved) : unread_(saved), loading_(true) {}

  bool loading() const { return loading_; }
  bool at_end() const { return unread_.empty(); }
  /// What has been saved so far, which it then forgets.
  std::string take() { return std::exchange(saved_, {}); }

  template <class... Values>
  void operator()(Values&... values) {
    (pass(values), ...);
  }

  /// For an array whose length the loader knows.
  template <class T>
  void items(std::span<T> all) {
    if constexpr (is_plain<T>) {
      pass_bytes(all.data(), all.size_bytes());
    } else {
      for (T& item : all) pass(item);
    }
  }

  /// Saves `value` and returns it, or returns the one that was saved in its place.
  template <class T>
  T exchange(T value) {
    pass(value);
    return value;
  }

 private:
  template <class T>
  static constexpr bool has_serialize = requires(T& value, Archive& archive) {
    value.serialize(archive);
  };
  template <class T>
  static constexpr bool is_plain =
      std::is_trivially_copyable_v<T> && !has_serialize<T> && !std::is_pointer_v<T> && !std::ranges::view<T>;

  void pass_bytes(void* data, std::size_t bytes) {
    if (bytes == 0) return;
    if (!loading_) {
      saved_.append(static_cast<const char*>(data), bytes);
      return;
    }
    require(bytes);
    std::memcpy(data, unread_.data(), bytes);
    unread_.remove_prefix(bytes);
  }

  void require(std::uint64_t bytes) const {
    if (bytes > unread_.size()) throw std::runtime_error("it loads more than it saved");
  }

  std::size_t pass_length(std::uint64_t length) {
    pass(length);
    if (loading_) require(length);
    return length;
  }

  template <class First, class Second>
  void pass(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }

  template <class T>
  void pass(std::optional<T>& value) {
    if (!exchange(value.has_value())) return value.reset();
    pass(value ? *value : value.emplace());
  }

  template <class T>
  void pass(T& value) {
    if constexpr (has_serialize<T>) {
      value.serialize(*this);
    } else if constexpr (is_plain<T>) {
      pass_bytes(&value, sizeof value);
    } else if constexpr (requires { typename T::key_type; }) {
      pass_keyed(value);
    } else {
      static_assert(std::ranges::range<T> && !std::ranges::view<T>,
                    "an Archive takes no pointer or view, and a class needs a serialize(Archive&)");
      pass_sequence(value);
    }
  }

  template <class Sequence>
  void pass_sequence(Sequence& all) {
    if constexpr (requires { all.resize(0); }) all.resize(pass_length(all.size()));
    if constexpr (std::ranges::contiguous_range<Sequence>) {
      items(std::span{all.data(), all.size()});
    } else {
      for (auto&& item : all) {
        if constexpr (std::is_same_v<typename Sequence::value_type, bool>) {
          item = exchange<bool>(item);
        } else {
          pass(item);
        }
      }
    }
  }

  /// An unordered container may come back in another order, so no result may depend on that.
  template <class Keyed>
  void pass_keyed(Keyed& all) {
    constexpr bool is_map = requires { typename Keyed::mapped_type; };
    std::size_t count = pass_length(all.size());
    if (!loading_) {
      for (auto& entry : all) {
        if constexpr (is_map) {
          exchange(entry.first);
          pass(entry.second);
        } else {
          exchange(entry);
        }
      }
      return;
    }
    for (all.clear(); count > 0; --count) {
      auto key = exchange(typename Keyed::key_type{});
      if constexpr (is_map) {
        all.emplace_hint(all.end(), std::move(key), exchange(typename Keyed::mapped_type{}));
      } else {
        all.emplace_hint(all.end(), std::move(key));
      }
    }
  }

  std::string saved_;
  std::string_view unread_;
  bool loading_ = false;
};

}  // namespace warpsight
