#include "engine/cuda/client/graph.h"

#include <algorithm>
#include <unordered_map>

#include "engine/cuda/client/error.h"

namespace warpsight::cuda::client {

void Node::take_work_of(const Node& other) {
  task = other.task;
  event = other.event;
  condition = other.condition;
  allocation = other.allocation;
  choice = other.choice;
  std::vector<std::shared_ptr<Graph>> copies;
  for (const auto& child : other.children) copies.emplace_back(std::make_shared<Graph>())->clone(*child);
  children = std::move(copies);
}

EdgeData Node::edge_from(const Node* dependency) const {
  const auto found = special_edges.find(dependency);
  return found == special_edges.end() ? EdgeData{} : found->second;
}

void Node::check_edge_from(const Node& dependency, const EdgeData& data) const {
  if (data == EdgeData{}) return;
  require(data == EdgeData{.from_port = data.from_port, .type = data.type} &&
          data.from_port <= EdgeData::Port::BlocksBegun && data.type <= EdgeData::Type::Programmatic);
  require(dependency.type == Type::Kernel && (type == Type::Kernel || data.type == EdgeData::Type::Ordinary));
}

void Node::set_edge_from(const Node* dependency, const EdgeData& data) {
  special_edges.erase(dependency);
  if (data != EdgeData{}) special_edges[dependency] = data;
}

Node* Graph::add(Node node, std::span<Node* const> dependencies, const EdgeData* edges) {
  for (const Node* dependency : dependencies) require(dependency != nullptr && dependency->graph == this);
  std::vector<Node*> sorted(dependencies.begin(), dependencies.end());
  std::ranges::sort(sorted);
  require(std::ranges::adjacent_find(sorted) == sorted.end());
  node.special_edges.clear();
  for (std::size_t index = 0; edges != nullptr && index < dependencies.size(); ++index) {
    node.check_edge_from(*dependencies[index], edges[index]);
    node.set_edge_from(dependencies[index], edges[index]);
  }
  has_memory_nodes |= node.allocation != nullptr;
  node.graph = this;
  node.dependencies.assign(dependencies.begin(), dependencies.end());
  return nodes.emplace_back(std::make_unique<Node>(std::move(node))).get();
}

void Graph::remove(const Node* node) {
  for (const auto& other : nodes) {
    std::erase(other->dependencies, node);
    other->special_edges.erase(node);
  }
  std::erase_if(nodes, [&](const auto& owned) { return owned.get() == node; });
}

void Graph::clone(const Graph& source) {
  nodes.clear();
  conditions = source.conditions;
  std::unordered_map<const Node*, Node*> copies;
  for (const auto& node : source.nodes) {
    Node* copy = copies[node.get()] = add(*node, {});
    copy->original = node.get();
    copy->take_work_of(*node);
  }
  for (const auto& copy : nodes) {
    for (const Node* dependency : copy->original->dependencies) {
      copy->dependencies.push_back(copies[dependency]);
      copy->set_edge_from(copies[dependency], copy->original->edge_from(dependency));
    }
  }
}

Node* Graph::copy_of(const Node* original) const {
  for (const auto& node : nodes) {
    if (node->original == original) return node.get();
    for (const auto& child : node->children) {
      if (Node* copy = child->copy_of(original)) return copy;
    }
  }
  return nullptr;
}

std::vector<const Node*> Graph::in_order() const {
  std::vector<const Node*> order;
  std::unordered_map<const Node*, std::size_t> missing;
  std::unordered_map<const Node*, std::vector<const Node*>> dependents;
  for (const auto& node : nodes) {
    missing[node.get()] = node->dependencies.size();
    for (const Node* dependency : node->dependencies) dependents[dependency].push_back(node.get());
    if (node->dependencies.empty()) order.push_back(node.get());
  }
  for (std::size_t next = 0; next < order.size(); ++next) {
    for (const Node* dependent : dependents[order[next]]) {
      if (--missing[dependent] == 0) order.push_back(dependent);
    }
  }
  require(order.size() == nodes.size());
  return order;
}

Node node_for(const Graph& child) {
  Node node{.type = Node::Type::Graph, .children = {std::make_shared<Graph>()}};
  node.children.front()->clone(child);
  return node;
}

Node node_for(Task task) {
  Node node;
  if (std::holds_alternative<protocol::Launch>(task.work)) node.type = Node::Type::Kernel;
  if (std::holds_alternative<protocol::Copy>(task.work)) node.type = Node::Type::Copy;
  if (std::holds_alternative<protocol::Fill>(task.work)) node.type = Node::Type::Fill;
  if (std::holds_alternative<protocol::Callback>(task.work)) node.type = Node::Type::Host;
  node.task = std::move(task);
  return node;
}

}  // namespace warpsight::cuda::client
