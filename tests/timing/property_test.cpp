#include <gtest/gtest.h>

#include <random>

#include "engine/base/bits.h"
#include "engine/timing/paging/managed_memory.h"
#include "support/text.h"
#include "tests/timing/rig.h"

// Random kernels on random, mostly starved, machines. Rig::finish throws if one deadlocks.

namespace warpsight::testing {
namespace {

using isa::Kind;
using isa::Space;

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  unsigned below(unsigned bound) { return engine_() % bound; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<unsigned>(choices.size()))];
  }

 private:
  std::mt19937 engine_;
};

std::vector<std::string> random_machine(Dice& dice) {
  std::vector<std::string> settings{"l1.reserved=0", "shared.carveouts=[\"8KiB\"]", "dram.banks=4"};
  const auto pick = [&](const std::string& key, std::initializer_list<const char*> values) {
    settings.push_back(key + '=' + dice.one_of(values));
  };
  pick("sm.count", {"1", "3", "6"});
  pick("sm.clusters", {"1", "2", "3"});
  pick("sm.schedulers", {"2", "4"});
  pick("sm.scheduler", {"gto", "lrr", "two_level", "warp_limiting", "oldest"});
  pick("sm.result_cycles", {"0", "1.3"});
  pick("sm.mio_queue", {"1", "8"});
  pick("sm.lg_queue", {"1", "16"});
  pick("l1.size", {"9KiB", "64KiB"});
  pick("l1.ways", {"1", "4"});
  pick("l1.latency", {"1", "32", "150"});
  pick("l1.mshrs", {"1", "5", "256"});
  pick("l1.read_credits", {"4", "1024"});
  pick("dram.refresh_banks", {"1", "3", "4"});
  pick("l1.write_credits", {"4", "512"});
  pick("l1.write_allocate", {"true", "false"});
  pick("l1.write_buffer_lines", {"0", "1", "16"});
  pick("tlb.ideal", {"true", "false", "false"});
  pick("tlb.page_bytes", {"4KiB", "2MiB"});
  pick("tlb.entry_pages", {"1", "32"});
  pick("tlb.l1_entries", {"1", "6"});
  pick("tlb.l1_mshrs", {"1", "8"});
  pick("tlb.hit_under_miss", {"true", "false"});
  pick("tlb.l2_entries", {"2", "64"});
  pick("tlb.l2_latency", {"0", "200"});
  pick("tlb.l2_lookups", {"0.1", "8"});
  pick("tlb.l2_prefetcher", {"none", "next_line"});
  pick("tlb.walkers", {"1", "16"});
  pick("tlb.walk_cache_entries", {"0", "8"});
  pick("tlb.walk_overhead", {"0", "200"});
  pick("tlb.fixed_walk_latency", {"0", "0", "300"});
  pick("link.latency_ns", {"0", "100"});
  pick("copy.latency", {"1", "900"});
  pick("copy.lines_in_flight", {"4", "512"});
  pick("managed.block_bytes", {"4KiB", "16KiB"});
  pick("managed.capacity", {"0", "16KiB"});
  pick("managed.migration", {"tree", "on_demand", "whole_blocks", "access_counter"});
  pick("policies.access_counter.threshold", {"2"});
  pick("managed.eviction", {"first_in", "least_used", "last_in"});
  pick("managed.batch_faults", {"2", "256"});
  pick("managed.sm_faults", {"1", "56"});
  for (const char* time :
       {"wake", "first", "setup", "batch", "fault", "block", "page", "unmap", "host_page", "prefetch"})
    pick(std::string{"managed."} + time + "_ns", {"0", "30"});
  pick("icache.second_latency", {"0", "100"});
  pick("dram.write_queue", {"1", "64"});
  pick("icache.prefetch_lines", {"0", "3"});
  pick("icache.launch_prefetch", {"0", "2KiB"});
  pick("xbar.latency", {"1", "5", "20", "100"});
  pick("xbar.slice_credits", {"2", "256"});
  pick("xbar.sm_credits", {"1", "128"});
  pick("xbar.slice_spread", {"0", "0.4"});
  pick("xbar.sm_spread", {"0", "0.4"});
  pick("tma.queue", {"1", "16"});
  pick("sm.queue_bytes", {"8", "64"});
  pick("l2.atomic_miss_clocks", {"0", "2.3"});
  pick("l2.dirty_ways", {"1", "8"});
  pick("l2.partial_ways", {"1", "8"});
  pick("xbar.merge_limit", {"1", "4"});
  pick("l2.size", {"16KiB", "1MiB"});
  pick("l2.ways", {"2", "8"});
  pick("l2.slices_per_channel", {"1", "2", "3"});
  pick("l2.partitions", {"1", "2", "2"});
  pick("l2.mshrs", {"2", "64"});
  pick("l2.fetch_bytes", {"32", "64", "128"});
  pick("l2.fetch_on_write", {"true", "false"});
  for (const std::string cache : {"l1", "l2"}) {
    pick(cache + ".replacement", {"lru", "fifo", "srrip"});
    pick(cache + ".indexing", {"hash", "modulo"});
    pick(cache + ".bypass", {"none", "dead_pc", "none", "always"});
    pick(cache + ".prefetcher", {"none", "none", "next_line"});
  }
  pick("policies.dead_pc.threshold", {"1", "4"});
  pick("dram.channels", {"1", "2", "5"});
  pick("dram.queue", {"1", "32"});
  pick("dram.latency", {"1", "100"});
  pick("dram.scheduler", {"frfcfs", "fcfs"});
  pick("dram.mapping", {"hashed", "interleaved"});
  pick("launch.placement", {"by_gpc", "round_robin", "packed"});
  pick("launch.max_kernels", {"1", "8"});
  pick("sm.max_warps", {"8", "64"});
  pick("dram.groups_to_fill_bus", {"1", "1.5", "4"});
  pick("dram.pseudo_channels", {"1", "3"});
  pick("sm.register_banks", {"0", "1", "4"});
  pick("sm.operand_collectors", {"1", "3"});
  pick("sm.register_mapping", {"by_number", "swizzled", "by_position"});
  return settings;
}

