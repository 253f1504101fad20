#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "engine/config/load.h"
#include "engine/trace/command_list.h"
#include "engine/trace/replay.h"
#include "support/files.h"
#include "tests/helpers/errors.h"
#include "tests/helpers/files.h"
#include "tests/trace/kernel_text.h"

namespace warpsight::testing {
namespace {

using Registers = std::vector<isa::Register>;

const config::GpuConfig& default_gpu() {
  static const config::GpuConfig gpu = config::load();
  return gpu;
}

trace::DecodedLine decoded(const std::string& text) {
  const Location where{"line"};
  trace::Fields fields{text, where};
  return trace::decode(fields, 5, default_gpu());
}

/// A kernel file, read as a launch would.
struct LoadedTrace {
  explicit LoadedTrace(const std::string& text)
      : replay(folder.write("k.traceg", text), default_gpu()), layout(replay.load(code)) {}

  /// What each instruction of the first warp does.
  std::vector<isa::Step> steps() {
    isa::Block& block = replay.start_block(0, 0);
    std::vector<isa::Step> all;
    do {
      block.issue(0, 0, all.emplace_back());
    } while (all.back().outcome != isa::Outcome::Exits);
    return all;
  }

  ScratchFolder folder;
  trace::TracedCode code{"demo", 0};
  trace::Replay replay;
  const trace::OrderedCode* layout;
};

std::string error_in_kernel(const std::string& text) {
  return input_error_of([&] { LoadedTrace{text}; });
}

isa::Access access_of(const std::string& line) { return LoadedTrace{KernelText{{{line}}}.text()}.steps()[0].access; }

TEST(TraceOperands, AWideOperandCoversItsPairOrQuad) {
  const std::tuple<const char*, Registers, Registers> cases[] = {
      {"1 R4 LDG.E.128 1 R2 16", {4, 5, 6, 7}, {2, 3}},
      {"1 R4 LDS.64 1 R2 8", {4, 5}, {2}},
      {"0 STG.E.64 2 R2 R8 8", {}, {2, 3, 8, 9}},
      {"1 R8 LDSM.16.M88.2 1 R1 16", {8, 9}, {1}},
      {"0 LDGSTS.E.128 2 R7 R2 16", {}, {7, 2, 3}},
      {"1 R2 IMAD.WIDE 3 R0 R1 R6 0", {2, 3}, {0, 1, 6, 7}},
      {"1 R2 DFMA 3 R4 R6 R255 0", {2, 3}, {4, 5, 6, 7}},
      {"1 R2 F2F.F32.F64 1 R4 0", {2}, {4, 5}},
      {"1 R2 I2F.F64 1 R4 0", {2, 3}, {4}},
      {"1 R2 F2I.S64 1 R4 0", {2, 3}, {4}},
      {"1 R0 HMMA.16816.F32 3 R4 R8 R0 0", {0, 1, 2, 3}, {4, 5, 6, 7, 8, 9, 0, 1, 2, 3}},
      {"1 R0 HMMA.1688.F16 3 R4 R8 R255 0", {0, 1}, {4, 5, 8}},
      {"1 R0 IMMA.8816.S8.S8 3 R4 R8 R0 0", {0, 1}, {4, 8, 0, 1}},
      {"1 R254 LDC.64 0 0", {254}, {}},
      {"0 SHFL.DOWN 3 R7 R2 R5 0", {7}, {2, 5}},
      {"0 ATOMG.E.ADD 3 R7 R2 R5 4", {7}, {2, 3, 5}},
      {"1 UR4 UIADD3 2 UR63 UR5 0", {256 + 4}, {256 + 5}},
  };
  for (const auto& [text, writes, reads] : cases) {
    EXPECT_EQ(decoded(text).instruction.writes, writes) << text;
    EXPECT_EQ(decoded(text).instruction.reads, reads) << text;
  }
}

TEST(TraceOperands, TheOpcodeGivesWidthCachingAndOperations) {
  EXPECT_EQ(decoded("1 R0 LDG.E.S8 1 R2 4").bytes, 1);
  EXPECT_EQ(decoded("0 RED.E.ADD.F64.RN 2 R2 R4 4").bytes, 8);
  EXPECT_EQ(decoded("1 R0 LDG.E.STRONG.GPU 1 R2 4").instruction.caching, isa::Caching::BypassL1);
  EXPECT_EQ(decoded("1 R0 LDG.E.SYS 1 R2 4").instruction.caching, isa::Caching::Normal);
  EXPECT_EQ(decoded("1 R0 HMMA.16816.F32 3 R4 R8 R0 0").instruction.flops, 2 * 16 * 8 * 16 / 32);
  EXPECT_EQ(decoded("1 R24 HGMMA.64x128x16.F32 0 0").instruction.count, 128 / 8);
}

TEST(TraceAddresses, TheThreeModesGiveTheSameLanes) {
  for (const char* addresses : {"0 0x1000 0xff8 0xff0", "1 0x1000 -8", "2 0x1000 -8 -8"}) {
    const isa::Access access = access_of(std::string("0000 0000001c 1 R0 LDG.E.64 1 R2 8 ") + addresses);
    EXPECT_EQ(access.lanes, 0x1c);
    EXPECT_EQ(access.bytes, 8);
    EXPECT_EQ(access.addresses[2], 0x1000) << addresses;
    EXPECT_EQ(access.addresses[4], 0xff0) << addresses;
  }
  EXPECT_EQ(access_of("0000 80000001 1 R0 LDG.E 1 R2 4 2 0x1000 4096 77").addresses[31], 0x2000);
  EXPECT_EQ(access_of("0000 00000000 1 R0 LDG.E 1 R2 4 1 0x0 0").lanes, 0);
  EXPECT_EQ(access_of("0000 ffffffff 1 R0 LDSM.16.M88.2 1 R2 16 1 0x0 16").lanes, 0xffff);
}

TEST(TraceAddresses, GenericOnesAreToldByTheWindowsInEitherOrder) {
  const KernelText kernel{
      {{"0000 00000003 1 R0 LD.E 1 R2 4 0 0x7f0002000040 0x5000", "0010 00000001 1 R0 LD.E 1 R2 4 0 0x7f0000000020",
        "0020 00000001 0 ST.E 2 R2 R0 4 0 0x7f0003000000"}}};
  const auto usual = LoadedTrace{kernel.text()}.steps();
  EXPECT_EQ(usual[0].access.space, isa::Space::Shared);
  EXPECT_EQ(usual[0].access.lanes, 1);
  EXPECT_EQ(usual[0].access.addresses[0], 0x40);
  EXPECT_EQ(usual[1].access.space, isa::Space::Local);
  EXPECT_EQ(usual[1].access.addresses[0], 0x20);
  EXPECT_EQ(usual[2].access.space, isa::Space::Global);

  const std::string swapped =
      replaced(replaced(kernel.text(), "-shmem base_addr = 0x00007f0002", "-shmem base_addr = 0x00007f0000"),
               "mem base_addr = 0x00007f0000000000\n-a", "mem base_addr = 0x00007f0002000000\n-a");
  EXPECT_EQ(LoadedTrace{swapped}.steps()[0].access.space, isa::Space::Local);
}

TEST(TraceAddresses, RandomOnesSurviveTheTemporaryFile) {
  std::mt19937_64 random{7};
  KernelText kernel{{{}}};
  std::vector<Address> expected;
  for (unsigned line = 0; line < 3000; ++line) {  // About 600 KiB once recorded.
    std::ostringstream text;
    text << "0000 ffffffff 1 R0 LDG.E 1 R2 4 0" << std::hex;
    for (unsigned lane = 0; lane < warp_size; ++lane) text << " 0x" << expected.emplace_back(random() >> 19 << 2);
    kernel.warps[0].push_back(text.str());
  }
  std::vector<Address> replayed;
  for (const isa::Step& step : LoadedTrace{kernel.text()}.steps()) {
    replayed.insert(replayed.end(), step.access.addresses.begin(), step.access.addresses.end());
  }
  EXPECT_TRUE(replayed == expected);
}

TEST(TraceVersions, EachOnesExtraFieldsAreRead) {
  const std::pair<KernelText, const char*> forms[] = {
      {{.version = 3}, "0010 00000003 1 R0 LDG.E 1 R2 4 2 0x100 64"},
      {{.version = 4, .line_numbers = true}, "12 0010 00000003 1 R0 LDG.E 1 R2 4 2 0x100 64 -5"},
      {{.version = 5}, "0010 00000003 1 R0 LDG.E 1 R2 4 2 0x100 64 0 0"},
      {{.version = 6}, "0010 00000003 1 R0 LDG.E 2 R2 UR4 4 2 0x100 64 0 0 NoVal"},
      {{.version = 6}, "0010 00000003 1 R0 LDG.E 1 R2 4 2 0x100 64 0 0 Val 1 0000002a 1 7f000100"},
  };
  for (auto [kernel, line] : forms) {
    kernel.warps = {{line}};
    LoadedTrace loaded{replaced(kernel.text(), "\nwarp = 0", "\ncluster id = 0,0,0\nwarp = 0")};
    EXPECT_EQ(loaded.steps()[0].access.addresses[1], 0x140) << line;
    EXPECT_EQ(static_cast<bool>(contains(loaded.layout->listing, "// line 12")), kernel.line_numbers);
  }
}

TEST(TraceVersions, MarksRoundASpinLoopAreNoInstructions) {
  const KernelText kernel{.warps = {{"0000 ffffffff 0 REPLAY_START 0 0 0 0", "0010 ffffffff 0 NOP 0 0 0 0 NoVal",
                                     "0000 ffffffff 0 REPLAY_END 0 0 0 0", "0020 ffffffff 0 EXIT 0 0 0 0 NoVal"}},
                          .version = 6};
  EXPECT_EQ(LoadedTrace{kernel.text()}.layout->listing, "0010  NOP\n0020  EXIT\n");
}

TEST(TraceFiles, EndlessLinesThatMeanNothingAreRefused) {
  const KernelText kernel{{{"0000 ffffffff 0 EXIT 0 0"}}};
  const auto repeated = [](const std::string& start) {
    std::string text;
    while (text.size() < 17_MiB) text += start + std::string(1000, ' ') + '\n';
    return text;
  };
  for (const std::string& text :
       {kernel.text() + repeated(""), kernel.text() + repeated("#"), repeated("-key = 1") + kernel.text()}) {
    EXPECT_TRUE(contains(error_in_kernel(text), "the limit is 16 MiB of blank, comment or unknown lines in a row"));
  }
}

TEST(TraceCode, InstructionsStandAtTheirAddressesAndAreSharedByLaunches) {
  LoadedTrace loaded{KernelText{{{"0000 ffffffff 0 BRA 0 0", "0040 ffffffff 0 CALL.ABS 0 0", "0000 ffffffff 0 RET 0 0",
                                  "0050 ffffffff 1 R1 MOV 1 R0 0", "0060 ffffffff 0 EXIT 0 0"}}}
                         .text()};
  EXPECT_EQ(loaded.layout->index_of, (std::vector<std::uint32_t>{0, 4, 7, 5, 6}));
  EXPECT_EQ(
      loaded.layout->listing,
      "0000  BRA\n      ...\n0040  CALL.ABS\n0050  MOV R1, R0\n0060  EXIT\n      // another function\n0000  RET\n");
  EXPECT_EQ(loaded.layout->info.instructions[5].shown.line, 0x50);
  EXPECT_EQ(loaded.layout->info.instructions[5].ptx.line, 4);
  EXPECT_EQ(trace::Replay(loaded.folder / "k.traceg", default_gpu()).load(loaded.code), loaded.layout);
}

TEST(TraceFiles, ReadTheSameAsEditorsSaveThem) {
  const std::string text =
      KernelText{{{"0000 0000000f 1 R0 LDG.E 1 R2 4 1 0xab00 4", "0010 ffffffff 0 EXIT 0 0"}}}.text();
  for (const std::string& saved :
       {"\xef\xbb\xbf" + replaced(text, "\n", "\r\n"), replaced(text, "\n", "\n \n\n"), text.substr(0, text.size() - 1),
        replaced(replaced(text, "0xab00", "0XAB00"), "R0 LDG.E", "r0\tldg.e"),
        replaced(text, "#traces format = whatever\n", "")}) {
    const auto steps = LoadedTrace{saved}.steps();
    ASSERT_EQ(steps.size(), 2);
    EXPECT_EQ(steps[0].access.addresses[3], 0xab0c);
  }
}

TEST(TraceFiles, ErrorsSayWhereAndWhy) {
  const std::string good =
      KernelText{.warps = {{"0000 00000003 1 R0 LDG.E 1 R2 4 2 0x100 4 0", "0010 ffffffff 0 EXIT 0 0 0"}},
                 .version = 5,
                 .blocks = 2}
          .text();
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"LDG.E", "TTU.GO", ":18: no execution unit takes the opcode TTU.GO"},
      {"LDG.E", "TTU.GO", "[sm.units.ttu]\n  latency = 4\n  interval = 2\n  opcodes = [\"TTU\"]"},
      {"0x100 4 0", "0x100 4", ":18: the line ends where an immediate in decimal should be"},
      {"4 2 0x100", "4 7 0x100", ":18: expected an address mode of 0, 1 or 2, not \"7\""},
      {"0x100", "0xg00", ":18: expected an address in hex"},
      {"00000003", "100000003", ":18: expected a mask of 32 lanes"},
      {"R2", "R256", ":18: expected a register"},
      {"insts = 2", "insts = 3", ":20: a warp ends after 2 of its 3 instructions"},
      {"insts = 2", "insts = 1", ":19: expected `warp = N` or #END_TB"},
      {"warp = 0", "warp = 1", ":16: expected the number of one of the block's warps"},
      {"block = 1,", "block = 0,", ":22: block 0,0,0 is here twice"},
      {"block = 1,", "block = 2,", ":22: expected a block's X,Y,Z within the grid"},
      {"(2,1,1)", "(3000000,1,1)", ":27: the file is truncated: it has 2 of its grid's 3000000 blocks"},
      {"(2,1,1)", "(2,0,1)", ":3: expected a grid's size"},
      {"(32,1,1)", "(64,1,1)", ":20: this block ends without its warp 1"},
      {"version = 5", "version = 1.2", ":11: tracer version \"1.2\" is not supported; versions 3 to 6 are"},
      {"-nregs = 32\n", "", ":12: the header ends without `-nregs`"},
      {"-shmem = 4096", "-shmem = 400000", ":5: a block of 32 threads"},
  };
  for (const auto& [from, to, message] : cases)
    EXPECT_TRUE(contains(error_in_kernel(replaced(good, from, to)), message));
  EXPECT_TRUE(contains(error_in_kernel(replaced(good, "demo", std::string(1_MiB, 'x'))),
                       ":1: this line is over the limit of 1 MiB"));
  EXPECT_TRUE(contains(error_in_kernel(replaced(good, "\n", "\r")), "its lines end with CR alone"));
  for (std::size_t length = 1; length + 1 < good.size(); length += 3) {
    // Between blocks, a cut looks like empty blocks that were left out, of which a run warns.
    const std::size_t block_end = good.find("#END_TB") + 7;
    if (length >= block_end && length < good.find("#BEGIN_TB", block_end) + 9) continue;
    const std::string error = error_in_kernel(good.substr(0, length));
    EXPECT_TRUE(contains(error, "k.traceg:") && !contains(error, "k.traceg: ")) << length << error;
  }
}

