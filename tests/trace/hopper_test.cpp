// Accel-Sim's .tracez, and what its version 6 records of copies, mbarriers, named barriers and clusters.

#include <zstd.h>

#include <random>

#include "engine/config/load.h"
#include "engine/trace/replay.h"
#include "support/text.h"
#include "tests/trace/replaying.h"

namespace warpsight::testing {
namespace {

using WarpLines = std::vector<std::string>;
using BlockLines = std::vector<WarpLines>;

/// A grid of one row, or of several for `rows`, in either form of file.
struct HopperKernel {
  std::vector<BlockLines> blocks;
  Dim3 cluster;
  unsigned rows = 1;

  unsigned columns() const { return static_cast<unsigned>(blocks.size()) / rows; }

  std::string header() const {
    const KernelText kernel{.warps = blocks.front(), .version = 6, .blocks = columns(), .architecture = 90};
    return replaced(kernel.header(), "grid dim = (" + std::to_string(columns()) + ",1",
                    "grid dim = (" + std::to_string(columns()) + ',' + std::to_string(rows));
  }

  std::string text() const {
    using std::to_string;
    std::string all = header();
    for (unsigned block = 0; block < blocks.size(); ++block) {
      const unsigned x = block % columns(), y = block / columns();
      all += "#BEGIN_TB\nthread block = " + to_string(x) + ',' + to_string(y) +
             ",0\ncluster id = 0,0,0\ncluster cta = " + to_string(x % cluster.x) + ',' + to_string(y % cluster.y) +
             ",0\ncluster rank = 0\n";
      for (std::size_t warp = 0; warp < blocks[block].size(); ++warp)
        all += "warp = " + to_string(warp) + "\ninsts = " + to_string(blocks[block][warp].size()) + '\n' +
               join(blocks[block][warp], "\n") + '\n';
      all += "#END_TB\n";
    }
    return all;
  }

