#include "engine/timing/follower.h"

#include <algorithm>

#include "engine/base/bits.h"

namespace warpsight::timing {
namespace {

using SpanKind = log::PipelineSpan::Kind;

std::optional<SpanKind> wait_in(const isa::Instruction& instruction) {
  const bool of_products = instruction.group == isa::Group::AsyncMath;
  if (instruction.kind == isa::Kind::Barrier && !of_products) return SpanKind::BarrierWait;
  if (instruction.kind != isa::Kind::Wait) return {};
  if (of_products) return SpanKind::ProductWait;
  return instruction.group == isa::Group::BulkCopy ? SpanKind::StoreWait : SpanKind::CopyWait;
}

std::uint64_t bytes_moved(const isa::Step& step) {
  std::uint64_t bytes = 0;
  for (const isa::BulkRange& range : step.bulk.ranges) bytes += range.bytes;
  return bytes != 0 ? bytes : step.bulk.bytes;
}

}  // namespace

bool Follower::suits(const DecodedProgram& program) {
  return std::ranges::any_of(program.code, [](const Decoded& decoded) {
    return decoded.mbarrier || decoded.kind == isa::Kind::AsyncCopy || decoded.kind == isa::Kind::BulkCopy ||
           decoded.kind == isa::Kind::AsyncMath;
  });
}

Follower::Follower(const Span& whole, unsigned warps, isa::Block& source, std::vector<Span>& out)
    : whole_(whole), out_(out), warps_(warps) {
  source.report_mbarriers_to(heard_);
}

Follower::Span Follower::span_of(SpanKind kind, std::uint32_t warp, Cycle from) const {
  Span span = whole_;
  span.kind = kind;
  span.warp = warp;
  span.instruction = warp < warps_.size() ? warps_[warp].instruction : log::none;
  span.from = span.begun = from;
  return span;
}

void Follower::record(Span span, Cycle to) {
  span.to = std::max(to, span.from);
  span.begun = std::min(span.begun, span.to);
  if (span.warp < warps_.size()) warps_[span.warp].kinds |= 1U << static_cast<unsigned>(span.kind);
  out_.push_back(span);
}

/// A warp's last hold is still noted when it next issues.
void Follower::record_hold(const Warp& warp, Cycle now) {
  const std::uint32_t previous = warps_[warp.in_block].instruction;
  if (previous == log::none || warp.hold_until <= warp.last_issue + 1) return;
  if (const std::optional<SpanKind> kind = wait_in(warp.program->instructions[previous]))
    record(span_of(*kind, warp.in_block, warp.last_issue + 1), std::min(warp.hold_until, now));
}

void Follower::issues(const Warp& warp, Cycle now) {
  catch_up();
  record_hold(warp, now);
  warps_[warp.in_block].instruction = warp.instruction;
  heard_.now = now;
}

void Follower::starts(const Warp& warp, OperationIndex id, const Operation& operation, const isa::Step& step) {
  const isa::Kind kind = warp.code[warp.instruction].kind;
  Span span =
      span_of(kind == isa::Kind::AsyncMath ? SpanKind::Products : SpanKind::CopyGroup, warp.in_block, operation.issued);
  span.number = operation.group_number;
  if (kind == isa::Kind::BulkCopy) {
    if (step.bulk.route == isa::BulkCopy::Route::Prefetch) return;
    span.kind = step.bulk.route == isa::BulkCopy::Route::Load ? SpanKind::BulkLoad : SpanKind::BulkStore;
    span.bytes = bytes_moved(step);
    flights_.push_back({span, {id}});
    return;
  }
  if (kind == isa::Kind::AsyncMath) span.begun = never;
  auto group = std::ranges::find_if(flights_, [&](const Flight& one) {
    return one.span.kind == span.kind && one.span.warp == span.warp && one.span.number == span.number;
  });
  if (group == flights_.end()) group = flights_.insert(group, {span, {}});
  const std::uint64_t bytes = kind == isa::Kind::AsyncCopy ? step.access.bytes * count_bits(step.access.lanes) : 0;
  group->span.bytes += bytes;
  warps_[warp.in_block].copied += bytes;
  group->operations.push_back(id);
}

void Follower::product_begins(Cycle cycle) {
  if (flights_.back().span.begun == never) flights_.back().span.begun = cycle;
}

void Follower::ends(const Warp& warp, OperationIndex id, const Operation& operation, Cycle now) {
  if (!operation.group && operation.completion == 0 && operation.path != Operation::Path::Bulk) return;
  catch_up();
  heard_.now = now;
  const auto target = targets_.extract(operation.completion);
  const auto flight = std::ranges::find_if(flights_, [&](Flight& one) { return std::erase(one.operations, id) != 0; });
  if (flight != flights_.end()) {
    if (target) flight->span.barrier = target.mapped();
    if (!flight->operations.empty()) return;
    record(flight->span, now);
    flights_.erase(flight);
  } else if (target) {  // `cp.async.mbarrier.arrive`, once the copies before it have ended.
    Span arrival = span_of(SpanKind::Arrival, warp.in_block, now);
    arrival.instruction = operation.origin.instruction;
    arrival.barrier = target.mapped();
    record(arrival, now);
  }
}

Follower::Span* Follower::signalled_phase(std::uint32_t barrier, Cycle now) {
  const auto found = phases_.find(barrier);
  if (found == phases_.end()) return nullptr;
  found->second.begun = std::min(found->second.begun, now);
  return &found->second;
}

void Follower::hear(const isa::MbarrierLog::Event& event) {
  using Heard = isa::MbarrierLog::Event::Kind;
  const auto at_barrier = [&](SpanKind kind, std::uint32_t warp) {
    Span span = span_of(kind, warp, event.cycle);
    span.barrier = event.offset;
    return span;
  };
  std::optional<Span>& wait = warps_[event.warp].phase_wait;
  switch (event.kind) {
    case Heard::Initialized:
    case Heard::Completed: {
      Span next = at_barrier(SpanKind::Phase, log::none);
      next.begun = never;
      if (event.kind == Heard::Completed && phases_.contains(event.offset)) {
        record(phases_[event.offset], event.cycle);
        next.number = phases_[event.offset].number + 1;
      }
      phases_[event.offset] = next;
      return;
    }
    case Heard::Arrived:
      if (Span* phase = signalled_phase(event.offset, event.cycle)) phase->bytes += event.bytes;
      [[fallthrough]];
    case Heard::ArrivedAtOtherBlock:
      // Each lane reports its own.
      if (last_arrival_.warp != event.warp || last_arrival_.from != event.cycle ||
          last_arrival_.barrier != event.offset)
        record(last_arrival_ = at_barrier(SpanKind::Arrival, event.warp), event.cycle);
      return;
    case Heard::Attached:
      targets_[event.completion] = event.offset;
      // A bulk copy's bytes are announced by an arrival.
      if (Span* phase = signalled_phase(event.offset, event.cycle); phase != nullptr && event.bytes == 0)
        phase->bytes += std::exchange(warps_[event.warp].copied, 0);
      return;
    case Heard::Refused:
      if (wait && wait->barrier == event.offset) return;
      if (wait) record(*wait, event.cycle);
      wait = at_barrier(SpanKind::PhaseWait, event.warp);
      return;
    case Heard::Passed:
      if (wait) record(*wait, event.cycle);
      wait.reset();
  }
}

void Follower::catch_up() {
  for (const isa::MbarrierLog::Event& event : heard_.events) hear(event);
  heard_.events.clear();
}

void Follower::end(Cycle now) {
  catch_up();
  for (std::uint32_t warp = 0; warp < warps_.size(); ++warp) {
    Span span = span_of(SpanKind::Warp, warp, whole_.from);
    span.instruction = log::none;
    span.number = warps_[warp].kinds;
    record(span, now);
  }
}

}  // namespace warpsight::timing
