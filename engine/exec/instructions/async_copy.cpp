// `cp.async`. Data move when the copy is issued, which a correct program cannot tell from their moving later; groups
// and waits are the timing model's.

#include "engine/exec/instructions/async_copy.h"

#include "engine/exec/instructions/bulk_copy.h"
#include "engine/exec/instructions/cache_advice.h"
#include "engine/exec/instructions/families.h"
#include "engine/exec/instructions/mbarrier.h"

namespace warpsight::exec {
namespace {

void run_async_copy(const Op& op, Context& context, LaneMask lanes) {
  const auto& copy = op.details<AsyncCopy>();
  const LaneMask reading = context.predicate(copy.reads);
  bool known = true;
  for (const unsigned lane : EachBit{lanes}) {
    const u32 wanted = has_lane(reading, lane) ? std::min(context.row(copy.source_bytes)[lane], copy.bytes) : 0;
    const Place to =
        locate(op, context, lane, address_in(context, copy.to, lane), {Window::Shared, Verb::Store, copy.bytes});
    std::array<std::byte, 16> data{};
    if (wanted != 0) {
      const Place from = locate(op, context, lane, address_in(context, copy.from, lane),
                                {Window::Global, Verb::Load, wanted, copy.bytes});
      report_to_timing(context, from, lane, copy.bytes);
      known &= from.read(context, lane, {data.data(), wanted});
    }
    to.write(context, lane, {data.data(), copy.bytes});
  }
  if (!known) context.replay_at_edge(op, lanes);
}

void decode_copy(Decoder& d) {
  const bool reduces = d.take("reduce");
  d.require(d.take("async"));
  const bool bulk = d.take("bulk");
  if (const auto action = d.take_any({"commit_group", "wait_group", "wait_all"})) {
    enum : unsigned { commit_group, wait_group };
    if (*action != wait_group) d.emit_event(SyncEvent::Kind::Commit);
    if (*action != commit_group) d.emit_event(SyncEvent::Kind::Wait);
    return d.ignore({"read"});
  }
  if (bulk) return decode_bulk_copy(d, reduces);
  if (d.take("mbarrier")) return decode_arrival_of_copies(d);
  d.require(!reduces && take_window(d) == Window::Shared && take_window(d) == Window::Global);
  const std::size_t operands = d.operand_count() - (take_policy(d) ? 1 : 0);
  take_memory_hints(d);
  AsyncCopy copy{d.pointer(0), d.pointer(1), static_cast<u32>(d.immediate(2))};
  d.require(copy.bytes == 4 || copy.bytes == 8 || copy.bytes == 16, "a copy takes 4, 8 or 16 bytes");
  copy.source_bytes = d.literal(copy.bytes);
  if (operands > 3 && d.value(3).kind == lower::Value::Kind::Predicate) {
    copy.reads = negation(d.source(3, Shape::Predicate));
  } else if (operands > 3) {
    copy.source_bytes = d.source(3);
  }
  d.emit_detailed(copy.bytes == 16  ? copy_to_shared<16>
                  : copy.bytes == 8 ? copy_to_shared<8>
                                    : copy_to_shared<4>,
                  copy, Effect::Timed);
}

}  // namespace

template <unsigned bytes>
void copy_to_shared(const Op& op, Context& context, LaneMask lanes) {
  run_async_copy(op, context, lanes);
}
template void copy_to_shared<4>(const Op&, Context&, LaneMask);
template void copy_to_shared<8>(const Op&, Context&, LaneMask);
template void copy_to_shared<16>(const Op&, Context&, LaneMask);

void add_async_copies(InstructionSet& set) { set["cp"] = decode_copy; }

}  // namespace warpsight::exec
