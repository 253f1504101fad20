#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace warpsight {

/// The implementations of one kind of policy, by name. It is filled before `main` and only read afterwards.
template <class Interface>
struct Registry {
  struct Entry {
    std::string_view description;
    std::unique_ptr<Interface> (*make)(typename Interface::Context&);
  };

  static std::map<std::string, Entry>& entries() {
    static std::map<std::string, Entry> all;
    return all;
  }
};

/// One of these at the end of a policy's file makes its name work in GPU files.
template <class Interface, class Policy>
struct Registration {
  Registration(const char* name, std::string_view description) {
    using Context = typename Interface::Context;
    Registry<Interface>::entries()[name] = {description, [](Context& context) -> std::unique_ptr<Interface> {
                                              if constexpr (std::is_constructible_v<Policy, Context&>) {
                                                return std::make_unique<Policy>(context);
                                              } else {
                                                return std::make_unique<Policy>();
                                              }
                                            }};
  }
};

}  // namespace warpsight
