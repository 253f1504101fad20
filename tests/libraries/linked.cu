// nvcc: -lcublas -lcublasLt
// A program as its author would write it for NVIDIA's library: on a stream, and with descriptors on the stack.

#include <cublasLt.h>
#include <cublas_v2.h>

#include <cstdio>
#include <cstdlib>

#define CHECK(call) \
  if (const int status = (call)) return printf("%s gave %d\n", #call, status), 1

__global__ void fill(float* values, int count, int period) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) values[i] = i % period - 2;
}

int main() {
  constexpr int m = 24, n = 10, k = 17;
  float *a, *b, *c, *d, *bias;
  for (float** array : {&a, &b, &c, &d, &bias}) CHECK(cudaMallocManaged(array, sizeof(float) * m * m));
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  fill<<<1, 64, 0, stream>>>(a, m * k, 5);
  fill<<<1, 64, 0, stream>>>(b, k * n, 7);
  fill<<<1, 64, 0, stream>>>(bias, m, 3);

  cublasHandle_t handle;
  const float one = 1, zero = 0;
  int version = 0;
  CHECK(cublasCreate(&handle));
  CHECK(cublasGetVersion(handle, &version));
  CHECK(version / 10000 != CUBLAS_VER_MAJOR);
  CHECK(cublasSetStream(handle, stream));
  CHECK(cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, m, n, k, &one, a, k, b, k, &zero, c, m));

  cublasLtMatmulDescOpaque_t description;
  cublasLtMatrixLayoutOpaque_t of_a, of_b, of_d;
  cublasLtMatmulPreferenceOpaque_t preference;
  const cublasLtOrder_t by_rows = CUBLASLT_ORDER_ROW;
  const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_RELU_BIAS;
  CHECK(cublasLtMatmulDescInit(&description, CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F));
  CHECK(cublasLtMatmulDescSetAttribute(&description, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue));
  CHECK(cublasLtMatmulDescSetAttribute(&description, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof bias));
  CHECK(cublasLtMatrixLayoutInit(&of_a, CUDA_R_32F, m, k, k));
  CHECK(cublasLtMatrixLayoutSetAttribute(&of_a, CUBLASLT_MATRIX_LAYOUT_ORDER, &by_rows, sizeof by_rows));
  CHECK(cublasLtMatrixLayoutInit(&of_b, CUDA_R_32F, k, n, k));
  CHECK(cublasLtMatrixLayoutInit(&of_d, CUDA_R_32F, m, n, m));
  CHECK(cublasLtMatmulPreferenceInit(&preference));
  const auto lt = reinterpret_cast<cublasLtHandle_t>(handle);
  cublasLtMatmulHeuristicResult_t best;
  int count = 0;
  CHECK(cublasLtMatmulAlgoGetHeuristic(lt, &description, &of_a, &of_b, &of_d, &of_d, &preference, 1, &best, &count));
  CHECK(count != 1 || best.state != CUBLAS_STATUS_SUCCESS || best.workspaceSize != 0);
  CHECK(cublasLtMatmul(lt, &description, &one, a, &of_a, b, &of_b, &one, c, &of_d, d, &of_d, &best.algo, nullptr, 0, stream));
  CHECK(cudaStreamSynchronize(stream));

  for (int i = 0; i < m * n; ++i) {
    float sum = 0;
    for (int step = 0; step < k; ++step) sum += a[i % m * k + step] * b[i / m * k + step];
    CHECK(c[i] != sum || d[i] != fmaxf(2 * sum + bias[i % m], 0));
  }
  CHECK(cublasDestroy(handle));
  puts("PASS");
}
