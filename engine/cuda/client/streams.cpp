#include "engine/cuda/client/streams.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "engine/cuda/client/entry.h"
#include "engine/cuda/client/host_clock.h"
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

bool is_blocking(const std::shared_ptr<Capture>& capture) {
  return capture->streams.front()->flags != Stream::non_blocking;
}

void gather_conditions(const Graph& graph, std::vector<protocol::Fill>& conditions) {
  conditions.insert(conditions.end(), graph.conditions.begin(), graph.conditions.end());
  for (const auto& node : graph.nodes) {
    for (const auto& child : node->children) gather_conditions(*child, conditions);
  }
}

}  // namespace

Streams::Streams(Connection& connection, Memory& memory, DriverContexts& contexts)
    : connection_(connection), memory_(memory), contexts_(contexts) {
  const char* blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
  launches_block_ = blocking != nullptr && *blocking == '1';
}

Stream* Streams::create(unsigned flags, int priority) {
  require(flags <= Stream::non_blocking);
  const DriverContext& context = contexts_.current();
  Stream* stream = streams_.add({++last_stream_, flags, possible_priority(priority), &context});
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
  if (value <= per_thread_handle) contexts_.current();
  if (value == per_thread_handle || (value == 0 && wants_per_thread_stream())) {
    if (per_thread_stream == nullptr) per_thread_stream = create(0, 0);
    per_thread_stream->context = nullptr;
    return *per_thread_stream;
  }
  return value <= legacy_handle ? default_stream_ : streams_.at(handle);
}

const DriverContext* Streams::context_of(const Stream& stream) const {
  return stream.context != nullptr ? stream.context : DriverContexts::top();
}

void Streams::remove_those_of(const DriverContext& context) {
  const auto is_its = [&](const Stream* stream) { return stream->context == &context; };
  for (const std::shared_ptr<Capture>& capture : std::vector{captures_}) {
    if (std::ranges::any_of(capture->streams, is_its)) close(capture);
  }
  streams_.remove_if([&](const Stream& stream) { return is_its(&stream); });
  events.remove_if([&](const Event& event) { return event.context == &context; });
}

protocol::Sequence Streams::enqueue(const Stream& stream, const Task& task, const Dependencies& after,
                                    bool in_stream_order, const Dependencies& overlaps) {
  const auto* copy = std::get_if<protocol::Copy>(&task.work);
  const bool needs_service =
      std::holds_alternative<protocol::Callback>(task.work) ||
      (copy != nullptr && copy->route == protocol::Copy::Route::ByUpcall && copy->ticket == protocol::service_ticket);
  if (needs_service) connection_.expose();
  Dependencies all = after;
  all.insert(all.end(), overlaps.begin(), overlaps.end());
  protocol::Enqueue request{stream.id, in_stream_order, static_cast<std::uint32_t>(all.size()), task.work,
                            static_cast<std::uint32_t>(overlaps.size())};
  if (auto* launch = std::get_if<protocol::Launch>(&request.work)) {
    launch->priority = launch->priority.value_or(stream.priority);
    note_launch_for_host_clock();
  }
  if (protocol::takes_time(task.work)) {
    memory_.report_host_use();
    const bool is_launch = std::holds_alternative<protocol::Launch>(task.work);
    ranges_.send(connection_, (task.provenance != nullptr ? task.provenance : take_provenance(is_launch)).get());
  }
  connection_.post(request, std::as_bytes(std::span{all}), task.data);
  return ++last_sequence_;
}

void Streams::end_launch(protocol::Sequence launch) {
  connection_.announce_work();
  if (launches_block_) wait({Scope::OneWork, launch}, connection_.new_ticket());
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
  if (!is_held_by_capture(stream)) return;
  for (const auto& active : captures_) active->invalidated |= is_blocking(active);
  fail(Status::CaptureImplicit);
}

bool Streams::is_held_by_capture(const Stream& stream) const {
  return &stream == &default_stream_ && std::ranges::any_of(captures_, is_blocking);
}

