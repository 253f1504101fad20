#include "engine/timing/sm/coalescer.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "engine/base/bits.h"

namespace warpsight::timing {
namespace {

constexpr unsigned word_bytes = 4;

bool is_contiguous(const isa::Access& access) {
  if (access.lanes != all_lanes || access.addresses[1] - access.addresses[0] != access.bytes) return false;
  Address differences = 0;
  for (unsigned lane = 1; lane + 1 < warp_size; ++lane) {
    differences |= (access.addresses[lane + 1] - access.addresses[lane]) ^ access.bytes;
  }
  return differences == 0;
}

/// The bits of all lanes' distances from the first lane's address. Those below it make this huge.
Address spread(const isa::Access& access) {
  Address bits = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) bits |= access.addresses[lane] - access.addresses[0];
  return bits;
}

/// Wide accesses move twice as many lanes in a pass if neighbours, or lanes two apart, want the same data.
bool lanes_pair_up(const isa::Access& access) {
  const auto agree = [&](unsigned distance) {
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      const unsigned other = lane ^ distance;
      const bool both = (access.lanes >> lane & access.lanes >> other & 1) != 0;
      if (both && access.addresses[lane] != access.addresses[other]) return false;
    }
    return true;
  };
  return agree(1) || agree(2);
}

/// The most different rows that `lanes` want of one bank, where a wide access takes neighbouring banks as one.
unsigned passes_for(const isa::Access& access, LaneMask lanes, unsigned width_bits, unsigned columns, bool broadcast) {
  const auto item_of = [&](unsigned lane) { return static_cast<std::uint32_t>(access.addresses[lane] >> width_bits); };
  const auto column_of = [&](unsigned lane) { return item_of(lane) & (columns - 1); };
  std::array<std::uint8_t, 64> rows{};
  unsigned most = 0;
  if (!broadcast) {
    for_each_bit(lanes, [&](unsigned lane) { most = std::max<unsigned>(most, ++rows[column_of(lane)]); });
    return most;
  }
  // Addresses are often random, so nothing here branches on one. The first pass serves any one item of each bank.
  std::array<std::uint32_t, 64> served;
  LaneMask left = 0;
  for_each_bit(lanes, [&](unsigned lane) { served[column_of(lane)] = item_of(lane); });
  for_each_bit(lanes, [&](unsigned lane) { left |= LaneMask{served[column_of(lane)] != item_of(lane)} << lane; });
  // Each other item is counted for the lane that gets its place in a hash table. Those that lose theirs try again.
  std::array<std::uint8_t, 256> owners;
  const auto owner_of = [&](unsigned lane) -> std::uint8_t& { return owners[item_of(lane) * 0x9e3779b9U >> 24]; };
  while (left != 0) {
    for_each_bit(left, [&](unsigned lane) { owner_of(lane) = static_cast<std::uint8_t>(lane); });
    for_each_bit(std::exchange(left, 0), [&](unsigned lane) {
      const unsigned owner = owner_of(lane);
      left |= LaneMask{item_of(owner) != item_of(lane)} << lane;
      most = std::max<unsigned>(most, rows[column_of(lane)] += owner == lane);
    });
  }
  return most + 1;
}

}  // namespace

[[gnu::always_inline]] inline LineAccess& Coalescer::entry_for(LineNumber line) {
  const auto hash = static_cast<unsigned>(line * 0x9e3779b97f4a7c15ULL >> 56);
  const std::uint64_t bit = std::uint64_t{1} << hash % 64;
  if ((seen_[hash / 64] & bit) != 0) {
    for (unsigned index = count_; index-- > 0;) {
      if (lines_[index].line == line) return lines_[index];
    }
  }
  seen_[hash / 64] |= bit;
  LineAccess& entry = *std::construct_at(&lines_[count_++]);
  entry.line = line;
  return entry;
}

std::span<const LineAccess> Coalescer::contiguous(const isa::Access& access) {
  const Address start = access.addresses[0], end = start + Address{warp_size} * access.bytes;
  const int shift = std::countr_zero(access.bytes);
  if (start % config::line_bytes == 0 && access.bytes >= word_bytes && std::has_single_bit(access.bytes)) {
    const unsigned in_sector = config::sector_bytes >> shift;
    LaneMask lanes = (1U << in_sector) - 1;
    for (Address address = start; address < end; address += config::line_bytes) {
      LineAccess& whole = lines_[count_++] = {.line = line_of(address), .sectors = all_sectors};
      whole.footprint.bytes.fill(~0U);
      for (LaneMask& own : whole.footprint.lanes) own = std::exchange(lanes, lanes << in_sector);
    }
    return {lines_.data(), count_};
  }
  const auto lanes_of = [&](Address from, Address to) {
    return static_cast<LaneMask>((2ULL << ((to - 1 - start) >> shift)) - (1ULL << ((from - start) >> shift)));
  };
  for (Address address = start; address < end;) lines_[count_++] = LineAccess::take_line(address, end, lanes_of);
  return {lines_.data(), count_};
}

