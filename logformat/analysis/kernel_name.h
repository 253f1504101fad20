#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpsight::log {

/// A kernel's name, without what differs between the ways in which the C++ library, Nsight Compute and users spell it:
/// blanks, `const`, return types, unnamed namespaces, casts of constants, `true` for 1, and the notation of lambdas.
class KernelName {
 public:
  /// The better is the greater.
  enum class Match : std::uint8_t { None, Possible, SameScope, Exact };

  /// `text` may be mangled.
  explicit KernelName(const std::string& text);

  /// Without namespaces, template arguments and parameters.
  const std::string& function() const { return function_; }
  /// How well this fits `full`, a name with all its parts. Any part of this but its function may be left out.
  Match match(const KernelName& full) const;

 private:
  using Words = std::vector<std::string>;

  std::string demangled_, function_;
  Words scopes_;
  std::optional<Words> arguments_, parameters_;
};

}  // namespace warpsight::log
