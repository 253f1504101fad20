#include "engine/pack/pack.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <zstd.h>

#include <cstring>
#include <system_error>

#include "engine/base/units.h"
#include "support/read_at.h"

namespace warpsight::pack {
namespace {

constexpr Bytes least_shared_bytes = 4_KiB, batch_bytes = 4_MiB, largest_blob = 4_GiB;
constexpr std::size_t longest_heading = 64;

std::string heading_start(const Kind& kind) { return fmt::format("warpsight {} ", kind.name); }

std::string head_of(const Descriptor& file) {
  std::string head(longest_heading, '\0');
  head.resize(static_cast<std::size_t>(std::max<ssize_t>(pread(file.get(), head.data(), head.size(), 0), 0)));
  return head;
}

}  // namespace

bool is_pack(const std::string& path, const Kind& kind) {
  return head_of(Descriptor::open(path, O_RDONLY | O_NONBLOCK)).starts_with(heading_start(kind));
}

Writer::Writer(std::string path, const Kind& kind, std::uint64_t kept_bytes)
    : path_(std::move(path)),
      file_(Descriptor::open(path_, O_WRONLY | O_CREAT | O_NOFOLLOW, 0666)),
      written_(kept_bytes),
      compressor_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!file_ || ftruncate(file_.get(), static_cast<off_t>(kept_bytes)) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
  if (compressor_ == nullptr) throw std::bad_alloc{};
  ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_checksumFlag, 1);
  if (kept_bytes == 0) waiting_ = fmt::format("{}{}\n", heading_start(kind), kind.version);
}

Blob Writer::add(std::string_view bytes) {
  Blob alone;
  Blob& blob = bytes.size() < least_shared_bytes ? alone : by_hash_[std::hash<std::string_view>{}(bytes)];
  if (blob.packed_bytes != 0 && blob.bytes == bytes.size()) return blob;
  const std::size_t start = waiting_.size();
  waiting_.resize(start + ZSTD_compressBound(bytes.size()));
  const std::size_t packed =
      ZSTD_compress2(compressor_.get(), &waiting_[start], waiting_.size() - start, bytes.data(), bytes.size());
  if (ZSTD_isError(packed) != 0) throw std::bad_alloc{};
  waiting_.resize(start + packed);
  return blob = {written_ + start, packed, bytes.size()};
}

void Writer::write_waiting() {
  while (!waiting_.empty()) {
    const ssize_t count = pwrite(file_.get(), waiting_.data(), waiting_.size(), static_cast<off_t>(written_));
    if (count < 0) throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
    written_ += static_cast<std::uint64_t>(count);
    waiting_.erase(0, static_cast<std::size_t>(count));
  }
}

void Writer::flush_if_due() {
  if (waiting_.size() >= batch_bytes) write_waiting();
}

void Writer::flush() {
  write_waiting();
  if (!file_.sync()) throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
}

void Writer::finish(std::string_view index) {
  const Blob last = add(index);
  waiting_.append(reinterpret_cast<const char*>(&last), sizeof last);
  flush();
}

Reader::Reader(std::string path, const Kind& kind)
    : path_(std::move(path)),
      kind_(kind),
      file_(Descriptor::open(path_, O_RDONLY | O_NONBLOCK)),
      decompressor_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  struct stat status = {};
  if (!file_ || fstat(file_.get(), &status) != 0)
    throw InputError({path_}, std::string{"cannot open it: "} + std::strerror(errno));
  if (decompressor_ == nullptr) throw std::bad_alloc{};
  size_ = static_cast<std::uint64_t>(status.st_size);
  const std::string head = head_of(file_), start = heading_start(kind);
  if (!head.starts_with(start)) throw InputError({path_}, fmt::format("this is not a Warpsight {}", kind.name));
  if (const unsigned long version = std::strtoul(&head[start.size()], nullptr, 10); version != kind.version) {
    throw InputError({path_}, fmt::format("this {} has format version {}, and this Warpsight reads version {}",
                                          kind.name, version, kind.version));
  }
}

void Reader::refuse(std::string_view cause) const {
  throw InputError({path_}, fmt::format("the {} is damaged: {}", kind_.name, cause));
}

std::string Reader::read_at(std::uint64_t offset, std::uint64_t bytes) const {
  if (offset > size_ || bytes > size_ - offset) refuse("it is cut off");
  std::string data(bytes, '\0');
  for (std::uint64_t done = 0; done < bytes;) {
    const ssize_t count = pread(file_.get(), &data[done], bytes - done, static_cast<off_t>(offset + done));
    if (count <= 0) refuse(count == 0 ? "it is cut off" : std::strerror(errno));
    done += static_cast<std::uint64_t>(count);
  }
  return data;
}

std::string Reader::index() const {
  const auto last = warpsight::read_at<Blob>(read_at(size_ - sizeof(Blob), sizeof(Blob)).data());
  return read(last);
}

std::string Reader::read(const Blob& blob) const {
  const std::string frame = read_at(blob.offset, std::min<std::uint64_t>(blob.packed_bytes, longest_heading));
  if (blob.bytes > largest_blob || ZSTD_getFrameContentSize(frame.data(), frame.size()) != blob.bytes)
    refuse("a part is not where it should be");
  std::string bytes(blob.bytes, '\0');
  read(blob, std::as_writable_bytes(std::span{bytes}));
  return bytes;
}

void Reader::read(const Blob& blob, std::span<std::byte> to) const {
  const std::string frame = read_at(blob.offset, blob.packed_bytes);
  const std::size_t bytes = ZSTD_decompressDCtx(decompressor_.get(), to.data(), to.size(), frame.data(), frame.size());
  if (bytes != to.size()) refuse(ZSTD_isError(bytes) != 0 ? ZSTD_getErrorName(bytes) : "a part is too short");
}

}  // namespace warpsight::pack
