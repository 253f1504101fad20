#include "engine/trace/recording.h"

#include "engine/base/bits.h"

namespace warpsight::trace {
namespace {

constexpr unsigned payload_bits = 3;

}  // namespace

void put_head(Spool& spool, const StepHead& head, const StepHead& previous) {
  const bool new_lanes = head.lanes != previous.lanes;
  spool.put((std::uint64_t{head.entry} << payload_bits | static_cast<unsigned>(head.payload)) << 1 |
            (new_lanes ? 1 : 0));
  if (new_lanes) spool.put(head.lanes);
}

StepHead get_head(SpoolReader& reader, const StepHead& previous) {
  const std::uint64_t packed = reader.get();
  return {static_cast<std::uint32_t>(packed >> (payload_bits + 1)),
          (packed & 1) != 0 ? static_cast<LaneMask>(reader.get()) : previous.lanes,
          static_cast<StepPayload>(packed >> 1 & ((1U << payload_bits) - 1))};
}

void put_access(Spool& spool, const isa::Access& access) {
  std::array<Address, warp_size> steps{};
  unsigned count = 0;
  Address last = 0;
  bool even = true;
  for_each_bit(access.lanes, [&](unsigned lane) {
    steps[count] = access.addresses[lane] - last;
    last = access.addresses[lane];
    even = even && (count < 2 || steps[count] == steps[1]);
    ++count;
  });
  spool.put(static_cast<unsigned>(access.space) << 1 | (even ? 1 : 0));
  spool.put(access.bytes);
  spool.put(~access.lanes);
  for (unsigned index = 0; index < (even ? 2 : count); ++index) spool.put_signed(steps[index]);
}

void get_access(SpoolReader& reader, isa::Access& access) {
  const std::uint64_t form = reader.get();
  const bool even = (form & 1) != 0;
  access.space = static_cast<isa::Space>(form >> 1);
  access.bytes = static_cast<std::uint32_t>(reader.get());
  access.lanes = ~static_cast<LaneMask>(reader.get());
  Address address = even ? reader.get_signed() : 0;
  const Address stride = even ? reader.get_signed() : 0;
  address -= stride;
  for_each_bit(access.lanes,
               [&](unsigned lane) { access.addresses[lane] = address += even ? stride : reader.get_signed(); });
}

void put_copy(Spool& spool, const TracedCopy& copy) {
  spool.put(copy.ranges.size());
  for (const isa::BulkRange& range : copy.ranges) {
    spool.put(range.address);
    spool.put(range.bytes);
  }
  for (const std::uint32_t field :
       {static_cast<std::uint32_t>(copy.route), copy.mbarrier, copy.bytes, std::uint32_t{copy.receivers}})
    spool.put(field);
}

void get_copy(SpoolReader& reader, TracedCopy& copy) {
  copy.ranges.resize(reader.get());
  for (isa::BulkRange& range : copy.ranges) range = {reader.get(), static_cast<std::uint32_t>(reader.get())};
  copy.route = static_cast<isa::BulkCopy::Route>(reader.get());
  copy.mbarrier = static_cast<std::uint32_t>(reader.get());
  copy.bytes = static_cast<std::uint32_t>(reader.get());
  copy.receivers = static_cast<std::uint16_t>(reader.get());
}

void put_barrier_use(Spool& spool, const BarrierUse& use) {
  spool.put(use.name);
  spool.put(use.threads);
}

BarrierUse get_barrier_use(SpoolReader& reader) {
  return {static_cast<std::uint32_t>(reader.get()), static_cast<std::uint32_t>(reader.get())};
}

void put_mbarrier_uses(Spool& spool, const std::vector<MbarrierUse>& uses) {
  spool.put(uses.size());
  for (const MbarrierUse& use : uses) {
    for (const std::uint32_t field : {static_cast<std::uint32_t>(use.kind), use.rank, use.offset}) spool.put(field);
    for (const std::int64_t field : {use.arrivals, use.bytes}) spool.put_signed(static_cast<std::uint64_t>(field));
  }
}

void get_mbarrier_uses(SpoolReader& reader, std::vector<MbarrierUse>& uses) {
  uses.resize(reader.get());
  for (MbarrierUse& use : uses) {
    use = {static_cast<MbarrierUse::Kind>(reader.get()), static_cast<std::uint32_t>(reader.get()),
           static_cast<std::uint32_t>(reader.get()), static_cast<std::int64_t>(reader.get_signed()),
           static_cast<std::int64_t>(reader.get_signed())};
  }
}

}  // namespace warpsight::trace
