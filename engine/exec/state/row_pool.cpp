#include "engine/exec/state/row_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace warpsight::exec {

RowPool::~RowPool() {
  for (const std::span<std::byte> chunk : chunks_) munmap(chunk.data(), chunk.size());
}

std::span<Row> RowPool::exchange(std::span<Row> old, std::size_t count) {
  constexpr Bytes chunk_bytes = 64_MiB;
  const auto give = [&](std::span<std::byte> range) {
    const auto begin = reinterpret_cast<Address>(range.data());
    if (!range.empty()) free_.give(begin, begin + range.size());
  };
  const std::lock_guard lock{mutex_};
  give(std::as_writable_bytes(old));
  if (count == 0) return {};
  std::optional<Address> address;
  while (!(address = free_.take(count * sizeof(Row), sizeof(Row)))) {
    const Bytes bytes = round_up(count * sizeof(Row), chunk_bytes);
    void* chunk = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (chunk == MAP_FAILED) throw std::bad_alloc{};
    madvise(chunk, bytes, MADV_HUGEPAGE);
    give(chunks_.emplace_back(static_cast<std::byte*>(chunk), bytes));
  }
  const std::span rows{reinterpret_cast<Row*>(*address), count};
  std::ranges::fill(rows, Row{});
  return rows;
}

}  // namespace warpsight::exec
