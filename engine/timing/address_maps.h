#pragma once

#include <array>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "engine/timing/buffer_map.h"

namespace warpsight {

/// Where in each buffer one host thread has counted something since the last sample.
class alignas(64) AddressSheet {
 public:
  using LineNumber = timing::LineNumber;

  /// In sectors. These are the log's planes, in order.
  struct Cell {
    std::uint64_t accesses = 0, l1_misses = 0, l2_misses = 0, dram = 0;
  };

  explicit AddressSheet(const timing::BufferMap& buffers) : buffers_(buffers) {}

  /// Valid until the next call. `hint` is the buffer that probably holds the line.
  [[gnu::always_inline]] Cell& cell(BufferId hint, LineNumber line) {
    Shortcut& shortcut = shortcuts_[hint % shortcuts_.size()];
    if (!shortcut.range.contains(line) && !find(shortcut, line)) [[unlikely]] {
      return nowhere_;
    }
    Window& window = *shortcut.window;
    const LineNumber offset = line - shortcut.range.origin;
    if ((offset >> window.shift) - window.first >= window.rows) [[unlikely]] {
      window.widen(offset);
    }
    return window.cells[offset >> window.shift & window.mask];
  }

  /// For when the map of buffers has changed.
  void forget_places() { shortcuts_ = {}; }
  /// Sets the counts so far aside for `drain`, which must have been called since the last time.
  void end_sample();
  /// This may run on any thread, while counting goes on.
  void drain(std::vector<log::AddressFrame>& frames);

 private:
  /// The rows of one buffer, from the lowest to the highest that was touched. They lie in a ring.
  struct Window {
    /// Until it holds this line of the buffer, with wider rows if need be.
    void widen(LineNumber offset);

    std::uint32_t shift = 0;  ///< A row has 2 to this power of lines.
    std::uint64_t first = 0, rows = 0, mask = 7;
    std::vector<Cell> cells = std::vector<Cell>(mask + 1);
    BufferId buffer = no_buffer;
  };
  struct Shortcut {
    timing::BufferMap::Range range;
    Window* window = nullptr;
  };

  /// Returns whether a buffer holds the line.
  bool find(Shortcut& shortcut, LineNumber line);

  std::array<Shortcut, 16> shortcuts_;
  const timing::BufferMap& buffers_;
  Cell nowhere_;
  std::unordered_map<std::uint32_t, Window*> by_buffer_;
  std::vector<std::unique_ptr<Window>> open_, spare_;
  alignas(64) std::vector<std::unique_ptr<Window>> ended_;
};

namespace timing {

/// Adds to a plane of the address maps, if there are any. What is counted for no buffer is left out.
[[gnu::always_inline]] inline void count_address(const Tally& tally, std::uint64_t AddressSheet::Cell::*plane,
                                                 BufferId buffer, LineNumber line, unsigned sectors) {
  AddressSheet* const sheet = tally.addresses();
  if (sheet != nullptr && buffer != no_buffer && sectors != 0) sheet->cell(buffer, line).*plane += sectors;
}

/// A sheet for each host thread, or none if the maps are not kept.
class AddressMaps {
 public:
  AddressMaps(bool kept, MetricRegistry& metrics, std::span<Ledger> ledgers, const BufferMap& buffers);

  /// These three do for all sheets what AddressSheet's do.
  void forget_places();
  void end_sample();
  void drain(std::vector<log::AddressFrame>& frames);

  void serialize(Archive& archive);

 private:
  std::vector<std::unique_ptr<AddressSheet>> sheets_;
  std::vector<log::AddressFrame> carried_;  ///< What a checkpoint took out of the sheets, for the next sample.
};

}  // namespace timing
}  // namespace warpsight
