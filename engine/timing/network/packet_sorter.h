#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "engine/base/bits.h"
#include "engine/base/ring.h"
#include "engine/timing/network/request.h"

namespace warpsight::timing {

/// Puts the packets of one window in order of cycle, and keeps the order of those with the same. It counts them.
class PacketSorter {
 public:
  /// `window` is a power of two, and at most 64.
  explicit PacketSorter(Cycles window) : mask_(window - 1) {}

  bool empty() const { return packets_.empty(); }

  void add(const Packet& packet, Cycle cycle) {
    packets_.emplace_back(packet).cycle = cycle;
    ++places_[cycle & mask_];
    occupied_ |= std::uint64_t{1} << (cycle & mask_);
  }

  /// Calls `visit` on each, earliest first, and forgets them.
  template <class Visit>
  void drain(Visit&& visit) {
    std::uint32_t count = 0;
    for_each_bit(occupied_, [&](unsigned offset) { count += std::exchange(places_[offset], count); });
    if (order_.size() < count) order_.resize(packets_.capacity());
    for (const Packet& packet : packets_) order_[places_[packet.cycle & mask_]++] = &packet;
    for (std::uint32_t index = 0; index < count; ++index) visit(*order_[index]);
    for_each_bit(std::exchange(occupied_, 0), [&](unsigned offset) { places_[offset] = 0; });
    packets_.clear();
  }

 private:
  Cycle mask_;
  std::uint64_t occupied_ = 0;
  std::vector<Packet> packets_;
  std::vector<const Packet*> order_;
  std::array<std::uint32_t, 64> places_{};  ///< By cycle: how many there are, and while draining where the next goes.
};

/// Sorts the last `count` packets of a queue, which lie within a window's length, and sets `count` to 0.
inline void sort_last(Ring<Packet>& queue, std::uint32_t& count) {
  const std::uint32_t end = queue.size(), first = end - std::exchange(count, 0);
  if (end - first < 2) return;
  static thread_local PacketSorter sorter{64};
  Cycle earliest = never;
  for (std::uint32_t index = first; index < end; ++index) earliest = std::min(earliest, queue[index].cycle);
  for (std::uint32_t index = first; index < end; ++index) sorter.add(queue[index], queue[index].cycle - earliest);
  std::uint32_t place = first;
  sorter.drain([&](const Packet& packet) { (queue[place++] = packet).cycle += earliest; });
}

}  // namespace warpsight::timing
