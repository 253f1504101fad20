#include <gtest/gtest.h>

#include "tests/timing/rig.h"

namespace warpsight::testing {
namespace {

Script& add_reading(Script& script, isa::Register result, const Script::Registers& operands) {
  script.compute("FFMA", {result}, operands).last().operands = operands;
  return script;
}

/// 41 independent instructions. Each reads three registers that lie `stride` apart, and that no other reads.
Script independent_reads(unsigned stride) {
  Script script;
  for (unsigned at = 0; at <= 40; ++at) {
    const auto name = [&](unsigned step) { return static_cast<isa::Register>(100 + 8 * (at % 8) + step * stride); };
    add_reading(script, static_cast<isa::Register>(at), {name(0), name(1), name(2)});
  }
  return script;
}

Cycle cycles_of_32(std::vector<std::string> settings, unsigned stride) {
  settings.emplace_back("sm.operand_collectors=4");
  Rig rig(settings);
  rig.run(independent_reads(stride));
  return rig.gap(8, 40);
}

TEST(RegisterCounts, AReusedOperandIsNotReadAgain) {
  Script script{.warps = 2};
  add_reading(script, 1, {10, 11, 12});
  add_reading(script, 2, {10, 13, 14});
  script.compute("FSETP", {3}, {20}).last().operands = {20};
  for (const bool reuse : {true, false}) {
    Rig rig({reuse ? "sm.operand_reuse=true" : "sm.operand_reuse=false"});
    rig.run(script);
    EXPECT_EQ(rig.total("sm.register_reads"), 2 * (reuse ? 6 : 7));
    EXPECT_EQ(rig.total("sm.register_writes"), 2 * 2);  // A predicate lies elsewhere.
    EXPECT_EQ(rig.total("sm.register_conflicts"), 0);
  }
}

TEST(RegisterBanks, TheBusiestBankSetsThePace) {
  EXPECT_EQ(cycles_of_32({"sm.register_banks=4"}, 1), 32);
  EXPECT_EQ(cycles_of_32({"sm.register_banks=2"}, 1), 2 * 32);
  EXPECT_EQ(cycles_of_32({"sm.register_banks=2"}, 2), 3 * 32);
  EXPECT_EQ(cycles_of_32({"sm.register_banks=2", "sm.bank_ports=2"}, 2), 3 * 32 / 2);
  EXPECT_EQ(cycles_of_32({"sm.register_banks=4", "sm.register_mapping=by_position"}, 2), 32);
}

TEST(RegisterBanks, AConflictDelaysTheResultAndHoldsItsCollector) {
  Script script;
  add_reading(script, 1, {10, 12, 14, 16});
  script.compute("IMAD", {2}).use(1);
  for (const unsigned collectors : {1, 2}) {
    Rig rig({"sm.register_banks=2", "sm.operand_collectors=" + std::to_string(collectors)});
    rig.run(script);
    EXPECT_EQ(rig.gap(0, 1), collectors == 1 ? 4 : 1);
    // The unit's four cycles include two of reading.
    EXPECT_EQ(rig.gap(0, 2), 4 + 2);
    EXPECT_EQ(rig.by_instruction[0]["sm.register_conflicts"], 3);
    EXPECT_EQ(rig.total("sm.collector_stalls"), collectors == 1 ? 3 : 0);
  }
}

TEST(RegisterBanks, SwizzlingPartsWarpsThatReadTheSameRegisters) {
  Script script{.warps = 8};  // Two on each sub-core.
  for (isa::Register at = 0; at < 32; ++at) add_reading(script, at, {100, 102});
  const auto active_cycles = [&](const std::string& mapping) {
    Rig rig({"sm.register_banks=2", "sm.operand_reuse=false", "sm.scheduler=lrr", "sm.register_mapping=" + mapping});
    return rig.run(script).active_cycles;
  };
  // One bank serves 128 reads, or each of two serves 64.
  EXPECT_NEAR(active_cycles("by_number") - active_cycles("swizzled"), 64, 4);
}

}  // namespace
}  // namespace warpsight::testing
