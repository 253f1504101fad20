#include "engine/trace/addresses.h"

#include "engine/base/bits.h"

namespace warpsight::trace {
namespace {

constexpr const char* an_address = "an address in hex";
constexpr const char* a_step = "a step between addresses, in decimal";
constexpr Bytes window_bytes = 16_MiB, local_bytes = 512_KiB;

void read_lane_addresses(Fields& fields, LaneMask lanes, std::array<Address, warp_size>& addresses) {
  const std::uint64_t mode = fields.decimal("an address mode of 0, 1 or 2", 2);
  if (mode == 0) return for_each_bit(lanes, [&](unsigned lane) { addresses[lane] = fields.hex(an_address); });
  Address address = fields.hex(an_address);
  const Address stride = mode == 1 ? fields.signed_decimal(a_step) : 0;
  if (lanes == 0) return;
  addresses[std::countr_zero(lanes)] = address;
  for_each_bit(lanes & (lanes - 1),
               [&](unsigned lane) { addresses[lane] = address += mode == 1 ? stride : fields.signed_decimal(a_step); });
}

/// Either window may lie above the other, and they may be closer than their usual size.
isa::Space generic_space(Address address, const Header& header) {
  const Address into_shared = header.shared_base == 0 ? never : address - header.shared_base;
  const Address into_local = header.local_base == 0 ? never : address - header.local_base;
  if (std::min(into_shared, into_local) >= window_bytes) return isa::Space::Global;
  return into_shared <= into_local ? isa::Space::Shared : isa::Space::Local;
}

}  // namespace

void read_access(Fields& fields, LaneMask lanes, const DecodedLine& decoding, const Header& header,
                 isa::Access& access) {
  read_lane_addresses(fields, lanes, access.addresses);
  access.lanes = lanes & decoding.addressing;
  access.bytes = decoding.bytes;
  access.space = decoding.instruction.space;
  if (access.lanes == 0) return;
  if (access.space == isa::Space::Generic) {
    access.space = generic_space(access.addresses[std::countr_zero(access.lanes)], header);
    for_each_bit(access.lanes, [&](unsigned lane) {
      if (generic_space(access.addresses[lane], header) != access.space) access.lanes &= ~(1U << lane);
    });
  }

  // Tracers give shared and local addresses as offsets or within the windows. A thread's stack is at its window's top.
  const bool local = access.space == isa::Space::Local;
  const Address base = local ? header.local_base : access.space == isa::Space::Shared ? header.shared_base : 0;
  const Address kept = ((local ? local_bytes : Address{1} << 62) - 1) & ~Address{access.bytes - 1};
  for_each_bit(access.lanes, [&](unsigned lane) {
    Address& address = access.addresses[lane];
    address = (address >= base ? address - base : address) & kept;
  });
}

TracedCopy read_bulk_copy(Fields& fields, const DecodedLine& decoding) {
  constexpr std::uint64_t listed = 3, stepped = 4;
  constexpr const char* a_mode = "an address mode of 3 or 4";
  constexpr Bytes largest = 1_GiB;
  TracedCopy copy{.route = decoding.route};
  const std::uint64_t barrier = fields.hex("the address of a copy's barrier");
  copy.mbarrier = barrier % (1U << shared_offset_bits);
  if (fields.decimal("a multicast flag", 1) == 1)
    copy.receivers = static_cast<std::uint16_t>(fields.hex("a multicast mask of 16 blocks", 0xffff));
  copy.bytes = static_cast<std::uint32_t>(fields.decimal("a copy's size", largest));
  copy.bytes += static_cast<std::uint32_t>(fields.decimal("a copy's bytes out of bounds", largest));
  const std::string_view from_mode = fields.rest();
  const std::uint64_t mode = fields.decimal(a_mode, stepped);
  if (mode < listed) fields.refuse(a_mode, from_mode.substr(0, 1));

  Address address = mode == stepped ? fields.hex(an_address) : 0;
  std::vector<isa::BulkRange>& ranges = copy.ranges;
  for (std::uint64_t index = 0, count = fields.decimal("a number of addresses"); index < count; ++index) {
    if (mode == listed) address = fields.hex(an_address);
    if (mode == stepped && index > 0) address += fields.signed_decimal(a_step);
    address %= Address{1} << 62;
    if (ranges.empty() || ranges.back().address + ranges.back().bytes != address) ranges.push_back({address, 0});
    ranges.back().bytes += decoding.bytes;
  }
  if (copy.route == isa::BulkCopy::Route::BetweenBlocks) {
    ranges.clear();
    copy.receivers = static_cast<std::uint16_t>(1U << (barrier >> shared_offset_bits) % 16);
  }
  return copy;
}

}  // namespace warpsight::trace