  /// Three lines go into a chunk.
  std::string tracez(const std::string& dictionary = " ffffffff 0 0 0 NoVal") const {
    const auto put = [](std::string& to, std::initializer_list<std::size_t> numbers, std::size_t bytes = 4) {
      for (const std::size_t number : numbers) to.append(reinterpret_cast<const char*>(&number), bytes);
    };
    std::string file = header() + '\0', index;
    put(file, {dictionary.size(), 3});
    file += dictionary;
    put(index, {blocks.size()});
    const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> zstd{ZSTD_createCCtx(), &ZSTD_freeCCtx};
    for (unsigned block = 0; block < blocks.size(); ++block) {
      const unsigned x = block % columns(), y = block / columns();
      put(index, {x, y, 0, x / cluster.x, y / cluster.y, 0, x % cluster.x, y % cluster.y, 0, 0, blocks[block].size()});
      for (const WarpLines& warp : blocks[block]) {
        put(index, {warp.size(), ceil_div(warp.size(), 3)});
        put(index, {file.size()}, 8);
        put(file, {warp.size(), ceil_div(warp.size(), 3)});
        for (auto first = warp.begin(); first != warp.end();) {
          const WarpLines lines(first, first + std::min<std::ptrdiff_t>(3, warp.end() - first));
          first += std::ssize(lines);
          const std::string text = join(lines, "\n");
          std::string packed(ZSTD_compressBound(text.size()), 0);
          packed.resize(ZSTD_compress_usingDict(zstd.get(), packed.data(), packed.size(), text.data(), text.size(),
                                                dictionary.data(), dictionary.size(), 3));
          put(index, {lines.size()});
          put(file, {packed.size()});
          file += packed;
        }
      }
    }
    put(index, {file.size()}, 8);
    return file + index;
  }
};

class HopperTrace : public TraceReplay {
 protected:
  Outcome replay_file(const std::string& name, const std::string& bytes, const std::string& threads = "1") {
    return run({"--detail", "0:", "--threads", threads, folder.write(name, bytes)});
  }
  Outcome replay_kernel(const HopperKernel& kernel) { return replay_file("kernel-1.tracez", kernel.tracez()); }
};

// The mbarrier at 0x400 counts one arrival, and 0x408 two.
const std::string init_one = "0000 00000001 1 UR63 SYNCS.EXCH.64 2 UR4 UR6 4 1 0x400 0 0 0 Val 1 0 1 400 1 1ffffe";
const std::string init_two = "0010 00000001 1 UR63 SYNCS.EXCH.64 2 UR4 UR6 4 1 0x408 0 0 0 Val 1 0 1 408 1 1ffffc";
const std::string sync_block = "0020 ffffffff 0 BAR.SYNC 0 0 0 0 NoVal";
const std::string cluster_arrive = "0030 ffffffff 0 UCGABAR_ARV 0 0 0 0 NoVal";
const std::string cluster_wait = "0040 ffffffff 0 UCGABAR_WAIT 0 0 0 0 NoVal";
const std::string expect_128 = "0050 00000001 1 R255 SYNCS.ARRIVE.TRANS64 2 R0 R2 4 1 0x400 0 0 0 Val 1 0 1 400 1 80";
const std::string load_tile = "0060 ffffffff 0 UTMALDG.2D 0 32 0x400 0 96 32 4 0x10000 3 32 32 0 0 NoVal";
const std::string multicast_tile =
    "0060 ffffffff 0 UTMALDG.2D.MULTICAST 0 32 0x400 1 0x3 128 0 3 4 0x10000 0x10020 0x10040 0x10060 0 0 NoVal";
const std::string slow_load = "0070 ffffffff 1 R4 LDG.E 1 R2 4 1 0x20000 4 0 0 NoVal";
const std::string slow_use = "0080 ffffffff 1 R9 FADD 1 R4 0 0 0 NoVal";
const std::string leave = "0100 ffffffff 0 EXIT 0 0 0 0 NoVal";

std::string wait_at(const std::string& address, const std::string& parity = "0") {
  return "0090 ffffffff 1 P0 SYNCS.PHASECHK.TRANS64.TRYWAIT 2 R0 R4 4 1 " + address + " 0 0 0 Val 1 1 1 0 1 " + parity;
}

std::string arrive_at(const std::string& address, const std::string& lanes = "00000001") {
  return "00a0 " + lanes + " 1 R255 SYNCS.ARRIVE.TRANS64.RED.A1T0 2 R0 R255 4 1 " + address + " 0 0 0 Val 1 0 1 0 1 0";
}

const HopperKernel fed_by_a_copy{{{{init_one, sync_block, expect_128, load_tile, leave},
                                   {sync_block, wait_at("0x400"), leave},
                                   {sync_block, wait_at("0x400", "80000000"), leave}}}};

TEST_F(HopperTrace, AWarpWaitsForItsTileAndNotForThePhaseBefore) {
  const Outcome outcome = replay_kernel(fed_by_a_copy);
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_FALSE(contains(outcome.err, "does not record")) << outcome;
  EXPECT_GT(issued(0x100, 1) - issued(0x60), dram_trip);
  EXPECT_LT(issued(0x100, 2), issued(0x60) + 100);
  EXPECT_EQ(total("l1.bulk_load_sectors"), 3);
}

TEST_F(HopperTrace, EachLaneArrives) {
  const auto wait_for = [&](const std::string& early_lanes) {
    const Outcome outcome = replay_kernel(
        {{{{init_two, sync_block, arrive_at("0x408", early_lanes), slow_load, slow_use, arrive_at("0x408"), leave},
           {sync_block, wait_at("0x408"), leave}}}});
    EXPECT_EQ(outcome.status, 0) << outcome;
    return issued(0x100, 1) - issued(0x90, 1);
  };
  EXPECT_GT(wait_for("00000001"), dram_trip);
  EXPECT_LT(wait_for("00000003"), 100);
}

TEST_F(HopperTrace, ClustersShareTilesAndSignalEachOther) {
  const WarpLines sender{init_one,   init_two,       cluster_arrive,   cluster_wait,
                         expect_128, multicast_tile, wait_at("0x408"), leave};
  const WarpLines receiver{
      init_one, cluster_arrive, cluster_wait, expect_128, wait_at("0x1000400"), arrive_at("0x408", "00000003"), leave};
  // A cluster is a column, so the file has both senders first.
  const HopperKernel kernel{{{sender}, {sender}, {receiver}, {receiver}}, {1, 2, 1}, 2};
  std::vector<std::uint64_t> ends;
  for (const auto& [name, bytes] : {std::pair{"kernel-1.traceg", kernel.text()},
                                    {"kernel-1.tracez", kernel.tracez()},
                                    {"kernel-2.tracez", kernel.tracez("")}}) {
    const Outcome outcome = replay_file(name, bytes, ends.empty() ? "1" : "2");
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_FALSE(contains(outcome.err, "does not record")) << outcome;
    EXPECT_GT(issued(0xa0, 0, 1) - issued(0x60), dram_trip);
    EXPECT_GT(issued(0x100), issued(0xa0, 0, 1));
    EXPECT_EQ(total("tma.multicast_bytes"), 2 * 128);
    ends.push_back(issued(0x100));
  }
  EXPECT_EQ(ends, std::vector(3, ends.front()));
}

TEST_F(HopperTrace, AClustersBarrierWaitsForItsSlowestBlock) {
  ASSERT_EQ(replay_kernel({{{{cluster_arrive, cluster_wait, leave}},
                            {{slow_load, slow_use, cluster_arrive, cluster_wait, leave}}},
                           {2, 1, 1}})
                .status,
            0);
  EXPECT_GT(issued(0x100), issued(0x30, 0, 1));
}

TEST_F(HopperTrace, ANamedBarrierHoldsOnlyItsOwnWarps) {
  const std::string pair = "0020 ffffffff 0 BAR.SYNC 0 0 3 64 NoVal",
                    by_register = "0028 ffffffff 1 R2 BAR.SYNC 0 0 64 0 Val 1 5";
  const std::string arrival = "0030 ffffffff 0 BAR.ARV 0 0 5 64 NoVal";
  ASSERT_EQ(
      replay_kernel({{{{pair, leave}, {pair, leave}, {by_register, leave}, {slow_load, slow_use, arrival, leave}}}})
          .status,
      0);
  EXPECT_LT(issued(0x100), issued(0x80, 3));
  EXPECT_GT(issued(0x100, 2), issued(0x30, 3));
}

TEST_F(HopperTrace, AStoresGroupAndCopiesThatArriveAreWaitedFor) {
  std::string addresses;
  for (int step = 1; step < 512; ++step) addresses += " 32";
  const WarpLines storer{
      sync_block, "0060 ffffffff 0 UTMASTG.2D 0 32 0x0 0 16384 0 4 0x10000 512" + addresses + " 0 0 NoVal",
      "0070 ffffffff 0 UTMACMDFLUSH 0 0 0 0 NoVal", "0080 ffffffff 0 DEPBAR.LE 0 0 0 0 NoVal", leave};
  const WarpLines copier{init_one,
                         sync_block,
                         "00b0 00000001 0 LDGSTS.E.BYPASS.128 2 R0 R2 16 1 0x30000 16 0 0 NoVal",
                         "00c0 00000001 0 ARRIVES.LDGSTSBAR.64.ARVCNT 1 R0 4 1 0x400 0 0 0 NoVal",
                         wait_at("0x400"),
                         leave};
  const Outcome outcome = replay_kernel({{{storer, copier}}});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_FALSE(contains(outcome.err, "does not record")) << outcome;
  EXPECT_GE(issued(0x100) - issued(0x60), 512);  // The SM's link takes a sector in a cycle.
  EXPECT_GT(issued(0x100, 1) - issued(0xb0, 1), dram_trip);
}

TEST_F(HopperTrace, WhatATraceLeavesOutIsSaidAndHangsNothing) {
  Outcome outcome =
      replay_kernel({{{{init_one, sync_block, wait_at("0x400"), sync_block, leave}, {sync_block, sync_block, leave}}}});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(contains(outcome.err, "waited for something that it does not record")) << outcome;
  outcome =
      replay_kernel({{{{"0090 ffffffff 1 P0 SYNCS.PHASECHK.TRANS64.TRYWAIT 2 R0 R4 4 1 0x400 0 0 0 NoVal", leave}}}});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(contains(outcome.err, "kernel-1.tracez has no values of registers")) << outcome;
}

TEST_F(HopperTrace, AClusterThatLacksABlockIsRefused) {
  const HopperKernel kernel{std::vector<BlockLines>(4, {{leave}}), {2, 1, 1}};
  const Outcome outcome = replay_file("kernel-1.traceg", kernel.text().substr(0, kernel.text().rfind("#BEGIN_TB")));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_TRUE(contains(outcome.err, "must have all its blocks")) << outcome;
}

TEST_F(HopperTrace, ADamagedFileIsRefusedWithItsNameAndOffset) {
  const config::GpuConfig gpu = config::load({}, {});
  const std::string whole = fed_by_a_copy.tracez();
  const auto error_in = [&](const std::string& bytes) -> std::string {
    try {
      trace::TracedCode code{"k", 0};
      trace::Replay{folder.write("k.tracez", bytes), gpu}.load(code);
      return "";
    } catch (const InputError& error) {
      return error.what();
    }
  };
  EXPECT_EQ(error_in(whole), "");
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_TRUE(contains(error_in(whole.substr(0, size)), "k.tracez: at byte ")) << size;

  const std::size_t frame = whole.find("\x28\xb5\x2f\xfd");
  EXPECT_TRUE(contains(error_in(std::string{whole}.replace(frame, 1, "x")),
                       "k.tracez: at byte " + std::to_string(frame - 4) + ": this chunk is damaged"));
  // The format has no checksums, so some damage leaves another valid file.
  std::mt19937 random{1};
  unsigned refused = 0;
  for (std::size_t at = whole.find('\0'); at < whole.size(); ++at) {
    std::string bytes = whole;
    bytes[at] = static_cast<char>(bytes[at] ^ 1 << random() % 8);
    const std::string error = error_in(bytes);
    refused += !error.empty();
    EXPECT_TRUE(error.empty() || (contains(error, "k.tracez: ") && contains(error, " byte "))) << at << ": " << error;
  }
  EXPECT_GT(refused, (whole.size() - frame) / 2);
}

}  // namespace
}  // namespace warpsight::testing