Node* Streams::capture(Stream& stream, Node node) {
  require(!stream.capture->invalidated, Status::CaptureInvalidated);
  const auto* launch = std::get_if<protocol::Launch>(&node.task.work);
  std::vector<EdgeData> edges(stream.frontier.size());
  for (std::size_t index = 0; launch != nullptr && launch->programmatic && index < edges.size(); ++index) {
    if (need(stream.frontier[index]).type == Node::Type::Kernel)
      edges[index] = {.from_port = EdgeData::Port::Trigger, .type = EdgeData::Type::Programmatic};
  }
  Node* added = stream.capture->graph->add(std::move(node), stream.frontier, edges.data());
  stream.frontier = {added};
  return added;
}

void Streams::submit(Stream& stream, Task task) {
  auto* const launch = std::get_if<protocol::Launch>(&task.work);
  if (launch != nullptr && !launch->window) launch->window = stream.window;
  if (stream.capture) {
    if (launch != nullptr) launch->priority = launch->priority.value_or(stream.priority);
    if (protocol::takes_time(task.work))
      task.provenance = take_captured_provenance(launch != nullptr, stream.capture->began);
    capture(stream, node_for(std::move(task)));
    return;
  }
  refuse_if_capturing(stream);
  const protocol::Sequence sequence = enqueue(stream, task);
  if (launch != nullptr) end_launch(sequence);
  wait_if_full();
}

void Streams::copy_and_wait(Stream& stream, protocol::Copy copy) {
  refuse_if_capturing(stream);
  copy.ticket = connection_.new_ticket();
  wait({Scope::OneWork, enqueue(stream, {copy})}, copy.ticket);
}

protocol::Sequence Streams::mark(Stream& stream) {
  refuse_if_capturing(stream);
  return enqueue(stream, {});
}

void Streams::release(Address address, protocol::Sequence last_use) {
  enqueue(default_stream_, {protocol::Marker{.release = address}}, {last_use}, false);
}

protocol::Sequence Streams::enqueue_node(const Node& node, const GraphRun& run, const Dependencies& after,
                                         const Dependencies& overlaps) {
  Task task = node.enabled ? node.task : Task{};
  if (auto* launch = std::get_if<protocol::Launch>(&task.work)) {
    if (!run.uses_node_priorities) launch->priority.reset();
    launch->follows_in_graph = !node.dependencies.empty();
  }
  if (protocol::takes_time(task.work)) task.provenance = run.ranges.of_node(task.provenance.get());
  Event* recorded = node.type == Node::Type::RecordEvent ? &events.at(node.event) : nullptr;
  if (recorded != nullptr) task.work = protocol::Marker{as_address(recorded)};
  const protocol::Sequence sequence = enqueue(run.stream, task, after, false, overlaps);
  if (recorded != nullptr) *recorded = {recorded->flags, recorded->context, sequence};
  if (node.allocation) node.allocation->live = node.type == Node::Type::Allocate;
  if (node.type == Node::Type::Free) node.allocation->freed_at = sequence;
  return sequence;
}

Streams::Dependencies Streams::enqueue_nodes(const Graph& graph, const GraphRun& run, const Dependencies& after) {
  std::unordered_map<const Node*, protocol::Sequence> sequences;
  Dependencies all = after;
  for (const Node* node : graph.in_order()) {
    Dependencies before = node->dependencies.empty() ? after : Dependencies{};
    Dependencies overlaps;
    for (const Node* dependency : node->dependencies)
      (node->edge_from(dependency).allows_overlap() ? overlaps : before).push_back(sequences[dependency]);
    if (node->type == Node::Type::Graph) before = enqueue_nodes(*node->children.front(), run, before);
    if (node->type == Node::Type::Conditional) before = enqueue_bodies(*node, run, before);
    if (node->type == Node::Type::WaitEvent) before.push_back(events.at(node->event).recorded);
    all.push_back(sequences[node] = enqueue_node(*node, run, before, overlaps));
  }
  return all;
}

/// Only this process knows the graph, so it waits for each value of the condition.
Streams::Dependencies Streams::enqueue_bodies(const Node& conditional, const GraphRun& run, Dependencies after) {
  while (true) {
    after = {enqueue(run.stream, {}, after, false)};
    wait({Scope::OneWork, after.front()}, connection_.new_ticket());
    std::uint32_t value = 0;
    connection_.ask(protocol::OpenMemory{conditional.condition, sizeof value});
    move_data({.to = {as_address(&value)}, .from = {conditional.condition}, .extent = {sizeof value}});
    connection_.post(protocol::CloseMemory{});
    const std::size_t body = conditional.choice == Node::ConditionKind::Switch ? value : value != 0 ? 0 : 1;
    if (body >= conditional.children.size()) return after;
    after = enqueue_nodes(*conditional.children[body], run, after);
    if (conditional.choice != Node::ConditionKind::While) return after;
  }
}

