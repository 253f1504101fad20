#include "support/demangle.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace warpsight {

std::string demangle(const std::string& name) {
  if (!name.starts_with("_Z")) return name;  // Or a kernel called "f" would become "float".
  const std::unique_ptr<char, decltype(&std::free)> text{abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                         &std::free};
  return text ? text.get() : name;
}

}  // namespace warpsight
