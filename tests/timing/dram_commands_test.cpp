// DRAM's commands, held to a data sheet's rules by a checker that shares no code with the model.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <optional>
#include <random>

#include "tests/timing/one_channel.h"

namespace warpsight::testing {
namespace {

using Command = log::DramCommand;
using CommandKind = Command::Kind;

/// With the SM clock of `one_channel`, a cycle is a nanosecond.
double nanoseconds(std::uint64_t parts) { return static_cast<double>(parts) / Command::parts_of_cycle; }

std::vector<Command> commands_in_order(const Rig& rig) {
  std::vector<Command> commands = rig.detail.commands;
  std::ranges::stable_sort(commands, {}, &Command::time);
  return commands;
}

std::vector<double> times_of(const Rig& rig, CommandKind kind) {
  std::vector<double> times;
  for (const Command& command : commands_in_order(rig)) {
    if (command.kind == kind) times.push_back(nanoseconds(command.time));
  }
  return times;
}

/// The least time from one command to a later one, and the name of its rule.
std::pair<double, const char*> least_gap(const config::GpuConfig& gpu, const Command& first, const Command& then) {
  const config::DramConfig& dram = gpu.dram;
  const double burst = 1e3 / gpu.clock.dram_mhz * 32 * dram.pseudo_channels / dram.bytes_per_clock;
  const bool same_bus = first.pseudo_channel == then.pseudo_channel;
  const bool same_group = same_bus && first.group == then.group, same_bank = first.bank == then.bank;
  const auto are = [&](CommandKind one, CommandKind other) { return first.kind == one && then.kind == other; };
  const auto moves = [](const Command& one) { return one.kind == CommandKind::Read || one.kind == CommandKind::Write; };
  const bool needs_closed = then.kind == CommandKind::Activate || then.kind == CommandKind::Refresh;
  std::pair<double, const char*> most{0, ""};
  const auto rule = [&](const char* name, bool holds, double gap) {
    if (holds && gap > most.first) most = {gap, name};
  };
  rule("tRCD", same_bank && first.kind == CommandKind::Activate && moves(then), dram.activate_ns);
  rule("tRAS", same_bank && are(CommandKind::Activate, CommandKind::Precharge), dram.row_active_ns);
  rule("tRC", same_bank && first.kind == CommandKind::Activate && needs_closed, dram.row_cycle_ns);
  rule("tRP", same_bank && first.kind == CommandKind::Precharge && needs_closed, dram.precharge_ns);
  rule("tRFC", same_bank && first.kind == CommandKind::Refresh, dram.refresh_ns);
  rule("tRTP", same_bank && are(CommandKind::Read, CommandKind::Precharge), dram.read_to_precharge_ns);
  rule("tWR", same_bank && are(CommandKind::Write, CommandKind::Precharge),
       dram.write_data_ns + burst + dram.write_recovery_ns);
  rule("tRRD_S", are(CommandKind::Activate, CommandKind::Activate), dram.activate_interval_ns);
  rule("tRRD_L", same_group && are(CommandKind::Activate, CommandKind::Activate), dram.group_activate_interval_ns);
  rule("tCCD_S", same_bus && moves(first) && moves(then), burst);
  rule("tCCD_L", same_group && moves(first) && moves(then), burst * dram.groups_to_fill_bus);
  rule("tWTR", same_bus && are(CommandKind::Write, CommandKind::Read),
       dram.write_data_ns + burst + dram.write_to_read_ns);
  rule("the bus's turn", same_bus && are(CommandKind::Write, CommandKind::Read),
       dram.write_data_ns + burst + dram.turnaround_ns - dram.read_data_ns);
  rule("tRTW", same_bus && are(CommandKind::Read, CommandKind::Write),
       dram.read_data_ns + burst + dram.turnaround_ns - dram.write_data_ns);
  return most;
}

void expect_legal(const Rig& rig) {
  constexpr double rounding = 0.01;
  std::map<std::uint32_t, std::optional<std::uint64_t>> open_rows;
  std::map<std::pair<std::uint32_t, CommandKind>, Command> latest;
  std::map<std::uint32_t, std::vector<double>> activates;
  for (const Command& command : commands_in_order(rig)) {
    const double now = nanoseconds(command.time);
    for (const auto& [place, earlier] : latest) {
      const auto [gap, rule] = least_gap(rig.config, earlier, command);
      ASSERT_GE(now - nanoseconds(earlier.time), gap - rounding) << rule << " at " << now;
    }
    latest[{command.bank, command.kind}] = command;
    std::optional<std::uint64_t>& row = open_rows[command.bank];
    ASSERT_EQ(row.has_value(), command.kind != CommandKind::Activate && command.kind != CommandKind::Refresh) << now;
    if (command.kind == CommandKind::Precharge) row.reset();
    if (command.kind == CommandKind::Activate) {
      row = command.row;
      std::vector<double>& times = activates[command.pseudo_channel];
      times.push_back(now);
      const double five_took = times.size() < 5 ? now : now - times[times.size() - 5];
      ASSERT_GE(five_took, rig.config.dram.four_activates_ns - rounding) << "tFAW at " << now;
    }
    ASSERT_EQ(row.value_or(command.row), command.row) << now;
    ASSERT_LE(command.queued, command.time) << "before its access came, at " << now;
  }
}

Script scattered_loads_and_stores(std::uint64_t seed) {
  Script script{.warps = 8};
  for (isa::Register step = 0; step < 6; ++step) {
    const auto somewhere = [=](std::uint64_t salt) -> Addresses {
      return [=](const Thread& thread) {
        const unsigned together = 1U << step;
        const std::uint64_t key =
            seed << 32 | salt << 24 | Address{step} << 16 | thread.warp << 8 | thread.lane / together;
        return data + Address{scatter(key, 8192)} * 32 + Address{thread.lane % together} * 32;
      };
    };
    script.load(step, somewhere(0)).store(somewhere(1));
  }
  return script;
}

TEST(DramCommands, ObeyEveryRuleWhateverTheTimings) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    std::mt19937 random{seed};
    Settings settings{"l2.size=8KiB", "l2.ways=8", "dram.refresh_interval_ns=900", "dram.queue=24",
                      "dram.write_batch=16"};
    const auto pick = [&](const std::string& key, const std::vector<std::string>& values) {
      settings.push_back("dram." + key + '=' + values[random() % values.size()]);
    };
    pick("banks", {"4", "7", "16"});
    pick("pseudo_channels", {"1", "2", "4"});
    pick("bank_groups", {"1", "2", "4"});
    pick("groups_to_fill_bus", {"1", "1.5", "2", "4"});
    pick("scheduler", {"frfcfs", "frfcfs", "fcfs"});
    pick("refresh_banks", {"1", "3", "64"});
    pick("refresh_ns", {"0", "120"});
    pick("row_idle_ns", {"0", "30", "1e6"});
    for (const char* key :
         {"activate_ns", "precharge_ns", "row_active_ns", "row_cycle_ns", "four_activates_ns", "read_data_ns",
          "write_data_ns", "turnaround_ns", "write_to_read_ns", "read_to_precharge_ns", "write_recovery_ns"})
      pick(key, {"1", "12", "47.5"});
    for (const char* key : {"activate_interval_ns", "group_activate_interval_ns"}) pick(key, {"0", "2", "9"});
    Rig rig(one_channel(settings));
    rig.run(scattered_loads_and_stores(seed));
    rig.gpu.run(end_of_time);
    rig.gpu.flush_sample();
    SCOPED_TRACE(seed);
    expect_legal(rig);
    EXPECT_GT(rig.total("dram.writes"), 100);
    EXPECT_EQ(times_of(rig, CommandKind::Read).size() * 32, rig.total("dram.read_bytes"));
    EXPECT_EQ(times_of(rig, CommandKind::Write).size() * 32, rig.total("dram.write_bytes"));
    EXPECT_EQ(times_of(rig, CommandKind::Activate).size(), rig.total("dram.activates"));
  }
}

