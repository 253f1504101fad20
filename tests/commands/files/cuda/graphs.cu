// nvcc: -lcuda
// Graphs, capture, callbacks and pools. Sources: the comments of cuda_runtime_api.h (CUDA 13.0).
#include <atomic>
#include <thread>

#include "check.h"

static const size_t large = 30ull << 30;  // Three do not fit on an H100.

__global__ void idle() {}
__global__ void stop() { __trap(); }
__global__ void append(int* number, int digit) { *number = 10 * *number + digit; }

static cudaGraph_t new_graph() {
  cudaGraph_t graph;
  OK(cudaGraphCreate(&graph, 0));
  return graph;
}
static cudaStream_t new_stream(unsigned flags = 0, int priority = 0) {
  cudaStream_t stream;
  OK(cudaStreamCreateWithPriority(&stream, flags, priority));
  return stream;
}
static cudaStream_t capturing(cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal, unsigned flags = 0, int priority = 0) {
  const cudaStream_t stream = new_stream(flags, priority);
  OK(cudaStreamBeginCapture(stream, mode));
  return stream;
}
static cudaGraph_t captured(cudaStream_t stream) {
  cudaGraph_t graph;
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}
static cudaGraphExec_t instantiated(cudaGraph_t graph, unsigned long long flags = 0) {
  cudaGraphExec_t executable;
  OK(cudaGraphInstantiate(&executable, graph, flags));
  return executable;
}
static cudaGraphNode_t add_append(cudaGraph_t graph, int* number, int digit) {
  void* arguments[] = {&number, &digit};
  const cudaKernelNodeParams launch = {(void*)append, dim3(1), dim3(1), 0, arguments};
  cudaGraphNode_t node;
  OK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
  return node;
}
static cudaGraphNode_t first_node(cudaGraph_t graph) {
  cudaGraphNode_t node;
  size_t count = 1;
  OK(cudaGraphGetNodes(graph, &node, &count));
  return node;
}
static int* managed_zero() {
  int* number;
  OK(cudaMallocManaged(&number, 4));
  *number = 0;
  return number;
}

TEST(update_gives_each_node_its_partners_work) {
  int* number = managed_zero();
  cudaGraph_t graphs[] = {new_graph(), new_graph()};
  cudaGraphNode_t before = add_append(graphs[0], number, 1), after = add_append(graphs[0], number, 2);
  OK(cudaGraphAddDependencies(graphs[0], &before, &after, nullptr, 1));
  after = add_append(graphs[1], number, 4), before = add_append(graphs[1], number, 3);
  const cudaGraphExec_t executable = instantiated(graphs[0]);
  cudaGraphExecUpdateResultInfo outcome;
  GIVES(cudaGraphExecUpdate(executable, graphs[1], &outcome), cudaErrorGraphExecUpdateFailure);
  GIVES(outcome.result, cudaGraphExecUpdateErrorTopologyChanged);
  OK(cudaGraphAddDependencies(graphs[1], &before, &after, nullptr, 1));
  OK(cudaGraphExecUpdate(executable, graphs[1], &outcome));
  OK(cudaGraphLaunch(executable, 0));
  OK(cudaDeviceSynchronize());
  GIVES(*number, 34);
}

TEST(update_looks_into_child_graphs) {
  int* number = managed_zero();
  cudaGraph_t graphs[] = {new_graph(), new_graph()}, child = new_graph();
  cudaGraphNode_t node;
  for (cudaGraph_t graph : graphs) {
    add_append(child, number, 1);
    OK(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, child));
  }
  cudaGraphExecUpdateResultInfo outcome;
  GIVES(cudaGraphExecUpdate(instantiated(graphs[0]), graphs[1], &outcome), cudaErrorGraphExecUpdateFailure);
}

