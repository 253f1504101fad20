#include "logformat/store/address_frames.h"

#include <algorithm>
#include <array>

#include "logformat/schema/layout.h"

namespace warpsight::log {
namespace {

/// No buffer is larger, so an offset cannot overflow.
constexpr std::uint32_t offset_bits = 48;

/// `sum` covers `frame`, with rows at least as wide.
void add_rows(AddressFrame& sum, const AddressFrame& frame) {
  const std::uint32_t shift = sum.row_bits - frame.row_bits;
  for (std::size_t plane = 0; plane < frame.counts.size() / frame.rows; ++plane) {
    std::uint64_t* __restrict sums = &sum.counts[plane * sum.rows];
    const std::uint64_t* __restrict counts = &frame.counts[plane * frame.rows];
    const std::uint64_t first = frame.first_row - (sum.first_row << shift), rows = frame.rows;
    if (shift == 0) add_counts({sums + first, rows}, {counts, rows});
    for (std::uint64_t row = 0; shift != 0 && row < rows; ++row) sums[(first + row) >> shift] += counts[row];
  }
}

/// Of frames of one buffer, in rows of at least 2 to the power of `bits` bytes.
AddressFrame sum_of(std::span<const AddressFrame> frames, std::uint32_t bits) {
  AddressFrame sum{.buffer = frames[0].buffer, .from = frames[0].from};
  std::uint64_t low = ~std::uint64_t{0}, high = 0;
  for (const AddressFrame& frame : frames) {
    low = std::min(low, frame.first_row << frame.row_bits);
    high = std::max(high, (frame.first_row + frame.rows - 1) << frame.row_bits);
    bits = std::max(bits, frame.row_bits);
    sum.from = std::min(sum.from, frame.from);
    sum.to = std::max(sum.to, frame.to);
  }
  while ((high >> bits) - (low >> bits) >= AddressFrame::most_rows) ++bits;
  sum.row_bits = bits;
  sum.first_row = low >> bits;
  sum.rows = static_cast<std::uint32_t>((high >> bits) - sum.first_row + 1);
  for (const AddressFrame& frame : frames)
    sum.counts.resize(std::max(sum.counts.size(), frame.counts.size() / frame.rows * sum.rows));
  for (const AddressFrame& frame : frames) add_rows(sum, frame);
  return sum;
}

/// Each count is doubled, plus 1 if the number of its repeats follows. Regular code leaves long runs of one count.
void encode_runs(std::span<const std::uint64_t> counts, Encoder& encoder) {
  std::array<char, 10 * AddressFrame::most_rows + 10> bytes;
  char* end = bytes.data();
  const auto put = [&end](std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) *end++ = static_cast<char>(number | 0x80);
    *end++ = static_cast<char>(number);
  };
  for (const std::uint64_t *next = counts.data(), *const last = next + counts.size(); next != last;) {
    const std::uint64_t* const first = next;
    while (++next != last && *next == *first) continue;
    put(2 * *first + (next - first > 1));
    if (next - first > 1) put(static_cast<std::uint64_t>(next - first - 1));
  }
  encoder(static_cast<std::size_t>(end - bytes.data()));
  encoder.bytes.append(bytes.data(), end);
}

std::string_view take_text(std::string_view& bytes) {
  const std::uint64_t size = take_number(bytes);
  if (size > bytes.size()) throw StoreError("an address map is malformed");
  const std::string_view text = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return text;
}

}  // namespace

AddressStep sum_frames(std::vector<AddressFrame> frames) {
  std::ranges::sort(frames, {}, &AddressFrame::buffer);
  auto kept = frames.begin();
  for (auto first = frames.begin(), end = first; first != frames.end(); first = end, ++kept) {
    end = std::ranges::upper_bound(first, frames.end(), first->buffer, {}, &AddressFrame::buffer);
    if (end - first > 1) *first = sum_of({first, end}, 0);
    if (kept != first) *kept = std::move(*first);
  }
  frames.erase(kept, frames.end());
  return frames;
}

void halve_rows(AddressFrame& frame) { frame = sum_of({&frame, 1}, frame.row_bits + 1); }

void encode_step(const AddressStep& step, std::string& out) {
  Encoder all{std::move(out)}, planes;
  all(step.size());
  for (const AddressFrame& frame : step) {
    planes.bytes.clear();
    for (std::size_t first = 0; first < frame.counts.size(); first += frame.rows)
      encode_runs(std::span{frame.counts}.subspan(first, frame.rows), planes);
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
  for (; plane > 0 && !rest.empty(); --plane) runs = take_text(rest);
  if (plane > 0) return static_cast<void>(std::ranges::fill(counts, 0));
  while (!counts.empty()) {
    const std::uint64_t coded = take_number(runs), repeats = coded % 2 == 0 ? 0 : take_number(runs);
    if (repeats >= counts.size()) throw StoreError("an address map is malformed");
    std::fill_n(counts.begin(), repeats + 1, coded / 2);
    counts = counts.subspan(repeats + 1);
  }
}

AddressFrame StoredFrame::read(std::size_t plane_count) const {
  std::size_t stored = 0;
  for (std::string_view rest = planes; stored < plane_count && !rest.empty(); ++stored) take_text(rest);
  AddressFrame frame = head;
  frame.counts.resize(stored * head.rows);
  for (std::uint32_t plane = 0; plane < stored; ++plane)
    read_plane(plane, std::span{frame.counts}.subspan(std::size_t{plane} * head.rows, head.rows));
  return frame;
}

}  // namespace warpsight::log
