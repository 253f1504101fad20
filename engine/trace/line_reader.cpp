#include "engine/trace/line_reader.h"

#include <lzma.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "support/files.h"
#include "support/text.h"

namespace warpsight::trace {
namespace {

constexpr std::size_t chunk_bytes = 64_KiB;
constexpr Bytes most_idle_bytes = 16_MiB;
constexpr Bytes decoder_memory = 128_MiB;  // `xz -9` needs 65 MiB.
constexpr std::string_view xz_magic{"\xfd\x37zXZ\0", 6}, byte_order_mark = "\xef\xbb\xbf";

class PlainOrXzFile {
 public:
  explicit PlainOrXzFile(const Location& where) : file_(std::fopen(where.file.c_str(), "rbe"), &std::fclose) {
    if (!file_) throw InputError(where, std::string("cannot be read: ") + std::strerror(errno));
    read_input(where);
    const std::string_view start{reinterpret_cast<const char*>(stream_.next_in), stream_.avail_in};
    compressed_ = start.starts_with(xz_magic);
    refuse_utf16(where.file, start);
    if (!compressed_ && start.find('\n') == std::string_view::npos &&
        trim(start).find('\r') != std::string_view::npos) {
      throw InputError(where, "its lines end with CR alone; save it with LF or CRLF");
    }
    if (start.starts_with("\x1f\x8b")) throw InputError(where, "this is gzip data; a trace is plain text or xz");
    if (compressed_ && lzma_stream_decoder(&stream_, decoder_memory, LZMA_CONCATENATED) != LZMA_OK) {
      throw std::bad_alloc();
    }
  }
  ~PlainOrXzFile() { lzma_end(&stream_); }
  PlainOrXzFile(const PlainOrXzFile&) = delete;
  PlainOrXzFile& operator=(const PlainOrXzFile&) = delete;

  /// Gives up to `chunk_bytes`, and 0 only at the end. What precedes damage is given first, so that `where` is exact.
  std::size_t read(char* into, const Location& where) {
    if (!compressed_) {
      if (stream_.avail_in == 0) read_input(where);
      std::memcpy(into, stream_.next_in, stream_.avail_in);
      return std::exchange(stream_.avail_in, 0);
    }
    stream_.next_out = reinterpret_cast<std::uint8_t*>(into);
    stream_.avail_out = chunk_bytes;
    while (status_ == LZMA_OK && stream_.avail_out == chunk_bytes) {
      if (stream_.avail_in == 0) read_input(where);
      status_ = lzma_code(&stream_, stream_.avail_in == 0 ? LZMA_FINISH : LZMA_RUN);
    }
    if (stream_.avail_out < chunk_bytes || status_ == LZMA_STREAM_END) return chunk_bytes - stream_.avail_out;
    if (status_ == LZMA_MEM_ERROR) throw std::bad_alloc();
    throw InputError(where, status_ == LZMA_BUF_ERROR        ? "the file is truncated: its xz data ends here"
                            : status_ == LZMA_MEMLIMIT_ERROR ? "its xz dictionary is over the limit of 128 MiB"
                                                             : "the xz data is damaged here");
  }

 private:
  void read_input(const Location& where) {
    stream_.next_in = input_.data();
    stream_.avail_in = std::fread(input_.data(), 1, input_.size(), file_.get());
    if (std::ferror(file_.get()) != 0) throw InputError(where, std::string("cannot be read: ") + std::strerror(errno));
  }

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::vector<std::uint8_t> input_ = std::vector<std::uint8_t>(chunk_bytes);
  lzma_stream stream_ = LZMA_STREAM_INIT;
  lzma_ret status_ = LZMA_OK;
  bool compressed_ = false;
};

}  // namespace

LineReader::LineReader(const std::string& path)
    : LineReader(path, [file = std::make_shared<PlainOrXzFile>(Location{path})](
                           std::span<char> room, const Location& where) { return file->read(room.data(), where); }) {}

bool LineReader::refill() {
  const std::size_t kept = unread_.size();
  if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
  if (buffer_.size() < kept + chunk_bytes) buffer_.resize(kept + chunk_bytes);
  const std::size_t added = source_({buffer_.data() + kept, chunk_bytes}, {where_.file, where_.line + 1});
  unread_ = {buffer_.data(), kept + added};
  return added > 0;
}

std::optional<std::string_view> LineReader::next() {
  while (true) {
    std::size_t end = unread_.find('\n');
    while (end == std::string_view::npos && unread_.size() <= max_line_bytes && refill()) end = unread_.find('\n');
    if (unread_.empty()) return std::nullopt;
    std::string_view line = unread_.substr(0, end);
    unread_.remove_prefix(std::min(line.size() + 1, unread_.size()));
    if (++where_.line == 1 && line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    if (line.size() > max_line_bytes) refuse("this line is over the limit of 1 MiB");
    if (idle_bytes_ > most_idle_bytes) refuse("the limit is 16 MiB of blank, comment or unknown lines in a row");
    idle_bytes_ += line.size() + 1;
    line = trim(line);
    if (line.empty()) continue;
    idle_bytes_with_last_ = std::exchange(idle_bytes_, 0);
    return line;
  }
}

}  // namespace warpsight::trace