TEST(nodes_keep_their_attributes) {
  const cudaStream_t stream = capturing(cudaStreamCaptureModeGlobal, 0, -3);
  idle<<<1, 1, 0, stream>>>();
  cudaGraph_t graph = captured(stream), clone;
  cudaGraphNode_t node = first_node(graph), other = add_append(new_graph(), nullptr, 0);
  cudaKernelNodeAttrValue value = {};
  value.memSyncDomain = cudaLaunchMemSyncDomainRemote;
  OK(cudaGraphKernelNodeSetAttribute(node, cudaKernelNodeAttributeMemSyncDomain, &value));
  OK(cudaGraphClone(&clone, graph));
  OK(cudaGraphKernelNodeCopyAttributes(other, node));
  const cudaKernelNodeParams launch = {(void*)idle, dim3(2), dim3(1)};
  OK(cudaGraphKernelNodeSetParams(node, &launch));
  for (cudaGraphNode_t each : {node, first_node(clone), other}) {
    OK(cudaGraphKernelNodeGetAttribute(each, cudaKernelNodeAttributePriority, &value));
    GIVES(value.priority, -3);
    OK(cudaGraphKernelNodeGetAttribute(each, cudaKernelNodeAttributeMemSyncDomain, &value));
    GIVES(value.memSyncDomain, cudaLaunchMemSyncDomainRemote);
  }
  value.priority = -100;
  OK(cudaGraphKernelNodeSetAttribute(node, cudaKernelNodeAttributePriority, &value));
  OK(cudaGraphKernelNodeGetAttribute(node, cudaKernelNodeAttributePriority, &value));
  GIVES(value.priority, -5);
}

TEST(launch_priority_is_captured) {
  cudaLaunchAttribute priority = {cudaLaunchAttributePriority};
  priority.val.priority = -1;
  const cudaLaunchConfig_t configuration = {dim3(1), dim3(1), 0, capturing(cudaStreamCaptureModeGlobal, 0, -3), &priority, 1};
  OK(cudaLaunchKernelEx(&configuration, idle));
  cudaKernelNodeAttrValue value = {};
  OK(cudaGraphKernelNodeGetAttribute(first_node(captured(configuration.stream)), cudaKernelNodeAttributePriority, &value));
  GIVES(value.priority, -1);
}

TEST(stream_priority_can_be_set) {
  const cudaStream_t stream = new_stream();
  cudaStreamAttrValue value = {};
  value.priority = -2;
  int priority = 0;
  OK(cudaStreamSetAttribute(stream, cudaStreamAttributePriority, &value));
  OK(cudaStreamGetPriority(stream, &priority));
  GIVES(priority, -2);
}

TEST(bad_edges_are_refused) {
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t first = add_append(graph, nullptr, 0), second = add_append(graph, nullptr, 0), twice[] = {first, first}, node;
  GIVES(cudaGraphAddDependencies(graph, &first, &first, nullptr, 1), cudaErrorInvalidValue);
  GIVES(cudaGraphAddEmptyNode(&node, graph, twice, 2), cudaErrorInvalidValue);
  OK(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
  OK(cudaGraphAddDependencies(graph, &second, &first, nullptr, 1));
  cudaGraphExec_t executable;
  cudaGraphInstantiateParams parameters = {};
  GIVES(cudaGraphInstantiateWithParams(&executable, graph, &parameters), cudaErrorInvalidValue);
  GIVES(parameters.result_out, cudaGraphInstantiateInvalidStructure);
}

TEST(only_work_can_be_disabled) {
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t node;
  OK(cudaGraphAddEmptyNode(&node, graph, nullptr, 0));
  GIVES(cudaGraphNodeSetEnabled(instantiated(graph), node, 0), cudaErrorInvalidValue);
}

TEST(destroyed_graphs_give_their_memory_back) {
  for (int turn = 0; turn < 24; ++turn) {
    const cudaStream_t stream = capturing();
    void* memory;
    OK(cudaMallocAsync(&memory, large, stream));
    append<<<1, 1, 0, stream>>>((int*)memory, 1);
    if (turn % 2 == 0) OK(cudaFreeAsync(memory, stream));
    const cudaGraph_t graph = captured(stream);
    const cudaGraphExec_t executable = instantiated(graph);
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaGraphExecDestroy(executable));
    OK(cudaGraphDestroy(graph));
    if (turn % 2 == 1) OK(cudaMemsetAsync(memory, 0, 4, stream));
    if (turn % 2 == 1) OK(cudaFreeAsync(memory, stream));
    OK(cudaStreamSynchronize(stream));
  }
  size_t used = 1;
  OK(cudaDeviceGraphMemTrim(0));
  OK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &used));
  GIVES(used != 0, false);
}

TEST(a_graph_reuses_what_it_has_freed) {
  const cudaStream_t stream = capturing();
  for (int turn = 0; turn < 4; ++turn) {
    void* memory;
    OK(cudaMallocAsync(&memory, large, stream));
    append<<<1, 1, 0, stream>>>((int*)memory, 1);
    OK(cudaFreeAsync(memory, stream));
  }
  OK(cudaGraphLaunch(instantiated(captured(stream)), stream));
  OK(cudaStreamSynchronize(stream));
}

