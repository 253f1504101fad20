// Undefined values on their way to and from memory.

#include "engine/check/values/undefined_values.h"

namespace warpsight::check {
namespace {

constexpr u32 widest_lane_bytes = 16;

Span span_of_lane(const WarpAccess& access, unsigned lane) {
  return {access.address(lane), access.address(lane) + access.bytes};
}

/// Whether its lanes cover all of its extent.
bool is_dense(const WarpAccess& access) {
  return access.pattern == WarpAccess::Pattern::Uniform ||
         (access.pattern == WarpAccess::Pattern::Contiguous &&
          access.end - access.begin == Bytes{access.bytes} * std::popcount(access.lanes));
}

bool may_meet(const UndefinedBytes& memory, const WarpAccess& access) {
  constexpr Bytes few_words = 512;
  const Span extent{access.begin, access.end};
  return memory.may_have_any_in(extent) && (extent.bytes() > few_words || memory.any_in(extent));
}

/// Calls `visit(lane, byte, register, its lane, its byte)` for each byte that `ld`, `st` or their matrix forms move.
template <class Visit>
void each_byte(const lower::Operation& operation, const WarpAccess& access, LaneMask lanes, Visit visit) {
  const Opcode opcode = operation.mnemonic.opcode();
  const std::vector<lower::Value>& values = operation.operands[access.verb == Verb::Load ? 0 : 1].values;
  const bool is_matrix = opcode == Opcode::Ldmatrix || opcode == Opcode::Stmatrix,
             turns = operation.mnemonic.has(Modifier::Trans);
  const u32 element_bytes = access.bytes / static_cast<u32>(values.size());
  for (const unsigned lane : EachBit{lanes}) {
    for (u32 byte = 0; byte < access.bytes; ++byte) {
      if (!is_matrix) {
        visit(lane, byte, values[byte / element_bytes], lane, byte % element_bytes);
        continue;
      }
      const u32 row = turns ? byte / 2 : lane % 8, column = turns ? lane % 8 : byte / 2;
      visit(lane, byte, values[lane / 8], 4 * row + column / 2, column % 2 * 2 + byte % 2);
    }
  }
}

/// Calls `visit(lanes, byte, word, its byte)`, for all lanes at once if they have one address.
template <class Word, class Visit>
void each_local_byte(std::vector<Word>& words, const WarpAccess& access, Visit visit) {
  if (words.size() < ceil_div(access.end, 4U)) words.resize(ceil_div(access.end, 4U));
  for (LaneMask left = access.lanes; left != 0;) {
    const LaneMask lanes = access.pattern == WarpAccess::Pattern::Uniform ? left : lane_bit(first_lane(left));
    const Address address = access.address(first_lane(lanes));
    for (u32 byte = 0; byte < access.bytes; ++byte)
      visit(lanes, byte, words[(address + byte) / 4], (address + byte) % 4);
    left &= ~lanes;
  }
}

}  // namespace

void UndefinedValues::access(const WarpAccess& access, const Use& use, UndefinedValues* owner) {
  const lower::Operation& operation = launch_->facts().last_operation(access.site.instruction);
  const Opcode opcode = operation.mnemonic.opcode();
  if (use.engine == Engine::Products) return read_tiles(access);
  if (access.verb == Verb::Atomic) return update(access, operation, owner);
  if (opcode == Opcode::Cp) return copy(access, operation, owner);
  if (among(opcode, {Opcode::Ld, Opcode::Ldu, Opcode::Ldmatrix})) return load(access, operation, owner);
  if (among(opcode, {Opcode::St, Opcode::Stmatrix}) && use.engine == Engine::Thread)
    return store(access, operation, owner);
  if (access.verb == Verb::Store) put(access, {}, owner);
}

void UndefinedValues::note_source(const WarpAccess& access, Trace& trace) {
  if (trace.source != absent) return;
  trace.source = source_for(access.site.warp, access.site.instruction, access.space);
  Source& source = sources_[trace.source];
  source.lanes = trace.lanes;
  for (const unsigned lane : EachBit{trace.lanes}) source.from[lane] = access.address(lane);
}

UndefinedValues::Cargo UndefinedValues::fetch(const WarpAccess& access, UndefinedValues* owner) {
  if (access.space == Space::Local) return fetch_local(access);
  Cargo cargo;
  const UndefinedBytes& memory = memory_of(owner);
  for (const unsigned lane : EachBit{access.lanes}) {
    cargo.bytes[lane] = static_cast<u16>(memory.at(access.address(lane), access.bytes));
    if (cargo.bytes[lane] == 0) continue;
    const auto kept = owner == this
                          ? shared_traces_.find((access.address(lane) + std::countr_zero(cargo.bytes[lane])) / 4)
                          : shared_traces_.end();
    const Trace before = kept != shared_traces_.end() ? kept->second : Trace{};
    cargo.add({before.source, before.use, all_lanes, before.used != 0 ? all_lanes : 0}, lane_bit(lane));
  }
  return cargo;
}

UndefinedValues::Cargo UndefinedValues::fetch_local(const WarpAccess& access) {
  Cargo cargo;
  has_used_warps_ = true;
  each_local_byte(warps_[access.site.warp].local, access,
                  [&](LaneMask lanes, u32 byte, const LocalWord& word, u64 within) {
                    const LaneMask undefined = word.bytes[within] & lanes;
                    for (const unsigned lane : EachBit{undefined}) cargo.bytes[lane] |= 1 << byte;
                    cargo.add({word.source, word.use, all_lanes, word.used}, undefined);
                  });
  return cargo;
}

void UndefinedValues::put(const WarpAccess& access, const Cargo& cargo, UndefinedValues* owner) {
  if (access.space == Space::Local) return put_local(access, cargo);
  UndefinedBytes& memory = memory_of(owner);
  if (is_dense(access)) {
    memory.set({access.begin, access.end}, false);
  } else if (may_meet(memory, access)) {
    for (const unsigned lane : EachBit{access.lanes}) memory.set(span_of_lane(access, lane), false);
  }
  for (const unsigned lane : EachBit{cargo.lanes}) {
    for (const unsigned byte : EachBit{cargo.bytes[lane]}) {
      const Address address = access.address(lane) + byte;
      memory.set({address, address + 1}, true);
      if (owner == this) shared_traces_[address / 4] = {cargo.source, cargo.use, 1, cargo.used & lane_bit(lane)};
    }
  }
}

void UndefinedValues::put_local(const WarpAccess& access, const Cargo& cargo) {
  has_used_warps_ = true;
  each_local_byte(warps_[access.site.warp].local, access, [&](LaneMask lanes, u32 byte, LocalWord& word, u64 within) {
    word.bytes[within] &= ~lanes;
    word.used &= ~lanes;
    if ((cargo.lanes & lanes) == 0) return;
    for (const unsigned lane : EachBit{cargo.lanes & lanes})
      word.bytes[within] |= (cargo.bytes[lane] >> byte & 1U) << lane;
    word.source = cargo.source;
    word.use = cargo.use;
    word.used |= cargo.used & lanes;
  });
}

void UndefinedValues::load(const WarpAccess& access, const lower::Operation& operation, UndefinedValues* owner) {
  if (access.space != Space::Local && !may_meet(memory_of(owner), access)) return;
  Cargo cargo = fetch(access, owner);
  if (cargo.lanes == 0) return;
  note_source(access, cargo);
  Warp& warp = follow(access.site.warp);
  const bool is_matrix = operation.mnemonic.opcode() == Opcode::Ldmatrix;
  const Trace trace{cargo.source, cargo.use, 0, is_matrix ? (cargo.used == cargo.lanes ? all_lanes : 0) : cargo.used};
  std::map<u32, std::array<u32, warp_size>> rows;
  each_byte(operation, access, cargo.lanes,
            [&](unsigned lane, u32 byte, const lower::Value& value, unsigned holder, u32 within) {
              if (value.kind == ValueKind::Register && (cargo.bytes[lane] >> byte & 1) != 0)
                rows[value.index + within / 4][holder] |= 0xffU << within % 4 * 8;
            });
  for (const auto& [row, bits] : rows) assign(warp, row, is_matrix ? all_lanes : access.lanes, bits.data(), trace);
}

void UndefinedValues::store(const WarpAccess& access, const lower::Operation& operation, UndefinedValues* owner) {
  const Warp& warp = warps_[access.site.warp];
  const bool is_matrix = operation.mnemonic.opcode() == Opcode::Stmatrix;
  Trace held;
  for (std::size_t at = 0; warp.undefined_slots != 0 && at < operation.operands[1].values.size(); ++at)
    held.add(trace_of(warp, operation.operands[1].values[at], all_lanes), is_matrix ? all_lanes : access.lanes);
  Cargo cargo{{held.source, held.use}};
  each_byte(operation, access, held.lanes != 0 ? access.lanes : 0,
            [&](unsigned lane, u32 byte, const lower::Value& value, unsigned holder, u32 within) {
              if ((undefined_bits(warp, value, holder, within / 4) >> within % 4 * 8 & 0xff) != 0xff) return;
              cargo.bytes[lane] |= 1 << byte;
              cargo.lanes |= lane_bit(lane);
              cargo.used |= has_lane(warp.slots[value.index + within / 4].used, holder) ? lane_bit(lane) : 0;
            });
  if (cargo.used != 0 && access.space == Space::Global) {
    report(access.site.warp, access.site.instruction, Sink::Store, cargo);
    cargo = {};
  }
  put(access, cargo, owner);
}

void UndefinedValues::update(const WarpAccess& access, const lower::Operation& operation, UndefinedValues* owner) {
  if (access.space == Space::Local) return put(access, {}, owner);
  const UndefinedBytes& memory = memory_of(owner);
  if (!may_meet(memory, access)) return;
  // An atomic on half a word is made of one on the whole word, so a part may be undefined.
  Trace trace;
  for (const unsigned lane : EachBit{operation.mnemonic.has(Modifier::Exch) ? 0 : access.lanes})
    trace.lanes |= memory.all_in(span_of_lane(access, lane)) ? lane_bit(lane) : 0;
  if (trace.lanes != 0) {
    note_source(access, trace);
    report(access.site.warp, access.site.instruction, Sink::Atomic, trace);
  }
  put(access, {}, owner);
}

void UndefinedValues::copy(const WarpAccess& access, const lower::Operation& operation, UndefinedValues* owner) {
  UndefinedBytes& memory = memory_of(owner);
  CopySource& source = copy_source_;
  const bool is_tensor = operation.mnemonic.has(Modifier::Tensor);
  if (access.verb == Verb::Load) {
    if (!may_meet(memory, access)) return;
    if (std::exchange(source.instruction, access.site.instruction) != access.site.instruction)
      source.lanes = source.undefined_bytes = 0;
    source.memory = &memory;
    source.lanes |= is_tensor ? 0 : access.lanes;
    for (const unsigned lane : EachBit{access.lanes}) source.spans[lane] = span_of_lane(access, lane);
    if (is_tensor && memory.all_in({access.begin, access.end})) source.undefined_bytes += access.bytes;
    return;
  }
  put(access, {}, owner);
  if (std::exchange(source.instruction, absent) != access.site.instruction) return;
  // A tensor's box is rearranged on its way, so it stays undefined only as a whole.
  if (is_tensor && source.undefined_bytes == access.bytes) memory.set({access.begin, access.end}, true);
  for (const unsigned lane : EachBit{source.lanes & access.lanes}) {
    const Address to = access.address(lane);
    memory.copy({to, to + std::min<Bytes>(source.spans[lane].bytes(), access.bytes)}, *source.memory,
                source.spans[lane].begin);
  }
}

/// Rows and columns whose sums are thrown away may hold anything, so only an operand that is all undefined is reported.
void UndefinedValues::read_tiles(const WarpAccess& access) {
  const exec::TileOperand& tiles = *access.tiles;
  const u32 first = exec::MatrixDescriptor{tiles.descriptor}.piece(tiles.first_line_tile, 0, 0, tiles.transposed);
  if (tiles.first_line_tile != 0 || shared_.at(first, widest_lane_bytes) == 0 || access.site.warp % 4 != 0) return;
  bool is_undefined = true;
  tiles.each_piece([&](u32 at) { is_undefined &= shared_.at(at, widest_lane_bytes) == low_mask(widest_lane_bytes); });
  if (!is_undefined) return;
  const Trace trace{source_for(access.site.warp, access.site.instruction, Space::Shared), absent, 1};
  sources_[trace.source].lanes = 1;
  sources_[trace.source].from[0] = first;
  report(access.site.warp, access.site.instruction, Sink::Store, trace);
}

}  // namespace warpsight::check
