// Bulk and tensor copies. A plain copy is a box of one run. Data move when the copy is issued, or at the edge if it
// reaches another block or reduces; the mbarrier hears of them when the timing model says that they have arrived.

#include "engine/exec/instructions/bulk_copy.h"

#include "engine/base/launch_limits.h"
#include "engine/exec/instructions/atomic.h"
#include "engine/exec/instructions/cache_advice.h"
#include "engine/exec/instructions/mbarrier.h"
#include "engine/exec/memory/tensor_box.h"
#include "engine/exec/memory/tiles.h"
#include "engine/exec/numeric/formats.h"

namespace warpsight::exec {
namespace {

constexpr u32 piece_bytes = 16;

struct BulkCopy {
  using Route = isa::BulkCopy::Route;
  Route route = Route::Prefetch;
  Pointer near;  ///< In shared memory: the source, unless that is global.
  Pointer far;   ///< The other side, or the tensor map.
  Pointer barrier;
  Ref bytes = 0;
  std::vector<Ref> corner;  ///< Empty for a plain copy.
  bool im2col = false;
  std::vector<Ref> pixel_offsets;
  std::optional<Ref> receivers;
  std::optional<Update> update;
};

struct Box {
  std::vector<BoxRun> runs;
  u32 bytes = 0;
  unsigned swizzle = 0;
  Type type = Type::U8;
  bool fills_with_nan = false;
  u32 row_bytes = piece_bytes;

  bool is_dense() const { return row_bytes >= piece_bytes << swizzle; }
  /// Where the piece at `offset` lies in shared memory. A swizzled row takes a whole span, however short it is.
  u32 shared_address(u32 start, u32 offset) const {
    return swizzled(start + offset / row_bytes * std::max(row_bytes, piece_bytes << swizzle) + offset % row_bytes,
                    swizzle);
  }
};

/// One lane's copy.
class Copier {
 public:
  Copier(const Op& op, Context& context, unsigned lane)
      : op_(op), context_(context), copy_(op.details<BulkCopy>()), lane_(lane) {}

  /// False if it has to wait for the edge.
  bool prepare() {
    find_box();
    if (copy_.route != BulkCopy::Route::BetweenBlocks) split_at_mappings();
    const bool reads_global = copy_.route == BulkCopy::Route::Load;
    bool possible =
        context_.direct || (!copy_.update && !copy_.receivers && copy_.route != BulkCopy::Route::BetweenBlocks);
    data_.assign(box_.bytes, std::byte{});
    // The card fills with 0x7ff7 over and over, which is a NaN in every type.
    for (u32 at = 0; box_.fills_with_nan && at < box_.bytes; ++at)
      data_[at] = at % 2 == 0 ? std::byte{0xf7} : std::byte{0x7f};
    for (const BoxRun& run : box_.runs) {
      if (copy_.route == BulkCopy::Route::BetweenBlocks) break;
      if (!context_.direct) context_.bulk_ranges.push_back({physical(run.address), run.bytes});
      if (reads_global) possible &= far_place(run, Verb::Load).read(context_, lane_, {&data_[run.offset], run.bytes});
      if (reads_global && box_.type == Type::TF32) round_to_tf32(run);
    }
    if (copy_.route == BulkCopy::Route::Prefetch || box_.bytes == 0) return true;
    return possible && !check_address(op_, context_, lane_, address(copy_.near),
                                      {Window::Shared, Verb::Load, box_.bytes, piece_bytes, true})
                            .needs_edge(context_);
  }

  void carry_out() {
    if (copy_.route == BulkCopy::Route::Prefetch || box_.bytes == 0) return;
    const auto near = static_cast<u32>(address(copy_.near));
    if (copy_.route != BulkCopy::Route::Load) return send(near);
    for_each_receiver(near, [&](u32 to) { receive(to); });
  }

  void signal(bool moves_at_edge) {
    if (copy_.route == BulkCopy::Route::Prefetch || copy_.route == BulkCopy::Route::Store || box_.bytes == 0) return;
    isa::BulkCopy& timed = context_.step->bulk;
    timed.bytes += box_.bytes;
    for_each_receiver(static_cast<u32>(address(copy_.barrier)), [&](u32 barrier) {
      const u32 rank = rank_of(context_, barrier);
      if (copy_.receivers || copy_.route == BulkCopy::Route::BetweenBlocks || rank != context_.block->rank)
        timed.receivers |= static_cast<u16>(1U << rank % max_cluster_blocks);
      signal_when_done(op_, context_, lane_, barrier, Window::Shared, {.bytes = box_.bytes, .at_edge = moves_at_edge},
                       !moves_at_edge);
    });
  }

 private:
  Address address(const Pointer& pointer) const { return address_in(context_, pointer, lane_); }

  Address physical(Address at) const { return is_physical(at) ? at : address_space(context_).physical(at); }