TEST(relaunch_needs_its_allocations_freed) {
  for (const int flags : {0, (int)cudaGraphInstantiateFlagAutoFreeOnLaunch}) {
    const cudaStream_t stream = capturing();
    void* memory;
    OK(cudaMallocAsync(&memory, 4, stream));
    cudaGraph_t graph = captured(stream), clone;
    GIVES(cudaGraphClone(&clone, graph), cudaErrorNotSupported);
    GIVES(cudaGraphDestroyNode(first_node(graph)), cudaErrorNotSupported);
    const cudaGraphExec_t executable = instantiated(graph, flags);
    OK(cudaGraphLaunch(executable, stream));
    GIVES(cudaGraphLaunch(executable, stream), flags ? cudaSuccess : cudaErrorInvalidValue);
    OK(cudaFree(memory));
    GIVES(cudaFree(memory), cudaErrorInvalidValue);
    OK(cudaGraphLaunch(executable, stream));
  }
}

TEST(copy_node_through_the_driver) {
  int* number = managed_zero();
  CUcontext context;
  CUgraphNode node;
  static int source = 7;
  OK(cuCtxGetCurrent(&context));
  CUgraphNodeParams parameters = {CU_GRAPH_NODE_TYPE_MEMCPY};
  CUDA_MEMCPY3D &copy = parameters.memcpy.copyParams, read = {};
  parameters.memcpy.copyCtx = context;
  copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.srcHost = &source;
  copy.dstMemoryType = CU_MEMORYTYPE_DEVICE, copy.dstDevice = (CUdeviceptr)number;
  copy.WidthInBytes = 4, copy.Height = copy.Depth = 1;
  const cudaGraph_t graph = new_graph();
  OK(cuGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
  OK(cuGraphMemcpyNodeGetParams(node, &read));
  want(read.WidthInBytes == 4 && read.srcHost == &source && read.dstDevice == copy.dstDevice, "other parameters came back");
  OK(cudaGraphLaunch(instantiated(graph), 0));
  OK(cudaDeviceSynchronize());
  GIVES(*number, 7);
}

TEST(legacy_stream_during_capture) {
  cudaStreamCaptureStatus status;
  cudaStream_t stream = capturing(cudaStreamCaptureModeGlobal, cudaStreamNonBlocking);
  OK(cudaStreamIsCapturing(cudaStreamLegacy, &status));
  captured(stream);
  stream = capturing();
  GIVES(cudaStreamGetCaptureInfo(cudaStreamLegacy, &status), cudaErrorStreamCaptureImplicit);
  captured(stream);
}

TEST(relaxed_capture_ends_in_any_thread) {
  const cudaStream_t stream = capturing(cudaStreamCaptureModeRelaxed);
  std::thread{[&] { captured(stream); }}.join();
}

TEST(capture_ended_by_the_wrong_thread_is_over) {
  const cudaStream_t stream = capturing(cudaStreamCaptureModeThreadLocal);
  cudaGraph_t graph;
  cudaStreamCaptureStatus status;
  std::thread{[&] { GIVES(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureWrongThread); }}.join();
  OK(cudaStreamIsCapturing(stream, &status));
  GIVES(status, cudaStreamCaptureStatusNone);
}

template <class Call>
static int during_capture(Call call) {
  cudaEvent_t event;
  const cudaStream_t other = new_stream(cudaStreamNonBlocking);
  OK(cudaEventCreate(&event));
  OK(cudaEventRecord(event, other));
  OK(cudaDeviceSynchronize());
  const cudaStream_t stream = capturing(cudaStreamCaptureModeGlobal, cudaStreamNonBlocking);
  const cudaError_t answer = call(stream, other, event);
  cudaGraph_t graph;
  const bool spoiled = cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureInvalidated;
  return spoiled ? -answer : answer;
}
#define DURING_CAPTURE(call) during_capture([&](cudaStream_t stream, cudaStream_t other, cudaEvent_t event) { return call; })

// A negative code also spoils the capture.
TEST(calls_during_capture) {
  static int words[2048];
  void* memory;
  GIVES(DURING_CAPTURE(cudaStreamWaitEvent(stream, event)), -cudaErrorStreamCaptureIsolation);
  GIVES(DURING_CAPTURE(cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0)), -cudaErrorStreamCaptureUnsupported);
  GIVES(DURING_CAPTURE(cudaStreamSynchronize(other)), -cudaErrorStreamCaptureUnsupported);
  GIVES(DURING_CAPTURE(cudaStreamQuery(other)), -cudaErrorStreamCaptureUnsupported);
  GIVES(DURING_CAPTURE(cudaEventSynchronize(event)), -cudaErrorStreamCaptureUnsupported);
  GIVES(DURING_CAPTURE(cudaEventQuery(event)), -cudaErrorStreamCaptureUnsupported);
  GIVES(DURING_CAPTURE(cudaMallocAsync(&memory, 4, other)), -cudaErrorStreamCaptureUnsupported);
  GIVES(DURING_CAPTURE(cudaHostRegister(words, sizeof words, 0)), -cudaErrorStreamCaptureUnsupported);
  GIVES(DURING_CAPTURE((cudaEventRecord(event, stream), cudaEventQuery(event))), -cudaErrorCapturedEvent);
  GIVES(DURING_CAPTURE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal)), cudaErrorIllegalState);
  GIVES(DURING_CAPTURE(cudaStreamBeginCapture(other, (cudaStreamCaptureMode)7)), cudaErrorInvalidValue);
}

