// nvcc: -arch=sm_90
// Prints the cycles that each kind of asynchronous copy keeps an mbarrier waiting.
#include <cooperative_groups.h>

#define NAME "waits"
#include "../../validation/workloads/features/common.h"

enum Copy { Nothing, Small, Bulk, Multicast, copies };

__device__ __noinline__ void wait_once(Copy copy, const int* in, int* out) {
  __shared__ __align__(16) int data[4];
  __shared__ uint64_t barrier;
  const uint32_t data_at = __cvta_generic_to_shared(data), barrier_at = __cvta_generic_to_shared(&barrier);
#define PTX(text) asm volatile(text ::"r"(data_at), "r"(barrier_at), "l"(in), "h"(short{3}) : "memory")
#define BULK_COPY "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
  data[3] = 7;
  PTX("mbarrier.init.shared.b64 [%1], 1;");
  if (copy >= Bulk) PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%1], 16;");
  cooperative_groups::this_cluster().sync();
  const long long start = clock64();
  if (copy == Small) PTX("cp.async.cg.shared.global [%0], [%2], 16;");
  if (copy <= Small) PTX("cp.async.mbarrier.arrive.shared.b64 [%1]; mbarrier.arrive.shared.b64 _, [%1];");
  if (copy == Bulk) PTX(BULK_COPY " [%0], [%2], 16, [%1];");
  if (copy == Multicast && blockIdx.x == 0) PTX(BULK_COPY ".multicast::cluster [%0], [%2], 16, [%1], %3;");
  PTX("{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%1], 0; @!done bra again; }");
  if (blockIdx.x == 1) out[0] = clock64() - start, out[1] = data[3];
  cooperative_groups::this_cluster().sync();
}

/// The second time, the instructions are in their cache.
__global__ void __cluster_dims__(2) wait_for(Copy copy, const int* in, int* out) {
  wait_once(copy, in, out);
  wait_once(copy, in, out);
}

int main() {
  int *in = upload<int>({1, 2, 3, 4}), *out = device_zeros<int>(2);
  for (int copy = 0; copy < copies; ++copy) {
    wait_for<<<2, 1>>>(Copy(copy), in, out);
    EXPECT(download(out, 2)[1] == (copy == Nothing ? 7 : 4));
    printf("%d ", download(out, 1)[0]);
  }
}
