// Special registers.

#include <fmt/core.h>

#include "engine/exec/code/lanewise.h"
#include "engine/exec/instructions/families.h"
#include "engine/exec/numeric/primitives.h"
#include "engine/exec/state/device_state.h"
#include "engine/exec/state/launch.h"

namespace warpsight::exec {
namespace {

/// A register that all lanes read alike. `axis` is 0 to 2 for .x to .z.
using ReadUniform = u64 (*)(const Context& context, unsigned axis);

u32 along(Dim3 size, unsigned axis) { return axis == 0 ? size.x : axis == 1 ? size.y : size.z; }
const isa::LaunchShape& shape_in(const Context& context) { return context.block->launch->request().shape; }

u64 read_cycles(const Context& context, unsigned /*axis*/) { return context.now; }
u64 read_nanoseconds(const Context& context, unsigned /*axis*/) {
  const auto& clock = context.device.clock;
  const double steady_cycle = clock.steady_cycle + (static_cast<double>(context.now) - clock.from) * clock.slowness;
  return static_cast<u64>(steady_cycle * 1e9 / context.device.options.core_hz);
}

struct UniformRegister {
  std::string_view name;
  ReadUniform read;
  unsigned shift = 0;
};

// clang-format off
const auto uniform_registers = std::to_array<UniformRegister>({
  {"%ctaid", [](const Context& c, unsigned axis) -> u64 { return along(c.block->id, axis); }},
  {"%ntid", [](const Context& c, unsigned axis) -> u64 { return along(shape_in(c).block, axis); }},
  {"%nctaid", [](const Context& c, unsigned axis) -> u64 { return along(shape_in(c).grid, axis); }},
  {"%warpid", [](const Context& c, unsigned) -> u64 { return c.block->slot_of(*c.warp); }},
  {"%nwarpid", [](const Context& c, unsigned) -> u64 { return c.device.options.warps_per_sm; }},
  {"%smid", [](const Context& c, unsigned) -> u64 { return c.block->sm; }},
  {"%nsmid", [](const Context& c, unsigned) -> u64 { return c.device.options.sm_count; }},
  {"%gridid", [](const Context& c, unsigned) -> u64 { return c.block->launch->request().id + 1; }},
  {"%clusterid", [](const Context& c, unsigned axis) -> u64 { return along(c.block->id, axis) / along(shape_in(c).cluster, axis); }},
  {"%nclusterid", [](const Context& c, unsigned axis) -> u64 { return along(c.block->launch->clusters(), axis); }},
  {"%cluster_ctaid", [](const Context& c, unsigned axis) -> u64 { return along(c.block->id, axis) % along(shape_in(c).cluster, axis); }},
  {"%cluster_nctaid", [](const Context& c, unsigned axis) -> u64 { return along(shape_in(c).cluster, axis); }},
  {"%cluster_ctarank", [](const Context& c, unsigned) -> u64 { return c.block->rank; }},
  {"%cluster_nctarank", [](const Context& c, unsigned) -> u64 { return shape_in(c).cluster.volume(); }},
  {"%is_explicit_cluster", [](const Context& c, unsigned) -> u64 { return c.block->launch->request().explicit_cluster ? 1 : 0; }},
  {"%total_smem_size", [](const Context& c, unsigned) -> u64 { return round_up(shape_in(c).shared_bytes, 128U); }},
  {"%aggr_smem_size", [](const Context& c, unsigned) -> u64 { return round_up(shape_in(c).shared_bytes, 128U) + reserved_shared_bytes; }},
  {"%dynamic_smem_size", [](const Context& c, unsigned) -> u64 { return c.block->launch->dynamic_shared_bytes(); }},
  {"%reserved_smem_offset_begin", [](const Context& c, unsigned) -> u64 { return c.block->reserved_offset(); }},
  {"%reserved_smem_offset_0", [](const Context& c, unsigned) -> u64 { return c.block->reserved_offset(); }},
  {"%reserved_smem_offset_1", [](const Context& c, unsigned) -> u64 { return c.block->reserved_offset(); }},
  {"%reserved_smem_offset_end", [](const Context& c, unsigned) -> u64 { return c.block->reserved_offset() + reserved_shared_bytes; }},
  {"%reserved_smem_offset_cap", [](const Context&, unsigned) -> u64 { return reserved_shared_bytes; }},
  {"%envreg1", [](const Context& c, unsigned) -> u64 { return c.block->launch->workspace(); }, 32},
  {"%envreg2", [](const Context& c, unsigned) -> u64 { return c.block->launch->workspace(); }},
  {"%clock", read_cycles}, {"%clock64", read_cycles}, {"%clock_hi", read_cycles, 32},
  {"%globaltimer", read_nanoseconds}, {"%globaltimer_lo", read_nanoseconds}, {"%globaltimer_hi", read_nanoseconds, 32},
});
// clang-format on

void fill_row(u32* row, LaneMask lanes, u32 value) {
  if (lanes == all_lanes) return static_cast<void>(std::fill_n(row, warp_size, value));
  for (const unsigned lane : EachBit{lanes}) row[lane] = value;
}

/// Operands: the target, then as numbers the axis, the shift and the rows to write.
void read_uniform(const Op& op, Context& context, LaneMask lanes) {
  const u64 value = op.options.as<ReadUniform>()(context, op.operands[1]) >> op.operands[2];
  fill_row(context.row(op.operands[0]), lanes, static_cast<u32>(value));
  if (op.operands[3] == 2) fill_row(context.row(next_row(op.operands[0])), lanes, static_cast<u32>(value >> 32));
}

void read_clock(const Op& op, Context& context, LaneMask lanes) {
  ++context.warp->clock_reads;
  // With no timing, the clock runs ever faster for a warp that watches it, so that a wait of seconds is soon over.
  if (context.direct) context.now += context.warp->clock_reads;
  read_uniform(op, context, lanes);
}

void read_thread_id(const Op& op, Context& context, LaneMask lanes) {
  const Row& ids = context.block->launch->thread_ids(context.warp->index, op.operands[1]);
  u32* target = context.row(op.operands[0]);
  if (lanes == all_lanes) return static_cast<void>(std::memcpy(target, &ids, sizeof ids));
  for (const unsigned lane : EachBit{lanes}) target[lane] = ids.lane[lane];
}

/// A register that depends on the lane alone, or on nothing.
std::optional<Row> constant_register(std::string_view name) {
  Row row{};
  if (name.starts_with("%envreg") || name.starts_with("%pm") || name == "%current_graph_exec") return row;
  for (u32 lane = 0; lane < warp_size; ++lane) {
    const LaneMask own = lane_bit(lane), below = own - 1;
    const std::array<std::pair<std::string_view, u32>, 7> values{{{"%laneid", lane},
                                                                  {"WARP_SZ", warp_size},
                                                                  {"%lanemask_eq", own},
                                                                  {"%lanemask_lt", below},
                                                                  {"%lanemask_le", below | own},
                                                                  {"%lanemask_gt", ~(below | own)},
                                                                  {"%lanemask_ge", ~below}}};
    const auto* found = std::ranges::find(values, name, &std::pair<std::string_view, u32>::first);
    if (found == values.end()) return std::nullopt;
    row.lane[lane] = found->second;
  }
  return row;
}

}  // namespace

void read_special_register(Decoder& d, std::string_view name, Ref target, Shape shape) {
  if (shape == Shape::Predicate) {
    const Ref word = d.scratch();
    read_special_register(d, name, word, Shape::Word);
    return d.write(negation(target), of<primitive::equal<u32>>, {word, d.literal(0)});
  }
  const std::size_t dot = name.find('.');
  const std::string_view base = name.substr(0, dot);
  const auto axis = static_cast<u32>(dot == std::string_view::npos ? 0 : std::string_view{"xyz"}.find(name.back()));
  const auto* uniform = std::ranges::find(uniform_registers, base, &UniformRegister::name);
  if (axis <= 2 && uniform != uniform_registers.end()) {
    const bool is_clock = uniform->read == read_cycles || uniform->read == read_nanoseconds;
    if (is_clock) d.note_clock_use();
    if (base.starts_with("%reserved_smem")) d.note_reserved_shared_use();
    d.emit(is_clock ? read_clock : read_uniform, {target, axis, uniform->shift, rows_of(shape)},
           is_clock ? Effect::Steers : Effect::Pure, uniform->read);
    return;
  }
  if (base == "%tid" && axis <= 2) {
    d.emit(read_thread_id, {target, axis});
  } else if (const auto row = constant_register(name)) {
    d.move(target, d.literal(*row));
  } else {
    d.reject(fmt::format("there is no special register {}", name));
  }
  if (rows_of(shape) == 2) d.move(next_row(target), d.literal(0));
}

}  // namespace warpsight::exec