  /// Neighbouring virtual addresses may be far apart in memory.
  void split_at_mappings() {
    for (std::size_t index = 0; index < box_.runs.size(); ++index) {
      const BoxRun run = box_.runs[index];
      if (is_physical(run.address)) continue;
      const auto first = static_cast<u32>(address_space(context_).first_piece(run.address, run.bytes).bytes);
      if (first == 0 || first == run.bytes) continue;
      box_.runs[index].bytes = first;
      box_.runs.push_back({run.address + first, run.offset + first, run.bytes - first});
    }
  }

  /// Calls `visit` with the same place in each block that a copy goes to.
  template <class Visit>
  void for_each_receiver(u32 at, const Visit& visit) const {
    if (!copy_.receivers) return visit(at);
    for (const unsigned rank : EachBit{context_.row(*copy_.receivers)[lane_] & 0xffff}) {
      visit(shared_offset(at) | (rank + 1) << rank_shift);
    }
  }

  void round_to_tf32(const BoxRun& run) {
    for (u32 at = run.offset; at < run.offset + run.bytes; at += sizeof(float)) {
      float value = 0;
      std::memcpy(&value, &data_[at], sizeof value);
      const auto rounded = static_cast<u32>(narrow(Type::TF32, value));
      std::memcpy(&data_[at], &rounded, sizeof rounded);
    }
  }

  Place shared_place(Address at, u32 bytes, Verb verb) const {
    return locate(op_, context_, lane_, at, {Window::Shared, verb, bytes, piece_bytes, true});
  }

  /// Calls `visit` with the place of each piece of the box, and its offset in the box. An observer hears of a box with
  /// no gaps as one access.
  template <class Visit>
  void for_each_piece(u32 start, Verb verb, const Visit& visit) const {
    const bool at_once = context_.block->observer != nullptr && box_.is_dense();
    if (at_once) shared_place(start, box_.bytes, verb);
    for (u32 at = 0; at < box_.bytes; at += piece_bytes) {
      const u32 bytes = std::min(piece_bytes, box_.bytes - at), address = box_.shared_address(start, at);
      visit(at_once ? check_address(op_, context_, lane_, address, {Window::Shared, verb, bytes, piece_bytes, true})
                    : shared_place(address, bytes, verb),
            at, bytes);
    }
  }

  Place far_place(const BoxRun& run, Verb verb) const {
    if (copy_.route == BulkCopy::Route::BetweenBlocks) return shared_place(run.address, run.bytes, verb);
    return locate(op_, context_, lane_, run.address,
                  {Window::Global, verb, run.bytes, copy_.corner.empty() ? piece_bytes : 1, true});
  }

  void find_box() {
    if (copy_.corner.empty()) {
      box_.bytes = context_.row(copy_.bytes)[lane_];
      if (box_.bytes % piece_bytes != 0 || box_.bytes > 1U << rank_shift) {
        context_.fail(op_, lane_, FaultKind::IllegalInstruction,
                      "a bulk copy's size must be a multiple of 16 that fits shared memory");
      }
      if (box_.bytes != 0) box_.runs = {{address(copy_.far), 0, box_.bytes}};
      return;
    }
    TensorMap map;
    const Place place =
        locate(op_, context_, lane_, address(copy_.far), {Window::Generic, Verb::Load, sizeof map, 8, false, false});
    // A correct program has no atomic pending on a map that it uses.
    place.read_now(context_, lane_, std::as_writable_bytes(std::span{&map, 1}));
    if (!is_valid(map) || map.rank != copy_.corner.size() || (map.pixels != 0) != copy_.im2col) {
      context_.fail(op_, lane_, FaultKind::IllegalInstruction, "the tensor map is invalid, or has another rank or mode",
                    place.address);
    }
    if (map.promotion != 0) context_.step->bulk.fetch_sectors = static_cast<u8>(1U << (map.promotion & 3));
    std::array<s32, 5> corner{}, offsets{};
    for (std::size_t i = 0; i < map.rank; ++i) corner[i] = static_cast<s32>(context_.row(copy_.corner[i])[lane_]);
    for (std::size_t i = 0; i < copy_.pixel_offsets.size(); ++i) {
      offsets[i] = static_cast<u16>(context_.row(copy_.pixel_offsets[i])[lane_]);
    }
    box_ = {box_runs(map, corner, offsets), box_bytes(map),    map.swizzle, element_type(map),
            map.fills_with_nan != 0,        box_row_bytes(map)};
  }

  void receive(u32 to) {
    for_each_piece(to, Verb::Store, [&](const Place& place, u32 at, u32 bytes) {
      place.write(context_, lane_, {&data_[at], bytes});
    });
  }

  void send(u32 from) {
    for_each_piece(from, Verb::Load, [&](const Place& place, u32 at, u32 bytes) {
      place.read_now(context_, lane_, {&data_[at], bytes});
    });
    for (const BoxRun& run : box_.runs) {
      if (!copy_.update) {
        far_place(run, Verb::Store).write(context_, lane_, {&data_[run.offset], run.bytes});
        continue;
      }
      const Type type = copy_.corner.empty() ? copy_.update->type : box_.type;
      const Update update{copy_.update->action, type == Type::TF32 ? Type::F32 : type};
      if (bits_of(update.type) < 16)
        context_.fail(op_, lane_, FaultKind::IllegalInstruction, "bytes cannot be reduced");
      far_place(run, Verb::Atomic).update(context_, lane_, update, {&data_[run.offset], run.bytes});
    }
  }

