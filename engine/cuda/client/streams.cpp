#include "engine/cuda/client/streams.h"

#include <algorithm>
#include <utility>

#include "engine/cuda/client/entry.h"
#include "engine/cuda/client/shared_memory.h"

namespace warpsight::cuda::client {
namespace {

using Scope = protocol::Wait::Scope;

constexpr Address legacy_handle = 1, per_thread_handle = 2;
/// The host waits when this much work is queued, until half of it has ended.
constexpr protocol::Sequence queue_depth = 4096;

thread_local Stream* per_thread_stream = nullptr;

/// Whether every node is an ancestor of the frontier, which is so if no stream forked off without joining again.
bool is_joined(const Capture& capture) {
  std::vector<Node*> pending = capture.streams.front()->frontier;
  std::unordered_map<const Node*, bool> reached;
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    if (!std::exchange(reached[node], true)) {
      pending.insert(pending.end(), node->dependencies.begin(), node->dependencies.end());
    }
  }
  return std::all_of(capture.streams.begin(), capture.streams.end(), [&](const Stream* stream) {
    return std::all_of(stream->frontier.begin(), stream->frontier.end(), [&](Node* node) { return reached[node]; });
  });
}

void gather_conditions(const Graph& graph, std::vector<protocol::Fill>& conditions) {
  conditions.insert(conditions.end(), graph.conditions.begin(), graph.conditions.end());
  for (const auto& node : graph.nodes) {
    for (const auto& child : node->children) gather_conditions(*child, conditions);
  }
}

}  // namespace

Stream* Streams::create(unsigned flags, int priority) {
  require(flags <= Stream::non_blocking);
  Stream* stream = streams_.add({++last_stream_, flags, std::clamp(priority, greatest_priority, least_priority)});
  connection_.post(protocol::CreateStream{stream->id, stream->priority, flags != Stream::non_blocking});
  return stream;
}

void Streams::destroy(const Stream* handle) {
  Stream& stream = streams_.at(handle);
  if (stream.capture) {
    require(stream.capture->streams.front() != &stream, Status::CaptureUnsupported);
    std::erase(stream.capture->streams, &stream);
  }
  streams_.remove(handle);
}

Stream& Streams::at(const Stream* handle) {
  const Address value = as_address(handle);
  if (value == per_thread_handle || (value == 0 && wants_per_thread_stream())) {
    if (per_thread_stream == nullptr) per_thread_stream = create(0, 0);
    return *per_thread_stream;
  }
  return value <= legacy_handle ? default_stream_ : streams_.at(handle);
}

protocol::Sequence Streams::enqueue(const Stream& stream, const Task& task, const Dependencies& after,
                                    bool in_stream_order) {
  const auto* copy = std::get_if<protocol::Copy>(&task.work);
  const bool needs_service =
      std::holds_alternative<protocol::Callback>(task.work) ||
      (copy != nullptr && copy->route == protocol::Copy::Route::ByUpcall && copy->ticket == protocol::service_ticket);
  if (needs_service) connection_.expose();
  connection_.post(protocol::Enqueue{stream.id, in_stream_order, static_cast<std::uint32_t>(after.size()), task.work},
                   std::as_bytes(std::span{after}), task.data);
  return ++last_sequence_;
}

void Streams::wait_if_full() {
  if (last_sequence_ - waited_through_ < queue_depth) return;
  waited_through_ = last_sequence_ - queue_depth / 2;
  wait({Scope::OneWork, waited_through_}, connection_.new_ticket());
}

/// Work in the default stream would depend on that of any blocking stream, which a capture cannot express.
void Streams::refuse_if_capturing(Stream& stream) {
  if (stream.capture) {
    stream.capture->invalidated = true;
    fail(Status::CaptureUnsupported);
  }
  if (&stream != &default_stream_) return;
  for (const auto& active : captures_) {
    if (active->streams.front()->flags == Stream::non_blocking) continue;
    active->invalidated = true;
    fail(Status::CaptureImplicit);
  }
}

Node* Streams::capture(Stream& stream, Node node) {
  require(!stream.capture->invalidated, Status::CaptureInvalidated);
  Node* added = stream.capture->graph->add(std::move(node), stream.frontier);
  stream.frontier = {added};
  return added;
}

void Streams::submit(Stream& stream, Task task) {
  if (stream.capture) {
    capture(stream, node_for(std::move(task)));
    return;
  }
  refuse_if_capturing(stream);
  enqueue(stream, task);
  if (std::holds_alternative<protocol::Launch>(task.work)) connection_.announce_work();
  wait_if_full();
}

void Streams::copy_and_wait(Stream& stream, protocol::Copy copy) {
  refuse_if_capturing(stream);
  copy.ticket = connection_.new_ticket();
  wait({Scope::OneWork, enqueue(stream, {copy})}, copy.ticket);
}

void Streams::release(Address address) { enqueue(default_stream_, {protocol::Marker{.release = address}}, {}, false); }

Streams::Dependencies Streams::enqueue_nodes(const Graph& graph, const Stream& stream, const Dependencies& after) {
  std::unordered_map<const Node*, protocol::Sequence> sequences;
  Dependencies all = after;
  for (const Node* node : graph.in_order()) {
    Dependencies before = node->dependencies.empty() ? after : Dependencies{};
    for (const Node* dependency : node->dependencies) before.push_back(sequences[dependency]);
    if (node->type == Node::Type::Graph) before = enqueue_nodes(*node->children.front(), stream, before);
    if (node->type == Node::Type::Conditional) before = enqueue_bodies(*node, stream, before);
    if (node->type == Node::Type::WaitEvent) before.push_back(events.at(node->event).recorded);

    protocol::Sequence& sequence = sequences[node];
    if (node->type == Node::Type::RecordEvent) {
      Event& event = events.at(node->event);
      sequence = event.recorded = enqueue(stream, {protocol::Marker{as_address(&event)}}, before, false);
    } else {
      sequence = node->enabled ? enqueue(stream, node->task, before, false) : enqueue(stream, {}, before, false);
    }
    all.push_back(sequence);
  }
  return all;
}

