#pragma once

#include <cstdint>
#include <optional>

#include "engine/api/tally.h"
#include "engine/isa/instruction.h"
#include "engine/timing/sm/decoded.h"

namespace warpsight::timing {

/// An issued instruction whose end is not known at issue.
struct alignas(64) Operation {
  enum class Path : std::uint8_t {
    OnChip,  ///< Shared memory, shuffles and the like: no lines.
    Global,
    Local,
    Texture,
    Bulk,
  };
  enum class Action : std::uint8_t { Read, Write, Atomic, Reduce, Prefetch };

  Origin origin;
  Cycle issued = 0;
  Cycle ready = 0;            ///< The latest time so far at which a part of its data is there.
  Cycles latency = 0;         ///< From then to its result.
  Cycles passes = 0;          ///< The least time for which it holds the queue's head.
  std::uint32_t lines = 0;    ///< Still to be looked up.
  std::uint32_t awaited = 0;  ///< Replies that it needs, and one more while it is queued.
  Path path = Path::OnChip;
  Action action = Action::Read;
  isa::Caching caching = isa::Caching::Normal;
  GateId gate = mio_gate;
  bool multicast : 1 = false;
  bool real : 1 = false;       ///< An atomic on floating-point numbers.
  bool unawaited : 1 = false;  ///< An IdealPlan lets its result be used at once.
  std::uint8_t returns = 0;    ///< A shared load's passes, but for bank conflicts; each sends a register's worth back.

  std::optional<isa::Group> group;
  std::uint32_t group_number = 0;
  std::uint32_t completion = 0;  ///< See isa::Step.

  bool is_atomic() const { return action == Action::Atomic || action == Action::Reduce; }
  bool writes() const { return action == Action::Write || is_atomic(); }
};

static_assert(sizeof(Operation) == 64, "each further line of the host's cache slows every run");

using OperationIndex = std::uint32_t;

/// How the memory pipeline tells the SM of progress. Calls come in order of time.
class OperationListener {
 public:
  virtual void left_queue(const Operation& operation, Cycle now) = 0;
  virtual void left_copy_queue(Cycle now) = 0;
  /// Its result is usable from `ready`, which is not before `now`. The listener removes it from the table.
  virtual void finished(OperationIndex id, Cycle ready, Cycle now) = 0;
  virtual void write_sent(unsigned warp) = 0;
  virtual void write_acknowledged(unsigned warp, Cycle now) = 0;

 protected:
  ~OperationListener() = default;
};

}  // namespace warpsight::timing
