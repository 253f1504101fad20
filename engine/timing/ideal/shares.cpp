#include "engine/timing/ideal/shares.h"

#include <algorithm>
#include <cmath>

#include "engine/config/units.h"

namespace warpsight::timing {
namespace {

using IdealKind = IdealPlan::Kind;

bool leaves_sm(const isa::Instruction& instruction) {
  return instruction.kind == isa::Kind::Texture || instruction.space == isa::Space::Global ||
         instruction.space == isa::Space::Generic;
}

/// The work is for `warps` times as many warps, on `sms` times as many SMs. This SM has `here` of them now.
Shares spread_over(double warps, double sms, double here, const isa::Instruction& instruction,
                   const config::SmConfig& sm) {
  const double schedulers = sms * std::max(sm.schedulers / here, 1.0);
  return {1 / warps, 1 / std::clamp(leaves_sm(instruction) ? sms : schedulers, 1.0, warps)};
}

/// A block's last warps move to the idle SMs, and so are gone from this one. Then each warp's work is split.
Shares with_more_warps(const Warp& warp, const WarpScene& scene, const isa::Instruction& instruction) {
  const config::SmConfig& sm = scene.config.sm;
  const auto blocks = static_cast<double>(scene.launch.blocks);
  const double warps = scene.launch.warps_per_block, sms = std::max(sm.count / blocks, 1.0);
  const double kept = std::max(std::round(warps / sms), 1.0);
  if (warp.in_block >= kept) return {0, 0};
  return spread_over(scene.launch.ideal->warps_factor, std::max(sms * kept / warps, 1.0),
                     kept * std::ceil(blocks / sm.count), instruction, sm);
}

/// Once no block is left to start, those that still run share their work with the places that have come free.
Shares when_balanced(const WarpScene& scene, const isa::Instruction& instruction) {
  const ChipLaunch& launch = scene.launch;
  if (launch.dispatched < launch.blocks) return {};
  const double sms = scene.config.sm.count;
  const auto blocks = static_cast<double>(launch.blocks), left = static_cast<double>(launch.blocks - launch.done);
  return spread_over(std::max(std::min(blocks, sms * launch.blocks_per_sm) / left, 1.0),
                     std::min(blocks, sms) / std::min(left, sms), launch.warps_per_block * std::ceil(left / sms),
                     instruction, scene.config.sm);
}

/// Conversions go, and the rest is as much cheaper as the unit for single precision is faster.
double in_single_precision(const isa::Instruction& instruction, const Decoded& decoded, const config::SmConfig& sm) {
  if (instruction.opcode.starts_with("F2F") && instruction.opcode.find("64") != std::string::npos) return 0;
  const std::optional<unsigned> single = config::unit_of(sm.units, "FFMA");
  if (!single || decoded.unit != config::unit_of(sm.units, "DFMA")) return 1;
  return std::min(static_cast<double>(sm.units[*single].interval) / decoded.interval, 1.0);
}

}  // namespace

Shares shares_of(const Warp& warp, const WarpScene& scene) {
  // A fused kernel would still hold what its first loads read, if all its blocks are resident together.
  constexpr std::uint64_t first_instructions = 64;
  const IdealPlan& plan = *scene.launch.ideal;
  const isa::Instruction& instruction = warp.program->instructions[warp.instruction];
  const auto has = [&](IdealKind kind) { return plan.has(kind, warp.instruction); };
  Shares shares;
  const auto leave = [&](Shares part) {
    shares = {shares.awaited * part.awaited, shares.issued * part.issued, shares.in_runs};
  };
  const auto leave_only = [&](double share) { leave({share, share}); };

  const bool loads = leaves_sm(instruction) && !instruction.writes.empty();
  const double lanes = static_cast<double>(warp.lane_count) / warp_size;
  if (has(IdealKind::Free) || (has(IdealKind::Registers) && instruction.space == isa::Space::Local)) return {0, 0};
  // An intrinsic has no branches for special cases.
  if (has(IdealKind::FastMath) && instruction.kind == isa::Kind::Control) return {0, 0};
  if (has(IdealKind::FastMath) && instruction.kind == isa::Kind::Compute) leave_only(1 / log::Ideal::fast_math_gain);
  if (has(IdealKind::SinglePrecision))
    leave_only(in_single_precision(instruction, warp.code[warp.instruction], scene.config.sm));
  if (has(IdealKind::InFlight) && loads) {
    leave({1 / log::Ideal::loads_in_flight, 1});
    shares.in_runs = false;
  }
  if (has(IdealKind::Fused) && loads && scene.instructions < first_instructions &&
      scene.launch.blocks <= std::uint64_t{scene.config.sm.count} * scene.launch.blocks_per_sm)
    return {0, 0};
  // What a lane does nearly alone, the whole warp would share. Otherwise lanes are regrouped: all of a warp's take the
  // path that one of them takes now, and other warps touch what the rest did.
  if (has(IdealKind::FullWarps) && warp.lane_count <= 2) {
    leave_only(lanes);
  } else if (has(IdealKind::FullWarps) && (warp.lanes >> scene.lane & 1) == 0) {
    leave({0, leaves_sm(instruction) ? 1.0 : 0.0});
  }
  if (has(IdealKind::Parallel) && 2 * scene.running_warps <= scene.launch.warps_per_block)
    leave_only(lanes * scene.running_warps / scene.launch.warps_per_block);
  if (has(IdealKind::MoreWarps)) leave(with_more_warps(warp, scene, instruction));
  if (has(IdealKind::Balanced)) leave(when_balanced(scene, instruction));
  return shares;
}

}  // namespace warpsight::timing
