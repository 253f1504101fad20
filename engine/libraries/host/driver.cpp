#include "engine/libraries/host/driver.h"

namespace warpsight::libraries {

int enter_context() {
  void* context = nullptr;
  if (cuCtxGetCurrent(&context) == 0 && context != nullptr) return 0;
  if (const int status = cuInit(0)) return status;
  if (const int status = cuDevicePrimaryCtxRetain(&context, 0)) return status;
  return cuCtxSetCurrent(context);
}

}  // namespace warpsight::libraries
