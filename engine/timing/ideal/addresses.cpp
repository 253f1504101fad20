#include "engine/timing/ideal/addresses.h"

#include <algorithm>
#include <vector>

#include "engine/base/bits.h"
#include "engine/timing/sm/coalescer.h"

namespace warpsight::timing {
namespace {

/// In order, and each once.
std::vector<Address> distinct_units(const isa::Access& access, Bytes unit) {
  std::vector<Address> units;
  for_each_bit(access.lanes, [&](unsigned lane) { units.push_back(access.addresses[lane] / unit); });
  std::ranges::sort(units);
  units.erase(std::unique(units.begin(), units.end()), units.end());
  return units;
}

/// A row that is not aligned takes one sector more than it fills.
bool is_dense(const isa::Access& access, std::size_t items) {
  const std::size_t filled = ceil_div(items * access.bytes, std::size_t{config::sector_bytes});
  return distinct_units(access, config::sector_bytes).size() <= filled + ceil_div(filled, std::size_t{4});
}

/// The distance between the first two lanes that differ, which are neighbours in the block's first dimension.
Address first_stride(const isa::Access& access) {
  const Address first = access.addresses[std::countr_zero(access.lanes)];
  Address stride = 0;
  for_each_bit(access.lanes, [&](unsigned lane) {
    if (stride == 0) stride = std::max(first, access.addresses[lane]) - std::min(first, access.addresses[lane]);
  });
  return stride;
}

void transpose_in_buffer(isa::Access& access, Address stride, const BufferMap::Range& buffer) {
  const Address start = buffer.first * config::line_bytes;
  const Address records = round_up(ceil_div(buffer.count * config::line_bytes, stride), Address{warp_size});
  for_each_bit(access.lanes, [&](unsigned lane) {
    const Address offset = access.addresses[lane] - start;
    access.addresses[lane] = start + (offset % stride / access.bytes * records + offset / stride) * access.bytes;
  });
}

}  // namespace

void coalesce_access(isa::Access& access, const BufferMap& buffers) {
  const std::vector<Address> items = distinct_units(access, 1);
  if (is_dense(access, items.size())) return;
  const BufferMap::Range buffer = buffers.find(line_of(items.front()));
  if (const Address stride = first_stride(access); stride > access.bytes && buffer.contains(line_of(items.back()))) {
    isa::Access transposed = access;
    transpose_in_buffer(transposed, stride, buffer);
    if (distinct_units(transposed, config::sector_bytes).size() * 2 <=
        distinct_units(access, config::sector_bytes).size()) {
      access = transposed;
      return;
    }
  }
  const Address span = std::bit_ceil(items.size() * access.bytes);
  const Address start = access.addresses[std::countr_zero(access.lanes)] / span * span;
  for_each_bit(access.lanes, [&](unsigned lane) {
    const auto rank = static_cast<Address>(std::ranges::lower_bound(items, access.addresses[lane]) - items.begin());
    access.addresses[lane] = start + rank * access.bytes;
  });
}

void halve_access(isa::Access& access, const BufferMap& buffers) {
  const BufferMap::Range buffer = buffers.find(line_of(access.addresses[std::countr_zero(access.lanes)]));
  const Address start = buffer.first * config::line_bytes;
  access.bytes = ceil_div(access.bytes, 2U);
  for_each_bit(access.lanes, [&](unsigned lane) {
    Address& address = access.addresses[lane];
    if (buffer.contains(line_of(address))) address = start + (address - start) / 2;
  });
}

void remove_conflicts(isa::Access& access, unsigned banks, bool broadcast) {
  if (access.space == isa::Space::Constant) {
    // Few enough places that the first level of the cache holds them all, as shared memory would hold the table.
    constexpr Address page = 4_KiB;
    if (distinct_units(access, 1).size() > 1)
      access.addresses.fill(access.addresses[std::countr_zero(access.lanes)] / page * page);
  } else if (bank_use(access, banks, broadcast).conflicts != 0) {
    for (unsigned lane = 0; lane < warp_size; ++lane) access.addresses[lane] = Address{lane} * access.bytes;
  }
}

void remove_contention(isa::Access& access, unsigned sm, unsigned warp, bool is_atomic) {
  // Far above the lines of local memory that are in use. Like those, they need no translation.
  constexpr LineNumber first_spare_line = first_local_line + (LineNumber{1} << 38);
  const auto spare_for = [&](std::uint64_t key) {
    constexpr std::uint64_t mixer = 0x9e3779b97f4a7c15ULL;
    return (first_spare_line + (((key * mixer + sm) * mixer + warp) * mixer >> 32)) * config::line_bytes;
  };
  for_each_bit(access.lanes, [&](unsigned lane) {
    Address& address = access.addresses[lane];
    address = is_atomic ? spare_for(0) + Address{lane} * access.bytes
                        : spare_for(line_of(address)) + address % config::line_bytes;
  });
}

}  // namespace warpsight::timing
