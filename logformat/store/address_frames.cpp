#include "logformat/store/address_frames.h"

#include <algorithm>

namespace warpsight::log {
namespace {

/// No buffer is larger, so an offset cannot overflow.
constexpr std::uint32_t offset_bits = 48;

std::uint64_t last_row_of(const AddressFrame& frame) { return frame.first_row + frame.rows - 1; }

/// `sum` covers `frame`, with rows at least as wide.
void add_rows(AddressFrame& sum, const AddressFrame& frame) {
  const std::uint32_t shift = sum.row_bits - frame.row_bits;
  for (std::size_t plane = 0; plane < frame.counts.size() / frame.rows; ++plane) {
    std::uint64_t* __restrict sums = &sum.counts[plane * sum.rows];
    const std::uint64_t* __restrict counts = &frame.counts[plane * frame.rows];
    const std::uint64_t first = frame.first_row - (sum.first_row << shift), rows = frame.rows;
    for (std::uint64_t row = 0; row < rows; ++row) sums[(first + row) >> shift] += counts[row];
  }
}

void reshape(AddressFrame& frame, std::uint32_t row_bits, std::uint64_t first_row, std::uint64_t last_row) {
  const auto rows = static_cast<std::uint32_t>(last_row - first_row + 1);
  if (row_bits == frame.row_bits && rows == frame.rows) return;
  AddressFrame shaped{frame.buffer, row_bits, first_row, rows, {}, frame.from, frame.to};
  shaped.counts.resize(frame.counts.size() / frame.rows * rows);
  add_rows(shaped, frame);
  frame = std::move(shaped);
}

/// Each count is doubled, plus 1 if the number of its repeats follows. Regular code leaves long runs of one count.
void encode_runs(std::span<const std::uint64_t> counts, Encoder& encoder) {
  for (std::size_t row = 0, end = 0; row < counts.size(); row = end) {
    for (end = row + 1; end < counts.size() && counts[end] == counts[row];) ++end;
    end - row == 1 ? encoder(2 * counts[row]) : encoder(2 * counts[row] + 1, end - row - 1);
  }
}

std::string_view take_text(std::string_view& bytes) {
  const std::uint64_t size = take_number(bytes);
  if (size > bytes.size()) throw StoreError("an address map is malformed");
  const std::string_view text = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return text;
}

}  // namespace

void add_frame(AddressStep& step, const AddressFrame& frame) {
  const auto sum = std::ranges::lower_bound(step, frame.buffer, {}, &AddressFrame::buffer);
  if (sum == step.end() || sum->buffer != frame.buffer) {
    step.insert(sum, frame);
    return;
  }
  const std::uint64_t low = std::min(sum->first_row << sum->row_bits, frame.first_row << frame.row_bits);
  const std::uint64_t high = std::max(last_row_of(*sum) << sum->row_bits, last_row_of(frame) << frame.row_bits);
  std::uint32_t bits = std::max(sum->row_bits, frame.row_bits);
  while ((high >> bits) - (low >> bits) >= AddressFrame::most_rows) ++bits;
  reshape(*sum, bits, low >> bits, high >> bits);
  add_rows(*sum, frame);
  sum->from = std::min(sum->from, frame.from);
  sum->to = std::max(sum->to, frame.to);
}

void halve_rows(AddressFrame& frame) {
  reshape(frame, frame.row_bits + 1, frame.first_row / 2, last_row_of(frame) / 2);
}

void encode_step(const AddressStep& step, std::string& out) {
  Encoder all{std::move(out)}, planes, runs;
  all(step.size());
  for (const AddressFrame& frame : step) {
    planes.bytes.clear();
    for (std::size_t first = 0; first < frame.counts.size(); first += frame.rows) {
      runs.bytes.clear();
      encode_runs(std::span{frame.counts}.subspan(first, frame.rows), runs);
      planes(runs.bytes);
    }
    all(frame.buffer, frame.from, frame.to - frame.from, frame.row_bits, frame.first_row, frame.rows, planes.bytes);
  }
  out = std::move(all.bytes);
}

void take_step(std::string_view& bytes, std::vector<StoredFrame>& frames) {
  frames.clear();
  for (std::uint64_t left = take_number(bytes); left > 0; --left) {
    AddressFrame head{.buffer = static_cast<std::uint32_t>(take_number(bytes)), .from = take_number(bytes)};
    head.to = head.from + take_number(bytes);
    const std::uint64_t bits = take_number(bytes);
    head.first_row = take_number(bytes);
    const std::uint64_t rows = take_number(bytes);
    if (head.to <= head.from || bits > offset_bits || head.first_row >> (offset_bits - bits) != 0 || rows == 0 ||
        rows > AddressFrame::most_rows)
      throw StoreError("an address map is malformed");
    head.row_bits = static_cast<std::uint32_t>(bits);
    head.rows = static_cast<std::uint32_t>(rows);
    frames.push_back({std::move(head), take_text(bytes)});
  }
}

void StoredFrame::read_plane(std::uint32_t plane, std::span<std::uint64_t> counts) const {
  std::string_view rest = planes, runs = take_text(rest);
  for (; plane > 0; --plane) runs = take_text(rest);
  while (!counts.empty()) {
    const std::uint64_t coded = take_number(runs), repeats = coded % 2 == 0 ? 0 : take_number(runs);
    if (repeats >= counts.size()) throw StoreError("an address map is malformed");
    std::fill_n(counts.begin(), repeats + 1, coded / 2);
    counts = counts.subspan(repeats + 1);
  }
}

AddressFrame StoredFrame::read(std::size_t plane_count) const {
  AddressFrame frame = head;
  frame.counts.resize(plane_count * head.rows);
  for (std::uint32_t plane = 0; plane < plane_count; ++plane)
    read_plane(plane, std::span{frame.counts}.subspan(std::size_t{plane} * head.rows, head.rows));
  return frame;
}

}  // namespace warpsight::log
