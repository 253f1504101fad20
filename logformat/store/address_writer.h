#pragma once

#include <deque>

#include "logformat/store/address_frames.h"
#include "logformat/store/file_writer.h"

namespace warpsight::log {

/// Stores address maps at several levels, so that drawing one costs by its pixels. A step of level 0 is a sample that
/// touched some buffer, or several once the allowance runs low. A step of a higher level sums four of the one below.
class AddressWriter {
 public:
  AddressWriter(FileWriter& file, std::size_t planes, std::uint64_t allowance);

  /// The frames of the sample that spans these cycles. Returns the bytes that this adds, whenever they are written.
  std::uint64_t add(std::span<const AddressFrame> frames, std::uint64_t from, std::uint64_t to);
  /// Whether the coarsest maps have used up the allowance, so that no more can be added.
  bool is_full() const { return pace_.spent / 2 > pace_.allowance; }
  /// For a copy of a log: one of its batches of level 0.
  void add_batch(std::string_view bytes);

  /// Writes the whole steps that are waiting.
  void flush() { write_page(0); }
  /// Also the last, which may be short.
  void finish();
  /// Of level 0.
  std::uint64_t batches() const { return batches_; }

  /// What a copy of the log does not bring back.
  template <class Coder>
  friend void wire_fields(Coder& coder, AddressWriter& it) {
    Pace& pace = it.pace_;
    coder(pace.allowance, pace.spent, pace.next_doubling, pace.stride, pace.samples, it.open_);
  }

 private:
  struct Pace {
    std::uint64_t allowance = 0, spent = 0, next_doubling = 0;
    std::uint64_t stride = 1, samples = 0;  ///< The samples in a step, and in the open one so far.
  };
  struct Level {
    std::string page;
    BatchInfo batch;
    unsigned steps_in_page = 0, steps_in_sum = 0;
    std::vector<AddressFrame> summed;  ///< For the next step of the level above.
  };

  void close_step();
  void add_step(std::size_t level, AddressStep step, bool may_write);
  void write_page(std::size_t level);

  FileWriter& file_;
  std::size_t planes_;
  Pace pace_;
  AddressStep open_;
  std::deque<Level> levels_{1};
  std::uint64_t batches_ = 0;
};

}  // namespace warpsight::log
