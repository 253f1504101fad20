#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "engine/base/archive.h"
#include "engine/base/bits.h"

namespace warpsight {

/// Objects that stay at their address, reused most recent first. An object keeps what its last user left in it.
template <class T>
class Pool {
 public:
  T* take() {
    if (free_.empty()) [[unlikely]] {
      grow();
    }
    T* item = free_.back();
    free_.pop_back();
    return item;
  }

  /// For a pool whose objects have left the host's cache by the time that they are reused.
  void prefetch_next() const {
    if (free_.size() > 2) prefetch_all(*free_[free_.size() - 3]);
  }

  void warm_host_cache() const { prefetch(free_.data() + free_.size()); }

  void give_back(T* item) { free_.push_back(item); }

 private:
  static constexpr unsigned chunk = 32;

  [[gnu::noinline]] void grow() {
    T* items = chunks_.emplace_back(std::make_unique<T[]>(chunk)).get();
    for (unsigned index = chunk; index-- > 0;) free_.push_back(items + index);
  }

  std::vector<T*> free_;
  std::vector<std::unique_ptr<T[]>> chunks_;
};

/// The same, by number, for where a pointer takes too much room. No entry has the number 0.
template <class T>
class Table {
 public:
  /// The entry keeps what its last user left in it.
  std::uint32_t take() {
    if (free_.empty()) {
      items_.emplace_back();
      return static_cast<std::uint32_t>(items_.size() - 1);
    }
    const std::uint32_t number = free_.back();
    free_.pop_back();
    return number;
  }

  std::uint32_t add(const T& item) {
    const std::uint32_t number = take();
    items_[number] = item;
    return number;
  }

  void warm_host_cache() const { prefetch(free_.data() + free_.size()); }

  void remove(std::uint32_t number) { free_.push_back(number); }
  T& operator[](std::uint32_t number) { return items_[number]; }

  void serialize(Archive& archive) { archive(items_, free_); }

 private:
  std::vector<T> items_ = std::vector<T>(1);
  std::vector<std::uint32_t> free_;
};

}  // namespace warpsight
