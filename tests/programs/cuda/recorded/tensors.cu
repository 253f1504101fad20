// nvcc: -gencode arch=compute_90a,code=[sm_90a,compute_90a] -lcuda
// Tensor copies in im2col mode, with interleaved layouts and with conversion, and maps that a kernel writes.
#include <cuda.h>

#include "record.h"

constexpr int tensor_words = 8192, box_words = 1024;

struct Start {
  int at[5];
  unsigned short offsets[3];
};

enum Copy { Tile3D, Tile4D, Columns3D, Columns4D, Columns5D, StoreColumns4D, AddColumns4D };

#define LOAD(mode, corner, offsets)                                                                                   \
  asm volatile("cp.async.bulk.tensor." mode ".shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {" corner \
               "}], [%2]" offsets ";" OPERANDS)
#define OPERANDS                                                                                                  \
  ::"r"(box_at), "l"(map), "r"(barrier_at), "r"(s.at[0]), "r"(s.at[1]), "r"(s.at[2]), "r"(s.at[3]), "r"(s.at[4]), \
      "h"(s.offsets[0]), "h"(s.offsets[1]), "h"(s.offsets[2]) : "memory"

/// The copy's size is part of what is recorded, so this waits for a time and not for a number of bytes.
__global__ void copy_box(const CUtensorMap* map, Copy copy, Start s, uint32_t* out) {
  __shared__ __align__(1024) uint32_t box[box_words];
  __shared__ uint64_t barrier;
  const uint32_t box_at = __cvta_generic_to_shared(box), barrier_at = __cvta_generic_to_shared(&barrier);
  for (int i = 0; i < box_words; ++i) box[i] = 0x70000 + i;
  asm volatile("mbarrier.init.shared.b64 [%2], 1; fence.proxy.async; fence.proxy.tensormap::generic.acquire.gpu [%1], 128;" OPERANDS);
  if (copy == Tile3D) LOAD("3d", "%3, %4, %5", "");
  if (copy == Tile4D) LOAD("4d", "%3, %4, %5, %6", "");
  if (copy == Columns3D) LOAD("3d.im2col", "%3, %4, %5", ", {%8}");
  if (copy == Columns4D) LOAD("4d.im2col", "%3, %4, %5, %6", ", {%8, %9}");
  if (copy == Columns5D) LOAD("5d.im2col", "%3, %4, %5, %6, %7", ", {%8, %9, %10}");
  if (copy == StoreColumns4D)
    asm volatile("cp.async.bulk.tensor.4d.global.shared::cta.im2col_no_offs.bulk_group [%1, {%3, %4, %5, %6}], [%0];" OPERANDS);
  if (copy == AddColumns4D)
    asm volatile("cp.reduce.async.bulk.tensor.4d.global.shared::cta.add.im2col_no_offs.bulk_group [%1, {%3, %4, %5, %6}], [%0];" OPERANDS);
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
  for (const long long start = clock64(); clock64() - start < 20000;) __nanosleep(1000);
  for (int i = 0; i < box_words; ++i) out[i] = static_cast<volatile uint32_t*>(box)[i];
}

static uint32_t* tensor(uint32_t first = 1, uint32_t step = 1) {
  std::vector<uint32_t> words(tensor_words);
  for (int i = 0; i < tensor_words; ++i) words[i] = first + i * step;
  return upload(words);
}

static void copy(const char* name, const CUtensorMap* map, Copy how, Start start, const uint32_t* data) {
  uint32_t* out = device_zeros<uint32_t>(box_words);
  copy_box<<<1, 1>>>(map, how, start, out);
  record(name, how >= StoreColumns4D ? data : out, how >= StoreColumns4D ? tensor_words : box_words);
}

