#include "engine/capture/player.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/config/gpcs.h"
#include "engine/config/occupancy.h"
#include "engine/lower/program.h"
#include "support/text.h"

namespace warpsight::capture {
namespace {

constexpr std::size_t most_queued = 4096;

Address end_of_memory(const Contents& contents) {
  Address end = exec::device_base;
  for (const Module& module : contents.modules) {
    for (const auto& variable : module.variables) end = std::max(end, variable.second.end);
  }
  for (const Scene& scene : contents.scenes) {
    for (const Buffer& buffer : scene.buffers) end = std::max(end, buffer.span.end);
  }
  return end;
}

std::string lack_behind(Refusal refusal, const KernelTraits& kernel, const LaunchGeometry& launch) {
  switch (refusal) {
    case Refusal::Registers:
      return fmt::format("an SM has no room for {} threads of {} registers", launch.block.volume(), kernel.registers);
    case Refusal::SharedMemory:
      return fmt::format("it asks for {} bytes of dynamic shared memory, and can have {}", launch.dynamic_shared_bytes,
                         kernel.max_dynamic_shared_bytes);
    case Refusal::Cluster:
      return fmt::format("its clusters have {} blocks, and can have {}", cluster_of(kernel, launch).volume(),
                         kernel.max_cluster_blocks);
    default: return "its grid or its blocks are too large";
  }
}

}  // namespace

Player::Player(const std::string& folder, device::Device& device)
    : folder_(folder),
      file_(file_in(folder), file_kind),
      contents_(read_contents(file_)),
      device_(device),
      system_(device.system()) {
  system_.memory().keep_clear(end_of_memory(contents_));
  for (const exec::Texture& texture : contents_.textures) system_.machine().create_texture(texture);
}

void Player::run() {
  device_.note_call({device::HostCall::Kind::Start, 0, device::digest_of_text(file_.index())});
  system_.recorder().add_message(log::Message::Kind::Note,
                                 fmt::format("This is a capture of \"{}\" in {}, which ran on {}.", contents_.launches,
                                             contents_.target, contents_.gpu));
  for (const auto& [path, text] : contents_.calling_files)
    system_.recorder().provide_calling_file(path, file_.read(text));
  for (const Scene& scene : contents_.scenes) {
    if (device_.ending()) return;
    set_up(scene);
    play(scene);
  }
}

void Player::set_up(const Scene& scene) {
  exec::Machine& machine = system_.machine();
  if (machine.device_heap() != scene.heap.base) system_.buffers().free(DeviceAddress{machine.device_heap()});
  for (const auto& [owner, address] : std::exchange(registered_, {}))
    system_.memory().host_pages().remove(owner, address);
  for (const Step& step : scene.steps) {
    if (step.launch) load(step.launch->module);
  }
  for (const Buffer& buffer : scene.buffers) place(buffer);
  machine.heap().adopt(scene.heap);
  exec::VirtualMemory& mappings = system_.memory().virtual_memory();
  mappings.unmap(exec::virtual_base, exec::virtual_base + exec::virtual_span);
  for (const exec::Mapping& mapping : scene.mappings) {
    if (system_.memory().holds(mapping.physical, mapping.end - mapping.begin)) mappings.map(mapping);
  }
  system_.gpu().managed().fill(scene.pages);
  // A checkpoint that is still to be loaded has the caches as they are by then.
  if (scene.caches && !device_.replaying()) {
    system_.clock().warm_caches();  // Or what untimed launches have left would come after these.
    system_.gpu().fill_caches(read_caches(file_, *scene.caches));
  }
  device_.host_wrote();
}

exec::Module& Player::load(std::uint32_t number) {
  if (const auto known = modules_.find(number); known != modules_.end()) return *known->second;
  const Module& saved = contents_.modules[number];
  exec::ModuleLayout layout{saved.functions};
  for (const auto& [name, span] : saved.variables) {
    make_room(span);
    layout.variables[name] = span.begin;
  }
  std::vector<exec::PtxText> texts;
  for (const Text& text : saved.texts)
    texts.push_back({text.name, file_.read(text.text), text.options, text.is_compiled_in, text.kernel});
  auto sources = std::make_shared<sys::FoundSources>();
  for (const auto& [path, source] : saved.sources)
    (*sources)[path] = {file_.read(source.text), source.omission, source.changed};
  exec::Module& module = system_.modules().load(std::move(texts), saved.registers, &layout);
  system_.modules().sources().add(module, {.captured = std::move(sources)});
  system_.buffers().announce_new();

  // The caches hold code at its old addresses. For another GPU a kernel may be longer, and then pushes the next along.
  Address& next_code = system_.machine().next_code_address();
  const Address unused = std::max(std::exchange(next_code, 0), contents_.code_end);
  for (const auto& [address, name] : saved.kernels) {
    next_code = std::max(next_code, address);
    system_.modules().kernel(module, name);
  }
  next_code = std::max(next_code, unused);
  return *(modules_[number] = &module);
}

void Player::place(const Buffer& buffer) {
  exec::DeviceMemory& memory = system_.memory();
  const exec::Allocation* there = memory.find(buffer.span.begin);
  if (there == nullptr || there->address != buffer.span.begin || there->end() != buffer.span.end ||
      there->name != buffer.name) {
    make_room(buffer.span);
    if (!system_.buffers().allocate_at(DeviceAddress{buffer.span.begin}, ByteCount{buffer.span.bytes()}, buffer.kind,
                                       buffer.name, buffer.divided)) {
      throw InputError({folder_},
                       fmt::format("buffer \"{}\" ({}) does not fit in what is left of the GPU's {}", buffer.name,
                                   format_size(buffer.span.bytes()), format_size(memory.capacity())));
    }
  }
  if (buffer.registered) {
    memory.host_pages().add(process(buffer.process), *buffer.registered);
    registered_.emplace(process(buffer.process), buffer.registered->begin);
  }
  pack::restore_memory(buffer.image, file_, memory);
  for (const sys::BufferPart& piece : pieces_of(buffer.parts)) system_.buffers().place(piece);
}

/// What lay there had been freed by this time.
void Player::make_room(exec::Span span) {
  exec::DeviceMemory& memory = system_.memory();
  while (true) {
    const auto beyond = memory.allocations().lower_bound(span.end);
    if (beyond == memory.allocations().begin()) return;
    const exec::Allocation& old = std::prev(beyond)->second;
    if (old.end() <= span.begin || old.bytes == 0) return;
    const auto owner = std::ranges::find_if(modules_, [&](const auto& module) {
      const std::optional<exec::Variable> variable = module.second->variable(old.name);
      return variable && variable->address == old.address;
    });
    if (owner != modules_.end()) {
      system_.unload(*modules_.extract(owner).mapped());
    } else {
      system_.buffers().free(DeviceAddress{old.address});
    }
  }
}

std::vector<sys::BufferPart> Player::pieces_of(const std::vector<Part>& parts) {
  std::vector<sys::BufferPart> pieces;
  for (const Part& part : parts) {
    const DeviceAddress address{part.span.begin};
    pieces.push_back(
        {system_.buffers().part_named(part.name, part.whole_bytes, address), address, ByteCount{part.span.bytes()}});
  }
  return pieces;
}

void Player::play(const Scene& scene) {
  std::vector<device::OperationId> queued;
  for (const Step& step : scene.steps) {
    if (queued.size() >= most_queued) wait_for(queued[queued.size() - most_queued]);
    if (device_.ending()) return;
    device::Ordering ordering{stream(step.stream), false};
    for (const std::uint32_t earlier : step.after) ordering.after.push_back(queued[earlier]);
    for (const std::uint32_t earlier : step.overlaps) ordering.overlaps.push_back(queued[earlier]);
    queued.push_back(step.launch ? queue(*step.launch, ordering)
                     : step.copy ? device_.copy(*step.copy, {}, ordering)
                                 : device_.mark({}, ordering));
    device_.set_provenance(queued.back(), {range(step.range), pieces_of(step.parts)});
  }
  wait_for(device::no_operation);
}

device::OperationId Player::queue(const Launch& launch, const device::Ordering& ordering) {
  exec::Module& module = load(launch.module);
  device::PtxLaunch request = launch.settings;
  request.kernel = system_.modules().kernel(module, launch.kernel);
  if (request.kernel == nullptr || launch.bindings.size() != module.bindings().size() ||
      launch.parameters.size() < request.kernel->kernel->program().parameter_bytes)
    file_.refuse("a launch does not fit its code");
  check_fit(launch, *request.kernel);
  const auto parameters = std::as_bytes(std::span{launch.parameters});
  request.parameters.assign(parameters.begin(), parameters.end());
  request.process = process(request.process);
  module.bindings() = launch.bindings;
  system_.machine().limits() = launch.limits;
  return device_.launch(std::move(request), ordering);
}

void Player::check_fit(const Launch& launch, const sys::LoadedKernel& kernel) const {
  const config::GpuConfig& gpu = system_.config();
  const auto refuse = [&](const std::string& lack) {
    throw InputError({folder_},
                     fmt::format("{} cannot run on {}: {}", sys::qualified_name(kernel.code.name), gpu.name, lack));
  };
  const device::PtxLaunch& settings = launch.settings;
  const KernelTraits traits =
      settings.registers ? system_.modules().traits(*kernel.kernel, *settings.registers) : kernel.traits;
  const LaunchGeometry geometry = as_launched(traits, settings.geometry);
  if (const Refusal refusal = refusal_of(traits, geometry); refusal != Refusal::None)
    refuse(lack_behind(refusal, traits, geometry));
  if (!settings.cooperative) return;
  const Bytes shared_bytes = traits.static_shared_bytes + geometry.dynamic_shared_bytes;
  const unsigned per_sm =
      config::occupancy(gpu, {geometry.block.volume(), traits.registers, shared_bytes, {}, traits.barriers})
          .blocks_per_sm;
  const std::uint64_t together = cluster_of(traits, geometry).volume();
  if (const std::uint64_t room = together * config::resident_clusters(gpu.sm, together, per_sm);
      geometry.grid.volume() > room)
    refuse(fmt::format("it is cooperative, and only {} of its {} blocks fit at once", room, geometry.grid.volume()));
}

void Player::wait_for(device::OperationId operation) {
  device_.drain(operation);
  device_.print_output();
}

StreamId Player::stream(std::uint32_t captured) {
  const auto [entry, is_new] = streams_.try_emplace(captured);
  return is_new ? entry->second = device_.create_stream(contents_.priorities.at(captured)) : entry->second;
}

int Player::process(int captured) {
  const auto [entry, is_new] = processes_.try_emplace(captured);
  return is_new ? entry->second = system_.memory().host_pages().connect(0) : entry->second;
}

std::shared_ptr<const sys::OpenRange> Player::range(std::uint32_t index) {
  std::vector<std::uint32_t> missing;
  for (std::uint32_t outer = index; !ranges_.contains(outer); outer = contents_.ranges[outer].parent)
    missing.push_back(outer);
  for (; !missing.empty(); missing.pop_back()) {
    log::RangeInfo info = contents_.ranges[missing.back()];
    const auto is_same_call = [&](const auto& entry) {
      return entry.second != nullptr && entry.second->name == info.name;
    };
    info.resumed = info.resumed && std::ranges::any_of(ranges_, is_same_call);
    system_.recorder().provide_calling_file(info.file, "");
    ranges_[missing.back()] = system_.recorder().add_range(ranges_.at(info.parent), info);
  }
  return ranges_.at(index);
}

}  // namespace warpsight::capture
