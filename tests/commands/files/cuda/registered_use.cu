// Kernels, copies and fills on registered host memory. Sources: cudaHostRegister in cuda_runtime_api.h.
#include <sys/mman.h>

#include <thread>

#include "check.h"

struct Link {
  Link* next;
  int value;
};
__global__ void put(int* to, int value) { *to = value; }
__global__ void take(int* to, const int* from) { *to = *from; }
__global__ void double_all(Link list) {
  for (Link* link = list.next; link != nullptr; link = link->next) link->value *= 2;
}
__global__ void count(int* total, char* marks) {
  atomicAdd(total, 1);
  marks[2 * (blockIdx.x * blockDim.x + threadIdx.x)] = 1;
}
__global__ void sample(int* to, cudaTextureObject_t texture) { *to = tex1Dfetch<int>(texture, 3); }

static int* pages(size_t bytes, int protection = PROT_READ | PROT_WRITE, int sharing = MAP_PRIVATE) {
  return (int*)mmap(nullptr, bytes, protection, sharing | MAP_ANONYMOUS, -1, 0);
}
static int* registered(size_t bytes) {
  int* memory = pages(bytes);
  OK(cudaHostRegister(memory, bytes, cudaHostRegisterMapped));
  return memory;
}

TEST(pointers_inside_structures) {
  int *device, can = 0;
  OK(cudaMalloc(&device, 4));
  OK(cudaDeviceGetAttribute(&can, cudaDevAttrCanUseHostPointerForRegisteredMem, 0));
  Link *first = (Link*)registered(4096), *second = (Link*)registered(4096);
  *first = {second, 1}, *second = {nullptr, 2};
  OK(cudaHostGetDevicePointer(&device, first, 0));
  want(can && device == (int*)first, "the device has another address for it");
  double_all<<<1, 1>>>({first});
  OK(cudaDeviceSynchronize());
  want(first->value == 2 && second->value == 4, "they hold %d and %d", first->value, second->value);
}

TEST(each_launch_sees_the_hosts_stores) {
  int* words = registered(4096);
  for (int turn = 1; turn < 4; ++turn) {
    words[0] = turn, words[1] = 0;
    take<<<1, 1>>>(words + 1, words);
    OK(cudaStreamSynchronize(0));
    GIVES(words[1], turn);
    words[1] = 0;
    put<<<1, 1>>>(words + 1, turn);  // The same value again.
    while (cudaStreamQuery(0) == cudaErrorNotReady) continue;
    GIVES(words[1], turn);
  }
}

TEST(only_the_bytes_stored_change) {
  int* total = registered(1 << 16);
  char* marks = (char*)(total + 1);
  memset(marks, 7, 2 * 8192);
  count<<<32, 256>>>(total, marks);
  OK(cudaDeviceSynchronize());
  GIVES(*total, 8192);
  for (int index = 0; index < 2 * 8192; ++index) GIVES(marks[index], index % 2 ? 7 : 1);
}

// The data lies behind the flag that announces it, and in another page.
__global__ void echo(volatile int* words, int turns) {
  for (int turn = 1; turn <= turns; ++turn) {
    while (words[0] != turn) continue;
    words[2049] = words[2048] + 1;
    __threadfence_system();
    words[1] = turn;
  }
}
TEST(kernel_and_host_take_turns) {
  volatile int* words = registered(3 * 4096);
  echo<<<1, 1>>>((int*)words, 50);
  for (int turn = 1; turn <= 50; ++turn) {
    words[2048] = 100 * turn;
    words[0] = turn;
    while (words[1] != turn) std::this_thread::yield();
    GIVES(words[2049], 100 * turn + 1);
  }
  OK(cudaDeviceSynchronize());
}

