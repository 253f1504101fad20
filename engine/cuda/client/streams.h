#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "engine/cuda/client/connection.h"
#include "engine/cuda/client/driver_contexts.h"
#include "engine/cuda/client/graph.h"
#include "engine/cuda/client/handles.h"
#include "engine/cuda/client/memory.h"
#include "engine/cuda/client/names/ranges.h"

namespace warpsight::cuda::client {

struct Stream;

/// Which threads may not allocate or free meanwhile: any, the capturing one, or none.
enum class CaptureMode : int { Global, ThreadLocal, Relaxed };

/// Streams whose work goes into a graph.
struct Capture {
  std::uint64_t id = 0;
  Graph* graph = nullptr;
  std::vector<Stream*> streams;  ///< The one that began it comes first.
  CaptureMode mode = CaptureMode::Global;
  std::thread::id thread;
  bool invalidated = false;
  std::uint64_t began = next_opening();
  std::vector<EdgeData> edge_data;  ///< Ordinary ones, for a program that asks.
};

struct Stream {
  static constexpr unsigned non_blocking = 1;

  protocol::Stream id = 0;
  unsigned flags = 0;
  int priority = 0;
  const DriverContext* context = nullptr;         ///< Null for a default stream, which all contexts share.
  std::map<int, abi::AttributeValue> attributes;  ///< Hints, kept for the program to read back.
  AccessWindow window;
  std::shared_ptr<Capture> capture;
  std::vector<Node*> frontier;                               ///< What the next captured node depends on.
  std::multimap<Bytes, std::shared_ptr<GraphMemory>> freed;  ///< Before that node, and so free for it to use.
};

struct Event {
  static constexpr unsigned no_timing = 2;

  unsigned flags = 0;
  const DriverContext* context = nullptr;
  protocol::Sequence recorded = 0;
  bool captured = false;           ///< Its last record was part of a capture, and so stands for no work outside that.
  std::weak_ptr<Capture> capture;  ///< That one, while it lasts; `frontier` is its stream's.
  std::vector<Node*> frontier;
};

/// Streams, events and graphs: everything that orders work.
class Streams {
 public:
  static constexpr int least_priority = 0, greatest_priority = -5;

  Streams(Connection& connection, Memory& memory, DriverContexts& contexts);

  static int possible_priority(int wanted) { return std::clamp(wanted, greatest_priority, least_priority); }

  Stream* create(unsigned flags, int priority);
  void destroy(const Stream* handle);
  /// Also takes CUDA's handles for the default streams.
  Stream& at(const Stream* handle);
  const DriverContext* context_of(const Stream& stream) const;
  /// Its streams and events.
  void remove_those_of(const DriverContext& context);

  /// Enqueues the task, or adds it to the stream's capture.
  void submit(Stream& stream, Task task);
  Node* capture(Stream& stream, Node node);
  /// The same, but the calling thread moves the data if the copy needs that, and returns when it has ended.
  void copy_and_wait(Stream& stream, protocol::Copy copy);
  /// Stands for the work that is in the stream so far.
  protocol::Sequence mark(Stream& stream);
  /// Frees memory once `last_use` has ended.
  void release(Address address, protocol::Sequence last_use = 0);
  void launch(Graph& executable, Stream& stream);

  void record(Event& event, Stream& stream, bool external);
  void wait_for(Event& event, Stream& stream, bool external);

  /// With `poll`, these fail with NotReady in place of waiting.
  void synchronize(Stream& stream, bool poll = false);
  void synchronize(const Event& event, bool poll = false);
  void synchronize_all();

  void begin_capture(Stream& stream, Graph& graph, std::span<Node* const> dependencies, CaptureMode mode);
  Graph* end_capture(Stream& stream);
  /// For a call that a graph could not repeat. It spoils the captures that forbid it: with `always`, all of them.
  void refuse_during_capture(bool always = false);
  /// For work that cannot be captured. It spoils the captures that the stream has a part in.
  void refuse_if_capturing(Stream& stream);
  /// Whether it is the legacy stream, and would have to wait for one that is capturing.
  bool is_held_by_capture(const Stream& stream) const;
  static CaptureMode& thread_capture_mode();

  Handles<Event> events;
  Handles<Graph> graphs, executables;

 private:
  using Dependencies = std::vector<protocol::Sequence>;
  struct GraphRun {
    const Stream& stream;
    bool uses_node_priorities = false;
    ReplayedRanges& ranges;
  };

  protocol::Sequence enqueue(const Stream& stream, const Task& task, const Dependencies& after = {},
                             bool in_stream_order = true, const Dependencies& overlaps = {});
  protocol::Sequence enqueue_node(const Node& node, const GraphRun& run, const Dependencies& after,
                                  const Dependencies& overlaps);
  Dependencies enqueue_nodes(const Graph& graph, const GraphRun& run, const Dependencies& after);
  Dependencies enqueue_bodies(const Node& conditional, const GraphRun& run, Dependencies after);
  void wait(const protocol::Wait& request, protocol::Ticket ticket);
  void close(const std::shared_ptr<Capture>& capture);
  void end_launch(protocol::Sequence launch);
  void wait_if_full();

  Connection& connection_;
  Memory& memory_;
  DriverContexts& contexts_;
  RangeSender ranges_;
  bool launches_block_ = false;
  Handles<Stream> streams_;
  Stream default_stream_;
  std::vector<std::shared_ptr<Capture>> captures_;
  protocol::Stream last_stream_ = 0;
  std::uint64_t last_capture_ = 0;
  protocol::Sequence last_sequence_ = 0;
  protocol::Sequence waited_through_ = 0;  ///< How far the launch queue is known to have drained.
};

}  // namespace warpsight::cuda::client
