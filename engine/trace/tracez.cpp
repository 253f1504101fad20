#include "engine/trace/tracez.h"

#include <fmt/core.h>
#include <zstd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>

#include "support/text.h"

namespace warpsight::trace {
namespace {

constexpr Bytes longest_header = 16_MiB, largest_dictionary = 16_MiB;

/// A place in the file, which reads on from there up to some end.
class TracezCursor {
 public:
  explicit TracezCursor(const std::string& path) : path_(path), file_(path, std::ios::binary | std::ios::ate) {
    if (!file_) throw InputError({path}, std::string("cannot be read: ") + std::strerror(errno));
    limit(0, static_cast<Bytes>(file_.tellg()));
  }

  Bytes at() const { return at_; }
  Bytes end() const { return end_; }
  void limit(Bytes from, Bytes end) {
    file_.seekg(static_cast<std::streamoff>(at_ = from));
    end_ = end;
  }

  Location where(Bytes at) const { return {fmt::format("{}: at byte {}", path_, at)}; }
  [[noreturn]] void refuse(Bytes at, const std::string& cause) const { throw InputError(where(at), cause); }

  void read(std::span<char> into, const char* what) {
    if (into.size() > end_ - at_ || !file_.read(into.data(), static_cast<std::streamsize>(into.size())))
      refuse(at_, fmt::format("the file is truncated or damaged: it has no room for {}", what));
    at_ += into.size();
  }

  template <class Number = std::uint32_t>
  Number number(const char* what) {
    Number value = 0;
    read({reinterpret_cast<char*>(&value), sizeof value}, what);
    return value;
  }

  /// Refuses any other number than `expected`.
  void expect(std::uint64_t expected, const char* what) {
    const Bytes from = at_;
    if (const std::uint32_t found = number(what); found != expected)
      refuse(from, fmt::format("the file is damaged: {} is {} here, and {} elsewhere", what, found, expected));
  }

  Dim3 place(const char* what) { return {number(what), number(what), number(what)}; }

  std::string header() {
    std::string text;
    while (const char letter = number<char>("the end of its header")) {
      text += letter;
      if (at_ > longest_header) refuse(at_, "this is no .tracez file: its header does not end within 16 MiB");
    }
    return text;
  }

 private:
  std::string path_;
  std::ifstream file_;
  Bytes at_ = 0, end_ = 0;
};

class TracezReader {
 public:
  TracezReader(const std::string& path, Recorder& recorder)
      : path_(path), data_(path), index_(path), recorder_(recorder) {
    if (!zstd_) throw std::bad_alloc();
  }

  void read() {
    data_.header();
    read_dictionary();
    find_index();
    for (std::uint32_t left = index_.number("the number of blocks"); left > 0; --left) read_block();
    if (index_.at() != index_.end())
      index_.refuse(index_.at(), "the file is damaged: its index goes on after its last block");
    recorder_.finish(index_.where(index_.at()));
  }

 private:
  void read_dictionary() {
    const Bytes from = data_.at();
    const std::uint32_t size = data_.number("its dictionary's size");
    data_.number("the size of its chunks");
    if (size > largest_dictionary)
      data_.refuse(from, "the file is damaged, or its dictionary is over the limit of 16 MiB");
    std::string dictionary(size, 0);
    data_.read(dictionary, "its dictionary");
    if (ZSTD_isError(ZSTD_DCtx_loadDictionary(zstd_.get(), dictionary.data(), size)) != 0)
      data_.refuse(data_.at() - size, "the dictionary is damaged");
  }

  /// The last eight bytes say where it begins.
  void find_index() {
    const Bytes last = std::max(index_.end() - sizeof(Bytes), data_.at());
    index_.limit(last, index_.end());
    const auto start = index_.number<Bytes>("the place of its index");
    if (start < data_.at() || start > last)
      index_.refuse(last, "the file is truncated or damaged: it does not end with the place of its index");
    index_.limit(start, last);
    data_.limit(data_.at(), start);
  }

  void read_block() {
    const Location where = index_.where(index_.at());
    recorder_.start_block(index_.place("a block's place"), where);
    index_.place("a cluster's place");
    recorder_.place_in_cluster(index_.place("a block's place in its cluster"), where);
    index_.number("a block's rank");
    const unsigned warps = recorder_.header().shape.warps_per_block();
    index_.expect(warps, "the number of a block's warps");
    for (unsigned warp = 0; warp < warps; ++warp) {
      recorder_.start_warp(warp, where);
      read_warp();
    }
    recorder_.end_block(where);
  }

