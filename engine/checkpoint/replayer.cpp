#include "engine/checkpoint/replayer.h"

#include <fmt/core.h>

#include "engine/checkpoint/digests.h"

namespace warpsight::checkpoint {
namespace {

using CallKind = device::HostCall::Kind;

std::string_view noun_for(CallKind kind) {
  switch (kind) {
    case CallKind::Launch: return "a launch";
    case CallKind::Copy: return "a copy";
    case CallKind::Fill: return "a fill";
    case CallKind::Mark: return "an event, a callback or a free";
    case CallKind::Allocation: return "an allocation";
    case CallKind::Code: return "the loading of code";
    case CallKind::Wait: return "a wait";
    case CallKind::Answer: return "the answer to a call";
    case CallKind::Start: return "its input";
    case CallKind::End: return "its end";
    default: return "a call that queues no work";
  }
}

std::string difference_of(const device::HostCall& call, const Entry& before) {
  const auto kind_before = static_cast<CallKind>(before.subject);
  if (call.kind != kind_before)
    return fmt::format("it comes to {}, where it had come to {}", noun_for(call.kind), noun_for(kind_before));
  const bool same_subject = (fingerprint_of(call) ^ before.value) >> 32 == 0;
  if (call.kernel.empty()) return fmt::format("{} is not as it was", noun_for(call.kind));
  return fmt::format(same_subject ? fmt::runtime("it launches {} with other sizes or arguments")
                                  : fmt::runtime("it launches {}, which is another kernel or has other code"),
                     sys::qualified_name(call.kernel));
}

}  // namespace

Replayer::Replayer(device::Device& device, const Folder& folder, const Checkpoint& checkpoint,
                   std::function<Checkpointer&()> arrive)
    : device_(device),
      system_(device.system()),
      folder_(folder),
      checkpoint_(checkpoint),
      arrive_(std::move(arrive)),
      journal_(folder, checkpoint) {
  device_.watch(*this);
  device_.set_replaying(true);
}

void Replayer::refuse(std::string_view difference) const {
  throw refusal(folder_.log(), fmt::format("the program makes other calls than the first time. After {} launch{}, {}",
                                           launches_, launches_ == 1 ? "" : "es", difference));
}

void Replayer::require_arrival() const {
  if (device_.replaying() && !device_.stopped()) refuse("it ends before the checkpoint");
}

void Replayer::called(const device::HostCall& call) {
  catch_up();
  if (successor_ != nullptr) return successor_->called(call);
  compare(call);
}

void Replayer::queued(device::OperationId /*id*/, const Operation& operation, const device::PtxLaunch* launch) {
  compare(call_for(system_, operation, launch));
  if (operation.launch) ++launches_;
}

void Replayer::compare(const device::HostCall& call) {
  if (device_.stopped()) return;
  const std::optional<Entry> before = journal_.take_call();
  if (!before) refuse("it goes on while a callback runs, which had ended by then");
  if (static_cast<CallKind>(before->subject) != call.kind || before->value != fingerprint_of(call))
    refuse(difference_of(call, *before));
}

void Replayer::ending(device::OperationId id, const Operation& operation) {
  if (!operation.launch) inputs_[id] = digest_of_input(system_.memory(), operation);
}

void Replayer::waking_host(std::string& output) {
  for (const Entry* entry = nullptr; (entry = journal_.due()) != nullptr && entry->kind == Entry::Kind::Output;) {
    apply(*entry);
    journal_.pop();
  }
  output = std::exchange(output_, {});
}

void Replayer::catch_up() {
  while (!device_.stopped() && journal_.due() != nullptr) {
    // An operation that is redone may wake the host, which then takes the entries that follow.
    const Entry entry = *journal_.due();
    const device::OperationId id{entry.subject};
    if (entry.kind == Entry::Kind::Redo ? !device_.schedule().is_ready(id)
                                        : entry.kind == Entry::Kind::Done && !device_.schedule().done(id))
      return;
    journal_.pop();
    apply(entry);
  }
  if (!device_.stopped() && journal_.at_end()) load_state();
}

void Replayer::apply(const Entry& entry) {
  using enum Entry::Kind;
  exec::DeviceMemory& memory = system_.memory();
  switch (entry.kind) {
    case Time: system_.gpu().replay_time(Moment{entry.value}, std::bit_cast<double>(entry.subject)); break;
    case Children: device_.skip_child_launches(static_cast<std::uint32_t>(entry.value)); break;
    case Imprint:
      system_.machine().repeat({static_cast<exec::Imprint::Kind>(entry.subject), entry.value});
      system_.buffers().announce_new();
      break;
    case Load: device_.redo_loading(device::OperationId{entry.subject}); break;
    case Redo: device_.redo(device::OperationId{entry.subject}); break;
    case Done:
      if (inputs_.extract(entry.subject).mapped() != entry.value) refuse("it copies other data to the GPU");
      break;
    case Data: journal_.file().read(entry.data, {memory.host(entry.subject), entry.data.bytes}); break;
    case Expect:
      if (digest_of_memory(memory, {entry.subject, entry.subject + entry.bytes}) != entry.value)
        refuse(fmt::format("it has put other data in {}", memory.nearest(entry.subject)->name));
      break;
    case Patch: apply_patch(memory, entry.subject, journal_.file().read(entry.data)); break;
    case Output: output_ += journal_.file().read(entry.data); break;
    case Call: break;
  }
}

void Replayer::load_state() {
  const pack::Reader file{folder_.state(), Folder::state_kind};
  const std::string state = file.read(checkpoint_.device);
  Archive archive{state};
  archive(device_);
  for (const pack::MemoryImage& image : checkpoint_.memory) pack::restore_memory(image, file, system_.memory());
  system_.machine().take_imprints();
  device_.set_replaying(false);
  successor_ = &arrive_();
  successor_->add_output(std::move(output_));
}

}  // namespace warpsight::checkpoint
