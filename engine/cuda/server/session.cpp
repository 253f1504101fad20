// A session's requests about streams and waiting.

#include "engine/cuda/server/session.h"

#include <algorithm>

#include "engine/cuda/server/welcome.h"
#include "support/process_tree.h"

namespace warpsight::cuda {
namespace {

/// The time that passes when a program asks whether work has ended and it has not: about what the call takes on a card.
constexpr Cycle poll_cycles = 4096;

}  // namespace

Session::Session(Channel channel, device::Device& device, StreamId default_stream)
    : channel_(std::move(channel)),
      device_(device),
      system_(device.system()),
      process_(system_.memory().host_pages().connect(channel_.peer())),
      streams_{default_stream} {
  protocol::Welcome welcome = describe_device(system_.config());
  welcome.memory_segment = system_.memory().segment();
  channel_.welcome(welcome, system_.memory().file_descriptor());
}

bool Session::serve() {
  channel_.flush();
  channel_.receive();
  bool asked = false;
  while (const std::optional<Message> message = channel_.next()) {
    asked |= message->envelope.ticket != protocol::service_ticket;
    note_request(*message);
    std::visit([&](const auto& request) { handle(request, *message); }, message->envelope.body);
  }
  if (!channel_.open()) {
    outlast_stopped_process();
    device_.note_call({device::HostCall::Kind::End});
    system_.memory().host_pages().disconnect(process_);
    device_.settle();
    if (has_work() && !has_failed() && !device_.stopped()) {
      device_.report(log::Message::Kind::Warning,
                     "a process ended without waiting for its GPU work, so its last launches may be missing");
    }
    waiters_.clear();
    for (const auto& upcall : std::exchange(upcalls_, {})) device_.release(upcall.first);
  }
  return asked;
}

void Session::reply(const Message& message, protocol::Reply reply, protocol::Payload payload) {
  note_answer(reply);
  channel_.send(message.envelope.ticket, reply, payload);
}

void Session::handle(const protocol::CreateStream& request, const Message&) {
  const auto takes_turns_with = request.blocking ? std::optional{default_stream()} : std::nullopt;
  streams_.push_back(device_.create_stream(request.priority, takes_turns_with));
}

void Session::handle(const protocol::SetLimits& request, const Message&) {
  system_.machine().limits() = {request.stack_bytes, request.heap_bytes};
  persistence_ = request.persistence;
}

void Session::handle(const protocol::Profile& request, const Message&) {
  profiled_ = request.starts;
  if (std::exchange(called_profiler_, true) || !request.starts || !launched_ || !device_.policy().heeds_profiler())
    return;
  device_.report(log::Message::Kind::Note,
                 "the launches before cudaProfilerStart are timed too; to leave them out, call cudaProfilerStop before "
                 "them, or choose launches with --kernels");
}

void Session::handle(const protocol::TimedOnHost&, const Message&) { timed_on_host_ = true; }

void Session::handle(const protocol::Concurrent&, const Message&) {
  device_.report(log::Message::Kind::Unrepeatable, "several host threads made CUDA calls at once");
}

void Session::handle(const protocol::Exposed&, const Message&) { exposed_ = true; }

void Session::handle(const protocol::Report& request, const Message& message) {
  const std::string text{protocol::text_of(message.payload)};
  if (request.fatal) throw InputError(text);
  device_.report(log::Message::Kind::Warning, text);
  reply(message, {});
}

void Session::handle(const protocol::CreateTexture& request, const Message& message) {
  reply(message, {.first = system_.machine().create_texture(request.texture)});
}

void Session::handle(const protocol::EventTimes& request, const Message& message) {
  reply(message, {.first = events_[request.first].reached, .second = events_[request.second].reached});
}

void Session::handle(const protocol::Wait& request, const Message& message) {
  Waiter waiter{.ticket = message.envelope.ticket, .gives_up_at = request.poll ? system_.now() + poll_cycles : never};
  switch (request.scope) {
    case protocol::Wait::Scope::OneWork: waiter.operations = {operation(request.subject)}; break;
    case protocol::Wait::Scope::OneStream:
      waiter.operations = device_.schedule().frontier(streams_.at(request.subject));
      break;
    case protocol::Wait::Scope::Everything: waiter.through = first_sequence_ + work_.size() - 1; break;
  }
  if (!request.poll) device_.note_wait(waiter.operations, operation(waiter.through), false);
  waiters_.push_back(std::move(waiter));
  if (exposed_ && !request.poll) device_.host_wrote();
}

device::OperationId Session::operation(protocol::Sequence sequence) const {
  if (sequence - 1 < checked_work_.size()) return checked_work_[sequence - 1];
  return sequence < first_sequence_ ? device::no_operation : work_.at(sequence - first_sequence_);
}

bool Session::has_work() {
  for (; !work_.empty() && device_.schedule().done(work_.front()); ++first_sequence_) work_.pop_front();
  return !work_.empty();
}

bool Session::is_over(const Waiter& waiter) const {
  return waiter.through < first_sequence_ &&
         std::all_of(waiter.operations.begin(), waiter.operations.end(),
                     [&](device::OperationId id) { return device_.schedule().done(id); });
}

void Session::answer_waits() {
  has_work();

  std::erase_if(waiters_, [&](const Waiter& waiter) {
    protocol::Reply answer;
    if (has_failed()) {
      answer = {.status = failure_, .sticky = true};
    } else if (!is_over(waiter)) {
      if (system_.now() < waiter.gives_up_at && (waiter.gives_up_at == never || device_.busy() || in_upcall()))
        return false;
      answer.status = Status::NotReady;
    } else {
      device_.note_wait(waiter.operations, operation(waiter.through), true);
    }
    device_.supervisor().make_way();
    const std::string output = device_.take_output();
    note_answer(answer);
    channel_.send(waiter.ticket, answer, protocol::text_payload(output));
    return true;
  });
}

std::optional<Cycle> Session::waits_until() const {
  std::optional<Cycle> earliest;
  for (const Waiter& waiter : waiters_) earliest = std::min(earliest.value_or(never), waiter.gives_up_at);
  return earliest;
}

bool Session::in_callback() const {
  return std::any_of(upcalls_.begin(), upcalls_.end(), [](const auto& upcall) { return upcall.second; });
}

bool Session::can_step_in() const {
  if (!channel_.open()) return false;
  const auto blocked =
      std::count_if(waiters_.begin(), waiters_.end(), [](const Waiter& waiter) { return waiter.gives_up_at == never; });
  const bool service_thread_rests = exposed_ && !in_upcall();
  return blocked == 0 || thread_count(channel_.peer()) > blocked + service_thread_rests;
}

void Session::ask_for_batch() {
  if (!std::exchange(batch_asked_for_, true)) channel_.send(protocol::service_ticket, protocol::Upcall{});
}

void Session::end() {
  channel_.send(protocol::service_ticket, protocol::End{}, protocol::text_payload(system_.machine().take_output()));
}

void Session::notice_fault() {
  const auto is_faulty = [&](StreamId stream) { return device_.faulty_streams().contains(stream); };
  if (!std::ranges::any_of(streams_, is_faulty)) return;
  failure_ = static_cast<Status>(system_.machine().fault()->kind);
  for (const auto& owed : std::exchange(owed_callbacks_, {})) call_back_with_failure(owed.second);
}

void Session::free_memory() {
  free_mappings();
  for (const Address address : std::exchange(allocations_, {})) {
    system_.checker().freed(device::no_operation, default_stream(), address);
    system_.buffers().free(DeviceAddress{address});
  }
  for (Module& module : modules_) {
    if (module.code != nullptr) system_.unload(*std::exchange(module.code, nullptr));
  }
}

}  // namespace warpsight::cuda
