#include "engine/timing/paging/managed_memory.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/timing/translation/memory_map.h"

namespace warpsight::timing {
namespace {

constexpr Bytes least_mapped_bytes = 64_KiB;

std::uint8_t state_of(Page page) {
  return static_cast<std::uint8_t>(page.on_device | page.on_host << 1 | page.remote << 2 | page.read_mostly << 3 |
                                   page.prefers_device << 4 | page.prefers_host << 5 | page.accessed_by_device << 6);
}

Page page_with(std::uint8_t state) {
  const auto bit = [&](unsigned index) { return (state >> index & 1) != 0; };
  return {bit(0), bit(1), bit(2), bit(3), bit(4), bit(5), bit(6)};
}

void follow_advice(Page& page, PageAdvice advice) {
  if (advice <= PageAdvice::NotReadMostly) {
    page.read_mostly = advice == PageAdvice::ReadMostly;
    if (!page.read_mostly && page.on_device) page.on_host = false;
  } else if (advice <= PageAdvice::PreferNeither) {
    page.prefers_device = advice == PageAdvice::PreferDevice;
    page.prefers_host = advice == PageAdvice::PreferHost;
  } else {
    page.accessed_by_device = advice == PageAdvice::AccessedByDevice;
    page.remote = page.accessed_by_device && page.on_host && !page.on_device;
  }
}

}  // namespace

void ManagedMemory::Block::serialize(Archive& archive) {
  archive(address, page_bytes, pages, pages_on_device, evictions, last_migration, last_use, remote_accesses, owner,
          has_room, is_uniform, mapped_by_host);
}

ManagedMemory::ManagedMemory(Wiring wiring)
    : wiring_(std::move(wiring)),
      config_(wiring_.config.managed),
      metrics_(wiring_.metrics),
      eviction_(wiring_.policies.make<PageEviction>(config_.eviction, {domains::chip, 0, wiring_.tally})) {
  if (wiring_.keeps_maps) first_plane_ = ResidenceMap::add_planes(wiring_.metrics);
}

void ManagedMemory::add(BufferId id, Address address, Bytes bytes) {
  if (bytes == 0) return;
  Allocation& allocation = allocations_[address] = {.id = id, .end = address + bytes};
  if (wiring_.keeps_maps && bytes >= least_mapped_bytes) maps_[address] = {id, address, bytes, wiring_.now};
  const Address end = round_up(allocation.end, config_.page_bytes);
  for (Address at = address / config_.page_bytes * config_.page_bytes; at < end;
       at += allocation.blocks.back().bytes()) {
    const Bytes size = std::min(round_up(at + 1, config_.block_bytes), end) - at;
    allocation.blocks.push_back({{at, config_.page_bytes, std::vector<Page>(size / config_.page_bytes)}, address});
  }
}

void ManagedMemory::remove(Address address) {
  auto freed = allocations_.extract(address);
  if (!freed) return;
  for (const Block& block : freed.mapped().blocks) used_ -= block.has_room ? block.bytes() : 0;
  if (const auto map = maps_.extract(address)) map.mapped().end_sample(first_plane_, wiring_.now, last_frames_);
}

const ManagedMemory::Block* ManagedMemory::block_at(Address address) const {
  const auto next = allocations_.upper_bound(address);
  if (next == allocations_.begin()) return nullptr;
  const auto& [first, allocation] = *std::prev(next);
  if (address >= round_up(allocation.end, config::line_bytes)) return nullptr;
  return &allocation.blocks[address / config_.block_bytes - first / config_.block_bytes];
}

ManagedMemory::Block* ManagedMemory::block_at(Address address) {
  return const_cast<Block*>(std::as_const(*this).block_at(address));
}

ManagedMemory::Block* ManagedMemory::find(BlockName name) {
  Block* const block = block_at(name.address);
  return block != nullptr && name_of(*block) == name ? block : nullptr;
}

ManagedMemory::Reach ManagedMemory::reach_of(Page page, bool writes) {
  if (page.on_device) return writes && page.on_host ? Reach::None : Reach::Device;
  return page.remote ? Reach::Host : Reach::None;
}

ManagedMemory::Placement ManagedMemory::place_of(LineNumber line, bool writes) const {
  const Address address = line * config::line_bytes;
  const Block& block = *block_at(address);
  return {reach_of(block.pages[(address - block.address) / block.page_bytes], writes), block.is_uniform};
}

void ManagedMemory::each_block(AddressRange range,
                               const std::function<void(Block&, std::uint32_t, std::uint32_t)>& visit) {
  const Address end = range.address + std::min(range.bytes, ~range.address);
  auto next = allocations_.upper_bound(range.address);
  if (next != allocations_.begin()) --next;
  for (; next != allocations_.end() && next->first < end; ++next) {
    const Address last = std::min(end, next->second.end);
    for (Address at = std::max(range.address, next->first); at < last; at = round_up(at + 1, config_.block_bytes)) {
      Block& block = *block_at(at);
      visit(block, static_cast<std::uint32_t>((at - block.address) / block.page_bytes),
            static_cast<std::uint32_t>(ceil_div(std::min(last - block.address, block.bytes()), block.page_bytes)));
    }
  }
}

void ManagedMemory::change(Block& block, const std::function<void(std::span<Page>)>& edit) {
  const std::vector<Page> before = block.pages;
  edit(block.pages);
  if (block.pages == before) return;
  if (const auto map = maps_.find(block.owner); map != maps_.end()) map->second.note_change(block, before, wiring_.now);
  block.pages_on_device =
      static_cast<std::uint32_t>(std::ranges::count_if(block.pages, [](Page page) { return page.on_device; }));
  block.is_uniform = block.pages_on_device == block.pages.size() ||
                     std::ranges::all_of(block.pages, [](Page page) { return page.remote; });
  const auto mapping_of = [](Page page) { return std::pair{reach_of(page, false), reach_of(page, true)}; };
  if (!std::ranges::equal(block.pages, before, {}, mapping_of, mapping_of)) wiring_.remapped(block.whole());
}

void ManagedMemory::note_fault(const Block& block, std::uint32_t page) {
  if (const auto map = maps_.find(block.owner); map != maps_.end()) map->second.note_fault(block.range(page));
}

void ManagedMemory::advise(AddressRange range, PageAdvice advice) {
  each_block(range, [&](Block& block, std::uint32_t first, std::uint32_t end) {
    change(block, [&](std::span<Page> pages) {
      for (Page& page : pages.subspan(first, end - first)) follow_advice(page, advice);
    });
  });
}

void ManagedMemory::leave_device(Page& page) {
  page.on_device = false;
  page.on_host = true;
  page.remote = page.remote || page.accessed_by_device;
}

void ManagedMemory::host_used(AddressRange range, bool wrote) {
  each_block(range, [&](Block& block, std::uint32_t first, std::uint32_t end) {
    change(block, [&](std::span<Page> pages) {
      for (Page& page : pages.subspan(first, end - first)) {
        if (page.on_device && !page.on_host) wiring_.tally.add(metrics_.host_faults, KernelSlot{0}, block.page_bytes);
        page.on_host = true;
        if (!page.on_device || !page.read_mostly || wrote) leave_device(page);
      }
    });
    block.mapped_by_host = true;
    trim(block);
  });
}

bool ManagedMemory::is_read_mostly(Address address) const {
  const Block* block = block_at(address);
  return block != nullptr && block->pages[(address - block->address) / block->page_bytes].read_mostly;
}

std::vector<AddressRange> ManagedMemory::parts_of(AddressRange range, Bytes unit) {
  std::vector<AddressRange> parts;
  each_block(range, [&](Block& block, std::uint32_t /*first*/, std::uint32_t /*end*/) {
    const Bytes cut =
        std::ranges::any_of(block.pages, [](Page page) { return page.read_mostly; }) ? unit : config_.block_bytes;
    const Address end =
        std::min({range.address + range.bytes, block.address + block.bytes(), allocations_.at(block.owner).end});
    for (Address at = std::max({range.address, block.address, block.owner}); at < end; at += parts.back().bytes)
      parts.push_back({at, std::min(round_up(at + 1, cut), end) - at});
  });
  return parts;
}

bool ManagedMemory::would_fault(AddressRange range) {
  bool any = false;
  each_block(range, [&](Block& block, std::uint32_t first, std::uint32_t end) {
    any = any || std::any_of(block.pages.begin() + first, block.pages.begin() + end,
                             [](Page page) { return reach_of(page, false) == Reach::None; });
  });
  return any;
}

void ManagedMemory::settle(AddressRange range, bool overwrites) {
  each_block(range, [&](Block& block, std::uint32_t first, std::uint32_t end) {
    bool arrives = false;
    change(block, [&](std::span<Page> pages) {
      for (Page& page : pages.subspan(first, end - first)) {
        if (reach_of(page, overwrites) != Reach::None) continue;
        page.on_device = !page.prefers_host;
        page.on_host = page.prefers_host || (page.on_host && page.read_mostly && !overwrites);
        page.remote = page.prefers_host;
        arrives |= page.on_device;
      }
    });
    block.last_use = wiring_.now;
    if (!arrives) return trim(block);
    block.last_migration = wiring_.now;
    block.mapped_by_host = false;
    set_up(block);
    make_room_at_once(block);
  });
}

void ManagedMemory::make_room_at_once(Block& block) {
  while (lacks_room_for(block)) {
    Block* const victim = choose_victim([](const Block& one) { return !one.moving; });
    if (victim == nullptr) break;
    change(*victim, [](std::span<Page> pages) {
      for (Page& page : pages) {
        if (page.on_device) leave_device(page);
      }
    });
    ++victim->evictions;
    trim(*victim);
  }
  give_room(block);
}

/// One block always fits.
bool ManagedMemory::lacks_room_for(const Block& block) const {
  const Bytes size = wiring_.config.dram.size, left = size - std::min(size, wiring_.memory.device_bytes());
  const Bytes capacity = config_.capacity == 0 ? left : std::min(left, config_.capacity);
  return !block.has_room && used_ != 0 && used_ + block.bytes() > capacity;
}

ManagedMemory::Block* ManagedMemory::choose_victim(const std::function<bool(const Block&)>& may_go) {
  std::vector<const PageBlock*> candidates;
  for (const auto& entry : allocations_) {
    for (const Block& block : entry.second.blocks) {
      if (block.has_room && may_go(block)) candidates.push_back(&block);
    }
  }
  if (candidates.empty()) return nullptr;
  const std::size_t index = eviction_.ask([&](PageEviction& policy) { return policy.victim(candidates); });
  if (index >= candidates.size())
    refuse_answer(*eviction_.entry, fmt::format("chose candidate {}; they end at {}", index, candidates.size() - 1));
  return find(name_of(static_cast<const Block&>(*candidates[index])));
}

void ManagedMemory::give_room(Block& block) {
  if (!std::exchange(block.has_room, true)) used_ += block.bytes();
}

void ManagedMemory::trim(Block& block) {
  if (block.pages_on_device == 0 && !block.moving && std::exchange(block.has_room, false)) used_ -= block.bytes();
}

void ManagedMemory::end_sample(Cycle now, std::vector<log::AddressFrame>& frames) {
  std::ranges::move(std::exchange(last_frames_, {}), std::back_inserter(frames));
  for (auto& entry : maps_) entry.second.end_sample(first_plane_, now, frames);
}

std::vector<PageRun> ManagedMemory::contents() const {
  std::vector<PageRun> runs;
  for (const auto& [address, allocation] : allocations_) {
    const std::size_t earlier = runs.size();
    for (const Block& block : allocation.blocks) {
      for (std::size_t index = 0; index < block.pages.size(); ++index) {
        const Address first = std::max(block.range(index).address, address);
        const std::uint8_t state = state_of(block.pages[index]);
        if (runs.size() == earlier || runs.back().state != state) runs.push_back({first, 0, state});
        runs.back().bytes = std::min(block.range(index + 1).address, allocation.end) - runs.back().address;
      }
    }
  }
  return runs;
}

void ManagedMemory::fill(std::span<const PageRun> runs) {
  for (const PageRun& run : runs) {
    each_block({run.address, run.bytes}, [&](Block& block, std::uint32_t first, std::uint32_t end) {
      change(block, [&](std::span<Page> pages) {
        std::ranges::fill(pages.subspan(first, end - first), page_with(run.state));
      });
      block.mapped_by_host = std::ranges::any_of(block.pages, [](Page page) { return page.on_host; });
      if (block.pages_on_device == 0) return trim(block);
      set_up(block);
      make_room_at_once(block);
    });
  }
}

void ManagedMemory::serialize(Archive& archive) {
  archive(allocations_, maps_, used_);
  last_frames_.resize(archive.exchange(last_frames_.size()));
  for (log::AddressFrame& frame : last_frames_)
    archive(frame.buffer, frame.row_bits, frame.first_row, frame.rows, frame.counts);
}

}  // namespace warpsight::timing
