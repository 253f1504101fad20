#include "engine/exec/state/module.h"

#include <fmt/core.h>

#include "engine/exec/runtime/builtins.h"
#include "engine/exec/state/device_state.h"
#include "engine/lower/lower.h"
#include "engine/ptx/packed_kernels.h"
#include "support/demangle.h"

namespace warpsight::exec {
namespace {

/// A smaller text costs little, and so keeps the line numbers that `cuobjdump` shows.
constexpr Bytes least_packed_bytes = 1_MiB;

ptx::Module parse_and_link(std::span<const PtxText> texts) {
  std::vector<ptx::Module> parsed;
  for (const PtxText& text : texts)
    parsed.emplace_back(ptx::parse(text.text, text.name)).assemble_with(ptx::AssemblerOptions::parse(text.options));
  return parsed.size() == 1 ? std::move(parsed[0]) : ptx::link(std::move(parsed));
}

bool is_undefined(const ptx::Module& module, std::string_view name) {
  if (const ptx::Variable* variable = module.find_variable(name))
    return variable->linkage == ptx::Linkage::Extern && variable->space != ptx::StateSpace::Shared;
  const ptx::Function* function = module.find_function(name);
  return function && !function->defined && !find_builtin(name);
}

}  // namespace

void check_texts(std::span<const PtxText> texts, bool complete) {
  const ptx::Module module = parse_and_link(texts);
  if (!complete) return;
  for (const ptx::Function& function : module.functions) {
    for (const ptx::Term& term : function.body.terms) {
      if (term.name.starts_with('%') || !is_undefined(module, module.resolve(function.unit, term.name))) continue;
      throw InputError({module.units[function.unit].name, function.line},
                       fmt::format("{} uses {}, which no input defines in PTX", function.name, term.name));
    }
  }
}

DecodedKernel::DecodedKernel(LoadedModule& module, lower::Program program, DecodeOptions options)
    : module_(module), program_(std::move(program)), code_(decode(program_, module, options)) {}

const Module& DecodedKernel::module() const { return module_; }

std::string DecodedKernel::display_name() const { return demangle(program_.name); }

Location DecodedKernel::line_of(u32 instruction) const {
  if (instruction >= program_.instructions.size()) return {program_.name};
  const lower::SourcePoint& point = program_.instructions[instruction].shown;
  return {point.file < program_.files.size() ? program_.files[point.file] : program_.name, point.line};
}

LoadedModule::LoadedModule(DeviceState& device, std::vector<PtxText> texts, const ModuleLayout* layout)
    : device_(device), texts_(std::move(texts)) {
  if (texts_.size() == 1 && texts_[0].is_compiled_in && texts_[0].text.size() >= least_packed_bytes) {
    packed_ = std::make_unique<ptx::PackedKernels>(texts_[0].text);
    texts_.reserve(1 + packed_->size());  // Others keep views of them.
  }
  const auto unpacked = std::ranges::find_if(texts_, [](const PtxText& text) { return !text.kernel.empty(); });
  ptx_ = std::make_unique<ptx::Module>(parse_and_link({texts_.begin(), unpacked}));
  for (const PtxText& text : std::span{unpacked, texts_.end()})
    ptx::PackedKernels::put({text.name, text.text}, text.kernel, *ptx_);
  first_function_ = layout != nullptr ? layout->functions : device_.reserve_code(ptx_->functions.size());
  for (const ptx::Variable& variable : ptx_->variables) allocate(variable, layout);
  for (const ptx::Variable& variable : ptx_->variables) initialize(variable);
}

LoadedModule::~LoadedModule() = default;

void LoadedModule::allocate(const ptx::Variable& variable, const ModuleLayout* layout) {
  using ptx::StateSpace;
  if (variable.space == StateSpace::Texture || variable.space == StateSpace::Surface ||
      variable.space == StateSpace::Sampler) {
    const unsigned kind = variable.space == StateSpace::Texture ? 0 : variable.space == StateSpace::Sampler ? 1 : 2;
    reference_handles_[variable.name] = (first_reference_type << kind) + references_.size();
    references_.emplace_back();
  }
  if (variable.space != StateSpace::Global && variable.space != StateSpace::Constant) return;
  if (variable.linkage == ptx::Linkage::Extern) return;
  const MemoryKind kind = variable.managed ? MemoryKind::Managed : MemoryKind::Variable;
  const Allocation* allocation =
      layout != nullptr && layout->variables.contains(variable.name)
          ? device_.memory.allocate_at(layout->variables.at(variable.name), variable.bytes, kind, variable.name)
          : device_.memory.allocate(variable.bytes, kind, variable.name, variable.alignment);
  if (!allocation) {
    for (const Address address : variable_addresses()) {
      device_.constant_variables.erase(address);
      device_.memory.free(address);
    }
    throw InputError({ptx_->units[variable.unit].name, variable.line},
                     fmt::format("{} ({} bytes) does not fit in the GPU's memory", variable.name, variable.bytes));
  }
  variables_[variable.name] = {allocation->address, variable.bytes, variable.managed};
  if (variable.space == StateSpace::Constant) device_.constant_variables.insert(allocation->address);
}

void LoadedModule::initialize(const ptx::Variable& variable) {
  const auto found = variables_.find(variable.name);
  if (found == variables_.end()) return;
  std::byte* data = device_.memory.host(found->second.address);
  std::copy_n(reinterpret_cast<const std::byte*>(variable.initializer.data()),
              std::min<Bytes>(variable.initializer.size(), variable.bytes), data);
  for (const ptx::Relocation& relocation : variable.relocations) {
    const Address address =
        address_of(ptx_->resolve(variable.unit, relocation.symbol)) + static_cast<u64>(relocation.addend);
    const u64 part = address >> 8 * relocation.first_byte;
    if (relocation.offset + relocation.bytes <= variable.bytes)
      std::memcpy(data + relocation.offset, &part, relocation.bytes);
  }
}

void LoadedModule::reset_variables() {
  for (const auto& [name, variable] : variables_)
    device_.memory.clear(variable.address, variable.address + variable.bytes);
  for (const ptx::Variable& variable : ptx_->variables) initialize(variable);
}

std::vector<std::string> LoadedModule::kernel_names() const { return ptx_->kernel_names(); }

unsigned LoadedModule::architecture() const { return ptx_->units.front().architecture; }

const CompiledKernel* LoadedModule::kernel(std::string_view name, std::optional<u32> registers) {
  if (const auto found = kernels_.find(name); found != kernels_.end()) return found->second.get();
  if (auto file = packed_ ? packed_->unpack(name, *ptx_) : std::nullopt)
    texts_.push_back({std::move(file->name), std::move(file->text), texts_[0].options, true, std::string{name}});
  const ptx::Function* function = ptx_->find_function(name);
  if (!function || !function->is_kernel || !function->defined) return nullptr;
  lower::Program program =
      lower::lower_kernel(*ptx_, name, {device_.options.optimize, device_.options.architecture, registers});
  program.machine.code_address = device_.reserve_code(program.instructions.size());
  auto loaded = std::make_unique<DecodedKernel>(
      *this, std::move(program),
      DecodeOptions{.vectors = device_.options.vectors, .observed = device_.options.observer != nullptr});
  return (kernels_[std::string{name}] = std::move(loaded)).get();
}

const CompiledKernel* LoadedModule::kernel_at(Address address) {
  const Address index = (address - first_function_) / isa::instruction_bytes;
  if (index >= ptx_->functions.size()) return nullptr;
  const std::size_t lowered = kernels_.size();
  // The name is copied, as unpacking replaces the function.
  const CompiledKernel* found = kernel(std::string{ptx_->functions[index].name}, std::nullopt);
  if (kernels_.size() != lowered) device_.lowerings.push_back({Imprint::Kind::Lowering, address});
  return found;
}

ModuleLayout LoadedModule::layout() const {
  ModuleLayout layout{first_function_};
  for (const auto& [name, variable] : variables_) layout.variables[name] = variable.address;
  return layout;
}

std::optional<Variable> LoadedModule::variable(std::string_view name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? std::nullopt : std::optional{found->second};
}

std::vector<Address> LoadedModule::variable_addresses() const {
  std::vector<Address> addresses;
  for (const auto& named : variables_) addresses.push_back(named.second.address);
  return addresses;
}

bool LoadedModule::holds(const Op* op) const {
  return std::ranges::any_of(kernels_, [&](const auto& named) {
    const std::vector<Op>& ops = named.second->code().ops;
    return !std::less{}(op, ops.data()) && std::less{}(op, ops.data() + ops.size());
  });
}

void LoadedModule::bind_reference(std::string_view name, const Texture& texture) {
  if (const auto found = reference_handles_.find(name); found != reference_handles_.end())
    references_[found->second % first_reference_type] = texture;
}

Address LoadedModule::address_of(std::string_view name) const {
  if (const auto found = variables_.find(name); found != variables_.end()) return found->second.address;
  if (const auto found = reference_handles_.find(name); found != reference_handles_.end()) return found->second;
  const ptx::Function* function = ptx_->find_function(name);
  return function ? first_function_ + static_cast<u64>(function - ptx_->functions.data()) * isa::instruction_bytes : 0;
}

}  // namespace warpsight::exec
