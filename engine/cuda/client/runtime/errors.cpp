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

constexpr ErrorText error_texts[] = {
    {0, "cudaSuccess", "CUDA_SUCCESS", "no error"},
    BOTH(1, InvalidValue, INVALID_VALUE, "invalid argument"),
    BOTH(2, MemoryAllocation, OUT_OF_MEMORY, "out of memory"),
    BOTH(3, InitializationError, NOT_INITIALIZED, "initialization error"),
    BOTH(4, CudartUnloading, DEINITIALIZED, "CUDA is shutting down"),
    RUNTIME(9, InvalidConfiguration, "invalid configuration argument"),
    RUNTIME(12, InvalidPitchValue, "invalid pitch argument"),
    RUNTIME(13, InvalidSymbol, "invalid device symbol"),
    RUNTIME(17, InvalidDevicePointer, "invalid device pointer"),
    RUNTIME(20, InvalidChannelDescriptor, "invalid channel descriptor"),
    RUNTIME(21, InvalidMemcpyDirection, "invalid copy direction"),
    RUNTIME(26, InvalidFilterSetting, "linear filtering needs texels that are read as floats"),
    RUNTIME(27, InvalidNormSetting, "only 8- and 16-bit integer texels can be normalized"),
    RUNTIME(35, InsufficientDriver, "the driver is older than the runtime"),
    RUNTIME(52, MissingConfiguration, "a kernel was called without a launch configuration"),
    RUNTIME(65, LaunchMaxDepthExceeded, "launches are nested too deeply"),
    RUNTIME(69, LaunchPendingCountExceeded, "too many device launches are pending"),
    RUNTIME(98, InvalidDeviceFunction, "invalid device function"),
    BOTH(100, NoDevice, NO_DEVICE, "no CUDA device was found"),
    BOTH(101, InvalidDevice, INVALID_DEVICE, "invalid device ordinal"),
    BOTH(200, InvalidKernelImage, INVALID_IMAGE, "invalid kernel image"),
    BOTH(201, DeviceUninitialized, INVALID_CONTEXT, "invalid device context"),
    BOTH(209, NoKernelImageForDevice, NO_BINARY_FOR_GPU, "no kernel image can run on this device"),
    BOTH(215, UnsupportedLimit, UNSUPPORTED_LIMIT, "unsupported limit"),
    BOTH(217, PeerAccessUnsupported, PEER_ACCESS_UNSUPPORTED, "peer access is not supported"),
    BOTH(218, InvalidPtx, INVALID_PTX, "the PTX could not be compiled"),
    BOTH(301, FileNotFound, FILE_NOT_FOUND, "file not found"),
    BOTH(304, OperatingSystem, OPERATING_SYSTEM, "a call to the operating system failed"),
    BOTH(400, InvalidResourceHandle, INVALID_HANDLE, "invalid resource handle"),
    BOTH(401, IllegalState, ILLEGAL_STATE, "the call is not valid in this state"),
    BOTH(500, SymbolNotFound, NOT_FOUND, "named symbol not found"),
    BOTH(600, NotReady, NOT_READY, "device not ready"),
    BOTH(700, IllegalAddress, ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
    BOTH(701, LaunchOutOfResources, LAUNCH_OUT_OF_RESOURCES, "too many resources requested for launch"),
    BOTH(702, LaunchTimeout, LAUNCH_TIMEOUT, "the launch timed out: it can never end"),
    BOTH(710, Assert, ASSERT, "device-side assert triggered"),
    BOTH(712, HostMemoryAlreadyRegistered, HOST_MEMORY_ALREADY_REGISTERED, "the host memory is already registered"),
    BOTH(713, HostMemoryNotRegistered, HOST_MEMORY_NOT_REGISTERED, "the host memory is not registered"),
    BOTH(714, HardwareStackError, HARDWARE_STACK_ERROR, "a thread's stack overflowed"),
    BOTH(715, IllegalInstruction, ILLEGAL_INSTRUCTION, "illegal instruction"),
    BOTH(716, MisalignedAddress, MISALIGNED_ADDRESS, "misaligned address"),
    BOTH(717, InvalidAddressSpace, INVALID_ADDRESS_SPACE, "the operation is not allowed in this address space"),
    BOTH(718, InvalidPc, INVALID_PC, "invalid program counter"),
    BOTH(719, LaunchFailure, LAUNCH_FAILED, "unspecified launch failure"),
    BOTH(720, CooperativeLaunchTooLarge, COOPERATIVE_LAUNCH_TOO_LARGE, "too many blocks in cooperative launch"),
    BOTH(800, NotPermitted, NOT_PERMITTED, "operation not permitted"),
    BOTH(801, NotSupported, NOT_SUPPORTED, "operation not supported"),
    BOTH(900, StreamCaptureUnsupported, STREAM_CAPTURE_UNSUPPORTED, "not allowed while the stream is capturing"),
    BOTH(901, StreamCaptureInvalidated, STREAM_CAPTURE_INVALIDATED, "an earlier error has spoiled the capture"),
    BOTH(902, StreamCaptureMerge, STREAM_CAPTURE_MERGE, "two captures would be merged"),
    BOTH(903, StreamCaptureUnmatched, STREAM_CAPTURE_UNMATCHED, "the capture began in another stream"),
    BOTH(904, StreamCaptureUnjoined, STREAM_CAPTURE_UNJOINED, "a stream of the capture was not joined again"),
    BOTH(905, StreamCaptureIsolation, STREAM_CAPTURE_ISOLATION, "the capture would depend on work outside it"),
    BOTH(906, StreamCaptureImplicit, STREAM_CAPTURE_IMPLICIT, "the default stream would depend on a capturing one"),
    BOTH(907, CapturedEvent, CAPTURED_EVENT, "the event was last recorded in a capture"),
    BOTH(910, GraphExecUpdateFailure, GRAPH_EXEC_UPDATE_FAILURE, "the graph differs too much for an update"),
    BOTH(912, InvalidClusterSize, INVALID_CLUSTER_SIZE, "invalid cluster size"),
    BOTH(999, Unknown, UNKNOWN, "unknown error"),
};

#undef BOTH
#undef RUNTIME

const ErrorText& text_of_error(int code) {
  static constexpr ErrorText unknown{-1, "unrecognized error code", nullptr, "unrecognized error code"};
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
