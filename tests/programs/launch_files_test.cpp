// `warpsight run` on launch files and plain commands, none of which needs a CUDA toolkit.

#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "engine/base/units.h"
#include "engine/launch/npy.h"
#include "support/files.h"
#include "tests/programs/running.h"

namespace warpsight::testing {
namespace {

/// x[i] = x[i] * scale + offset, with its arguments one by one and as a structure.
constexpr const char* affine_ptx = R"(.version 8.0
.target sm_80
.address_size 64
.entry affine(.param .u64 x, .param .f32 scale, .param .u32 offset) {
  .reg .u32 %i, %n; .reg .u64 %p; .reg .f32 %v, %s, %o;
  ld.param.u64 %p, [x]; ld.param.f32 %s, [scale]; ld.param.u32 %n, [offset];
  mov.u32 %i, %tid.x; mad.wide.u32 %p, %i, 4, %p; cvt.rn.f32.s32 %o, %n;
  ld.global.f32 %v, [%p];
  fma.rn.f32 %v, %v, %s, %o;
  st.global.f32 [%p], %v;
  ret;
}
.entry packed(.param .align 8 .b8 all[24]) {
  .reg .u32 %i; .reg .u64 %p; .reg .f32 %v, %s, %o; .reg .f16 %h;
  ld.param.b16 %h, [all]; ld.param.u64 %p, [all+8]; ld.param.f32 %s, [all+16];
  mov.u32 %i, %tid.x; mad.wide.u32 %p, %i, 4, %p; cvt.f32.f16 %o, %h;
  ld.global.f32 %v, [%p]; fma.rn.f32 %v, %v, %s, %o; st.global.f32 [%p], %v;
  ret;
})";

constexpr const char* one_launch = "[[launch]]\nkernel = 'affine'\ngrid = [1]\nblock = [4]\n";

class LaunchFiles : public UserTest {
 protected:
  /// The text of `launches` begins on line 3.
  Outcome run_launches(const std::string& launches, Words options = {}) const {
    folder.write("k.ptx", affine_ptx);
    folder.write("k.toml",
                 "ptx = 'k.ptx'\nbuffers.x = { type = 'f32', count = 4, fill = 'iota', save = 'x.npy' }\n" + launches);
    options.emplace_back("k.toml");
    return run(options);
  }