TEST(TraceFiles, XzIsReadAndItsDamageLocated) {
  const ScratchFolder folder;
  const auto path = folder.write("k.traceg", KernelText{.warps = {{"0000 ffffffff 0 EXIT 0 0"}}, .blocks = 500}.text());
  ASSERT_EQ(std::system(("xz -0 " + path.string()).c_str()), 0);
  const std::string packed = read_file(path.string() + ".xz", 1_MiB);
  EXPECT_EQ(LoadedTrace{packed}.replay.shape().grid.x, 500);
  EXPECT_TRUE(contains(error_in_kernel(packed.substr(0, packed.size() - 100)),
                       ": the file is truncated: its xz data ends here"));
  EXPECT_TRUE(
      contains(error_in_kernel(packed.substr(0, packed.size() - 1) + '?'), ":3014: the xz data is damaged here"));
}

TEST(TraceLists, GiveCopiesAndLaunchesOrSayWhatIsWrong) {
  const ScratchFolder folder;
  folder.write("kernel-1.traceg.xz", "");
  const auto list =
      folder.write("kernelslist.g", "MemcpyHtoD,0x00007f00,512\r\n\r\nMemcpyDtoH,0x1,2\r\nkernel-1.traceg");
  trace::CommandList commands{folder.path()};
  EXPECT_EQ(std::get<trace::CopyCommand>(*commands.next()).destination, 0x7f00);
  EXPECT_EQ(std::get<trace::LaunchCommand>(*commands.next()).path, folder / "kernel-1.traceg.xz");
  EXPECT_FALSE(commands.next());

  const std::pair<const char*, const char*> cases[] = {
      {"\nkernel-1.tracez.xz", "kernelslist.g:2: kernel-1.tracez.xz: a .tracez file is compressed already"},
      {"kernel-1.trace", "kernelslist.g:1: kernel-1.trace: this is the tracer's raw output"},
      {"kernel-2.traceg", "kernelslist.g:1: there is no kernel file"},
      {"MemcpyHtoD,0x10", "kernelslist.g:1: the line ends where the copy's size"},
      {"", "names no kernel file"},
  };
  for (const auto& [text, message] : cases) {
    folder.write("kernelslist.g", text);
    EXPECT_TRUE(contains(input_error_of([&] { trace::CommandList{list}.next(); }), message));
  }
}

}  // namespace
}  // namespace warpsight::testing
