// A session's requests about modules and what is in them.

#include <fmt/core.h>

#include <filesystem>

#include "engine/config/occupancy.h"
#include "engine/cuda/image/image.h"
#include "engine/cuda/server/session.h"
#include "engine/lower/program.h"

namespace warpsight::cuda {
namespace {

InputError lacks_ptx(const std::string& file, const Image& image) {
  const unsigned architecture = image.machine_code.empty() ? 90 : image.machine_code.back();
  return {{file},
          fmt::format("its kernels come as machine code with no PTX, which is what Warpsight runs. Rebuild with "
                      "`-arch=sm_{0}`, or add `-gencode arch=compute_{0},code=compute_{0}`. If you cannot, record an "
                      "Accel-Sim trace on a GPU and run that",
                      architecture)};
}

/// What messages and the log call a text: the file itself if it is PTX, and otherwise a name after its source.
std::string ptx_name(const std::string& file, const Image::Ptx& ptx) {
  if (file.ends_with(".ptx")) return file;
  return std::filesystem::path{ptx.source.empty() ? file : ptx.source}.filename().replace_extension(".ptx");
}

}  // namespace

/// A program can handle the failure of code that it loads itself, but not that of its own kernels.
void Session::refuse_code(const Message& message, bool registered, Status status, const InputError& error) {
  if (registered) throw error;
  device_.report(log::Message::Kind::Warning, error.what());
  reply(message, {.status = status}, protocol::text_payload(error.what()));
}

void Session::handle(const protocol::LoadModule& request, const Message& message) {
  const std::string_view payload = protocol::text_of(message.payload);
  const std::string file{payload.substr(0, request.name_bytes)};
  Status failure = Status::InvalidImage;
  try {
    Image image = read_image(payload.substr(request.name_bytes), device_.config().device.architecture, file);
    failure = image.texts.empty() ? Status::NoKernelImage : Status::InvalidPtx;
    if (image.texts.empty()) throw lacks_ptx(file, image);
    std::vector<exec::PtxText> texts;
    for (Image::Ptx& ptx : image.texts) texts.push_back({ptx_name(file, ptx), std::move(ptx.text)});
    modules_.push_back({&device_.library().load(std::move(texts), std::move(image.registers)), request.registered});
    // What cuModuleLoad reads has its path for a name.
    const bool from_file = !request.registered && std::filesystem::is_regular_file(file);
    device_.library().sources().add(*modules_.back().code, {!from_file, request.registered || from_file ? file : ""});
  } catch (const InputError& error) {
    refuse_code(message, request.registered, failure, error);
    return;
  }
  device_.buffers().announce_new();
  reply(message, {.first = modules_.size() - 1});
}

void Session::handle(const protocol::Reset&, const Message& message) {
  for (const Module& module : modules_) module.code->reset_variables();
  device_.reset_limits();
  reply(message, {});
}

void Session::handle(const protocol::FindKernel& request, const Message& message) {
  const Module& module = modules_.at(request.module);
  const std::string name{protocol::text_of(message.payload)};
  const device::LoadedKernel* kernel = nullptr;
  try {
    kernel = device_.library().kernel(*module.code, name);
    if (kernel == nullptr && module.registered) throw lacks_ptx(demangle(name), {});
  } catch (const InputError& error) {
    refuse_code(message, module.registered, Status::InvalidPtx, error);
    return;
  }
  if (kernel == nullptr) {
    reply(message, {.status = Status::NotFound});
    return;
  }
  std::vector<std::byte> description;
  protocol::append(description, protocol::bytes_of(kernel->traits));
  for (const lower::Parameter& parameter : kernel->kernel->program().parameters) {
    protocol::append(description, protocol::bytes_of(protocol::Parameter{parameter.offset, parameter.bytes}));
  }
  kernels_.push_back(kernel);
  reply(message, {.first = kernels_.size() - 1}, description);
}

void Session::handle(const protocol::FindVariable& request, const Message& message) {
  const exec::Module& module = *modules_.at(request.module).code;
  const std::string_view name = protocol::text_of(message.payload);
  protocol::Reply answer{.status = Status::NotFound};
  if (request.reference) {
    if (module.has_reference(name)) answer = {};
  } else if (const std::optional<exec::Variable> variable = module.variable(name)) {
    answer = {.first = variable->address, .second = variable->bytes};
  }
  reply(message, answer);
}

void Session::handle(const protocol::VariableAt& request, const Message& message) {
  const exec::Allocation* found = device_.machine().memory().find(request.address);
  const bool is_variable = found != nullptr && found->kind == exec::MemoryKind::Variable;
  reply(message, is_variable ? protocol::Reply{.first = found->address, .second = found->bytes} : protocol::Reply{});
}

void Session::handle(const protocol::BindReference& request, const Message& message) {
  modules_.at(request.module).code->bind_reference(protocol::text_of(message.payload), request.texture);
}

void Session::handle(const protocol::Occupancy& request, const Message& message) {
  const device::KernelTraits& traits = kernels_.at(request.kernel)->traits;
  config::BlockRequest block{request.threads, traits.registers,
                             traits.static_shared_bytes + request.dynamic_shared_bytes};
  if (request.carveout_percent >= 0) block.preferred_carveout_percent = request.carveout_percent;
  reply(message, {.first = config::occupancy(device_.config(), block).blocks_per_sm});
}

}  // namespace warpsight::cuda
