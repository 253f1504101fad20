#include "engine/trace/synchronization.h"

#include <algorithm>
#include <array>
#include <bit>

#include "engine/base/bits.h"
#include "engine/trace/opcode.h"

namespace warpsight::trace {
namespace {

using LaneValues = std::array<std::uint32_t, warp_size>;

struct LineEnd {
  std::array<std::uint64_t, 2> immediates{};
  std::vector<LaneValues> values;  ///< Of the results and then the sources; none if the tracer left them out.
};

LineEnd read_line_end(Fields& fields, const DecodedLine& decoding) {
  LineEnd end;
  end.immediates[0] = fields.signed_decimal("an immediate in decimal");
  if (!fields.empty() && !fields.rest().starts_with("Val") && !fields.rest().starts_with("NoVal"))
    end.immediates[1] = fields.signed_decimal("a second immediate in decimal");
  if (fields.empty() || fields.word("Val or NoVal") != "Val") return end;
  end.values.resize(decoding.results + decoding.sources);
  for (LaneValues& lanes : end.values) {
    constexpr const char *a_count = "1 or 32, for a register's values", *a_value = "a register's value in hex";
    const std::string_view count = fields.word(a_count);
    if (count != "1" && count != "32") fields.refuse(a_count, count);
    lanes.fill(static_cast<std::uint32_t>(fields.hex(a_value, UINT32_MAX)));
    for (unsigned lane = 1; count == "32" && lane < warp_size; ++lane)
      lanes[lane] = static_cast<std::uint32_t>(fields.hex(a_value, UINT32_MAX));
  }
  return end;
}

/// What one lane does. `value` is its last operand.
MbarrierUse use_of(const Opcode& opcode, std::uint32_t value) {
  using Use = MbarrierUse::Kind;
  constexpr std::uint32_t counts = 1 << 20;
  const std::int64_t count = value % counts;
  // A copy that is no arrival still keeps the phase open until it ends.
  if (opcode.stem == "ARRIVES")
    return opcode.has({"ARVCNT"}) ? MbarrierUse{.kind = Use::UpdateAfterCopies, .arrivals = 1}
                                  : MbarrierUse{.kind = Use::UpdateAfterCopies, .bytes = -1};
  // The hardware counts up to 0, in the bits above the lowest.
  if (opcode.has({"EXCH"})) return {.kind = Use::Initialize, .arrivals = (0 - (value >> 1)) % counts};
  if (opcode.has({"PHASECHK"})) return {.kind = value >> 31 != 0 || value == 1 ? Use::WaitForOdd : Use::WaitForEven};
  if (opcode.has({"A1T0"})) return {.arrivals = 1};
  if (opcode.has({"ART0"})) return {.arrivals = count};
  if (opcode.has({"A0T1"})) return {.bytes = 1};
  if (opcode.has({"A0TR"})) return {.bytes = count};
  if (opcode.has({"A0TX"})) return {.bytes = -count};
  return {.arrivals = 1, .bytes = count};
}

}  // namespace

BarrierUse read_barrier_use(Fields& fields, LaneMask lanes, const DecodedLine& decoding) {
  const LineEnd end = read_line_end(fields, decoding);
  // Its name and then its threads are operands. Those in registers come first.
  std::vector<std::uint64_t> operands;
  operands.reserve(end.values.size() + end.immediates.size());
  for (const LaneValues& values : end.values) operands.push_back(values[std::countr_zero(lanes)]);
  // A reduction's registers are its predicates.
  const bool reduces = Opcode{decoding.instruction.opcode}.has({"RED"});
  if (reduces) operands.clear();
  if (!reduces && operands.size() < decoding.results + decoding.sources) return {};
  operands.insert(operands.end(), end.immediates.begin(), end.immediates.end());
  return {static_cast<std::uint32_t>(operands[0] % BarrierUse::unnamed),
          static_cast<std::uint32_t>(operands[1] % 4096)};
}

std::optional<std::vector<MbarrierUse>> read_mbarrier_uses(Fields& fields, const isa::Access& access,
                                                           const DecodedLine& decoding, bool in_spin_loop) {
  const LineEnd end = read_line_end(fields, decoding);
  const Opcode opcode{decoding.instruction.opcode};
  const bool waits = opcode.has({"PHASECHK"}) && (in_spin_loop || opcode.has({"TRYWAIT"}));
  std::vector<MbarrierUse> uses;
  if (!waits && opcode.stem != "ARRIVES" && !opcode.has({"EXCH", "ARRIVE"})) return uses;
  if (end.values.empty() && opcode.stem != "ARRIVES" && !opcode.has({"A1T0", "A0T1"})) return std::nullopt;
  for_each_bit(access.lanes, [&](unsigned lane) {
    MbarrierUse use = use_of(opcode, end.values.empty() ? 0 : end.values.back()[lane]);
    use.offset = access.addresses[lane] % (1U << shared_offset_bits);
    // Only an arrival that returns nothing can go to another block.
    if (opcode.has({"RED"})) use.rank = (access.addresses[lane] >> shared_offset_bits) % 16;
    if (uses.empty() || uses.back().offset != use.offset || uses.back().rank != use.rank) return uses.push_back(use);
    if (use.kind == MbarrierUse::Kind::Initialize) return;
    uses.back().arrivals += use.arrivals;
    uses.back().bytes += use.bytes;
  });
  return uses;
}

}  // namespace warpsight::trace
