#include <cstring>

#include "engine/lower/program.h"
#include "tests/exec/cases/rig.h"

namespace warpsight::testing {
namespace {

IN_BOTH_MODES(Builtins);

const std::string library = R"(
  .extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);
  .extern .func (.param .b64 r) malloc(.param .b64 a);
  .extern .func free(.param .b64 a);
  .extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, .param .b64 e);
)";

/// Prints `format` with the arguments at the generic address %x1, and leaves the result in the thread's word.
const std::string print = R"(mov.u64 %x0, format; cvta.global.u64 %x0, %x0;
  { .param .b64 a; .param .b64 b; .param .b32 r; st.param.b64 [a], %x0; st.param.b64 [b], %x1;
    call (r), vprintf, (a, b); ld.param.b32 %r1, [r]; } st.global.u32 [%own], %r1;)";

const std::string call_malloc =
    "{ .param .b64 a; .param .b64 r; st.param.b64 [a], %in; call (r), malloc, (a); ld.param.b64 %x0, [r]; }";
const std::string call_free = "{ .param .b64 a; st.param.b64 [a], %x0; call free, (a); }";

TEST_P(Builtins, PrintfWritesWhatAnH100Does) {
  struct {
    double real = 1.005;
    int whole = 7;
    long long wide = -5;
    int letter = 'x';
    Address text = 0, pointer = 0;
    int width = 4, padded = 2, narrow = 70000;
  } arguments;
  arguments.text = upload("ab", 3);
  const Words out =
      run({.body = "mov.u64 %x1, %in;" + print,
           .threads = 1,
           .declarations = library + ptx_text("format", "%5.2f|%-4d|%+lld|%c|%5s|%p|%*d|%hd|%%|%zu|%n|%")},
          1, upload(&arguments, sizeof arguments));
  EXPECT_EQ(machine().take_output(), " 1.00|7   |-5|x|   ab|(nil)|   2|4464|%|%zu|%n|%");
  EXPECT_EQ(out, Words{9});
}

TEST_P(Builtins, LanesPrintInOrderFromTheirOwnStacks) {
  run({.body = ".local .b32 number; st.local.u32 [number], %t; mov.u64 %x1, number; cvta.local.u64 %x1, %x1;" + print,
       .threads = 3,
       .declarations = library + ptx_text("format", "%d,")},
      0);
  EXPECT_EQ(machine().take_output(), "0,1,2,");
}

TEST_P(Builtins, MallocGivesNullOnceTheHeapIsFull) {
  machine().limits().heap_bytes = 4 * (1_KiB + 16);  // A gap follows each block.
  const Words out =
      run({.body = call_malloc + "setp.ne.u64 %p0, %x0, 0; @%p0 st.u32 [%x0+1020], 1; @%p0 st.global.u32 [%own], 1;",
           .declarations = library},
          6, 1_KiB);
  EXPECT_EQ(out, (Words{1, 1, 1, 1, 0, 0}));
}

TEST_P(Builtins, ASecondFreeIsAFault) {
  EXPECT_TRUE(contains(fault_of({.body = call_malloc + call_free + '\n' + call_free, .declarations = library},
                                exec::FaultKind::IllegalAddress, 16),
                       "test.cu:2: free of"));
}

TEST_P(Builtins, AFailedAssertionQuotesItsCondition) {
  const TestKernel kernel{.body = R"(mov.u64 %x0, condition; mov.u64 %x1, file;
    { .param .b64 a; .param .b64 b; .param .b32 c; .param .b64 d; .param .b64 e; st.param.b64 [a], %x0; st.param.b64 [b], %x1;
      st.param.b32 [c], 12; st.param.b64 [d], %x1; st.param.b64 [e], 1; call __assertfail, (a, b, c, d, e); })",
                          .declarations = library + ptx_text("condition", "n > 0") + ptx_text("file", "a.cu")};
  const std::string message = fault_of(kernel, exec::FaultKind::Assertion);
  EXPECT_TRUE(contains(message, "`n > 0`"));
  EXPECT_TRUE(contains(message, "a.cu:12"));
}

