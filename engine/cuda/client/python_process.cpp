#include "engine/cuda/client/python_process.h"

#include <dlfcn.h>

#include <cstdlib>
#include <string>

#include "engine/cuda/client/fat_binaries.h"
#include "engine/cuda/client/notices.h"

/// Null in a program that has no Python.
extern "C" __attribute__((weak, visibility("default"))) int Py_IsInitialized();

namespace warpsight::cuda::client {
namespace {

/// The hook sets it as it starts.
constexpr const char* hook_mark = "WARPSIGHT_PYTHON_HOOK";

/// A script on the way may have replaced PYTHONPATH, as `PYTHONPATH=src python3 x.py` does, or put before our folder
/// one that has its own sitecustomize.
__attribute__((constructor)) void lead_python_to_hook() {
  if (&Py_IsInitialized == nullptr || Py_IsInitialized() != 0) return;
  unsetenv(hook_mark);
  const std::string library = file_holding(reinterpret_cast<const void*>(&lead_python_to_hook));
  const std::string folder = library.substr(0, library.rfind('/')) + "/python";
  const char* variable = std::getenv("PYTHONPATH");
  const std::string path = variable != nullptr ? variable : "";
  if (path.substr(0, path.find(':')) != folder)
    setenv("PYTHONPATH", (path.empty() ? folder : folder + ':' + path).c_str(), 1);
}

}  // namespace

bool runs_python() { return &Py_IsInitialized != nullptr && Py_IsInitialized() != 0; }

void check_python_hook() {
  if (!runs_python() || std::getenv(hook_mark) != nullptr) return;
  send_notice(Notice::Warning,
              "Python started without Warpsight's hook, which Triton, PyTorch, JAX and the like need. Use Python 3.9 "
              "or later, and start it without -E, -I or -S");
}

}  // namespace warpsight::cuda::client
