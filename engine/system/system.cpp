#include "engine/system/system.h"

#include "engine/config/load.h"
#include "engine/config/occupancy.h"
#include "engine/lower/program.h"
#include "engine/system/chip_info.h"
#include "support/check.h"

namespace warpsight::sys {
namespace {

/// `modules` is not yet constructed, and is first used when a kernel runs.
exec::MachineOptions machine_options(const config::GpuConfig& config, const SystemOptions& options,
                                     ModuleLibrary& modules, const check::Checker& checker) {
  const auto occupancy = [&config, &modules](const auto& kernel, unsigned threads, Bytes shared_bytes) {
    const KernelTraits& traits = modules.kernel(kernel).traits;
    return config::occupancy(config, {threads, traits.registers, shared_bytes, {}, traits.barriers}).blocks_per_sm;
  };
  exec::MachineOptions machine{.sm_count = config.sm.count,
                               .core_hz = config.core_hz(),
                               .architecture = config.device.architecture,
                               .optimize = config.lower.optimize,
                               .strict = options.strict,
                               .memory_bytes = config.dram.size,
                               .occupancy = occupancy,
                               .attributes = options.attributes,
                               .warps_per_sm = config.sm.max_warps,
                               .threads = std::max(options.gpu.threads, 1U)};
  checker.prepare(machine);
  return machine;
}

timing::GpuOptions gpu_options(const SystemOptions& options) {
  timing::GpuOptions gpu = options.gpu;
  if (options.checks.spans_blocks()) gpu.threads = 1;
  return gpu;
}

}  // namespace

System::System(config::GpuConfig config, const SystemOptions& options)
    : config_(std::move(config)),
      cold_caches_(options.gpu.cold_caches),
      checker_(options.checks),
      machine_(machine_options(config_, options, modules_, checker_)),
      gpu_(config_, gpu_options(options), machine_) {
  checker_.attach(machine_);
}

void System::open_log(const std::string& path, log::RunInfo run, const log::WriterOptions& options) {
  WARPSIGHT_CHECK(now() == 0);
  run.chip = chip_info(config_);
  run.configuration = config::to_toml(config_);
  recorder_.open(path, run, options);
  buffers_.log_all();
}

void System::unload(const exec::Module& module) {
  for (const LoadedKernel* kernel : modules_.kernels_of(module)) {
    recorder_.forget(kernel->code);
    checker_.forget(*kernel->kernel);
    gpu_.forget(kernel->kernel->program().machine);
  }
  for (const Address variable : module.variable_addresses()) buffers_.free(DeviceAddress{variable});
  modules_.unload(module);
}

}  // namespace warpsight::sys
