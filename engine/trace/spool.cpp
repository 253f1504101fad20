#include "engine/trace/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <string>
#include <system_error>

namespace warpsight::trace {
namespace {

/// A full H100 has 8,448 warps, each with one of these.
constexpr Bytes reader_buffer_bytes = 1_KiB;

std::string temporary_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != 0 ? folder : "/tmp";
}

[[noreturn]] void spool_failed() {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(),
                          "cannot keep a kernel's trace in " + temporary_folder() + " (TMPDIR names another folder)");
}

}  // namespace

void Spool::append(std::span<const std::byte> bytes) {
  const auto* first = reinterpret_cast<const std::uint8_t*>(bytes.data());
  tail_.insert(tail_.end(), first, first + bytes.size());
  if (tail_.size() >= kept_bytes) spill();
}

void Spool::spill() {
  if (!file_) {
    std::string path = temporary_folder() + "/warpsight-trace-XXXXXX";
    file_ = Descriptor{mkostemp(path.data(), O_CLOEXEC)};
    if (!file_) spool_failed();
    unlink(path.c_str());
  }
  for (std::size_t done = 0; done < tail_.size();) {
    const ssize_t written = write(file_.get(), tail_.data() + done, tail_.size() - done);
    if (written < 0 && errno != EINTR) spool_failed();
    done += static_cast<std::size_t>(std::max<ssize_t>(written, 0));
  }
  spilled_ += tail_.size();
  tail_.clear();
}

void Spool::read(Bytes offset, std::span<std::byte> into) const {
  while (!into.empty() && offset < spilled_) {
    const ssize_t got = pread(file_.get(), into.data(), into.size(), static_cast<off_t>(offset));
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) spool_failed();
    offset += static_cast<Bytes>(got);
    into = into.subspan(static_cast<std::size_t>(got));
  }
  if (!into.empty()) std::memcpy(into.data(), tail_.data() + (offset - spilled_), into.size());
}

SpoolReader::SpoolReader(const Spool& spool, Extent extent)
    : spool_(&spool), unread_(extent), buffer_(std::min(extent.end - extent.begin, reader_buffer_bytes)) {}

void SpoolReader::refill() {
  next_ = 0;
  filled_ = static_cast<std::uint32_t>(std::min<Bytes>(unread_.end - unread_.begin, buffer_.size()));
  spool_->read(unread_.begin, {buffer_.data(), filled_});
  unread_.begin += filled_;
}

}  // namespace warpsight::trace