std::span<const LineAccess> Coalescer::plain(const isa::Access& access) {
  count_ = 0;
  if (is_contiguous(access)) return contiguous(access);
  const Address first = access.addresses[std::countr_zero(access.lanes)];
  seen_ = {};
  LineAccess* line = &entry_for(line_of(first));
  if (access.lanes == all_lanes && first == access.addresses[warp_size - 1] && spread(access) == 0) {
    line->add(first, access.bytes, all_lanes);
    return {line, 1};
  }
  // Neighbouring lanes mostly share a sector, so they are noted together.
  const auto lane_bytes = static_cast<std::uint32_t>((1ULL << access.bytes) - 1);
  for (LaneMask left = access.lanes; left != 0;) {
    const LaneMask before = left;
    const Address start = access.addresses[std::countr_zero(left)] & ~Address{config::sector_bytes - 1};
    std::uint32_t bytes = 0;
    for (Address offset;
         left != 0 && (offset = access.addresses[std::countr_zero(left)] - start) < config::sector_bytes;
         left &= left - 1)
      bytes |= lane_bytes << offset;
    if (line->line != line_of(start)) line = &entry_for(line_of(start));
    line->add_to_sector(sector_of(start), bytes, before ^ left);
  }
  return {lines_.data(), count_};
}

std::span<const LineAccess> Coalescer::atomic(const isa::Access& access) {
  count_ = 0;
  if (is_contiguous(access)) return contiguous(access);
  seen_ = {};
  std::array<std::array<std::uint8_t, config::line_bytes / word_bytes>, warp_size> lanes_on_word{};
  std::array<std::array<std::uint8_t, config::sectors_per_line>, warp_size> sector_repeats{};
  for_each_bit(access.lanes, [&](unsigned lane) {
    const Address address = access.addresses[lane];
    LineAccess& line = entry_for(line_of(address));
    line.add(address, access.bytes, LaneMask{1} << lane);
    const auto index = static_cast<std::size_t>(&line - lines_.data());
    std::uint8_t& repeats = sector_repeats[index][sector_of(address)];
    if (lanes_on_word[index][address % config::line_bytes / word_bytes]++ <= repeats) return;
    ++repeats;
    ++line.repeats;
  });
  return {lines_.data(), count_};
}

std::span<const LineAccess> Coalescer::local(const isa::Access& access, LineNumber base) {
  count_ = 0;
  seen_ = {};
  const unsigned words = std::min(ceil_div(access.bytes, word_bytes), most_words_in_lane);
  for (unsigned word = 0; word < words; ++word) {
    for_each_bit(access.lanes, [&](unsigned lane) {
      const Address offset = access.addresses[lane];
      entry_for(line_of((base + offset / word_bytes + word) * config::line_bytes))
          .add(Address{lane} * word_bytes + offset % word_bytes, std::min(access.bytes, word_bytes),
               LaneMask{1} << lane);
    });
  }
  return {lines_.data(), count_};
}

unsigned width_passes(const isa::Access& access) {
  if (access.bytes <= word_bytes) return 1;
  const unsigned lanes = config::line_bytes / std::bit_ceil(access.bytes);
  unsigned passes = 0;
  for (LaneMask rest = access.lanes; rest != 0; rest >>= lanes) passes += (rest & ((1U << lanes) - 1)) != 0;
  return passes;
}

BankUse bank_use(const isa::Access& access, unsigned banks, bool broadcast) {
  const unsigned width = std::bit_ceil(std::max(access.bytes, word_bytes));
  const unsigned row_bytes = std::max(banks * word_bytes, width);
  unsigned lanes_in_pass = std::min(row_bytes / width, warp_size);
  if (broadcast && access.lanes == all_lanes && lanes_in_pass * width == config::line_bytes) {
    const Address distances = spread(access);
    if (width == word_bytes && distances <= row_bytes - word_bytes) return {1, 0};
    if (distances == 0) return {std::max(warp_size / lanes_in_pass / 2, 1U), 0};
  }
  if (broadcast && width > word_bytes && lanes_in_pass < warp_size && lanes_pair_up(access)) lanes_in_pass *= 2;

  BankUse use;
  const auto group = static_cast<LaneMask>((1ULL << lanes_in_pass) - 1);
  for (unsigned first = 0; first < warp_size; first += lanes_in_pass) {
    const LaneMask lanes = access.lanes & group << first;
    if (lanes == 0) continue;
    const unsigned passes = passes_for(access, lanes, std::countr_zero(width), row_bytes / width, broadcast);
    use.passes += passes;
    use.conflicts += passes - 1;
  }
  return use;
}

}  // namespace warpsight::timing
