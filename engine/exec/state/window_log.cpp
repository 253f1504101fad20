#include "engine/exec/state/window_log.h"

#include <algorithm>
#include <new>

namespace warpsight::exec {
namespace {

/// Copies the part of `written`, stored at `written_at`, that falls within `data`, read from `address`.
void patch(Address address, std::span<std::byte> data, Address written_at, std::span<const std::byte> written) {
  const Address begin = std::max(address, written_at);
  const Address end = std::min(address + data.size(), written_at + written.size());
  if (begin < end) std::memcpy(&data[begin - address], &written[begin - written_at], end - begin);
}

}  // namespace

std::byte* WindowLog::add(Entry entry, Bytes payload_bytes) {
  entry.payload = arena_used_;
  arena_used_ += static_cast<u32>(ceil_div(payload_bytes, sizeof(Row)));
  if (arena_used_ > arena_.size()) arena_.resize(2 * std::size_t{arena_used_});
  begin_ = std::min(begin_, entry.begin);
  end_ = std::max(end_, entry.end);
  entries_.push_back(entry);
  return reinterpret_cast<std::byte*>(&arena_[entry.payload]);
}

std::byte* WindowLog::add_range(Cycle now, Address begin, Bytes bytes) {
  return add({.cycle = now, .begin = begin, .end = begin + bytes, .kind = Kind::Range}, bytes);
}

std::byte* WindowLog::add_lanes(Entry entry, const LaneAddresses& addresses, Bytes data_bytes) {
  if (entry.end == 0) {
    entry.begin = ~Address{0};
    for (const unsigned lane : EachBit{entry.lanes}) {
      entry.begin = std::min(entry.begin, addresses[lane]);
      entry.end = std::max(entry.end, addresses[lane] + entry.bytes);
    }
  }
  std::byte* payload = add(entry, sizeof addresses + data_bytes);
  new (payload) LaneAddresses(addresses);
  return payload + sizeof addresses;
}

const LaneAddresses& WindowLog::addresses(const Entry& entry) const {
  return *std::launder(reinterpret_cast<const LaneAddresses*>(&arena_[entry.payload]));
}

const std::byte* WindowLog::data(const Entry& entry) const {
  const auto* payload = reinterpret_cast<const std::byte*>(&arena_[entry.payload]);
  return entry.kind == Kind::Range ? payload : payload + sizeof(LaneAddresses);
}

bool WindowLog::touches(Address begin, Address end, const Row& offsets, unsigned bytes) const {
  // Whether any lane's bytes meet [from, to), which is first cut to the lanes' extent so that it fits in words.
  const auto meets = [&](Address from, Address to) {
    if (begin >= to || end <= from) return false;
    const auto low = static_cast<u32>(std::max(from, begin) - begin),
               high = static_cast<u32>(std::min(to, end) - begin);
    u32 hits = 0;
    for (const u32 offset : offsets.lane) hits |= offset + bytes - 1 - low < high - low + bytes - 1 ? 1 : 0;
    return hits != 0;
  };
  for (const Entry& entry : entries_) {
    if (!meets(entry.begin, entry.end)) continue;
    if (entry.kind == Kind::Range) return true;
    for (const unsigned lane : EachBit{entry.lanes}) {
      if (meets(addresses(entry)[lane], addresses(entry)[lane] + entry.bytes)) return true;
    }
  }
  return false;
}

bool WindowLog::overlay(Address address, std::span<std::byte> data) const {
  const Address end = address + data.size();
  for (const Entry& entry : entries_) {
    if (address >= entry.end || end <= entry.begin) continue;
    if (entry.kind == Kind::Range) {
      patch(address, data, entry.begin, {this->data(entry), entry.end - entry.begin});
      continue;
    }
    for (const unsigned lane : EachBit{entry.lanes}) {
      const Address written_at = addresses(entry)[lane];
      if (address >= written_at + entry.bytes || end <= written_at) continue;
      if (entry.kind == Kind::Atomic) return false;
      patch(address, data, written_at, {this->data(entry) + std::size_t{lane} * entry.bytes, entry.bytes});
    }
  }
  return true;
}

void WindowLog::clear() {
  entries_.clear();
  arena_used_ = 0;
  begin_ = ~Address{0};
  end_ = 0;
}

}  // namespace warpsight::exec
