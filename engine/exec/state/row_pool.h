#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "engine/exec/code/op.h"
#include "engine/exec/free_ranges.h"

namespace warpsight::exec {

/// Room for all blocks' registers and shared memory. A full GPU has tens of megabytes of them, which it visits in no
/// order, so they lie in the host's huge pages where it has any. Any thread may call it.
class RowPool {
 public:
  RowPool() = default;
  ~RowPool();
  RowPool(const RowPool&) = delete;
  RowPool& operator=(const RowPool&) = delete;

  /// Takes `old` back. The new rows are zeros, so nothing depends on who had them before.
  std::span<Row> exchange(std::span<Row> old, std::size_t count);

 private:
  std::mutex mutex_;
  FreeRanges free_;
  std::vector<std::span<std::byte>> chunks_;
};

}  // namespace warpsight::exec
