#include "engine/device/library.h"

#include <fmt/core.h>

#include <filesystem>

#include "engine/config/occupancy.h"
#include "engine/device/parameter_names.h"
#include "engine/lower/program.h"

namespace warpsight::device {
namespace {

log::SourcePoint logged_point(const lower::SourcePoint& point) { return {point.file, point.line}; }

}  // namespace

exec::Module& Library::load(std::vector<exec::PtxText> texts, RegisterCounts registers) {
  for (exec::PtxText& text : texts) {
    const unsigned uses = ++name_uses_[text.name];
    if (uses > 1) text.name = std::filesystem::path{text.name}.replace_extension(fmt::format("{}.ptx", uses));
  }
  exec::Module& module = machine_.load_module(std::move(texts));
  registers_[&module] = std::move(registers);
  return module;
}

const LoadedKernel* Library::kernel(exec::Module& module, std::string_view mangled_name) {
  const RegisterCounts& counts = registers_.at(&module);
  const auto real = counts.find(mangled_name);
  const exec::Kernel* found =
      module.kernel(mangled_name, real == counts.end() ? std::nullopt : std::optional{real->second});
  return found == nullptr ? nullptr : &kernel(*found);
}

const LoadedKernel& Library::kernel(const exec::Kernel& kernel) {
  LoadedKernel& loaded = kernels_[&kernel];
  if (loaded.kernel != nullptr) return loaded;
  const lower::Program& program = kernel.program();
  const RegisterCounts& counts = registers_.at(&kernel.module());
  const auto real = counts.find(program.name);
  loaded = {&kernel, traits(kernel, real == counts.end() ? program.hardware_registers : real->second),
            describe(kernel)};
  for (const auto& file : loaded.code.texts) {
    if (!loaded.parameter_names.empty() || file.first.ends_with(".ptx")) continue;
    loaded.parameter_names = parameter_names(file.second, bare_name(loaded.code.name), program.parameters.size());
  }
  return loaded;
}

KernelTraits Library::traits(const exec::Kernel& kernel, std::uint32_t registers) const {
  const lower::Program& program = kernel.program();
  const Bytes shared_limit =
      config_.l1.adaptive_carveout
          ? config_.shared.max_per_block()
          : config_.l1.carveout - std::min(config_.l1.carveout, config_.shared.reserved_per_block);
  KernelTraits traits{.ptx_architecture = kernel.module().architecture(),
                      .registers = registers,
                      .static_shared_bytes = program.static_shared_bytes,
                      .local_bytes = program.local_bytes,
                      .threads_by_registers = std::min(max_block_threads, config_.sm.max_threads_per_block),
                      .max_dynamic_shared_bytes = static_cast<std::uint32_t>(
                          shared_limit - std::min<Bytes>(shared_limit, program.static_shared_bytes)),
                      .max_cluster_blocks = std::clamp(config_.sm.count / config_.sm.clusters, 1U, max_cluster_blocks),
                      .required_block = program.required_block.value_or(unspecified),
                      .required_cluster = program.required_cluster.value_or(unspecified)};
  if (program.max_block) traits.threads_by_bounds = static_cast<std::uint32_t>(program.max_block->volume());
  std::uint32_t& threads = traits.threads_by_registers;
  while (threads > 0 &&
         config::occupancy(config_, {threads, registers, program.static_shared_bytes}).blocks_per_sm == 0) {
    threads = (threads - 1) / warp_size * warp_size;
  }
  return traits;
}

KernelCode Library::describe(const exec::Kernel& kernel) {
  const lower::Program& program = kernel.program();
  KernelCode code{program.name, demangle(program.name), program.local_bytes, {program.files}};
  for (std::size_t index = 0; index < program.instructions.size(); ++index) {
    const lower::Instruction& instruction = program.instructions[index];
    log::InstructionInfo info{program.machine.instructions[index].opcode,
                              {instruction.ptx_file, instruction.ptx_line},
                              logged_point(instruction.shown)};
    for (const lower::SourcePoint& point : instruction.source) info.source.push_back(logged_point(point));
    code.program.instructions.push_back(std::move(info));
  }
  for (const exec::PtxText& text : kernel.module().texts()) code.texts[text.name] = text.text;
  sources_.supply(kernel.module(), code);
  return code;
}

}  // namespace warpsight::device
