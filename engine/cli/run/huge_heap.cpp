#include "engine/cli/run/huge_heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <initializer_list>

#include "engine/base/units.h"

namespace warpsight::cli {

void prefer_huge_pages_for_heap() {
#ifdef __GLIBC__
  // Under a cap on memory, room that is set aside here would be missing elsewhere.
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY) return;
  }
  constexpr int room = 256_MiB, largest_from_heap = 16_MiB;
  const auto start = round_up(reinterpret_cast<std::uintptr_t>(sbrk(0)), 2_MiB);
  if (mallopt(M_TOP_PAD, room) == 0 || mallopt(M_TRIM_THRESHOLD, 2 * room) == 0 ||
      mallopt(M_MMAP_THRESHOLD, largest_from_heap) == 0)
    return;
  void* volatile growth = std::malloc(largest_from_heap / 2);  // Makes the heap take its room now.
  const auto end = reinterpret_cast<std::uintptr_t>(sbrk(0));
  if (end > start) madvise(reinterpret_cast<void*>(start), end - start, MADV_HUGEPAGE);
  std::free(growth);
#endif
}

}  // namespace warpsight::cli
