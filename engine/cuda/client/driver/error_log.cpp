// The driver's log of errors. Warpsight tells the user of an error itself, so this log is always empty.

#include "engine/cuda/client/entry.h"

namespace warpsight::cuda::client {

CUDA_API Status cuLogsRegisterCallback(void* callback, void* /*data*/, void** handle) {
  give(handle, callback);
  return callback != nullptr ? Status::Success : Status::InvalidValue;
}

CUDA_API Status cuLogsUnregisterCallback(void* handle) {
  return handle != nullptr ? Status::Success : Status::InvalidValue;
}

CUDA_API Status cuLogsCurrent(unsigned* position, unsigned flags) {
  give(position, 0U);
  return position != nullptr && flags == 0 ? Status::Success : Status::InvalidValue;
}

CUDA_API Status cuLogsDumpToMemory(unsigned* /*position*/, char* text, std::size_t* size, unsigned flags) {
  if (text == nullptr || size == nullptr || *size == 0 || flags != 0) return Status::InvalidValue;
  *text = '\0';
  *size = 0;
  return Status::Success;
}

}  // namespace warpsight::cuda::client
