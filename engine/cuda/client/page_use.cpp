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

bool ManagedUse::watch(Address address, Bytes bytes) {
  Address begin = address / protocol::host_use_bytes * protocol::host_use_bytes;
  Address end = round_up(address + bytes, protocol::host_use_bytes);
  madvise(as_pointer(begin), end - begin, MADV_NOHUGEPAGE);
  for (auto next = watched_.upper_bound(end); next != watched_.begin() && std::prev(next)->second >= begin;) {
    begin = std::min(begin, std::prev(next)->first);
    end = std::max(end, std::prev(next)->second);
    watched_.erase(std::prev(next));
  }
  watched_[begin] = end;
  static const bool is_shown = !page_table_entries(begin, 1).empty();
  return is_shown;
}

/// With no page fault, the process has used no page anew.
bool ManagedUse::has_faulted_lately() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const long faults = usage.ru_minflt + usage.ru_majflt;
  return std::exchange(faults_, faults) != faults || faults == 0;
}

std::vector<exec::Span> ManagedUse::take_used() {
  std::vector<exec::Span> used;
  if (watched_.empty() || !has_faulted_lately()) return used;
  for (const auto& [begin, end] : watched_) {
    const std::vector<std::uint64_t> entries = page_table_entries(begin, (end - begin) / page_bytes);
    for (std::size_t page = 0; page < entries.size(); ++page) {
      if (!is_present_or_swapped(entries[page])) continue;
      const Address unit = begin + page * page_bytes / protocol::host_use_bytes * protocol::host_use_bytes;
      if (used.empty() || used.back().end < unit) used.push_back({unit});
      used.back().end = unit + protocol::host_use_bytes;
    }
  }
  // The memory is a shared file's, so this drops only the page table's entries.
  for (const exec::Span& span : used) madvise(as_pointer(span.begin), span.bytes(), MADV_DONTNEED);
  return used;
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
