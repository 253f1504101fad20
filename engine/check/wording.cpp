#include "engine/check/wording.h"

#include <fmt/core.h>

#include "engine/exec/memory/stray.h"
#include "support/demangle.h"

namespace warpsight::check {
namespace {

std::string_view engine_name(Engine engine) {
  constexpr std::array<std::string_view, 5> names{"thread", "cp.async", "bulk copy", "wgmma", "st.async"};
  return names[static_cast<unsigned>(engine)];
}

std::string_view how_to_wait(const Party& party) {
  const u32 members = party.launch.shape().warps_per_block() * static_cast<u32>(party.launch.shape().cluster.volume());
  switch (party.actor.strand / members) {
    case BlockOrder::Copies: return "cp.async.commit_group and cp.async.wait_group";
    case BlockOrder::BulkReads: return "cp.async.bulk.commit_group and cp.async.bulk.wait_group.read";
    case BlockOrder::BulkWrites: return "cp.async.bulk.commit_group and cp.async.bulk.wait_group, with no .read";
    case BlockOrder::Products: return "wgmma.commit_group and wgmma.wait_group";
    default: return "the phase of its mbarrier";
  }
}

void describe_async(exec::Report& report, const Party& present, const Party& earlier, const Spot& spot) {
  const Party& slow = earlier.use().engine != Engine::Thread ? earlier : present;
  const std::string_view name = engine_name(slow.use().engine);
  report.title = slow.actor.verb == Verb::Load
                     ? fmt::format("{} is changed while a {} may be reading it", spot.buffer, name)
                     : fmt::format("{} is used while a {} may be writing it", spot.buffer, name);
  report.remedy = fmt::format(
      "if the {0} is meant to come first, wait for it by {1}, and have other threads pass a barrier after that wait; "
      "if "
      "it is meant to come second, put a barrier before it",
      name, how_to_wait(slow));
}

void describe_race(exec::Report& report, const Party& present, const Party& earlier, Space space, const Spot& spot,
                   bool was_seen) {
  const Doer one = present.doer(), other = earlier.doer();
  const bool same_cluster = present.cluster == earlier.cluster;
  const bool same_warp = same_cluster && present.actor.member == earlier.actor.member;
  const std::string_view memory = !is_shared(space)                                    ? "global"
                                  : one.block == other.block && space == Space::Shared ? "shared"
                                                                                       : "distributed shared";
  report.title = fmt::format("a race on {}, in {} memory", spot.buffer, memory);
  if (present.actor.reach != Reach::None && earlier.actor.reach != Reach::None) {
    report.remedy = "give both a scope that holds both threads, as atomicAdd has and atomicAdd_block has not";
  } else if (was_seen) {
    report.remedy = "after reading the flag, call __threadfence(), or read the flag with acquire order";
  } else {
    const std::string_view order =
        same_warp                  ? "put __syncwarp() between them, since a warp's lanes need not run in step"
        : one.block == other.block ? "put __syncthreads() between them"
        : same_cluster             ? "put cluster.sync() between them"
                       : "put them in different launches, or pass a flag with __threadfence() on both sides";
    report.remedy = fmt::format("{}; or, if both update one value, use an atomic", order);
  }
}

}  // namespace

Spot spot_at(const DeviceCheck& device, const lower::Program* program, Space space, Address address) {
  std::string name = is_shared(space) ? "shared memory" : space == Space::Local ? "local memory" : "global memory";
  if (is_shared(space)) {
    if (const lower::SharedArray* array = exec::shared_array_at(*program, address)) {
      name = exec::name_of(*array);
      address -= array->offset;
    }
  } else if (const exec::Allocation* buffer = device.machine->memory().find(address)) {
    name = demangle(buffer->name);
    address -= buffer->address;
  }
  return {name, fmt::format("{}+{}", name, address)};
}

std::string access_text(Engine engine, Verb verb, u32 bytes, const std::string& where) {
  const auto by_verb = [&](std::string_view load, std::string_view store, std::string_view atomic) {
    return verb == Verb::Load ? load : verb == Verb::Store ? store : atomic;
  };
  if (engine != Engine::Thread)
    return fmt::format("{} {} {}", engine_name(engine), by_verb("reading", "writing", "updating"), where);
  return fmt::format("{}{} {}", bytes != 0 ? fmt::format("{}-byte ", bytes) : "",
                     by_verb("load from", "store to", "atomic on"), where);
}

Doer Party::doer() const {
  const u32 warps = launch.shape().warps_per_block();
  return {cluster * launch.shape().cluster.volume() + actor.member / warps, actor.member % warps * warp_size + lane,
          actor.instruction};
}

exec::Culprit Party::culprit(const Spot& spot) const {
  const Doer who = doer();
  return launch.culprit(access_text(use().engine, actor.verb, actor.lane_bytes, spot.text), who.block, who.thread,
                        who.instruction);
}

exec::Report::Key conflict_key(const Options& options, const Party& present, const Party& earlier, Space space) {
  const bool is_async =
      earlier.use().engine != Engine::Thread || (options.async && present.use().engine != Engine::Thread);
  return {&present.launch != &earlier.launch ? "streams"
          : is_async                         ? "async"
                                             : "races",
          is_shared(space) ? "shared" : "global", present.launch.id(), present.actor.instruction,
          earlier.actor.instruction};
}

void describe_conflict(exec::Report& report, const Party& present, const Party& earlier, Space space, const Spot& spot,
                       bool was_seen) {
  report.buffer = spot.buffer;
  report.culprits = {present.culprit(spot), earlier.culprit(spot)};
  if (report.key.check == "races") return describe_race(report, present, earlier, space, spot, was_seen);
  if (report.key.check == "async") return describe_async(report, present, earlier, spot);
  describe_unordered_work(report, spot);
  report.culprits[0].what += fmt::format(" in stream {}", present.launch.stream());
  report.culprits[1].what += fmt::format(" in stream {}", earlier.launch.stream());
  if (present.launch.follows(earlier.launch, true) || earlier.launch.follows(present.launch, true))
    report.remedy =
        "the later launch may start early, so call cudaGridDependencySynchronize() in it before this access";
}

void describe_unordered_work(exec::Report& report, const Spot& spot) {
  report.buffer = spot.buffer;
  report.title = fmt::format("two operations use {} with nothing to order them", spot.buffer);
  report.remedy =
      "record an event after the first and call cudaStreamWaitEvent before the second, or put both in one stream";
}

exec::Culprit transfer_culprit(const Transfer& transfer, bool writes, const Spot& spot) {
  return {fmt::format("{}, which {} {}", transfer.what, writes ? "changes" : "reads", spot.text)};
}

}  // namespace warpsight::check