  template <class T = float>
  std::vector<T> saved(const std::string& name = "x.npy") const {
    launch::NpyReader reader{folder / name};
    std::vector<T> values(reader.type().count());
    reader.read(reader.type().element, reinterpret_cast<std::byte*>(values.data()));
    return values;
  }
};

TEST_F(LaunchFiles, NumbersBecomeTheParametersTypesAndBuffersAreSaved) {
  const Outcome outcome = run_launches(one_launch + std::string{"args = ['x', 2, -1]\nrepeat = 2"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(saved(), (std::vector<float>{-3, 1, 5, 9}));
  EXPECT_EQ(outcome.out, "");
  EXPECT_TRUE(contains(outcome.err, "finished: 2 kernels"));
}

TEST_F(LaunchFiles, AListIsAStructureAlignedAsInC) {
  const Outcome outcome =
      run_launches("[[launch]]\nkernel = 'packed'\ngrid = 1\nblock = 4\nargs = [[{ f16 = 0.5 }, 'x', 3.0]]");
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(saved(), (std::vector<float>{0.5, 3.5, 6.5, 9.5}));
}

TEST_F(LaunchFiles, AMistakeIsLocatedAndCostsNoLog) {
  const std::string launch = one_launch;
  const std::pair<std::string, std::string> mistakes[] = {
      {launch + "args = ['x', 2]", "k.toml:3: `args` has 2 values, but the kernel takes 3 (u64, f32, u32)"},
      {launch + "args = ['y', 2, 1]", "k.toml:7: there is no buffer \"y\""},
      {launch + "args = ['x', 2, 1.5]", "k.toml:7: u32 cannot hold 1.5"},
      {launch + "args = ['x', 2, 5000000000]", "k.toml:7: u32 cannot hold"},
      {launch + "args = ['x', 'x', 1]", "k.toml:7: \"x\" is a buffer, but the parameter is f32"},
      {launch + "shared_byte = 1", "k.toml:7: a launch has no key \"shared_byte\"; did you mean \"shared_bytes\"?"},
      {launch + "shared_bytes = 300000", "k.toml:3: `shared_bytes` may be at most 232448"},
      {launch + "cluster = [2]", "k.toml:3: `cluster` must divide `grid`"},
      {"[[launch]]\ngrid = 1\nblock = 4", "k.toml:3: `kernel` must say which is meant"},
      {"[[launch]]\nkernel = 'afine'\ngrid = 1\nblock = 4", "did you mean \"affine\"?"},
      {"[[launch]]\nkernel = 'affine'\ngrid = 1\nblock = 1024\nregisters = 128", "at most 512 threads"},
      {"[[launch]]\ngrid = [0]\nblock = 4", "k.toml:4: `grid` must be a whole number"},
      {"buffers.y = { type = 'f32', count = 1000000000000 }\n" + launch, "k.toml:3: buffer \"y\" does not fit"},
      {"buffers.y = { load = 'k.ptx' }\n" + launch, "k.ptx: it is not a NumPy array"},
      {"buffers.y = { type = 'u8', count = 1, save = './x.npy' }\n" + launch, "k.toml:3: two buffers would be saved"},
      {"buffers.y = { type = 'u8', count = 1, save = 'k.ptx/y.npy' }\n" + launch, "buffer \"y\" cannot be saved"},
      {"buffers.y = { type = 'f32', count = 1, fill = 'random', range = [0, inf] }\n" + launch, "k.toml:3: `range`"},
      {"[[launch]", "k.toml:3: "}};
  for (const auto& mistake : mistakes) {
    const Outcome outcome = run_launches(mistake.first);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_TRUE(contains(outcome.err, mistake.second));
    EXPECT_FALSE(std::filesystem::exists(log_path()));
  }
}

/// Each copies the tile at column 4 and row 1 to `out`, with its map by value, through a pointer or in a structure.
std::string tile_ptx() {
  std::string ptx = ".version 8.0\n.target sm_90\n.address_size 64\n";
  const auto add = [&](const std::string& name, const std::string& parameter, const std::string& address) {
    ptx += ".entry " + name + "(" + parameter + R"(, .param .u64 out) {
  .reg .u64 %m, %o; .reg .u32 %i, %t, %v; .reg .pred %p;
  .shared .align 128 .b8 tile[32]; .shared .align 8 .b64 arrived;
  )" + address +
           R"(
  mov.u32 %i, %tid.x; setp.eq.u32 %p, %i, 0;
  @%p mbarrier.init.shared.b64 [arrived], 1;
  @%p mbarrier.arrive.expect_tx.shared.b64 _, [arrived], 32;
  @%p cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%m, {4, 1}], [arrived];
  bar.sync 0;
again:
  mbarrier.try_wait.parity.shared.b64 %p, [arrived], 0; @!%p bra again;
  mov.u32 %t, tile; mad.lo.u32 %t, %i, 4, %t; ld.shared.u32 %v, [%t];
  ld.param.u64 %o, [out]; mad.wide.u32 %o, %i, 4, %o; st.global.u32 [%o], %v;
  ret;
}
)";
  };
  add("by_value", ".param .align 64 .b8 map[128]", "mov.u64 %m, map; cvta.param.u64 %m, %m;");
  add("by_pointer", ".param .u64 map", "ld.param.u64 %m, [map];");
  add("in_structure", ".param .align 64 .b8 all[192]", "mov.u64 %m, all; cvta.param.u64 %m, %m; add.u64 %m, %m, 64;");
  return ptx;
}

class TensorMaps : public LaunchFiles {
 protected:
  /// The map is on line 4 and the arguments on line 5. Row R of the buffer holds 8 * R to 8 * R + 7.
  Outcome run_with(const std::string& keys, const std::string& kernel = "by_value",
                   const std::string& argument = "'m'") const {
    folder.write("k.ptx", tile_ptx());
    folder.write("k.toml",
                 "ptx = 'k.ptx'\nbuffers.a = { type = 'u32', count = [6, 8], fill = 'iota' }\n"
                 "buffers.x = { type = 'u32', count = 8, save = 'x.npy' }\ntensor_maps.m = { " +
                     keys + " }\nlaunch = [{ kernel = '" + kernel + "', grid = 1, block = 8, args = [" + argument +
                     ", 'x'] }]");
    return run({"k.toml"});
  }
};

