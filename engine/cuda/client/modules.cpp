#include "engine/cuda/client/modules.h"

#include <dlfcn.h>
#include <elf.h>

#include <algorithm>

#include "engine/cuda/fatbin_layout.h"

namespace warpsight::cuda::client {
namespace {

template <class T>
T read_at(const void* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

bool starts_with(const void* image, std::uint32_t magic) {
  return std::strncmp(static_cast<const char*>(image), reinterpret_cast<const char*>(&magic), sizeof magic) == 0;
}

Bytes image_size(const void* image) {
  if (starts_with(image, fatbin::container_magic)) {
    const auto container = read_at<fatbin::Container>(image);
    return container.header_bytes + container.entry_bytes;
  }
  if (starts_with(image, fatbin::elf_magic)) {
    const auto header = read_at<Elf64_Ehdr>(image);
    return std::max(header.e_shoff + Bytes{header.e_shnum} * header.e_shentsize,
                    header.e_phoff + Bytes{header.e_phnum} * header.e_phentsize);
  }
  return std::strlen(static_cast<const char*>(image));
}

}  // namespace

std::string file_holding(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 && info.dli_fname != nullptr ? info.dli_fname : "";
}

void Modules::remove(const void* handle) {
  Module& module = modules_.at(handle);
  for (const auto& named : module.kernels) kernels_.remove(named.second);
  for (const void* symbol : module.symbols) {
    stubs_.erase(symbol);
    variables_.erase(symbol);
  }
  modules_.remove(handle);
}

Kernel& Modules::kernel_named(Module& module, std::string_view name) {
  Kernel*& kernel = module.kernels[std::string{name}];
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

Kernel* Modules::find_kernel(const void* stub_or_handle) const {
  if (Kernel* kernel = kernels_.find(stub_or_handle)) return kernel;
  const auto found = stubs_.find(stub_or_handle);
  return found == stubs_.end() ? nullptr : found->second;
}

Variable* Modules::find_variable(const void* symbol) {
  for (auto* known : {&variables_, &aliases_}) {
    if (const auto found = known->find(symbol); found != known->end()) return &found->second;
  }
  return nullptr;
}

std::vector<std::byte> image_bytes(const void* image) {
  std::vector<std::byte> bytes;
  const auto add = [&](const void* part) {
    protocol::append(bytes, {static_cast<const std::byte*>(part), image_size(part)});
  };
  if (!starts_with(image, fatbin::wrapper_magic)) {
    add(image);
    return bytes;
  }
  const auto wrapper = read_at<fatbin::Wrapper>(image);
  add(wrapper.container);
  if (wrapper.version == fatbin::linked_version && wrapper.parts != nullptr) {
    for (const void* const* part = wrapper.parts; *part != nullptr; ++part) add(*part);
  }
  return bytes;
}

Answer load_image(Connection& connection, std::string_view file, protocol::Payload image, bool registered) {
  std::vector<std::byte> payload;
  protocol::append(payload, text_payload(file));
  protocol::append(payload, image);
  const protocol::LoadModule request{registered, static_cast<std::uint32_t>(file.size())};
  return connection.ask(connection.new_ticket(), request, payload);
}

std::uint32_t resolve(Connection& connection, Module& module) {
  if (module.id) return *module.id;
  const Answer answer = load_image(connection, file_holding(module.image), image_bytes(module.image), true);
  if (!module.id) module.id = static_cast<std::uint32_t>(answer.reply.first);  // Another thread may have been quicker.
  return *module.id;
}

Kernel& resolve(Connection& connection, Kernel& kernel) {
  if (kernel.id) return kernel;
  const protocol::FindKernel request{resolve(connection, *kernel.module)};
  const Answer answer = connection.ask(request, text_payload(kernel.name));
  if (kernel.id) return kernel;
  protocol::Payload payload = answer.payload;
  device::KernelTraits& traits = kernel.traits = kernel.most = protocol::take<device::KernelTraits>(payload);
  const Bytes unasked =
      device::default_shared_limit - std::min<Bytes>(device::default_shared_limit, traits.static_shared_bytes);
  traits.max_dynamic_shared_bytes = std::min(traits.max_dynamic_shared_bytes, static_cast<std::uint32_t>(unasked));
  traits.max_cluster_blocks = std::min(traits.max_cluster_blocks, device::portable_cluster_blocks);
  while (!payload.empty()) kernel.parameters.push_back(protocol::take<protocol::Parameter>(payload));
  kernel.id = static_cast<std::uint32_t>(answer.reply.first);
  return kernel;
}

}  // namespace warpsight::cuda::client
