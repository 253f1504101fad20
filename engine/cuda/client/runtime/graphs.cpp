// Whole graphs: their edges, and instantiating, updating and launching them.

#include <algorithm>
#include <cstdio>
#include <unordered_set>

#include "engine/cuda/client/context.h"
#include "engine/cuda/client/names/python_frames.h"

namespace warpsight::cuda::client {
namespace {

struct UpdateResult {
  enum class Outcome : int { Success, TopologyChanged = 2, NodeTypeChanged };

  Outcome outcome = Outcome::Success;
  const Node *node = nullptr, *from = nullptr;
};

struct InstantiateParameters {
  std::uint64_t flags;
  const Stream* upload_stream;
  const Node* error_node;
  int result;
};

/// CUDA's way with lists: with no array it gives the count, and otherwise fills the array and pads it with nulls.
void give_nodes(const std::vector<Node*>& nodes, Node** array, std::size_t* count) {
  const std::size_t room = need(count);
  *count = array == nullptr ? nodes.size() : std::min(room, nodes.size());
  for (std::size_t index = 0; array != nullptr && index < room; ++index)
    array[index] = index < nodes.size() ? nodes[index] : nullptr;
}

/// The edges of a list of nodes, in the same way. A program that takes the list must be told of special ones.
void give_edges(const std::vector<EdgeData>& edges, bool takes_list, EdgeData* array, std::size_t room) {
  for (std::size_t index = 0; takes_list && index < room; ++index) {
    const EdgeData edge = index < edges.size() ? edges[index] : EdgeData{};
    require(array != nullptr || edge == EdgeData{}, Status::LossyQuery);
    if (array != nullptr) array[index] = edge;
  }
}

template <class Predicate>
std::vector<Node*> nodes_where(const Graph& graph, const Predicate& predicate) {
  std::vector<Node*> nodes;
  for (const auto& node : graph.nodes) {
    if (predicate(*node)) nodes.push_back(node.get());
  }
  return nodes;
}

bool depends_on(const Node& node, const Node* other) {
  return std::count(node.dependencies.begin(), node.dependencies.end(), other) > 0;
}

Status change_edges(const Graph* handle, Node* const* from, Node* const* to, const EdgeData* data, std::size_t count,
                    bool adds) {
  return runtime([&](Context& context) {
    const Graph& graph = context.graph(handle);
    require(count == 0 || (from != nullptr && to != nullptr));
    for (std::size_t index = 0; index < count; ++index) {
      Node& node = need(to[index]);
      require(adds || !graph.has_memory_nodes, Status::NotSupported);
      require(&node != from[index] && node.graph == &graph && need(from[index]).graph == &graph &&
              depends_on(node, from[index]) != adds);
      const EdgeData edge = data != nullptr ? data[index] : EdgeData{};
      node.check_edge_from(*from[index], edge);
      require(adds || edge == node.edge_from(from[index]));
      node.set_edge_from(from[index], adds ? edge : EdgeData{});
      std::erase(node.dependencies, from[index]);
      if (adds) node.dependencies.push_back(from[index]);
    }
  });
}

std::vector<Node*> sinks_of(const Graph& graph) {
  std::unordered_set<const Node*> awaited;
  for (const auto& node : graph.nodes) awaited.insert(node->dependencies.begin(), node->dependencies.end());
  return nodes_where(graph, [&](const Node& node) { return !awaited.contains(&node); });
}

using Partners = std::unordered_map<const Node*, Node*>;

/// Finds the executable graph's node for each of `graph`'s. Nodes that nothing waits for are paired in the order in
/// which they were added, and the others by following edges back from those.
UpdateResult pair_nodes(const Graph& executable, const Graph& graph, Partners& partners) {
  using Outcome = UpdateResult::Outcome;
  std::vector<Node*> ours = sinks_of(graph), theirs = sinks_of(executable);
  if (executable.nodes.size() != graph.nodes.size() || ours.size() != theirs.size()) return {Outcome::TopologyChanged};
  for (std::size_t next = 0; next < ours.size(); ++next) {
    const Node* node = ours[next];
    Node* partner = theirs[next];
    if (const auto [known, is_new] = partners.emplace(node, partner); !is_new) {
      if (known->second != partner) return {Outcome::TopologyChanged, node};
      continue;
    }
    if (partner->dependencies.size() != node->dependencies.size()) return {Outcome::TopologyChanged, node};
    if (partner->type != node->type) return {Outcome::NodeTypeChanged, node};
    for (std::size_t index = 0; index < node->dependencies.size(); ++index) {
      if (node->edge_from(node->dependencies[index]) != partner->edge_from(partner->dependencies[index]))
        return {Outcome::TopologyChanged, node, node->dependencies[index]};
    }
    if (partner->children.size() != node->children.size()) return {Outcome::TopologyChanged, node};
    for (std::size_t index = 0; index < node->children.size(); ++index) {
      Partners inner;
      const UpdateResult result = pair_nodes(*partner->children[index], *node->children[index], inner);
      if (result.outcome != Outcome::Success) return result;
    }
    ours.insert(ours.end(), node->dependencies.begin(), node->dependencies.end());
    theirs.insert(theirs.end(), partner->dependencies.begin(), partner->dependencies.end());
  }
  return {partners.size() == graph.nodes.size() ? Outcome::Success : Outcome::TopologyChanged};
}

}  // namespace

CUDA_API Status cudaGraphCreate(Graph** graph, unsigned flags) {
  return runtime([&](Context& context) {
    require(graph != nullptr && flags == 0);
    *graph = context.streams.graphs.add();
  });
}

CUDA_API Status cudaGraphDestroy(const Graph* graph) {
  return runtime([&](Context& context) {
    context.streams.graphs.remove(graph);
    context.graph_allocations.collect();
  });
}

CUDA_API Status cudaGraphClone(Graph** clone, const Graph* original) {
  return runtime([&](Context& context) {
    const Graph& source = context.graph(original);
    require(!source.has_memory_nodes, Status::NotSupported);
    Graph*& result = need(clone);
    result = context.streams.graphs.add();
    result->clone(source);
  });
}

CUDA_API Status cudaGraphNodeFindInClone(Node** node, const Node* original, const Graph* clone) {
  return runtime([&](Context& context) { need(node) = &need(context.graph(clone).copy_of(original)); });
}

CUDA_API Status cudaGraphDestroyNode(Node* node) {
  return runtime([&](Context&) {
    require(!need(node).graph->has_memory_nodes, Status::NotSupported);
    node->graph->remove(node);
  });
}

CUDA_API Status cudaGraphGetNodes(const Graph* graph, Node** nodes, std::size_t* count) {
  return runtime([&](Context& context) {
    give_nodes(nodes_where(context.graph(graph), [](const Node&) { return true; }), nodes, count);
  });
}

CUDA_API Status cudaGraphGetRootNodes(const Graph* graph, Node** nodes, std::size_t* count) {
  return runtime([&](Context& context) {
    const auto is_root = [](const Node& node) { return node.dependencies.empty(); };
    give_nodes(nodes_where(context.graph(graph), is_root), nodes, count);
  });
}

CUDA_API Status cudaGraphGetEdges_v2(const Graph* graph, Node** from, Node** to, EdgeData* data, std::size_t* count) {
  return runtime([&](Context& context) {
    std::vector<Node*> sources, targets;
    std::vector<EdgeData> edges;
    for (const auto& node : context.graph(graph).nodes) {
      for (const Node* dependency : node->dependencies) edges.push_back(node->edge_from(dependency));
      sources.insert(sources.end(), node->dependencies.begin(), node->dependencies.end());
      targets.resize(sources.size(), node.get());
    }
    std::size_t room = need(count);
    give_edges(edges, from != nullptr, data, room);
    give_nodes(sources, from, &room);
    give_nodes(targets, to, count);
  });
}

CUDA_API Status cudaGraphNodeGetDependencies_v2(const Node* node, Node** nodes, EdgeData* data, std::size_t* count) {
  return runtime([&](Context&) {
    std::vector<EdgeData> edges;
    for (const Node* dependency : need(node).dependencies) edges.push_back(node->edge_from(dependency));
    give_edges(edges, nodes != nullptr, data, need(count));
    give_nodes(node->dependencies, nodes, count);
  });
}

CUDA_API Status cudaGraphNodeGetDependentNodes_v2(const Node* node, Node** nodes, EdgeData* data, std::size_t* count) {
  return runtime([&](Context&) {
    const std::vector<Node*> dependents =
        nodes_where(*need(node).graph, [&](const Node& other) { return depends_on(other, node); });
    std::vector<EdgeData> edges(dependents.size());
    std::ranges::transform(dependents, edges.begin(), [&](const Node* other) { return other->edge_from(node); });
    give_edges(edges, nodes != nullptr, data, need(count));
    give_nodes(dependents, nodes, count);
  });
}

CUDA_API Status cudaGraphAddDependencies_v2(const Graph* graph, Node* const* from, Node* const* to,
                                            const EdgeData* data, std::size_t count) {
  return change_edges(graph, from, to, data, count, true);
}

CUDA_API Status cudaGraphRemoveDependencies_v2(const Graph* graph, Node* const* from, Node* const* to,
                                               const EdgeData* data, std::size_t count) {
  return change_edges(graph, from, to, data, count, false);
}

// CUDA 13 gave the plain names to the functions that take edge data.

CUDA_API Status warpsight_edges_12(const Graph* graph, Node** from, Node** to, std::size_t* count) {
  return cudaGraphGetEdges_v2(graph, from, to, nullptr, count);
}
CUDA_API Status warpsight_dependencies_12(const Node* node, Node** nodes, std::size_t* count) {
  return cudaGraphNodeGetDependencies_v2(node, nodes, nullptr, count);
}
CUDA_API Status warpsight_dependents_12(const Node* node, Node** nodes, std::size_t* count) {
  return cudaGraphNodeGetDependentNodes_v2(node, nodes, nullptr, count);
}
CUDA_API Status warpsight_add_edges_12(const Graph* graph, Node* const* from, Node* const* to, std::size_t count) {
  return change_edges(graph, from, to, nullptr, count, true);
}
CUDA_API Status warpsight_remove_edges_12(const Graph* graph, Node* const* from, Node* const* to, std::size_t count) {
  return change_edges(graph, from, to, nullptr, count, false);
}
CUDA_VERSIONED(cudaGraphGetEdges, warpsight_edges_12, cudaGraphGetEdges_v2);
CUDA_VERSIONED(cudaGraphNodeGetDependencies, warpsight_dependencies_12, cudaGraphNodeGetDependencies_v2);
CUDA_VERSIONED(cudaGraphNodeGetDependentNodes, warpsight_dependents_12, cudaGraphNodeGetDependentNodes_v2);
CUDA_VERSIONED(cudaGraphAddDependencies, warpsight_add_edges_12, cudaGraphAddDependencies_v2);
CUDA_VERSIONED(cudaGraphRemoveDependencies, warpsight_remove_edges_12, cudaGraphRemoveDependencies_v2);

CUDA_API Status cudaGraphInstantiate(Graph** executable, const Graph* handle, std::uint64_t flags) {
  constexpr std::uint64_t device_launch = 4;
  return runtime([&](Context& context) {
    if ((flags & device_launch) != 0) context.refuse("launching a graph from the device");
    const Graph& graph = context.graph(handle);
    graph.in_order();
    Graph*& result = need(executable);
    result = context.streams.executables.add();
    result->clone(graph);
    result->flags = flags;
  });
}
CUDA_ALIAS(cudaGraphInstantiateWithFlags, cudaGraphInstantiate);

CUDA_API Status cudaGraphInstantiateWithParams(Graph** executable, const Graph* graph,
                                               InstantiateParameters* parameters) {
  if (parameters == nullptr) return local(Status::InvalidValue);
  const Status status = cudaGraphInstantiate(executable, graph, parameters->flags);
  parameters->error_node = nullptr;
  constexpr int other_error = 1, invalid_structure = 2;
  parameters->result = status == Status::Success ? 0 : status == Status::InvalidValue ? invalid_structure : other_error;
  return status;
}

CUDA_API Status cudaGraphExecGetFlags(const Graph* executable, std::uint64_t* flags) {
  return runtime([&](Context& context) { need(flags) = context.streams.executables.at(executable).flags; });
}

CUDA_API Status cudaGraphExecUpdate(const Graph* executable, const Graph* handle, UpdateResult* result) {
  return runtime([&](Context& context) {
    Graph& target = context.streams.executables.at(executable);
    const Graph& source = context.graph(handle);
    Partners partners;
    need(result) = pair_nodes(target, source, partners);
    require(result->outcome == UpdateResult::Outcome::Success, Status::GraphUpdateFailure);
    target.conditions = source.conditions;
    for (const auto& [node, partner] : partners) partner->take_work_of(*node);
  });
}

CUDA_API Status cudaGraphExecDestroy(const Graph* executable) {
  return runtime([&](Context& context) {
    context.streams.executables.remove(executable);
    context.graph_allocations.collect();
  });
}

/// Whatever the flags, it has each node's kind and a kernel's name.
CUDA_API Status cudaGraphDebugDotPrint(const Graph* handle, const char* path) {
  constexpr std::array kinds{"kernel", "copy", "fill", "host",     "graph", "empty", "wait",
                             "record", "",     "",     "allocate", "free",  "",      "conditional"};
  return runtime([&](Context& context) {
    const Graph& graph = context.graph(handle);
    std::string text = "digraph {\n";
    std::unordered_map<const Node*, std::string> names;
    for (const auto& node : graph.nodes) {
      const std::string& name = names.emplace(node.get(), std::to_string(names.size())).first->second;
      text += "  " + name + " [label=\"";
      text += node->type == Node::Type::Kernel ? context.kernel(node->task.function).name
                                               : kinds[static_cast<std::size_t>(node->type)];
      text += "\"];\n";
    }
    for (const auto& node : graph.nodes) {
      for (const Node* dependency : node->dependencies)
        text += "  " + names[dependency] + " -> " + names[node.get()] + ";\n";
    }
    text += "}\n";
    std::FILE* file = std::fopen(&need(path), "we");
    require(file != nullptr, Status::OperatingSystem);
    const bool written = std::fputs(text.c_str(), file) >= 0;
    require(std::fclose(file) == 0 && written, Status::OperatingSystem);
  });
}

/// A graph is sent with each launch, at no cost in simulated time.
CUDA_API Status cudaGraphUpload(const Graph* executable) {
  return runtime([&](Context& context) { context.streams.executables.at(executable); });
}

CUDA_API Status cudaGraphLaunch(const Graph* executable, const Stream* stream) {
  look_at_python();
  return runtime([&](Context& context) {
    context.streams.launch(context.streams.executables.at(executable), context.streams.at(stream));
  });
}

}  // namespace warpsight::cuda::client
