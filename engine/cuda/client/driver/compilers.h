#pragma once

#include <array>
#include <span>
#include <string_view>
#include <utility>

// How calls of NVRTC and nvJitLink come to pass through this library, whether a program is linked with those or finds
// their functions with `dlsym`. A process may hold several versions of each.

namespace warpsight::cuda::client {

/// One of those libraries, as loaded.
class Compiler {
 public:
  /// What both libraries return for success.
  static constexpr int success = 0;

  explicit Compiler(void* handle = nullptr) : handle_(handle) {}
  /// The library in which the code at `caller` would have found `name` without us.
  static Compiler for_caller(const void* caller, const char* name);
  static Compiler in_slot(std::size_t slot);

  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const {
    constexpr int invalid_input = 3;
    void* found = function(name);
    return found == nullptr ? invalid_input : reinterpret_cast<int (*)(Arguments...)>(found)(arguments...);
  }

 private:
  void* function(const char* name) const;

  void* handle_;
};

/// How many of those libraries `dlsym` can tell apart. A function pointer holds no state, so each has its own copies.
inline constexpr std::size_t compiler_slots = 8;

struct CompilerFunction {
  std::string_view name;
  std::array<void*, compiler_slots> by_slot;
};

template <auto function, std::size_t slot, class... Arguments>
int call_in_slot(Arguments... arguments) {
  return function(Compiler::in_slot(slot), arguments...);
}

/// `function` takes the Compiler and then the arguments of `name`.
template <auto function>
CompilerFunction in_place_of(std::string_view name) {
  const auto copies = []<class... Arguments, std::size_t... slots>(int (*)(Compiler, Arguments...),
                                                                   std::index_sequence<slots...>) {
    return std::array{reinterpret_cast<void*>(&call_in_slot<function, slots, Arguments...>)...};
  };
  return {name, copies(function, std::make_index_sequence<compiler_slots>{})};
}

std::span<const CompilerFunction> nvrtc_functions();
std::span<const CompilerFunction> nvjitlink_functions();

}  // namespace warpsight::cuda::client
