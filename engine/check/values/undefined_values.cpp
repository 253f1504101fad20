// Undefined values in registers.

#include "engine/check/values/undefined_values.h"

#include <fmt/core.h>

#include "engine/check/wording.h"

namespace warpsight::check {
namespace {

using Following = exec::ObservedBlock::Following;
using LaneBits = std::array<u32, warp_size>;

/// The sums of an `mma` of 16 x 8 that an undefined row of A or column of B reaches. Each four lanes share a row.
LaneMask lanes_in_rows_of(LaneMask lanes) {
  const LaneMask fours = (lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & 0x11111111;
  return fours * 15;
}

LaneMask lanes_in_columns_of(LaneMask lanes, unsigned parity) {
  LaneMask reached = 0;
  for (unsigned column = parity; column < 8; column += 2)
    reached |= (lanes >> 4 * column & 15) != 0 ? 0x11111111U << column / 2 : 0;
  return reached;
}

}  // namespace

void UndefinedValues::Trace::add(const Trace& other, LaneMask among) {
  if ((other.lanes & among) == 0) return;
  if (lanes == 0 || (used == 0 && (other.used & among) != 0)) {
    source = other.source;
    use = other.use;
  }
  lanes |= other.lanes & among;
  used |= other.used & among;
}

void UndefinedValues::start(exec::ObservedBlock& block, const LaunchCheck& launch, const BlockOrder& order) {
  const Options& options = device_.options;
  block_ = &block;
  launch_ = &launch;
  program_ = &launch.facts().program();
  order_ = &order;
  checks_products_ =
      options.thorough && options.async && launch.facts().reads_through_proxy && launch.facts().may_read_sums_early();
  const u32 warps = launch.shape().warps_per_block();
  if (std::exchange(has_used_warps_, false)) {
    for (Warp& warp : warps_) {
      warp.is_followed = false;
      warp.undefined_slots = 0;
      warp.slots.clear();
      warp.local.clear();
    }
    sources_.clear();
    source_numbers_.clear();
    shared_traces_.clear();
  }
  if (warps_.size() < warps) warps_.resize(warps);
  if (options.uninitialised) {
    copy_source_.instruction = absent;
    shared_.clear();
    shared_.set({0, launch.shape().shared_bytes}, true);
    for (u32 warp = 0; warp < warps; ++warp) block.follow(warp, Following::Ready);
  }
  for (u32 warp = 0; checks_products_ && warp < warps; ++warp)
    follow(warp).products.assign(program_->register_rows, {});
}

UndefinedValues::Warp& UndefinedValues::follow(unsigned warp) {
  Warp& one = warps_[warp];
  if (std::exchange(one.is_followed, true)) return one;
  has_used_warps_ = true;
  one.slots.resize(slot_count(*program_));
  block_->follow(warp, Following::Yes);
  return one;
}

void UndefinedValues::stop_if_defined(unsigned warp) {
  if (warps_[warp].undefined_slots != 0 || checks_products_) return;
  warps_[warp].is_followed = false;
  block_->follow(warp, device_.options.uninitialised ? Following::Ready : Following::No);
}

u32 UndefinedValues::source_for(unsigned warp, u32 instruction, Space space) {
  has_used_warps_ = true;
  const auto [number, is_new] = source_numbers_.try_emplace(u64{instruction} * warp_size + warp, sources_.size());
  if (is_new) sources_.push_back({instruction, warp});
  sources_[number->second].space = space;
  return number->second;
}

UndefinedValues::Trace UndefinedValues::trace_of(const Warp& warp, const lower::Value& value, LaneMask lanes) const {
  Trace trace;
  for (u32 part = 0; part < slots_in(value); ++part) trace.add(warp.slots[slot_of(*program_, value) + part], lanes);
  return trace;
}

u64 UndefinedValues::undefined_bits(const Warp& warp, const lower::Value& value, unsigned lane, u32 first_row) const {
  u64 bits = 0;
  for (u32 part = first_row; part < std::min(slots_in(value), first_row + 2); ++part) {
    const Shadow& shadow = warp.slots[slot_of(*program_, value) + part];
    if (has_lane(shadow.lanes, lane)) bits |= u64{shadow.bits[lane]} << 32 * (part - first_row);
  }
  return bits & low_mask(value.width);
}

Bits UndefinedValues::bits_of_source(unsigned warp, const lower::Value& value, unsigned lane) const {
  Bits bits{value.bits, undefined_bits(warps_[warp], value, lane), value.kind == ValueKind::Immediate, value.width};
  if (value.kind == ValueKind::Predicate) {
    bits.value = has_lane(block_->predicate_lanes(warp, value.index), lane) != value.negated ? 1 : 0;
    bits.is_known = true;
  } else if (value.kind == ValueKind::Register) {
    bits.value = block_->register_row(warp, value.index)[lane];
    if (value.width > 32) bits.value |= u64{block_->register_row(warp, value.index + 1)[lane]} << 32;
    bits.is_known = true;
  } else if (value.kind == ValueKind::Parameter) {
    bits.value = 0;
    std::memcpy(&bits.value, &block_->observed_launch().request().parameters[value.bits], std::min(value.width / 8, 8));
    bits.is_known = true;
  }
  return bits;
}

void UndefinedValues::assign(Warp& warp, u32 slot, LaneMask lanes, const u32* bits, const Trace& trace) {
  Shadow& shadow = warp.slots[slot];
  warp.undefined_slots -= shadow.lanes != 0 ? 1 : 0;
  LaneMask undefined = 0;
  for (const unsigned lane : EachBit{bits != nullptr ? lanes : 0}) {
    shadow.bits[lane] = bits[lane];
    undefined |= bits[lane] != 0 ? lane_bit(lane) : 0;
  }
  shadow.lanes &= ~lanes;
  shadow.used &= ~lanes;
  shadow.add({trace.source, trace.use, undefined, trace.used & undefined}, all_lanes);
  warp.undefined_slots += shadow.lanes != 0 ? 1 : 0;
}

void UndefinedValues::define(Warp& warp, const lower::Value& value, LaneMask lanes) {
  for (u32 part = 0; part < slots_in(value); ++part) {
    const u32 slot = slot_of(*program_, value) + part;
    if ((warp.slots[slot].lanes & lanes) != 0) assign(warp, slot, lanes, nullptr, {});
  }
}

void UndefinedValues::shuffle(const exec::Shuffle& shuffle) {
  const LaneMask from_absent = device_.options.async ? shuffle.absent : 0;
  const lower::Operation& operation = launch_->facts().last_operation(shuffle.site.instruction);
  const lower::Value &result = operation.operands[0].values[0], &value = operation.operands[1].values[0];
  if (result.kind != ValueKind::Register || (from_absent == 0 && !warps_[shuffle.site.warp].is_followed)) return;
  Warp& warp = follow(shuffle.site.warp);
  const Trace held = trace_of(warp, value, all_lanes);
  Trace trace{held.source, held.use};
  LaneBits bits{};
  for (const unsigned lane : EachBit{shuffle.lanes & ~shuffle.absent}) {
    bits[lane] = static_cast<u32>(undefined_bits(warp, value, shuffle.sources[lane]));
    trace.used |= has_lane(held.used, shuffle.sources[lane]) ? lane_bit(lane) : 0;
  }
  if (from_absent != 0) {
    trace.source = source_for(shuffle.site.warp, shuffle.site.instruction, Space::None);
    Source& source = sources_[trace.source];
    source.lanes |= from_absent;
    for (const unsigned lane : EachBit{from_absent}) {
      bits[lane] = ~0U;
      source.from[lane] = shuffle.sources[lane];
    }
  }
  assign(warp, result.index, shuffle.lanes, bits.data(), trace);
}

void UndefinedValues::operation(unsigned warp, u32 instruction, unsigned index, LaneMask path) {
  const lower::Operation& operation = program_->instructions[instruction].operations[index];
  const Opcode opcode = operation.mnemonic.opcode();
  const isa::Effect effect = info(opcode).effect;
  const bool is_pure = effect == isa::Effect::None || effect == isa::Effect::Carry;
  Warp& one = warps_[warp];
  LaneMask lanes = path;
  Trace doubt;
  if (const lower::Value& guard = operation.guard; guard.kind == ValueKind::Predicate) {
    lanes &= block_->predicate_lanes(warp, guard.index) ^ (guard.negated ? all_lanes : 0);
    doubt = trace_of(one, guard, path);
    if (doubt.lanes != 0 && !is_pure) {
      report(warp, instruction, Sink::Branch, std::exchange(doubt, {}));
      define(one, guard, path);
    }
  }
  if (checks_products_ && lanes != 0) check_products(warp, instruction, operation, lanes);
  if (one.undefined_slots == 0) return stop_if_defined(warp);

  Trace trace;
  each_source(operation, [&](const lower::Value& value) { trace.add(trace_of(one, value, lanes), lanes); });
  if (opcode == Opcode::Shfl) {  // Its value is moved when the lanes have met.
    if (operation.operands[0].values.size() > 1) define(one, operation.operands[0].values[1], lanes);
  } else if (trace.lanes != 0 && is_pure) {
    opcode == Opcode::Mov ? move_parts(one, operation, lanes, trace)
                          : compute(warp, instruction, operation, lanes, trace);
  } else if (trace.lanes != 0 && among(opcode, {Opcode::Vote, Opcode::Redux, Opcode::Mma})) {
    exchange(one, instruction, operation, lanes, trace);
  } else {
    if (trace.lanes != 0) check_sinks(warp, instruction, operation, lanes);
    each_result(operation, [&](const lower::Value& value) { define(one, value, lanes); });
  }
  if (doubt.lanes == 0) return;
  // A branch that the compiler has made a guard.
  LaneBits all;
  all.fill(~0U);
  each_result(operation, [&](const lower::Value& value) {
    for (u32 part = 0; part < slots_in(value); ++part)
      assign(one, slot_of(*program_, value) + part, doubt.lanes, all.data(), doubt);
  });
}

void UndefinedValues::check_sinks(unsigned warp, u32 instruction, const lower::Operation& operation, LaneMask lanes) {
  Warp& one = warps_[warp];
  const Opcode opcode = operation.mnemonic.opcode();
  const Use& use = launch_->facts().uses[instruction];
  for (std::size_t index = has_result(operation) ? 1 : 0; index < operation.operands.size(); ++index) {
    const bool is_address = operation.operands[index].form == lower::Operand::Form::Address;
    for (const lower::Value& value : operation.operands[index].values) {
      const Trace trace = trace_of(one, value, lanes);
      if (trace.lanes == 0) continue;
      std::optional<Sink> sink;
      if (is_address) {
        // The lanes of a matrix load beyond its rows, and a copy of no bytes, may hold any address.
        if (use.accesses && !among(opcode, {Opcode::Ldmatrix, Opcode::Stmatrix, Opcode::Cp})) sink = Sink::Address;
      } else if (opcode == Opcode::Brx) {
        sink = Sink::Branch;
      } else if (use.verb == Verb::Atomic && !operation.mnemonic.has(Modifier::Exch) &&
                 !operation.mnemonic.has(Modifier::Cas)) {
        sink = Sink::Atomic;
      } else if (opcode == Opcode::St && use.space != Space::Local && sources_[trace.source].space == Space::None) {
        sink = Sink::Store;  // What an absent lane gave is no padding.
      }
      if (!sink) continue;
      report(warp, instruction, *sink, trace);
      define(one, value, lanes);
    }
  }
}

/// `mov`, which may also pack or unpack.
void UndefinedValues::move_parts(Warp& warp, const lower::Operation& operation, LaneMask lanes, const Trace& trace) {
  std::array<__uint128_t, warp_size> whole{};
  const std::vector<lower::Value>&from = operation.operands[1].values, &to = operation.operands[0].values;
  const unsigned width = std::max<unsigned>(bits_of(type_of(operation.mnemonic.find(isa::Category::Type))), 1) *
                         operation.mnemonic.vector_length();
  for (const unsigned lane : EachBit{trace.lanes}) {
    for (std::size_t part = 0; part < from.size() && width <= 128; ++part) {
      const __uint128_t bits =
          undefined_bits(warp, from[part], lane) | __uint128_t{undefined_bits(warp, from[part], lane, 2)} << 64;
      whole[lane] |= bits << part * (width / from.size());
    }
  }
  const auto part_width = static_cast<unsigned>(width / to.size());
  for (std::size_t part = 0; part < to.size(); ++part) {
    for (u32 row = 0; row < slots_in(to[part]); ++row) {
      LaneBits bits{};
      for (const unsigned lane : EachBit{trace.lanes})
        bits[lane] = static_cast<u32>(whole[lane] >> (part * part_width + 32 * row) % 128) &
                     static_cast<u32>(low_mask(part_width));
      assign(warp, slot_of(*program_, to[part]) + row, lanes, bits.data(), trace);
    }
  }
}

void UndefinedValues::compute(unsigned warp, u32 instruction, const lower::Operation& operation, LaneMask lanes,
                              Trace trace) {
  std::array<LaneBits, 2> rows{};
  std::vector<Bits> sources;
  LaneMask used = 0;
  for (const unsigned lane : EachBit{trace.lanes}) {
    sources.clear();
    each_source(operation, [&](const lower::Value& value) { sources.push_back(bits_of_source(warp, value, lane)); });
    const Spread result = spread(operation.mnemonic, sources);
    const u64 bits = result.undefined & low_mask(operation.operands[0].values[0].width);
    rows[0][lane] = static_cast<u32>(bits);
    rows[1][lane] = static_cast<u32>(bits >> 32);
    used |= result.is_use ? lane_bit(lane) : 0;
  }
  if (trace.used == 0 && used != 0) trace.use = instruction;
  trace.used |= used;
  each_result(operation, [&](const lower::Value& value) {
    for (u32 row = 0; row < slots_in(value); ++row)
      assign(warps_[warp], slot_of(*program_, value) + row, lanes, rows[row % 2].data(), trace);
  });
}

/// A vote, a reduction or a matrix product, in which one lane's value reaches others.
void UndefinedValues::exchange(Warp& warp, u32 instruction, const lower::Operation& operation, LaneMask lanes,
                               Trace trace) {
  const isa::Mnemonic& mnemonic = operation.mnemonic;
  const std::vector<lower::Value>& results = operation.operands[0].values;
  const auto lanes_of = [&](std::size_t operand, std::size_t first, std::size_t step) {
    LaneMask any = 0;
    for (std::size_t at = first; at < operation.operands[operand].values.size(); at += step)
      any |= trace_of(warp, operation.operands[operand].values[at], lanes).lanes;
    return any;
  };
  std::vector<LaneMask> reached(results.size(), lanes);
  for (std::size_t index = 0; mnemonic.opcode() == Opcode::Mma && index < results.size(); ++index) {
    reached[index] = lanes_of(3, index, results.size());
    if (mnemonic.shape().m != 16) continue;
    const bool is_packed = results.size() == 2;
    const LaneMask columns = lanes_of(2, 0, 1);
    reached[index] |= lanes_in_rows_of(lanes_of(1, is_packed ? index : index / 2, 2)) |
                      (is_packed ? lanes_in_columns_of(columns, 0) & lanes_in_columns_of(columns, 1)
                                 : lanes_in_columns_of(columns, index % 2));
  }
  const u32 undefined = mnemonic.has(Modifier::Ballot) ? trace.lanes : ~0U;
  if (trace.used == 0) trace.use = instruction;
  trace.used = all_lanes;
  for (std::size_t index = 0; index < results.size(); ++index) {
    LaneBits bits{};
    for (const unsigned lane : EachBit{reached[index]}) bits[lane] = undefined;
    for (u32 row = 0; row < slots_in(results[index]); ++row)
      assign(warp, slot_of(*program_, results[index]) + row, lanes, bits.data(), trace);
  }
}

void UndefinedValues::check_products(unsigned warp, u32 instruction, const lower::Operation& operation,
                                     LaneMask lanes) {
  std::vector<std::pair<u32, u32>>& products = warps_[warp].products;
  const Stamp open = order_->stamp(warp, BlockOrder::Products);
  const bool adds = operation.mnemonic.opcode() == Opcode::Wgmma;
  // Compilers copy sums from register to register, and the assembler takes the copies out.
  if (!adds && operation.mnemonic.opcode() != Opcode::Mov) {
    each_source(operation, [&](const lower::Value& value) {
      if (value.kind != ValueKind::Register || order_->knows(warp, {open.strand, products[value.index].first})) return;
      const u32 product = products[value.index].second, thread = warp * warp_size + first_lane(lanes);
      exec::Report* found = block_->add_report({"async", "sums", launch_->id(), instruction, product});
      if (found == nullptr) return;
      found->title = "the result of a wgmma is read before its wait";
      found->remedy =
          "wait by wgmma.commit_group and wgmma.wait_group first. The assembler may add a wait itself, at a cost in "
          "speed";
      found->culprits = {launch_->culprit("read of the sums", block_->launch_index(), thread, instruction),
                         launch_->culprit("wgmma", block_->launch_index(), thread, product)};
    });
  }
  each_result(operation, [&](const lower::Value& value) {
    for (u32 row = 0; value.kind == ValueKind::Register && row < slots_in(value); ++row)
      products[value.index + row] = {adds ? open.time : 0, instruction};
  });
}

void UndefinedValues::report(unsigned warp, u32 instruction, Sink sink, const Trace& trace) {
  const Source& source = sources_[trace.source];
  const bool is_shuffle = source.space == Space::None, was_used = trace.used != 0 && trace.use != absent && !is_shuffle;
  exec::Report* found = block_->add_report({is_shuffle ? "async" : "uninitialised", "use", launch_->id(),
                                            is_shuffle ? source.instruction
                                            : was_used ? trace.use
                                                       : instruction,
                                            source.instruction});
  if (found == nullptr) return;
  const unsigned lane = first_lane(trace.used != 0 ? trace.used : trace.lanes);
  const unsigned source_lane = has_lane(source.lanes, lane) ? lane : first_lane(source.lanes);
  const auto culprit = [&](std::string what, u32 at) {
    return launch_->culprit(std::move(what), block_->launch_index(), warp * warp_size + lane, at);
  };
  exec::Culprit origin =
      launch_->culprit("", block_->launch_index(), source.warp * warp_size + source_lane, source.instruction);
  constexpr std::array sinks{"address made from it", "branch on it", "store of it", "atomic with it"};
  exec::Culprit end = culprit(sinks[static_cast<unsigned>(sink)], instruction);
  if (is_shuffle) {
    origin.what = fmt::format("shuffle from lane {}", source.from[source_lane]);
    found->title = "a shuffle reads from a lane that takes no part, and the value is used";
    found->remedy = "have that lane run the shuffle too and name it in the mask, or discard the value";
    found->culprits = {std::move(origin), std::move(end)};
    return;
  }
  const Spot spot = spot_at(device_, program_, source.space, source.from[source_lane]);
  const Use& reader = launch_->facts().uses[source.instruction];
  origin.what = access_text(reader.engine, reader.verb, 0, spot.text);
  found->title = fmt::format("{} is used before anything has been written to it", spot.buffer);
  found->buffer = spot.buffer;
  found->remedy =
      is_shared(source.space) ? "write it first, and then call __syncthreads(): shared memory does not start as zeros"
      : source.space == Space::Local ? "give the thread's array its values first"
                                     : "fill it first, as cudaMemset does: new memory does not start as zeros";
  if (was_used) found->culprits.push_back(culprit("computation with the value", trace.use));
  if (instruction != source.instruction) found->culprits.push_back(std::move(end));
  found->culprits.insert(found->culprits.begin() + (found->culprits.empty() ? 0 : 1), std::move(origin));
}

}  // namespace warpsight::check
