#pragma once

#include <span>
#include <vector>

#include "engine/api/registry.h"

// What can be changed about managed memory. The driver has one object of each policy.
// An allocation is made of *blocks* of `managed.block_bytes`, and a block of *pages*. Pages come to the GPU in any
// number, but a block is given room there, and evicted, as a whole.

namespace warpsight::timing {

/// All false is a page that nobody has touched. One that is in both places is a copy of data that are mostly read.
struct Page {
  bool on_device : 1 = false, on_host : 1 = false;
  bool remote : 1 = false;  ///< Kernels reach it on the host, over the link.
  // The program's advice.
  bool read_mostly : 1 = false, prefers_device : 1 = false, prefers_host : 1 = false, accessed_by_device : 1 = false;

  bool operator==(const Page&) const = default;
};

struct AddressRange {
  Address address = 0;
  Bytes bytes = 0;
};

/// The part of a block that one allocation has.
struct PageBlock {
  Address address = 0;  ///< Of its first page.
  Bytes page_bytes = 0;
  std::vector<Page> pages;
  std::uint32_t pages_on_device = 0;
  std::uint32_t evictions = 0;  ///< How often it has been evicted.
  Cycle last_migration = 0;     ///< When pages last came to the GPU.
  Cycle last_use = 0;           ///< The same, or when an SM last asked L2 for any of it. A real driver cannot know.
  std::uint64_t remote_accesses = 0;  ///< Requests that have crossed the link since `last_migration`.

  AddressRange range(std::size_t first_page, std::size_t count = 1) const {
    return {address + first_page * page_bytes, count * page_bytes};
  }
  AddressRange whole() const { return range(0, pages.size()); }
};

struct PageFault {
  std::uint32_t page = 0;  ///< In its block.
  bool writes = false;
  Origin origin;  ///< Of the first access that faulted.
};

/// Which pages come to the GPU. It may ask for any managed memory: what is there already, is not managed, or is advised
/// to stay on the host is passed over.
class Migration : public Policy {
 public:
  static constexpr std::string_view kind = "migration policy";

  /// Asked once for each block of a batch of faults, which are in order of page. A page that has faulted and is not
  /// among `wanted` stays on the host, and is reached over the link from then on.
  virtual void faulted(const PageBlock& block, std::span<const PageFault> faults,
                       std::vector<AddressRange>& wanted) = 0;
  /// A request has gone over the link to this page. What is wanted comes with the next batch, and no warp waits for it.
  virtual void reached(const PageBlock& /*block*/, std::uint32_t /*page*/, std::vector<AddressRange>& /*wanted*/) {}
};

/// Which block leaves the GPU when another needs its room.
class PageEviction : public Policy {
 public:
  static constexpr std::string_view kind = "eviction policy";

  /// Returns an index into `candidates`, which are in order of address and never none.
  virtual std::size_t victim(std::span<const PageBlock* const> candidates) = 0;
};

}  // namespace warpsight::timing
