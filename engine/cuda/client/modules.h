#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "engine/cuda/client/capability.h"
#include "engine/cuda/client/connection.h"
#include "engine/cuda/client/handles.h"

namespace warpsight::cuda::client {

struct Context;
struct DriverContext;
struct KernelFunction;

struct Module {
  const void* image = nullptr;  ///< A registered one is sent when it is first used, as most never are.
  std::optional<std::uint32_t> id;
  std::map<std::string, KernelFunction*, std::less<>> kernels;
  std::vector<const void*> symbols;        ///< The host's stubs and variables that stand for its own.
  const DriverContext* context = nullptr;  ///< Only if it is from cuModuleLoad or its like.
};

struct KernelFunction {
  Module* module = nullptr;
  std::string name;
  std::optional<std::uint32_t> id;  ///< The rest is known once this is.
  KernelTraits traits;              ///< With the limits that it has opted in to so far.
  KernelTraits most;                ///< With the highest that it could.
  std::vector<protocol::Parameter> parameters;
  int carveout_percent = -1;

  Bytes parameter_bytes() const { return parameters.empty() ? 0 : parameters.back().offset + parameters.back().bytes; }
};

struct Variable {
  Module* module = nullptr;
  std::string name;
  Address* managed_pointer = nullptr;  ///< Where the host keeps a managed variable's address.
  Address address = 0;
  Bytes bytes = 0;
  bool managed = false;
};

/// The code that the program has registered or loaded. Registering needs no simulator, as it precedes `main`.
class Modules {
 public:
  Module* add(const void* image);
  Module& at(const void* handle) const { return modules_.at(handle); }
  std::vector<Module*> of_contexts() const {
    return modules_.where([](const Module& module) { return module.context != nullptr; });
  }
  void remove(const void* handle);
  /// Tells the simulator of those that were removed. Returns the addresses that their variables had.
  std::vector<Address> unload_removed(Connection& connection);

  KernelFunction& kernel_named(Module& module, std::string_view name);
  void add_stub(Module& module, const void* stub, std::string_view name);
  void add_variable(const void* symbol, Variable variable);
  /// The host knows a managed variable by its address too.
  void add_alias(const void* symbol, const Variable& variable) { aliases_[symbol] = variable; }

  /// By its host stub or its handle; null if there is none.
  KernelFunction* find_kernel(const void* stub_or_handle) const;
  /// By the host's stand-in for it; null if there is none.
  Variable* find_variable(const void* symbol);

  /// Whether `image` lies in a library that chooses its kernels by the version of its PTX, as CUB does. Then any PTX
  /// of it agrees with the host's code, and it has no say in the capability that the program is told.
  bool suits_any_capability(const void* image) const;

  Capability capability;
  std::vector<std::string> folders_for_any_capability;

 private:
  std::vector<std::uint32_t> removed_;
  Handles<Module> modules_;
  Handles<KernelFunction> kernels_;
  std::unordered_map<const void*, KernelFunction*> stubs_;
  std::unordered_map<const void*, Variable> variables_, aliases_;
};

/// Gives the simulator the `bytes` of `image`, which came from `file`. On a failure, the answer's payload is the
/// reason.
Answer load_image(Context& context, const std::string& file, const void* image, protocol::Payload bytes,
                  protocol::LoadModule::Purpose purpose);

/// These ask the simulator the first time.
std::uint32_t resolve(Context& context, Module& module);
KernelFunction& resolve(Context& context, KernelFunction& kernel);

}  // namespace warpsight::cuda::client
