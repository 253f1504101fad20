#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/exec/address_map.h"
#include "engine/exec/code/code.h"
#include "engine/exec/fault.h"
#include "engine/exec/state/barriers.h"
#include "engine/exec/state/reporter.h"
#include "engine/exec/state/window_log.h"
#include "engine/isa/grid.h"

namespace warpsight::exec {

class Block;
class Draft;
struct DeviceState;
class RunningLaunch;
class Trail;

/// Lets paths that stand at different instructions take part in one collective. Each handler is called twice: first to
/// leave its lanes' values here, then, with `gathered`, to compute its result.
struct Rendezvous {
  std::array<Row, 2> values{};
  LaneMask votes = 0;
  LaneMask lanes = 0;
  bool gathered = false;
};

/// Thrown by Context::fail, and caught where the instruction was begun.
struct WarpFaulted {};

struct Warning {
  const Op* op = nullptr;
  std::string text;
};

/// The extent of an allocation or of a writable mapping, remembered so that most accesses need no search.
struct Bounds {
  Address begin = 0, end = 0;
  Address shift = 0;  ///< What makes its addresses physical.
};

/// The registered host memory that an instruction has just fetched, which serves its other lanes too.
struct HostFetch {
  const Op* op = nullptr;
  const Warp* warp = nullptr;
  Cycle cycle = 0;
  u32 steps = 0;
  Address begin = 0, end = 0;

  bool operator==(const HostFetch&) const = default;
};

/// What handlers work on: one SM's view of the machine, and the warp that it is running. Only that SM's host thread
/// uses it within a window.
class alignas(64) Context {
 public:
  /// `index` is its place in DeviceState::contexts.
  Context(DeviceState& owner, unsigned index, bool is_direct);
  ~Context();

  u32* row(Ref ref) const { return reinterpret_cast<u32*>(banks_[ref % bank_count] + ref / bank_count * bank_count); }
  LaneMask predicate(Ref ref) const { return predicates_[ref / 2] ^ (0U - ref % 2); }
  /// A negated target gets the opposite.
  void set_predicate(Ref ref, LaneMask lanes, LaneMask values) const {
    LaneMask& stored = predicates_[ref / 2];
    stored = (stored & ~lanes) | ((values ^ (0U - ref % 2)) & lanes);
  }
  u64 pair(Ref ref, unsigned lane) const { return row(ref)[lane] | u64{row(ref)[warp_size + lane]} << 32; }

  /// Makes `entered` the warp that operands refer to. Defined in block.h.
  inline void enter(Warp& entered);

  /// Runs the operations of the instructions [first, last) for the warp's running path.
  void run(u32 first, u32 last) {
    if (warp->following != ObservedBlock::Following::No) [[unlikely]]
      return run_followed(first, last);
    const LaneMask path = warp->lanes;
    const Op* const end = code->ops.data() + code->instructions[last].first_op;
    for (const Op* op = code->ops.data() + code->instructions[first].first_op; op != end; ++op) {
      if (const LaneMask lanes = path & predicate(op->guard)) op->run(*op, *this, lanes);
    }
    pass_on_gathered();
  }
  /// Call it after running a handler in any other way.
  void pass_on_gathered() const {
    if (has_gathered) [[unlikely]]
      reporter->flush();
  }

  /// Makes the warp wait, and runs `op` again for `lanes` at the window's edge, with `direct` set. For the rare
  /// instructions that cannot be finished without seeing what other SMs have done.
  void replay_at_edge(const Op& op, LaneMask lanes);
  /// There is something here for the next edge.
  void ask_for_edge() {
    if (!asked_for_edge) first_request_for_edge();
  }

  /// The warp read `address` as a loop that waits for another thread would: by a volatile load or an atomic, say.
  void note_poll(const Op& op, Address address) const {
    warp->poll_signature = (warp->poll_signature * 31 + static_cast<u32>(address)) | 1;
    warp->polls_at = op.instruction;
    warp->polled_address = address;
    warp->polls_global |= address >= window_bytes && address - shared_window >= 2 * window_bytes;
  }

  /// Sets `draft`, `trail` and `tentative`.
  void watch(Draft* new_draft, Trail* new_trail, bool is_tentative) {
    draft = new_draft;
    trail = new_trail;
    tentative = is_tentative;
    watched = reporter || draft != nullptr || trail != nullptr;
  }
  /// Comes before whatever cannot be taken back. It throws WarpFaulted, with no fault, if that must be possible.
  void require_commitment() const {
    if (tentative) throw WarpFaulted{};
  }

  [[noreturn]] void fail(const Op& op, unsigned lane, FaultKind kind, std::string cause,
                         std::optional<Address> address = {});
  /// Once for each operation.
  void warn(const Op& op, LaneMask lanes, std::string cause);
  /// Like ReportList::add.
  Report* add_report(const Report::Key& key);
  void forget_warnings() { warned_.clear(); }
  void warn_like(const Context& other) { warned_ = other.warned_; }

  /// The allocation that holds `address`; empty if there is none. `op` most likely uses the same one as last time.
  const Bounds& bounds(const Op& op, Address address) {
    Bounds& remembered = bounds_[op.instruction % bounds_.size()];
    if (address < remembered.begin || address >= remembered.end) remembered = find_bounds(address);
    return remembered;
  }
  void forget_bounds() { bounds_.fill({}); }
  std::byte* host(Address address) const { return device_memory_ + (address - device_base); }

  Block& take_block();
  void give_back(Block& ended) { free_blocks_.push_back(&ended); }
  const std::vector<std::unique_ptr<Block>>& blocks() const { return blocks_; }

 private:
  std::array<std::byte*, bank_count> banks_{};
  LaneMask* predicates_ = nullptr;

 public:
  Warp* warp = nullptr;
  Block* block = nullptr;
  const Code* code = nullptr;
  isa::Step* step = nullptr;
  Cycle now = 0;
  DeviceState& device;
  /// Nothing else runs, so global effects take place at once: at an edge, and in a run with no timing.
  bool direct;
  bool asked_for_edge = false;
  bool spinning = false;      ///< The warp polls in vain; a run with no timing should turn to another.
  bool watched = false;       ///< It has a reporter, a draft or a trail.
  bool has_gathered = false;  ///< The reporter holds accesses that it has not passed on.
  bool tentative = false;     ///< What it does may be thrown away.
  Draft* draft = nullptr;     ///< Takes the place of global memory while blocks run ahead of their turn.
  Trail* trail = nullptr;     ///< Of an untimed launch that is tracked.
  Rendezvous* rendezvous = nullptr;
  std::unique_ptr<Reporter> reporter;  ///< Null unless the machine has an ExecObserver.
  WindowLog log;

  u64 block_events = 0;  ///< Starts and ends, which show progress.
  std::vector<ClusterEvent> cluster_events;
  std::vector<ClusterSignal> cluster_signals;
  std::vector<Block*> suspended_blocks;
  std::vector<Warning> warnings;
  ReportList reports;
  std::optional<Fault> fault;
  std::vector<isa::BulkRange> bulk_ranges;
  HostFetch last_fetch;
  isa::Step untimed_step;  ///< Where reports go when no timing model asks for them.

 private:
  void run_followed(u32 first, u32 last);
  void first_request_for_edge();
  Bounds find_bounds(Address address) const;

  std::byte* device_memory_;
  unsigned index_;
  std::array<Bounds, 64> bounds_{};
  std::vector<const Op*> warned_;
  std::vector<std::unique_ptr<Block>> blocks_;
  std::vector<Block*> free_blocks_;
  std::array<Row, scratch_rows> scratch_{};
};

}  // namespace warpsight::exec
