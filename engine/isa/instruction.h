#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/eviction.h"
#include "engine/base/units.h"

namespace warpsight::isa {

/// What an instruction asks of the machine besides an issue slot and its execution unit.
enum class Kind : std::uint8_t {
  Compute,    ///< Registers to registers, with its unit's latency.
  Control,    ///< May change the path: branch, call, return, reconvergence, exit.
  Barrier,    ///< May wait for other warps.
  Load,       ///< The memory kinds report their addresses in Step::access.
  Store,      ///<
  Atomic,     ///< Returns a value.
  Reduction,  ///< An atomic whose result is unused.
  Prefetch,   ///<
  Texture,    ///< Texture and surface reads.
  AsyncCopy,  ///< `cp.async`: reads global memory, writes no register, and joins the open group.
  BulkCopy,   ///< `cp.async.bulk`: moves Step::bulk through the SM's copy engine.
  AsyncMath,  ///< `wgmma`: occupies its unit for `count` intervals, and joins the open group.
  Commit,     ///< Closes the open group of `group`.
  Wait,       ///< Waits until at most `count` closed groups of `group` are unfinished.
  Fence,      ///< Waits for the warp's earlier accesses to be visible in `scope`.
  Sleep,      ///< Waits for Step::sleep_cycles.
};

enum class Space : std::uint8_t { None, Global, Shared, Local, Constant, RemoteShared, Generic };
enum class Scope : std::uint8_t { Block, Cluster, Device };
enum class Group : std::uint8_t { AsyncCopy, BulkCopy, AsyncMath };

enum class Caching : std::uint8_t {
  Normal,
  BypassL1,   ///< `.cg`, `.cv`, volatile, and relaxed or acquire beyond the block.
  Streaming,  ///< `.cs`, `.lu`, `L1::evict_first`, `L1::no_allocate`.
  Lasting,    ///< `L1::evict_last`.
};

/// What an access asks of L2, besides its data.
struct L2Advice {
  Eviction eviction = Eviction::Unchanged;
  std::uint8_t fetch_sectors = 0;  ///< If not 0, a miss brings in so many aligned sectors, as with `.L2::256B`.
  bool has_policy = false;         ///< Step::policy gives the priority.
};

/// A name for the scoreboard: general, predicate and uniform registers share one dense numbering.
using Register = std::uint16_t;

/// One machine instruction as the timing model sees it.
struct Instruction {
  /// As the disassembler spells it, such as "IMAD.WIDE". The configuration assigns it to an execution unit, by the
  /// longest prefix of whole dot-separated parts that any unit lists.
  std::string opcode;
  Kind kind = Kind::Compute;
  Space space = Space::None;
  Caching caching = Caching::Normal;
  L2Advice advice;
  Scope scope = Scope::Block;
  Group group = Group::AsyncCopy;
  bool taken = false;    ///< A branch that goes on with the next instruction, because what it jumps over is left out.
  bool commits = false;  ///< A Wait that first closes the open group.
  std::uint16_t count = 0;
  std::uint16_t operand_bytes = 0;  ///< AsyncMath: what the whole warpgroup reads from shared memory.
  std::uint16_t flops = 0;          ///< Floating-point operations for each active lane.
  std::vector<Register> reads;      ///< Every register read, the guard and both halves of a pair too.
  std::vector<Register> writes;     ///< Likewise.
  std::vector<Register> operands;   ///< Those of `reads` that take a port of the general register file.
  std::optional<Register> guard;    ///< Also in `reads`. A guard is needed earlier in the pipeline than an operand.
};

/// Whatever its type, a `wgmma` takes 32 bytes of each of A's 64 rows, and of each column of B; a sparse one 64 of B's.
constexpr std::uint16_t product_operand_bytes(unsigned columns, bool sparse, bool a_in_registers) {
  return static_cast<std::uint16_t>(32 * (columns * (sparse ? 2 : 1) + (a_in_registers ? 0 : 64)));
}

inline constexpr Bytes instruction_bytes = 16;

/// A kernel with every function that it may call. An instruction is known by its index, and execution begins at 0.
struct Program {
  std::vector<Instruction> instructions;
  std::uint32_t scoreboard_registers = 0;  ///< Every Register is below this.
  Address code_address = 0;                ///< Where instruction 0 is fetched from; differs between programs.
};

}  // namespace warpsight::isa