TEST_F(TensorMaps, ReachAKernelByValueThroughAPointerOrInAStructure) {
  for (const auto& [kernel, argument] :
       {std::pair{"by_value", "'m'"}, {"by_pointer", "'m'"}, {"in_structure", "[7, 'm']"}}) {
    const Outcome outcome = run_with("buffer = 'a', box = [2, 4]", kernel, argument);
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(saved<std::uint32_t>(), (std::vector<std::uint32_t>{12, 13, 14, 15, 20, 21, 22, 23})) << kernel;
  }
}

TEST_F(TensorMaps, CanDescribeAPartOfABuffer) {
  const std::pair<std::string, std::vector<std::uint32_t>> parts[] = {
      {"box = [2, 4], shape = [2, 6], strides = [16, 1], offset = 8", {28, 29, 0, 0, 0, 0, 0, 0}},
      {"box = [4, 4], steps = [2, 1]", {12, 13, 14, 15, 28, 29, 30, 31}},
      {"box = [2, 4], shape = [4, 12]", {16, 17, 18, 19, 28, 29, 30, 31}}};
  for (const auto& [keys, tile] : parts) {
    const Outcome outcome = run_with("buffer = 'a', " + keys);
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(saved<std::uint32_t>(), tile) << keys;
  }
  ASSERT_EQ(run_with("buffer = 'a', box = [2, 4], type = 'f32', shape = [2, 8], padding = 'nan'").status, 0);
  EXPECT_TRUE(std::isnan(std::bit_cast<float>(saved<std::uint32_t>().back())));
}

TEST_F(TensorMaps, AMistakeIsLocatedAndExplained) {
  const std::pair<std::string, std::string> mistakes[] = {
      {"buffer = 'a'", "needs `box`"},
      {"buffer = 'b', box = [2, 4]", "there is no buffer \"b\""},
      {"buffer = 'a', box = [4]", "`box` has 1 dimensions, but its buffer has 2"},
      {"buffer = 'a', box = [4, 2]", "rows of 8 bytes, which is no multiple of 16"},
      {"buffer = 'a', box = [257, 4]", "from 1 to 256"},
      {"buffer = 'a', box = [2, 16], swizzle = 32", "rows of 64 bytes, more than the `swizzle` of 32"},
      {"buffer = 'a', box = [2, 4], swizzle = 3", "`swizzle` must be 32, 64 or 128"},
      {"buffer = 'a', box = [2, 4], shape = [7, 8]", "it spans 224 bytes, but buffer \"a\" has 192"},
      {"buffer = 'a', box = [2, 4], shape = [8, 6]", "its rows are 24 bytes apart"},
      {"buffer = 'a', box = [2, 4], strides = [1, 8]", "outermost first"},
      {"buffer = 'a', box = [2, 4], shape = [2, 8], offset = 1", "`offset` must be a multiple of 16 bytes"},
      {"buffer = 'a', box = [2, 4], offset = 9223372036854775807", "it spans"},
      {"buffer = 'a', box = [2, 8], type = 'u16'", "needs a `shape`"},
      {"buffer = 'a', box = [2, 4], padding = 'nan'", "only a tensor of floats"},
      {"buffer = 'a', box = [1, 1, 1, 1, 1, 4], shape = [1, 1, 1, 1, 1, 4]", "1 to 5 dimensions, not 6"}};
  for (const auto& [keys, message] : mistakes) {
    const Outcome outcome = run_with(keys);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_TRUE(contains(outcome.err, "k.toml:4: "));
    EXPECT_TRUE(contains(outcome.err, message));
  }
  EXPECT_TRUE(contains(run_with("buffer = 'a', box = [2, 4]", "by_value", "'a'").err,
                       "k.toml:5: \"a\" is a buffer, but the parameter has 128 bytes, like a tensor map"));
}