/// Launches `child` in the tail stream with %in threads, and leaves cudaGetLastError in the thread's word.
TestKernel launcher(const std::string& prefix) {
  return {
      .body = R"(mov.u64 %x0, child; cvt.u32.u64 %r1, %in;
    { .param .b64 k; .param .align 4 .b8 g[12]; .param .align 4 .b8 b[12]; .param .b32 s; .param .b64 r; st.param.b64 [k], %x0;
      st.param.b32 [g], 2; st.param.b32 [g+4], 3; st.param.b32 [g+8], 1; st.param.b32 [b], %r1; st.param.b32 [b+4], 1;
      st.param.b32 [b+8], 1; st.param.b32 [s], 64; call (r), )" +
              prefix + R"(GetParameterBufferV2, (k, g, b, s); ld.param.b64 %x1, [r]; }
    setp.eq.u64 %p0, %x1, 0; @%p0 bra END; st.u32 [%x1], 77;
    { .param .b64 a; .param .b64 s; .param .b32 r; st.param.b64 [a], %x1; st.param.b64 [s], 3; call (r), )" +
              prefix + R"(LaunchDeviceV2, (a, s); }
    END: { .param .b32 r; call (r), )" +
              prefix + R"(GetLastError, (); ld.param.b32 %r2, [r]; } st.global.u32 [%own], %r2;)",
      .threads = 1,
      .declarations =
          ".extern .func (.param .b64 r) " + prefix +
          "GetParameterBufferV2(.param .b64 k, .param .align 4 .b8 g[12], .param .align 4 .b8 b[12], .param .b32 s);"
          ".extern .func (.param .b32 r) " +
          prefix +
          "LaunchDeviceV2(.param .b64 a, .param .b64 s);"
          ".extern .func (.param .b32 r) " +
          prefix +
          "GetLastError();"
          ".visible .entry child(.param .u32 n) { ret; }"};
}

TEST_P(Builtins, ALaunchFromAKernelCarriesItsShapeAndArgumentsUnderEitherName) {
  for (const char* prefix : {"__cudaCDP2", "cuda"}) {
    EXPECT_EQ(run(launcher(prefix), 1, 96), Words{0});
    const auto calls = machine().take_device_calls();
    ASSERT_EQ(calls.size(), 1);
    const exec::LaunchRequest& child = calls[0].launch;
    EXPECT_EQ(calls[0].stream, exec::DeviceCall::tail_stream);
    EXPECT_EQ(child.kernel->program().name, "child");
    EXPECT_EQ(child.shape.grid, (Dim3{2, 3, 1}));
    EXPECT_EQ(child.shape.block.x, 96);
    EXPECT_EQ(child.shape.shared_bytes, 64);
    EXPECT_EQ(child.parameters, (std::vector{std::byte{77}, {}, {}, {}}));
  }
}

TEST_P(Builtins, ALaunchOfTooManyThreadsIsTheCallersError) {
  constexpr std::uint32_t invalid_configuration = 9;
  EXPECT_EQ(run(launcher("__cudaCDP2"), 1, 2048), Words{invalid_configuration});
  EXPECT_TRUE(machine().take_device_calls().empty());
}

TEST_P(Builtins, SoIsALaunchWhoseRegistersDoNotFit) {
  constexpr std::uint32_t out_of_resources = 701;
  options.occupancy = [](const exec::CompiledKernel&, unsigned threads, Bytes) { return 512 / threads; };
  EXPECT_EQ(run(launcher("__cudaCDP2"), 1, 1024), Words{out_of_resources});
  EXPECT_TRUE(machine().take_device_calls().empty());
  EXPECT_EQ(run(launcher("__cudaCDP2"), 1, 512), Words{0});
}

TEST(Module, ItsArchitectureIsThatOfItsDirectiveAndNotOfAComment) {
  exec::Machine machine{{}};
  EXPECT_EQ(machine.load_module({{"a.ptx", ".version 8.0\n// .target sm_52\n.target sm_80\n"}}).architecture(), 80);
}

}  // namespace
}  // namespace warpsight::testing
