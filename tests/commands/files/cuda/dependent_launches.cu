// nvcc: -rdc=true
// Programmatic dependent launches, in streams and in graphs. Sources: the programming guide's chapters on them and on
// edge data, and the rows `order.*` of tests/validation/hardware/h200-microbench-launch.csv.
#include "check.h"

__device__ int flag, early, late;

__global__ void set_flag_late() {
  cudaTriggerProgrammaticLaunchCompletion();
  for (const long long start = clock64(); clock64() - start < 30000;) {}
  flag = 1;
}

__global__ void look_twice() {
  early = *(volatile int*)&flag;
  cudaGridDependencySynchronize();
  late = *(volatile int*)&flag;
}

static void launch_dependent(cudaStream_t stream, int blocks = 1, int threads = 32) {
  cudaLaunchAttribute attribute{cudaLaunchAttributeProgrammaticStreamSerialization};
  attribute.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3(blocks), dim3(threads), 0, stream, &attribute, 1};
  OK(cudaLaunchKernelEx(&config, look_twice));
}

static void want_overlap(bool overlaps) {
  int before = -1, after = -1, zero = 0;
  OK(cudaDeviceSynchronize());
  OK(cudaMemcpyFromSymbol(&before, early, sizeof before));
  OK(cudaMemcpyFromSymbol(&after, late, sizeof after));
  OK(cudaMemcpyToSymbol(flag, &zero, sizeof zero));
  want(before == !overlaps && after == 1, "it saw %d before its wait and %d after", before, after);
}

static void run(cudaGraph_t graph) {
  cudaGraphExec_t executable;
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphLaunch(executable, 0));
}

static cudaGraphNode_t add_kernel(cudaGraph_t graph, void (*kernel)(), cudaGraphNode_t* after = nullptr,
                                  const cudaGraphEdgeData* edge = nullptr) {
  cudaGraphNodeParams parameters{cudaGraphNodeTypeKernel};
  parameters.kernel.func = (void*)kernel;
  parameters.kernel.gridDim = parameters.kernel.blockDim = {1, 1, 1};
  cudaGraphNode_t node;
  OK(cudaGraphAddNode(&node, graph, after, edge, after != nullptr, &parameters));
  return node;
}

static const cudaGraphEdgeData programmatic{cudaGraphKernelNodePortProgrammatic, 0, cudaGraphDependencyTypeProgrammatic};

TEST(only_a_launch_with_the_attribute_starts_early) {
  set_flag_late<<<4, 64>>>();
  launch_dependent(0);
  want_overlap(true);
  set_flag_late<<<4, 64>>>();
  look_twice<<<1, 32>>>();
  want_overlap(false);
}

__global__ void trigger_in_one_thread() {
  if (threadIdx.x == 0) cudaTriggerProgrammaticLaunchCompletion();
  for (const long long start = clock64(); clock64() - start < 30000;) {}
  flag = 1;
}

TEST(one_thread_triggers_for_its_block) {
  trigger_in_one_thread<<<4, 64>>>();
  launch_dependent(0);
  want_overlap(true);
}

TEST(other_work_between_them_is_waited_for) {
  void* place;
  OK(cudaGetSymbolAddress(&place, late));
  set_flag_late<<<1, 32>>>();
  OK(cudaMemsetAsync(place, 0, sizeof(int)));
  launch_dependent(0);
  want_overlap(false);
}

TEST(a_captured_launch_gets_a_programmatic_edge) {
  cudaStream_t stream;
  cudaGraph_t graph, clone;
  OK(cudaStreamCreate(&stream));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  set_flag_late<<<1, 32, 0, stream>>>();
  launch_dependent(stream);
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphClone(&clone, graph));
  cudaGraphNode_t from, to;
  cudaGraphEdgeData edge;
  size_t count = 1;
  GIVES(cudaGraphGetEdges(clone, &from, &to, nullptr, &count), cudaErrorLossyQuery);
  OK(cudaGraphGetEdges(clone, &from, &to, &edge, &count));
  want(count == 1 && memcmp(&edge, &programmatic, sizeof edge) == 0, "port %d, type %d", edge.from_port, edge.type);
  run(clone);
  want_overlap(true);
}

TEST(edges_can_be_given_and_changed) {
  cudaGraph_t graph;
  OK(cudaGraphCreate(&graph, 0));
  cudaGraphNode_t first = add_kernel(graph, set_flag_late), second = add_kernel(graph, look_twice, &first, &programmatic);
  run(graph);
  want_overlap(true);
  REFUSED(cudaGraphRemoveDependencies(graph, &first, &second, nullptr, 1));
  OK(cudaGraphRemoveDependencies(graph, &first, &second, &programmatic, 1));
  OK(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
  run(graph);
  want_overlap(false);
}

TEST(a_programmatic_edge_joins_only_kernels) {
  cudaGraph_t graph;
  cudaGraphNode_t empty;
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphAddEmptyNode(&empty, graph, nullptr, 0));
  cudaGraphNode_t kernel = add_kernel(graph, look_twice);
  GIVES(cudaGraphAddDependencies(graph, &empty, &kernel, &programmatic, 1), cudaErrorInvalidValue);
  GIVES(cudaGraphAddDependencies(graph, &kernel, &empty, &programmatic, 1), cudaErrorInvalidValue);
}

__global__ void trigger_and_trap() {
  cudaTriggerProgrammaticLaunchCompletion();
  for (const long long start = clock64(); clock64() - start < 30000;) {}
  __trap();
}

TEST(a_fault_ends_the_dependents_too) {
  trigger_and_trap<<<1, 32>>>();
  for (int index = 0; index < 3; ++index) launch_dependent(0, 4);
  REFUSED(cudaDeviceSynchronize());
}

__global__ void leave_it_to_a_child() {
  cudaTriggerProgrammaticLaunchCompletion();
  set_flag_late<<<1, 1024>>>();
}

// Started early, the dependent would fill the chip and leave the child no room.
TEST(a_dependent_does_not_starve_a_child) {
  leave_it_to_a_child<<<1, 1>>>();
  launch_dependent(0, 300, 1024);
  want_overlap(false);
}

TEST(a_graph_starts_its_kernels_sooner_than_a_stream) {
  cudaGraph_t graph;
  OK(cudaGraphCreate(&graph, 0));
  cudaGraphNode_t last = add_kernel(graph, look_twice);
  for (int index = 1; index < 16; ++index) last = add_kernel(graph, look_twice, &last);
  cudaEvent_t marks[3];
  for (cudaEvent_t& mark : marks) OK(cudaEventCreate(&mark));
  OK(cudaEventRecord(marks[0]));
  for (int index = 0; index < 16; ++index) look_twice<<<1, 1>>>();
  OK(cudaEventRecord(marks[1]));
  run(graph);
  OK(cudaEventRecord(marks[2]));
  OK(cudaEventSynchronize(marks[2]));
  float in_stream, in_graph;
  OK(cudaEventElapsedTime(&in_stream, marks[0], marks[1]));
  OK(cudaEventElapsedTime(&in_graph, marks[1], marks[2]));
  want(in_graph < 0.8 * in_stream, "%g ms in a graph, %g in a stream", in_graph, in_stream);
}
