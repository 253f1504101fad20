#include "engine/libraries/host/messages.h"

#include <cstdio>
#include <mutex>
#include <set>

#include "engine/libraries/host/driver.h"

namespace warpsight::libraries {
namespace {

void tell(char kind, const std::string& text) {
  static std::mutex mutex;
  static auto& told = *new std::set<std::string>;  // Programs make calls from their static destructors.
  if (const std::lock_guard lock{mutex}; !told.insert(text).second) return;
  if (warpsight_notice != nullptr) return warpsight_notice(kind, text.c_str());
  std::fprintf(stderr, "warpsight: %s\n", text.c_str());
}

}  // namespace

void note(const std::string& text) { tell('n', text); }

void report_refusal(const std::string& library, const std::string& what) {
  tell('w', "the stand-in for " + library + " does not support " + what + "; the program is told so");
}

/// Where every exported name that has no function of its own leads. Gives its library's status for "not supported".
extern "C" __attribute__((used)) int warpsight_refuse_function(const char* function) {
  const std::string name = function;
  const auto [library, status] = name.starts_with("cublas")  ? std::pair{"cuBLAS", 15}
                                 : name.starts_with("cudnn") ? std::pair{"cuDNN", 3000}
                                                             : std::pair{"NVML", 3};
  report_refusal(library, name);
  return status;
}

}  // namespace warpsight::libraries
