#pragma once

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "engine/cuda/client/abi.h"
#include "engine/cuda/protocol.h"

namespace warpsight::cuda::client {

struct Provenance;

/// Something to enqueue, now or each time that a graph is launched.
struct Task {
  protocol::Work work;
  std::vector<std::byte> data;     ///< A kernel's parameters, or the source of a small copy.
  const void* function = nullptr;  ///< A kernel as the program named it.
  std::map<abi::LaunchAttribute::Id, abi::AttributeValue> hints;  ///< A kernel node's, for the program to read back.
  std::shared_ptr<const Provenance> provenance;                   ///< Only in a graph.
};

/// What an allocation node gives.
struct GraphMemory {
  Address address = 0;
  Bytes bytes = 0;
  std::uint64_t capture = 0;  ///< The one that made it, if any.
  bool live = false;          ///< After the work that is queued so far.
  protocol::Sequence freed_at = 0;
};

/// cudaGraphEdgeData. All zeros make an ordinary dependency.
struct EdgeData {
  enum class Port : std::uint8_t { End, Trigger, BlocksBegun };
  enum class Type : std::uint8_t { Ordinary, Programmatic };

  Port from_port = Port::End;
  std::uint8_t to_port = 0;
  Type type = Type::Ordinary;
  std::array<std::uint8_t, 5> reserved{};

  /// A kernel has triggered only when all its blocks have begun, so that serves for both ports.
  bool allows_overlap() const { return type == Type::Programmatic && from_port != Port::End; }
  bool operator==(const EdgeData&) const = default;
};

struct Event;
struct Graph;

struct Node {
  /// Numbered as in CUDA.
  enum class Type : int {
    Kernel,
    Copy,
    Fill,
    Host,
    Graph,
    Empty,
    WaitEvent,
    RecordEvent,
    Allocate = 10,
    Free,
    Conditional = 13
  };
  enum class ConditionKind : int { If, While, Switch };

  Type type = Type::Empty;
  Task task;
  Event* event = nullptr;
  std::vector<std::shared_ptr<Graph>> children;  ///< A child graph, or the bodies of a conditional node.
  std::vector<Graph*> child_handles;             ///< The same, for the program to read.
  ConditionKind choice = ConditionKind::If;
  Address condition = 0;
  std::shared_ptr<GraphMemory> allocation;  ///< What it allocates or frees.
  bool enabled = true;
  std::vector<void*> arguments;  ///< Pointers into `task.data`, once the program has asked for them.

  Graph* graph = nullptr;
  const Node* original = nullptr;  ///< In the graph that this one's was cloned or instantiated from.
  std::vector<Node*> dependencies;
  std::map<const Node*, EdgeData> special_edges;  ///< From those dependencies that are not ordinary.

  EdgeData edge_from(const Node* dependency) const;
  /// Fails if CUDA allows no such edge between these two nodes.
  void check_edge_from(const Node& dependency, const EdgeData& data) const;
  void set_edge_from(const Node* dependency, const EdgeData& data);
  /// Keeps its own place in its graph.
  void take_work_of(const Node& other);
};

/// A graph or an executable graph. It lives in the program's process: the simulator sees only work and dependencies.
struct Graph {
  std::vector<std::unique_ptr<Node>> nodes;
  std::uint64_t flags = 0;
  protocol::Sequence last_launch = 0;
  std::vector<protocol::Fill> conditions;  ///< Sets those that have a default value, at the start of each launch.

  /// If so, CUDA lets it be neither cloned nor taken apart.
  bool has_memory_nodes = false;

  /// `edges` is null, or has an entry for each dependency.
  Node* add(Node node, std::span<Node* const> dependencies, const EdgeData* edges = nullptr);
  void remove(const Node* node);
  /// Becomes a deep copy of `source`.
  void clone(const Graph& source);
  /// Null if it has no copy of `original`, nor has any graph inside it.
  Node* copy_of(const Node* original) const;
  /// Each node after its dependencies. Fails if there is a cycle.
  std::vector<const Node*> in_order() const;
};

/// A node for a task that was enqueued while its stream was capturing.
Node node_for(Task task);
/// A node that runs a copy of `child`.
Node node_for(const Graph& child);

}  // namespace warpsight::cuda::client
