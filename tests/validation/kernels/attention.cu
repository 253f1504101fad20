// Attention with a warp for each query: keys and values through shared memory, shuffles, and a running softmax.
#include "../workloads/common.h"

constexpr int DEPTH = 64, TILE = 32;

__global__ void attend(const float* q, const float* k, const float* v, float* out, int keys) {
  __shared__ float key[TILE][DEPTH + 1], value[TILE][DEPTH], query[8][DEPTH];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, row = blockIdx.x * 8 + warp;
  for (int d = lane; d < DEPTH; d += 32) query[warp][d] = q[row * DEPTH + d];
  float top = -1e30f, total = 0, low = 0, high = 0;
  for (int first = 0; first < keys; first += TILE) {
    __syncthreads();
    for (int i = threadIdx.x; i < TILE * DEPTH; i += blockDim.x)
      key[i / DEPTH][i % DEPTH] = k[first * DEPTH + i], value[i / DEPTH][i % DEPTH] = v[first * DEPTH + i];
    __syncthreads();
    float score = 0;
    for (int d = 0; d < DEPTH; d++) score += query[warp][d] * key[lane][d];
    float best = fmaxf(top, score);
    for (int step = 16; step > 0; step /= 2) best = fmaxf(best, __shfl_xor_sync(~0u, best, step));
    const float fade = __expf(top - best), weight = __expf(score - best);
    top = best, total *= fade, low *= fade, high *= fade;
    for (int j = 0; j < TILE; j++) {
      const float w = __shfl_sync(~0u, weight, j);
      total += w, low += w * value[j][lane], high += w * value[j][lane + 32];
    }
  }
  out[row * DEPTH + lane] = low / total, out[row * DEPTH + lane + 32] = high / total;
}

int main(int argc, char** argv) {
  const int queries = start("attention", argc, argv) ? 1536 : 128, keys = 192;
  Rng rng;
  const auto q = rng.floats(queries * DEPTH), k = rng.floats(keys * DEPTH), v = rng.floats(keys * DEPTH);
  float* d_out = device_zeros<float>(q.size());
  attend<<<queries / 8, 256>>>(upload(q), upload(k), upload(v), d_out, keys);
  const auto out = download(d_out, q.size());
  long errors = 0;
  for (int i = 0; i < queries; i++) {
    double total = 0, sum = 0;
    for (int j = 0; j < keys; j++) {
      double score = 0;
      for (int d = 0; d < DEPTH; d++) score += q[i * DEPTH + d] * k[j * DEPTH + d];
      total += exp(score), sum += exp(score) * v[j * DEPTH + i % DEPTH];
    }
    errors += differs(out[i * DEPTH + i % DEPTH], sum / total, 1e-3);
  }
  return finish(errors);
}