Script& add_product(Script& script) {
  isa::Instruction& product = script.special("HGMMA", Kind::AsyncMath).last();
  product.count = 8;
  product.operand_bytes = isa::product_operand_bytes(64, false, false);
  return script;
}

Script random_kernel(Dice& dice, std::uint32_t stream) {
  Script script{.blocks = 1 + dice.below(8), .warps = 1 + dice.below(4), .stream = stream};
  for (unsigned count = 4 + dice.below(14); count > 0; --count) {
    const auto name = [&] { return static_cast<isa::Register>(dice.below(6)); };
    const unsigned salt = dice.below(1000), words = dice.one_of({8U, 512U, 1U << 16});
    const Addresses scattered = [=](const Thread& thread) {
      return data + 4 * Address{scatter(salt + thread.lane / 4 + 8 * thread.warp + 999 * thread.block, words)};
    };
    const Addresses addresses =
        dice.one_of({scattered, own(data + 128 * Address{salt}), strided(data + 4 * Address{salt}, 8)});
    switch (dice.below(20)) {
      case 0: script.barrier(); break;
      case 1: script.load_shared(name(), addresses); break;
      case 2: script.memory("ATOMG", Kind::Atomic, Space::Global, {name()}, addresses); break;
      case 3: script.memory("RED", Kind::Reduction, Space::Global, {}, addresses); break;
      case 4: script.memory("LDC", Kind::Load, Space::Constant, {name()}, strided(data + salt, 16)); break;
      case 5:
        script.memory("STL", Kind::Store, Space::Local, {}, strided(0, 0))
            .memory("LDL", Kind::Load, Space::Local, {name()}, strided(0, 0), 8);
        break;
      case 6: script.memory("TEX", Kind::Texture, Space::Global, {name()}, addresses); break;
      case 7:
        script.memory("UBLKCP", Kind::BulkCopy, dice.one_of({Space::Global, Space::Shared}), {}, own(data), 256);
        break;
      case 8: script.special("MEMBAR", Kind::Fence).last().scope = isa::Scope::Device; break;
      case 9: script.load_past_l1(name(), addresses); break;
      case 10:
      case 11: script.store(addresses); break;
      case 12:
        script.compute(dice.one_of({"FFMA", "MUFU", "SHFL", "HMMA"}), {name()}, {name(), name()}).last().flops = 2;
        script.last().operands = script.last().reads;
        break;
      case 13: script.memory("LDS", Kind::Load, Space::RemoteShared, {name()}, addresses); break;
      case 14: add_product(script).compute("MUFU", {name()}); break;
      case 15:
        script.load_past_l1(name(), dice.one_of({addresses, strided(data)})).last().advice = {
            dice.one_of({Eviction::First, Eviction::Last, Eviction::Normal}), dice.one_of<std::uint8_t>({0, 8})};
        break;
      case 16:
        script.store(strided(data)).memory("CCTL", Kind::Prefetch, Space::Global, {}, strided(data, 128));
        script.last().caching = isa::Caching::BypassL1;
        script.last().advice.eviction = dice.one_of({Eviction::Discard, Eviction::Demote});
        break;
      default: script.load(name(), addresses).use(name());
    }
    if (dice.below(4) == 0) script.lines.back().lanes = 1 + dice.below(0xffff);
  }
  return script;
}

