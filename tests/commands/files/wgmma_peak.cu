// Warpgroups that do nothing but multiply matrices, and so keep the tensor cores of their SMs busy.
#include <cstdint>
#include <cstdio>
__global__ void mm(float* c, int n) {
  __shared__ __align__(128) unsigned short as[64 * 16], bs[64 * 16];
  for (int i = threadIdx.x; i < 1024; i += 128) {
    as[i] = 0;
    bs[i] = 0;
  }
  __syncthreads();
  uint64_t da = (__cvta_generic_to_shared(as) & 0x3ffff) >> 4 | 8ull << 16 | 16ull << 32,
           db = (__cvta_generic_to_shared(bs) & 0x3ffff) >> 4 | 8ull << 16 | 16ull << 32;
  float d[32] = {};
#define R(i)                                                                                                  \
  "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]), \
      "+f"(d[i + 7])
#define ACC R(0), R(8), R(16), R(24)
  asm volatile("wgmma.fence.sync.aligned;" : ACC::"memory");
  for (int k = 0; k < n; k++)
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
        "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%"
        "29,%30,%31}, %32,%33,1,1,1,0,0;"
        : ACC
        : "l"(da), "l"(db));
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  asm volatile("wgmma.wait_group.sync.aligned 0;" : ACC::"memory");
  float s = 0;
  for (int i = 0; i < 32; i++) s += d[i];
  c[threadIdx.x] = s;
}
int main() {
  float* c;
  cudaMalloc(&c, 4096);
  mm<<<8, 128>>>(c, 1000);
  printf("%d\n", cudaDeviceSynchronize());
}
