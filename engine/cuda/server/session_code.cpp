// A session's requests about modules and what is in them.

#include <filesystem>

#include "engine/config/gpcs.h"
#include "engine/config/occupancy.h"
#include "engine/cuda/image/image.h"
#include "engine/cuda/server/code_advice.h"
#include "engine/cuda/server/session.h"
#include "engine/device/watcher.h"
#include "engine/lower/program.h"
#include "support/text.h"

namespace warpsight::cuda {
namespace {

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
  using Purpose = protocol::LoadModule::Purpose;
  const bool registered = request.purpose == Purpose::Registered;
  Status failure = Status::InvalidImage;
  try {
    Image image = read_image(payload.substr(request.name_bytes), request.capability, file);
    failure = Status::NoKernelImage;
    // Machine code may be linked with PTX that needs none of it.
    if (image.texts.empty() && request.purpose != Purpose::CheckSyntax)
      throw lacks_ptx(channel_.peer(), file, *image.unsuited, request.capability);
    if (!image.texts.empty() && image.unsuited)
      throw lacks_suitable_ptx(channel_.peer(), file, *image.unsuited, request.capability);
    failure = Status::InvalidPtx;
    std::vector<exec::PtxText> texts;
    for (Image::Ptx& ptx : image.texts)
      texts.push_back({ptx_name(file, ptx), std::move(ptx.text), std::move(ptx.options), registered});
    if (request.purpose >= Purpose::CheckSyntax) {
      exec::check_texts(texts, request.purpose == Purpose::CheckLinks);
      return reply(message, {});
    }
    modules_.push_back({&system_.modules().load(std::move(texts), std::move(image.registers)), registered});
    // What cuModuleLoad reads has its path for a name.
    const bool from_file = !registered && std::filesystem::is_regular_file(file);
    system_.modules().sources().add(*modules_.back().code, {!from_file, registered || from_file ? file : ""});
  } catch (const InputError& error) {
    refuse_code(message, registered, failure, error);
    return;
  }
  system_.buffers().announce_new();
  reply(message, {.first = modules_.size() - 1});
}

void Session::handle(const protocol::UnloadModule& request, const Message& message) {
  const Module module = std::exchange(modules_.at(request.module), {});
  for (const std::uint32_t kernel : module.kernels) kernels_[kernel] = nullptr;
  const std::vector<Address> variables = module.code->variable_addresses();
  const auto unload = [&system = system_, code = module.code](device::OperationId) {
    system.unload(*code);
    return device::Effect::Done;
  };
  if (has_work()) {
    device_.mark(unload, {default_stream(), false, {work_.begin(), work_.end()}});
  } else {
    unload(device::no_operation);
  }
  reply(message, {}, std::as_bytes(std::span{variables}));
}

void Session::handle(const protocol::Reset& request, const Message& message) {
  std::set<std::uint32_t> spared;
  for (protocol::Payload rest = message.payload; !rest.empty();) spared.insert(protocol::take<std::uint32_t>(rest));
  for (std::uint32_t number = 0; number < modules_.size(); ++number) {
    if (modules_[number].code != nullptr && !spared.contains(number)) modules_[number].code->reset_variables();
  }
  if (request.frees_heap) device_.reset_limits();
  if (device::Watcher* watcher = device_.watcher()) {
    watcher->opening({});
    watcher->closing();
  }
  reply(message, {});
}

void Session::handle(const protocol::FindKernel& request, const Message& message) {
  Module& module = modules_.at(request.module);
  const std::string name{protocol::text_of(message.payload)};
  const sys::LoadedKernel* kernel = nullptr;
  try {
    kernel = system_.modules().kernel(*module.code, name);
    if (kernel == nullptr && module.registered)
      throw lacks_ptx(channel_.peer(), demangle(name), {}, system_.config().device.architecture);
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
  module.kernels.push_back(static_cast<std::uint32_t>(kernels_.size()));
  kernels_.push_back(kernel);
  reply(message, {.first = kernels_.size() - 1}, description);
}

void Session::handle(const protocol::FindVariable& request, const Message& message) {
  const exec::Module& module = *modules_.at(request.module).code;
  const std::string_view name = protocol::text_of(message.payload);
  protocol::Reply answer{.status = Status::NotFound};
  bool managed = false;
  if (request.reference) {
    if (module.has_reference(name)) answer = {};
  } else if (const std::optional<exec::Variable> variable = module.variable(name)) {
    answer = {.first = variable->address, .second = variable->bytes};
    managed = variable->managed;
  }
  reply(message, answer, protocol::bytes_of(managed));
}

void Session::handle(const protocol::VariableAt& request, const Message& message) {
  const exec::Allocation* found = system_.memory().find(request.address);
  const bool is_variable = found != nullptr && found->kind == exec::MemoryKind::Variable;
  reply(message, is_variable ? protocol::Reply{.first = found->address, .second = found->bytes} : protocol::Reply{});
}

void Session::handle(const protocol::BindReference& request, const Message& message) {
  modules_.at(request.module).code->bind_reference(protocol::text_of(message.payload), request.texture);
}

void Session::handle(const protocol::Occupancy& request, const Message& message) {
  const KernelTraits& traits = kernels_.at(request.kernel)->traits;
  config::BlockRequest block{request.threads, traits.registers,
                             traits.static_shared_bytes + request.dynamic_shared_bytes};
  block.barriers = traits.barriers;
  if (request.carveout_percent >= 0) block.preferred_carveout_percent = request.carveout_percent;
  const unsigned per_sm = config::occupancy(system_.config(), block).blocks_per_sm;
  if (request.blocks_in_cluster == 0) return reply(message, {.first = per_sm});
  reply(message, {.first = config::resident_clusters(system_.config().sm, request.blocks_in_cluster, per_sm)});
}

}  // namespace warpsight::cuda
