#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace warpsight::sys {

/// What a CUDA source calls its kernels' parameters, which PTX only numbers.
class ParameterNames {
 public:
  explicit ParameterNames(std::string_view source);

  /// Empty if the source has no `__global__` function of this name with `count` parameters.
  std::vector<std::string> of(std::string_view kernel, std::size_t count) const;

 private:
  std::multimap<std::string, std::vector<std::string>, std::less<>> lists_;
};

}  // namespace warpsight::sys
