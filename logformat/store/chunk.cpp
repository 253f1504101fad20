#include "logformat/store/chunk.h"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <utility>

#include "logformat/store/format.h"

namespace warpsight::log {

static_assert(page_rows == 64, "a plane's rows are the bits of a word");

bool ChunkBuilder::set_row(std::size_t row, std::span<const std::uint64_t> values) {
  std::uint64_t any = 0;
  for (const std::uint64_t value : values) any |= value;
  for (std::size_t plane = 0; plane < planes && any >> 8 * plane != 0; ++plane) {
    planes_[plane].resize(page_rows * width_);
    used_rows_[plane] |= std::uint64_t{1} << row;
    std::uint8_t* __restrict bytes = &planes_[plane][row * width_];
    for (const std::uint64_t value : values) *bytes++ = static_cast<std::uint8_t>(value >> 8 * plane);
  }
  return any != 0;
}

void ChunkBuilder::get_row(std::size_t row, std::span<std::uint64_t> values) const {
  std::fill(values.begin(), values.end(), 0);
  for (std::size_t plane = 0; plane < planes && (used_rows_[plane] >> row & 1) != 0; ++plane) {
    const std::uint8_t* __restrict bytes = &planes_[plane][row * width_];
    for (std::uint64_t& value : values) value |= std::uint64_t{*bytes++} << 8 * plane;
  }
}

std::string_view ChunkBuilder::take(RunDeflater& deflater) {
  std::size_t dense_rows = 0;
  for (const std::uint64_t rows : used_rows_) dense_rows += std::popcount(rows);
  // Each row may end a run of zeros, which takes a few bytes.
  deflater.start(planes * page_rows * width_, dense_rows * (width_ + 8));

  std::size_t zeros = 0;
  for (std::size_t plane = 0; plane < planes; ++plane) {
    for (std::size_t row = 0; row < page_rows;) {
      const std::uint64_t rest = used_rows_[plane] >> row;
      const std::size_t used = std::countr_one(rest);
      const std::size_t unused = rest == 0 ? page_rows - row : std::countr_zero(rest);
      zeros += unused * width_;
      if (used > 0) {
        deflater.add_zeros(std::exchange(zeros, 0));
        deflater.add({&planes_[plane][row * width_], used * width_});
      }
      row += used + unused;
    }
  }
  deflater.add_zeros(zeros);
  used_rows_ = {};
  return deflater.finish();
}

bool unpack_chunk(std::string_view chunk, std::span<std::uint64_t> values) {
  z_stream stream{};
  if (chunk.size() < sizeof(std::uint32_t) || inflateInit(&stream) != Z_OK) return false;
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ender{&stream, inflateEnd};
  std::uint32_t stored = 0;
  for (const char byte : chunk.substr(chunk.size() - sizeof stored))
    stored = stored << 8 | static_cast<std::uint8_t>(byte);
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(chunk.data()));
  stream.avail_in = static_cast<uInt>(chunk.size());
  std::vector<std::uint8_t> bytes(values.size());
  for (std::size_t plane = 0; plane < sizeof(std::uint64_t); ++plane) {
    stream.next_out = bytes.data();
    stream.avail_out = static_cast<uInt>(bytes.size());
    if (inflate(&stream, Z_SYNC_FLUSH) < 0 || stream.avail_out != 0) return false;
    const std::uint8_t* __restrict next = bytes.data();
    for (std::uint64_t& value : values) value |= std::uint64_t{*next++} << 8 * plane;
    const std::size_t rest = (sizeof(std::uint64_t) - 1 - plane) * values.size();
    if (adler_after_zeros(static_cast<std::uint32_t>(stream.adler), rest) == stored) return true;
  }
  return false;
}

}  // namespace warpsight::log
