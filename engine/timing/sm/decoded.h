#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/config/gpu_config.h"
#include "engine/isa/instruction.h"
#include "engine/timing/sm/mark.h"
#include "engine/timing/sm/stall.h"

namespace warpsight::timing {

/// A sub-core's ways into the rest of the SM: its share of the two memory queues, then one for each pipe.
enum GateId : std::uint8_t { mio_gate, lg_gate, first_pipe_gate };
inline constexpr unsigned most_gates = first_pipe_gate + config::max_units;

/// An instruction with all that the issue stage needs in one place.
struct alignas(64) Decoded {
  /// Most instructions name few registers, so these are checked without a loop. Unused places name a spare register.
  std::array<isa::Register, 4> reads{};
  std::array<isa::Register, 2> writes{};
  isa::Register guard = 0;
  std::uint16_t flops = 0;
  Mark result;  ///< If it were issued in cycle 0, and took `latency`.
  Cycles latency = 0, interval = 0;
  Cycles gate_interval = 0;  ///< Before another warp can follow it; `interval` is for its own warp.
  isa::Kind kind = isa::Kind::Compute;
  GateId gate = mio_gate;
  Stall throttle = Stall::MioThrottle;  ///< What a wait at that gate counts as.
  std::uint8_t unit = 0;
  bool has_more_registers : 1 = false;  ///< Than fit here.
  bool simple : 1 = false;              ///< Only takes its pipe, and gives its result after `latency`.
  bool variable_latency : 1 = false;
  bool matrix : 1 = false;
  bool merges_lanes : 1 = false;  ///< A shared atomic that counts the lanes on each word in one pass.
  bool real : 1 = false;          ///< An atomic on floating-point numbers.
  bool redirects : 1 = false;     ///< Costs as much as a taken branch, wherever the warp goes on.
  bool mbarrier : 1 = false;
  bool lowers_clock : 1 = false;    ///< A matrix instruction, unless it is in double precision.
  bool collected : 1 = false;       ///< It waits for its operands in a collector.
  std::uint8_t port_registers = 0;  ///< Results that have to wait for a register port while a `wgmma` runs.
  std::uint32_t read_ticks = 0;     ///< For which its operands keep the register file's ports.
  std::uint32_t write_ticks = 0;    ///< For which its results keep the register file's write port.
  std::uint32_t issue_ticks = 0;    ///< For which it keeps the sub-core from issuing, beyond its own cycle.
  Cycles queue_interval = 0;        ///< If not 0, it passes through the memory queue.
  std::uint8_t register_reads = 0, register_writes = 0;
};

static_assert(sizeof(Decoded) == 64, "each further line of the host's cache slows every run");

struct DecodedProgram {
  const isa::Program* source = nullptr;
  std::vector<Decoded> code;
  std::vector<std::uint32_t> reused;  ///< By instruction: see reused_operands.
  std::uint32_t registers = 0;        ///< With the spare one, which is the last.
};

/// Assigns opcodes to the configuration's execution units.
class Decoder {
 public:
  explicit Decoder(const config::GpuConfig& config);

  /// Throws InputError if no unit lists an opcode.
  DecodedProgram decode(const isa::Program& program) const;

 private:
  const config::SmConfig& sm_;
  std::vector<GateId> gates_;
};

}  // namespace warpsight::timing
