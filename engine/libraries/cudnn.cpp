// cuDNN's handles, which frameworks make even if they compute nothing with them.

#include "engine/libraries/host/driver.h"
#include "engine/libraries/host/export.h"

namespace warpsight::libraries::cudnn {

enum class Status : int { Success = 0, NotInitialized = 1001, BadParameter = 2000, NotSupported = 3000 };

struct Handle {
  Stream stream = nullptr;
};

/// As in versions.cpp, no release can be newer.
constexpr std::array version_parts{9, 99, 0};

STAND_IN_API std::size_t cudnnGetVersion() { return 10000UL * version_parts[0] + 100UL * version_parts[1]; }
STAND_IN_API std::size_t cudnnGetMaxDeviceVersion() { return 1210; }

STAND_IN_API std::size_t cudnnGetCudartVersion() {
  int version = 0;
  cuDriverGetVersion(&version);
  return static_cast<std::size_t>(version);
}

STAND_IN_API Status cudnnGetProperty(unsigned part, int* value) {
  if (value == nullptr || part >= version_parts.size()) return Status::BadParameter;
  *value = version_parts[part];
  return Status::Success;
}

STAND_IN_API const char* cudnnGetErrorString(Status status) {
  switch (status) {
    case Status::Success: return "CUDNN_STATUS_SUCCESS";
    case Status::NotInitialized: return "CUDNN_STATUS_NOT_INITIALIZED";
    case Status::BadParameter: return "CUDNN_STATUS_BAD_PARAM";
    case Status::NotSupported: return "CUDNN_STATUS_NOT_SUPPORTED";
  }
  return "CUDNN_UNKNOWN_STATUS";
}

STAND_IN_API void cudnnGetLastErrorString(char* text, std::size_t size) {
  if (text != nullptr && size > 0) *text = '\0';
}

STAND_IN_API Status cudnnCreate(Handle** handle) {
  if (handle == nullptr) return Status::BadParameter;
  if (enter_context() != 0) return Status::NotInitialized;
  *handle = new Handle;
  return Status::Success;
}

STAND_IN_API Status cudnnDestroy(Handle* handle) {
  delete handle;
  return Status::Success;
}

STAND_IN_API Status cudnnSetStream(Handle* handle, Stream stream) {
  if (handle == nullptr) return Status::BadParameter;
  handle->stream = stream;
  return Status::Success;
}

STAND_IN_API Status cudnnGetStream(const Handle* handle, Stream* stream) {
  if (handle == nullptr || stream == nullptr) return Status::BadParameter;
  *stream = handle->stream;
  return Status::Success;
}

}  // namespace warpsight::libraries::cudnn