TEST_F(LaunchFiles, AFaultNamesThePtxLineAndSavesNothing) {
  const Outcome outcome = run_launches(one_launch + std::string{"args = [0, 2, 1]"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_TRUE(contains(outcome.err, "k.ptx:8: "));
  EXPECT_FALSE(std::filesystem::exists(folder / "x.npy"));
}

TEST_F(LaunchFiles, UntimedKernelsStillGiveTheirResults) {
  const std::string five = one_launch + std::string{"args = ['x', 1, 1]\nrepeat = 5"};
  const Outcome outcome = run_launches(five, {"--kernels", "1-2,absent"});
  EXPECT_EQ(saved(), (std::vector<float>{5, 6, 7, 8}));
  EXPECT_EQ(total("sm.blocks_completed"), 2U);
  EXPECT_TRUE(contains(outcome.err, "no launch matched \"absent\""));
}

TEST_F(LaunchFiles, LimitsEndTheRunOnlyIfWorkIsLeft) {
  const std::string five = one_launch + std::string{"args = ['x', 1, 1]\nrepeat = 5"};
  EXPECT_EQ(run_launches(five, {"--max-kernels", "3"}).status, 0);
  EXPECT_EQ(catalog().status, log::Status::Limited);
  EXPECT_EQ(catalog().kernels.size(), 3U);
  EXPECT_EQ(total("sm.blocks_completed"), 3U);
  run_launches(five, {"--max-instructions", "20"});
  EXPECT_EQ(catalog().status, log::Status::Limited);
  EXPECT_EQ(total("sm.warp_instructions"), 20U);  // One warp issues at most one in a cycle.
  run_launches(five, {"--max-kernels", "5"});
  EXPECT_EQ(catalog().status, log::Status::Finished);
}

TEST_F(LaunchFiles, TotalsDependOnNeitherSamplingNorThreads) {
  const auto totals_with = [&](Words options) {
    options.insert(options.end(), {"--set", "sm.count=16", sample("histogram/after.toml")});
    EXPECT_EQ(run(options).status, 0);
    return log::Reader{log_path()}.totals().counts;
  };
  const auto usual = totals_with({});
  EXPECT_EQ(totals_with({"--sample-interval", "1"}), usual);
  EXPECT_EQ(totals_with({"--sample-interval", "37"}), usual);
  EXPECT_EQ(totals_with({"--log-budget", "1KiB"}), usual);
  EXPECT_EQ(totals_with({"--threads", "3"}), usual);
}

TEST_F(LaunchFiles, H5pySumsEachMetricToItsTotalAndNumpyReadsWhatWasSaved) {
  if (execute({"/usr/bin/python3", "-c", "import h5py"}).status != 0) GTEST_SKIP() << "needs python3-h5py";
  ASSERT_EQ(run_launches(one_launch + std::string{"args = ['x', 2, 0]"}).status, 0);
  folder.write("stats.json", execute({binary_dir() / "bin/warpsight", "stats", log_path(), "--json"}).out);
  const Outcome outcome = execute({"/usr/bin/python3", "-c", R"(
import h5py, json, numpy
totals = json.load(open("stats.json"))["totals"]
for name, counts in h5py.File("run.h5")["metrics"].items():
    total = sum(totals[name].values()) if counts.ndim == 3 else totals[name]
    assert counts[...].sum() == round(total / counts.attrs.get("scale", 1)), name
print(numpy.load("x.npy").tolist(), totals["l1.load_sectors"]))"});
  EXPECT_EQ(outcome.out, "[0.0, 2.0, 4.0, 6.0] 1\n") << outcome;
}

TEST_F(LaunchFiles, TritonAndNumbaKernelsGiveTheRightResults) {
  const std::filesystem::path shared = source_dir() / "../shared/ptx";
  if (!std::filesystem::exists(shared)) GTEST_SKIP() << "needs ../shared/ptx";
  const auto result_of = [&](const std::string& ptx, const std::string& buffers, const std::string& launch) {
    folder.write("k.toml",
                 "ptx = '" + (shared / ptx).string() + "'\n[buffers]\n" + buffers + "\n[[launch]]\n" + launch);
    const Outcome outcome = run({"--allow", shared.string(), "k.toml"});
    EXPECT_EQ(outcome.status, 0) << outcome;
    return saved();
  };
  const std::string inputs =
      "a = { type = 'f32', count = 2048, fill = 'iota' }\nb = { type = 'f32', count = 2048, fill = 1 }\n";
  const std::string output = "x = { type = 'f32', count = 4096, save = 'x.npy' }";
  for (const std::string target : {"sm80.ptx", "sm90.ptx"}) {
    EXPECT_EQ(result_of("triton_vector_add_" + target, inputs + output,
                        "grid = 2\nblock = 128\nargs = ['a', 'b', 'x', 2048, 0, 0]")[2047],
              2048);
    EXPECT_NEAR(result_of("triton_row_softmax_" + target, inputs + output,
                          "grid = 2\nblock = 128\nshared_bytes = 16\nargs = ['b', 'x', 1008, 0, 0]")[2015],
                1.0 / 1008, 1e-9);
    // A's row r is 32 r, 32 r + 1 and so on, all exact in f16, and B is all 2.
    const std::vector<float> product = result_of(
        "triton_matmul_f16_" + target,
        "a = { type = 'f16', count = 2048, fill = 'iota' }\nb = { type = 'f16', count = 2048, fill = 2 }\n" + output,
        "grid = 1\nblock = 128\nshared_bytes = 24576\nargs = ['a', 'b', 'x', 64, 64, 32, 0, 0]");
    for (int index = 0; index < 4096; ++index) ASSERT_EQ(product[index], 2 * (index / 64 * 32 * 32 + 31 * 16)) << index;
  }
  const auto array = [](const std::string& name) { return "0, 0, 2048, 4, '" + name + "', 2048, 4"; };
  const std::string shape = "grid = 8\nblock = 256\n";
  EXPECT_EQ(result_of("numba_saxpy_sm80.ptx", inputs + output,
                      shape + "args = [3, " + array("a") + ", " + array("x") + "]")[2047],
            3 * 2047);
  EXPECT_EQ(result_of("numba_block_sum_sm80.ptx", inputs + output,
                      shape + "args = [" + array("a") + ", " + array("x") + "]")[0],
            2047 * 1024);
}

class SamplePair : public UserTest, public ::testing::WithParamInterface<std::string> {};

TEST_P(SamplePair, IsFasterAfterThanBeforeAndCarriesItsSource) {
  ASSERT_EQ(run({sample(GetParam() + "/before.toml")}).status, 0);
  const Cycle before = catalog().cycles;
  ASSERT_EQ(run({sample(GetParam() + "/after.toml")}).status, 0);
  EXPECT_LT(catalog().cycles, before * 9 / 10);
  const std::string source = GetParam() + ".cu";
  EXPECT_EQ(log::Reader{log_path()}.source(source), read_file(sample(GetParam() + '/' + source), 1_MiB));
}
INSTANTIATE_TEST_SUITE_P(Samples, SamplePair,
                         ::testing::Values("balance", "coalescing", "divergence", "histogram", "transpose"),
                         [](const auto& test) { return test.param; });

using Commands = UserTest;

TEST_F(Commands, KeepTheirOutputAndStatusAndAreToldIfTheyUseNoCuda) {
  const Outcome outcome = run({"sh", "-c", "echo $0; exit 7", "--help"});
  EXPECT_EQ(outcome.status, 7);
  EXPECT_EQ(outcome.out, "--help\n");
  EXPECT_TRUE(contains(outcome.err, "made no CUDA call that reached the simulator"));
}

TEST_F(Commands, BadUsageGivesStatusTwoAndLosesNoFile) {
  const std::pair<Words, std::string> mistakes[] = {{{}, "needs a TARGET"},
                                                    {{"./absent"}, "./absent: there is no such file or command"},
                                                    {{sample("tour/tour.ptx")}, "PTX needs a launch file"},
                                                    {{sample("tour/tour.toml"), "--quiet"}, "options go before"},
                                                    {{"--kernels", "7-3", "true"}, "\"7-3\" is not an id"},
                                                    {{"--sample-interval", "0", "true"}, "--sample-interval must be"},
                                                    {{"--set", "sm.cont=4", "true"}, "did you mean \"sm.count\"?"},
                                                    {{"-o", folder.write("notes", "mine"), "true"}, "notes"}};
  for (const auto& mistake : mistakes) {
    const Outcome outcome = run(mistake.first);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_TRUE(contains(outcome.err, mistake.second));
  }
  EXPECT_EQ(read_file(folder / "notes", 1_KiB), "mine");
}

TEST_F(Commands, MetricsListsCountersAndRatios) {
  const Outcome outcome = execute({binary_dir() / "bin/warpsight", "metrics", "--json"});
  EXPECT_TRUE(contains(outcome.out, "\"name\": \"l1.load_sectors\""));
  EXPECT_TRUE(contains(outcome.out, "\"name\": \"sm.ipc\""));
}

}  // namespace
}  // namespace warpsight::testing