struct Trial {
  Trial(unsigned seed, unsigned threads, Cycles interval, Cycles pause_every = 0)
      : dice(seed), settings(random_machine(dice)), rig(settings, {.threads = threads}, interval) {
    rig.gpu.set_detail({}, {});
    rig.gpu.map_buffer(BufferId{0}, DeviceAddress{data}, ByteCount{1_MiB});
    if (dice.below(2) == 0) add_the_host();
    for (std::uint32_t stream = 0; stream < 3; ++stream) {
      const Script script = random_kernel(dice, stream);
      instructions += (script.lines.size() + 1) * script.blocks * script.warps;
      warps.push_back(script.warps);
      rig.launch(script);
    }
    rig.finish(pause_every);
    // Write-backs and prefetches may outlast their kernel.
    while (!rig.gpu.run(end_of_time).copies.empty()) continue;
    rig.gpu.flush_sample();
  }

  /// Some of the data become managed and some the host's, and copies and a prefetch run beside the kernels.
  void add_the_host() {
    using timing::Copy;
    const timing::AddressRange managed{data + dice.one_of({0_KiB, 32_KiB}), 96_KiB};
    rig.gpu.allocate(timing::Residence::Managed, BufferId{0}, DeviceAddress{managed.address}, ByteCount{managed.bytes});
    rig.gpu.allocate(timing::Residence::Host, BufferId{1}, DeviceAddress{data + 128_KiB}, ByteCount{64_KiB});
    rig.gpu.managed().settle(managed);
    rig.gpu.managed().host_used({managed.address, 64_KiB}, true);
    rig.gpu.managed().advise({data + 4_KiB * dice.below(16), 32_KiB}, static_cast<PageAdvice>(dice.below(7)));
    for (std::uint64_t id = 0; id < 3; ++id) {
      const auto direction = static_cast<Copy::Direction>(dice.below(6));
      const Address to = direction > Copy::Direction::Fill ? data : data + 192_KiB + dice.below(999);
      rig.gpu.copy({timing::CopyId{id}, StreamId{3}, direction, DeviceAddress{to}, ByteCount{1 + dice.below(99'999)},
                    DeviceAddress{data + 1_MiB}, static_cast<Copy::HostMemory>(dice.below(2))});
    }
  }

  Dice dice;
  std::vector<std::string> settings;
  Rig rig;
  std::uint64_t instructions = 0;
  std::vector<unsigned> warps;
};

void expect_conservation(Trial& trial) {
  Rig& rig = trial.rig;
  const auto total = [&](const char* name) { return rig.total(name); };
  EXPECT_EQ(total("sm.warp_instructions"), trial.instructions);
  for (const char* name : {"sm.warp_states:selected", "sm.active_lanes", "sm.unit_instructions"})
    EXPECT_EQ(total(name), trial.instructions);
  EXPECT_EQ(total("sm.unit_lanes"), total("sm.thread_instructions"));
  EXPECT_EQ(total("sm.blocks_started"), total("sm.blocks_completed"));
  EXPECT_EQ(total("l1.load_hits") + total("l1.load_misses"), total("l1.load_sectors"));
  EXPECT_EQ(total("l2.read_hits") + total("l2.read_misses"), total("l2.read_sectors"));
  EXPECT_EQ(total("dram.row_hits") + total("dram.activates"), total("dram.reads") + total("dram.writes"));
  EXPECT_EQ(total("dram.bank_accesses"), total("dram.reads") + total("dram.writes"));

  const std::uint64_t l1_misses = total("l1.load_misses") + total("l1.local_load_sectors") -
                                  total("l1.local_load_hits") + total("tex.sectors") - total("tex.hits") +
                                  total("l1.bulk_load_sectors") + 4 * total("l1.prefetches");
  EXPECT_EQ(l1_misses, total("l2.read_sectors") + total("l2.merged_sectors"));
  EXPECT_EQ(total("l1.store_sectors") + total("l1.local_store_sectors") + total("l1.bulk_store_sectors"),
            total("l1.merged_store_sectors") + total("l2.write_sectors"));
  EXPECT_EQ(total("l1.atomic_sectors"), total("l2.atomic_sectors"));
  EXPECT_EQ(total("xbar.request_bytes"), 32 * (total("l2.write_sectors") + total("l2.atomic_sectors")));
  EXPECT_EQ(total("dram.write_bytes"), 32 * total("l2.writeback_sectors"));
  EXPECT_EQ(total("link.to_device_bytes"),
            total("copy.to_device_bytes") + total("memory.migrated_in_bytes") + total("link.read_bytes"));
  EXPECT_EQ(total("link.to_host_bytes"),
            total("copy.to_host_bytes") + total("memory.migrated_out_bytes") + total("link.write_bytes"));
  EXPECT_TRUE(rig.gpu.at_rest());

  // A block's warps all start with it; at least one stays to its end.
  std::uint64_t block_cycles = 0, most_warp_cycles = 0;
  for (const log::BlockRecord& block : rig.blocks) {
    block_cycles += block.end_cycle - block.start_cycle;
    most_warp_cycles += (block.end_cycle - block.start_cycle) * trial.warps[block.kernel];
    if (trial.warps[block.kernel] == 1)
      rig.by_kernel[block.kernel]["lone warp's cycles"] += block.end_cycle - block.start_cycle;
  }
  EXPECT_GE(total("sm.warp_states"), block_cycles);
  EXPECT_LE(total("sm.warp_states"), most_warp_cycles);
  for (std::uint32_t kernel = 0; kernel < trial.warps.size(); ++kernel) {
    if (trial.warps[kernel] != 1) continue;
    EXPECT_EQ(rig.by_kernel[kernel]["sm.warp_states"], rig.by_kernel[kernel]["lone warp's cycles"]);
  }

  std::uint64_t of_lines = 0;
  for (auto& instruction : rig.by_instruction) of_lines += instruction.second["energy.joules"];
  const auto of_events = [](Rig::Counts& counts) {
    return counts["energy.joules"] - counts["energy.joules:static"] - counts["energy.joules:active"];
  };
  EXPECT_EQ(of_lines, of_events(rig.totals) - of_events(rig.by_kernel[log::none]));

  for (const log::MetricInfo& metric : rig.gpu.schema().metrics) {
    const auto sum = [&](auto& parts) {
      std::uint64_t all = 0;
      for (auto& part : parts) all += part.second[metric.name];
      return all;
    };
    EXPECT_EQ(sum(rig.by_stream), rig.total(metric.name)) << metric.name;
    if (metric.name == "energy.joules") continue;  // No instruction has the static part.
    const std::uint64_t of_kernels = rig.total(metric.name) - rig.by_kernel[log::none][metric.name];
    EXPECT_EQ(sum(rig.by_instruction), metric.by_instruction ? of_kernels : 0) << metric.name;
  }
}

TEST(Properties, NothingDeadlocksCountsAreConservedAndEveryCounterMoves) {
  std::map<std::string, std::uint64_t> moved;
  for (unsigned seed = 0; seed < 100; ++seed) {
    Trial trial(seed, 1, 4096);
    SCOPED_TRACE("seed " + std::to_string(seed) + ": " + join(trial.settings, " "));
    expect_conservation(trial);
    for (const log::MetricInfo& metric : trial.rig.gpu.schema().metrics)
      moved[metric.name] += trial.rig.total(metric.name);
  }
  // These kernels come with no shared stores, clusters or mbarriers, which have tests of their own.
  for (const char* name :
       {"shared.store_passes", "tma.multicast_bytes", "shared.mbarrier_waits", "shared.mbarrier_wait_cycles"})
    moved.erase(name);
  for (const auto& [name, count] : moved) EXPECT_GT(count, 0) << name;
}

TEST(Properties, ThreadsSamplesAndPausesChangeNoCount) {
  for (unsigned seed = 1000; seed < 1020; ++seed) {
    const Trial plain(seed, 1, 1 << 20), sampled(seed, 1, 37), threaded(seed, 3, 256), paused(seed, 1, 1000, 53);
    SCOPED_TRACE("seed " + std::to_string(seed) + ": " + join(plain.settings, " "));
    for (const Trial* other : {&sampled, &threaded, &paused}) {
      EXPECT_EQ(other->rig.end_cycles, plain.rig.end_cycles);
      EXPECT_EQ(other->rig.by_kernel, plain.rig.by_kernel);
      EXPECT_EQ(other->rig.by_unit, plain.rig.by_unit);
      EXPECT_EQ(other->rig.by_instruction, plain.rig.by_instruction);
    }
  }
}

}  // namespace
}  // namespace warpsight::testing
