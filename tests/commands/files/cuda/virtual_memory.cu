// nvcc: -lcuda
// The driver's virtual memory, and tensor maps. Sources: the comments of cuda.h (CUDA 13.0).
#include "check.h"

static const size_t page = 2 << 20;
static const CUmemAllocationProp on_device = {CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};

__global__ void put(CUdeviceptr to, int value) { ((int*)to)[threadIdx.x] = value; }
__global__ void take(CUdeviceptr to, CUdeviceptr from) { *(int*)to = *(int*)from; }

static CUdeviceptr reserve(size_t bytes, size_t alignment = 0) {
  CUdeviceptr range = 0;
  OK(cudaFree(0));
  OK(cuMemAddressReserve(&range, bytes, alignment, 0, 0));
  return range;
}
static CUmemGenericAllocationHandle create(size_t bytes) {
  CUmemGenericAllocationHandle memory;
  OK(cuMemCreate(&memory, bytes, &on_device, 0));
  return memory;
}
static CUresult allow(CUdeviceptr at, size_t bytes, CUmemAccess_flags flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE) {
  const CUmemAccessDesc access = {on_device.location, flags};
  return cuMemSetAccess(at, bytes, &access, 1);
}
static void map(CUdeviceptr at, size_t bytes, CUmemGenericAllocationHandle memory) {
  OK(cuMemMap(at, bytes, 0, memory, 0));
  OK(allow(at, bytes));
}
static int word_at(CUdeviceptr address) {
  int value = -1;
  OK(cuMemcpyDtoH(&value, address, 4));
  return value;
}

TEST(same_memory_at_two_addresses) {
  const CUdeviceptr range = reserve(2 * page);
  const auto memory = create(page);
  map(range, page, memory);
  map(range + page, page, memory);
  OK(cuMemRelease(memory));
  put<<<1, 1>>>(range + 8, 5);
  GIVES(word_at(range + page + 8), 5);
  const int value = 6;
  OK(cuMemcpyHtoD(range + page, &value, 4));
  OK(cuMemUnmap(range + page, page));
  take<<<1, 1>>>(range + 4, range);
  GIVES(word_at(range + 4), 6);
}

TEST(work_runs_across_neighbouring_mappings) {
  const CUdeviceptr range = reserve(1ull << 40) + (1ull << 39), seam = range + page;
  const auto second = create(page), first = create(page);
  OK(cuMemMap(range, page, 0, first, 0));
  OK(cuMemMap(seam, page, 0, second, 0));
  OK(allow(range, 2 * page));
  int words[2] = {1, 2};
  OK(cuMemcpyHtoD(seam - 4, words, 8));
  GIVES(word_at(seam), 2);
  OK(cuMemsetD32(seam - 4, 3, 2));
  GIVES(word_at(seam), 3);
  put<<<1, 32>>>(seam - 64, 4);
  OK(cuMemcpyDtoH(words, seam - 4, 8));
  want(words[0] == 4 && words[1] == 4, "they hold %d and %d", words[0], words[1]);
  CUdeviceptr base;
  size_t bytes;
  OK(cuMemGetAddressRange(&base, &bytes, seam + 8));
  GIVES(base - range, page);
  GIVES(bytes, page);
  OK(cuMemUnmap(range, 2 * page));
}

TEST(other_memory_at_the_same_address) {
  const CUdeviceptr range = reserve(page);
  const CUmemGenericAllocationHandle memories[] = {create(page), create(page)};
  for (int turn = 0; turn < 4; ++turn) {
    map(range, page, memories[turn % 2]);
    if (turn < 2) put<<<1, 1>>>(range, 10 + turn);
    GIVES(word_at(range), 10 + turn % 2);
    OK(cuMemUnmap(range, page));
  }
}

TEST(untouched_memory_costs_nothing) {
  const size_t vast = 60ull << 30;  // More than the hosts of these tests have.
  const CUdeviceptr range = reserve(2 * vast);
  const auto memory = create(vast);
  map(range, vast, memory);
  put<<<1, 1>>>(range + vast - 4, 7);
  OK(cuCtxSynchronize());
  OK(cuMemUnmap(range, vast));
  map(range + vast, vast, memory);
  GIVES(word_at(range + 2 * vast - 4), 7);
  OK(cuMemRelease(memory));
  OK(cuMemUnmap(range + vast, vast));
  create(vast);
}

