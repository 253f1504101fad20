#pragma once

#include "engine/cuda/client/tasks.h"

// Each kind of graph node can be added, changed in a graph and changed in an executable graph. `make` takes the Context
// and gives a Node with the work.

namespace warpsight::cuda::client {

/// The first arguments of every call that adds a node.
struct NodePlace {
  Node** result;
  const Graph* graph;
  Node* const* dependencies;
  std::size_t count;
  const EdgeData* edges = nullptr;
};

template <class Make>
Status add_node(const NodePlace& place, const Make& make) {
  return runtime([&](Context& context) {
    Graph& graph = context.graph(place.graph);
    require(place.result != nullptr && (place.count == 0 || place.dependencies != nullptr));
    *place.result = graph.add(make(context), {place.dependencies, place.count}, place.edges);
  });
}

/// `executable` is null to change the node itself, and otherwise the graph whose copy of it is changed.
template <class Make>
Status set_node(const Graph* executable, Node* node, const Make& make) {
  return runtime([&](Context& context) {
    Node& target = need(executable == nullptr ? node : context.streams.executables.at(executable).copy_of(node));
    Node changed = make(context);
    require(changed.type == target.type);
    if (target.type == Node::Type::Kernel) keep_attributes(context, target.task, changed.task);
    target.take_work_of(changed);
  });
}

inline Node& node_of_type(Node* node, Node::Type type) {
  require(need(node).type == type);
  return *node;
}

}  // namespace warpsight::cuda::client