TEST(event_of_an_ended_capture) {
  cudaEvent_t event;
  OK(cudaEventCreate(&event));
  const cudaStream_t stream = capturing();
  OK(cudaEventRecord(event, stream));
  captured(stream);
  GIVES(cudaEventQuery(event), cudaErrorInvalidValue);
  GIVES(cudaStreamWaitEvent(stream, event), cudaErrorInvalidValue);
}

TEST(bad_flags_are_refused) {
  cudaEvent_t event;
  const cudaStream_t stream = new_stream();
  GIVES(cudaEventCreateWithFlags(&event, cudaEventInterprocess), cudaErrorInvalidValue);
  OK(cudaEventCreate(&event));
  GIVES(cudaEventRecordWithFlags(event, stream, 2), cudaErrorInvalidValue);
  GIVES(cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal), cudaErrorIllegalState);
  GIVES(cudaStreamWaitEvent(stream, event, 2), cudaErrorInvalidValue);
  GIVES(cudaStreamWaitEvent(stream, event, cudaEventWaitExternal), cudaErrorIllegalState);
}

static std::atomic<int> calls{0}, seen{-1};

TEST(every_callback_gets_the_error_once) {
  const cudaStream_t stream = new_stream();
  stop<<<1, 1, 0, stream>>>();
  int added = 0;
  for (int turn = 0; turn < 3; ++turn) added += !cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t status, void*) { seen = status, ++calls; }, nullptr, 0);
  const cudaError_t error = cudaStreamSynchronize(stream);
  for (int turn = 0; turn < 300 && calls < added; ++turn) usleep(10000);
  GIVES(calls, added);
  GIVES(seen, error);
}

TEST(a_callback_may_not_wait) {
  OK(cudaLaunchHostFunc(0, [](void*) { seen = cudaStreamSynchronize(0); }, nullptr));
  OK(cudaDeviceSynchronize());
  GIVES(seen, cudaErrorNotPermitted);
}

TEST(blocking_launches_return_their_errors) {
  setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
  int* number = managed_zero();
  const cudaStream_t stream = capturing();
  append<<<1, 1, 0, stream>>>(number, 1);
  OK(cudaGraphLaunch(instantiated(captured(stream)), stream));
  GIVES(*(volatile int*)number, 1);
  stop<<<1, 1, 0, stream>>>();
  GIVES(cudaGetLastError(), cudaErrorLaunchFailure);
}

TEST(a_pools_limit_counts_what_is_in_use) {
  cudaMemPoolProps properties = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}};
  properties.maxSize = 64 << 20;
  cudaMemPool_t pool;
  void *first, *second;
  OK(cudaMemPoolCreate(&pool, &properties));
  OK(cudaMallocFromPoolAsync(&first, 48 << 20, pool, 0));
  GIVES(cudaMallocFromPoolAsync(&second, 48 << 20, pool, 0), cudaErrorMemoryAllocation);
  OK(cudaFreeAsync(first, 0));
  OK(cudaMallocFromPoolAsync(&second, 64 << 20, pool, 0));
  size_t bytes = 1;
  GIVES(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &bytes), cudaErrorInvalidValue);
  properties.location.id = 9;
  REFUSED(cudaMemPoolCreate(&pool, &properties));
}

TEST(only_device_memory_is_freed_in_stream_order) {
  void *plain, *managed = managed_zero();
  OK(cudaMalloc(&plain, 4));
  OK(cudaFreeAsync(plain, 0));
  GIVES(cudaFreeAsync(managed, 0), cudaErrorNotSupported);
}
