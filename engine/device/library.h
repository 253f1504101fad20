#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/config/gpu_config.h"
#include "engine/device/kernel_code.h"
#include "engine/device/launch_limits.h"
#include "engine/device/parameter_names.h"
#include "engine/device/sources.h"
#include "engine/exec/machine.h"

namespace warpsight::device {

/// For each thread, by mangled kernel name, as the real assembler allocated them.
using RegisterCounts = std::map<std::string, std::uint32_t, std::less<>>;

/// A PTX kernel that is ready to launch.
struct LoadedKernel {
  const exec::CompiledKernel* kernel = nullptr;
  KernelTraits traits;  ///< With the most dynamic shared memory that it could opt in to.
  KernelCode code;
  std::vector<std::string> parameter_names;  ///< From its source; empty if that is not at hand.
};

/// The PTX modules of a run, and what is known of their kernels.
class Library {
 public:
  Library(const config::GpuConfig& config, exec::Machine& machine) : config_(config), machine_(machine) {}

  /// Throws InputError. A text whose name a different one has is given a number.
  exec::Module& load(std::vector<exec::PtxText> texts, RegisterCounts registers = {});
  void unload(const exec::Module& module);
  /// Those that have been asked for.
  std::vector<const LoadedKernel*> kernels_of(const exec::Module& module) const;

  /// Null if the module has no such kernel. Throws InputError if it cannot be lowered.
  const LoadedKernel* kernel(exec::Module& module, std::string_view mangled_name);
  const LoadedKernel& kernel(const exec::CompiledKernel& kernel);

  /// The limits on launching `kernel` if each thread has this many registers.
  KernelTraits traits(const exec::CompiledKernel& kernel, std::uint32_t registers) const;

  /// Where the kernel is not what the GPU's card would run, as far as no kernel before it had the same caveat.
  std::vector<std::string> take_caveats(const LoadedKernel& kernel);

  Sources& sources() { return sources_; }

 private:
  struct Contents {
    RegisterCounts registers;
    std::unordered_map<const exec::CompiledKernel*, LoadedKernel> kernels;
    std::map<std::string, ParameterNames> parameter_names;  ///< By source file.
  };

  KernelCode describe(const exec::CompiledKernel& kernel);

  const config::GpuConfig& config_;
  exec::Machine& machine_;
  std::unordered_map<const exec::Module*, Contents> modules_;
  Sources sources_;
  std::map<std::string, std::map<std::size_t, std::size_t>> numbers_;  ///< Of texts, by name and hash.
  std::set<std::string> caveats_;
};

}  // namespace warpsight::device
