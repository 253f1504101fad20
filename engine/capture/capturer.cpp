#include "engine/capture/capturer.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/shell_word.h"
#include "support/text.h"

namespace warpsight::capture {
namespace {

using device::OperationId;

std::string list_in(const std::string& option) {
  const std::size_t equals = option.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == option.size())
    throw InputError(fmt::format("--capture needs launches and a folder, as in 3-7=saved, not \"{}\"", option));
  return option.substr(0, equals);
}

}  // namespace

Capturer::Capturer(device::Device& device, const std::string& option, const std::string& target)
    : device_(device),
      system_(device.system()),
      selection_(list_in(option), "--capture"),
      store_(system_, option.substr(option.find('=') + 1), target) {
  store_.contents.gpu = system_.config().name;
  store_.contents.launches = list_in(option);
}

/// The host may have waited for all that has ended by now.
void Capturer::queued(OperationId id, const device::PtxLaunch* launch) {
  Queued& work = queued_[id] = {.after = ended_};
  if (launch == nullptr) return;
  work.kernel = launch->kernel;
  work.launch = {.settings = *launch,
                 .bindings = system_.modules().module_of(*launch->kernel).bindings(),
                 .limits = system_.machine().limits()};
}

void Capturer::starting(OperationId id, const Operation& operation) {
  if (failure_) std::rethrow_exception(failure_);
  if (operation.host_number == 0) return refuse_child(operation);
  Queued& work = queued_.at(id);
  if (!operation.launch) {
    if (!caches_have_changed_) add_step(work, operation);
    return;
  }
  if (selection_.includes(operation.launch->id, *operation.launch->code, operation.provenance.range.get()))
    start_launch(id, work, operation);
  running_launches_.insert(id);
}

void Capturer::refuse_child(const Operation& operation) {
  const bool any_runs = std::ranges::any_of(open_, [](const auto& entry) { return entry.second.running_launches > 0; });
  if (!operation.launch ||
      !selection_.includes(operation.launch->id, *operation.launch->code, operation.provenance.range.get()) ||
      any_runs || std::exchange(told_of_child_, true))
    return;
  device_.supervisor().tell(
      fmt::format("warning: --capture leaves out {} (launch {}), since a kernel launched it; capture that kernel, "
                  "which brings its children with it",
                  sys::qualified_name(operation.launch->code->name), operation.launch->id));
}

void Capturer::start_launch(OperationId id, Queued& work, const Operation& operation) {
  std::set<OperationId> overtaken;
  bool overtakes_own = false, overtakes_other = false;
  for (const OperationId running : running_launches_) {
    if (std::ranges::count(device_.schedule().overlappers(running), id) == 0) continue;
    const std::optional<StepPlace>& place = queued_.at(running).place;
    overtaken.insert(running);
    if (place) work.overlaps.insert(*place);
    (place && place->scene == last_scene() ? overtakes_own : overtakes_other) = true;
  }
  if (memory_has_changed_ || generation_ != system_.memory().generation() || overtakes_other ||
      (!open_.at(last_scene()).overtaken.empty() && !overtakes_own)) {
    begin_scene();
    open_.at(last_scene()).overtaken = overtaken;
  }
  const std::vector<std::byte>& parameters = operation.launch->executable->request().parameters;
  Launch& launch = *work.launch;
  launch.id = operation.launch->id;
  launch.module = store_.save_module_of(*work.kernel);
  launch.kernel = work.kernel->code.mangled_name;
  launch.parameters.assign(reinterpret_cast<const char*>(parameters.data()), parameters.size());
  add_step(work, operation);
  ++open_.at(last_scene()).running_launches;
  system_.machine().forget_touches();
}

void Capturer::begin_scene() {
  std::erase_if(open_, [](const auto& entry) { return entry.second.running_launches == 0; });
  if (caches_have_changed_) drop_last_copies();
  Scene& scene = scenes_.emplace_back();
  open_[last_scene()] = {};
  if (caches_have_changed_) scene.caches = store_.save_caches();
  scene.pages = system_.gpu().managed().contents();
  exec::DeviceMemory& memory = system_.memory();
  for (const auto& entry : memory.virtual_memory().mappings()) scene.mappings.push_back(entry.second);
  scene.heap = system_.machine().heap().state();
  if (const exec::Allocation* heap = memory.find(scene.heap.base)) add_buffer(last_scene(), *heap);
  memory_has_changed_ = caches_have_changed_ = false;
  generation_ = memory.generation();
  ended_.clear();
}

