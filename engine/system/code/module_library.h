#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/base/launch_limits.h"
#include "engine/config/gpu_config.h"
#include "engine/exec/machine.h"
#include "engine/system/code/kernel_code.h"
#include "engine/system/code/parameter_names.h"
#include "engine/system/code/sources.h"

namespace warpsight::sys {

/// The registers that NVIDIA's assembler gave each thread of a kernel, by the kernel's mangled name.
using RegisterCounts = std::map<std::string, std::uint32_t, std::less<>>;

/// A PTX kernel that is ready to launch.
struct LoadedKernel {
  const exec::CompiledKernel* kernel = nullptr;
  KernelTraits traits;  ///< With the most dynamic shared memory that it could opt in to.
  KernelCode code;
  std::vector<std::string> parameter_names;  ///< From its source; empty if that is not at hand.
};

/// The PTX modules of a run, and what is known of their kernels.
class ModuleLibrary {
 public:
  ModuleLibrary(const config::GpuConfig& config, exec::Machine& machine) : config_(config), machine_(machine) {}

  /// Throws InputError. If a different text was loaded under the same name, this one's name gets a number.
  exec::Module& load(std::vector<exec::PtxText> texts, RegisterCounts registers = {},
                     const exec::ModuleLayout* layout = nullptr);
  void unload(const exec::Module& module);
  /// The module's kernels that have been asked for so far; the others are not lowered.
  std::vector<const LoadedKernel*> kernels_of(const exec::Module& module) const;
  /// Of all kernels of all modules, both mangled and demangled, in order.
  std::vector<std::string> kernel_names() const;

  /// Null if the module has no such kernel. Throws InputError if it cannot be lowered.
  const LoadedKernel* kernel(exec::Module& module, std::string_view mangled_name);
  const LoadedKernel& kernel(const exec::CompiledKernel& kernel);

  /// The limits on launching `kernel` if each thread has this many registers.
  KernelTraits traits(const exec::CompiledKernel& kernel, std::uint32_t registers) const;

  /// Warnings that the kernel's code differs from what the card would run. Each is given only once in a run.
  std::vector<std::string> take_caveats(const LoadedKernel& kernel);

  Sources& sources() { return sources_; }
  exec::Module& module_of(const LoadedKernel& kernel) const { return *modules_.at(&kernel.kernel->module()).module; }
  const RegisterCounts& registers_of(const exec::Module& module) const { return modules_.at(&module).registers; }
  /// It changes with the PTX that was loaded.
  std::uint64_t digest_of(const exec::Module& module) const { return modules_.at(&module).digest; }

  void serialize(Archive& archive) { archive(caveats_); }

 private:
  struct ModuleKernels {
    exec::Module* module = nullptr;
    std::uint64_t digest = 0;
    RegisterCounts registers;
    std::unordered_map<const exec::CompiledKernel*, LoadedKernel> kernels;
    std::map<std::string, ParameterNames> parameter_names;  ///< By source file.
  };

  KernelCode describe(const exec::CompiledKernel& kernel);

  const config::GpuConfig& config_;
  exec::Machine& machine_;
  std::unordered_map<const exec::Module*, ModuleKernels> modules_;
  Sources sources_;
  std::map<std::string, std::map<std::size_t, std::size_t>> numbers_;  ///< Of texts, by name and hash.
  std::set<std::string> caveats_;
};

}  // namespace warpsight::sys
