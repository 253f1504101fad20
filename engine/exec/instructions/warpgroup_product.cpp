// `wgmma`. Each of the four warps has 16 rows of A and of D. So for a warp the instruction is a row of `mma`s, whose
// fragments are first fetched from shared memory by the descriptors. Results are in place at once; the timing model
// makes the warp wait for them, and Warpgroup makes it wait for the other three.

#include "engine/exec/instructions/warpgroup_product.h"

#include "engine/exec/code/lanewise.h"
#include "engine/exec/instructions/collective.h"
#include "engine/exec/instructions/matrix_product.h"
#include "engine/exec/memory/access.h"
#include "engine/exec/numeric/primitives.h"
#include "engine/exec/state/block.h"

namespace warpsight::exec {
namespace {

/// The operand says whether to keep them.
void clear_sums(const Op& op, Context& context, LaneMask lanes) {
  const LaneMask cleared = lanes & ~context.predicate(op.operands[0]);
  if (cleared == 0) return;
  for (const Ref sum : op.details<std::vector<Ref>>()) {
    u32* row = context.row(sum);
    for (unsigned lane = 0; lane < warp_size; ++lane) row[lane] &= (cleared & lane_bits[lane]) != 0 ? 0 : ~0U;
  }
}

/// The operand is the descriptor. The TileFetch counts the tiles: `line_tile` along the lines, and `count` in depth.
void report_tiles(const Op& op, Context& context, LaneMask lanes) {
  if (context.block->observer == nullptr) return;
  const auto fetch = op.options.as<TileFetch>();
  const TileOperand tiles{.descriptor = context.pair(op.operands[0], first_lane(lanes)),
                          .first_line_tile = fetch.is_a ? context.warp->index % warps_in_warpgroup * 2 : 0,
                          .line_tiles = fetch.line_tile,
                          .depth_tiles = fetch.count,
                          .transposed = fetch.transposed};
  const Span extent = tiles.extent();
  if (extent.end > round_up(context.block->shared_bytes, TileOperand::row_bytes) ||
      !context.block->is_watched(op, extent.begin, extent.end))
    return;
  WarpAccess access{.space = isa::Space::Shared,
                    .pattern = WarpAccess::Pattern::Tiles,
                    .lanes = lane_bit(first_lane(lanes)),
                    .bytes = TileOperand::piece_bytes,
                    .begin = extent.begin,
                    .end = extent.end,
                    .tiles = &tiles};
  context.reporter->note_access(op, access);
}

void run_when_whole(const Op& op, Context& context, LaneMask lanes) {
  lanes = whole_warp(op, context, lanes);
  if (lanes == 0) return;
  for (const Op& part : op.details<std::vector<Op>>()) part.run(part, context, lanes);
  context.block->warpgroup_of(*context.warp).multiply(*context.warp);
}

enum class GroupAction : u8 { Fence, Commit, Wait };

/// The operand is how many groups may be pending.
void keep_in_step(const Op& op, Context& context, LaneMask lanes) {
  lanes = whole_warp(op, context, lanes);
  if (lanes == 0) return;
  Warp& warp = *context.warp;
  Warpgroup& group = context.block->warpgroup_of(warp);
  warp.waits_at = op.instruction;
  const auto action = op.options.as<GroupAction>();
  const u32 pending = context.row(op.operands[0])[first_lane(lanes)];
  if (context.block->observer != nullptr && action != GroupAction::Fence) {
    context.reporter->note_sync(
        warp, op.instruction,
        {.kind = action == GroupAction::Commit ? SyncEvent::Kind::Commit : SyncEvent::Kind::Wait,
         .lanes = lanes,
         .count = pending,
         .group = isa::Group::AsyncMath});
  }
  switch (action) {
    case GroupAction::Fence: return group.arrive(warp);
    case GroupAction::Commit: return group.commit(warp);
    case GroupAction::Wait: return group.await(warp, pending);
  }
}

std::vector<Ref> rows_from(Ref first, unsigned count) {
  std::vector<Ref> rows;
  for (unsigned i = 0; i < count; ++i) rows.push_back(next_row(first, i));
  return rows;
}

}  // namespace

void fetch_tiles(const Op& op, Context& context, LaneMask lanes) {
  const auto fetch = op.options.as<TileFetch>();
  const unsigned lane = first_lane(lanes);
  const MatrixDescriptor descriptor{context.pair(op.operands[1], lane)};
  for (u32 i = 0; i < fetch.count; ++i) {
    std::array<u16, 64> tile{}, turned;
    for (u32 index = 0; index < 8; ++index) {
      const u32 address = fetch.address(descriptor, context.warp->index, i, index);
      const Place place = check_address(op, context, lane, address, {Window::Shared, Verb::Load, 16});
      place.read_now(context, lane, std::as_writable_bytes(std::span{&tile[8 * index], 8}));
    }
    for (u32 at = 0; fetch.transposed && at < tile.size(); ++at) turned[at] = tile[at % 8 * 8 + at / 8];
    std::memcpy(context.row(next_row(op.operands[0], i)), (fetch.transposed ? turned : tile).data(), sizeof tile);
  }
}

void decode_warpgroup_product(Decoder& d) {
  d.ignore({"sync", "aligned"});
  d.note_warpgroup_use();
  if (!d.take("mma_async")) {
    const auto action = static_cast<GroupAction>(d.take_one({"fence", "commit_group", "wait_group"}));
    d.emit(keep_in_step, {action == GroupAction::Wait ? d.source(0) : d.literal(0)}, Effect::Steers, action);
    return;
  }
  const auto [rows, width, depth] = d.take_product_shape();
  MatrixProduct product{.depth = depth, .saturates = d.take("satfinite"), .by_warpgroup = true};
  product.c_type = product.d_type = d.take_type();
  product.a_type = d.take_type();
  product.b_type = d.take_type();
  if (product.a_type == Type::B1) d.require(d.take("and") && d.take("popc"));
  const std::vector<Ref> sums = d.targets(0);
  const unsigned per_tile = product.d_type == Type::F16 ? 2 : 4;
  d.require(rows == 64 && width != 0 && width % 8 == 0 && sums.size() == width / 8 * per_tile,
            "D has the wrong number of registers");

  std::size_t next = 3;
  if (d.take_any({"sp", "sp::ordered_metadata"})) {
    product.positions = d.source(next++);
    product.selector = static_cast<unsigned>(d.immediate(next++));
  }
  const Ref keeps_sums = d.source(next++, Shape::Predicate);
  const bool a_in_registers = d.operand(1).form == lower::Operand::Form::Vector;
  const auto next_flag = [&](u64 value) {
    return next < d.operand_count() && static_cast<u32>(d.immediate(next++)) == value;
  };
  const bool negates_a = next_flag(0xffffffff), negates_b = next_flag(0xffffffff);
  const bool a_transposed = !a_in_registers && next_flag(1), b_transposed = next_flag(1);

  const Ref a_rows = d.scratch(Shape::Quad), b_rows = d.scratch(Shape::Quad), b = d.source(2, Shape::Pair);
  product.a = a_in_registers ? d.sources(1) : rows_from(a_rows, 4);
  product.b = rows_from(b_rows, product.positions ? 4 : 2);
  if (!a_in_registers) {
    const Ref a = d.source(1, Shape::Pair);
    d.emit(fetch_tiles, {a_rows, a}, Effect::Timed, TileFetch{0, 4, true, a_transposed});
    if (d.is_observed()) d.emit(report_tiles, {a}, Effect::Timed, TileFetch{2, 2, true, a_transposed});
  }
  if (d.is_observed()) {
    d.emit(report_tiles, {b}, Effect::Timed,
           TileFetch{static_cast<u8>(width / 8), static_cast<u8>(product.b.size()), false, b_transposed});
  }
  if (negates_a != negates_b) {
    const unsigned bits = bits_of(product.a_type);
    const primitive::SignChange change{.flip = bits == 32 ? 0x80000000 : bits == 16 ? 0x80008000 : 0x80808080};
    for (Ref& row : product.a) row = d.compute(of<primitive::change_sign>, {row}, change);
  }
  if (keeps_sums != always) d.emit_detailed(clear_sums, sums, Effect::Pure).operands[0] = keeps_sums;
  std::vector<Op> parts = d.take_ops();
  std::vector<TileProduct> tiles;
  for (unsigned tile = 0; tile < width / 8; ++tile) {
    d.emit(fetch_tiles, {b_rows, b}, Effect::Timed,
           TileFetch{static_cast<u8>(tile), static_cast<u8>(product.b.size()), false, b_transposed});
    product.c = product.d = {sums.begin() + tile * per_tile, sums.begin() + (tile + 1) * per_tile};
    emit_matrix_product(d, product);
    const std::vector<Op> both = d.take_ops();
    tiles.push_back({both.front(), both.back()});
  }
  d.emit_detailed(handler_for_tiles(product), std::move(tiles), Effect::Timed);
  parts.push_back(d.take_ops().front());
  d.emit_detailed(run_when_whole, std::move(parts), Effect::Steers);
}

}  // namespace warpsight::exec
