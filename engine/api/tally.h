#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "engine/api/metrics.h"
#include "engine/base/bits.h"
#include "engine/base/units.h"

namespace warpsight {

/// A small number that a kernel holds while anything of it is on the chip.
using KernelSlot = std::uint16_t;

inline constexpr BufferId no_buffer{log::none};

/// Who is to be credited with some work.
struct Origin {
  std::uint32_t instruction = 0;  ///< Its index in the kernel's program.
  BufferId buffer = no_buffer;
  KernelSlot kernel = 0;
  std::uint16_t sm = 0;
  std::uint16_t warp = 0;     ///< Its slot in the SM.
  std::uint16_t cluster = 0;  ///< The SM's GPC.
};

/// Rows of counts, of which few change between two samples.
class Sheet {
 public:
  /// Keeps the counts, if the width stays.
  void reserve(std::size_t rows, std::size_t width) {
    width_ = static_cast<std::uint32_t>(width);
    if (rows <= touched_.size()) return;
    counts_.resize(rows * width);
    touched_.resize(rows);
  }

  std::size_t width() const { return width_; }
  std::size_t rows() const { return touched_.size(); }

  bool touched(std::size_t index) const { return touched_[index] == Touched::Yes; }

  /// The first row from `index` on that may hold a count, or rows().
  std::size_t next_touched(std::size_t index) const {
    if (index >= rows()) return rows();
    const void* found = std::memchr(&touched_[index], static_cast<int>(Touched::Yes), rows() - index);
    return found == nullptr ? rows() : static_cast<std::size_t>(static_cast<const Touched*>(found) - touched_.data());
  }

  std::uint64_t* row(std::size_t index) {
    touched_[index] = Touched::Yes;
    return counts_.data() + index * width_;
  }

  void warm_host_cache(std::size_t index) const {
    if (touched(index)) prefetch_bytes(counts_.data() + index * width_, width_ * sizeof(std::uint64_t));
  }

  /// Calls `visit(column, count)` for what is not 0, and clears the row.
  template <class Visit>
  void drain(std::size_t index, Visit&& visit) {
    touched_[index] = Touched::No;
    std::uint64_t* counts = counts_.data() + index * width_;
    for (std::size_t first = 0, width = width_; first < width; first += 64) {
      std::uint64_t counted = 0;  // The host could not predict a branch for each column.
      for (std::size_t column = std::min(first + 64, width); column-- > first;)
        counted += counted + (counts[column] != 0);
      for_each_bit(counted, [&](unsigned bit) { visit(first + bit, std::exchange(counts[first + bit], 0)); });
    }
  }

  /// Adds the row to `sums`, and clears it.
  void move_row(std::size_t index, std::uint64_t* __restrict sums) {
    touched_[index] = Touched::No;
    std::uint64_t* __restrict counts = counts_.data() + index * width_;
    for (std::size_t column = 0, width = width_; column < width; ++column)
      sums[column] += std::exchange(counts[column], 0);
  }

 private:
  enum class Touched : std::uint8_t { No, Yes };  // A store to a plain byte might alias anything.

  std::vector<std::uint64_t> counts_;
  std::vector<Touched> touched_;
  std::uint32_t width_ = 0;
};

/// Rows for only those buffers that were counted since it was drained, however many a program makes.
class BufferSheet {
 public:
  /// Call it while there are no counts.
  void set_width(std::size_t width);

  /// Valid until the next call.
  std::uint64_t* row(BufferId buffer) {
    const std::uint32_t place = buffer & mask_;
    return owners_[place] == buffer ? counts_.data() + std::size_t{place} * width_ : find_row(buffer);
  }

  /// Calls `visit(buffer, column, count)` for what is not 0, in the order of the buffers, and forgets them.
  template <class Visit>
  void drain(Visit&& visit) {
    sort_taken();
    for (const std::uint32_t place : taken_) {
      std::uint64_t* counts = counts_.data() + std::size_t{place} * width_;
      for (std::size_t column = 0, width = width_; column < width; ++column) {
        if (counts[column] != 0) visit(owners_[place], column, counts[column]);
        counts[column] = 0;
      }
      owners_[place] = no_buffer;
    }
    taken_.clear();
  }

 private:
  std::uint64_t* find_row(BufferId buffer);
  void grow();
  void sort_taken();

  // A hash table with open addressing, never more than half full.
  std::uint32_t mask_ = 31, width_ = 0;
  std::vector<BufferId> owners_ = std::vector<BufferId>(mask_ + 1, no_buffer);
  std::vector<std::uint64_t> counts_;
  std::vector<std::uint32_t> taken_;
};

class AddressSheet;

/// Counts by instruction and by buffer, for each kernel slot. Each host thread has one.
struct alignas(64) Ledger {
  std::vector<Sheet> instructions;
  std::vector<BufferSheet> buffers;
  AddressSheet* addresses = nullptr;  ///< Null if the run keeps no address maps.
};

/// What one SM, slice or channel has counted since the last sample, with a row for each kernel slot.
class Tally {
 public:
  explicit Tally(Ledger& ledger) : ledger_(&ledger) {}

  [[gnu::always_inline]] void add(const Counter& counter, KernelSlot kernel, std::uint64_t count = 1) {
    kernel_row(kernel)[counter.unit_column()] += count;
  }

  [[gnu::always_inline]] void add(const Counter& counter, const Origin& origin, std::uint64_t count = 1) {
    add(counter, origin.kernel, count);
    if (counter.by_instruction()) instructions_->row(origin.instruction)[counter.instruction_column()] += count;
    if (counter.by_buffer() && origin.buffer != no_buffer)
      buffers_->row(origin.buffer)[counter.buffer_column()] += count;
  }

  /// For a caller that counts many things for one instruction.
  [[gnu::always_inline]] std::uint64_t* kernel_row(KernelSlot kernel) {
    if (kernel != current_) [[unlikely]] {
      turn_to(kernel);
    }
    return row_;
  }
  [[gnu::always_inline]] std::uint64_t* instruction_row(KernelSlot kernel, std::uint32_t instruction) {
    kernel_row(kernel);
    return instructions_->row(instruction);
  }

  AddressSheet* addresses() const { return ledger_->addresses; }

  /// For the row that it used last.
  void warm_host_cache() const { prefetch_bytes(row_, kernels_.width() * sizeof *row_); }

  /// Call it also before a ledger's sheets move.
  Sheet& kernels() {
    if (current_ != no_kernel) current_ = no_kernel;
    return kernels_;
  }
  /// That of the host thread that is about to run the unit.
  void use(Ledger& ledger) {
    if (std::exchange(ledger_, &ledger) != &ledger) current_ = no_kernel;
  }

 private:
  static constexpr std::uint32_t no_kernel = log::none;

  [[gnu::noinline]] void turn_to(KernelSlot kernel) {
    current_ = kernel;
    row_ = kernels_.row(kernel);
    instructions_ = &ledger_->instructions[kernel];
    buffers_ = &ledger_->buffers[kernel];
  }

  // A unit mostly works for one kernel at a time, so it keeps that one's places at hand.
  std::uint32_t current_ = no_kernel;
  std::uint64_t* row_ = nullptr;
  Sheet* instructions_ = nullptr;
  BufferSheet* buffers_ = nullptr;
  Ledger* ledger_;
  Sheet kernels_;
};

}  // namespace warpsight
