// What differs between the sonames of one stand-in. Frameworks refuse a library that is older than the one they were
// built with, so each claims the last minor version that there can be.

#include <cstddef>

#include "engine/libraries/host/export.h"

#if defined(STAND_IN_FOR_cublas) || defined(STAND_IN_FOR_cublasLt)
namespace {

constexpr int major = STAND_IN_MAJOR, minor = 99, version = 10000 * major + 100 * minor;
constexpr int runtime_version = major == 12 ? 12090 : 13000;

int give_part(int part, int* value) {
  constexpr int invalid_value = 7;
  if (value == nullptr || part < 0 || part > 2) return invalid_value;
  *value = part == 0 ? major : part == 1 ? minor : 0;
  return 0;
}

}  // namespace
#endif

#ifdef STAND_IN_FOR_cublas
STAND_IN_API int cublasGetProperty(int part, int* value) { return give_part(part, value); }
STAND_IN_API std::size_t cublasGetCudartVersion() { return runtime_version; }
STAND_IN_API int cublasGetVersion_v2(void*, int* value) {
  const int status = give_part(0, value);
  if (status == 0) *value = version;
  return status;
}
#endif

#ifdef STAND_IN_FOR_cublasLt
STAND_IN_API int cublasLtGetProperty(int part, int* value) { return give_part(part, value); }
STAND_IN_API std::size_t cublasLtGetCudartVersion() { return runtime_version; }
STAND_IN_API std::size_t cublasLtGetVersion() { return version; }
#endif