  void read_warp() {
    constexpr const char *of_instructions = "the number of a warp's instructions",
                         *of_chunks = "the number of a warp's chunks";
    const Bytes entry = index_.at();
    const std::uint32_t instructions = index_.number(of_instructions), chunks = index_.number(of_chunks);
    const auto start = index_.number<Bytes>("the place of a warp");
    // No byte is read twice, so a small file cannot stand for an endless one.
    if (start < data_.at() || start > data_.end())
      index_.refuse(entry, fmt::format("the index is damaged: no warp can begin at byte {}", start));
    if (start != data_.at()) data_.limit(start, data_.end());
    data_.expect(instructions, of_instructions);
    data_.expect(chunks, of_chunks);
    std::uint64_t found = 0;
    for (std::uint32_t chunk = 0; chunk < chunks; ++chunk) {
      const std::uint32_t count = index_.number("the number of a chunk's instructions");
      read_chunk(count);
      found += count;
    }
    if (found != instructions)
      index_.refuse(entry, fmt::format("the index is damaged: a warp's chunks have {} of its {} instructions", found,
                                       instructions));
  }

  void read_chunk(std::uint32_t count) {
    const Bytes from = data_.at();
    unread_ = data_.number("a chunk's size");
    input_ = {};
    ended_ = false;
    LineReader lines{fmt::format("{}: in the chunk at byte {}", path_, from),
                     [&](std::span<char> room, const Location& /*where*/) { return decompress(room, from); }};
    for (std::uint32_t done = 0; done < count; ++done) {
      const std::optional<std::string_view> line = lines.next();
      if (!line)
        data_.refuse(from, fmt::format("this chunk is damaged: it has {} of its {} instructions", done, count));
      recorder_.add_instruction({*line, lines.where()});
    }
    if (lines.next() || unread_ != 0 || input_.pos != input_.size)
      data_.refuse(from, fmt::format("this chunk is damaged: it goes on after its {} instructions", count));
  }

  std::size_t decompress(std::span<char> room, Bytes chunk) {
    ZSTD_outBuffer output{room.data(), room.size(), 0};
    while (!ended_ && output.pos == 0) {
      if (input_.pos == input_.size) {
        input_ = {packed_.data(), std::min<std::size_t>(unread_, packed_.size()), 0};
        data_.read({packed_.data(), input_.size}, "the rest of a chunk");
        unread_ -= input_.size;
      }
      const std::size_t result = ZSTD_decompressStream(zstd_.get(), &output, &input_);
      if (ZSTD_isError(result) != 0)
        data_.refuse(chunk, fmt::format("this chunk is damaged: {}", lowercase(ZSTD_getErrorName(result))));
      ended_ = result == 0;
      if (!ended_ && output.pos == 0 && input_.size == 0)
        data_.refuse(chunk, "this chunk is damaged: it ends too soon");
    }
    return output.pos;
  }

  std::string path_;
  TracezCursor data_, index_;
  Recorder& recorder_;
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> zstd_{ZSTD_createDCtx(), &ZSTD_freeDCtx};
  std::string packed_ = std::string(64_KiB, 0);
  ZSTD_inBuffer input_{};
  std::size_t unread_ = 0;  ///< Of the chunk, in the file.
  bool ended_ = false;      ///< Its frame.
};

}  // namespace

bool is_tracez(const std::string& path) { return lowercase(path).ends_with(".tracez"); }

Header read_tracez_header(const std::string& path, const config::GpuConfig& gpu) {
  // Here the header need not end with a comment.
  const std::string text = TracezCursor{path}.header() + "\n#";
  std::size_t given = 0;
  LineReader lines{path, [&](std::span<char> room, const Location& /*where*/) {
                     const std::size_t count = text.copy(room.data(), room.size(), given);
                     given += count;
                     return count;
                   }};
  return read_header(lines, gpu);
}

void read_tracez_body(const std::string& path, Recorder& recorder) { TracezReader{path, recorder}.read(); }

}  // namespace warpsight::trace
