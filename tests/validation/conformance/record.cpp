// Records the golden file on a real card: record_conformance FILE.ptx GOLDEN. It needs the card's driver, but no
// toolkit.

#include <dlfcn.h>

#include <iostream>
#include <stdexcept>

#include "tests/validation/conformance/suite.h"

namespace warpsight::conformance {
namespace {

/// Any seed will do; the golden file says which it was.
constexpr u64 recording_seed = 2;

class Driver {
 public:
  /// Each argument must have the size of the function's parameter.
  template <class... Arguments>
  void operator()(const char* name, Arguments... arguments) const {
    auto* function = reinterpret_cast<int (*)(Arguments...)>(library_ ? dlsym(library_, name) : nullptr);
    if (!function) throw std::runtime_error(string{"no CUDA driver has "} + name);
    if (const int result = function(arguments...))
      throw std::runtime_error(name + (" returned " + std::to_string(result)));
  }

 private:
  void* library_ = dlopen("libcuda.so.1", RTLD_NOW);
};

vector<u64> run_on_card(const Driver& call, void* module, const Form& form, const vector<u64>& inputs) {
  vector<u64> results(form.cases * form.out_slots(), output_fill);
  const auto upload = [&](const vector<u64>& data) {
    u64 address = 0;
    call("cuMemAlloc_v2", &address, data.size() * sizeof(u64));
    call("cuMemcpyHtoD_v2", address, data.data(), data.size() * sizeof(u64));
    return address;
  };
  u64 in = upload(inputs), out = upload(results);
  auto count = static_cast<unsigned>(form.cases);
  vector<void*> parameters{&in, &out, &count};
  void* function = nullptr;
  call("cuModuleGetFunction", &function, module, form.kernel.c_str());
  call("cuLaunchKernel", function, count / form.threads, 1U, 1U, form.threads, 1U, 1U, 0U, nullptr, parameters.data(),
       nullptr);
  call("cuMemcpyDtoH_v2", results.data(), out, results.size() * sizeof(u64));
  for (const u64 address : {in, out}) call("cuMemFree_v2", address);
  return results;
}

void record(const string& ptx, const string& path) {
  Suite suite;
  read_suite(ptx, suite);
  const Driver call;
  void *context = nullptr, *module = nullptr;
  call("cuInit", 0U);
  call("cuDevicePrimaryCtxRetain", &context, 0);
  call("cuCtxSetCurrent", context);
  call("cuModuleLoad", &module, ptx.c_str());
  Golden golden{recording_seed};
  for (const Form& form : suite.forms) {
    std::cout << form.title << std::endl;
    const vector<u64> inputs = make_inputs(form, golden.seed);
    golden.entries[form.kernel] = {hash_inputs(inputs), pack_results(form, run_on_card(call, module, form, inputs))};
  }
  write_golden(path, golden);
}

}  // namespace
}  // namespace warpsight::conformance

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: record_conformance FILE.ptx GOLDEN");
  warpsight::conformance::record(argv[1], argv[2]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