TEST(alignment_is_kept) {
  reserve(page);
  want(reserve(page, 1 << 30) % (1 << 30) == 0, "it is not aligned");
  CUdeviceptr range;
  GIVES(cuMemAddressReserve(&range, page, 3 * page, 0, 0), CUDA_ERROR_INVALID_VALUE);
  GIVES(cuMemAddressReserve(&range, page, 0, 0, 1), CUDA_ERROR_INVALID_VALUE);
  GIVES(cuMemAddressReserve(&range, 4096, 0, 0, 0), CUDA_ERROR_INVALID_VALUE);
  GIVES(cuMemAddressReserve(&range, 1ull << 60, 0, 0, 0), CUDA_ERROR_OUT_OF_MEMORY);
}

TEST(a_freed_range_can_be_asked_for) {
  const CUdeviceptr first = reserve(1 << 30), wanted = first + (1 << 29);
  CUdeviceptr range;
  OK(cuMemAddressFree(first, 1 << 30));
  OK(cuMemAddressReserve(&range, 1 << 28, 0, wanted, 0));
  want(range == wanted, "it is elsewhere");
}

TEST(unmapped_addresses_fault) {
  const CUdeviceptr range = reserve(2 * page);
  map(range, page, create(page));
  int value;
  GIVES(cuMemcpyDtoH(&value, range + page, 4), CUDA_ERROR_INVALID_VALUE);
  GIVES(cuMemsetD32(range + page - 4, 0, 2), CUDA_ERROR_INVALID_VALUE);
  put<<<1, 1>>>(range + page, 1);
  GIVES(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST(addresses_fault_after_unmapping) {
  const CUdeviceptr range = reserve(page);
  map(range, page, create(page));
  put<<<1, 1>>>(range, 1);
  OK(cuCtxSynchronize());
  OK(cuMemUnmap(range, page));
  put<<<1, 1>>>(range, 1);
  GIVES(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST(a_new_mapping_has_no_access) {
  const CUdeviceptr range = reserve(page);
  unsigned long long flags = 9;
  int value;
  OK(cuMemMap(range, page, 0, create(page), 0));
  OK(cuMemGetAccess(&flags, &on_device.location, range));
  GIVES(flags, CU_MEM_ACCESS_FLAGS_PROT_NONE);
  GIVES(cuMemcpyDtoH(&value, range, 4), CUDA_ERROR_INVALID_VALUE);
  put<<<1, 1>>>(range, 1);
  GIVES(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST(read_only_mapping) {
  const CUdeviceptr range = reserve(2 * page);
  const auto memory = create(page);
  map(range, page, memory);
  OK(cuMemMap(range + page, page, 0, memory, 0));
  OK(allow(range + page, page, CU_MEM_ACCESS_FLAGS_PROT_READ));
  put<<<1, 1>>>(range, 1);
  take<<<1, 1>>>(range + 4, range + page);
  GIVES(word_at(range + page + 4), 1);
  GIVES(cuMemsetD32(range + page, 0, 1), CUDA_ERROR_INVALID_VALUE);
  put<<<1, 1>>>(range + page, 2);
  GIVES(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST(mistakes_are_refused) {
  const CUdeviceptr range = reserve(4 * page);
  const auto memory = create(2 * page);
  CUdeviceptr plain;
  OK(cuMemAlloc(&plain, 2 * page));
  GIVES(cuMemMap(plain, 2 * page, 0, memory, 0), CUDA_ERROR_INVALID_VALUE);
  GIVES(cuMemMap(range + 3 * page, 2 * page, 0, memory, 0), CUDA_ERROR_INVALID_VALUE);
  GIVES(cuMemMap(range, page, 0, memory, 0), CUDA_ERROR_NOT_SUPPORTED);
  GIVES(cuMemMap(range, page, page, memory, 0), CUDA_ERROR_NOT_SUPPORTED);
  GIVES(allow(range, page), CUDA_ERROR_INVALID_VALUE);
  map(range, 2 * page, memory);
  GIVES(cuMemMap(range + page, 2 * page, 0, memory, 0), CUDA_ERROR_INVALID_VALUE);
  GIVES(allow(range, page), CUDA_ERROR_INVALID_VALUE);
  GIVES(allow(range, 3 * page), CUDA_ERROR_INVALID_VALUE);
  GIVES(cuMemUnmap(range, page), CUDA_ERROR_INVALID_VALUE);
  GIVES(cuMemAddressFree(range, 4 * page), CUDA_ERROR_INVALID_VALUE);
  GIVES(cuMemAddressFree(plain, 2 * page), CUDA_ERROR_INVALID_VALUE);
  GIVES(cuMemFree(range), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemUnmap(range, 4 * page));
  OK(cuMemUnmap(range, 2 * page));
  GIVES(cuMemAddressFree(range, page), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemAddressFree(range, 4 * page));
}

TEST(handle_from_an_address) {
  const CUdeviceptr range = reserve(page);
  CUmemGenericAllocationHandle memory = create(page), again;
  CUmemAllocationProp properties;
  map(range, page, memory);
  OK(cuMemsetD32(range, 4, 1));
  OK(cuMemRetainAllocationHandle(&again, (void*)(range + 64)));
  OK(cuMemRelease(memory));
  OK(cuCtxSynchronize());
  OK(cuMemUnmap(range, page));
  OK(cuMemGetAllocationPropertiesFromHandle(&properties, again));
  GIVES(properties.location.type, CU_MEM_LOCATION_TYPE_DEVICE);
  map(range, page, again);
  GIVES(word_at(range), 4);
}

TEST(mappings_outlive_a_reset) {
  const CUdeviceptr range = reserve(page);
  cudaPointerAttributes attributes;
  OK(cudaPointerGetAttributes(&attributes, (void*)range));
  GIVES(attributes.type, cudaMemoryTypeUnregistered);
  map(range, page, create(page));
  OK(cuMemsetD32(range, 4, 1));
  OK(cuCtxSynchronize());
  OK(cudaDeviceReset());
  OK(cudaFree(0));
  OK(cudaPointerGetAttributes(&attributes, (void*)range));
  GIVES(attributes.type, cudaMemoryTypeDevice);
  GIVES(word_at(range), 4);
}

struct Tiling {
  CUtensorMapDataType type = CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
  unsigned rank = 2, offset = 0;
  cuuint64_t sizes[3] = {256, 256, 4}, strides[2] = {1024, 1 << 18};
  cuuint32_t box[3] = {8, 8, 1}, steps[3] = {1, 1, 1};
  int interleave = 0, swizzle = 0, promotion = 0, fill = 0;
};
template <class Change>
static CUresult tiled(Change change) {
  alignas(64) CUtensorMap map;
  char* memory;
  Tiling t;
  change(t);
  OK(cudaMalloc(&memory, 1 << 20));
  return cuTensorMapEncodeTiled(&map, t.type, t.rank, memory + t.offset, t.sizes, t.strides, t.box, t.steps, (CUtensorMapInterleave)t.interleave,
                                (CUtensorMapSwizzle)t.swizzle, (CUtensorMapL2promotion)t.promotion, (CUtensorMapFloatOOBfill)t.fill);
}
#define TILED(...) tiled([](Tiling& t) { __VA_ARGS__; })

TEST(tensor_map_rules) {
  OK(TILED(t.swizzle = 1));
  OK(TILED(t.swizzle = 3, t.box[0] = 4));
  OK(TILED(t.strides[0] = 16));
  OK(TILED(t.strides[0] = 0));
  OK(TILED(t.fill = 1));
  OK(TILED(t.box[0] = 256, t.box[1] = 128));
  OK(TILED(t.rank = 3, t.interleave = 1, t.box[0] = 64, t.swizzle = 1));
  OK(TILED(t.rank = 3, t.interleave = 2, t.swizzle = 1));
  REFUSED(TILED(t.swizzle = 1, t.box[0] = 12));
  REFUSED(TILED(t.swizzle = 3, t.box[0] = 64));
  REFUSED(TILED(t.strides[0] = 1ull << 40));
  REFUSED(TILED(t.type = CU_TENSOR_MAP_DATA_TYPE_INT32, t.fill = 1));
  REFUSED(TILED(t.fill = 2));
  REFUSED(TILED(t.promotion = 4));
  OK(TILED(t.rank = 3, t.interleave = 2));  // cuda.h asks for a swizzle, but a card takes this.
  REFUSED(TILED(t.rank = 3, t.interleave = 2, t.swizzle = 1, t.offset = 16));
  REFUSED(TILED(t.rank = 3, t.interleave = 2, t.swizzle = 1, t.strides[0] = 1040));
}

static CUresult im2col(unsigned channels, CUtensorMapSwizzle swizzle) {
  alignas(64) CUtensorMap map;
  void* memory;
  OK(cudaMalloc(&memory, 1 << 20));
  const cuuint64_t sizes[] = {64, 16, 4}, strides[] = {256, 4096};
  const cuuint32_t steps[] = {1, 1, 1};
  const int corner[] = {0};
  return cuTensorMapEncodeIm2col(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 3, memory, sizes, strides, corner, corner, channels, 8, steps,
                                 CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}
TEST(im2col_rules) {
  OK(im2col(8, CU_TENSOR_MAP_SWIZZLE_32B));
  REFUSED(im2col(3, CU_TENSOR_MAP_SWIZZLE_NONE));
  REFUSED(im2col(16, CU_TENSOR_MAP_SWIZZLE_32B));
}

__global__ void fetch_row(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ alignas(128) int row[8];
  __shared__ alignas(8) unsigned long long barrier;
  const unsigned to = __cvta_generic_to_shared(row), signal = __cvta_generic_to_shared(&barrier);
  asm volatile(
      "{ .reg .pred done;\n"
      "mbarrier.init.shared.b64 [%1], 1;\n fence.proxy.async;\n mbarrier.arrive.expect_tx.shared.b64 _, [%1], 32;\n"
      "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%2, {0}], [%1];\n"
      "again: mbarrier.try_wait.parity.shared.b64 done, [%1], 0;\n @!done bra again; }" ::"r"(to), "r"(signal), "l"(&map) : "memory");
  *out = row[3] + row[4];
}
TEST(tensor_row_across_two_mappings) {
  const CUdeviceptr range = reserve(2 * page), tensor = range + page - 16;
  const auto second = create(page), first = create(page);
  map(range, page, first);
  map(range + page, page, second);
  alignas(64) CUtensorMap tiles;
  const cuuint64_t size = 64, stride = 0;
  const cuuint32_t box = 8, step = 1;
  OK(cuTensorMapEncodeTiled(&tiles, CU_TENSOR_MAP_DATA_TYPE_INT32, 1, (void*)tensor, &size, &stride, &box, &step, CU_TENSOR_MAP_INTERLEAVE_NONE,
                            CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  put<<<1, 4>>>(tensor, 1);
  put<<<1, 4>>>(tensor + 16, 20);
  fetch_row<<<1, 1>>>(tiles, (int*)range);
  GIVES(word_at(range), 21);
}

TEST(tensor_map_survives_tritons_change) {
  int* memory;
  OK(cudaMalloc(&memory, 2 * page));
  for (int* tensor : {memory, memory + page / 4}) {  // Bit 21 of one of these addresses is set.
    alignas(64) CUtensorMap map;
    const cuuint64_t size = 64, stride = 0;
    const cuuint32_t box = 8, step = 1;
    const int value = tensor == memory ? 1 : 2;
    OK(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 1, tensor, &size, &stride, &box, &step, CU_TENSOR_MAP_INTERLEAVE_NONE,
                              CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    map.opaque[1] &= ~(1ull << 21);
    put<<<1, 8>>>((CUdeviceptr)tensor, value);
    fetch_row<<<1, 1>>>(map, memory + 1024);
    GIVES(word_at((CUdeviceptr)(memory + 1024)), 2 * value);
  }
}
