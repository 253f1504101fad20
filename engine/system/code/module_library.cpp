#include "engine/system/code/module_library.h"

#include <fmt/core.h>

#include <filesystem>

#include "engine/config/occupancy.h"
#include "engine/lower/program.h"
#include "support/text.h"

namespace warpsight::sys {
namespace {

log::SourcePoint logged_point(const lower::SourcePoint& point) { return {point.file, point.line}; }

}  // namespace

exec::Module& ModuleLibrary::load(std::vector<exec::PtxText> texts, RegisterCounts registers,
                                  const exec::ModuleLayout* layout) {
  std::uint64_t digest = 0;
  for (exec::PtxText& text : texts) {
    auto& numbers = numbers_[text.name];
    const std::size_t hash = std::hash<std::string>{}(text.text);
    const std::size_t number = numbers.try_emplace(hash, numbers.size() + 1).first->second;
    digest = digest * 31 + hash;
    if (number > 1) text.name = std::filesystem::path{text.name}.replace_extension(fmt::format("{}.ptx", number));
  }
  exec::Module& module = machine_.load_module(std::move(texts), layout);
  modules_[&module] = {&module, digest, std::move(registers)};
  return module;
}

void ModuleLibrary::unload(const exec::Module& module) {
  modules_.erase(&module);
  sources_.forget(module);
  machine_.unload_module(module);
}

std::vector<const LoadedKernel*> ModuleLibrary::kernels_of(const exec::Module& module) const {
  std::vector<const LoadedKernel*> kernels;
  for (const auto& entry : modules_.at(&module).kernels) kernels.push_back(&entry.second);
  return kernels;
}

const LoadedKernel* ModuleLibrary::kernel(exec::Module& module, std::string_view mangled_name) {
  const RegisterCounts& counts = modules_.at(&module).registers;
  const auto real = counts.find(mangled_name);
  const exec::CompiledKernel* found =
      module.kernel(mangled_name, real == counts.end() ? std::nullopt : std::optional{real->second});
  return found == nullptr ? nullptr : &kernel(*found);
}

const LoadedKernel& ModuleLibrary::kernel(const exec::CompiledKernel& kernel) {
  ModuleKernels& module = modules_.at(&kernel.module());
  LoadedKernel& loaded = module.kernels[&kernel];
  if (loaded.kernel != nullptr) return loaded;
  const lower::Program& program = kernel.program();
  const auto real = module.registers.find(program.name);
  // The cubin may be for another card, and so be older than a limit that was given when its PTX was loaded.
  const std::uint32_t registers =
      real == module.registers.end() ? program.hardware_registers : std::min(real->second, program.register_limit);
  loaded = {&kernel, traits(kernel, registers), describe(kernel)};
  for (const auto& file : loaded.code.texts) {
    if (!loaded.parameter_names.empty() || file.first.ends_with(".ptx")) continue;
    const ParameterNames& names = module.parameter_names.try_emplace(file.first, file.second).first->second;
    loaded.parameter_names = names.of(bare_name(loaded.code.name), program.parameters.size());
  }
  return loaded;
}

KernelTraits ModuleLibrary::traits(const exec::CompiledKernel& kernel, std::uint32_t registers) const {
  const lower::Program& program = kernel.program();
  const Bytes shared_limit = config_.max_shared_per_block();
  KernelTraits traits{.ptx_architecture = kernel.module().architecture(),
                      .registers = registers,
                      .static_shared_bytes = program.static_shared_bytes,
                      .local_bytes = program.local_bytes,
                      .constant_bytes = program.constant_bytes,
                      .barriers = program.barriers,
                      .threads_by_registers = std::min(max_block_threads, config_.sm.max_threads_per_block),
                      .max_dynamic_shared_bytes = static_cast<std::uint32_t>(
                          shared_limit - std::min<Bytes>(shared_limit, program.static_shared_bytes)),
                      .max_cluster_blocks = std::clamp(config_.sm.count / config_.sm.clusters, 1U, max_cluster_blocks),
                      .required_block = program.required_block.value_or(unspecified),
                      .required_cluster = program.required_cluster.value_or(unspecified),
                      .needs_cluster = program.needs_cluster,
                      .grid_counts_clusters = program.grid_counts_clusters,
                      .caches_loads_in_l1 = program.caches_loads_in_l1};
  traits.max_cluster_blocks =
      std::min(traits.max_cluster_blocks, program.max_cluster_blocks.value_or(max_cluster_blocks));
  // Code that was built for clusters may have them on any GPU, like its other instructions.
  if (std::max(config_.device.architecture, traits.ptx_architecture) < 90) traits.max_cluster_blocks = 1;
  if (program.max_block) traits.threads_by_bounds = static_cast<std::uint32_t>(program.max_block->volume());
  std::uint32_t& threads = traits.threads_by_registers;
  while (threads > 0 &&
         config::occupancy(config_, {threads, registers, program.static_shared_bytes}).blocks_per_sm == 0) {
    threads = (threads - 1) / warp_size * warp_size;
  }
  return traits;
}

std::vector<std::string> ModuleLibrary::take_caveats(const LoadedKernel& kernel) {
  const lower::Program& program = kernel.kernel->program();
  const auto unsaid = [&](const auto& names) {
    std::vector<std::string> fresh;
    for (const std::string& name : names) {
      if (caveats_.insert(name).second) fresh.push_back(name);
    }
    return join(fresh);
  };
  std::vector<std::string> caveats;
  if (const std::string names = unsaid(program.lacking); !names.empty()) {
    const unsigned architecture = config_.device.architecture;
    caveats.push_back(fmt::format(
        "{} uses {}, which {} (compute capability {}.{}) does not have. The results are right, but the timing is that "
        "of no real card",
        qualified_name(kernel.code.name), names, config_.name, architecture / 10, architecture % 10));
  }
  if (const std::string names = unsaid(program.not_imitated); !names.empty()) {
    caveats.push_back(fmt::format("{} was built with {} for the assembler, whose effect is not imitated",
                                  qualified_name(kernel.code.name), names));
  }
  return caveats;
}

KernelCode ModuleLibrary::describe(const exec::CompiledKernel& kernel) {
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
  for (const exec::PtxText& text : kernel.module().texts()) {
    if (std::ranges::count(program.files, text.name) != 0) code.texts[text.name] = text.text;
  }
  sources_.supply(kernel.module(), code);
  return code;
}

std::vector<std::string> ModuleLibrary::kernel_names() const {
  std::set<std::string> names;
  for (const auto& entry : modules_) {
    for (const std::string& name : entry.second.module->kernel_names()) names.insert({name, demangle(name)});
  }
  return {names.begin(), names.end()};
}

}  // namespace warpsight::sys