/// Eight banks, in as many groups, each asked for one sector at nearly the same time.
std::vector<double> activates_of_eight_banks(const Settings& more) {
  Settings settings{"dram.banks=8", "dram.bank_groups=8", "dram.activate_interval_ns=5", "dram.four_activates_ns=0"};
  settings.insert(settings.end(), more.begin(), more.end());
  Rig rig(one_channel(settings));
  rig.run(Script{}.load(1, [](const Thread& thread) { return data + Address{thread.lane % 8} * 1024; }).use(1));
  std::vector<double> times = times_of(rig, CommandKind::Activate);
  const double first = times.at(0);
  for (double& time : times) time -= first;
  return times;
}

TEST(DramCommands, ActivatesWaitNoLongerThanTheirRules) {
  using Times = std::vector<double>;
  EXPECT_EQ(activates_of_eight_banks({}), (Times{0, 5, 10, 15, 20, 25, 30, 35}));
  EXPECT_EQ(activates_of_eight_banks({"dram.four_activates_ns=50"}), (Times{0, 5, 10, 15, 50, 55, 60, 65}));
  EXPECT_EQ(activates_of_eight_banks({"dram.bank_groups=1", "dram.group_activate_interval_ns=8"}),
            (Times{0, 8, 16, 24, 32, 40, 48, 56}));
  // Each pseudo-channel has its own four.
  EXPECT_EQ(activates_of_eight_banks({"dram.four_activates_ns=50", "dram.pseudo_channels=2"}).back(), 35);
}

