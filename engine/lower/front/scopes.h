#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "engine/ptx/module.h"

namespace warpsight::lower {

/// Finds what a name means at a point of a function, whose nested scopes may each reuse it.
class Scopes {
 public:
  struct Found {
    const ptx::Declaration* declaration = nullptr;
    std::uint32_t number = 0;  ///< 3 for %r3 of `%r<5>`.
  };

  explicit Scopes(const ptx::Function& function);

  std::optional<Found> find(std::uint32_t scope, std::string_view name) const;
  /// The statement that a label names, or null.
  const ptx::Statement* find_label(std::uint32_t scope, std::string_view name) const;
  /// A label that its scope already has, or null.
  const ptx::Statement* repeated_label() const { return repeated_label_; }

 private:
  using Key = std::pair<std::uint32_t, std::string_view>;
  struct Hash {
    std::size_t operator()(const Key& key) const { return std::hash<std::string_view>{}(key.second) * 31 + key.first; }
  };

  std::optional<Found> find_here(std::uint32_t scope, std::string_view name) const;

  const ptx::Body& body_;
  std::unordered_map<Key, const ptx::Declaration*, Hash> single_, ranges_;
  std::unordered_map<Key, const ptx::Statement*, Hash> labels_;
  const ptx::Statement* repeated_label_ = nullptr;
};

}  // namespace warpsight::lower
