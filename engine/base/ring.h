#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "engine/base/archive.h"
#include "engine/base/bits.h"

namespace warpsight {

/// A first-in, first-out queue. Its bound is the credit or capacity that its owner checks before pushing; the storage
/// only grows to the deepest fill seen, which keeps quiet queues small in the host's cache.
template <class T>
class Ring {
 public:
  bool empty() const { return head_ == tail_; }
  std::uint32_t size() const { return tail_ - head_; }

  T& operator[](std::uint32_t index) { return items_[(head_ + index) & mask_]; }
  const T& operator[](std::uint32_t index) const { return items_[(head_ + index) & mask_]; }
  T& front() { return (*this)[0]; }
  const T& front() const { return (*this)[0]; }

  T& push(const T& item) {
    if (size() > mask_) [[unlikely]] {
      grow();
    }
    return items_[tail_++ & mask_] = item;
  }

  /// Asks the host for the places of the next few pushes.
  void warm_tail() const {
    prefetch_all(items_[(tail_ + in_host_line) & mask_]);
    prefetch_all(items_[tail_ & mask_]);
  }

  /// Asks the host for the first items, in at most so many of its lines.
  void warm_head(std::uint32_t lines = 16) const {
    const std::uint32_t count = std::min(size(), lines * in_host_line);
    for (std::uint32_t index = 0; index < count; index += in_host_line) prefetch_all((*this)[index]);
  }

  void pop() {
    const std::uint32_t kept = ++head_ == tail_ ? 0 : ~0U;  // An empty one starts again, in the same few lines.
    head_ &= kept;
    tail_ &= kept;
  }

  void serialize(Archive& archive) { archive(items_, mask_, head_, tail_); }

 private:
  static constexpr std::uint32_t in_host_line = std::max<std::size_t>(64 / sizeof(T), 1);

  [[gnu::noinline]] void grow() {
    std::vector<T> larger(items_.size() * 2);
    for (std::uint32_t index = 0; index < size(); ++index) larger[index] = (*this)[index];
    tail_ = size();
    head_ = 0;
    items_.swap(larger);
    mask_ = static_cast<std::uint32_t>(items_.size() - 1);
  }

  std::vector<T> items_ = std::vector<T>(4);
  std::uint32_t mask_ = 3, head_ = 0, tail_ = 0;
};

}  // namespace warpsight
