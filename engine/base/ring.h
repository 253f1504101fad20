#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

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

  void push(const T& item) {
    if (size() > mask_) [[unlikely]] {
      grow();
    }
    items_[tail_++ & mask_] = item;
  }

  /// Asks the host for the places of the next few pushes.
  void warm_tail() const {
    constexpr std::uint32_t in_line = std::max<std::size_t>(64 / sizeof(T), 1);
    __builtin_prefetch(&items_[(tail_ + in_line) & mask_], 1);
    __builtin_prefetch(&items_[tail_ & mask_], 1);
  }

  /// Asks the host for the first items.
  void warm_head() const {
    constexpr std::uint32_t in_line = std::max<std::size_t>(64 / sizeof(T), 1), most = 16 * in_line;
    for (std::uint32_t index = 0; index < std::min(size(), most); index += in_line) __builtin_prefetch(&(*this)[index]);
  }

  void pop() {
    if (++head_ == tail_) head_ = tail_ = 0;
  }

 private:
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
