#pragma once

#include <string>
#include <vector>

#include "engine/base/units.h"

namespace warpsight::cuda::client {

/// A line of /proc/self/maps.
struct MappedRange {
  Address begin = 0, end = 0;
  bool readable = false, writable = false;
  std::string path;
};

/// Those that have a part of [begin, end), in order.
std::vector<MappedRange> mapped_ranges(Address begin, Address end);

}  // namespace warpsight::cuda::client
