#include "engine/cuda/client/page_use.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "engine/cuda/client/python_process.h"
#include "engine/cuda/client/shared_memory.h"

namespace warpsight::cuda::client {
namespace {

/// A word for each page, or none if they cannot be read.
std::vector<std::uint64_t> page_table_entries(Address first, std::size_t pages) {
  std::vector<std::uint64_t> entries(pages);
  const auto bytes = static_cast<ssize_t>(pages * sizeof entries[0]);
  const int file = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  if (pread(file, entries.data(), bytes, static_cast<off_t>(first / page_bytes * sizeof entries[0])) != bytes)
    entries.clear();
  close(file);
  return entries;
}

bool is_present_or_swapped(std::uint64_t entry) { return entry >> 62 != 0; }

}  // namespace

bool has_faulted_lately() {
  static long last = -1;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const long faults = usage.ru_minflt + usage.ru_majflt;
  return std::exchange(last, faults) != faults || faults == 0;
}

void forget_use(Address address, Bytes bytes) {
  madvise(as_pointer(address), round_up(bytes, page_bytes), MADV_NOHUGEPAGE);
  madvise(as_pointer(address), round_up(bytes, page_bytes), MADV_DONTNEED);
}

std::optional<std::vector<exec::Span>> used_parts(Address address, Bytes bytes) {
  const std::vector<std::uint64_t> entries = page_table_entries(address, ceil_div(bytes, page_bytes));
  if (entries.empty()) return std::nullopt;
  std::vector<exec::Span> parts;
  for (std::size_t page = 0; page < entries.size(); ++page) {
    if (!is_present_or_swapped(entries[page])) continue;
    const Address first = address + page * page_bytes / protocol::host_use_bytes * protocol::host_use_bytes;
    if (parts.empty() || parts.back().end < first) parts.push_back({first});
    parts.back().end = std::min(first + protocol::host_use_bytes, address + bytes);
  }
  return parts;
}

/// The answer must be the same in every run. So it goes by a page that no huge page from outside the stretch can
/// reach, and is not sought in Python, whose heap differs from run to run.
bool is_untouched(Address address, Bytes bytes) {
  constexpr Bytes huge_page_bytes = 2_MiB;
  if (bytes < 2 * huge_page_bytes || runs_python()) return false;
  const std::vector<std::uint64_t> middle = page_table_entries(address + bytes / 2, 1);
  return !middle.empty() && !is_present_or_swapped(middle[0]);
}

}  // namespace warpsight::cuda::client
