#pragma once

#include <optional>
#include <vector>

#include "engine/api/cache.h"

namespace warpsight::timing {

/// What a chip's caches hold between two launches, in terms that any other chip can take. L1 has no part in it, since
/// each launch empties that.
struct CacheContents {
  struct InL2 {
    LineNumber line = 0;
    Sectors valid = 0, dirty = 0;
    bool is_copy = false;  ///< Kept in the partition that is not its home.
    bool persists = false;
  };
  /// Each cache's own line numbers.
  struct OnSm {
    std::vector<std::uint64_t> instructions, second_instructions, constants, second_constants;
  };

  std::vector<InL2> l2;  ///< From the least recently used.
  std::optional<Persistence> persistence;
  std::vector<OnSm> sms;
  Bytes region_bytes = 0;
  std::vector<std::uint64_t> walked_regions;  ///< What the shared TLB covers, in order.
};

}  // namespace warpsight::timing
