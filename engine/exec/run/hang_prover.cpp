#include "engine/exec/run/hang_prover.h"

#include <fmt/core.h>

#include "engine/exec/memory/access.h"

namespace warpsight::exec {
namespace {

/// Long enough for a block that is on its way to an SM to arrive.
constexpr u64 looks_before_watching = 16;
constexpr u64 looks_before_suspicion = 4096;
constexpr std::size_t most_states = 4096;
constexpr std::size_t widening = 16;

class Digest {
 public:
  void add(u64 word) {
    value_ = (value_ ^ word) * 0x9e3779b97f4a7c15;
    value_ ^= value_ >> 29;
  }

  /// `bytes` is rounded up to 8.
  void add(const void* data, std::size_t bytes) {
    for (std::size_t at = 0; at < bytes; at += sizeof(u64)) {
      u64 word = 0;
      std::memcpy(&word, static_cast<const std::byte*>(data) + at, sizeof word);
      add(word);
    }
  }

  u64 value() const { return value_; }

 private:
  u64 value_ = 1;
};

u64 state_digest(const Warp& warp) {
  Digest digest;
  const Code& code = warp.block->code();
  for (const u32 word :
       {warp.pc, warp.lanes, warp.live, warp.depth, warp.impatience, warp.clock_reads, static_cast<u32>(warp.state)}) {
    digest.add(word);
  }
  for (u32 i = 0; i < code.predicates; ++i) digest.add(warp.predicates[i]);
  digest.add(warp.registers, code.register_rows * sizeof(Row));
  digest.add(warp.local.data(), warp.local.size() * sizeof(Row));
  digest.add(warp.return_points.data(), warp.return_points.size() * sizeof(Row));
  for (const Path& path : warp.parked)
    digest.add((u64{path.pc} << 32 | path.lanes) ^ static_cast<u64>(path.state) << 60);
  for (const Join& join : warp.joins) digest.add(u64{join.members} << 32 | join.arrived);
  return digest.value();
}

bool is_at_barrier(const Warp& warp) {
  return warp.state == Warp::State::AtBarrier || warp.state == Warp::State::AtClusterBarrier ||
         warp.state == Warp::State::AtWarpgroup || warp.state == Warp::State::AtPrerequisites;
}

std::string polled_place(const DeviceMemory& memory, Address address) {
  if (const Allocation* buffer = memory.find(address)) {
    return fmt::format("{:#x} ({} bytes into {})", address, address - buffer->address, buffer->name);
  }
  if (address >= window_bytes && window_of(address) == Window::Global) return fmt::format("{:#x}", address);
  return fmt::format("shared address {:#x}", static_cast<u32>(address));
}

FaultSite waiting_site(const DeviceMemory& memory, const Warp& warp) {
  const Block& block = *warp.block;
  const unsigned lane = first_lane(warp.lanes != 0 ? warp.lanes : warp.live);
  if (warp.state == Warp::State::AtClusterBarrier)
    return block.site(warp, lane, warp.waits_at, "waits at the cluster's barrier");
  if (warp.state == Warp::State::AtPrerequisites)
    return block.site(warp, lane, warp.waits_at, "waits for the kernel before it to end");
  if (warp.state == Warp::State::AtWarpgroup)
    return block.site(warp, lane, warp.waits_at,
                      "waits for the other warps of its warpgroup, which all must reach a wgmma");
  for (std::size_t name = 0; warp.state == Warp::State::AtBarrier && name < block.barriers.size(); ++name) {
    const Barrier& barrier = block.barriers[name];
    if (!has_lane(barrier.waiting, warp.index)) continue;
    return block.site(warp, lane, warp.waits_at,
                      fmt::format("waits at barrier {}, which {} of {} warps have reached", name, barrier.arrived,
                                  barrier.expected != 0 ? barrier.expected : block.live_warps));
  }
  if (warp.polls_at == nowhere) return block.site(warp, lane, warp.pc, "is in an endless loop");
  return block.site(warp, lane, warp.polls_at, "waits for a change at " + polled_place(memory, warp.polled_address));
}

}  // namespace

std::vector<Warp*> HangProver::live_warps() const {
  std::vector<Warp*> warps;
  for (const auto& context : device_.contexts) {
    for (std::size_t i = 0; context && i < context->blocks().size(); ++i) {
      Block& block = *context->blocks()[i];
      for (Warp& warp : block.warps()) {
        if (block.launch && warp.state != Warp::State::Exited) warps.push_back(&warp);
      }
    }
  }
  // Which object holds an untimed block depends on how many blocks other threads have run.
  const Context* untimed = device_.contexts.back().get();
  const auto first = std::ranges::find(warps, untimed, [](const Warp* warp) { return &warp->block->context(); });
  std::ranges::stable_sort(first, warps.end(), {}, [](const Warp* warp) {
    return std::pair{warp->block->launch->request().id, warp->block->index};
  });
  return warps;
}

void HangProver::restart() {
  device_.memory_changed = true;
  quiet_looks_ = 0;
  watched_.clear();
  proved_ = false;
}

void HangProver::begin_round(std::size_t count) {
  const std::vector<Warp*> warps = live_warps();
  watches_all_ = count >= warps.size();
  watched_.clear();
  for (std::size_t i = 0; i < std::min(count, warps.size()); ++i)
    watched_.push_back({warps[i], warps[i]->steps, warps[i]->steps});
  shared_digest_ = shared_memory_digest();
}

u64 HangProver::shared_memory_digest() const {
  Digest digest;
  const Block* last = nullptr;
  for (const Watched& watched : watched_) {
    const Block* block = watched.warp->block;
    if (std::exchange(last, block) != block) digest.add(block->shared, block->shared_bytes);
  }
  return digest.value();
}

bool HangProver::is_stuck(Watched& watched) {
  Warp& warp = *watched.warp;
  if (!warp.block->transfers.empty()) return false;
  if (watched.repeats || warp.state == Warp::State::Exited) return true;
  if (warp.steps == watched.first_steps) return is_at_barrier(warp);
  if (std::exchange(watched.last_steps, warp.steps) == warp.steps) {
    // It moved and then stopped. If it is blocked now, the round has to begin again to see that it stays so.
    watched.moved_then_blocked = is_at_barrier(warp);
    return false;
  }
  if (watched.states.size() == most_states) watched.states.clear();
  if (watched.states.insert(state_digest(warp)).second) return false;
  if (!warp.diverged() || warp.always_polls) return watched.repeats = true;
  // Its other lanes may be what it waits for, in a way that did not look like polling.
  warp.always_polls = true;
  warp.poll_signature |= 1;
  watched.states.clear();
  return false;
}

void HangProver::look() {
  u64 events = 0;
  for (const auto& context : device_.contexts) events += context ? context->block_events : 0;
  if (std::exchange(block_events_, events) != events) return restart();
  if (++quiet_looks_ < looks_before_watching) return;
  if (quiet_looks_ == looks_before_watching) {
    device_.memory_changed = false;
    return begin_round(1);
  }
  if (device_.memory_changed) return restart();
  if (proved_) return;
  if (watched_.empty() || shared_memory_digest() != shared_digest_) return begin_round(1);
  bool all_stuck = true;
  for (Watched& watched : watched_) all_stuck &= is_stuck(watched);
  if (std::ranges::any_of(watched_, &Watched::moved_then_blocked)) return begin_round(watched_.size());
  if (all_stuck && !watches_all_) return begin_round(watched_.size() * widening);
  proved_ = all_stuck;
}

std::vector<FaultSite> HangProver::waiting_warps() const {
  std::vector<Warp*> warps = live_warps();
  std::stable_partition(warps.begin(), warps.end(), [](const Warp* warp) { return !is_at_barrier(*warp); });
  std::vector<FaultSite> sites;
  for (const Warp* warp : warps) sites.push_back(waiting_site(device_.memory, *warp));
  return sites;
}

std::optional<std::string> HangProver::take_suspicion() {
  if (proved_ || suspected_ || quiet_looks_ == 0 || quiet_looks_ % looks_before_suspicion != 0) return std::nullopt;
  for (const Warp* warp : live_warps()) {
    if (is_at_barrier(*warp) || warp->polls_at == nowhere || !warp->polls_in_vain) continue;
    suspected_ = true;
    FaultSite site = waiting_site(device_.memory, *warp);
    site.cause += ", and memory has long been unchanged; this may be a hang, but it cannot be proved";
    return site.message();
  }
  return std::nullopt;
}

}  // namespace warpsight::exec
