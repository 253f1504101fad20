#include <algorithm>

#include "engine/cuda/client/entry.h"

namespace warpsight::cuda::client {
namespace {

struct ErrorText {
  int code;
  const char* runtime_name;
  const char* driver_name;  ///< Null if the driver has no such code.
  const char* meaning;
};

#define BOTH(code, runtime, driver, meaning) \
  { code, "cudaError" #runtime, "CUDA_ERROR_" #driver, meaning }
#define RUNTIME(code, runtime, meaning) \
  { code, "cudaError" #runtime, nullptr, meaning }

constexpr const char* unrecognized = "unrecognized error code";

constexpr ErrorText error_texts[] = {
    {0, "cudaSuccess", "CUDA_SUCCESS", "no error"},
    BOTH(1, InvalidValue, INVALID_VALUE, "invalid argument"),
    BOTH(2, MemoryAllocation, OUT_OF_MEMORY, "out of memory"),
    BOTH(3, InitializationError, NOT_INITIALIZED, "initialization error"),
    BOTH(4, CudartUnloading, DEINITIALIZED, "CUDA is shutting down"),
    BOTH(5, ProfilerDisabled, PROFILER_DISABLED, "the profiler is disabled"),
    BOTH(6, ProfilerNotInitialized, PROFILER_NOT_INITIALIZED, "the profiler is not set up"),
    BOTH(7, ProfilerAlreadyStarted, PROFILER_ALREADY_STARTED, "the profiler is already running"),
    BOTH(8, ProfilerAlreadyStopped, PROFILER_ALREADY_STOPPED, "the profiler is already stopped"),
    RUNTIME(9, InvalidConfiguration, "invalid configuration argument"),
    RUNTIME(12, InvalidPitchValue, "invalid pitch argument"),
    RUNTIME(13, InvalidSymbol, "invalid device symbol"),
    RUNTIME(16, InvalidHostPointer, "invalid host pointer"),
    RUNTIME(17, InvalidDevicePointer, "invalid device pointer"),
    RUNTIME(18, InvalidTexture, "invalid texture"),
    RUNTIME(19, InvalidTextureBinding, "invalid texture binding"),
    RUNTIME(20, InvalidChannelDescriptor, "invalid channel descriptor"),
    RUNTIME(21, InvalidMemcpyDirection, "invalid copy direction"),
    RUNTIME(22, AddressOfConstant, "the address of a constant was taken"),
    RUNTIME(23, TextureFetchFailed, "a texture fetch failed"),
    RUNTIME(24, TextureNotBound, "the texture is not bound"),
    RUNTIME(25, SynchronizationError, "a synchronization failed"),
    RUNTIME(26, InvalidFilterSetting, "linear filtering needs texels that are read as floats"),
    RUNTIME(27, InvalidNormSetting, "only 8- and 16-bit integer texels can be normalized"),
    RUNTIME(28, MixedDeviceExecution, "device and emulated code were mixed"),
    RUNTIME(31, NotYetImplemented, "not implemented yet"),
    RUNTIME(32, MemoryValueTooLarge, "an emulated pointer is too large"),
    BOTH(34, StubLibrary, STUB_LIBRARY, "the driver is only a stub"),
    RUNTIME(35, InsufficientDriver, "the driver is older than the runtime"),
    BOTH(36, CallRequiresNewerDriver, CALL_REQUIRES_NEWER_DRIVER, "the call needs a newer driver"),
    RUNTIME(37, InvalidSurface, "invalid surface"),
    RUNTIME(43, DuplicateVariableName, "two variables have one name"),
    RUNTIME(44, DuplicateTextureName, "two textures have one name"),
    RUNTIME(45, DuplicateSurfaceName, "two surfaces have one name"),
    BOTH(46, DevicesUnavailable, DEVICE_UNAVAILABLE, "the device is busy or unavailable"),
    RUNTIME(49, IncompatibleDriverContext, "the current context does not suit the runtime"),
    RUNTIME(52, MissingConfiguration, "a kernel was called without a launch configuration"),
    RUNTIME(53, PriorLaunchFailure, "an earlier launch failed"),
    RUNTIME(65, LaunchMaxDepthExceeded, "launches are nested too deeply"),
    RUNTIME(66, LaunchFileScopedTex, "a child kernel uses a texture reference"),
    RUNTIME(67, LaunchFileScopedSurf, "a child kernel uses a surface reference"),
    RUNTIME(68, SyncDepthExceeded, "a kernel synchronizes at too great a depth"),
    RUNTIME(69, LaunchPendingCountExceeded, "too many device launches are pending"),
    RUNTIME(98, InvalidDeviceFunction, "invalid device function"),
    BOTH(100, NoDevice, NO_DEVICE, "no CUDA device was found"),
    BOTH(101, InvalidDevice, INVALID_DEVICE, "invalid device ordinal"),
    BOTH(102, DeviceNotLicensed, DEVICE_NOT_LICENSED, "the device has no licence"),
    RUNTIME(103, SoftwareValidityNotEstablished, "a self-test failed"),
    RUNTIME(127, StartupFailure, "the runtime could not start"),
    BOTH(200, InvalidKernelImage, INVALID_IMAGE, "invalid kernel image"),
    BOTH(201, DeviceUninitialized, INVALID_CONTEXT, "invalid device context"),
    {202, unrecognized, "CUDA_ERROR_CONTEXT_ALREADY_CURRENT", "the context is already current"},
    BOTH(205, MapBufferObjectFailed, MAP_FAILED, "mapping failed"),
    BOTH(206, UnmapBufferObjectFailed, UNMAP_FAILED, "unmapping failed"),
    BOTH(207, ArrayIsMapped, ARRAY_IS_MAPPED, "the array is mapped"),
    BOTH(208, AlreadyMapped, ALREADY_MAPPED, "the resource is already mapped"),
    BOTH(209, NoKernelImageForDevice, NO_BINARY_FOR_GPU, "no kernel image can run on this device"),
    BOTH(210, AlreadyAcquired, ALREADY_ACQUIRED, "the resource is already acquired"),
    BOTH(211, NotMapped, NOT_MAPPED, "the resource is not mapped"),
    BOTH(212, NotMappedAsArray, NOT_MAPPED_AS_ARRAY, "the resource is not mapped as an array"),
    BOTH(213, NotMappedAsPointer, NOT_MAPPED_AS_POINTER, "the resource is not mapped as a pointer"),
    BOTH(214, ECCUncorrectable, ECC_UNCORRECTABLE, "memory has an error that ECC cannot correct"),
    BOTH(215, UnsupportedLimit, UNSUPPORTED_LIMIT, "unsupported limit"),
    BOTH(216, DeviceAlreadyInUse, CONTEXT_ALREADY_IN_USE, "another thread is using the device"),
    BOTH(217, PeerAccessUnsupported, PEER_ACCESS_UNSUPPORTED, "peer access is not supported"),
    BOTH(218, InvalidPtx, INVALID_PTX, "the PTX could not be compiled"),
    BOTH(219, InvalidGraphicsContext, INVALID_GRAPHICS_CONTEXT, "invalid graphics context"),
    BOTH(220, NvlinkUncorrectable, NVLINK_UNCORRECTABLE, "NVLink had an error that cannot be corrected"),
    BOTH(221, JitCompilerNotFound, JIT_COMPILER_NOT_FOUND, "the PTX compiler was not found"),
    BOTH(222, UnsupportedPtxVersion, UNSUPPORTED_PTX_VERSION, "the PTX is of an unsupported version"),
    BOTH(223, JitCompilationDisabled, JIT_COMPILATION_DISABLED, "compiling at run time is disabled"),
    BOTH(224, UnsupportedExecAffinity, UNSUPPORTED_EXEC_AFFINITY, "unsupported execution affinity"),
    BOTH(225, UnsupportedDevSideSync, UNSUPPORTED_DEVSIDE_SYNC, "a kernel may not call cudaDeviceSynchronize"),
    BOTH(226, Contained, CONTAINED, "the device has contained an error"),
    BOTH(300, InvalidSource, INVALID_SOURCE, "invalid kernel source"),
    BOTH(301, FileNotFound, FILE_NOT_FOUND, "file not found"),
    BOTH(302, SharedObjectSymbolNotFound, SHARED_OBJECT_SYMBOL_NOT_FOUND, "a shared object lacks a symbol"),
    BOTH(303, SharedObjectInitFailed, SHARED_OBJECT_INIT_FAILED, "a shared object could not start"),
    BOTH(304, OperatingSystem, OPERATING_SYSTEM, "a call to the operating system failed"),
    BOTH(400, InvalidResourceHandle, INVALID_HANDLE, "invalid resource handle"),
    BOTH(401, IllegalState, ILLEGAL_STATE, "the call is not valid in this state"),
    BOTH(402, LossyQuery, LOSSY_QUERY, "the answer would lose information"),
    BOTH(500, SymbolNotFound, NOT_FOUND, "named symbol not found"),
    BOTH(600, NotReady, NOT_READY, "device not ready"),
    BOTH(700, IllegalAddress, ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
    BOTH(701, LaunchOutOfResources, LAUNCH_OUT_OF_RESOURCES, "too many resources requested for launch"),
    BOTH(702, LaunchTimeout, LAUNCH_TIMEOUT, "the launch timed out: it can never end"),
    BOTH(703, LaunchIncompatibleTexturing, LAUNCH_INCOMPATIBLE_TEXTURING, "the launch mixes texturing modes"),
    BOTH(704, PeerAccessAlreadyEnabled, PEER_ACCESS_ALREADY_ENABLED, "peer access is already enabled"),
    BOTH(705, PeerAccessNotEnabled, PEER_ACCESS_NOT_ENABLED, "peer access is not enabled"),
    BOTH(708, SetOnActiveProcess, PRIMARY_CONTEXT_ACTIVE, "the primary context is already active"),
    BOTH(709, ContextIsDestroyed, CONTEXT_IS_DESTROYED, "the context is destroyed"),
    BOTH(710, Assert, ASSERT, "device-side assert triggered"),
    BOTH(711, TooManyPeers, TOO_MANY_PEERS, "too many peers"),
    BOTH(712, HostMemoryAlreadyRegistered, HOST_MEMORY_ALREADY_REGISTERED, "the host memory is already registered"),
    BOTH(713, HostMemoryNotRegistered, HOST_MEMORY_NOT_REGISTERED, "the host memory is not registered"),
    BOTH(714, HardwareStackError, HARDWARE_STACK_ERROR, "a thread's stack overflowed"),
    BOTH(715, IllegalInstruction, ILLEGAL_INSTRUCTION, "illegal instruction"),
    BOTH(716, MisalignedAddress, MISALIGNED_ADDRESS, "misaligned address"),
    BOTH(717, InvalidAddressSpace, INVALID_ADDRESS_SPACE, "the operation is not allowed in this address space"),
    BOTH(718, InvalidPc, INVALID_PC, "invalid program counter"),
    BOTH(719, LaunchFailure, LAUNCH_FAILED, "unspecified launch failure"),
    BOTH(720, CooperativeLaunchTooLarge, COOPERATIVE_LAUNCH_TOO_LARGE, "too many blocks in cooperative launch"),
    BOTH(721, TensorMemoryLeak, TENSOR_MEMORY_LEAK, "a kernel ended without freeing its tensor memory"),
    BOTH(800, NotPermitted, NOT_PERMITTED, "operation not permitted"),
    BOTH(801, NotSupported, NOT_SUPPORTED, "operation not supported"),
    BOTH(802, SystemNotReady, SYSTEM_NOT_READY, "the system is not ready"),
    BOTH(803, SystemDriverMismatch, SYSTEM_DRIVER_MISMATCH, "the display driver and the CUDA driver do not match"),
    BOTH(804, CompatNotSupportedOnDevice, COMPAT_NOT_SUPPORTED_ON_DEVICE, "the device has no forward compatibility"),
    BOTH(805, MpsConnectionFailed, MPS_CONNECTION_FAILED, "cannot connect to MPS"),
    BOTH(806, MpsRpcFailure, MPS_RPC_FAILURE, "a call to the MPS server failed"),
    BOTH(807, MpsServerNotReady, MPS_SERVER_NOT_READY, "the MPS server is not ready"),
    BOTH(808, MpsMaxClientsReached, MPS_MAX_CLIENTS_REACHED, "MPS has too many clients"),
    BOTH(809, MpsMaxConnectionsReached, MPS_MAX_CONNECTIONS_REACHED, "MPS has too many connections"),
    BOTH(810, MpsClientTerminated, MPS_CLIENT_TERMINATED, "the MPS server has ended this client"),
    BOTH(811, CdpNotSupported, CDP_NOT_SUPPORTED, "dynamic parallelism is not supported here"),
    BOTH(812, CdpVersionMismatch, CDP_VERSION_MISMATCH, "two versions of dynamic parallelism were mixed"),
    BOTH(900, StreamCaptureUnsupported, STREAM_CAPTURE_UNSUPPORTED, "not allowed while the stream is capturing"),
    BOTH(901, StreamCaptureInvalidated, STREAM_CAPTURE_INVALIDATED, "an earlier error has spoiled the capture"),
    BOTH(902, StreamCaptureMerge, STREAM_CAPTURE_MERGE, "two captures would be merged"),
    BOTH(903, StreamCaptureUnmatched, STREAM_CAPTURE_UNMATCHED, "the capture began in another stream"),
    BOTH(904, StreamCaptureUnjoined, STREAM_CAPTURE_UNJOINED, "a stream of the capture was not joined again"),
    BOTH(905, StreamCaptureIsolation, STREAM_CAPTURE_ISOLATION, "the capture would depend on work outside it"),
    BOTH(906, StreamCaptureImplicit, STREAM_CAPTURE_IMPLICIT, "the default stream would depend on a capturing one"),
    BOTH(907, CapturedEvent, CAPTURED_EVENT, "the event was last recorded in a capture"),
    BOTH(908, StreamCaptureWrongThread, STREAM_CAPTURE_WRONG_THREAD, "the capture began in another thread"),
    BOTH(909, Timeout, TIMEOUT, "the wait timed out"),
    BOTH(910, GraphExecUpdateFailure, GRAPH_EXEC_UPDATE_FAILURE, "the graph differs too much for an update"),
    BOTH(911, ExternalDevice, EXTERNAL_DEVICE, "an external device had an error"),
    BOTH(912, InvalidClusterSize, INVALID_CLUSTER_SIZE, "invalid cluster size"),
    BOTH(913, FunctionNotLoaded, FUNCTION_NOT_LOADED, "the function is not loaded"),
    BOTH(914, InvalidResourceType, INVALID_RESOURCE_TYPE, "invalid resource type"),
    BOTH(915, InvalidResourceConfiguration, INVALID_RESOURCE_CONFIGURATION, "invalid resource configuration"),
    {916, unrecognized, "CUDA_ERROR_KEY_ROTATION", "changing the keys failed"},
    BOTH(999, Unknown, UNKNOWN, "unknown error"),
};

#undef BOTH
#undef RUNTIME

const ErrorText& text_of_error(int code) {
  static constexpr ErrorText unknown{-1, unrecognized, nullptr, unrecognized};
  const ErrorText* found =
      std::find_if(std::begin(error_texts), std::end(error_texts), [&](const auto& text) { return text.code == code; });
  return found == std::end(error_texts) ? unknown : *found;
}

Status give_driver_text(int code, const char* ErrorText::*field, const char** result) {
  const ErrorText& text = text_of_error(code);
  give(result, text.driver_name == nullptr ? nullptr : text.*field);
  return result != nullptr && text.driver_name != nullptr ? Status::Success : Status::InvalidValue;
}

}  // namespace

CUDA_API const char* cudaGetErrorName(int code) { return text_of_error(code).runtime_name; }
CUDA_API const char* cudaGetErrorString(int code) { return text_of_error(code).meaning; }
CUDA_API Status cuGetErrorName(int code, const char** name) {
  return give_driver_text(code, &ErrorText::driver_name, name);
}
CUDA_API Status cuGetErrorString(int code, const char** text) {
  return give_driver_text(code, &ErrorText::meaning, text);
}

CUDA_API Status cudaGetLastError() { return last_error(true); }
CUDA_API Status cudaPeekAtLastError() { return last_error(false); }

}  // namespace warpsight::cuda::client
