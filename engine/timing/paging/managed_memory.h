#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "engine/api/paging.h"
#include "engine/base/page_advice.h"
#include "engine/timing/paging/residence_map.h"
#include "engine/timing/policy.h"

namespace warpsight::timing {

class MemoryMap;

struct PagingMetrics : MetricGroup {
  PagingMetrics(MetricRegistry& all) : MetricGroup(all, domains::chip, "memory") {}
  Counter page_faults{*this,
                      "page_faults",
                      "pages",
                      "Pages of managed memory whose faults the driver served, by the first access to each",
                      {by_both}};
  Counter raised_faults{*this, "raised_faults", "faults",
                        "Faults that SMs raised, also for the same page, and again after a replay"};
  Counter batches{*this, "fault_batches", "batches", "Batches of faults that the driver served"};
  Counter fault_cycles{*this, "fault_cycles", "cycles",
                       "Time from the first fault of each batch to its replay, counted then"};
  Counter migrated_in{*this, "migrated_in_bytes", "bytes", "Managed memory that was sent over the link to the GPU"};
  Counter migrated_out{*this, "migrated_out_bytes", "bytes", "And to the host, by evictions and prefetches"};
  Counter unasked{*this, "unasked_bytes", "bytes",
                  "Pages that the migration policy brought to the GPU although they had not faulted"};
  Counter evictions{*this, "evictions", "blocks", "Blocks that left the GPU to make room"};
  Counter returns{*this, "evicted_returns", "blocks", "Evicted blocks that came back; many mean thrashing"};
  Counter host_faults{*this, "host_fault_bytes", "bytes",
                      "Pages that the host took back by using them. Like all its work, that takes no simulated time"};
  Ratio batch_size{*this,
                   "batch_size",
                   "pages",
                   "Mean number of different pages in a batch",
                   {"memory.page_faults"},
                   {"memory.fault_batches"}};
};

/// Managed memory whose pages are alike, in terms that any other chip can take.
struct PageRun {
  static constexpr std::uint8_t on_device = 1;

  Address address = 0;
  Bytes bytes = 0;
  std::uint8_t state = 0;  ///< A bit for each member of Page, from the lowest.
};

/// Where each page of managed memory is, and which blocks have room on the GPU. Nothing here takes time: the
/// PagingDriver gives it.
class ManagedMemory {
 public:
  enum class Reach : std::uint8_t { None, Device, Host };
  struct Placement {
    Reach reach;
    bool whole;  ///< All pages of its block are mapped alike.
  };

  struct Block : PageBlock {
    Address owner = 0;  ///< Where its allocation begins.
    bool has_room = false, is_uniform = false;
    bool moving = false;          ///< The driver has work for it under way.
    bool mapped_by_host = false;  ///< The host has used it since the GPU last took any of it.

    Bytes bytes() const { return pages.size() * page_bytes; }
    void serialize(Archive& archive);
  };
  /// It finds nothing once its allocation has been freed.
  struct BlockName {
    Address address = 0;
    BufferId buffer = no_buffer;

    auto operator<=>(const BlockName&) const = default;
  };

  struct Wiring {
    const config::GpuConfig& config;
    MetricRegistry& metrics;
    PolicyMaker& policies;
    Tally& tally;
    const MemoryMap& memory;
    const Cycle& now;
    bool keeps_maps;
    std::function<void(AddressRange)> remapped;  ///< Entries of TLBs for these addresses are out of date.
  };
  explicit ManagedMemory(Wiring wiring);

  // What the program does. A range may include any other memory.
  void advise(AddressRange range, PageAdvice advice);
  void host_used(AddressRange range, bool wrote);
  bool is_read_mostly(Address address) const;
  /// The managed memory in a range, cut at multiples of `unit` if it is mostly read, and else only at blocks.
  std::vector<AddressRange> parts_of(AddressRange range, Bytes unit);

  // For launches that are not timed, and for copies.
  bool empty() const { return allocations_.empty(); }
  bool would_fault(AddressRange range);
  /// Leaves the pages as a kernel's use would, or as a copy that `overwrites` them.
  void settle(AddressRange range, bool overwrites = false);

  // For the rest of the chip.
  void add(BufferId id, Address address, Bytes bytes);
  void remove(Address address);
  /// `line` is managed. Any number of host threads may ask at once.
  Placement place_of(LineNumber line, bool writes) const;
  static Reach reach_of(Page page, bool writes);

  /// The block with this byte, or null.
  Block* block_at(Address address);
  Block* find(BlockName name);
  BlockName name_of(const Block& block) const {
    return {std::max(block.address, block.owner), allocations_.at(block.owner).id};
  }
  /// Calls `visit(block, first_page, end_page)` for each block that has any of the range.
  void each_block(AddressRange range, const std::function<void(Block&, std::uint32_t, std::uint32_t)>& visit);
  /// Has `edit` alter any of the block's pages.
  void change(Block& block, const std::function<void(std::span<Page>)>& edit);
  /// Returns whether this is the first call for the block's allocation.
  bool set_up(const Block& block) { return !std::exchange(allocations_.at(block.owner).is_set_up, true); }
  void note_fault(const Block& block, std::uint32_t page);

  bool lacks_room_for(const Block& block) const;
  /// The eviction policy's choice among those that have room and `may_go`, or null if there are none.
  Block* choose_victim(const std::function<bool(const Block&)>& may_go);
  void give_room(Block& block);
  /// Takes back the room of a block that has no use for it.
  void trim(Block& block);
  static void leave_device(Page& page);

  const PagingMetrics& metrics() const { return metrics_; }
  /// Appends the address maps of the sample that ends `now`.
  void end_sample(Cycle now, std::vector<log::AddressFrame>& frames);
  std::vector<PageRun> contents() const;
  void fill(std::span<const PageRun> runs);
  void serialize(Archive& archive);

 private:
  struct Allocation {
    BufferId id = no_buffer;
    Address end = 0;
    std::vector<Block> blocks;
    bool is_set_up = false;

    void serialize(Archive& archive) { archive(id, end, blocks, is_set_up); }
  };

  const Block* block_at(Address address) const;
  void make_room_at_once(Block& block);

  const Wiring wiring_;
  const config::ManagedConfig& config_;
  const PagingMetrics metrics_;
  Instance<PageEviction> eviction_;
  std::uint32_t first_plane_ = 0;
  std::map<Address, Allocation> allocations_;
  std::map<Address, ResidenceMap> maps_;        ///< Small allocations have none, as there may be very many.
  std::vector<log::AddressFrame> last_frames_;  ///< Of allocations that were freed in this sample.
  Bytes used_ = 0;                              ///< By the blocks that have room.
};

}  // namespace warpsight::timing