  const Op& op_;
  Context& context_;
  const BulkCopy& copy_;
  unsigned lane_;
  Box box_;
  std::vector<std::byte> data_;
};

/// The copy engine takes one operation at a time, so the assembler has the warp's lanes take turns. For a store or a
/// prefetch, which gains nothing from being repeated, lanes with the same operands share one turn.
LaneMask lanes_with_a_turn(const BulkCopy& copy, const Context& context, LaneMask lanes) {
  const bool shares = copy.route == BulkCopy::Route::Prefetch || (copy.route == BulkCopy::Route::Store && !copy.update);
  if (!shares || std::has_single_bit(lanes)) return lanes;
  const auto is_same_copy = [&](unsigned one, unsigned other) {
    const auto agree = [&](Ref operand) { return context.row(operand)[one] == context.row(operand)[other]; };
    return std::ranges::all_of(std::array{copy.near.low, copy.near.high, copy.far.low, copy.far.high}, agree) &&
           (copy.corner.empty() ? agree(copy.bytes) : std::ranges::all_of(copy.corner, agree)) &&
           std::ranges::all_of(copy.pixel_offsets, agree);
  };
  LaneMask leaders = 0;
  while (lanes != 0) {
    const unsigned leader = first_lane(lanes);
    leaders |= lane_bit(leader);
    for (const unsigned lane : EachBit{lanes}) lanes &= is_same_copy(leader, lane) ? ~lane_bit(lane) : all_lanes;
  }
  return leaders;
}

void run_bulk_copy(const Op& op, Context& context, LaneMask lanes) {
  if (!context.direct) context.bulk_ranges.clear();
  context.step->bulk = {.route = op.details<BulkCopy>().route};
  lanes = lanes_with_a_turn(op.details<BulkCopy>(), context, lanes);
  LaneMask waiting = 0;
  for (const unsigned lane : EachBit{lanes}) {
    Copier copier{op, context, lane};
    const bool possible = copier.prepare();
    if (possible) copier.carry_out();
    if (!possible) waiting |= lane_bit(lane);
    if (!possible && context.reporter) context.reporter->forget(op, waiting);
    copier.signal(!possible);
  }
  context.step->bulk.ranges = context.bulk_ranges;
  if (waiting != 0) context.replay_at_edge(op, waiting);
}

BulkCopy::Route take_route(Decoder& d) {
  if (d.take("prefetch")) {
    d.ignore({"L2", "global"});
    return BulkCopy::Route::Prefetch;
  }
  const Window to = take_window(d), from = take_window(d);
  if (to == Window::Global && from == Window::Shared && d.take("bulk_group")) return BulkCopy::Route::Store;
  d.require(to == Window::Shared && (from == Window::Global || from == Window::Shared) &&
            d.take("mbarrier::complete_tx::bytes"));
  return from == Window::Global ? BulkCopy::Route::Load : BulkCopy::Route::BetweenBlocks;
}

}  // namespace

void decode_bulk_copy(Decoder& d, bool reduces) {
  using Route = BulkCopy::Route;
  BulkCopy copy{.route = take_route(d)};
  take_policy(d);
  d.ignore({"tile"});
  const std::size_t far = copy.route == Route::Load ? 1 : 0;
  std::size_t next = copy.route == Route::Prefetch ? 1 : 2;
  copy.far = d.pointer(far);
  copy.near = copy.barrier = d.pointer(next - 1 - far);
  const bool tensor = d.take("tensor");
  if (tensor) {
    const unsigned rank = 1 + d.take_one({"1d", "2d", "3d", "4d", "5d"});
    for (unsigned i = 1; i <= rank; ++i) copy.corner.push_back(d.source(d.value(far, i)));
  } else {
    copy.bytes = d.source(next++);
  }
  if (copy.route == Route::Load || copy.route == Route::BetweenBlocks) copy.barrier = d.pointer(next++);
  const auto im2col = d.take_any({"im2col", "im2col_no_offs"});
  copy.im2col = im2col.has_value();
  if (im2col == 0U) copy.pixel_offsets = d.sources(next++);
  d.require(!im2col || copy.pixel_offsets.size() + 2 <= copy.corner.size(),
            "im2col has too many offsets or too few dimensions");
  if (d.take("multicast::cluster")) copy.receivers = d.source(next);
  if (unsigned bytes = 0; reduces && !tensor) {
    copy.update = take_update(d, bytes);
  } else if (reduces) {
    copy.update = {static_cast<Update::Action>(d.take_one({"add", "min", "max", "inc", "dec", "and", "or", "xor"}))};
  }
  d.emit_detailed(run_bulk_copy, std::move(copy), Effect::Timed);
}

}  // namespace warpsight::exec
