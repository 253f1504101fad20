#include "engine/cuda/client/modules.h"

#include <algorithm>

#include "engine/cuda/client/context.h"
#include "engine/cuda/client/fat_binaries.h"

namespace warpsight::cuda::client {

namespace {

/// The GPU's own if `image` has PTX for that. Otherwise one that no machine code is for, which gets the newest PTX.
unsigned capability_with_ptx(const void* image, const Attributes& gpu) {
  constexpr unsigned beyond_all_cards = 990;
  const auto own = static_cast<unsigned>(10 * gpu[Attribute::Major] + gpu[Attribute::Minor]);
  const auto suits = [&](const Builds& builds) { return builds.ptx_for(own).has_value(); };
  return std::ranges::all_of(builds_with_ptx(image), suits) ? own : beyond_all_cards;
}

}  // namespace

bool Modules::suits_any_capability(const void* image) const {
  return std::ranges::any_of(folders_for_any_capability,
                             [&](const std::string& folder) { return file_holding(image).starts_with(folder); });
}

/// For Python's hook, before it lets a framework load the libraries in `folder`.
CUDA_API void warpsight_suit_any_capability(const char* folder) {
  lock_modules().modules.folders_for_any_capability.push_back(std::string{folder} + '/');
}

Module* Modules::add(const void* image) {
  if (image != nullptr && !suits_any_capability(image)) capability.add(image);
  return modules_.add({.image = image});
}

void Modules::remove(const void* handle) {
  Module& module = modules_.at(handle);
  for (const auto& named : module.kernels) kernels_.remove(named.second);
  for (const void* symbol : module.symbols) {
    stubs_.erase(symbol);
    variables_.erase(symbol);
  }
  std::erase_if(aliases_, [&](const auto& alias) { return alias.second.module == &module; });
  if (module.image != nullptr) capability.remove(module.image);
  if (module.id) removed_.push_back(*module.id);
  modules_.remove(handle);
}

KernelFunction& Modules::kernel_named(Module& module, std::string_view name) {
  KernelFunction*& kernel = module.kernels[std::string{name}];
  if (kernel == nullptr) kernel = kernels_.add({.module = &module, .name = std::string{name}});
  return *kernel;
}

void Modules::add_stub(Module& module, const void* stub, std::string_view name) {
  // A template's stub is shared by every file that instantiates it, and any of their kernels will do.
  if (stubs_.emplace(stub, &kernel_named(module, name)).second) module.symbols.push_back(stub);
}

void Modules::add_variable(const void* symbol, Variable variable) {
  Module& module = *variable.module;
  if (variables_.emplace(symbol, std::move(variable)).second) module.symbols.push_back(symbol);
}

KernelFunction* Modules::find_kernel(const void* stub_or_handle) const {
  if (KernelFunction* kernel = kernels_.find(stub_or_handle)) return kernel;
  const auto found = stubs_.find(stub_or_handle);
  return found == stubs_.end() ? nullptr : found->second;
}

Variable* Modules::find_variable(const void* symbol) {
  for (auto* known : {&variables_, &aliases_}) {
    if (const auto found = known->find(symbol); found != known->end()) return &found->second;
  }
  return nullptr;
}

std::vector<Address> Modules::unload_removed(Connection& connection) {
  std::vector<Address> variables;
  for (const std::uint32_t id : std::exchange(removed_, {})) {
    const Answer answer = connection.ask(protocol::UnloadModule{id});
    for (protocol::Payload rest = answer.payload; !rest.empty();) variables.push_back(protocol::take<Address>(rest));
  }
  return variables;
}

Answer load_image(Context& context, const std::string& file, const void* image, protocol::Payload bytes,
                  protocol::LoadModule::Purpose purpose) {
  context.unload_removed_modules();
  std::vector<std::byte> payload;
  protocol::append(payload, text_payload(file));
  protocol::append(payload, bytes);
  const unsigned capability = context.modules.suits_any_capability(image)
                                  ? capability_with_ptx(image, context.connection.device().attributes)
                                  : context.modules.capability.for_loading(context.connection, image, file);
  const protocol::LoadModule request{purpose, capability, static_cast<std::uint32_t>(file.size())};
  return context.connection.ask(context.connection.new_ticket(), request, payload);
}

std::uint32_t resolve(Context& context, Module& module) {
  if (module.id) return *module.id;
  const Answer answer = load_image(context, file_holding(module.image), module.image, image_bytes(module.image),
                                   protocol::LoadModule::Purpose::Registered);
  if (!module.id) module.id = static_cast<std::uint32_t>(answer.reply.first);  // Another thread may have been quicker.
  return *module.id;
}

KernelFunction& resolve(Context& context, KernelFunction& kernel) {
  if (kernel.id) return kernel;
  const protocol::FindKernel request{resolve(context, *kernel.module)};
  const Answer answer = context.connection.ask(request, text_payload(kernel.name));
  if (kernel.id) return kernel;
  protocol::Payload payload = answer.payload;
  KernelTraits& traits = kernel.traits = kernel.most = protocol::take<KernelTraits>(payload);
  const Bytes unasked = default_shared_limit - std::min<Bytes>(default_shared_limit, traits.static_shared_bytes);
  traits.max_dynamic_shared_bytes = std::min(traits.max_dynamic_shared_bytes, static_cast<std::uint32_t>(unasked));
  traits.max_cluster_blocks = std::min(traits.max_cluster_blocks, portable_cluster_blocks);
  while (!payload.empty()) kernel.parameters.push_back(protocol::take<protocol::Parameter>(payload));
  kernel.id = static_cast<std::uint32_t>(answer.reply.first);
  return kernel;
}

}  // namespace warpsight::cuda::client
