// nvcc: -rdc=true -lcuda
// Rounds of launches that use each kind of state which a checkpoint or a capture has to carry. Kernels print what they
// find, and the host prints, and acts on, what only a timed run gives: the order of atomics, clocks, events and polls.
//   long_run ROUNDS [CHANGE]    CHANGE makes the second round differ.
// With SIGNAL="N ROUND" it sends the simulator signal N, or with -N its whole process group.
#include <cooperative_groups.h>
#include <cuda.h>
#include <nvtx3/nvToolsExt.h>
#include <signal.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

constexpr int count = 24 * 1024;

struct Node {
  Node* next;
  int value;
};
struct Shared {
  const char* hosts_own;
  int sum, flag;
};

__constant__ int weights[4];
__device__ int calls = 100;
__device__ int* on_heap;
__device__ __noinline__ int twice(int x) { return 2 * x; }
__device__ int (*function)(int) = twice;

__global__ void stream_through(int* data, int add) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  for (int at = index; at < count; at += gridDim.x * blockDim.x) data[at] += add + weights[at % 4];
  if (index % 64 == 0) reinterpret_cast<char*>(data)[4 * count + 128 * index / 64] = 1;
}

__global__ void race(long long* seen) {
  if (threadIdx.x == 0) seen[1 + atomicAdd(reinterpret_cast<unsigned long long*>(seen), 1)] = clock64() * 16 + blockIdx.x;
}

__global__ void chase(const Node* node) {
  int sum = 0;
  for (; node != nullptr; node = node->next) sum += node->value;
  printf("gpu: chase %d\n", function(sum) + calls++);
}

__global__ void sample(cudaTextureObject_t texture, const int* mapped) {
  printf("gpu: sample %d %d\n", tex1Dfetch<int>(texture, 5), *mapped);
}

__global__ void child(int* data, int value) { data[threadIdx.x] += value; }

__global__ void parent(int* data) {
  int* fresh = static_cast<int*>(malloc(64));
  *fresh = on_heap != nullptr ? *on_heap + 3 : 1;
  free(on_heap);
  on_heap = fresh;
  child<<<1, 32>>>(data, *fresh);
  printf("gpu: parent %d %d\n", *fresh, data[40]);
}

__global__ void __cluster_dims__(2) in_cluster(const int* data) {
  __shared__ int own;
  const auto cluster = cooperative_groups::this_cluster();
  own = data[blockIdx.x];
  cluster.sync();
  if (blockIdx.x == 0) printf("gpu: cluster %d\n", *cluster.map_shared_rank(&own, 1));
  cluster.sync();
}

__global__ void with_host(Shared* managed, int* pinned, int* registered) {
  managed->sum += *pinned + *registered;
  managed->flag = 1;
  *pinned = *registered = managed->sum % 7;
  printf("gpu: with_host %d\n", managed->sum);
}

__global__ void early(int* data) {
  cudaTriggerProgrammaticLaunchCompletion();
  for (int turn = 0; turn < 8; ++turn) atomicAdd(data + 100, data[turn * 32] & 3);
}

__global__ void dependent(const int* data) {
  const int before = data[200];
  cudaGridDependencySynchronize();
  printf("gpu: dependent %d %d\n", before, *static_cast<const volatile int*>(data + 100));
}

__global__ void overrun(int* small) { small[threadIdx.x] = 1; }

template <class T>
T* allocated(size_t items) {
  T* pointer = nullptr;
  cudaMalloc(&pointer, items * sizeof(T));
  return pointer;
}

int* virtually_mapped() {
  CUmemAllocationProp kind{CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE}};
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle memory;
  CUdeviceptr address;
  cuMemCreate(&memory, 2 << 20, &kind, 0);
  cuMemAddressReserve(&address, 2 << 20, 0, 0, 0);
  cuMemMap(address, 2 << 20, 0, memory, 0);
  cuMemSetAccess(address, 2 << 20, &access, 1);
  return reinterpret_cast<int*>(address);
}

