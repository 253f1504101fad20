#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>

#include "engine/api/policy.h"
#include "engine/api/stamp.h"

namespace warpsight::timing {

/// A policy or an observer that can be made by name.
struct PolicyEntry {
  std::string_view kind;  ///< Its interface's, such as "prefetcher".
  std::string name, description;
  std::unique_ptr<Policy> (*make)(PolicyContext& context) = nullptr;
  std::string plugin;         ///< The file that brought it; empty if it is built in.
  bool serializable = false;  ///< It overrides Policy::serialize.
};

/// It grows before `main` and while plug-ins are loaded, and is only read afterwards.
std::deque<PolicyEntry>& registered_policies();

/// One of these at the end of a policy's file makes its name work in GPU files and with `--set`. The class's
/// constructor takes a `PolicyContext&`, or nothing.
template <class Interface, class Class>
struct Registration {
  Registration(std::string_view name, std::string_view description) {
    static_assert(std::is_base_of_v<Interface, Class>, "the class must derive from the interface that is named first");
    static_assert(!std::is_abstract_v<Class>, "the class must override each pure virtual function of its interface");
    constexpr bool inherits = requires {
      requires std::is_same_v<decltype(&Class::serialize), decltype(&Policy::serialize)>;
    };
    registered_policies().push_back(
        {Interface::kind, std::string{name}, std::string{description}, make, "", !inherits});
  }

 private:
  static std::unique_ptr<Policy> make(PolicyContext& context) {
    if constexpr (std::is_constructible_v<Class, PolicyContext&>) {
      return std::unique_ptr<Interface>{std::make_unique<Class>(context)};
    } else {
      return std::unique_ptr<Interface>{std::make_unique<Class>()};
    }
  }
};

}  // namespace warpsight::timing
