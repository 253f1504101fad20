#pragma once

#include <map>
#include <memory>

#include "engine/exec/code/code.h"
#include "engine/exec/machine.h"
#include "engine/lower/program.h"

namespace warpsight::ptx {
class PackedKernels;
struct Module;
struct Variable;
}  // namespace warpsight::ptx

namespace warpsight::exec {

struct DeviceState;
class LoadedModule;

/// The handle of a module's Nth reference is N plus this for a texture, twice this for a sampler, and four times this
/// for a surface. Those of objects count from 1.
inline constexpr u64 first_reference_type = u64{1} << 61;

class DecodedKernel final : public CompiledKernel {
 public:
  DecodedKernel(LoadedModule& module, lower::Program program, DecodeOptions options);

  const lower::Program& program() const override { return program_; }
  const Module& module() const override;
  LoadedModule& owner() const { return module_; }
  const Code& code() const { return code_; }
  /// Demangled.
  std::string display_name() const;
  Location line_of(u32 instruction) const;

 private:
  LoadedModule& module_;
  lower::Program program_;
  Code code_;
};

class LoadedModule final : public Module, public Symbols {
 public:
  LoadedModule(DeviceState& device, std::vector<PtxText> texts, const ModuleLayout* layout = nullptr);
  ~LoadedModule();

  std::span<const PtxText> texts() const override { return texts_; }
  std::vector<std::string> kernel_names() const override;
  unsigned architecture() const override;
  const CompiledKernel* kernel(std::string_view name, std::optional<u32> registers) override;
  std::optional<Variable> variable(std::string_view name) const override;
  std::vector<Address> variable_addresses() const override;
  bool has_reference(std::string_view name) const override { return reference_handles_.contains(name); }
  void bind_reference(std::string_view name, const Texture& texture) override;
  void reset_variables() override;
  std::vector<std::optional<Texture>>& bindings() override { return references_; }
  ModuleLayout layout() const override;
  Address address_of(std::string_view name) const override;

  /// The kernel whose address a program took; null if it is no kernel's.
  const CompiledKernel* kernel_at(Address address);
  bool holds(const Op* op) const;
  /// Those that have been lowered.
  const auto& kernels() const { return kernels_; }
  const std::vector<std::optional<Texture>>& references() const { return references_; }

 private:
  void allocate(const ptx::Variable& variable, const ModuleLayout* layout);
  void initialize(const ptx::Variable& variable);

  DeviceState& device_;
  std::vector<PtxText> texts_;
  std::unique_ptr<ptx::PackedKernels> packed_;  ///< Null if all were parsed at once.
  std::unique_ptr<ptx::Module> ptx_;
  Address first_function_;
  std::map<std::string, Variable, std::less<>> variables_;
  std::map<std::string, u64, std::less<>> reference_handles_;
  std::vector<std::optional<Texture>> references_;
  std::map<std::string, std::unique_ptr<DecodedKernel>, std::less<>> kernels_;
};

}  // namespace warpsight::exec