int main(int words, char** word) {
  const int rounds = atoi(word[1]);
  const std::string change = words > 2 ? word[2] : "";
  int signal_number = 0, signal_round = -1;
  if (const char* text = getenv("SIGNAL")) sscanf(text, "%d %d", &signal_number, &signal_round);

  int *data = allocated<int>(2 * count), *other = allocated<int>(2 * count), *small = allocated<int>(8), *pinned;
  int *untouched = allocated<int>(1 << 20), *mapped = virtually_mapped();
  std::vector<int> noise(1 << 20), registered(1024, 2);
  for (int& value : noise) value = rand();
  cudaMemcpy(untouched, noise.data(), 4 << 20, cudaMemcpyHostToDevice);
  long long* seen = allocated<long long>(16);
  Shared* managed;
  cudaMallocManaged(&managed, sizeof *managed);
  *managed = {word[0]};
  cudaMallocHost(&pinned, sizeof *pinned);
  cudaHostRegister(registered.data(), 4096, cudaHostRegisterDefault);
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {data, cudaCreateChannelDesc<int>(), 4 * count};
  const cudaTextureDesc sampling{};
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  cudaStream_t side;
  cudaEvent_t start, end;
  cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  cudaGraph_t graph;
  cudaGraphExec_t three;
  cudaStreamBeginCapture(side, cudaStreamCaptureModeGlobal);
  for (int node = 0; node < 3; ++node) stream_through<<<8, 128, 0, side>>>(other, node);
  cudaStreamEndCapture(side, &graph);
  cudaGraphInstantiate(&three, graph);

  for (int round = 0; round < rounds; ++round) {
    const auto changes = [&](const char* what) { return round == 1 && change == what; };
    if (changes("end")) return 0;
    nvtxRangePushA(("round " + std::to_string(round)).c_str());
    const int new_weights[4] = {round, 1, 2, 3 + changes("data")};
    cudaMemcpyToSymbol(weights, new_weights, sizeof new_weights);
    cudaEventRecord(start);
    stream_through<<<8 + changes("grid"), 128>>>(data, round + changes("argument"));
    cudaEventRecord(end);
    if (changes("kernel")) overrun<<<1, 1>>>(small);
    cudaMemset(seen, 0, 8);
    race<<<8, 32>>>(seen);
    long long order[9];
    cudaMemcpy(order, seen, sizeof order, cudaMemcpyDeviceToHost);
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, start, end);

    stream_through<<<4, 64, 0, side>>>(other, 1);
    stream_through<<<2 + order[1] / 16 % 3, 128>>>(data, 2);
    int polls = 0;
    while (cudaStreamQuery(side) != cudaSuccess) ++polls;
    printf("host: %lld %lld, %.6f ms, %d polls\n", order[1], order[8], milliseconds, polls);

    nvtxRangePushA("features");
    Node *head = allocated<Node>(1 + round), *tail = allocated<Node>(1);
    const Node nodes[2] = {{tail, round}, {nullptr, 40}};
    cudaMemcpy(head, &nodes[0], sizeof(Node), cudaMemcpyHostToDevice);
    cudaMemcpy(tail, &nodes[1], sizeof(Node), cudaMemcpyHostToDevice);
    chase<<<1, 1>>>(head);
    cudaMemcpy(&tail->value, &round, sizeof round, cudaMemcpyHostToDevice);
    chase<<<1, 1>>>(head);
    cudaFree(head);
    cudaFree(tail);
    cudaMemcpy(mapped, &new_weights[0], sizeof(int), cudaMemcpyHostToDevice);
    sample<<<1, 1>>>(texture, mapped);
    parent<<<1, 1>>>(data);
    in_cluster<<<2, 1>>>(data);
    for (int turn = 0; turn < 2; ++turn) {
      cudaDeviceSynchronize();
      managed->flag = 0;
      *pinned = round + turn + changes("pinned");
      with_host<<<1, 1>>>(managed, pinned, registered.data());
    }
    cudaLaunchHostFunc(0, [](void* value) { printf("host: callback %d\n", *static_cast<int*>(value)); }, pinned);
    cudaDeviceSynchronize();
    printf("host: %d %d %d %d\n", managed->sum, managed->flag, registered[0], managed->hosts_own == word[0]);

    early<<<1, 1>>>(data);
    cudaLaunchAttribute overlap{cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{1, 1, 0, 0, &overlap, 1};
    cudaLaunchKernelEx(&config, dependent, data);
    nvtxRangePop();
    overrun<<<1, 9>>>(small);
    cudaDeviceSynchronize();
    cudaGraphLaunch(three, side);
    nvtxRangePop();
    if (round == signal_round) kill(signal_number < 0 ? 0 : getppid(), abs(signal_number));
    cudaDeviceSynchronize();
  }
  return cudaDeviceSynchronize();
}
