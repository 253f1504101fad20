#include "logformat/store/address_writer.h"

#include <algorithm>
#include <utility>

#include "logformat/store/events.h"

namespace warpsight::log {
namespace {

constexpr unsigned steps_in_higher_step = 4, most_steps_in_page = 64;
constexpr std::size_t full_page_bytes = 256 << 10;
/// Under a small budget, rows widen until the allowance holds this many steps.
constexpr std::uint64_t fewest_steps = 256;
constexpr std::uint32_t fewest_rows = 16;
constexpr std::uint64_t longest_stride = std::uint64_t{1} << 48;

/// Halves the frames with the most rows, until the step takes no more than `bytes` or all are coarse.
void shrink_step(AddressStep& step, std::uint64_t bytes) {
  std::uint64_t cells = 0;
  for (const AddressFrame& frame : step) cells += frame.counts.size();
  constexpr std::uint64_t longest_number = 10;
  if (cells * longest_number <= bytes) return;
  for (std::uint32_t rows = AddressFrame::most_rows / 2; rows >= fewest_rows; rows /= 2) {
    std::string encoded;
    encode_step(step, encoded);
    if (encoded.size() <= bytes) return;
    for (AddressFrame& frame : step) {
      while (frame.rows > rows) halve_rows(frame);
    }
  }
}

}  // namespace

AddressWriter::AddressWriter(FileWriter& file, std::size_t planes, std::uint64_t allowance)
    : file_(file), planes_(planes), pace_{.allowance = allowance, .next_doubling = allowance / 2} {}

std::uint64_t AddressWriter::add(std::span<const AddressFrame> frames, std::uint64_t from, std::uint64_t to) {
  if (frames.empty() || is_full()) return 0;
  for (const AddressFrame& frame : frames) {
    open_.push_back(frame);
    open_.back().from = from;
    open_.back().to = to;
  }
  open_ = sum_frames(std::move(open_));
  const std::uint64_t before = pace_.spent;
  if (++pace_.samples >= pace_.stride) close_step();
  return pace_.spent - before;
}

void AddressWriter::close_step() {
  shrink_step(open_, pace_.allowance / fewest_steps);
  add_step(0, std::exchange(open_, {}), true);
  pace_.samples = 0;
  if (pace_.spent < pace_.next_doubling) return;
  pace_.stride = std::min(2 * pace_.stride, longest_stride);
  pace_.next_doubling += (pace_.allowance - pace_.next_doubling) / 2;
}

void AddressWriter::add_step(std::size_t level, AddressStep step, bool may_write) {
  if (level == levels_.size()) levels_.emplace_back();
  Level& own = levels_[level];
  if (own.steps_in_page++ == 0) own.batch = {.first_cycle = ~std::uint64_t{0}};
  const std::size_t before = own.page.size();
  encode_step(step, own.page);
  pace_.spent += own.page.size() - before;
  for (AddressFrame& frame : step) {
    own.batch.first_cycle = std::min(own.batch.first_cycle, frame.from);
    own.batch.last_cycle = std::max(own.batch.last_cycle, frame.to - 1);
    own.summed.push_back(std::move(frame));
  }
  if (++own.steps_in_sum == steps_in_higher_step) {
    own.steps_in_sum = 0;
    add_step(level + 1, sum_frames(std::exchange(own.summed, {})), may_write);
  }
  if (may_write && (own.steps_in_page >= most_steps_in_page || own.page.size() >= full_page_bytes)) write_page(level);
}

/// A reader goes down from any step to those that it sums, so they must be written no later.
void AddressWriter::write_page(std::size_t level) {
  if (level > 0) write_page(level - 1);
  Level& own = levels_[level];
  if (std::exchange(own.steps_in_page, 0) == 0) return;
  own.batch.size = own.page.size();
  own.batch.offset = file_.add_bytes(own.page);
  file_.add_event(addresses_event_line(own.batch, static_cast<unsigned>(level)));
  own.page.clear();
  batches_ += level == 0;
}

/// It stays one batch, since a checkpoint counts them.
void AddressWriter::add_batch(std::string_view bytes) {
  for (std::vector<StoredFrame> frames; !bytes.empty();) {
    take_step(bytes, frames);
    AddressStep step;
    for (const StoredFrame& frame : frames) step.push_back(frame.read(planes_));
    add_step(0, std::move(step), false);
  }
  for (std::size_t level = 0; level < levels_.size(); ++level) {
    const Level& own = levels_[level];
    if (level == 0 || own.steps_in_page >= most_steps_in_page || own.page.size() >= full_page_bytes) write_page(level);
  }
}

void AddressWriter::finish() {
  if (!open_.empty()) close_step();
  flush();
}

}  // namespace warpsight::log
