#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/api/tally.h"
#include "engine/isa/grid.h"
#include "engine/timing/sm/decoded.h"
#include "engine/timing/sm/stall.h"

namespace warpsight::timing {

inline constexpr unsigned instructions_in_line = config::line_bytes / isa::instruction_bytes;

/// A resident warp. After each issue it waits for three things in turn, any of which may be over already: fixed
/// latencies (`wait`), a hold (a branch, a barrier, a fence), and a dependence (a result, or its next instruction).
/// Then it is ready. The time in each is counted when something changes, not cycle by cycle.
struct alignas(64) Warp {
  /// What ends a wait whose end is not known.
  enum class Blocked : std::uint8_t { No, Result, Fetch, Source, Fence, Group, CopyQueue, Exit, Fault };
  static constexpr std::uint32_t no_writer = log::none, no_line = log::none;

  void move_to(const isa::Position& position) {
    instruction = position.instruction;
    lanes = position.lanes;
    lane_count = static_cast<std::uint16_t>(count_bits(lanes));
    executed_ahead = position.executed_ahead;
  }

  /// For the instruction `index`, which is `decoded`.
  [[gnu::always_inline]] void mark_results(const Decoded& decoded, std::uint32_t index, Mark mark) {
    Mark* const marks = scoreboard;
    marks[decoded.writes[0]] = marks[decoded.writes[1]] = mark;
    if (decoded.has_more_registers) [[unlikely]] {
      for (const isa::Register written : program->instructions[index].writes) marks[written] = mark;
    }
    marks[spare] = {};
  }

  const Decoded* code = nullptr;
  Mark* scoreboard = nullptr;
  std::uint32_t instruction = 0;
  std::uint32_t executed_ahead = 0;
  LaneMask lanes = 0;
  std::uint32_t fetched_line = 0;  ///< Of the program; that line is in the warp's own buffer.
  Cycle counted_until = 0;
  Cycle wait_until = 0, hold_until = 0, dependence_until = 0;

  std::uint32_t gate_busy_when_ready = 0;
  std::uint32_t writer = no_writer;  ///< The instruction that `dependence_until` waits for.
  std::uint32_t operations = 0;      ///< That have not finished.
  std::uint32_t queued_writes = 0;
  std::uint32_t unacknowledged_writes = 0;  ///< Outlives the warp: a block does not wait for them.
  KernelSlot kernel = 0;
  std::uint16_t slot = 0;
  std::uint16_t lane_count = 0;
  Stall hold = Stall::Wait, dependence = Stall::Wait;
  Blocked blocked = Blocked::No;
  bool has_parameters = false;
  GateId gate = mio_gate;
  std::uint8_t sub_core = 0, id = 0;
  std::uint8_t in_block = 0;
  std::uint8_t block = 0;
  bool is_awaited = false;  ///< The waits of its block are charged to it.
  isa::Register spare = 0;  ///< Fills the unused places of Decoded, and is always ready.
  bool is_ideal = false;    ///< Its launch has an IdealPlan.
  Cycle last_issue = 0;
  isa::Block* source = nullptr;
  const isa::Program* program = nullptr;
};

static_assert(sizeof(Warp) == 128, "each further line of the host's cache slows every run");

/// What few warps need, kept apart from what every issue touches.
struct WarpExtras {
  struct InGroup {
    isa::Group group;
    std::uint32_t number;
    Cycle issued;
  };

  /// What an IdealPlan leaves of an instruction: all, its issue and its traffic, or nothing.
  enum class Fate : std::uint8_t { Awaited, Hidden, Skipped };

  std::array<std::uint32_t, 3> open_group{};  ///< By isa::Group.
  std::vector<InGroup> unfinished;            ///< Oldest first.
  std::vector<std::uint32_t> arrivals;        ///< Operations that end once the copies before them have.
  std::vector<Cycle> product_ends;            ///< When its queued `wgmma` products leave the tensor core.
  std::uint32_t waiting_in = 0;               ///< The fence or group wait that blocks it.

  Fate fate = Fate::Awaited;  ///< Of its next instruction.
  double round = 0;           ///< From 0 to 1; see Sm::choose_fate.
  std::uint64_t ideal_instructions = 0;
};

}  // namespace warpsight::timing
