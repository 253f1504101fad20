#include "tests/exec/cases/rig.h"

#include <cstring>
#include <sstream>

#include "engine/lower/program.h"

namespace warpsight::testing {
namespace {

std::string module_text(const TestKernel& kernel) {
  std::string text = ".version 8.5\n.target sm_90a\n.address_size 64\n" + kernel.declarations + R"(
    .visible .entry test(.param .u64 out, .param .u64 in) {
    .reg .b32 %t, %b, %r<10>; .reg .b64 %out, %own, %in, %x<10>; .reg .f32 %f<10>; .reg .pred %p<10>;
    ld.param.u64 %out, [out]; ld.param.u64 %in, [in]; mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x;
    mov.u32 %r0, %ntid.x; mad.lo.u32 %r0, %r0, %b, %t; mad.wide.u32 %own, %r0, 4, %out;
  )";
  std::istringstream lines{kernel.body};
  unsigned number = 0;
  for (std::string line; std::getline(lines, line);)
    text += ".loc 1 " + std::to_string(++number) + " 1\n" + line + '\n';
  return text + "ret;\n}\n.file 1 \"test.cu\"\n";
}

}  // namespace

exec::Machine& ExecTest::machine() { return machine_ ? *machine_ : machine_.emplace(options); }

Address ExecTest::upload(const void* data, Bytes bytes, const std::string& name) {
  const Address address = machine().memory().allocate(bytes, exec::MemoryKind::Device, name)->address;
  std::memcpy(machine().memory().host(address), data, bytes);
  return address;
}

Address ExecTest::launch(const TestKernel& kernel, std::uint64_t in) {
  const std::array<std::uint64_t, 2> parameters{upload(Words(out_words).data(), 4 * out_words, "out"), in};
  exec::LaunchRequest request{.kernel = machine().load_module({{"test.ptx", module_text(kernel)}}).kernel("test"),
                              .cooperative = kernel.cooperative};
  request.shape = {.grid = {kernel.blocks},
                   .block = {kernel.threads},
                   .cluster = {kernel.cluster},
                   .shared_bytes = request.kernel->program().static_shared_bytes};
  const auto bytes = std::as_bytes(std::span{parameters});
  request.parameters.assign(bytes.begin(), bytes.end());
  run_to_end(machine(), *machine().make_launch(request), GetParam(), observer);
  return parameters[0];
}

Words ExecTest::run(const TestKernel& kernel, std::size_t count, std::uint64_t in) {
  const Address out = launch(kernel, in);
  if (machine().fault()) ADD_FAILURE() << machine().fault()->message();
  Words words(count);
  std::copy_n(machine().memory().host(out), 4 * count, reinterpret_cast<std::byte*>(words.data()));
  return words;
}

std::string ExecTest::fault_of(const TestKernel& kernel, exec::FaultKind kind, std::uint64_t in) {
  launch(kernel, in);
  const std::optional<exec::Fault> fault = machine().fault();
  machine().forget_fault();
  if (!fault) return "no fault";
  EXPECT_EQ(static_cast<int>(fault->kind), static_cast<int>(kind)) << fault->message();
  return fault->message();
}

std::string ptx_text(const std::string& name, const std::string& text) {
  std::string declaration = ".global .b8 " + name + '[' + std::to_string(text.size() + 1) + "] = {";
  for (const char character : text) declaration += std::to_string(character) + ", ";
  return declaration + "0};\n";
}

}  // namespace warpsight::testing
