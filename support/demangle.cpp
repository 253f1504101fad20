#include "support/demangle.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace warpsight {

std::string demangle(const std::string& name) {
  if (!name.starts_with("_Z")) return name;  // Or a kernel called "f" would become "float".
  const std::unique_ptr<char, decltype(&std::free)> text{abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                         &std::free};
  if (!text) return name;
  // Such tags tell builds apart, not kernels. Numba's has a hundred characters.
  std::string plain = text.get();
  for (std::size_t tag = 0; (tag = plain.find("[abi:", tag)) != std::string::npos;)
    plain.erase(tag, plain.find(']', tag) - tag + 1);
  return plain;
}

}  // namespace warpsight
