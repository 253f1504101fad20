#include "engine/checkpoint/checkpointer.h"

#include <fmt/core.h>

#include <fstream>

#include "engine/checkpoint/digests.h"
#include "support/draft.h"

namespace warpsight::checkpoint {
namespace {

/// Slurm kills a job 30 seconds after it has asked it to stop, and the checkpoint has to be written by then too.
constexpr std::chrono::seconds stop_patience{10};

constexpr exec::Span all_memory{exec::device_base, exec::device_base + exec::device_span};

/// The rest is already as it should be when a program has been brought to the checkpoint.
std::vector<exec::Span> hidden_from_host(const exec::DeviceMemory& memory) {
  std::vector<exec::Span> spans{all_memory};
  for (const auto& [address, allocation] : memory.allocations()) {
    if (!allocation.is_open_to_host()) continue;
    spans.back().end = address;
    spans.push_back({allocation.end(), all_memory.end});
  }
  return spans;
}

}  // namespace

device::HostCall first_call(sys::System& system) {
  return {device::HostCall::Kind::Start, 0, device::digest_of(digest_of_memory(system.memory(), all_memory))};
}

Checkpointer::Checkpointer(device::Device& device, const Folder& folder, Checkpoint last, Interval interval,
                           std::function<bool()> is_signalled)
    : device_(device),
      system_(device.system()),
      folder_(folder),
      last_(std::move(last)),
      interval_(interval),
      is_signalled_(std::move(is_signalled)),
      journal_(folder, last_),
      view_(system_, journal_),
      journalled_cycle_(system_.now()),
      journalled_children_(device.child_launches()),
      tried_at_cycle_(system_.now()) {
  device_.watch(*this);
  if (!last_.is_at_start()) return;
  pack::Writer file{folder_.next_state(), Folder::state_kind};
  journal_.commit(last_);
  publish(last_, file);
}

void Checkpointer::called(const device::HostCall& call) {
  using Kind = device::HostCall::Kind;
  // The signal may have reached the program too, which then tidies up with calls that an unbroken run would not make.
  const bool asks_again = call.kind == Kind::Wait && std::exchange(last_wait_, call.values) == call.values;
  if (call.kind != Kind::Answer && is_signalled_()) {
    device_.interrupt();
    if (!asks_again) device_.stop(log::Status::Interrupted);
  }
  if (call.kind != Kind::Wait && call.kind != Kind::Answer) last_wait_ = 0;
  add_call(call);
}

void Checkpointer::queued(device::OperationId /*id*/, const Operation& operation, const device::PtxLaunch* launch) {
  add_call(call_for(system_, operation, launch));
}

void Checkpointer::add_call(const device::HostCall& call) {
  add({Entry::Kind::Call, static_cast<std::uint64_t>(call.kind), fingerprint_of(call)});
  process_has_ended_ = call.kind == device::HostCall::Kind::End;
}

void Checkpointer::add(const Entry& entry, std::string_view data) {
  if (entry.kind != Entry::Kind::Load) view_.publish();
  add_progress();
  journal_.add(entry, data);
}

void Checkpointer::add_progress() {
  if (std::exchange(journalled_cycle_, system_.now()) != system_.now())
    journal_.add({Entry::Kind::Time, std::bit_cast<std::uint64_t>(system_.gpu().steady_now()), journalled_cycle_});
  if (const std::uint32_t more =
          device_.child_launches() - std::exchange(journalled_children_, device_.child_launches()))
    journal_.add({Entry::Kind::Children, 0, more});
  for (const exec::Imprint& imprint : system_.machine().take_imprints())
    journal_.add({Entry::Kind::Imprint, static_cast<std::uint64_t>(imprint.kind), imprint.function});
}

void Checkpointer::add_data(const std::vector<exec::Span>& spans) {
  constexpr Bytes most_bytes = 128_KiB;
  for (const exec::Span& span : spans) {
    for (Address next = span.begin; next < span.end; next += most_bytes)
      add({Entry::Kind::Data, next}, pack::bytes_at(system_.memory(), {next, std::min(next + most_bytes, span.end)}));
  }
}

void Checkpointer::starting(device::OperationId /*id*/, const Operation& operation) {
  const device::Device::QueuedLaunch* launch = operation.launch ? &*operation.launch : nullptr;
  if (launch != nullptr && launch->load && launch->mode == device::LaunchMode::Timed)
    add({Entry::Kind::Load, operation.host_number});
}

void Checkpointer::acting(device::OperationId /*id*/, const Operation& operation) {
  if (operation.host_number == 0) return view_.prepare();
  add_data(shown_by(system_.memory(), operation));
  add({Entry::Kind::Redo, operation.host_number});
}

void Checkpointer::ending(device::OperationId /*id*/, const Operation& operation) {
  if (operation.host_number == 0) return;
  if (!operation.launch)
    return add({Entry::Kind::Done, operation.host_number, digest_of_input(system_.memory(), operation)});
  // Not by `add`: launches that follow each other need no look at the memory that the host can see.
  add_progress();
  journal_.add({Entry::Kind::Redo, operation.host_number});
}

void Checkpointer::waking_host(std::string& output) {
  view_.publish();
  if (!output.empty()) add({Entry::Kind::Output}, output);
  output.insert(0, std::exchange(unshown_output_, {}));
}

void Checkpointer::opening(const exec::Rows& memory) {
  ++open_windows_;
  std::vector<exec::Span> spans = exec::AddressSpace{system_.memory(), memory.process}.spans_of(memory);
  std::erase_if(spans, [&](const exec::Span& span) { return !system_.memory().holds(span.begin, span.bytes()); });
  add_data(spans);
}

void Checkpointer::talking_with_host() {
  if (std::exchange(has_given_up_, true)) return;
  device_.supervisor().tell(
      "warning: there will be no more checkpoints: a running kernel waits for the program to write to memory, and such "
      "an exchange cannot be replayed");
}

bool Checkpointer::is_due() const {
  const Cycle now = system_.now();
  return now > tried_at_cycle_ && (now - tried_at_cycle_ >= interval_.cycles ||
                                   Clock::now() - tried_at_ >= interval_.time || device_.is_at_kernel_limit());
}

/// What the GPU does for a process that has ended may be no part of an unbroken run: the process may have been killed.
bool Checkpointer::is_possible() const {
  return !has_given_up_ && !process_has_ended_ && open_windows_ == 0 && device_.at_rest();
}

void Checkpointer::resting() {
  if (device_.stopping()) return device_.interrupt();
  if (is_due() && is_possible()) try_to_write();
}

bool Checkpointer::puts_off_stop() {
  if (is_possible()) {
    if (system_.now() > last_.cycle) try_to_write();
    return false;
  }
  if (has_given_up_ || process_has_ended_ || device_.ending()) return false;
  if (!stop_by_) {
    stop_by_ = Clock::now() + stop_patience;
    device_.supervisor().tell(
        fmt::format("stopping once this launch has ended, or in {} s; Ctrl-C stops at once, with no checkpoint",
                    stop_patience.count()));
  }
  return Clock::now() < *stop_by_;
}

/// A failure costs only the chance to resume from here, so the run goes on. One of the log's own ends it, as ever.
void Checkpointer::try_to_write() {
  view_.publish();
  add_progress();
  Checkpoint next{.origin = last_.origin, .cycle = system_.now(), .launches = device_.kernels_started()};
  next.log_mark = system_.recorder().writer()->checkpoint(system_.now());
  try {
    if (journal_.is_lost())
      throw std::system_error(ENOSPC, std::generic_category(), "cannot write " + folder_.journal());
    write(next);
    last_ = std::move(next);
    has_warned_ = false;
  } catch (const std::system_error& error) {
    unlink(folder_.next_state().c_str());
    warn_once(fmt::format("the last checkpoint stays that of cycle {}: {}", last_.cycle, error.what()));
  }
  tried_at_cycle_ = system_.now();
  tried_at_ = Clock::now();
}

void Checkpointer::write(Checkpoint& next) {
  journal_.commit(next);
  pack::Writer file{folder_.next_state(), Folder::state_kind};
  Archive archive;
  archive(device_);
  next.device = file.add(archive.take());
  for (const exec::Span& span : hidden_from_host(system_.memory()))
    next.memory.push_back(pack::save_memory(system_.memory(), span, file));
  publish(next, file);
}

void Checkpointer::publish(Checkpoint& next, pack::Writer& file) const {
  next.folder_number = folder_.number();
  Archive archive;
  archive(next);
  file.finish(next.origin.build + archive.take());
  std::filesystem::rename(folder_.next_state(), folder_.state());
  sync_folder_of(folder_.state());
  std::ofstream{folder_.cycle()} << next.cycle << '\n';
}

/// Not in the log, whose statistics are to be those of a run without checkpoints.
void Checkpointer::warn_once(const std::string& text) {
  if (!std::exchange(has_warned_, true)) device_.supervisor().tell("warning: " + text);
}

}  // namespace warpsight::checkpoint
