// Finding the driver's functions by name, and the door to its undocumented ones.

#include "engine/cuda/client/context.h"
#include "engine/cuda/client/driver/first_versions.h"
#include "engine/cuda/client/python_process.h"
#include "engine/cuda/client/redirect.h"

namespace warpsight::cuda::client {
namespace {

struct FunctionRevision {
  std::string_view name;
  int since;
};

/// The version of CUDA that brought each revision, where a caller that asks for an earlier one means the older
/// function. Any other revision is from 2014 or before, or takes the same arguments as the one that it replaced.
constexpr FunctionRevision recent_revisions[] = {
    {"cuCtxCreate_v3", 11040},
    {"cuCtxCreate_v4", 12050},
    {"cuCtxGetDevice_v2", 13000},
    {"cuCtxSynchronize_v2", 13000},
    {"cuGetProcAddress_v2", 12000},
    {"cuGraphAddDependencies_v2", 12030},
    {"cuGraphAddKernelNode_v2", 12000},
    {"cuGraphAddNode_v2", 12030},
    {"cuGraphExecKernelNodeSetParams_v2", 12000},
    {"cuGraphExecUpdate_v2", 12000},
    {"cuGraphGetEdges_v2", 12030},
    {"cuGraphKernelNodeGetParams_v2", 12000},
    {"cuGraphKernelNodeSetParams_v2", 12000},
    {"cuGraphNodeGetDependencies_v2", 12030},
    {"cuGraphNodeGetDependentNodes_v2", 12030},
    {"cuGraphRemoveDependencies_v2", 12030},
    {"cuMemAdvise_v2", 12020},
    {"cuMemPrefetchAsync_v2", 12020},
    {"cuStreamGetCaptureInfo_v2", 11030},
    {"cuStreamGetCaptureInfo_v3", 12030},
    {"cuStreamGetCtx_v2", 12050},
    {"cuStreamUpdateCaptureDependencies_v2", 12030},
};

void* find_entry_point(const std::string& base, int version, bool per_thread) {
  if (!base.starts_with("cu") || base.starts_with("cuda") || base.find('_') != std::string::npos) return nullptr;
  for (const char* revision : {"_v4", "_v3", "_v2", ""}) {
    const std::string name = base + revision;
    const auto is_too_new = [&](const FunctionRevision& recent) {
      return recent.name == name && recent.since > version;
    };
    void* function = exported_function(name.c_str());
    if (function == nullptr || std::any_of(std::begin(recent_revisions), std::end(recent_revisions), is_too_new))
      continue;
    for (const char* suffix : {"_ptsz", "_ptds"}) {
      if (void* variant = per_thread ? exported_function((name + suffix).c_str()) : nullptr) return variant;
    }
    return function;
  }
  return nullptr;
}

/// What to tell a user whose program has reached NVIDIA's own runtime at `caller`; nothing if it can do without.
std::string advice_on_private_runtime(const void* caller) {
  const std::string path = file_holding(caller);
  const std::string_view file = std::string_view{path}.substr(path.rfind('/') + 1);
  const auto is_one_of = [&](std::initializer_list<std::string_view> prefixes) {
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [&](std::string_view prefix) { return file.starts_with(prefix); });
  };
  if (is_one_of({"libnvrtc", "libnvJitLink", "libnvvm", "libnvfatbin", "libcupti"})) return "";
  if (is_one_of({"libcublas.", "libcublasLt.", "libcublas-", "libcublasLt-"})) {
    return "the program calls " + path +
           ", NVIDIA's cuBLAS, whose kernels have no PTX for this GPU. Warpsight's stand-in "
           "takes the place of libcublas.so.12 and libcublas.so.13, so use a build that is linked with one of those";
  }
  if (runs_python() && is_one_of({"libcurand"})) {
    return "the program calls cuRAND, a closed library with no PTX for this GPU. Draw the numbers with NumPy and copy "
           "them to the GPU, or in CuPy use cupy.random.default_rng(), which has kernels of its own";
  }
  if (is_closed_library(file)) {
    return "the program calls " + std::string{file} +
           ", a closed library whose kernels come as machine code with no PTX for this GPU. " +
           (runs_python()
                ? "Do that step on the CPU, with NumPy, SciPy or a tensor's .cpu(), and copy the result to the GPU"
                : "Record an Accel-Sim trace on a real GPU and run that, or replace the call with a kernel that has "
                  "source");
  }
  if (file == "warp.so") {
    return "Warp from PyPI hides its calls of CUDA's runtime, so it cannot run here. Use conda-forge's build: "
           "CONDA_OVERRIDE_CUDA=12.9 micromamba install -c conda-forge 'warp-lang=*=cuda*'";
  }
  if (runs_python() && path.find("-packages/") != std::string::npos) {
    return path +
           " hides its calls of CUDA's runtime, so it cannot run here. Use its package's build from conda-forge, or do "
           "that step on the CPU";
  }
  return (path.empty() ? "the program" : path + ": it") + " has NVIDIA's CUDA runtime linked in and " +
         why_not_redirected(caller);
}

}  // namespace

CUDA_API Status cuGetProcAddress_v2(const char* name, void** function, int version, std::uint64_t flags, int* outcome) {
  constexpr std::uint64_t per_thread_flag = 2;
  enum Outcome : int { Found, NotFound, VersionTooOld };
  give(function, nullptr);
  if (name == nullptr || function == nullptr || version > abi::driver_version || flags > per_thread_flag)
    return Status::InvalidValue;
  const bool is_too_old = version < first_version_with(name);
  if (!is_too_old) *function = find_entry_point(name, version, flags == per_thread_flag);
  give(outcome, is_too_old ? VersionTooOld : *function == nullptr ? NotFound : Found);
  return Status::Success;
}

CUDA_API Status cuGetProcAddress(const char* name, void** function, int version, std::uint64_t flags) {
  const Status status = cuGetProcAddress_v2(name, function, version, flags, nullptr);
  return status == Status::Success && *function == nullptr ? Status::NotFound : status;
}

CUDA_API Status cudaGetDriverEntryPointByVersion(const char* name, void** function, int version, std::uint64_t flags,
                                                 int* outcome) {
  return query([&](Context&) {
    const std::uint64_t chosen = flags == 0 && wants_per_thread_stream() ? 2 : flags;
    require(cuGetProcAddress_v2(name, function, version, chosen, outcome) == Status::Success);
  });
}

/// CUDA 13's header has only the function above, so the callers of this one were built for 12.
CUDA_API Status cudaGetDriverEntryPoint(const char* name, void** function, std::uint64_t flags, int* outcome) {
  return cudaGetDriverEntryPointByVersion(name, function, 12040, flags, outcome);
}

/// Only NVIDIA's own code asks for these tables, and its runtime cannot start without them.
CUDA_API Status cuGetExportTable(const void** table) {
  give(table, nullptr);
  const std::string advice = advice_on_private_runtime(__builtin_return_address(0));
  if (!advice.empty()) query([&](Context& context) { context.connection.report(advice, true); });
  return Status::NotSupported;
}

}  // namespace warpsight::cuda::client