static void columns(const char* name, Copy how, unsigned rank, std::vector<int> lower, std::vector<int> upper,
                    std::vector<cuuint32_t> steps, Start start, CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE) {
  const cuuint64_t sizes[] = {12, 7, 5, 3, 2}, strides[] = {64, 512, 4096, 16384};
  CUtensorMap map;
  uint32_t* data = tensor();
  EXPECT(cuTensorMapEncodeIm2col(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, rank, data, sizes, strides, lower.data(), upper.data(), 8, 60,
                                 steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                                 CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS);
  copy(name, upload<CUtensorMap>({map}), how, start, data);
}

static void tile(const char* name, CUtensorMapDataType type, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                 std::vector<cuuint32_t> steps, uint32_t* data, Start start) {
  const cuuint64_t sizes[] = {12, 7, 4, 2}, strides[] = {512, 4096, 16384};
  const cuuint32_t box[] = {8, 3, 2, 2};
  CUtensorMap map;
  EXPECT(cuTensorMapEncodeTiled(&map, type, steps.size(), data, sizes, strides, box, steps.data(), interleave, swizzle,
                                CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS);
  copy(name, upload<CUtensorMap>({map}), steps.size() == 3 ? Tile3D : Tile4D, start, data);
}

#define REPLACE(field, operands) "tensormap.replace.tile." field ".shared::cta.b1024" operands ";"

/// From zeros, as Triton does.
template <int type>
__global__ void write_map(CUtensorMap* map, uint32_t* data) {
  __shared__ __align__(128) uint32_t draft[32];
  draft[threadIdx.x] = 0;
  __syncwarp();
  const uint32_t at = __cvta_generic_to_shared(draft);
  if (threadIdx.x == 0) {
    asm volatile(REPLACE("global_address", ".b64 [%0], %1") REPLACE("rank", ".b32 [%0], 2")
                 REPLACE("box_dim", ".b32 [%0], 0, 8") REPLACE("box_dim", ".b32 [%0], 1, 6") REPLACE("box_dim", ".b32 [%0], 2, 2")
                 REPLACE("global_dim", ".b32 [%0], 0, 10") REPLACE("global_dim", ".b32 [%0], 1, 7") REPLACE("global_dim", ".b32 [%0], 2, 5")
                 REPLACE("global_stride", ".b64 [%0], 0, 128") REPLACE("global_stride", ".b64 [%0], 1, 2048")
                 REPLACE("element_stride", ".b32 [%0], 0, 1") REPLACE("element_stride", ".b32 [%0], 1, 2")
                 REPLACE("element_stride", ".b32 [%0], 2, 1") REPLACE("elemtype", ".b32 [%0], %2")
                 REPLACE("interleave_layout", ".b32 [%0], 0") REPLACE("swizzle_mode", ".b32 [%0], 2")
                 REPLACE("fill_mode", ".b32 [%0], 1") ::"r"(at), "l"(data), "n"(type) : "memory");
  }
  __syncwarp();
  asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;"
               ::"l"(map), "r"(at) : "memory");
}

template <int type>
static void written(const char* name) {
  CUtensorMap* map = device_zeros<CUtensorMap>(1);
  uint32_t* data = tensor(0x3f800000, 0x400);
  write_map<type><<<1, 32>>>(map, data);
  copy(name, map, Tile3D, {{8, 3, 1}}, data);
}

int main() {
  CHECK(cudaFree(nullptr));

  columns("3D", Columns3D, 3, {-1}, {-1}, {1, 1, 1}, {{0, 2, 1}, {1}});
  columns("4D", Columns4D, 4, {-1, -2}, {-1, 1}, {1, 1, 1, 1}, {{8, 2, -1, 0}, {2, 1}}, CU_TENSOR_MAP_SWIZZLE_32B);
  columns("strided", Columns4D, 4, {-1, 0}, {0, -1}, {1, 3, 2, 1}, {{4, 0, 1, 0}, {1, 0}});
  columns("5D", Columns5D, 5, {1, 0, -1}, {-2, -3, 0}, {1, 1, 1, 2, 1}, {{0, 2, 1, 1, 0}, {0, 2, 1}});
  columns("stored", StoreColumns4D, 4, {0, 0}, {0, 0}, {1, 1, 1, 1}, {{8, 3, 2, 1}});
  columns("added", AddColumns4D, 4, {1, 0}, {-1, -1}, {1, 1, 1, 1}, {{0, 3, 2, 0}});

  written<7>("f32");
  written<9>("f64");
  written<10>("bf16");
  written<11>("tf32");

  for (const CUtensorMapDataType type : {CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ, CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ}) {
    for (const uint32_t first : {0x3f800000u, 0x80001000u, 0x7f7fe000u}) {
      tile("converted", type, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, {1, 1, 1}, tensor(first, 0x800), {});
    }
  }

  tile("16 bytes", CU_TENSOR_MAP_DATA_TYPE_UINT32, CU_TENSOR_MAP_INTERLEAVE_16B, CU_TENSOR_MAP_SWIZZLE_NONE, {1, 1, 1}, tensor(), {{6, 1, 2}});
  tile("32 bytes", CU_TENSOR_MAP_DATA_TYPE_UINT16, CU_TENSOR_MAP_INTERLEAVE_32B, CU_TENSOR_MAP_SWIZZLE_32B, {1, 1, 1}, tensor(), {{-1, 5, 2}});
  tile("4D", CU_TENSOR_MAP_DATA_TYPE_UINT32, CU_TENSOR_MAP_INTERLEAVE_16B, CU_TENSOR_MAP_SWIZZLE_NONE, {1, 1, 1, 1}, tensor(), {{6, 1, 2, 0}});
  tile("strided", CU_TENSOR_MAP_DATA_TYPE_UINT32, CU_TENSOR_MAP_INTERLEAVE_16B, CU_TENSOR_MAP_SWIZZLE_NONE, {2, 1, 1}, tensor(), {{1, 1, 2}});
}