void Capturer::add_step(Queued& work, const Operation& operation) {
  Step step = store_.step_for(operation);
  step.launch = std::move(work.launch);
  store_.contents.priorities[operation.stream] = device_.schedule().priority(operation.stream);
  for (const auto& [places, steps] : {std::pair{&work.after, &step.after}, std::pair{&work.overlaps, &step.overlaps}}) {
    for (const StepPlace& place : *places) {
      if (place.scene == last_scene()) steps->push_back(place.step);
    }
  }
  work.place = {last_scene(), static_cast<std::uint32_t>(scenes_.back().steps.size())};
  scenes_.back().steps.push_back(std::move(step));
}

void Capturer::add_buffer(std::size_t scene, const exec::Allocation& allocation) {
  std::vector<Buffer>& buffers = scenes_[scene].buffers;
  if (open_.at(scene).buffers.try_emplace(allocation.id, buffers.size()).second)
    buffers.push_back(store_.save(allocation));
}

/// It is not known whose kernel touched it, so each scene that has one running gets it.
void Capturer::touched(const exec::Allocation& allocation) try {
  if (failure_ || allocation.kind == exec::MemoryKind::Internal) return;
  for (const auto& [scene, open] : open_) {
    if (open.running_launches > 0) add_buffer(scene, allocation);
  }
} catch (const std::exception&) {
  failure_ = std::current_exception();
}

void Capturer::ending(OperationId id, const Operation& operation) {
  if (failure_) std::rethrow_exception(failure_);
  if (operation.host_number == 0) return;
  const Queued work = std::move(queued_.extract(id).mapped());
  running_launches_.erase(id);
  pass_order_on(id, work);
  if (work.place && operation.launch) {
    store_.save_module_of(*work.kernel);
    --open_.at(work.place->scene).running_launches;
  }
  if (!scenes_.empty()) note_effect(id, work, operation);
}

/// Steps keep the order that streams and events gave them, also by way of work that is not captured.
void Capturer::pass_order_on(OperationId id, const Queued& work) {
  std::set<StepPlace> passed = work.after;
  passed.insert(work.overlaps.begin(), work.overlaps.end());
  if (work.place) {
    for (const StepPlace& followed : passed) ended_.erase(followed);
    ended_.insert(*work.place);
    passed = {*work.place};
  }
  std::erase_if(passed, [&](const StepPlace& place) { return place.scene != last_scene(); });
  const auto pass_to = [&](const std::vector<OperationId>& later, std::set<StepPlace> Queued::*order) {
    for (const OperationId one : later) {
      if (const auto found = queued_.find(one); found != queued_.end())
        (found->second.*order).insert(passed.begin(), passed.end());
    }
  };
  pass_to(device_.schedule().dependents(id), &Queued::after);
  pass_to(device_.schedule().overlappers(id), work.place ? &Queued::overlaps : &Queued::after);
}

void Capturer::note_effect(OperationId id, const Queued& work, const Operation& operation) {
  exec::DeviceMemory& memory = system_.memory();
  if (operation.transfer) {
    const exec::Rows& to = operation.transfer->to;
    for (const exec::Span& span : exec::AddressSpace{memory, to.process}.spans_of(to)) {
      const exec::Allocation* allocation = memory.find(span.begin);
      memory_has_changed_ |= allocation != nullptr && open_.at(last_scene()).buffers.contains(allocation->id);
    }
  }
  if (!operation.launch || (work.place && work.place->scene == last_scene())) return;
  const bool was_overtaken = open_.at(last_scene()).overtaken.contains(id);
  for (auto& [scene, open] : open_) {
    if (open.overtaken.erase(id) == 0) continue;
    for (Buffer& buffer : scenes_[scene].buffers) {
      if (const exec::Allocation* allocation = memory.find(buffer.span.begin)) buffer = store_.save(*allocation);
    }
  }
  memory_has_changed_ |= !was_overtaken;
  caches_have_changed_ |= !was_overtaken && !work.place;
}

