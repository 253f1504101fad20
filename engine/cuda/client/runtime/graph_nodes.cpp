#include "engine/cuda/client/nodes.h"

namespace warpsight::cuda::client {
namespace {

using NodeType = Node::Type;
using Dependencies = Node* const*;

/// cudaMemAllocNodeParams
struct AllocationNode {
  abi::PoolProperties pool;
  const void* access;
  std::size_t access_count;
  Bytes bytes;
  Address address;
};

/// cudaConditionalNodeParams
struct ConditionalNode {
  Address condition;
  Node::ConditionKind choice;
  unsigned count;
  Graph** bodies;
};

/// cudaGraphNodeParams: one of the structures for each kind, or a handle.
struct AnyNode {
  NodeType type;
  std::array<int, 3> reserved;
  union {
    struct {
      abi::KernelNode parameters;
      const void* of_driver;  ///< In place of the function.
    } kernel;
    struct {
      std::array<int, 4> reserved;
      union {
        abi::Copy3D of_runtime;
        abi::DriverCopy3D of_driver;
      };
    } copy;
    abi::FillParameters fill;
    abi::HostNode host;
    AllocationNode allocation;
    ConditionalNode conditional;
    const Graph* child;
    const Event* event;
    Address address;
  };
};

// These give the `make` of nodes.h.

auto kernel_node(const abi::KernelNode* parameters) {
  return [=](Context& context) { return node_for(launch_task(context, need(parameters))); };
}

auto copy_node(const abi::Copy3D* parameters) {
  return [=](Context& context) { return node_for(Task{make_copy(context, need(parameters))}); };
}

auto copy_node(Address to, Address from, Bytes bytes, abi::CopyKind kind) {
  return [=](Context& context) { return node_for(Task{make_copy(context, {to}, {from}, {bytes}, kind)}); };
}

auto symbol_node(const void* symbol, Address other, Bytes bytes, Bytes offset, abi::CopyKind kind, bool to_symbol) {
  return [=](Context& context) {
    return node_for(Task{copy_with_symbol(context, symbol, other, bytes, offset, kind, to_symbol)});
  };
}

auto fill_node(const abi::FillParameters* parameters) {
  return [=](Context& context) {
    const abi::FillParameters& fill = need(parameters);
    return node_for(Task{make_fill(context, {fill.address, fill.pitch}, {fill.width * fill.element_bytes, fill.height},
                                   fill.value, fill.element_bytes)});
  };
}

auto host_node(const abi::HostNode* parameters) {
  return [=](Context&) {
    require(need(parameters).function != nullptr);
    return node_for(Task{protocol::Callback{parameters->function, parameters->argument}});
  };
}

auto child_node(const Graph* child) {
  return [=](Context& context) { return node_for(context.graph(child)); };
}

auto event_node(NodeType type, const Event* event) {
  return [=](Context& context) { return Node{.type = type, .event = &context.streams.events.at(event)}; };
}

auto allocation_node(AllocationNode* parameters) {
  return [=](Context& context) {
    Node node = context.graph_allocations.allocation_node(need(parameters).bytes);
    parameters->address = node.allocation->address;
    return node;
  };
}

auto free_node(Address address) {
  return [=](Context& context) { return context.graph_allocations.free_node(address); };
}

Node conditional_node(Context& context, ConditionalNode& parameters) {
  const unsigned most = parameters.choice == Node::ConditionKind::While ? 1
                        : parameters.choice == Node::ConditionKind::If  ? 2
                                                                        : 1U << 16;
  require(parameters.choice <= Node::ConditionKind::Switch && parameters.count > 0 && parameters.count <= most &&
          context.memory.find(parameters.condition) != nullptr);
  Node node{.type = NodeType::Conditional, .choice = parameters.choice, .condition = parameters.condition};
  for (unsigned index = 0; index < parameters.count; ++index) {
    const std::shared_ptr<Graph>& body = node.children.emplace_back(std::make_shared<Graph>());
    context.child_graphs[node.child_handles.emplace_back(body.get())] = body;
  }
  parameters.bodies = node.child_handles.data();  // Moving the node does not move these.
  return node;
}

auto any_node(AnyNode* any) {
  return [=](Context& context) {
    switch (need(any).type) {
      case NodeType::Kernel: {
        abi::KernelNode kernel = any->kernel.parameters;
        if (kernel.function == nullptr && in_driver_call()) kernel.function = any->kernel.of_driver;
        return kernel_node(&kernel)(context);
      }
      case NodeType::Copy:
        return node_for(Task{in_driver_call() ? make_copy(context, any->copy.of_driver)
                                              : make_copy(context, any->copy.of_runtime)});
      case NodeType::Fill: return fill_node(&any->fill)(context);
      case NodeType::Host: return host_node(&any->host)(context);
      case NodeType::Graph: return child_node(any->child)(context);
      case NodeType::Empty: return Node{};
      case NodeType::WaitEvent:
      case NodeType::RecordEvent: return event_node(any->type, any->event)(context);
      case NodeType::Allocate: return allocation_node(&any->allocation)(context);
      case NodeType::Free: return free_node(any->address)(context);
      case NodeType::Conditional: return conditional_node(context, any->conditional);
    }
    context.refuse("an external-semaphore or batched graph node");
  };
}

template <class Work>
Work& work_of(Node* node, NodeType type) {
  return std::get<Work>(node_of_type(node, type).task.work);
}

abi::Copy3D::End end_of(const protocol::Region& region, const protocol::Extent& extent) {
  const Bytes pitch = std::max(region.pitch, extent.width);
  return {
      .pointer = {region.address, pitch, extent.width, extent.depth > 1 ? region.slice_pitch / pitch : extent.height}};
}

}  // namespace

/// Exports the three calls for a kind of node, given the parameters that follow their common ones and its `make`.
#define NODE_CALLS(add, set, set_in_executable, make, ...)                                                     \
  CUDA_API Status add(Node** result, const Graph* graph, Dependencies after, std::size_t count, __VA_ARGS__) { \
    return add_node({result, graph, after, count}, make);                                                      \
  }                                                                                                            \
  CUDA_API Status set(Node* node, __VA_ARGS__) { return set_node(nullptr, node, make); }                       \
  CUDA_API Status set_in_executable(const Graph* executable, Node* node, __VA_ARGS__) {                        \
    return set_node(executable, node, make);                                                                   \
  }                                                                                                            \
  static_assert(true)

NODE_CALLS(cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams, cudaGraphExecKernelNodeSetParams,
           kernel_node(parameters), const abi::KernelNode* parameters);
NODE_CALLS(cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams, cudaGraphExecMemcpyNodeSetParams,
           copy_node(parameters), const abi::Copy3D* parameters);
NODE_CALLS(cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D, cudaGraphExecMemcpyNodeSetParams1D,
           copy_node(to, from, bytes, kind), Address to, Address from, Bytes bytes, abi::CopyKind kind);
NODE_CALLS(cudaGraphAddMemcpyNodeToSymbol, cudaGraphMemcpyNodeSetParamsToSymbol,
           cudaGraphExecMemcpyNodeSetParamsToSymbol, symbol_node(symbol, from, bytes, offset, kind, true),
           const void* symbol, Address from, Bytes bytes, Bytes offset, abi::CopyKind kind);
NODE_CALLS(cudaGraphAddMemcpyNodeFromSymbol, cudaGraphMemcpyNodeSetParamsFromSymbol,
           cudaGraphExecMemcpyNodeSetParamsFromSymbol, symbol_node(symbol, to, bytes, offset, kind, false), Address to,
           const void* symbol, Bytes bytes, Bytes offset, abi::CopyKind kind);
NODE_CALLS(cudaGraphAddMemsetNode, cudaGraphMemsetNodeSetParams, cudaGraphExecMemsetNodeSetParams,
           fill_node(parameters), const abi::FillParameters* parameters);
NODE_CALLS(cudaGraphAddHostNode, cudaGraphHostNodeSetParams, cudaGraphExecHostNodeSetParams, host_node(parameters),
           const abi::HostNode* parameters);
NODE_CALLS(cudaGraphAddEventRecordNode, cudaGraphEventRecordNodeSetEvent, cudaGraphExecEventRecordNodeSetEvent,
           event_node(NodeType::RecordEvent, event), const Event* event);
NODE_CALLS(cudaGraphAddEventWaitNode, cudaGraphEventWaitNodeSetEvent, cudaGraphExecEventWaitNodeSetEvent,
           event_node(NodeType::WaitEvent, event), const Event* event);
NODE_CALLS(warpsight_add_node_12, cudaGraphNodeSetParams, cudaGraphExecNodeSetParams, any_node(parameters),
           AnyNode* parameters);

#undef NODE_CALLS

CUDA_API Status cudaGraphAddNode_v2(Node** result, const Graph* graph, Dependencies after, const EdgeData* edges,
                                    std::size_t count, AnyNode* parameters) {
  return add_node({result, graph, after, count, edges}, any_node(parameters));
}
CUDA_VERSIONED(cudaGraphAddNode, warpsight_add_node_12, cudaGraphAddNode_v2);

CUDA_API Status cudaGraphConditionalHandleCreate(Address* condition, const Graph* handle, std::uint32_t value,
                                                 unsigned has_default) {
  return runtime([&](Context& context) {
    Graph& graph = context.graph(handle);
    require(condition != nullptr && has_default <= 1);
    *condition = context.memory.allocate({.bytes = sizeof value, .context = DriverContexts::top()});
    if (has_default != 0) graph.conditions.push_back({{*condition}, {sizeof value}, value, sizeof value});
  });
}

CUDA_API Status cuGraphConditionalHandleCreate(Address* condition, const Graph* graph, const DriverContext*,
                                               std::uint32_t value, unsigned has_default) {
  enter_driver();
  return cudaGraphConditionalHandleCreate(condition, graph, value, has_default);
}

CUDA_API Status cudaGraphAddEmptyNode(Node** result, const Graph* graph, Dependencies after, std::size_t count) {
  return add_node({result, graph, after, count}, [](Context&) { return Node{}; });
}

CUDA_API Status cudaGraphAddChildGraphNode(Node** result, const Graph* graph, Dependencies after, std::size_t count,
                                           const Graph* child) {
  return add_node({result, graph, after, count}, child_node(child));
}

CUDA_API Status cudaGraphExecChildGraphNodeSetParams(const Graph* executable, Node* node, const Graph* child) {
  return set_node(executable, node, child_node(child));
}

CUDA_API Status cudaGraphAddMemAllocNode(Node** result, const Graph* graph, Dependencies after, std::size_t count,
                                         AllocationNode* parameters) {
  return add_node({result, graph, after, count}, allocation_node(parameters));
}

CUDA_API Status cudaGraphAddMemFreeNode(Node** result, const Graph* graph, Dependencies after, std::size_t count,
                                        Address address) {
  return add_node({result, graph, after, count}, free_node(address));
}

CUDA_API Status cudaGraphNodeGetType(const Node* node, NodeType* type) {
  return runtime([&](Context&) { need(type) = need(node).type; });
}

CUDA_API Status cudaGraphNodeSetEnabled(const Graph* executable, const Node* node, unsigned enabled) {
  return runtime([&](Context& context) {
    Node& copy = need(context.streams.executables.at(executable).copy_of(node));
    require(copy.type <= NodeType::Fill);
    copy.enabled = enabled != 0;
  });
}

CUDA_API Status cudaGraphNodeGetEnabled(const Graph* executable, const Node* node, unsigned* enabled) {
  return runtime([&](Context& context) {
    need(enabled) = need(context.streams.executables.at(executable).copy_of(node)).enabled;
  });
}

CUDA_API Status cudaGraphKernelNodeGetParams(Node* node, abi::KernelNode* parameters) {
  return runtime([&](Context& context) {
    const LaunchGeometry& geometry = work_of<protocol::Launch>(node, NodeType::Kernel).geometry;
    node->arguments.clear();
    for (const protocol::Parameter& parameter : context.kernel(node->task.function).parameters) {
      node->arguments.push_back(&node->task.data[parameter.offset]);
    }
    need(parameters) = {node->task.function,    geometry.grid,
                        geometry.block,         static_cast<unsigned>(geometry.dynamic_shared_bytes),
                        node->arguments.data(), nullptr};
  });
}

CUDA_API Status cudaGraphKernelNodeSetAttribute(Node* node, abi::LaunchAttribute::Id id,
                                                const abi::AttributeValue* value) {
  return runtime([&](Context& context) {
    auto& launch = work_of<protocol::Launch>(node, NodeType::Kernel);
    protocol::Launch changed = launch;
    const abi::LaunchAttribute attribute{id, need(value)};
    apply_attributes(context, {&attribute, 1}, changed);
    check_launch(context, context.kernel(node->task.function), changed);
    launch = changed;
    node->task.hints[id] = *value;
  });
}

CUDA_API Status cudaGraphKernelNodeCopyAttributes(Node* to, Node* from) {
  return runtime([&](Context& context) {
    Task changed = node_of_type(to, NodeType::Kernel).task;
    keep_attributes(context, node_of_type(from, NodeType::Kernel).task, changed);
    to->task.work = changed.work;
    to->task.hints = changed.hints;
  });
}

CUDA_API Status cudaGraphKernelNodeGetAttribute(Node* node, abi::LaunchAttribute::Id id, abi::AttributeValue* value) {
  using Id = abi::LaunchAttribute::Id;
  return runtime([&](Context&) {
    const auto& launch = work_of<protocol::Launch>(node, NodeType::Kernel);
    const Dim3& cluster = launch.geometry.cluster;
    need(value) = node->task.hints[id];
    if (id == Id::Priority) *value = {static_cast<std::uint32_t>(launch.priority.value_or(0))};
    if (id == Id::Cooperative) *value = {launch.cooperative};
    if (id == Id::Cluster) *value = {cluster.x, cluster.y, cluster.z};
    if (id == Id::Carveout) *value = {static_cast<std::uint32_t>(launch.carveout_percent)};
  });
}

CUDA_API Status cudaGraphMemcpyNodeGetParams(Node* node, abi::Copy3D* parameters) {
  return runtime([&](Context&) {
    const auto& copy = work_of<protocol::Copy>(node, NodeType::Copy);
    constexpr std::array kinds{abi::CopyKind::HostToDevice, abi::CopyKind::DeviceToHost, abi::CopyKind::DeviceToDevice,
                               abi::CopyKind::HostToHost};
    need(parameters) = {end_of(copy.from, copy.extent),
                        end_of(copy.to, copy.extent),
                        {copy.extent.width, copy.extent.height, copy.extent.depth},
                        kinds[static_cast<std::size_t>(copy.direction)]};
  });
}

CUDA_API Status cudaGraphMemsetNodeGetParams(Node* node, abi::FillParameters* parameters) {
  return runtime([&](Context&) {
    const auto& fill = work_of<protocol::Fill>(node, NodeType::Fill);
    need(parameters) = {
        fill.to.address,   fill.to.pitch, fill.value, fill.value_bytes, fill.extent.width / fill.value_bytes,
        fill.extent.height};
  });
}

CUDA_API Status cudaGraphHostNodeGetParams(Node* node, abi::HostNode* parameters) {
  return runtime([&](Context&) {
    const auto& callback = work_of<protocol::Callback>(node, NodeType::Host);
    need(parameters) = {callback.function, callback.argument};
  });
}

CUDA_API Status cudaGraphChildGraphNodeGetGraph(Node* node, Graph** graph) {
  return runtime([&](Context& context) {
    need(graph) = node_of_type(node, NodeType::Graph).children.front().get();
    context.child_graphs[*graph] = node->children.front();
  });
}

CUDA_API Status cudaGraphEventRecordNodeGetEvent(const Node* node, Event** event) {
  return runtime([&](Context&) { need(event) = &need(need(node).event); });
}
CUDA_ALIAS(cudaGraphEventWaitNodeGetEvent, cudaGraphEventRecordNodeGetEvent);

CUDA_API Status cudaGraphMemAllocNodeGetParams(Node* node, AllocationNode* parameters) {
  return runtime([&](Context&) {
    const GraphMemory& allocation = *node_of_type(node, NodeType::Allocate).allocation;
    need(parameters) = {.pool = {1, 0, 1}, .bytes = allocation.bytes, .address = allocation.address};
  });
}

CUDA_API Status cudaGraphMemFreeNodeGetParams(Node* node, Address* address) {
  return runtime([&](Context&) { need(address) = node_of_type(node, NodeType::Free).allocation->address; });
}

}  // namespace warpsight::cuda::client
