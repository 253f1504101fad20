#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "logformat/store/wire.h"
#include "support/descriptor.h"

// A *pack* is the kind of file that checkpoints and captures are made of: a line that says what it is, such as
// "warpsight capture 1", then *blobs*, each a Zstandard frame with a checksum. A finished one ends with the Blob of its
// index, as three little-endian words.

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace warpsight::pack {

struct Kind {
  std::string_view name;  ///< "capture"
  unsigned version = 1;
};

struct Blob {
  std::uint64_t offset = 0, packed_bytes = 0, bytes = 0;
};
WARPSIGHT_WIRE_FIELDS(Blob, it.offset, it.packed_bytes, it.bytes)

/// Whether the file begins as a pack of this kind does, of any version.
bool is_pack(const std::string& path, const Kind& kind);

/// If a write fails, it throws std::system_error and keeps what it was given, so that `flush` may be tried again.
class Writer {
 public:
  /// Keeps so many bytes of the file, or begins it anew.
  Writer(std::string path, const Kind& kind, std::uint64_t kept_bytes = 0);

  /// Bytes that it has been given before are stored once, unless they are few.
  Blob add(std::string_view bytes);
  /// Writes what it holds, if that is much.
  void flush_if_due();
  /// Writes all, and waits until the disk has it.
  void flush();
  void finish(std::string_view index);

  std::uint64_t size() const { return written_ + waiting_.size(); }
  std::uint64_t unwritten_bytes() const { return waiting_.size(); }

 private:
  void write_waiting();

  std::string path_;
  Descriptor file_;
  std::uint64_t written_;
  std::string waiting_;
  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> compressor_;
  std::unordered_map<std::size_t, Blob> by_hash_;
};

/// Throws InputError for a file that is foreign, newer or damaged.
class Reader {
 public:
  Reader(std::string path, const Kind& kind);

  std::string index() const;
  std::string read(const Blob& blob) const;
  void read(const Blob& blob, std::span<std::byte> to) const;

  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  std::string read_at(std::uint64_t offset, std::uint64_t bytes) const;

  std::string path_;
  Kind kind_;
  Descriptor file_;
  std::uint64_t size_ = 0;
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> decompressor_;
};

}  // namespace warpsight::pack