void Capturer::host_may_write(bool anywhere) {
  if (memory_has_changed_) return;
  memory_has_changed_ = anywhere || !system_.gpu().managed().empty() ||
                        std::ranges::any_of(scenes_.back().buffers, [](const Buffer& buffer) {
                          return exec::Allocation{.kind = buffer.kind}.is_open_to_host();
                        });
}

/// No captured launch comes after them. They stay as steps, as one that still runs is known by its place.
void Capturer::drop_last_copies() {
  if (scenes_.empty()) return;
  std::vector<Step>& steps = scenes_.back().steps;
  for (auto step = steps.rbegin(); step != steps.rend() && !step->launch; ++step) *step = {.stream = steps[0].stream};
}

std::string Capturer::finish(bool keeps_unfinished) {
  if (failure_) std::rethrow_exception(failure_);
  for (const OperationId id : running_launches_) {
    const Queued& work = queued_.at(id);
    if (!work.place || keeps_unfinished) continue;
    device_.supervisor().tell(
        fmt::format("warning: --capture leaves out launch {}, which had not ended", step_at(*work.place).launch->id));
    step_at(*work.place).launch.reset();
  }
  drop_last_copies();
  std::uint64_t launches = 0;
  for (Scene& scene : scenes_) {
    while (!scene.steps.empty() && !scene.steps.back().launch && !scene.steps.back().copy) scene.steps.pop_back();
    launches += static_cast<std::uint64_t>(
        std::ranges::count_if(scene.steps, [](const Step& step) { return step.launch.has_value(); }));
  }
  if (launches == 0) {
    throw InputError(fmt::format("--capture: no launch of \"{}\" ran, so nothing was saved in {}",
                                 store_.contents.launches, store_.folder()));
  }
  for (const std::string& item : selection_.unmatched())
    device_.supervisor().tell(fmt::format("warning: --capture: no launch matched \"{}\"", item));
  const Bytes bytes = store_.publish();
  return fmt::format("Captured {} launch{} in {}. Repeat {} with: warpsight run {}\n", format_count(launches),
                     launches == 1 ? "" : "es", format_size(bytes), launches == 1 ? "it" : "them",
                     shell_word(store_.folder()));
}

Capturers::Capturers(device::Device& device, const std::vector<std::string>& options, const std::string& target) {
  std::set<std::string> folders;
  for (const std::string& option : options) {
    if (const std::string folder = option.substr(option.find('=') + 1); !folders.insert(real_path(folder)).second)
      throw InputError({folder}, "two captures cannot share a folder; join their lists with a comma");
  }
  for (const std::string& option : options) all_.emplace_back(device, option, target);
  device.watch(*this);
  device.system().memory().watch_touches(*this);
}

std::string Capturers::finish(log::Status status) {
  std::string lines;
  std::exception_ptr failure;
  for (Capturer& one : all_) {
    try {
      lines += one.finish(status == log::Status::Failed);  // A launch that faults is well worth keeping.
    } catch (const InputError&) {
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
  return lines;
}

void Capturers::queued(OperationId id, const Operation& /*operation*/, const device::PtxLaunch* launch) {
  for (Capturer& one : all_) one.queued(id, launch);
}

void Capturers::starting(OperationId id, const Operation& operation) {
  for (Capturer& one : all_) one.starting(id, operation);
}

void Capturers::ending(OperationId id, const Operation& operation) {
  for (Capturer& one : all_) one.ending(id, operation);
}

void Capturers::waking_host(std::string& /*output*/) {
  for (Capturer& one : all_) one.host_may_write(false);
}

void Capturers::closing() {
  for (Capturer& one : all_) one.host_may_write(true);
}

void Capturers::touched(const exec::Allocation& allocation) {
  for (Capturer& one : all_) one.touched(allocation);
}

}  // namespace warpsight::capture
