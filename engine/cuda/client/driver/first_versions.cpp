#include "engine/cuda/client/driver/first_versions.h"

#include <string>

namespace warpsight::cuda::client {
namespace {

struct FunctionsOfRelease {
  int version;
  std::string_view functions;  ///< Each without its "cu", and with a blank after it.
};

constexpr FunctionsOfRelease releases[] = {
    {9000,
     "FuncSetAttribute LaunchCooperativeKernel LaunchCooperativeKernelMultiDevice StreamWaitValue64 "
     "StreamWriteValue64 "},
    {9020, "DeviceGetUuid StreamGetCtx "},
    {10000,
     "DestroyExternalMemory DestroyExternalSemaphore DeviceGetLuid ExternalMemoryGetMappedBuffer "
     "ExternalMemoryGetMappedMipmappedArray GraphAddChildGraphNode GraphAddDependencies GraphAddEmptyNode "
     "GraphAddHostNode GraphAddKernelNode GraphAddMemcpyNode GraphAddMemsetNode GraphChildGraphNodeGetGraph "
     "GraphClone GraphCreate GraphDestroy GraphDestroyNode GraphExecDestroy GraphGetEdges GraphGetNodes "
     "GraphGetRootNodes GraphHostNodeGetParams GraphHostNodeSetParams GraphInstantiate GraphKernelNodeGetParams "
     "GraphKernelNodeSetParams GraphLaunch GraphMemcpyNodeGetParams GraphMemcpyNodeSetParams "
     "GraphMemsetNodeGetParams GraphMemsetNodeSetParams GraphNodeFindInClone GraphNodeGetDependencies "
     "GraphNodeGetDependentNodes GraphNodeGetType GraphRemoveDependencies ImportExternalMemory "
     "ImportExternalSemaphore LaunchHostFunc SignalExternalSemaphoresAsync StreamBeginCapture StreamEndCapture "
     "StreamIsCapturing WaitExternalSemaphoresAsync "},
    {10010, "GraphExecKernelNodeSetParams StreamGetCaptureInfo ThreadExchangeStreamCaptureMode "},
    {10020,
     "DeviceGetNvSciSyncAttributes GraphExecHostNodeSetParams GraphExecMemcpyNodeSetParams "
     "GraphExecMemsetNodeSetParams GraphExecUpdate MemAddressFree MemAddressReserve MemCreate "
     "MemExportToShareableHandle MemGetAccess MemGetAllocationGranularity MemGetAllocationPropertiesFromHandle "
     "MemImportFromShareableHandle MemMap MemRelease MemSetAccess MemUnmap OccupancyAvailableDynamicSMemPerBlock "},
    {11000,
     "CtxResetPersistingL2Cache FuncGetModule GraphKernelNodeCopyAttributes GraphKernelNodeGetAttribute "
     "GraphKernelNodeSetAttribute MemRetainAllocationHandle StreamCopyAttributes StreamGetAttribute "
     "StreamSetAttribute "},
    {11010,
     "ArrayGetSparseProperties DeviceGetTexture1DLinearMaxWidth EventRecordWithFlags GraphAddEventRecordNode "
     "GraphAddEventWaitNode GraphEventRecordNodeGetEvent GraphEventRecordNodeSetEvent GraphEventWaitNodeGetEvent "
     "GraphEventWaitNodeSetEvent GraphExecChildGraphNodeSetParams GraphExecEventRecordNodeSetEvent "
     "GraphExecEventWaitNodeSetEvent GraphUpload MemMapArrayAsync MipmappedArrayGetSparseProperties "},
    {11020,
     "ArrayGetPlane DeviceGetDefaultMemPool DeviceGetMemPool DeviceSetMemPool GraphAddExternalSemaphoresSignalNode "
     "GraphAddExternalSemaphoresWaitNode GraphExecExternalSemaphoresSignalNodeSetParams "
     "GraphExecExternalSemaphoresWaitNodeSetParams GraphExternalSemaphoresSignalNodeGetParams "
     "GraphExternalSemaphoresSignalNodeSetParams GraphExternalSemaphoresWaitNodeGetParams "
     "GraphExternalSemaphoresWaitNodeSetParams MemAllocAsync MemAllocFromPoolAsync MemFreeAsync MemPoolCreate "
     "MemPoolDestroy MemPoolExportPointer MemPoolExportToShareableHandle MemPoolGetAccess MemPoolGetAttribute "
     "MemPoolImportFromShareableHandle MemPoolImportPointer MemPoolSetAccess MemPoolSetAttribute MemPoolTrimTo "},
    {11030,
     "FlushGPUDirectRDMAWrites GetProcAddress GraphDebugDotPrint GraphReleaseUserObject GraphRetainUserObject "
     "StreamUpdateCaptureDependencies UserObjectCreate UserObjectRelease UserObjectRetain "},
    {11040,
     "CtxGetExecAffinity DeviceGetExecAffinitySupport DeviceGetGraphMemAttribute DeviceGraphMemTrim "
     "DeviceSetGraphMemAttribute GraphAddMemAllocNode GraphAddMemFreeNode GraphInstantiateWithFlags "
     "GraphMemAllocNodeGetParams GraphMemFreeNodeGetParams "},
    {11060,
     "ArrayGetMemoryRequirements GraphNodeGetEnabled GraphNodeSetEnabled LaunchKernelEx "
     "MipmappedArrayGetMemoryRequirements "},
    {11070,
     "GraphAddBatchMemOpNode GraphBatchMemOpNodeGetParams GraphBatchMemOpNodeSetParams "
     "GraphExecBatchMemOpNodeSetParams MemGetHandleForAddressRange ModuleGetLoadingMode OccupancyMaxActiveClusters "
     "OccupancyMaxPotentialClusterSize "},
    {12000,
     "CtxGetId GraphExecGetFlags GraphInstantiateWithParams KernelGetAttribute KernelGetFunction KernelSetAttribute "
     "KernelSetCacheConfig LibraryGetGlobal LibraryGetKernel LibraryGetManaged LibraryGetModule "
     "LibraryGetUnifiedFunction LibraryLoadData LibraryLoadFromFile LibraryUnload StreamGetId TensorMapEncodeIm2col "
     "TensorMapEncodeTiled TensorMapReplaceAddress "},
    {12010,
     "CoredumpGetAttribute CoredumpGetAttributeGlobal CoredumpSetAttribute CoredumpSetAttributeGlobal CtxSetFlags "
     "MulticastAddDevice MulticastBindAddr MulticastBindMem MulticastCreate MulticastGetGranularity MulticastUnbind "},
    {12020, "GraphAddNode GraphExecNodeSetParams GraphNodeSetParams "},
    {12030, "FuncGetName GraphConditionalHandleCreate KernelGetName StreamBeginCaptureToGraph "},
    {12040,
     "CtxFromGreenCtx CtxGetDevResource DevResourceGenerateDesc DevSmResourceSplitByCount DeviceGetDevResource "
     "DeviceRegisterAsyncNotification DeviceUnregisterAsyncNotification FuncGetParamInfo FuncIsLoaded FuncLoad "
     "GreenCtxCreate GreenCtxDestroy GreenCtxGetDevResource GreenCtxRecordEvent GreenCtxWaitEvent KernelGetParamInfo "
     "LibraryEnumerateKernels LibraryGetKernelCount ModuleEnumerateFunctions ModuleGetFunctionCount "
     "StreamGetGreenCtx "},
    {12050, "CtxRecordEvent CtxWaitEvent GreenCtxStreamCreate KernelGetLibrary "},
    {12060, "MemBatchDecompressAsync "},
    {12080,
     "CheckpointProcessCheckpoint CheckpointProcessGetRestoreThreadId CheckpointProcessGetState "
     "CheckpointProcessLock CheckpointProcessRestore CheckpointProcessUnlock Memcpy3DBatchAsync MemcpyBatchAsync "
     "StreamGetDevice TensorMapEncodeIm2colWide "},
    {12090, "GreenCtxGetId LogsCurrent LogsDumpToFile LogsDumpToMemory LogsRegisterCallback LogsUnregisterCallback "},
    {13000,
     "DeviceGetHostAtomicCapabilities DeviceGetP2PAtomicCapabilities MemDiscardAndPrefetchBatchAsync "
     "MemDiscardBatchAsync MemGetDefaultMemPool MemGetMemPool MemPrefetchBatchAsync MemSetMemPool "},
};

}  // namespace

int first_version_with(std::string_view function) {
  if (!function.starts_with("cu")) return 0;
  const std::string word = ' ' + std::string{function.substr(2)} + ' ';
  for (const FunctionsOfRelease& release : releases) {
    if (release.functions.starts_with(word.substr(1)) || release.functions.find(word) != std::string_view::npos)
      return release.version;
  }
  return 0;
}

}  // namespace warpsight::cuda::client