TEST(DramCommands, ARowStaysOpenForItsLeastTime) {
  Rig rig(one_channel({"dram.row_active_ns=200", "dram.precharge_ns=12"}));
  rig.run(Script{}.load(1, [](const Thread& thread) { return data + thread.lane % 2 * next_row_of_bank; }).use(1));
  const std::vector<double> activates = times_of(rig, CommandKind::Activate);
  ASSERT_EQ(activates.size(), 2);
  EXPECT_EQ(times_of(rig, CommandKind::Precharge), std::vector{activates[0] + 200});
  EXPECT_EQ(activates[1], activates[0] + 212);
  EXPECT_EQ(rig.total("dram.row_conflicts"), 1);
}

TEST(DramCommands, ARowThatIsOpenedForAWriteHoldsUpTheNextForLonger) {
  Rig rig(one_channel({"l2.size=1KiB", "l2.ways=8", "l2.dirty_ways=1", "dram.banks=16", "dram.write_wait_ns=0",
                       "dram.activate_interval_ns=100", "dram.write_interval_ns=40"}));
  Script script;
  for (Address bank = 0; bank < 3; ++bank) script.store(strided(data + bank * 1024));
  rig.run(script);
  rig.gpu.run(end_of_time);
  rig.gpu.flush_sample();
  const std::vector<double> activates = times_of(rig, CommandKind::Activate);
  ASSERT_EQ(activates.size(), 2);
  EXPECT_EQ(activates[1] - activates[0], 140);
}

TEST(DramCommands, RecordingThemChangesNothing) {
  const auto cycles = [](bool recorded) {
    Rig rig(one_channel({"dram.refresh_ns=100", "dram.refresh_interval_ns=400"}));
    if (!recorded) rig.gpu.set_detail(end_of_time, Moment{0});
    Script script;
    for (unsigned line = 0; line < 12; ++line) {
      script.load(1, strided(data + Address{line} * 128)).use(1);
      script.special("NANOSLEEP", isa::Kind::Sleep).lines.back().bytes = 370 * line;
    }
    return rig.run(script).active_cycles;
  };
  EXPECT_EQ(cycles(true), cycles(false));
}

}  // namespace
}  // namespace warpsight::testing
