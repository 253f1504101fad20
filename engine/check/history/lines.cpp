#include "engine/check/history/lines.h"

namespace warpsight::check {
namespace {

void add_range(std::vector<Piece>& pieces, Address begin, Address end, LaneMask lanes) {
  while (begin < end) {
    const auto offset = static_cast<u32>(begin % line_bytes);
    const auto bytes = static_cast<u32>(std::min<Bytes>(end - begin, line_bytes - offset));
    pieces.push_back({bytes_at(offset, bytes), begin / line_bytes, {lanes}});
    begin += bytes;
  }
}

/// For lanes with no gaps between them.
void add_contiguous(std::vector<Piece>& pieces, const WarpAccess& access) {
  const unsigned shift = std::countr_zero(access.bytes);
  unsigned lane = first_lane(access.lanes);
  for (Address begin = access.begin; begin < access.end;) {
    const auto offset = static_cast<u32>(begin % line_bytes);
    const auto bytes = static_cast<u32>(std::min<Bytes>(access.end - begin, line_bytes - offset));
    const unsigned count = bytes >> shift;
    pieces.push_back({bytes_at(offset, bytes),
                      begin / line_bytes,
                      {all_lanes >> (warp_size - count) << lane, static_cast<std::int16_t>(offset - (lane << shift)),
                       static_cast<std::int16_t>(access.bytes)}});
    lane += count;
    begin += bytes;
  }
}

void add_scattered(std::vector<Piece>& pieces, const WarpAccess& access) {
  const ByteMask one = bytes_at(0, access.bytes);
  for (LaneMask left = access.lanes; left != 0;) {
    const unsigned first = first_lane(left);
    const Address address = access.address(first);
    const int offset = static_cast<int>(address % line_bytes);
    Piece piece{one << offset, address / line_bytes, {lane_bit(first)}};
    left &= left - 1;
    for (int stride = 0; left != 0; left &= left - 1) {
      const unsigned lane = first_lane(left);
      const Address next = access.address(lane);
      if (next / line_bytes != piece.line) break;
      const int at = static_cast<int>(next % line_bytes), gap = static_cast<int>(lane - first);
      if (piece.run.lanes == lane_bit(first)) stride = gap == 1 ? at - offset : (at - offset) / gap;
      if (at != offset + stride * gap) break;
      piece.bytes |= one << at;
      piece.run = {piece.run.lanes | lane_bit(lane),
                   static_cast<std::int16_t>(offset - stride * static_cast<int>(first)),
                   static_cast<std::int16_t>(stride)};
    }
    pieces.push_back(piece);
  }
}

}  // namespace

void cut_into_pieces(const WarpAccess& access, std::vector<Piece>& pieces) {
  pieces.clear();
  const LaneMask from_first = access.lanes >> first_lane(access.lanes);
  if (access.pattern == WarpAccess::Pattern::Uniform) {
    add_range(pieces, access.begin, access.begin + access.bytes, access.lanes);
  } else if (lane_bytes_of(access) == 0) {
    for (const unsigned lane : EachBit{access.lanes})
      add_range(pieces, access.address(lane), access.address(lane) + access.bytes, lane_bit(lane));
  } else if (access.pattern == WarpAccess::Pattern::Contiguous && (from_first & (from_first + 1)) == 0) {
    add_contiguous(pieces, access);
  } else {
    add_scattered(pieces, access);
  }
}

void compare_own_lanes(const WarpAccess& store, Actor& actor, std::vector<Conflict>& conflicts) {
  if (actor.verb != Verb::Store || actor.reach != Reach::None) return;
  actor.is_twin = false;
  if (store.pattern == WarpAccess::Pattern::Contiguous || std::has_single_bit(store.lanes)) return;
  // The latest lane for each hash of an address, and for each lane the one before it.
  constexpr unsigned hash_bits = 7;
  std::array<u8, 1U << hash_bits> latest{};
  std::array<u8, warp_size> before;
  for (const unsigned lane : EachBit{store.lanes}) {
    u8& slot = latest[store.offsets[lane] * 0x9e3779b1U >> (32 - hash_bits)];
    u8 other = slot;
    while (other != 0 && store.offsets[other - 1] != store.offsets[lane]) other = before[other - 1];
    if (other == 0) {
      before[lane] = std::exchange(slot, static_cast<u8>(lane + 1));
      continue;
    }
    actor.is_twin = true;
    if (!store.values->are_equal(lane, other - 1U))
      return conflicts.push_back({{.actor = actor, .run = {lane_bit(other - 1U)}}, store.address(lane), lane});
  }
}

void Entries::add(Line& line, const Piece& piece, const Actor& actor) {
  const Entry entry{piece.bytes, actor, piece.run, line.head};
  if (free_ == 0) {
    if (used_ / chunk_entries == chunks_.size()) chunks_.push_back(std::make_unique<Chunk>());
    line.head = used_++;
  } else {
    line.head = std::exchange(free_, at(free_).next);
  }
  at(line.head) = entry;
  line.touched |= piece.bytes;
  if (actor.verb == Verb::Load) return;
  line.written |= piece.bytes;
  line.much_read &= ~piece.bytes;
}

}  // namespace warpsight::check