/// Only this process knows the graph, so it waits for each value of the condition.
Streams::Dependencies Streams::enqueue_bodies(const Node& conditional, const Stream& stream, Dependencies after) {
  while (true) {
    after = {enqueue(stream, {}, after, false)};
    wait({Scope::OneWork, after.front()}, connection_.new_ticket());
    std::uint32_t value = 0;
    move_data({.to = {as_address(&value)}, .from = {conditional.memory}, .extent = {sizeof value}});
    const std::size_t body = conditional.choice == Node::Choice::Switch ? value : value != 0 ? 0 : 1;
    if (body >= conditional.children.size()) return after;
    after = enqueue_nodes(*conditional.children[body], stream, after);
    if (conditional.choice != Node::Choice::While) return after;
  }
}

void Streams::launch(Graph& executable, Stream& stream) {
  if (stream.capture) {
    capture(stream, node_for(executable));
    return;
  }
  refuse_if_capturing(stream);
  // Launches of one graph never overlap, whatever their streams.
  protocol::Sequence start = enqueue(stream, {}, {executable.last_launch});
  std::vector<protocol::Fill> conditions;
  gather_conditions(executable, conditions);
  for (const protocol::Fill& condition : conditions) start = enqueue(stream, {condition});
  executable.last_launch = enqueue(stream, {}, enqueue_nodes(executable, stream, {start}));
  connection_.announce_work();
  wait_if_full();
}

void Streams::record(Event& event, Stream& stream, bool external) {
  if (stream.capture && external) {
    capture(stream, {.type = Node::Type::RecordEvent, .event = &event});
    return;
  }
  event.capture = stream.capture;
  event.frontier = stream.frontier;
  if (stream.capture) return;
  refuse_if_capturing(stream);
  event.recorded = enqueue(stream, {protocol::Marker{as_address(&event)}});
  wait_if_full();
}

void Streams::wait_for(Event& event, Stream& stream, bool external) {
  const std::shared_ptr<Capture> theirs = event.capture.lock();
  if (!theirs) {
    if (stream.capture && external) {
      capture(stream, {.type = Node::Type::WaitEvent, .event = &event});
    } else if (stream.capture && event.recorded > waited_through_) {
      stream.capture->invalidated = true;
      fail(Status::CaptureIsolation);
    } else if (!stream.capture && event.recorded != 0) {
      enqueue(stream, {}, {event.recorded});
    }
    return;
  }
  require(&stream != &default_stream_, Status::CaptureImplicit);
  require(!stream.capture || stream.capture == theirs, Status::CaptureMerge);
  if (!stream.capture) theirs->streams.push_back(&stream);
  stream.capture = theirs;
  for (Node* node : event.frontier) {
    if (std::count(stream.frontier.begin(), stream.frontier.end(), node) == 0) stream.frontier.push_back(node);
  }
}

void Streams::wait(const protocol::Wait& request, protocol::Ticket ticket) {
  const Answer answer = connection_.ask(ticket, request);
  print_device_output(answer.payload);
  require(answer.reply.status == Status::Success, answer.reply.status);
}

void Streams::synchronize(Stream& stream, bool poll) {
  refuse_if_capturing(stream);
  wait({Scope::OneStream, stream.id, poll}, connection_.new_ticket());
}

void Streams::synchronize(const Event& event, bool poll) {
  require(event.capture.expired(), Status::CapturedEvent);
  wait({Scope::OneWork, event.recorded, poll}, connection_.new_ticket());
}

void Streams::synchronize_all() {
  waited_through_ = last_sequence_;
  wait({Scope::Everything}, connection_.new_ticket());
}

CaptureMode& Streams::thread_capture_mode() {
  thread_local CaptureMode mode = CaptureMode::Global;
  return mode;
}

void Streams::refuse_during_capture(bool always) {
  const CaptureMode own = thread_capture_mode();
  bool refused = false;
  for (const auto& active : captures_) {
    const bool is_own = active->thread == std::this_thread::get_id();
    const bool forbids = is_own ? own != CaptureMode::Relaxed && active->mode != CaptureMode::Relaxed
                                : own == CaptureMode::Global && active->mode == CaptureMode::Global;
    if (always || forbids) refused = active->invalidated = true;
  }
  require(!refused, Status::CaptureUnsupported);
}

void Streams::begin_capture(Stream& stream, Graph& graph, std::span<Node* const> dependencies, CaptureMode mode) {
  require(&stream != &default_stream_, Status::CaptureUnsupported);
  require(!stream.capture, Status::IllegalState);
  stream.capture = captures_.emplace_back(
      std::make_shared<Capture>(Capture{++last_capture_, &graph, {&stream}, mode, std::this_thread::get_id()}));
  stream.frontier.assign(dependencies.begin(), dependencies.end());
}

Graph* Streams::end_capture(Stream& stream) {
  const std::shared_ptr<Capture> ended = stream.capture;
  require(ended != nullptr, Status::IllegalState);
  require(ended->streams.front() == &stream, Status::CaptureUnmatched);
  const bool joined = is_joined(*ended);
  for (Stream* member : ended->streams) {
    member->capture.reset();
    member->frontier.clear();
  }
  std::erase(captures_, ended);
  require(!ended->invalidated, Status::CaptureInvalidated);
  require(joined, Status::CaptureUnjoined);
  return ended->graph;
}

}  // namespace warpsight::cuda::client
