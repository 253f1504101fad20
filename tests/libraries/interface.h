#pragma once

#include <cstddef>
#include <cstdint>

// The functions under test, declared apart from the stand-ins' own headers. linked.cu checks them with NVIDIA's.

using Address = std::uint64_t;
using Opaque = void*;

enum Type : int { F32 = 0, F64 = 1, F16 = 2, S8 = 3, C32 = 4, S32 = 10, BF16 = 14, E4M3 = 28, E5M2 = 29 };
enum Compute : int { InF16 = 64, InF32 = 68, InF64 = 70, InS32 = 72, InTF32 = 77 };
enum Result : int { Success = 0, NotInitialized = 1, InvalidValue = 7, NotSupported = 15 };
enum Epilogue : unsigned { NoEpilogue = 1, Relu = 2, Bias = 4, Gelu = 32, GeluAuxiliary = 160, BiasGradient = 256 };
enum class OfLayout : int { Order = 1, Batches = 5, BatchStride = 6 };
enum class OfMatmul : int {
  PointerMode = 2,
  TransposeA = 3,
  TransposeB = 4,
  Epilogue = 7,
  Bias = 8,
  Auxiliary = 11,
  AuxiliaryLeading = 12,
  ScaleA = 17,
  ScaleB = 18,
  ScaleD = 20,
  Largest = 21,
  FastSums = 25,
  ScaleModeA = 31,
  ScaleModeB = 32,
};

struct Algorithm {
  std::uint64_t words[8];
};

struct Heuristic {
  Algorithm algorithm;
  std::size_t workspace_bytes;
  int state;
  float waves;
  int reserved[4];
};

extern "C" {
int cuInit(unsigned);
int cuDeviceGetAttribute(int*, int, int);
int cuDevicePrimaryCtxRetain(Opaque*, int);
int cuCtxSetCurrent(Opaque);
int cuCtxSynchronize();
int cuMemAlloc_v2(Address*, std::size_t);
int cuMemFree_v2(Address);
int cuMemcpyHtoD_v2(Address, const void*, std::size_t);
int cuMemcpyDtoH_v2(void*, Address, std::size_t);
int cuStreamCreate(Opaque*, unsigned);
int cuStreamBeginCapture_v2(Opaque, int);
int cuStreamEndCapture(Opaque, Opaque*);
int cuGraphInstantiateWithFlags(Opaque*, Opaque, unsigned long long);
int cuGraphLaunch(Opaque, Opaque);

Result cublasCreate_v2(Opaque*);
Result cublasDestroy_v2(Opaque);
Result cublasSetStream_v2(Opaque, Opaque);
Result cublasSetWorkspace_v2(Opaque, Address, std::size_t);
Result cublasSetPointerMode_v2(Opaque, int);
Result cublasSetMathMode(Opaque, int);
Result cublasSetSmCountTarget(Opaque, int);
Result cublasSetVector(int, int, const void*, int, Address, int);
Result cublasGetMatrix(int, int, int, Address, int, void*, int);
Result cublasSgemm_v2(Opaque, int, int, int, int, int, const void*, Address, int, Address, int, const void*, Address,
                      int);
Result cublasHgemm(Opaque, int, int, int, int, int, const void*, Address, int, Address, int, const void*, Address, int);
Result cublasSgemmBatched(Opaque, int, int, int, int, int, const void*, Address, int, Address, int, const void*,
                          Address, int, int);
Result cublasGemmStridedBatchedEx(Opaque, int, int, int, int, int, const void*, Address, Type, int, long long, Address,
                                  Type, int, long long, const void*, Address, Type, int, long long, int, Compute, int);
Result cublasSgemv_v2(Opaque, int, int, int, const void*, Address, int, Address, int, const void*, Address, int);
Result cublasSger_v2(Opaque, int, int, const void*, Address, int, Address, int, Address, int);
Result cublasSgeam(Opaque, int, int, int, int, const void*, Address, int, const void*, Address, int, Address, int);
Result cublasSdgmm(Opaque, int, int, int, Address, int, Address, int, Address, int);
Result cublasSdot_v2(Opaque, int, Address, int, Address, int, void*);
Result cublasDotEx(Opaque, int, Address, Type, int, Address, Type, int, Address, Type, Type);
Result cublasDnrm2_v2(Opaque, int, Address, int, void*);
Result cublasSasum_v2(Opaque, int, Address, int, void*);
Result cublasIsamax_v2(Opaque, int, Address, int, int*);
Result cublasIsamin_v2(Opaque, int, Address, int, int*);
Result cublasSaxpy_v2(Opaque, int, const void*, Address, int, Address, int);
Result cublasDscal_v2_64(Opaque, std::int64_t, const void*, Address, std::int64_t);
Result cublasScopy_v2(Opaque, int, Address, int, Address, int);

Result cublasLtMatrixLayoutCreate(Opaque*, Type, std::uint64_t, std::uint64_t, std::int64_t);
Result cublasLtMatrixLayoutDestroy(Opaque);
Result cublasLtMatrixLayoutSetAttribute(Opaque, OfLayout, const void*, std::size_t);
Result cublasLtMatmulDescCreate(Opaque*, Compute, Type);
Result cublasLtMatmulDescDestroy(Opaque);
Result cublasLtMatmulDescSetAttribute(Opaque, OfMatmul, const void*, std::size_t);
Result cublasLtMatmulDescGetAttribute(Opaque, OfMatmul, void*, std::size_t, std::size_t*);
Result cublasLtMatmulPreferenceCreate(Opaque*);
Result cublasLtMatmulPreferenceDestroy(Opaque);
Result cublasLtMatmulPreferenceSetAttribute(Opaque, int, const void*, std::size_t);
Result cublasLtMatmulAlgoGetHeuristic(Opaque, Opaque, Opaque, Opaque, Opaque, Opaque, Opaque, int, Heuristic*, int*);
Result cublasLtMatmulAlgoGetIds(Opaque, int, int, int, int, int, int, int, int*, int*);
Result cublasLtMatmulAlgoInit(Opaque, int, int, int, int, int, int, int, Algorithm*);
Result cublasLtMatmulAlgoConfigSetAttribute(Algorithm*, int, const void*, std::size_t);
Result cublasLtMatmul(Opaque, Opaque, const void*, Address, Opaque, Address, Opaque, const void*, Address, Opaque,
                      Address, Opaque, const Algorithm*, Address, std::size_t, Opaque);
Result cublasLtMatrixTransformDescCreate(Opaque*, Type);
Result cublasLtMatrixTransformDescDestroy(Opaque);
Result cublasLtMatrixTransform(Opaque, Opaque, const void*, Address, Opaque, const void*, Address, Opaque, Address,
                               Opaque, Opaque);
}
