#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/exec/code/op.h"

namespace warpsight::exec {

struct Warp;

using LaneAddresses = std::array<Address, warp_size>;

/// What one SM has done to global memory in the current window, in order. Memory itself changes only at the edge, so
/// that no SM can see how far another's host thread has come; the SM's own loads look here.
class WindowLog {
 public:
  enum class Kind : u8 {
    Range,    ///< A store to all of [begin, end).
    Scatter,  ///< A store of `bytes` for each of `lanes`.
    Atomic,   ///< Like Scatter, with the operands as data.
    Replay,   ///< `op` is carried out at the edge, while its warp waits.
  };

  struct Entry {
    Cycle cycle = 0;
    Address begin = 0, end = 0;  ///< Bounds on what it writes.
    Kind kind = Kind::Range;
    u8 bytes = 0;
    LaneMask lanes = 0;
    u32 payload = 0;      ///< In the arena: for lanes their addresses, then the data.
    u32 reuse_count = 0;  ///< Block::reuse_count, which tells whether `warp` is still the same one.
    const Op* op = nullptr;
    Warp* warp = nullptr;
  };

  /// These return where the caller puts the data, lane after lane. An entry's bounds are worked out if it has none.
  std::byte* add_range(Cycle now, Address begin, Bytes bytes);
  std::byte* add_lanes(Entry entry, const LaneAddresses& addresses, Bytes data_bytes);
  void add_replay(const Entry& entry) { entries_.push_back(entry); }

  /// Whether anything in the range may have been written. If false, certainly nothing was.
  bool may_touch(Address begin, Address end) const {
    if (begin >= end_ || end <= begin_) return false;
    for (const Entry& entry : entries_) {
      if (begin < entry.end && end > entry.begin) return true;
    }
    return false;
  }

  /// The same for `bytes` at each of `offsets` from `begin`, all of which lie before `end`. It has fewer false
  /// alarms, and is slower.
  bool touches(Address begin, Address end, const Row& offsets, unsigned bytes) const;

  /// Lays the logged stores over `data`, which was read from `address`. False if an atomic changes any of it, in which
  /// case its value is not known before the edge.
  bool overlay(Address address, std::span<std::byte> data) const;

  std::span<const Entry> entries() const { return entries_; }
  const LaneAddresses& addresses(const Entry& entry) const;
  const std::byte* data(const Entry& entry) const;
  /// For the edge, where earlier entries have already reached memory by the time that an instruction is run again.
  void stop_overlaying() { end_ = 0; }
  void clear();

 private:
  std::byte* add(Entry entry, Bytes payload_bytes);

  Address begin_ = ~Address{0}, end_ = 0;
  std::vector<Entry> entries_;
  std::vector<Row> arena_;
  u32 arena_used_ = 0;
};

}  // namespace warpsight::exec
