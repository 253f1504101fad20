#include "engine/timing/sm/decoded.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <string>

#include "engine/base/port.h"
#include "engine/config/units.h"
#include "engine/timing/sm/register_file.h"

namespace warpsight::timing {
namespace {

bool accesses_memory(isa::Kind kind) { return kind >= isa::Kind::Load && kind <= isa::Kind::BulkCopy; }

std::uint8_t saturated(std::size_t count) { return static_cast<std::uint8_t>(std::min<std::size_t>(count, UINT8_MAX)); }

template <std::size_t N>
bool copy_registers(const std::vector<isa::Register>& from, std::array<isa::Register, N>& to, isa::Register spare) {
  to.fill(spare);
  std::copy_n(from.begin(), std::min(from.size(), N), to.begin());
  return from.size() <= N;
}

}  // namespace

Decoder::Decoder(const config::GpuConfig& config) : sm_(config.sm) {
  for (const config::UnitConfig& unit : sm_.units) {
    const std::string& pipe = unit.pipe.empty() ? unit.name : unit.pipe;
    const auto owner =
        std::find_if(sm_.units.begin(), sm_.units.end(), [&](const auto& other) { return other.name == pipe; });
    gates_.push_back(static_cast<GateId>(first_pipe_gate + (owner - sm_.units.begin())));
  }
}

DecodedProgram Decoder::decode(const isa::Program& program) const {
  const auto spare = static_cast<isa::Register>(program.scoreboard_registers);
  DecodedProgram decoded{&program, {}, {}, program.scoreboard_registers + 1};
  std::map<std::string_view, unsigned> known;
  for (const isa::Instruction& instruction : program.instructions) {
    const auto [entry, is_new] = known.try_emplace(instruction.opcode);
    if (is_new) {
      const std::optional<unsigned> found = config::unit_of(sm_.units, instruction.opcode);
      if (!found) throw InputError(config::unknown_opcode_message(instruction.opcode));
      entry->second = *found;
    }
    const config::UnitConfig& unit = sm_.units[entry->second];

    Decoded& one = decoded.code.emplace_back();
    const bool reads_fit = copy_registers(instruction.reads, one.reads, spare);
    const bool writes_fit = copy_registers(instruction.writes, one.writes, spare);
    one.has_more_registers = !reads_fit || !writes_fit;
    one.guard = instruction.guard.value_or(spare);
    one.flops = instruction.flops;
    one.latency = unit.latency;
    one.result = {unit.latency, unit.variable_latency ? Mark::Wait::Short : Mark::Wait::Fixed,
                  static_cast<std::uint32_t>(decoded.code.size() - 1)};
    one.interval = unit.interval;
    one.kind = instruction.kind;
    one.unit = static_cast<std::uint8_t>(entry->second);
    one.variable_latency = unit.variable_latency;
    one.matrix = instruction.opcode.find("MMA") < instruction.opcode.find('.');
    one.lowers_clock =
        one.matrix && !instruction.opcode.starts_with("DMMA") && !instruction.opcode.starts_with("HFMA2");
    one.merges_lanes = instruction.opcode.find(".POPC") != std::string::npos;
    one.real =
        instruction.opcode.find(".F") != std::string::npos || instruction.opcode.find(".BF") != std::string::npos;
    one.redirects = instruction.taken || instruction.opcode.starts_with("BSYNC");

    const bool memory = accesses_memory(instruction.kind) && instruction.space != isa::Space::Constant;
    const bool on_chip = instruction.space == isa::Space::Shared || instruction.space == isa::Space::RemoteShared;
    one.queue_interval = memory ? std::max<Cycles>(unit.shared_interval, 1) : unit.shared_interval;
    one.gate = one.queue_interval == 0 ? gates_[one.unit] : memory && !on_chip ? lg_gate : mio_gate;
    // The card reaches units with a variable latency through its MIO queue.
    const bool by_mio =
        one.gate == mio_gate || (one.gate != lg_gate && sm_.units[one.gate - first_pipe_gate].variable_latency);
    one.throttle = by_mio ? Stall::MioThrottle : one.gate == lg_gate ? Stall::LgThrottle : Stall::MathPipeThrottle;
    // Where the memory queue sets the pace for the whole SM, a sub-core may catch up on a turn that it missed.
    one.gate_interval =
        unit.interval > unit.shared_interval * sm_.schedulers ? unit.interval : ceil_div(unit.interval, Cycles{2});
    if (memory) {
      const double bytes = static_cast<double>(instruction.operands.size() * register_bytes);
      one.gate_interval = std::max(one.gate_interval, static_cast<Cycles>(std::ceil(bytes / sm_.queue_bytes)));
      one.interval = std::max(one.interval, one.gate_interval);
    }
    one.issue_ticks = static_cast<std::uint32_t>(ticks_of(unit.extra_issue_cycles));
    const unsigned written = registers_written(instruction);
    const bool comes_late = unit.variable_latency || one.queue_interval != 0;
    const double write_cycles = std::min(written, 1U) + (comes_late ? sm_.result_cycles * written : 0);
    one.write_ticks = static_cast<std::uint32_t>(ticks_of(write_cycles));
    const std::uint32_t reused = decoded.reused.emplace_back(
        sm_.operand_reuse ? reused_operands(std::span(program.instructions).first(decoded.code.size())) : 0);
    const unsigned fetched = static_cast<unsigned>(instruction.operands.size()) - std::popcount(reused);
    // An asynchronous product has ports of its own.
    const bool is_product = instruction.kind == isa::Kind::AsyncMath;
    one.collected = sm_.register_banks != 0 && !is_product;
    if (!one.collected && !is_product)
      one.read_ticks = static_cast<std::uint32_t>(ticks_of(fetched / sm_.register_reads));
    one.register_reads = saturated(fetched);
    one.register_writes = saturated(is_product ? sums_written(instruction) : written);
    one.simple = one.kind == isa::Kind::Compute && one.queue_interval == 0;
    one.mbarrier = instruction.opcode.starts_with("SYNCS");
    if (unit.shares_tensor_port && !one.mbarrier) one.port_registers = saturated(instruction.writes.size());
  }
  return decoded;
}

}  // namespace warpsight::timing