TEST(copies_fills_and_callbacks_keep_stream_order) {
  int *words = registered(4096), *device;
  OK(cudaMalloc(&device, 4));
  OK(cudaMemsetAsync(words, 1, 4));
  take<<<1, 1>>>(words + 1, words);
  OK(cudaMemcpyAsync(device, words + 1, 4, cudaMemcpyDefault));
  OK(cudaMemcpyAsync(words + 2, device, 4, cudaMemcpyDefault));
  OK(cudaLaunchHostFunc(0, [](void* at) { ((int*)at)[3] = ((int*)at)[2] + 1; }, words));
  take<<<1, 1>>>(words + 4, words + 3);
  OK(cudaDeviceSynchronize());
  GIVES(words[4], 0x01010102);
}

TEST(texture_over_registered_memory) {
  int* words = registered(4096);
  cudaResourceDesc resource = {cudaResourceTypeLinear};
  resource.res.linear = {words, cudaCreateChannelDesc<int>(), 256};
  cudaTextureDesc sampling = {};
  cudaTextureObject_t texture;
  OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  words[3] = 8;
  sample<<<1, 1>>>(words + 100, texture);
  OK(cudaDeviceSynchronize());
  GIVES(words[100], 8);
}

TEST(a_child_process_shares_what_it_did) {
  int *own = registered(4096), *shared = pages(4096, PROT_READ | PROT_WRITE, MAP_SHARED);
  OK(cudaHostRegister(shared, 4096, cudaHostRegisterMapped));
  put<<<1, 1>>>(own, 1);
  OK(cudaDeviceSynchronize());
  if (fork() == 0) *shared = *own + 1, *own = 9, _exit(0);
  wait(nullptr);
  take<<<1, 1>>>(own + 1, shared);
  OK(cudaDeviceSynchronize());
  want(own[0] == 1 && own[1] == 2, "they hold %d and %d", own[0], own[1]);
}

TEST(read_only_memory) {
  int *constant = pages(4096), *result = registered(4096);
  *constant = 6;
  mprotect(constant, 4096, PROT_READ);
  GIVES(cudaHostRegister(constant, 4096, 0), cudaErrorInvalidValue);
  OK(cudaHostRegister(constant, 4096, cudaHostRegisterReadOnly));
  take<<<1, 1>>>(result, constant);
  OK(cudaDeviceSynchronize());
  GIVES(*result, 6);
  put<<<1, 1>>>(constant, 1);
  GIVES(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
}

TEST(unregistered_memory_faults) {
  int* words = registered(4096);
  put<<<1, 1>>>(words, 1);
  OK(cudaDeviceSynchronize());
  OK(cudaHostUnregister(words));
  int pageable = 0;
  OK(cudaDeviceGetAttribute(&pageable, cudaDevAttrPageableMemoryAccess, 0));
  put<<<1, 1>>>(words, 2);
  GIVES(cudaDeviceSynchronize(), pageable ? cudaSuccess : cudaErrorIllegalAddress);
}

TEST(mistakes_are_refused) {
  int *words = pages(3 * 4096), *pinned, *device;
  unsigned flags;
  OK(cudaMallocHost(&pinned, 4096));
  OK(cudaMalloc(&device, 4096));
  GIVES(cudaHostRegister(words, 4096, 0x100), cudaErrorInvalidValue);
  GIVES(cudaHostRegister(pinned, 4096, 0), cudaErrorInvalidValue);
  GIVES(cudaHostRegister(device, 4096, 0), cudaErrorInvalidValue);
  GIVES(cudaHostRegister(words, ~size_t{0}, 0), cudaErrorInvalidValue);
  GIVES(cudaHostUnregister(words), cudaErrorHostMemoryNotRegistered);
  GIVES(cudaHostUnregister(pinned), cudaErrorInvalidValue);
  munmap(words + 1024, 4096);
  GIVES(cudaHostRegister(words, 3 * 4096, 0), cudaErrorInvalidValue);
  OK(cudaHostRegister(words, 4096, cudaHostRegisterPortable));
  OK(cudaHostGetFlags(&flags, words));
  GIVES(flags, cudaHostRegisterPortable | cudaHostRegisterMapped);
  GIVES(cudaHostUnregister(words + 1), cudaErrorInvalidValue);
  GIVES(cudaFreeHost(words), cudaErrorInvalidValue);
}
