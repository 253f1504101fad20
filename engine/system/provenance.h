#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/base/units.h"
#include "logformat/schema/catalog.h"

namespace warpsight::sys {

/// A named range, for as long as work may be queued in it or has yet to end.
struct OpenRange {
  std::uint32_t id = 0;
  std::string name;
  std::shared_ptr<const OpenRange> parent;
  log::RangeInfo logged;
};

/// A stretch of an allocation that counts as a buffer of its own, such as a tensor.
struct BufferPart {
  BufferId id{};
  DeviceAddress address{};
  ByteCount bytes{};
};

/// Where in the host's program a launch or a copy comes from.
struct Provenance {
  std::shared_ptr<const OpenRange> range;  ///< The innermost.
  std::vector<BufferPart> parts;           ///< They take their places as the work starts.

  std::uint32_t range_id() const { return range != nullptr ? range->id : log::none; }
};

}  // namespace warpsight::sys