void Streams::launch(Graph& executable, Stream& stream) {
  constexpr std::uint64_t frees_on_launch = 1, uses_node_priorities = 8;
  if (stream.capture) {
    capture(stream, node_for(executable));
    return;
  }
  refuse_if_capturing(stream);
  for (const auto& node : executable.nodes)
    require(node->type != Node::Type::Allocate || !node->allocation->live || (executable.flags & frees_on_launch) != 0);
  // Launches of one graph never overlap, whatever their streams.
  protocol::Sequence start = enqueue(stream, {}, {executable.last_launch});
  std::vector<protocol::Fill> conditions;
  gather_conditions(executable, conditions);
  for (const protocol::Fill& condition : conditions) start = enqueue(stream, {condition});
  ReplayedRanges ranges;
  const GraphRun run{stream, (executable.flags & uses_node_priorities) != 0, ranges};
  executable.last_launch = enqueue(stream, {}, enqueue_nodes(executable, run, {start}));
  end_launch(executable.last_launch);
  wait_if_full();
}

void Streams::record(Event& event, Stream& stream, bool external) {
  require(event.context == context_of(stream), Status::InvalidHandle);
  if (external) {
    require(stream.capture != nullptr, Status::IllegalState);
    capture(stream, {.type = Node::Type::RecordEvent, .event = &event});
    return;
  }
  event.captured = stream.capture != nullptr;
  event.capture = stream.capture;
  event.frontier = stream.frontier;
  if (stream.capture) return;
  refuse_if_capturing(stream);
  event.recorded = enqueue(stream, {protocol::Marker{as_address(&event)}});
  wait_if_full();
}

void Streams::wait_for(Event& event, Stream& stream, bool external) {
  const std::shared_ptr<Capture> theirs = event.capture.lock();
  require(!external || stream.capture != nullptr, Status::IllegalState);
  if (!theirs) {
    require(external || !event.captured);
    if (external) {
      capture(stream, {.type = Node::Type::WaitEvent, .event = &event});
    } else if (stream.capture && event.recorded != 0) {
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
  require(request.poll || !in_callback(), Status::NotPermitted);  // It would wait for itself.
  memory_.report_host_use();
  const Answer answer = connection_.ask(ticket, request);
  print_device_output(answer.payload);
  require(answer.reply.status == Status::Success, answer.reply.status);
}

void Streams::synchronize(Stream& stream, bool poll) {
  refuse_if_capturing(stream);
  wait({Scope::OneStream, stream.id, poll}, connection_.new_ticket());
}

void Streams::synchronize(const Event& event, bool poll) {
  if (const std::shared_ptr<Capture> capture = event.capture.lock()) {
    capture->invalidated = true;
    fail(Status::CapturedEvent);
  }
  require(!event.captured);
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
  require(mode >= CaptureMode::Global && mode <= CaptureMode::Relaxed);
  stream.capture = captures_.emplace_back(
      std::make_shared<Capture>(Capture{++last_capture_, &graph, {&stream}, mode, std::this_thread::get_id()}));
  stream.frontier.assign(dependencies.begin(), dependencies.end());
}

void Streams::close(const std::shared_ptr<Capture>& capture) {
  for (Stream* member : capture->streams) {
    member->capture.reset();
    member->frontier.clear();
    member->freed.clear();
  }
  std::erase(captures_, capture);
}

Graph* Streams::end_capture(Stream& stream) {
  const std::shared_ptr<Capture> ended = stream.capture;
  require(ended != nullptr, Status::IllegalState);
  require(ended->streams.front() == &stream, Status::CaptureUnmatched);
  const bool joined = is_joined(*ended);
  close(ended);
  require(ended->mode == CaptureMode::Relaxed || ended->thread == std::this_thread::get_id(),
          Status::CaptureWrongThread);
  require(!ended->invalidated, Status::CaptureInvalidated);
  require(joined, Status::CaptureUnjoined);
  return ended->graph;
}

}  // namespace warpsight::cuda::client
