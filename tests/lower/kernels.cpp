#include "tests/lower/kernels.h"

#include <array>
#include <cstring>
#include <numeric>

#include "tests/exec/driver/driver.h"

namespace warpsight::lower {
namespace {

bool is_named(const isa::Instruction& instruction, std::string_view opcode) {
  return (instruction.opcode + '.').starts_with(std::string{opcode} + '.');
}

}  // namespace

std::string Source::text() const {
  return ".version 8.7 .target sm_90 .address_size 64 " + declarations + " .entry k(.param .u64 out, .param .u32 n) " +
         directives +
         "{ .reg .b32 %t, %n, %r<64>; .reg .b64 %out, %own, %x<10>; .reg .f32 %f<10>; .reg .f64 %d<4>; .reg .pred "
         "%p<10>;"
         "ld.param.u64 %out, [out]; ld.param.u32 %n, [n]; mov.u32 %t, %tid.x; cvta.to.global.u64 %out, %out;"
         "mul.wide.u32 %own, %t, 64; add.s64 %own, %out, %own;\n" +
         body + "\nret; }";
}

Program lowered(const Source& source, const Options& options) {
  return lower_kernel(ptx::parse(source.text(), "test.ptx"), "k", options);
}

int count_of(const Program& program, std::string_view opcode) {
  int count = 0;
  for (const isa::Instruction& instruction : program.machine.instructions) count += is_named(instruction, opcode);
  return count;
}

std::size_t place_of(const Program& program, std::string_view opcode, int nth) {
  std::size_t at = 0;
  while (at < program.instructions.size() && !(is_named(program.machine.instructions[at], opcode) && nth-- == 0)) ++at;
  return at;
}

Words results_of(const Source& source, std::uint32_t n, const Options& options) {
  exec::Machine machine{{.architecture = options.architecture, .optimize = options.optimize, .strict = true}};
  Words words(std::size_t{warp_size} * Source::own_words);
  std::iota(words.begin(), words.end(), 0);
  const Address out = machine.memory().allocate(4 * words.size(), exec::MemoryKind::Device, "out")->address;
  std::memcpy(machine.memory().host(out), words.data(), 4 * words.size());

  exec::LaunchRequest request{.kernel = machine.load_module({{"test.ptx", source.text()}}).kernel("k")};
  request.shape = {.block = {warp_size}, .shared_bytes = request.kernel->program().static_shared_bytes};
  const std::array<std::uint64_t, 2> parameters{out, n};
  const auto bytes = std::as_bytes(std::span{parameters}).first(12);
  request.parameters.assign(bytes.begin(), bytes.end());
  testing::run_to_end(machine, *machine.make_launch(request), testing::Mode::Untimed);
  if (machine.fault()) ADD_FAILURE() << machine.fault()->message();
  std::memcpy(words.data(), machine.memory().host(out), 4 * words.size());
  return words;
}

Words first_words(const Source& source, std::uint32_t n) {
  const Words words = results_of(source, n);
  EXPECT_EQ(words, results_of(source, n, {.optimize = false}));
  return by_lane([&](std::size_t lane) { return words[lane * Source::own_words]; });
}

}  // namespace warpsight::lower
